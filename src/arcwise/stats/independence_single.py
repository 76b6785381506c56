"""One test of independence, with a conditioning set of any size.

The table of a large set cannot be laid out, but no more of its combinations occur than there are rows. Those are
numbered and stand in for the set as one variable. G² and χ² are sums over them, so they are counted in batches.
"""

import math
from collections.abc import Sequence

import numpy as np

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Ints
from arcwise.runtime.errors import DataError
from arcwise.runtime.notices import notify
from arcwise.runtime.progress import report_progress
from arcwise.stats.counting import pack_rows
from arcwise.stats.independence import make_tester, new_bench, run_tests
from arcwise.stats.independence_statistics import log_tail

# The usual rule of thumb for trusting the χ² distribution.
_CASES_PER_FREEDOM = 5


def single_test(dataset: Dataset, test: str, x: int, y: int, given: Sequence[int]) -> tuple[float, int | None, float]:
    """Give the statistic, its degrees of freedom if it has any, and the log p-value. The dataset has no gaps."""
    if test == "fisher-z":
        if dataset.cases <= len(given) + 3:
            raise DataError(
                f"Fisher's z with {len(given)} given columns needs more than {len(given) + 3} rows, "
                f"and there are {dataset.cases:g}."
            )
        tester = make_tester(dataset, test)
        bench = new_bench(tester, len(given))
        run_tests(tester, bench, x, np.array(given, np.int64), np.array([y]))
        return float(bench.statistics[0]), None, float(bench.log_p[0])
    sizes = np.maximum(dataset.sizes, 1).tolist()
    freedom = (sizes[x] - 1) * (sizes[y] - 1) * math.prod(sizes[variable] for variable in given)
    if freedom > dataset.cases / _CASES_PER_FREEDOM:
        notify(
            f"There are fewer than {_CASES_PER_FREEDOM} rows for each degree of freedom, so the p-value is unreliable "
            "and may miss a dependence. Give fewer columns, or merge states."
        )
    statistic = _sum_over_strata(dataset, test, [x, y] if sizes[x] <= sizes[y] else [y, x], _strata(dataset, given))
    return statistic, freedom, log_tail(statistic, float(min(freedom, 10**300)))


def _strata(dataset: Dataset, given: Sequence[int]) -> Ints:
    """Number the combinations of the given variables that occur, from 0."""
    strata, bound = np.zeros(dataset.rows, np.int64), 1
    for variable in given:
        size = int(dataset.sizes[variable])
        strata, bound = strata * size + dataset.codes[variable], bound * size
        if bound > dataset.rows:
            seen, strata = np.unique(strata, return_inverse=True)
            bound = len(seen)
    return strata


def _sum_over_strata(dataset: Dataset, test: str, pair: list[int], strata: Ints) -> float:
    names = tuple(dataset.names[variable] for variable in pair)
    two = dataset.replace(names=names, codes=dataset.codes[pair], sizes=dataset.sizes[pair])
    tester = make_tester(two, test, many=False)
    width = tester.max_cells // int(tester.states[0])
    # MAX_TEST_CELLS keeps these within the range of a code.
    batch_of_row, codes = strata // width, (strata % width).astype(np.int16)
    order = np.argsort(batch_of_row, kind="stable")
    batches = np.split(order, np.flatnonzero(np.diff(batch_of_row[order])) + 1)
    bench, sizes, statistic = new_bench(tester, 1), np.append(tester.states, width), 0.0
    for done, rows in enumerate(batches):
        # A given variable is read by its codes alone, so it needs no bits.
        packed = tester.packed if len(batches) == 1 else pack_rows(two.take(rows))
        packed = packed._replace(codes=np.vstack([packed.codes, codes[rows]]), sizes=sizes)
        run_tests(tester._replace(packed=packed, states=sizes), bench, 0, np.array([2]), np.array([1]))
        statistic += float(bench.statistics[0])
        report_progress("Counting", done + 1, len(batches))
    return statistic
