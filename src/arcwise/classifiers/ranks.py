"""Columns sorted once, so that a search for the best test never sorts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel


class Ranks(NamedTuple):
    """A table whose cells are replaced by their places among their column's distinct values."""

    codes: NDArray[np.uint32]
    """(columns, rows). A gap has the place after the last value. Unsigned indices spare a test for wrapping."""
    levels: Floats
    """(columns, rows): each column's distinct values, rising."""
    distinct: Ints
    sizes: Ints
    """The states of each column, or 0 for a number."""


def ranks_of(values: Floats, sizes: Ints) -> Ranks:
    columns = np.ascontiguousarray(values.T)
    ranks = Ranks(np.empty(columns.shape, np.uint32), np.empty(columns.shape), np.empty(len(sizes), np.int64), sizes)
    _rank(columns, columns.argsort(axis=1), ranks)
    return ranks


@kernel
def _rank(columns: Floats, order: Ints, ranks: Ranks) -> None:
    for column in range(len(columns)):
        distinct = 0
        for row in order[column]:
            value = columns[column, row]
            if np.isnan(value):
                ranks.codes[column, row] = distinct
                continue
            if distinct == 0 or value > ranks.levels[column, distinct - 1]:
                ranks.levels[column, distinct] = value
                distinct += 1
            ranks.codes[column, row] = distinct - 1
        ranks.distinct[column] = distinct


@subkernel
def between(low: float, high: float) -> float:
    """Give a cut with `low <= cut < high`. The middle of two adjacent floats may round up."""
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low
