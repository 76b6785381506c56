"""Conditional-Gaussian scores, for tables with both labels and numbers, or numbers from experiments.

A discrete child has discrete parents only, and is scored by counting. A continuous child has a regression
for each combination of its discrete parents' states, so its rows are sorted into those groups. A group
without rows costs its parameters and nothing else; one with too few to fit rules the family out.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Array, Bools, Codes, Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.tasks import run_tasks, thread_count
from arcwise.stats.discrete_scorer import DiscreteScorer
from arcwise.stats.discrete_scores import Rule
from arcwise.stats.family_tables import cell_numbers
from arcwise.stats.gaussian_scorer import scatter_matrix
from arcwise.stats.gaussian_scores import (
    GaussianRule,
    add_regressions,
    parameter_cost,
    prior_scatter,
    regression_constant,
    regression_score,
    sweep,
)

_THREAD_WORK = 1_000_000


class _Rows(NamedTuple):
    numbers: Floats
    """(rows, continuous variables): centred."""
    codes: Codes
    """(rows, discrete variables)"""
    sizes: Ints
    """(discrete variables,)"""
    weights: Floats
    """(rows,): in cases."""


class _Sums(NamedTuple):
    """Scratch for one family, whose members are its continuous parents and then the child."""

    wide: Floats
    """(members + 3, continuous variables): products with each member; plain sums; squares; residuals."""
    by_state: Floats
    """(states of the discrete candidates, (members + 1)²): the products of 1 and the members."""
    row: Floats
    """((members + 1)²,): one row's such products."""
    narrow: Floats
    """(members + 2, members): one state's centred products; their diagonal; residuals."""
    places: Ints
    """(members,): 0, 1, 2..."""


class MixedScorer:
    """See `arcwise.stats.families.Scorer`."""

    def __init__(self, dataset: Dataset, rule: Rule, gaussian: GaussianRule) -> None:
        self._dataset, self._rule = dataset, gaussian
        self._continuous, self._discrete = np.flatnonzero(dataset.sizes == 0), np.flatnonzero(dataset.sizes)
        self._counter = DiscreteScorer(dataset, rule)
        numbers = np.stack([dataset.numbers[number] for number in self._continuous], axis=1)
        numbers -= scatter_matrix(dataset)[0]
        weights = (np.ones(dataset.rows) if dataset.weights is None else dataset.weights) / dataset.copies
        codes = np.ascontiguousarray(dataset.codes[self._discrete].T)
        self._rows = _Rows(numbers, codes, dataset.sizes[self._discrete], weights)
        self.max_cells, self.threads = self._counter.max_cells, thread_count()
        self.work = 6 * dataset.rows * len(dataset.names) + 200_000

    def fill(self, families: Array, candidates: Bools, scores: Floats) -> None:
        counted = self._dataset.sizes[families[:, 0]] > 0
        if counted.any():
            found = scores[counted]
            self._counter.fill(families[counted], candidates, found)
            found[:, self._continuous] = -math.inf
            scores[counted] = found

        def regress(index: int) -> None:
            child, count, *parents = families[index].tolist()
            self._score_family(child, parents[:count], candidates[child], scores[index])

        rest = np.flatnonzero(~counted).tolist()
        for batch in [rest] if self.work > _THREAD_WORK else [[index] for index in rest]:
            run_tasks(regress, batch)

    def ceiling(self, child: int, combinations: Floats) -> Floats:
        if self._dataset.sizes[child]:
            return self._counter.ceiling(child, combinations)
        return np.full(len(combinations), math.inf)

    def _score_family(self, child: int, parents: list[int], candidates: Bools, out: Floats) -> None:
        sizes = self._dataset.sizes
        given = [parent for parent in parents if sizes[parent]]
        columns = np.searchsorted(self._continuous, [*(parent for parent in parents if not sizes[parent]), child])
        combinations = math.prod(sizes[given].tolist())
        wanted = candidates & (combinations * sizes <= self.max_cells)
        wanted[parents] = False
        splits = np.flatnonzero(wanted[self._discrete])
        out[:] = -math.inf
        out[self._continuous], out[self._discrete[splits]] = self._regress(child, given, columns, splits)
        for parent in given:
            fewer = [other for other in given if other != parent]
            out[parent] = self._regress(child, fewer, columns, splits[:0])[0][columns[-1]]
        wanted[[child, *parents]] = True
        out[~wanted] = -math.inf

    def _regress(self, child: int, given: list[int], columns: Ints, splits: Ints) -> tuple[Floats, Floats]:
        """Score the toggles of the continuous variables, and the additions of the discrete ones in `splits`."""
        dataset, members, width = self._dataset, len(columns), len(self._continuous)
        combinations = math.prod(dataset.sizes[given].tolist())
        groups = cell_numbers(dataset, given)
        order = np.argsort(groups.astype(np.uint16) if combinations <= 2**16 else groups, kind="stable")
        if dataset.set_variable is not None:
            order = order[dataset.set_variable[order] != child]
        sums = _Sums(
            np.empty((members + 3, width)),
            np.empty((self._rows.sizes[splits].sum(), (members + 1) ** 2)),
            np.empty((members + 1) ** 2),
            np.empty((members + 2, members)),
            np.arange(members),
        )
        toggles, additions = np.zeros(width), np.zeros(len(splits))
        cases = _score_groups(self._rule, self._rows, order, groups, columns, splits, sums, toggles, additions)
        parameters = np.full(width, members + 2)
        parameters[columns] = members
        parameters[columns[-1]] = members + 1
        cost = combinations * parameter_cost(self._rule, cases)
        return toggles - cost * parameters, additions - cost * (members + 1) * self._rows.sizes[splits]


@kernel
def _score_groups(
    rule: GaussianRule,
    rows: _Rows,
    order: Ints,
    groups: Ints,
    columns: Ints,
    splits: Ints,
    sums: _Sums,
    toggles: Floats,
    additions: Floats,
) -> float:
    """Add each group's share to the scores, and give the number of cases. `order` lists rows by group."""
    members, start, all_cases = len(columns), 0, 0.0
    plain, squares = sums.wide[members], sums.wide[members + 1]
    while start < len(order):
        stop = start + 1
        while stop < len(order) and groups[order[stop]] == groups[order[start]]:
            stop += 1
        cases = _sum_group(rows, order[start:stop], columns, splits, sums)
        for member in range(members):
            for variable in range(len(plain)):
                sums.wide[member, variable] -= plain[columns[member]] * plain[variable] / cases
            sums.wide[member, columns[member]] += prior_scatter(rule)
        # Residuals are judged against the squares before centring, whose rounding error they carry.
        for variable in range(len(plain)):
            centred = squares[variable] - plain[variable] ** 2 / cases
            squares[variable] = (centred if centred > 1e-13 * squares[variable] else math.nan) + prior_scatter(rule)
        add_regressions(rule, cases, sums.wide, columns, squares, sums.wide[members + 2], toggles)
        slot = 0
        for split in range(len(splits)):
            for _ in range(rows.sizes[splits[split]]):
                additions[split] += _score_state(rule, sums.by_state[slot], sums)
                slot += 1
        start, all_cases = stop, all_cases + cases
    return all_cases


@subkernel
def _sum_group(rows: _Rows, group: Ints, columns: Ints, splits: Ints, sums: _Sums) -> float:
    members, cases = len(columns), 0.0
    for line in range(members + 2):
        for variable in range(sums.wide.shape[1]):
            sums.wide[line, variable] = 0.0
    for slot in range(len(sums.by_state)):
        for cell in range(len(sums.row)):
            sums.by_state[slot, cell] = 0.0
    for index in range(len(group)):
        values, codes, weight = rows.numbers[group[index]], rows.codes[group[index]], rows.weights[group[index]]
        cases += weight
        squares = sums.wide[members + 1]
        for variable in range(len(values)):
            squares[variable] += weight * values[variable] * values[variable]
        for one in range(members + 1):
            line, factor = sums.wide[one], weight * values[columns[one]] if one < members else weight
            for variable in range(len(values)):
                line[variable] += factor * values[variable]
            for other in range(members + 1 if len(splits) else 0):
                sums.row[one * (members + 1) + other] = factor * values[columns[other]] if other < members else factor
        first = 0
        for split in range(len(splits)):
            target = sums.by_state[first + as_int(codes[splits[split]])]
            for cell in range(len(target)):
                target[cell] += sums.row[cell]
            first += rows.sizes[splits[split]]
    return cases


@subkernel
def _score_state(rule: GaussianRule, products: Floats, sums: _Sums) -> float:
    """Score the regression within one state of a candidate, from the products of the members and 1."""
    members, cases = len(sums.places), products[-1]
    if cases == 0.0:
        return 0.0
    plain, totals = products[members * (members + 1) :], sums.narrow[members]
    for one in range(members):
        for other in range(members):
            sums.narrow[one, other] = products[one * (members + 1) + other] - plain[one] * plain[other] / cases
        totals[one] = sums.narrow[one, one]
        if not totals[one] > 1e-13 * products[one * (members + 2)]:
            return -math.inf
    determinant = sweep(sums.narrow, sums.places, totals, sums.narrow[members + 1])
    if math.isnan(determinant):
        return -math.inf
    residual = sums.narrow[members - 1, members - 1]
    fit = regression_score(rule, cases, members - 1, residual, totals[members - 1], determinant)
    return regression_constant(rule, cases, members - 1) + fit
