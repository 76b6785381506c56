"""Structure from rows with gaps, after Friedman's structural EM (1997), with the gaps drawn at random.

Filled cells echo the network that drew them. Were that the graph being learned, an arc that it lacks would
be watered down and never found, and one that it has would vouch for itself. So:

- The gaps are drawn from working networks that are richer than the result, each learned afresh with AIC.
- A working network drops an arc that only the filled cells would make look strong.
- The chosen learner runs once, on the draws of several working networks, whose whims average out.
"""

import numpy as np

from arcwise.inference.rows import RowEngine
from arcwise.learning.parameters.em import available_nodes
from arcwise.learning.parameters.estimate import estimate_nodes, uniform_priors
from arcwise.learning.structure.methods import find_structure
from arcwise.learning.structure.settings import Settings
from arcwise.model.dag import DAG
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network
from arcwise.runtime.arrays import Ints
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import stream_key
from arcwise.stats.families import family_scores
from arcwise.stats.scorer import make_scorer

_WARM_UP_ROUNDS, _KEPT_ROUNDS, _COPIES = 2, 6, 2
# A table of this many cells gets a single copy. Its penalty for each arc dwarfs the noise of the draws.
_STACKED_CELLS = 2**25
_WORKING = Settings(method="hc", score="aic", knowledge=Knowledge(max_parents=5))
_WORKING_ESS = 10.0
# The share of BIC's penalty that an arc must earn on the rows that show both its ends.
_EARNED = 0.7
# An arc that gains less than this share of the penalty on the filled rows would not pass anyway.
_RISK = 0.7
_LEAST_SHOWN = 0.125


def structural_em(dataset: Dataset, settings: Settings) -> DAG:
    """Learn a graph by any method, score and knowledge from rows with gaps."""
    stacked = filled_rows(dataset, settings.seed)
    if settings.method == "pc":
        # A test has no penalty to spare, so it may count only the cases that were seen.
        stacked = stacked.replace(copies=round(stacked.copies / _shown_share(dataset)))
    return find_structure(stacked, settings)


def filled_rows(dataset: Dataset, seed: int) -> Dataset:
    """Give several completions of the rows, stacked, from which any graph can be scored."""
    warm_up = round(_WARM_UP_ROUNDS / _shown_share(dataset))
    affordable = max(1, _STACKED_CELLS // dataset.codes.size)
    kept_rounds = min(_KEPT_ROUNDS, affordable)
    copies, rounds = min(_COPIES, affordable // kept_rounds), warm_up + kept_rounds
    engine = _unconnected(dataset)
    filled, kept = engine.complete(dataset, copies, stream_key(seed, "first draw")), []
    for number in range(1, rounds):
        report_progress("Learning around the gaps", number, rounds)
        key = stream_key(seed, "draw", number)
        try:
            dag = _without_echoes(find_structure(filled, _WORKING), dataset, filled)
            richer = RowEngine(Network(estimate_nodes(dag, filled, _WORKING_ESS)))
            filled, engine = richer.complete(dataset, copies, key, exact=False), richer
        except TooLargeError:
            filled = engine.complete(dataset, copies, key, exact=False)
        if number >= warm_up:
            kept.append(filled)
    return _joined(kept)


def _shown_share(dataset: Dataset) -> float:
    """Give the share of the rows that show both ends of a typical pair. The smaller, the less a round achieves."""
    return max(float(np.mean(dataset.codes != GAP)) ** 2, _LEAST_SHOWN)


def _unconnected(dataset: Dataset) -> RowEngine:
    """Give the engine that draws each gap from its own column's distribution."""
    dag = DAG([name for name, size in zip(dataset.names, dataset.sizes, strict=True) if size])
    nodes = [*available_nodes(dag, dataset, uniform_priors(dag, dataset, 1.0))]
    continuous = DAG([dataset.names[number] for number in dataset.numbers])
    return RowEngine(Network([*nodes, *estimate_nodes(continuous, dataset, 1.0)]))


def _without_echoes(dag: DAG, dataset: Dataset, filled: Dataset) -> DAG:
    """Drop the arcs that would pass for real on the filled rows, but not on those that show both their ends."""
    parents, seen = dataset.numbered(dag), dataset.codes != GAP
    scorers = make_scorer(filled, "loglik"), make_scorer(filled, "bic")
    whole = np.array([family_scores(scorer, parents) for scorer in scorers])
    echoes = set()
    for place in range(max(map(len, parents))):
        fewer = [some[:place] + some[place + 1 :] for some in parents]
        gains, net_gains = whole - [family_scores(scorer, fewer) for scorer in scorers]
        for child in (child for child, some in enumerate(parents) if place < len(some)):
            parent, cost = parents[child][place], gains[child] - net_gains[child]
            shown = seen[child] & seen[parent]
            share = shown.mean()
            # The filled rows overstate a working arc's gain by about 1 / share.
            if share < 1 and gains[child] > _RISK * cost and gains[child] * share < 2 * _EARNED * cost:
                rows = np.flatnonzero(np.tile(shown, filled.rows // dataset.rows))
                if not len(rows) or _gain(filled, rows, child, parents[child], fewer[child]) < _EARNED * cost:
                    echoes.add((dataset.names[parent], dataset.names[child]))
    return DAG(dag.nodes, [arc for arc in dag.arcs if arc not in echoes])


def _gain(filled: Dataset, rows: Ints, child: int, parents: list[int], fewer: list[int]) -> float:
    """Give the log-likelihood that a family loses with a parent, on some of the rows."""
    members = sorted([child, *parents])
    names = tuple(filled.names[member] for member in members)
    setting = filled.set_variable
    family = filled.replace(
        names=names,
        column_order=names,
        domains=tuple(filled.domains[member] for member in members),
        sizes=filled.sizes[members],
        codes=filled.codes[members],
        numbers={place: filled.numbers[member] for place, member in enumerate(members) if member in filled.numbers},
        set_variable=None,
    ).take(rows if setting is None else rows[setting[rows] != child])
    if not family.rows:
        return 0.0
    scorer = make_scorer(family, "loglik")

    def score(some: list[int]) -> float:
        graph = [[members.index(parent) for parent in some] if member == child else [] for member in members]
        return float(family_scores(scorer, graph)[members.index(child)])

    return score(parents) - score(fewer)


def _joined(parts: list[Dataset]) -> Dataset:
    """Stack completions of the same rows."""
    first = parts[0]
    return first.replace(
        codes=np.hstack([part.codes for part in parts]),
        numbers={number: np.hstack([part.numbers[number] for part in parts]) for number in first.numbers},
        weights=None if first.weights is None else np.tile(first.weights, len(parts)),
        set_variable=None if first.set_variable is None else np.tile(first.set_variable, len(parts)),
        copies=first.copies * len(parts),
    )
