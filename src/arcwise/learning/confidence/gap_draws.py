"""Redraws a table's empty cells given a graph, as one step of a Markov chain (data augmentation).

Filled cells echo the graph that drew them, which holds a column with many gaps to its parents. But where such
a variable has no children, its gaps sum out exactly. Its parents are then redrawn from its observed rows alone.
"""

from collections.abc import Callable

import numpy as np

from arcwise.inference.factors import flatten_tables
from arcwise.inference.parameter_draws import drawn_tables
from arcwise.inference.row_solver import RowSolver
from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.learning.structure.searches import named_arcs
from arcwise.learning.structure.settings import Settings
from arcwise.model.dag import DAG
from arcwise.model.dataset import GAP, Dataset
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import OptionError
from arcwise.stats.family_tables import family_counts

_LEAF_STEPS = 6


def can_draw_gaps(dataset: Dataset, settings: Settings) -> bool:
    """Whether the score is the marginal likelihood of the very prior that the tables are drawn from."""
    is_plain = not dataset.numbers and dataset.weights is None and not settings.has_prior_network
    return is_plain and settings.score in ("auto", "bdeu", "k2")


class GapDraws:
    """Draws the tables from their posterior given the filled rows, and then the gaps given the tables."""

    def __init__(
        self, dataset: Dataset, settings: Settings, objective: Callable[[Dataset], FamilyScores], seed: int
    ) -> None:
        if not can_draw_gaps(dataset, settings):
            raise OptionError(
                "To sample empty cells, mcmc needs discrete variables, unweighted rows, no prior network, and the "
                'score auto, bdeu or k2. Otherwise use method="bootstrap".'
            )
        self._dataset, self._objective, self._score, self._ess = dataset, objective, settings.score, settings.ess
        self._rng, self._empty = np.random.default_rng(seed), dataset.codes == GAP
        self._shares = self._empty.sum(axis=1) / self._empty.sum()
        codes = dataset.codes.copy()
        for column, empty in zip(codes, self._empty, strict=True):
            column[empty] = 0 if empty.all() else self._rng.choice(column[~empty], empty.sum())
        self.filled = dataset.replace(codes=codes)

    def redraw(self, parents: list[list[int]]) -> None:
        """Renew `filled`, and perhaps change in `parents` those of one variable without children."""
        dataset, chosen = self._dataset, int(self._rng.choice(len(parents), p=self._shares))
        sources = [self.filled] * len(parents)
        if not any(chosen in some for some in parents):
            was_set = -1 if dataset.set_variable is None else dataset.set_variable
            unseen = np.where(self._empty[chosen], chosen, was_set).astype(np.int16)
            sources[chosen] = self.filled.replace(set_variable=unseen)
            parents[chosen] = self._leaf_parents(self._objective(sources[chosen]), chosen, parents[chosen])
        names = DAG(dataset.names, named_arcs(dataset.names, parents)).order
        order = [dataset.number_of[name] for name in names]
        place = np.argsort(order)
        scopes = [place[[*parents[child], child]].tolist() for child in order]
        counts, is_k2 = [family_counts(sources[child], child, parents[child]) for child in order], self._score == "k2"
        tables = drawn_tables([table + (1.0 if is_k2 else self._ess / table.size) for table in counts], self._rng)
        solver = RowSolver(flatten_tables(scopes, tables), names)
        self.filled = solver.complete(dataset, 1, int(self._rng.integers(2**62)))

    def _leaf_parents(self, scores: FamilyScores, child: int, parents: list[int]) -> list[int]:
        """Toggle parents, proposed by the root of their odds (Zanella 2020). No cycle can pass through a leaf."""

        def odds(some: list[int]) -> Floats:
            entry = scores.look_up([child], [some])[0]
            return np.exp(np.minimum(scores.cache.gains[entry] / 2, 700)).cumsum()

        running = odds(parents)
        for _ in range(_LEAF_STEPS if running[-1] > 0 else 0):
            toggle = int(running.searchsorted(self._rng.random() * running[-1], "right"))
            proposed = sorted({*parents} ^ {toggle})
            onward = odds(proposed)
            if self._rng.random() * onward[-1] < running[-1]:
                parents, running = proposed, onward
        return parents
