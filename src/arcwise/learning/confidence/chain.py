"""One Markov chain over graphs, and over the empty cells if there are any."""

import functools
from typing import NamedTuple

import numpy as np

from arcwise.learning.confidence.dag_sums import new_dag_sums
from arcwise.learning.confidence.moves import LARGEST_BLOCK, Menu, Walker, walk
from arcwise.learning.structure.ancestry import new_ancestry
from arcwise.learning.structure.annealing import perturb
from arcwise.learning.structure.family_cache import READY, FamilyScores
from arcwise.learning.structure.hill_climbing import hill_climb
from arcwise.learning.structure.objective import make_objective
from arcwise.learning.structure.order_search import order_search
from arcwise.learning.structure.searches import start_graph
from arcwise.learning.structure.settings import Settings
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import Constraints
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.seeds import new_stream, stream_key
from arcwise.runtime.tasks import row_blocks

_CACHE_CELLS = 2**24
_STEPS_PER_PART = 2**19


class Families(NamedTuple):
    """Families apart from any cache, so that chains can share them."""

    rows: Array
    """As in `arcwise.stats.families.family_rows`, padded with zeros."""
    scores: Floats


class Chain:
    """Starts from its own local optimum, reached from its own random graph."""

    def __init__(self, dataset: Dataset, constraints: Constraints, settings: Settings, number: int) -> None:
        seed = stream_key(settings.seed, "chain", number)
        self._objective = functools.partial(make_objective, constraints=constraints, settings=settings, posterior=True)
        self._stream, self._gaps = new_stream(seed), None
        if dataset.has_gaps:
            from arcwise.learning.confidence.gap_draws import GapDraws

            self._gaps = GapDraws(dataset, settings, self._objective, seed)
        self._scores = scores = self._objective(dataset if self._gaps is None else self._gaps.filled)
        start = hill_climb(scores, perturb(scores, start_graph(scores, dataset, None), seed=seed))
        self._entries = order_search(scores, start, seed=seed, patience=2 * len(start))

    def tried(self) -> tuple[Array, Floats]:
        """Give the valid families scored so far, each with the most that it would gain by losing a parent."""
        cache = self._scores.cache
        rows = self._families(np.arange(cache.counts[READY])).rows
        parents, is_parent = rows[:, 2:], np.arange(rows.shape[1] - 2) < rows[:, 1:2]
        gains = np.where(is_parent, np.take_along_axis(cache.gains[: len(rows)], parents, axis=1), -np.inf)
        obeys = (cache.required[rows[:, :1], parents] & is_parent).sum(axis=1) == cache.required.sum(axis=1)[rows[:, 0]]
        return rows[obeys], gains[obeys].max(axis=1, initial=-np.inf)

    def run(self, rows: Array, related: Ints, graphs: int, spacing: int) -> tuple[Families, Ints]:
        """Keep so many graphs, with `rows` on the menu. Give families, and each graph's places among them."""
        count, found, kept, offset = len(self._entries), [], [], 0
        scratch = np.empty((2, LARGEST_BLOCK), np.int64), np.empty(count, np.int64), np.empty(len(rows), np.int64)
        ancestry, sums, menu = new_ancestry(count), new_dag_sums(LARGEST_BLOCK), None
        part = 1 if self._gaps else max(_STEPS_PER_PART // spacing, 1)
        for first, stop in row_blocks(graphs, part):
            is_full = menu is not None and self._scores.cache.counts[READY] > _CACHE_CELLS // count + 2 * len(rows)
            if self._gaps is not None or is_full:
                self._renew_scores()
                menu = None
            if menu is None:
                menu = _menu(self._scores, rows, related)
            graph_entries = np.empty((stop - first, count), np.int64)
            walker = Walker(self._entries, self._stream, np.zeros(2, np.int64), graph_entries, spacing, *scratch)
            self._scores.run(walk, walker, menu, ancestry, sums)
            used, places = np.unique(graph_entries, return_inverse=True)
            kept.append(places.reshape(graph_entries.shape) + offset)
            offset += len(used)
            found.append(self._families(used))
        return Families(*map(np.concatenate, zip(*found, strict=True))), np.concatenate(kept)

    def _renew_scores(self) -> None:
        """Carry the graph over to an empty cache, for newly drawn gaps if there are any."""
        parents = self._scores.parents(self._entries)
        if self._gaps is None:
            self._scores = self._scores.within(self._scores.constraints.allowed)
        else:
            self._gaps.redraw(parents)
            self._scores = self._objective(self._gaps.filled)
        self._entries = self._scores.entries(parents)

    def _families(self, entries: Ints) -> Families:
        rows = self._scores.cache.families[entries]
        rows[np.arange(rows.shape[1]) >= 2 + rows[:, 1:2]] = 0
        return Families(rows, self._scores.cache.scores[entries, 0])


def _menu(scores: FamilyScores, rows: Array, related: Ints) -> Menu:
    entries = scores.look_up_rows(rows)
    weights = scores.cache.scores[entries, 0]
    order = np.lexsort((-weights, rows[:, 0]))
    starts = np.searchsorted(rows[order, 0], np.arange(scores.variables + 1))
    return Menu(starts, rows[order], entries[order], weights[order], related)
