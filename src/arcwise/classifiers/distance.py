"""A distance between rows of labels, numbers and gaps, and the vote of the nearest rows.

It is the heterogeneous Euclidean-overlap metric (Wilson and Martinez 1997). Two labels differ by 0 or 1, two numbers
by their difference over the column's range, and a gap differs from everything by 1.
"""

from typing import NamedTuple

import numpy as np

from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import row_blocks

SAME = 1 + 1e-9
"""Squared distances within this ratio are a tie."""

_WORK = 100_000_000
_FARTHEST = 1e100


class Memory(NamedTuple):
    """The rows that vote."""

    columns: Floats
    """(columns, rows), with numbers scaled."""
    sizes: Ints
    classes: Ints
    weights: Floats


def scales_of(values: Floats, sizes: Ints) -> Floats:
    """Give each column's origin and unit, both halved so that no range overflows. A constant number has no say."""
    lows, highs = np.fmin.reduce(values) / 2, np.fmax.reduce(values) / 2
    units = np.where(highs > lows, highs - lows, np.inf)
    return np.where(sizes > 0, [[0.0], [0.5]], [np.nan_to_num(lows), units])


def scaled(values: Floats, scales: Floats) -> Floats:
    with np.errstate(over="ignore"):
        return ((values / 2 - scales[0]) / scales[1]).clip(-_FARTHEST, _FARTHEST)


def distances_from(memory: Memory, row: Floats) -> Floats:
    """Give the squared distance from a scaled row to each remembered one."""
    squares = np.empty(len(memory.classes))
    _measure_one(memory, np.ascontiguousarray(row)[None], squares)
    return squares


def votes_of(memory: Memory, values: Floats, k: float, labels: int, *, own: bool = False) -> Floats:
    """Give the (rows, classes) votes on scaled rows. With `own` they are the memory's, and each is left out once."""
    votes, squares = np.zeros((len(values), labels)), np.empty(len(memory.classes))
    for start, stop in row_blocks(len(values), int(_WORK / (len(squares) * (len(memory.sizes) + k))) + 1):
        report_progress("Finding neighbours", start, len(values))
        _vote(memory, values[start:stop], float(k), start if own else -len(values), squares, votes[start:stop])
    return votes


@subkernel
def _measure(memory: Memory, values: Floats, row: int, squares: Floats) -> None:
    columns = memory.columns
    for other in range(len(squares)):
        squares[other] = 0.0
    for column in range(len(columns)):
        cell = values[row, column]
        if memory.sizes[column]:
            for other in range(len(squares)):
                squares[other] += 0.0 if columns[column, other] == cell else 1.0
        else:
            for other in range(len(squares)):
                square = (columns[column, other] - cell) ** 2
                squares[other] += square if square >= 0 else 1.0


@kernel
def _measure_one(memory: Memory, values: Floats, squares: Floats) -> None:
    _measure(memory, values, as_int(0), squares)


@kernel
def _vote(memory: Memory, values: Floats, k: float, first: int, squares: Floats, votes: Floats) -> None:
    """Take the nearest rows until they hold k cases. Rows that tie are taken together, so their order is no matter."""
    for row in range(len(values)):
        _measure(memory, values, row, squares)
        needed, reach = k, -1.0
        while needed > k * (SAME - 1):
            nearest = np.inf
            for other in range(len(squares)):
                if reach < squares[other] < nearest:
                    nearest = squares[other]
            if nearest == np.inf:
                break
            for other in range(len(squares)):
                if reach < squares[other] <= nearest * SAME:
                    weight = max(memory.weights[other] - (other == first + row), 0.0)
                    votes[row, memory.classes[other]] += weight
                    needed -= weight
            reach = nearest * SAME
