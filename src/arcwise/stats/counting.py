"""Counts a family against every other variable in one pass over the rows.

A family is a child with its parents, and a cell is one combination of their states. Each row is kept
one-hot, a bit for each state of each variable. Summing the rows that fall in a cell gives, all at once,
that cell's counts in the table of every family with one more parent. Rows are sorted by cell a chunk at
a time, so that sums stay in registers, and the fullest cell is not summed but found by subtraction.
"""

from typing import NamedTuple

import numpy as np

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Array, Codes, Floats, Ints, Words
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.tasks import row_blocks, run_tasks
from arcwise.stats.bit_rows import BLOCK_BITS, MAX_RUN, add_bit_rows

_CHUNK_ROWS = 8192
_WAYS = 8
_PACK_ROWS = 512
_MAX_SEARCH_CELLS = 2**20
_MAX_SUMS = 2**25


class PackedRows(NamedTuple):
    """A dataset without gaps, laid out for counting."""

    codes: Codes
    """(variables, rows)"""
    sizes: Ints
    """(variables,): the number of states."""
    layout: Ints
    """(variables,): the variables in the order of their bits, fewest states first."""
    first_bit: Ints
    """(variables,): where each variable's bits start."""
    bits: Words
    """(rows, words)"""
    totals: Array
    """(64 * words,): the sum of all rows; uint32, or float64 if they are weighted."""
    weights: Floats
    """(rows,), or empty."""
    set_variable: Codes
    """(rows,), or empty. A row in which the child was set says nothing about the child's parents."""


class Tally(NamedTuple):
    """One thread's counts of its current family. Cells are numbered with the child running fastest."""

    counts: Floats
    """(cells + 1,): the cases in each cell. The last cell takes the rows in which the child was set."""
    sums: Array
    """(slots, 64 * words): the sum of the rows of each cell that has any, then room for as many again."""
    slot: Array
    """(cells + 1,): each cell's row in `sums`, or -1."""
    ends: Array
    cell_of_row: Array
    sorted_rows: Array


def pack_rows(dataset: Dataset) -> PackedRows:
    sizes = np.maximum(dataset.sizes, 1)
    layout = np.argsort(sizes, kind="stable")
    widths = sizes[layout]
    ends = widths.cumsum()
    first_bit = np.empty_like(sizes)
    first_bit[layout] = ends - widths
    width = -(-int(ends[-1]) // BLOCK_BITS) * BLOCK_BITS
    packed = PackedRows(
        dataset.codes,
        sizes,
        layout,
        first_bit,
        np.empty((dataset.rows, width // 64), np.uint64),
        np.zeros(width, np.uint32 if dataset.weights is None else np.float64),
        np.empty(0) if dataset.weights is None else dataset.weights,
        np.empty(0, np.int16) if dataset.set_variable is None else dataset.set_variable,
    )

    def pack(block: tuple[int, int]) -> Array:
        totals = np.zeros_like(packed.totals)
        _pack(packed, *block, np.empty((width // 64, _PACK_ROWS), np.uint64), _RUN, totals)
        return totals

    blocks = row_blocks(dataset.rows, max(2**21 // len(sizes), _PACK_ROWS))
    packed.totals[:] = pack(blocks[0]) if len(blocks) == 1 else sum(run_tasks(pack, blocks))
    return packed


def max_search_cells(packed: PackedRows) -> int:
    """Give the size of the largest table that a search may try, which keeps a tally within 512 MB."""
    slots = _MAX_SUMS // len(packed.totals)
    return _MAX_SEARCH_CELLS if len(packed.bits) <= slots else min(slots, _MAX_SEARCH_CELLS)


def new_tally(packed: PackedRows, cells: int) -> Tally:
    """Make room to count families of up to `cells` cells."""
    rows = len(packed.bits)
    chunk = min(rows, _CHUNK_ROWS)
    return Tally(
        np.empty(cells + 1),
        np.empty((2 * min(cells + 1, rows), len(packed.totals)), packed.totals.dtype),
        np.empty(cells + 1, np.int32),
        np.empty(cells + 1 + chunk, np.uint32),
        np.empty(chunk, np.uint32),
        np.empty(chunk, np.uint16),
    )


_RUN = np.arange(MAX_RUN, dtype=np.uint16)


@kernel
def _pack(packed: PackedRows, start: int, stop: int, planes: Words, run: Array, totals: Array) -> None:
    """Fill `packed.bits[start:stop]`, a word of many rows at a time, and add those rows to `totals`."""
    for first in range(start, stop, _PACK_ROWS):
        count = min(_PACK_ROWS, stop - first)
        for word in range(len(planes)):
            for row in range(count):
                planes[word, row] = 0
        for variable in range(len(packed.sizes)):
            codes, low = packed.codes[variable, first : first + count], packed.first_bit[variable]
            for word in range(low // 64, (low + packed.sizes[variable] - 1) // 64 + 1):
                plane, shift = planes[word], low - 64 * word
                for row in range(count):
                    bit = np.uint64(codes[row] + shift)
                    plane[row] |= np.uint64(bit < np.uint64(64)) << (bit & np.uint64(63))
        block = packed.bits[first : first + count]
        for word in range(len(planes)):
            for row in range(count):
                block[row, word] = planes[word, row]
        for row in range(0, count, MAX_RUN):
            add_bit_rows(totals, packed.bits, packed.weights, run[: count - row], first + row)


@subkernel
def count_family(packed: PackedRows, tally: Tally, child: int, parents: Array, cells: int) -> int:
    """Fill the tally for one family, and give the number of slots used."""
    for cell in range(cells + 1):
        tally.counts[cell] = 0.0
        tally.slot[cell] = -1
    rows, slots, fullest = len(packed.bits), 0, -1
    for first in range(0, rows, _CHUNK_ROWS):
        cell_of_row = tally.cell_of_row[: min(_CHUNK_ROWS, rows - first)]
        _number_cells(packed, child, parents, cells, first, cell_of_row)
        largest = _sort_rows(cell_of_row, cells, tally.ends, tally.sorted_rows)
        # Subtracting fractions would leave dust in cells that should be empty.
        if first == 0 and len(packed.weights) == 0:
            fullest = largest
        begin = 0
        for cell in range(cells + 1):
            end = as_int(tally.ends[cell])
            if end == begin:
                continue
            if tally.slot[cell] < 0:
                tally.slot[cell] = slots
                for column in range(tally.sums.shape[1]):
                    tally.sums[slots, column] = 0
                slots += 1
            if cell != fullest:
                for run in range(begin, end, MAX_RUN):
                    members = tally.sorted_rows[run : min(run + MAX_RUN, end)]
                    add_bit_rows(tally.sums[tally.slot[cell]], packed.bits, packed.weights, members, first)
            begin = end
    if fullest >= 0:
        _subtract_others(packed.totals, tally.sums[:slots], tally.slot[fullest])
    for cell in range(cells + 1):
        if tally.slot[cell] >= 0:
            state = cell % packed.sizes[child]
            tally.counts[cell] = tally.sums[tally.slot[cell], packed.first_bit[child] + state]
    return slots


@subkernel
def _number_cells(packed: PackedRows, child: int, parents: Array, cells: int, first: int, cell_of_row: Array) -> None:
    count = len(cell_of_row)
    codes = packed.codes[child, first : first + count]
    for row in range(count):
        cell_of_row[row] = codes[row]
    stride = np.uint32(packed.sizes[child])
    for index in range(len(parents)):
        codes = packed.codes[parents[index], first : first + count]
        for row in range(count):
            cell_of_row[row] += np.uint32(codes[row]) * stride
        stride = np.uint32(stride * packed.sizes[parents[index]])
    set_variable = packed.set_variable[first : first + count]
    for row in range(len(set_variable)):
        if set_variable[row] == child:
            cell_of_row[row] = cells


@subkernel
def _sort_rows(cell_of_row: Array, cells: int, ends: Array, sorted_rows: Array) -> int:
    """Counting sort, which leaves each cell's end in `ends[cell]` and gives the fullest cell.

    With few cells, neighbouring rows take turns among several counters, so that they need not wait for each other.
    """
    ways = _WAYS if 8 * _WAYS * cells < len(cell_of_row) else 1
    for counter in range(ways * (cells + 1)):
        ends[counter] = 0
    for row in range(len(cell_of_row)):
        cell_of_row[row] = np.uint32(ways) * cell_of_row[row] + np.uint32(row & (ways - 1))
    for row in range(len(cell_of_row)):
        ends[cell_of_row[row]] += 1
    start, fullest, most = 0, 0, 0
    for cell in range(cells + 1):
        before = start
        for counter in range(ways * cell, ways * (cell + 1)):
            ends[counter], start = start, start + as_int(ends[counter])
        if start - before > most:
            fullest, most = cell, start - before
    for row in range(len(cell_of_row)):
        counter_of_row = cell_of_row[row]
        place = ends[counter_of_row]
        ends[counter_of_row] = place + 1
        sorted_rows[place] = row
    for cell in range(cells + 1):
        ends[cell] = ends[ways * (cell + 1) - 1]
    return fullest


@subkernel
def _subtract_others(totals: Array, sums: Array, target: int) -> None:
    rest = sums[target]
    for column in range(len(rest)):
        rest[column] = totals[column]
    for slot in range(len(sums)):
        if slot != target:
            other = sums[slot]
            for column in range(len(rest)):
                rest[column] -= other[column]
