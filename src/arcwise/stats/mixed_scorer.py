"""Conditional-Gaussian scores, for tables with both labels and numbers, or numbers from experiments.

A discrete child has discrete parents only, and is scored by counting. A continuous child has a regression
for each combination of its discrete parents' states, so its rows are sorted into those groups. A group
without rows costs its parameters and nothing else; one with too few to fit rules the family out.
"""

import math

import numpy as np

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Array, Bools, Floats
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.tasks import row_blocks, run_tasks, thread_count
from arcwise.stats.discrete_scorer import DiscreteScorer
from arcwise.stats.discrete_scores import Rule
from arcwise.stats.gaussian_scorer import scatter_matrix
from arcwise.stats.gaussian_scores import GaussianRule
from arcwise.stats.grouped_regressions import MAX_GROUPS, Atoms, new_sums, score_families

_THREAD_WORK = 2_000_000
_MOST_MOMENTS = 2**22


class MixedScorer:
    """See `arcwise.stats.families.Scorer`."""

    def __init__(self, dataset: Dataset, rule: Rule, gaussian: GaussianRule) -> None:
        self._sizes, self._rule = dataset.sizes, gaussian
        self._counter = DiscreteScorer(dataset, rule)
        self._atoms = _atoms(dataset, gaussian.standardised)
        self.max_cells, self.threads = self._counter.max_cells, thread_count()
        self.work = (8 * len(self._atoms.codes) + 200) * len(dataset.names)

    def fill(self, families: Array, candidates: Bools, scores: Floats) -> None:
        counted = self._sizes[families[:, 0]] > 0
        if counted.any():
            found = scores[counted]
            self._counter.fill(families[counted], candidates, found)
            found[:, self._atoms.continuous] = -math.inf
            scores[counted] = found

        def regress(block: tuple[int, int]) -> None:
            part = slice(*block)
            sums = new_sums(self._atoms, int(families[part, 1].max()) + 1)
            if not score_families(self._rule, self._atoms, sums, families[part], candidates, scores[part]):
                raise TooLargeError(f"A continuous variable can have at most {MAX_GROUPS:,} combinations of parents.")

        if len(families) * self.work > _THREAD_WORK:
            run_tasks(regress, row_blocks(len(families), max(_THREAD_WORK // self.work, 1)))
        elif not counted.all():
            regress((0, len(families)))

    def ceiling(self, child: int, combinations: Floats) -> Floats:
        if self._sizes[child]:
            return self._counter.ceiling(child, combinations)
        return np.full(len(combinations), math.inf)


def _atoms(dataset: Dataset, standardised: bool) -> Atoms:
    """Where many rows have the same labels, their sums of products stand in for them."""
    continuous, discrete = np.flatnonzero(dataset.sizes == 0), np.flatnonzero(dataset.sizes)
    means, scatter = scatter_matrix(dataset)
    scales = np.sqrt(scatter.diagonal() / dataset.cases) if standardised else np.ones(len(means))
    values = np.ones((dataset.rows, len(continuous) + 1))
    for column, number in enumerate(continuous.tolist()):
        values[:, column] = (dataset.numbers[number] - means[column]) / scales[column]
    values *= np.sqrt((1.0 if dataset.weights is None else dataset.weights[:, None]) / dataset.copies)
    was_set = np.full(dataset.rows, -1, np.int16) if dataset.set_variable is None else dataset.set_variable
    codes = np.ascontiguousarray(np.vstack([dataset.codes[discrete], was_set]).T)
    place = np.empty(len(dataset.sizes), np.int64)
    place[continuous], place[discrete] = np.arange(len(continuous)), np.arange(len(discrete))
    order = np.lexsort(codes.T)
    firsts = np.flatnonzero(np.diff(codes[order], axis=0).any(axis=1)) + 1
    moments = np.empty((0, 0, 0))
    if 4 * (len(firsts) + 1) < dataset.rows and (len(firsts) + 1) * values.shape[1] ** 2 <= _MOST_MOMENTS:
        moments = np.array([block.T @ block for block in (values[rows] for rows in np.split(order, firsts))])
        codes, values = codes[order[[0, *firsts]]], values[:0]
    return Atoms(values, moments, codes, dataset.sizes, place, continuous, discrete)
