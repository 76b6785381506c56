"""The tables of a network in which the class is a parent of every column.

A column with k further parents has k + 1 levels of table: given the class alone, given the class and its first
parent, and so on. Each level is smoothed toward the one before, and a row with a gap in a parent is answered by
the last level that it can reach. All levels of all columns lie end to end in one (cells, classes) array. Within a
level the column's own state runs fastest and the newest parent slowest.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from arcwise.runtime.arrays import Array, Codes, Floats, Ints
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.limits import MAX_TABLE_CELLS
from arcwise.runtime.tasks import row_blocks, run_tasks

NO_PARENT = -1

LEAST_PROBABILITY = 1e-300
"""Stands in for 0, so that a row which rules out every class goes to the one that the fewest cells rule out."""

_TILE_ROWS = 2048
_WORK_PER_TASK = 2**21


class Layout(NamedTuple):
    sizes: Ints
    """(columns,): the number of states."""
    parents: Ints
    """(columns, k): each column's parents besides the class, padded with NO_PARENT."""
    starts: Ints
    """(columns, k + 2): the first cell of each level, then the end of the last. A level without a parent is empty."""


def lay_out(sizes: Ints, parents: Ints | None = None) -> Layout:
    """Place the tables of columns with these parents, by default none."""
    parents = np.empty((len(sizes), 0), np.int64) if parents is None else np.ascontiguousarray(parents)
    layout = Layout(sizes, parents, np.empty((len(sizes), parents.shape[1] + 2), np.int64))
    _place_levels(layout)
    return layout


def count_cells(layout: Layout, codes: Codes, classes: Ints, weights: Floats, class_count: int) -> Floats:
    """Give (cells, classes): the cases in each cell of each level. A column of one state needs no counts."""
    cells = int(layout.starts[-1, -1])
    if cells * class_count > 2 * MAX_TABLE_CELLS:
        raise TooLargeError(
            f"The tables for {class_count:,} classes would have {cells * class_count:,} cells; the limit is "
            f"{2 * MAX_TABLE_CELLS:,}. Merge rare classes or labels, or leave out columns with many labels."
        )
    counts = np.zeros((cells, class_count))
    _in_blocks(
        lambda first, last: _count(layout, codes, classes, weights, first, last, new_tile(), counts), *codes.shape
    )
    return counts


def log_tables(layout: Layout, counts: Floats, smoothing: float, backoff: float, *, held_out: bool = False) -> Floats:
    """Give the logarithm of each cell's probability, given its parents and class.

    `smoothing` cases are added to each cell, and `backoff` cases to each row of a table, spread as the level before
    has them. With `held_out`, each cell is estimated without one of its own cases.
    """
    tables = np.empty_like(counts)
    _smooth(layout, counts, float(smoothing), float(backoff), float(held_out), tables)
    return np.log(tables, out=tables)


def add_evidence(layout: Layout, logs: Floats, codes: Codes, scores: Floats) -> None:
    """Add the log-probability of each row's filled cells to its (rows, classes) scores."""
    _in_blocks(
        lambda first, last: _add_logs(layout, logs, codes, first, last, new_tile(), scores),
        len(scores),
        len(codes) * scores.shape[1],
    )


def log_prior(classes: Ints, weights: Floats, smoothing: float) -> Floats:
    counts = np.bincount(classes, weights) + smoothing
    return np.log(counts / counts.sum())


def normalised(scores: Floats) -> Floats:
    """Turn rows of log-probabilities, each known up to a constant, into probabilities."""
    odds: Floats = np.exp(scores - scores.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


def new_tile(rows: int = _TILE_ROWS) -> Array:
    """Make room for the cells of some rows."""
    return np.empty(rows, np.int32)


def _in_blocks(work: Callable[[int, int], None], items: int, work_per_item: int) -> None:
    blocks = row_blocks(items, max(1, _WORK_PER_TASK // max(work_per_item, 1)))
    if len(blocks) == 1:
        work(0, items)
    else:
        run_tasks(lambda block: work(*block), blocks)


@kernel
def _place_levels(layout: Layout) -> None:
    end = 0
    for column in range(len(layout.sizes)):
        cells = layout.sizes[column]
        layout.starts[column, 0] = end
        for level in range(layout.parents.shape[1] + 1):
            if level:
                parent = layout.parents[column, level - 1]
                cells *= 0 if parent == NO_PARENT else layout.sizes[parent]
            end += cells
            layout.starts[column, level + 1] = end


@subkernel
def find_cells(layout: Layout, codes: Codes, column: int, first_row: int, cells: Array) -> None:
    """Give each of some rows its cell in the last level that it reaches, or -1 if the column itself is a gap."""
    starts, own = layout.starts[column], codes[column, first_row : first_row + len(cells)]
    start = np.int32(starts[0])
    for row in range(len(cells)):
        cells[row] = start + own[row] if own[row] >= 0 else -1
    for level in range(layout.parents.shape[1]):
        parent = layout.parents[column, level]
        if parent == NO_PARENT:
            break
        given = codes[parent, first_row : first_row + len(cells)]
        start, stride = np.int32(starts[level]), np.int32(starts[level + 1] - starts[level])
        for row in range(len(cells)):
            # A gap, whose code is -1, leaves the row behind in this level.
            cells[row] += (given[row] + 1) * stride if cells[row] >= start else 0


@kernel
def _count(
    layout: Layout, codes: Codes, classes: Ints, weights: Floats, first: int, last: int, tile: Array, counts: Floats
) -> None:
    for column in range(first, last):
        if layout.sizes[column] == 1:
            continue
        for first_row in range(0, len(classes), len(tile)):
            cells, labels, cases = tile[: len(classes) - first_row], classes[first_row:], weights[first_row:]
            find_cells(layout, codes, column, first_row, cells)
            for row in range(len(cells)):
                if cells[row] >= 0:
                    counts[cells[row], np.uint64(labels[row])] += cases[row]
        starts = layout.starts[column]
        for level in range(len(starts) - 2, 0, -1):
            stride = starts[level] - starts[level - 1]
            for part in range(starts[level], starts[level + 1], max(stride, 1)):
                for cell in range(stride):
                    for label in range(counts.shape[1]):
                        counts[starts[level - 1] + cell, label] += counts[part + cell, label]


@kernel
def _smooth(layout: Layout, counts: Floats, smoothing: float, backoff: float, held: float, tables: Floats) -> None:
    for column in range(len(layout.sizes)):
        starts, size = layout.starts[column], layout.sizes[column]
        for level in range(len(starts) - 1):
            for first in range(starts[level], starts[level + 1], size):
                coarser = -1
                if level:
                    coarser = starts[level - 1] + (first - starts[level]) % (starts[level] - starts[level - 1])
                for label in range(counts.shape[1]):
                    total = size * smoothing + backoff
                    for state in range(size):
                        total += counts[first + state, label]
                    for state in range(size):
                        expected = tables[coarser + state, label] if level else 1.0 / size
                        count = counts[first + state, label]
                        left_out = min(count, held)
                        share = (count - left_out + smoothing + backoff * expected) / (total - left_out)
                        tables[first + state, label] = expected if math.isnan(share) else max(share, LEAST_PROBABILITY)


@kernel
def _add_logs(layout: Layout, logs: Floats, codes: Codes, first: int, last: int, tile: Array, scores: Floats) -> None:
    for first_row in range(first, last, len(tile)):
        cells, out = tile[: last - first_row], scores[first_row:]
        for column in range(len(layout.sizes)):
            if layout.sizes[column] == 1:
                continue
            find_cells(layout, codes, column, first_row, cells)
            for row in range(len(cells)):
                if cells[row] >= 0:
                    for label in range(logs.shape[1]):
                        out[row, label] += logs[cells[row], label]
