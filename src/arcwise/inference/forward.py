"""Draws discrete variables given their parents, for a block of rows at a time."""

import numpy as np

from arcwise.inference.factors import Factors
from arcwise.runtime.arrays import Array, Floats
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.seeds import random_bits

ROWS_AT_ONCE = 1024

# Up to this many states, comparing with every threshold beats a binary search.
_FEW_STATES = 6
_SCALE = 2.0**53


def thresholds_of(factors: Factors) -> Factors:
    """Give a copy in which each variable's rows are running sums."""
    thresholds = factors._replace(tables=factors.tables.copy())
    _accumulate(thresholds)
    return thresholds


def new_scratch() -> tuple[Array, Floats]:
    """Make the `offsets` and `chances` that `draw_variable` works in."""
    return np.empty(ROWS_AT_ONCE, np.uint32), np.empty(ROWS_AT_ONCE)


@kernel
def _accumulate(factors: Factors) -> None:
    """The sums end at exactly the scale, so no impossible state is drawn."""
    tables, sizes = factors.tables, factors.sizes
    for variable in range(len(sizes)):
        for first in range(factors.table_starts[variable], factors.table_starts[variable + 1], sizes[variable]):
            last = first + sizes[variable] - 1
            for cell in range(first, last):
                tables[cell + 1] += tables[cell]
            for cell in range(first, last + 1):
                tables[cell] = tables[cell] / tables[last] * _SCALE


@subkernel
def locate(sizes: Array, scope: Array, step: int, codes: Array, column: int, offsets: Array) -> None:
    """Give each row its place in a table over `scope` whose last variable has the stride `step`.

    The rows are `len(offsets)` columns of `codes`, (variables, rows), from `column` on.
    """
    for row in range(len(offsets)):
        offsets[row] = 0
    stride = np.uint32(step)
    for axis in range(len(scope) - 1, -1, -1):
        states = codes[scope[axis], column:]
        for row in range(len(offsets)):
            offsets[row] += np.uint32(states[row]) * stride
        stride = np.uint32(stride * sizes[scope[axis]])


@subkernel
def draw_variable(
    thresholds: Factors, variable: int, key: int, first: int, codes: Array, column: int, offsets: Array, chances: Floats
) -> None:
    """Draw for the rows from number `first` on, laid out as in `locate`. A cell's luck depends on its place alone."""
    size, count, out = thresholds.sizes[variable], len(offsets), codes[variable, column:]
    table = thresholds.tables[thresholds.table_starts[variable] :]
    parents = thresholds.scopes[thresholds.scope_starts[variable] : thresholds.scope_starts[variable + 1] - 1]
    locate(thresholds.sizes, parents, size, codes, column, offsets)
    for row in range(count):
        out[row] = 0
        chances[row] = np.int64(random_bits(key, (variable << 40) + first + row) >> np.uint64(11))
    if size <= _FEW_STATES:
        for state in range(size - 1):
            limits = table[state:]
            for row in range(count):
                out[row] += limits[offsets[row]] <= chances[row]
        return
    while size > 1:
        half = size // 2
        limits = table[half - 1 :]
        for row in range(count):
            advance = half * (limits[offsets[row]] <= chances[row])
            offsets[row] += advance
            out[row] += advance
        size -= half
