"""The seam between data and the learners that test: one variable against many, given one set of others.

A single count of x and the given variables holds the table of every y, and a single factorisation serves every
partial correlation. In a table of labels, each test leaves out only the rows with a gap in its own variables.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.model.dataset import GAP, Dataset
from arcwise.runtime.arrays import Floats, Ints, Words
from arcwise.runtime.errors import DataError, OptionError, TooLargeError, check_choice, quoted
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.tasks import row_blocks
from arcwise.stats.counting import PackedRows, Tally, count_family, max_search_cells, new_tally, pack_rows
from arcwise.stats.independence_bitsets import NO_BITSETS, bitsets_pay, count_by_bitsets, state_bitsets
from arcwise.stats.independence_statistics import FISHER_Z, fisher_z, log_tail, regress, stratum_statistic

TESTS = ("g2", "chi2", "fisher-z")
"""In the order of their forms."""

MAX_TEST_CELLS = 2**15
"""Combinations of x and the given variables in one count."""

_NO_CORRELATIONS = np.empty((0, 0))


class Tester(NamedTuple):
    """A dataset made ready for one kind of test."""

    form: int
    packed: PackedRows
    """A variable with gaps has one more state here, its last, to hold them."""
    bitsets: Words
    """The same rows as a set for each state, or empty."""
    states: Ints
    """(variables,): the number of real states."""
    correlations: Floats
    """(variables, variables) for Fisher's z, or else empty."""
    cases: float
    copies: int
    max_cells: int


class Bench(NamedTuple):
    """One thread's room for tests, and the results of its latest."""

    tally: Tally
    members: Words
    """The set of rows in one cell."""
    scratch: Floats
    """The margins of a table, or a Cholesky factor."""
    statistics: Floats
    """(variables,): in the order in which they were asked for."""
    log_p: Floats
    """(variables,): likewise. A table that is too large to count gives minus infinity."""


def choose_test(dataset: Dataset, test: str) -> str:
    """Give the test that "auto" stands for, and refuse one that does not suit the table."""
    check_choice("test", test, ("auto", *TESTS))
    if dataset.set_variable is not None and (dataset.set_variable >= 0).any():
        raise OptionError(
            "Tests of independence cannot pool rows from different experiments. Keep only the rows in which "
            'nothing was set, or learn with a score, as method="tabu" does.'
        )
    if not dataset.numbers and test != "fisher-z":
        return "g2" if test == "auto" else test
    labels = [name for name, size in zip(dataset.names, dataset.sizes, strict=True) if size > 1]
    numbers = quoted(dataset.names[number] for number in dataset.numbers)
    if labels and numbers:
        raise DataError(
            f"No test takes both labels ({quoted(labels)}) and continuous numbers ({numbers}). Cut the numbers into "
            'intervals with continuous="discretise", or if the labels are numbers, '
            f'say kinds={{"{labels[0]}": "number"}}.'
        )
    if labels:
        raise OptionError(
            f'The test "fisher-z" needs continuous numbers, not the labels or intervals of {quoted(labels)}. '
            'Choose the test "g2" or "chi2", or keep numbers as they are with continuous="gaussian".'
        )
    if test in ("g2", "chi2"):
        raise OptionError(
            f'The test "{test}" needs labels, not the continuous {numbers}. '
            'Choose the test "fisher-z", or continuous="discretise".'
        )
    return "fisher-z"


def make_tester(dataset: Dataset, test: str, *, many: bool = True) -> Tester:
    """Prepare for `many` tests, or for one. Fisher's z needs a dataset without gaps."""
    form, states = TESTS.index(choose_test(dataset, test)), np.maximum(dataset.sizes, 1)
    if form == FISHER_Z:
        # Kernels take one signature, so the counting half is there, with a single row.
        unused = pack_rows(dataset.take(np.arange(1)).replace(weights=None))
        return Tester(form, unused, NO_BITSETS, states, _correlations(dataset), float(dataset.cases), 1, 1)
    if dataset.has_gaps:
        gaps = dataset.codes == GAP
        codes = np.where(gaps, states.astype(np.int16)[:, None], dataset.codes)
        dataset = dataset.replace(codes=codes, sizes=states + gaps.any(axis=1))
    packed = pack_rows(dataset)
    widest, room = packed.layout[-1], min(max_search_cells(packed), MAX_TEST_CELLS)
    if packed.sizes[widest] > room:
        raise TooLargeError(
            f'"{dataset.names[widest]}" has {states[widest]:,} states; tests on this table have room for {room:,}. '
            "Merge its states, or leave it out."
        )
    # With many more cells than cases a test has no power left, and would call any pair independent.
    cells = int(min(room, max(4 * dataset.cases, packed.sizes[widest])))
    bitsets = state_bitsets(packed) if many else NO_BITSETS
    return Tester(form, packed, bitsets, states, _NO_CORRELATIONS, float(dataset.cases), dataset.copies, cells)


def new_bench(tester: Tester, most_given: int) -> Bench:
    packed = tester.packed
    shape = (most_given + 2, most_given + 1) if tester.form == FISHER_Z else (2, packed.sizes[packed.layout[-1]])
    members, results = np.empty(tester.bitsets.shape[1], np.uint64), np.empty((2, len(tester.states)))
    return Bench(new_tally(packed, tester.max_cells), members, np.empty(shape), results[0], results[1])


def _correlations(dataset: Dataset) -> Floats:
    """A constant variable has 0 throughout, even against itself."""
    varying = {number: values for number, values in dataset.numbers.items() if values.min() < values.max()}
    weights = np.ones(dataset.rows) if dataset.weights is None else dataset.weights
    shares = weights / weights.sum()
    means = np.array([values @ shares for values in varying.values()])[:, None]
    spans = np.array([np.abs(values).max() for values in varying.values()])[:, None]
    products, correlations = np.zeros((len(varying),) * 2), np.zeros((len(dataset.names),) * 2)
    for start, stop in row_blocks(dataset.rows, max(2**20 // len(varying), 256)) if varying else ():
        block = (np.array([values[start:stop] for values in varying.values()]) - means) / spans
        block *= np.sqrt(shares[start:stop])
        products += block @ block.T
    deviations = np.sqrt(products.diagonal())
    correlations[np.ix_(list(varying), list(varying))] = products / np.outer(deviations, deviations)
    return correlations


@kernel
def run_tests(tester: Tester, bench: Bench, x: int, given: Ints, others: Ints) -> int:
    """Test x against each of `others`, none of which is given. Give roughly the processor cycles spent."""
    if tester.form == FISHER_Z:
        _test_numbers(tester, bench, x, given, others)
        return 400 * (len(others) + len(given))
    packed, cells, freedom = tester.packed, tester.packed.sizes[x], tester.states[x] - 1.0
    for variable in given:
        cells = min(cells * packed.sizes[variable], tester.max_cells + 1)
        freedom *= tester.states[variable]
    for place in range(len(others)):
        bench.statistics[place], bench.log_p[place] = 0.0, -math.inf
    if cells > tester.max_cells:
        return 10 * len(others)
    if bitsets_pay(packed, tester.bitsets, given, others, cells):
        count_by_bitsets(packed, tester.bitsets, bench.tally, bench.members, x, given, others, cells)
    else:
        count_family(packed, bench.tally, x, given, cells)
    for first in range(0, cells, packed.sizes[x]):
        if _is_worth_testing(tester, bench.tally, x, given, first):
            for place in range(len(others)):
                y = others[place]
                bench.statistics[place] += stratum_statistic(
                    tester.form, packed, bench.tally, first, tester.states[x], y, tester.states[y], bench.scratch
                )
    for place in range(len(others)):
        bench.statistics[place] /= tester.copies
        bench.log_p[place] = log_tail(bench.statistics[place], freedom * (tester.states[others[place]] - 1))
    return len(packed.bits) * (packed.bits.shape[1] + 4) + (100 * cells + 400) * len(others)


@subkernel
def _is_worth_testing(tester: Tester, tally: Tally, x: int, given: Ints, first: int) -> bool:
    """Whether x varies in the combination whose cells start at `first`, and no given variable is a gap there."""
    seen, rest = 0, first // tester.packed.sizes[x]
    for state in range(tester.states[x]):
        seen += tally.slot[first + state] >= 0
    if seen < 2:
        return False
    for variable in given:
        rest, state = divmod(rest, tester.packed.sizes[variable])
        if state == tester.states[variable]:
            return False
    return True


@subkernel
def _test_numbers(tester: Tester, bench: Bench, x: int, given: Ints, others: Ints) -> None:
    correlations, factor, size = tester.correlations, bench.scratch, len(given)
    for row in range(size):
        factor[row, row] = math.sqrt(regress(correlations, factor, given[:row], given[row], row))
    x_variance = regress(correlations, factor, given, x, size)
    for place in range(len(others)):
        y_variance = regress(correlations, factor, given, others[place], size + 1)
        covariance = correlations[x, others[place]]
        for position in range(size):
            covariance -= factor[size, position] * factor[size + 1, position]
        z = fisher_z(covariance, x_variance, y_variance, tester.cases - size - 3.0)
        bench.statistics[place], bench.log_p[place] = z, log_tail(z * z, 1.0)
