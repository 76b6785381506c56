"""From rows without gaps to a graph, by the method that the user named."""

import dataclasses

import numpy as np

from arcwise.learning.structure.directions import KnownDirections
from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.learning.structure.objective import make_objective
from arcwise.learning.structure.searches import is_quick, named_arcs, run_search, start_graph
from arcwise.learning.structure.settings import Settings
from arcwise.model.dag import DAG
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import Constraints, Knowledge
from arcwise.runtime.seeds import stream_key

LONG_TABLE = 60_000

_NOTHING_KNOWN = Knowledge()


def find_structure(dataset: Dataset, settings: Settings) -> DAG:
    names = dataset.names
    constraints = (settings.knowledge or _NOTHING_KNOWN).constraints(names)
    if settings.method == "pc":
        from arcwise.learning.structure.pc import pc_stable

        parents, open_arcs = pc_stable(dataset, constraints, alpha=settings.alpha, test=settings.test)
        undecided = [(names[parent], names[child]) for parent, child in open_arcs]
        return DAG(dataset.column_order, named_arcs(names, parents), undecided=undecided, provenance=settings.record())
    known = KnownDirections(dataset, constraints, settings.order)
    arcs = named_arcs(names, _maximise(dataset, constraints, _with_head_start(dataset, settings), known))
    return DAG(dataset.column_order, arcs, undecided=known.undecided, provenance=settings.record())


def _with_head_start(dataset: Dataset, settings: Settings) -> Settings:
    """On a long table, the default does its wide search on a sample, and then settles that graph on all rows."""
    if dataset.rows <= LONG_TABLE or dataset.numbers or not is_quick(settings) or settings.method != "auto":
        return settings
    rng = np.random.default_rng(stream_key(settings.seed, "head start"))
    rows = np.sort(rng.choice(dataset.rows, max(dataset.rows // 16, LONG_TABLE // 2), replace=False))
    start = find_structure(dataset.take(rows), settings)
    return dataclasses.replace(settings, start=start, restarts=0, settle_only=True)


def _maximise(
    dataset: Dataset, constraints: Constraints, settings: Settings, known: KnownDirections
) -> list[list[int]]:
    restrict = {"mmhc": "mmpc", "rsmax2": settings.restrict}.get(settings.method)
    if restrict not in (None, "sparse-candidate"):
        from arcwise.learning.structure.restriction import candidate_parents

        kept = candidate_parents(dataset, constraints, restrict=str(restrict), alpha=settings.alpha, test=settings.test)
        if settings.has_beliefs:
            # The tests know nothing of the prior, so what it finds likelier than not stays a candidate.
            kept = kept | (make_objective(dataset, constraints, settings).cache.arc_terms > 0)
        constraints = constraints._replace(allowed=constraints.allowed & kept)
    scores = make_objective(dataset, constraints, settings)
    if settings.has_beliefs:
        known.leaning = abs(scores.cache.arc_terms - scores.cache.arc_terms.T) > scores.tolerance
    if restrict != "sparse-candidate":
        return scores.parents(run_search(scores, dataset, settings, known))
    from arcwise.learning.structure.sparse_candidate import sparse_candidate

    def search_from(within: FamilyScores, parents: list[list[int]]) -> list[list[int]]:
        start = DAG(dataset.names, named_arcs(dataset.names, parents))
        return within.parents(run_search(within, dataset, dataclasses.replace(settings, start=start), known))

    return sparse_candidate(scores, start_graph(scores, dataset, settings.start), settings.candidates, search_from)
