"""Cuts all columns together, so as to keep what they say about each other (Hartemink 2001).

Each column starts with many narrow intervals. In turn, each joins the two neighbouring intervals whose loss
costs the least mutual information with all other columns. The tables of all pairs of columns are counted
once, as the blocks of one matrix; joining two intervals then only adds two of its rows and two of its columns.
"""

from collections.abc import Sequence

import numpy as np

from arcwise.runtime.arrays import Codes, Floats, Ints
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import run_tasks
from arcwise.stats.intervals import ROUNDING, n_log_n

MAX_PAIR_CELLS = 2**27
"""Cells of the matrix of all pairs' tables. Each takes 8 bytes."""


def starting_bins(bins: int) -> int:
    return max(20, 2 * bins)


def surviving_cuts(
    codes: Sequence[Codes], sizes: Sequence[int], joining: int, bins: int, weights: Floats | None
) -> list[list[int]]:
    """Reduce the first `joining` columns to `bins` intervals, and give the positions of the cuts that remain.

    The other columns keep their states. Each pair of columns is judged on the rows that have both.
    """
    if sum(sizes) ** 2 > MAX_PAIR_CELLS:
        raise TooLargeError(
            f"Hartemink's method would weigh {sum(sizes):,} intervals and labels against each other; the limit is "
            f'{int(MAX_PAIR_CELLS**0.5):,}. Use fewer columns, or discretise="quantile".'
        )
    starts = np.cumsum([0, *sizes])
    pairs = _pair_counts(codes, starts, weights)
    cases = [
        np.bincount(column + 1, weights, size + 1)[1:] for column, size in zip(codes[:joining], sizes, strict=False)
    ]
    alive = np.ones(len(pairs), np.bool_)
    rounds = range(max(sizes[:joining]), bins, -1)
    for done, level in enumerate(rounds):
        for column in (column for column in range(joining) if sizes[column] >= level):
            report_progress("Joining intervals", done, len(rounds))
            firsts = np.flatnonzero(alive[starts[column] : starts[column + 1]])
            own, every = firsts + starts[column], np.flatnonzero(alive)
            widths = np.add.reduceat(cases[column], firsts)
            at = _cheapest_join(pairs[own][:, every], np.searchsorted(every, starts[:-1]), widths)
            pairs[own[at]] += pairs[own[at + 1]]
            pairs[:, own[at]] += pairs[:, own[at + 1]]
            alive[own[at + 1]] = False
    return [np.flatnonzero(alive[starts[column] + 1 : starts[column + 1]]).tolist() for column in range(joining)]


def _pair_counts(codes: Sequence[Codes], starts: Ints, weights: Floats | None) -> Floats:
    """Give the table of every two columns as a block. The blocks on the diagonal stay empty."""
    pairs, sizes = np.zeros((starts[-1], starts[-1])), np.diff(starts).tolist()

    def count(one: int) -> None:
        # Gaps are counted in a first row and a first column, which are then dropped.
        width = sizes[one] + 1
        offsets = codes[one].astype(np.intp) + 1 + width
        for other in range(one):
            cells = codes[other] * np.intp(width) + offsets
            table = np.bincount(cells, weights, (sizes[other] + 1) * width).reshape(-1, width)[1:, 1:]
            rows, columns = slice(*starts[other : other + 2]), slice(*starts[one : one + 2])
            pairs[rows, columns], pairs[columns, rows] = table, table.T

    run_tasks(count, range(len(codes)), "Counting pairs of columns")
    return pairs


def _cheapest_join(tables: Floats, starts: Ints, widths: Floats) -> int:
    """Give the row that loses least by joining the next. Of equal choices, the one with the fewest cases wins.

    `tables` holds one column's tables side by side, and `starts` says where each begins.
    """
    losses = _joining_costs(np.add.reduceat(tables, starts, axis=1)) - _joining_costs(tables)
    equal = losses <= losses.min() + ROUNDING * tables.sum()
    return int(np.where(equal, widths[:-1] + widths[1:], np.inf).argmin())


def _joining_costs(counts: Floats) -> Floats:
    apart = n_log_n(counts).sum(axis=1)
    return n_log_n(counts[:-1] + counts[1:]).sum(axis=1) - apart[:-1] - apart[1:]
