"""Scores families of continuous variables from one matrix of sums of products, with no pass over the rows."""

import math

import numpy as np

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Array, Bools, Floats, Ints
from arcwise.runtime.errors import DataError
from arcwise.runtime.kernel import kernel
from arcwise.runtime.tasks import row_blocks
from arcwise.stats.gaussian_scores import SINGULAR, GaussianRule, add_regressions, parameter_cost, prior_scatter

_BLOCK_CELLS = 2**17


class GaussianScorer:
    """The scorer of a table with continuous variables only; see `arcwise.stats.families.Scorer`."""

    max_cells = 1
    threads = 1

    def __init__(self, dataset: Dataset, rule: GaussianRule) -> None:
        self._rule, self._cases = rule, float(dataset.cases)
        self._scatter = scatter_matrix(dataset)[1]
        count = len(self._scatter)
        if rule.standardised:
            deviations = np.sqrt(self._scatter.diagonal() / self._cases)
            self._scatter /= np.outer(deviations, deviations)
        self._scatter.flat[:: count + 1] += prior_scatter(rule)
        self._totals = self._scatter.diagonal().copy()
        self._scratch = np.empty((min(count, 64), count)), np.empty(count, np.int64), np.empty(count)
        self.work = 60 * count

    def fill(self, families: Array, candidates: Bools, scores: Floats) -> None:
        if families.shape[1] > len(self._scratch[0]) < len(self._totals):
            self._scratch = np.empty_like(self._scatter), *self._scratch[1:]
        _fill(self._rule, self._cases, self._scatter, self._totals, *self._scratch, families, candidates, scores)

    def ceiling(self, child: int, combinations: Floats) -> Floats:
        return np.full(len(combinations), math.inf)


def scatter_matrix(dataset: Dataset) -> tuple[Floats, Floats]:
    """Give the continuous variables' means and centred sums of products, and refuse any that say nothing new."""
    columns = [dataset.numbers[number] for number in sorted(dataset.numbers)]
    weights = dataset.weights
    means = np.array([column.sum() if weights is None else column @ weights for column in columns])
    means /= dataset.cases * dataset.copies
    scatter, step = np.zeros((len(columns), len(columns))), max(_BLOCK_CELLS // len(columns), 1024)
    with np.errstate(over="ignore", invalid="ignore"):
        for start, stop in row_blocks(dataset.rows, step):
            block = np.array([column[start:stop] for column in columns])
            block -= means[:, None]
            if weights is not None:
                block *= np.sqrt(weights[start:stop])
            scatter += block @ block.T
    scatter /= dataset.copies
    _check_distinct([dataset.names[number] for number in sorted(dataset.numbers)], means, scatter, dataset.cases)
    return means, scatter


def _check_distinct(names: list[str], means: Floats, scatter: Floats, cases: float) -> None:
    if cases < 3:
        raise DataError(f"Gaussian scores need at least 3 rows, and the table has {cases:g}.")
    deviations = np.sqrt(scatter.diagonal())
    for at in np.flatnonzero(~((deviations > 1e-14 * math.sqrt(cases) * np.abs(means)) & (deviations < math.inf))):
        cause = "has one value throughout" if math.isfinite(deviations[at]) else "is too large to square"
        raise DataError(f'The column "{names[at]}" {cause}, so it cannot be Gaussian. Drop or rescale it.')
    twins = np.abs(scatter / deviations / deviations[:, None]) > 1 - SINGULAR
    if np.count_nonzero(twins) > len(names):
        one, other = np.argwhere(np.triu(twins, 1))[0]
        raise DataError(
            f'The column "{names[other]}" is a multiple of "{names[one]}", give or take a constant, so no '
            "Gaussian network fits both. Drop one of them."
        )


@kernel
def _fill(
    rule: GaussianRule,
    cases: float,
    scatter: Floats,
    totals: Floats,
    products: Floats,
    columns: Ints,
    residuals: Floats,
    families: Array,
    candidates: Bools,
    scores: Floats,
) -> None:
    cost = parameter_cost(rule, cases)
    for index in range(len(families)):
        child, count, out = families[index, 0], families[index, 1], scores[index]
        for variable in range(len(out)):
            out[variable] = -cost * (count + 3) if candidates[child, variable] else -math.inf
        for member in range(count + 1):
            column = columns[member] = families[index, 2 + member] if member < count else child
            out[column] = -cost * (count + 1 + (member == count))
            for variable in range(len(out)):
                products[member, variable] = scatter[column, variable]
        add_regressions(rule, cases, products, columns[: count + 1], totals, residuals, out)
