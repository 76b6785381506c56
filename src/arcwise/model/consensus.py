"""One acyclic graph that sums up an ensemble."""

import numpy as np

from arcwise.model.dag import DAG, reachable
from arcwise.model.ensemble import Ensemble
from arcwise.model.equivalence import reversible_arcs
from arcwise.model.graph_features import GraphFeatures
from arcwise.runtime.arrays import Bools, Floats

SETTLED_SHARE = 0.8
"""A direction counts as settled if it is compelled in this share of the graphs that have the link."""


def estimated_threshold(adjacencies: Floats) -> float:
    """Give the adjacency up to which links count as noise (Scutari and Nagarajan 2013).

    They fit a constant to the distribution function of the adjacencies, in the L1 norm over [0, 1]. The best
    constant is that function's median, its value at one half, whose quantile is the largest adjacency up to there.
    """
    return float(adjacencies[adjacencies <= 0.5].max(initial=0.0))


def consensus_graph(features: GraphFeatures, threshold: float) -> DAG:
    """Keep the required arcs and the links above the threshold, but for any that no allowed direction can hold."""
    ensemble = features.ensemble
    names, (allowed, required, most_parents) = ensemble.names, ensemble.constraints
    kept = (ensemble.adjacencies > threshold) | required
    sure = (features.compelled >= SETTLED_SHARE * ensemble.adjacencies) | required
    # Near-even directions, each taken by its own majority, would make v-structures that no graph has.
    preference = 4.0 * required + 2 * sure + _typical_graph(ensemble, kept) + ensemble.arcs / 2
    children, parents = np.nonzero(kept & allowed)
    above: dict[str, list[str]] = {name: [] for name in names}
    for at in np.argsort(-preference[children, parents], kind="stable").tolist():
        parent, child = names[parents[at]], names[children[at]]
        if len(above[child]) < most_parents and child not in reachable(above, [parent]):
            above[child].append(parent)
    arcs, number = [(a, b) for b in names for a in sorted(above[b])], {name: at for at, name in enumerate(names)}
    known = {(a, b) for a, b in arcs if ensemble.settled[number[b], number[a]]}
    undecided = {(a, b) for a, b in arcs if not sure[number[b], number[a]]} - known
    undecided.update(reversible_arcs(DAG(names, arcs), known.__contains__))
    provenance = {**ensemble.provenance, "threshold": threshold}
    return DAG(ensemble.column_order, arcs, undecided=undecided, provenance=provenance)


def _typical_graph(ensemble: Ensemble, kept: Bools) -> Bools:
    """Give the arcs of the sampled graph that best agrees with the ensemble on the kept links."""
    lists = ensemble.lists
    merits = np.where(kept, 1 + ensemble.arcs, -0.5)[lists.children, lists.parents]
    best = lists.of(int(np.bincount(lists.owners(), merits, len(lists.starts) - 1).argmax()))
    typical = np.zeros_like(kept)
    typical[lists.children[best], lists.parents[best]] = True
    return typical
