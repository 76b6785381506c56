"""Runs the score-based search that the user named, from the graph that they named."""

import math

import numpy as np

from arcwise.learning.structure.directions import KnownDirections
from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.learning.structure.hill_climbing import hill_climb
from arcwise.learning.structure.order_search import order_search
from arcwise.learning.structure.settings import LOCAL_SEARCHES, Settings
from arcwise.model.dag import DAG, spell_arcs
from arcwise.model.dataset import Dataset
from arcwise.model.network import Network, as_dag
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Ints
from arcwise.runtime.errors import DataError, ModelError, TooLargeError, quoted
from arcwise.runtime.limits import check_table_size
from arcwise.runtime.seeds import stream_key

_MORE_WITH_A_BUDGET = 20


def run_search(scores: FamilyScores, dataset: Dataset, settings: Settings, known: KnownDirections) -> Ints:
    """Give the graph found, as one cache entry for each variable."""
    search = settings.search
    start = start_graph(scores, dataset, settings.start if search in (*LOCAL_SEARCHES, "ges") else None)
    # Each search is imported when it is used, which keeps the command's start short.
    if search == "ges":
        from arcwise.learning.structure.equivalence_search import equivalence_search

        return equivalence_search(scores, start, dataset.names, known.is_constrained)
    if search == "exact":
        from arcwise.learning.structure.exact import exact_search

        return exact_search(scores, start, np.maximum(dataset.sizes, 1))
    if search == "chow-liu":
        from arcwise.learning.structure.chow_liu import chow_liu

        return chow_liu(scores, dataset.names)
    if search == "k2":
        from arcwise.learning.structure.k2 import k2_search

        return k2_search(scores, start, known.order or _derived_order(scores, start, dataset, settings))
    best = _search_locally(scores, start, settings, settings.seed)
    for restart in range(settings.restarts):
        from arcwise.learning.structure.annealing import perturb

        if scores.is_spent():
            break
        seed = stream_key(settings.seed, "restart", restart)
        found = _search_locally(scores, perturb(scores, best, seed=seed), settings, seed)
        best = found if scores.total(found) > scores.total(best) + scores.tolerance else best
    return best


def _search_locally(scores: FamilyScores, start: Ints, settings: Settings, seed: int) -> Ints:
    if settings.search == "anneal":
        from arcwise.learning.structure.annealing import anneal

        return anneal(scores, start, seed=seed)
    found = hill_climb(scores, start, tabu_length=settings.tabu_length if settings.search == "tabu" else 0)
    if settings.search in ("hc", "tabu"):
        return found
    return order_search(scores, found, seed=seed, patience=_patience(len(start), settings))


def is_quick(settings: Settings) -> bool:
    """Whether the user left the search, the score and the time all to arcwise."""
    return settings.search == settings.score == "auto" and settings.time_budget is None


def _patience(variables: int, settings: Settings) -> int:
    """Give how many rebuilds in a row may gain nothing.

    After one from each variable, further gains in the score seldom bring the graph nearer the truth. Whoever
    names the search or the score is after that score's optimum, and waits longer.
    """
    if is_quick(settings):
        return 0 if settings.settle_only else max(variables, 20)
    return (200 + 5 * variables) * (1 if settings.time_budget is None else _MORE_WITH_A_BUDGET)


def start_graph(scores: FamilyScores, dataset: Dataset, start: DAG | Network | None) -> Ints:
    """Give the required arcs, with those of the user's start graph that are allowed."""
    names, (allowed, required, most) = dataset.names, scores.constraints
    if start is None and not required.any():
        return scores.entries([])
    present = required.copy()
    for arc in () if start is None else as_dag(start).arcs:
        parent, child = (dataset.number_of[find_name(name, dataset.number_of)] for name in arc)
        present[child, parent] = allowed[child, parent]
    parents = [np.flatnonzero(row).tolist() for row in present]
    try:
        DAG(names, named_arcs(names, parents))
    except ModelError as cycle:
        raise ModelError(f"The start graph contradicts the required arcs. {cycle}") from None
    for child, some in enumerate(parents):
        sizes = [size for size in dataset.sizes[[*some, child]].tolist() if size] or [1]
        check_table_size(names[child], sizes)
        if len(some) > most:
            raise ModelError(f"The search would start from {_spelled(names, child, some)}, but max_parents is {most}.")
        if math.prod(sizes) > scores.scorer.max_cells:
            raise TooLargeError(
                f'With {_spelled(names, child, some)}, the table of "{names[child]}" has {math.prod(sizes):,} '
                f"cells; a search on this table takes up to {scores.scorer.max_cells:,}. Give it fewer parents."
            )
    entries = scores.entries(parents)
    for child in np.flatnonzero(~np.isfinite(scores.cache.scores[entries, 0])).tolist():
        raise DataError(
            f'"{names[child]}" cannot be regressed on {quoted(names[at] for at in parents[child])}: there are '
            "too few rows, or the columns determine one another."
        )
    return entries


def _derived_order(scores: FamilyScores, start: Ints, dataset: Dataset, settings: Settings) -> list[int]:
    """The order of the columns must not matter, so an order that is not given comes from hill climbing."""
    order = list(DAG(dataset.names, named_arcs(dataset.names, scores.parents(hill_climb(scores, start)))).order)
    tiers = () if settings.knowledge is None else settings.knowledge.tiers
    level = {find_name(name, dataset.number_of): at for at, tier in enumerate(tiers) for name in tier}
    if len(level) == len(order):
        order.sort(key=level.__getitem__)
    return [dataset.number_of[name] for name in order]


def named_arcs(names: tuple[str, ...], parents: list[list[int]]) -> list[tuple[str, str]]:
    return [(names[parent], name) for name, some in zip(names, parents, strict=True) for parent in some]


def _spelled(names: tuple[str, ...], child: int, parents: list[int]) -> str:
    return spell_arcs((names[parent], names[child]) for parent in parents)
