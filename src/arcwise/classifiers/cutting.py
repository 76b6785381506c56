"""Turns the numbers of a table into intervals, for the classifiers that count.

A column is sorted once and tallied by class in at most 1,024 blocks of neighbouring values. Any number of ways
to cut it are then read from that tally: the one of Fayyad and Irani (1993), which on up to 1,024 distinct values
parts the rows as `arcwise.stats.mdl` does, or the random ones that make an ensemble diverse.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from arcwise.model.dataset import GAP
from arcwise.runtime.arrays import Bools, Codes, Floats, Ints
from arcwise.runtime.errors import OptionError, check_choice, check_number
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.seeds import next_below, stream_key
from arcwise.runtime.tasks import row_blocks, run_tasks
from arcwise.stats.intervals import ROUNDING, default_bins, distinct_values, quantile_cuts

if TYPE_CHECKING:
    from arcwise.classifiers.features import Features

MAX_INTERVALS = 64
"""Intervals of one column."""

_BLOCKS = 1024
_CELLS_PER_TASK = 2**17
_TILE_ROWS = 256
_RANDOM_CUTS = 4
# Fewer tries give more varied cuts, and more give sharper ones. The draws take these in turn.
_TRIES = (2, 3, 6)


class _Tally(NamedTuple):
    below: Floats
    """(blocks + 1, classes): the cases of each class before each block."""
    points: Floats
    """(blocks + 1,): the number that parts each block from the one before."""
    edges: Ints
    """(MAX_INTERVALS + 1,): the first block of each interval so far, then the number of blocks."""
    settled: Bools
    """(blocks + 1,): whether the interval that starts at a block needs no further cut."""
    stream: Ints


def choose_cuts(features: "Features", classes: Ints, weights: Floats, method: str, bins: int | None) -> Floats:
    """Give (columns, cuts): each number's rising cut points, padded with infinity."""
    check_choice("discretise", method, ("mdl", "quantile"))
    if method == "mdl":
        if bins is not None:
            raise OptionError('discretise="mdl" chooses the number of intervals itself; bins goes with "quantile".')
        return _cut_by_entropy(features, classes, weights, np.empty(0, np.int64))[0]
    count = default_bins(weights.sum()) if bins is None else bins
    check_number("bins", count, least=2, whole=True)
    if count > MAX_INTERVALS:
        raise OptionError(f"bins can be at most {MAX_INTERVALS}, not {count}.")
    cuts = np.full((len(features.sizes), count - 1), np.inf)
    for column in np.flatnonzero(features.sizes == 0):
        points = quantile_cuts(*distinct_values(features.values[:, column], weights), count)
        cuts[column, : len(points)] = points
    return cuts


def random_cuts(features: "Features", classes: Ints, weights: Floats, draws: int, seed: int) -> Floats:
    """Give (draws, columns, cuts), as in `choose_cuts`. Each cut is the best of a few drawn at random."""
    keys = np.array([stream_key(seed, "cuts", draw) for draw in range(draws)], np.int64)
    return _cut_by_entropy(features, classes, weights, keys)


def state_counts(features: "Features", cuts: Floats) -> Ints:
    """Give each column's number of labels or intervals."""
    return np.where(features.sizes > 0, features.sizes, (cuts < np.inf).sum(axis=1) + 1)


def state_codes(features: "Features", cuts: Floats, gap_codes: Ints | None = None) -> Codes:
    """Give (columns, rows): each cell's label or interval. A gap gets its column's code, by default GAP."""
    codes = np.empty(features.shape[::-1], np.int16)
    gaps = np.full(len(codes), GAP) if gap_codes is None else gap_codes
    _encode(features.values, features.sizes, cuts, gaps, np.empty(_TILE_ROWS), codes)
    return codes


def _cut_by_entropy(features: "Features", classes: Ints, weights: Floats, keys: Ints) -> Floats:
    """With no keys, give the one MDL way to cut each column, and otherwise a random way for each key."""
    numbers = np.flatnonzero(features.sizes == 0)
    width = 0 if not len(numbers) else _RANDOM_CUTS if len(keys) else MAX_INTERVALS - 1
    cuts = np.full((max(len(keys), 1), len(features.sizes), width), np.inf)

    def cut(block: tuple[int, int]) -> None:
        columns, edges = numbers[slice(*block)], min(len(features), _BLOCKS) + 1
        values = np.ascontiguousarray(features.values.T[columns])
        # NumPy's vectorised sort gives way to a far slower one if it meets a NaN.
        values[np.isnan(values)] = np.inf
        tally = _Tally(
            below=np.empty((edges, classes.max() + 1)),
            points=np.empty(edges),
            edges=np.empty(MAX_INTERVALS + 1, np.int64),
            settled=np.empty(edges, np.bool_),
            stream=np.empty(2, np.int64),
        )
        _cut_columns(values, values.argsort(axis=1), columns, classes, weights, keys, tally, cuts)

    run_tasks(cut, row_blocks(len(numbers), max(1, _CELLS_PER_TASK // len(features))))
    return np.ascontiguousarray(cuts[:, :, : (cuts < np.inf).sum(axis=2).max()])


@kernel
def _cut_columns(
    values: Floats, orders: Ints, columns: Ints, classes: Ints, weights: Floats, keys: Ints, tally: _Tally, cuts: Floats
) -> None:
    """`values` and their sorting `orders` are (len(columns), rows), with infinity for a gap."""
    for index in range(len(columns)):
        blocks = _fill_tally(values[index], orders[index], classes, weights, tally)
        for draw in range(len(cuts)):
            tally.edges[0], tally.edges[1] = 0, blocks
            if len(keys):
                tally.stream[0], tally.stream[1] = keys[draw], columns[index] << 20
            count = _draw_edges(tally, _TRIES[draw % len(_TRIES)]) if len(keys) else _mdl_edges(tally)
            for cut in range(count):
                cuts[draw, columns[index], cut] = tally.points[tally.edges[cut + 1]]


@subkernel
def _fill_tally(values: Floats, order: Ints, classes: Ints, weights: Floats, tally: _Tally) -> int:
    """Give the number of blocks. Each holds one value or, if there are too many, about equally many cases."""
    rows, distinct, total = 0, 0, 0.0
    while rows < len(order) and values[order[rows]] < np.inf:
        distinct += rows == 0 or values[order[rows]] > values[order[rows - 1]]
        total += weights[order[rows]]
        rows += 1
    least = total / _BLOCKS if distinct > _BLOCKS else 0.0
    below, block, held = tally.below, 1, 0.0
    for label in range(below.shape[1]):
        below[0, label] = below[1, label] = 0.0
    for position in range(rows):
        row = order[position]
        low, high = values[order[max(position - 1, 0)]], values[row]
        if low < high and held >= least and block + 1 < len(below):
            middle = low / 2 + high / 2
            tally.points[block] = middle if low <= middle < high else low
            for label in range(below.shape[1]):
                below[block + 1, label] = below[block, label]
            block, held = block + 1, 0.0
        below[block, classes[row]] += weights[row]
        held += weights[row]
    return block


@subkernel
def _mdl_edges(tally: _Tally) -> int:
    """Split intervals until no cut pays, and give the number of cuts.

    Each sweep splits an interval only once, so that the limit on intervals leaves no end of the column uncut.
    """
    for block in range(tally.edges[1]):
        tally.settled[block] = False
    count, before = 0, -1
    while count > before:
        before = count
        for interval in range(before, -1, -1):
            low, high = tally.edges[interval], tally.edges[interval + 1]
            edge = 0 if tally.settled[low] or count + 1 == MAX_INTERVALS else _paying_edge(tally.below, low, high)
            tally.settled[low] = edge == 0
            if edge:
                _insert(tally.edges, count, edge)
                count += 1
    return count


@subkernel
def _paying_edge(below: Floats, low: int, high: int) -> int:
    """Give the best cut of a range of blocks, or 0 if it saves less than it costs to describe."""
    whole, cases, kinds = _entropy(below, low, high)
    best, least = 0, np.inf
    for edge in range(low + 1, high if kinds > 1 and cases > 1 else 0):
        # The best cut never lies within a run of one class (Fayyad and Irani 1992).
        if _is_mixed(below, edge - 1, edge + 1):
            remaining = _entropy(below, low, edge)[0] + _entropy(below, edge, high)[0]
            if remaining < least - ROUNDING * cases:
                best, least = edge, remaining
    return best if best and whole - least > max(_cut_cost(below, low, best, high), ROUNDING * cases) else 0


@subkernel
def _cut_cost(below: Floats, low: int, edge: int, high: int) -> float:
    whole, cases, kinds = _entropy(below, low, high)
    left, left_cases, left_kinds = _entropy(below, low, edge)
    right, right_cases, right_kinds = _entropy(below, edge, high)
    codes = kinds * math.log(3.0) + math.log1p(-2.0 * 3.0**-kinds)
    saved = kinds * whole / cases - left_kinds * left / left_cases - right_kinds * right / right_cases
    return math.log(max(cases - 1.0, 1.0)) + codes - saved


@subkernel
def _draw_edges(tally: _Tally, tries: int) -> int:
    """Make a random number of cuts, each the best of a few random ones. Give their number."""
    count, blocks = 0, tally.edges[1]
    for _ in range(1 + next_below(tally.stream, _RANDOM_CUTS) if blocks > 1 else 0):
        best, most = 0, 0.0
        for _ in range(tries):
            edge, interval = 1 + next_below(tally.stream, blocks - 1), 0
            while tally.edges[interval + 1] <= edge:
                interval += 1
            low, high = tally.edges[interval], tally.edges[interval + 1]
            whole, cases, _ = _entropy(tally.below, low, high)
            gain = whole - _entropy(tally.below, low, edge)[0] - _entropy(tally.below, edge, high)[0]
            if edge > low and gain > most + ROUNDING * cases:
                best, most = edge, gain
        if best:
            _insert(tally.edges, count, best)
            count += 1
    return count


@subkernel
def _insert(edges: Ints, count: int, edge: int) -> None:
    place = count + 2
    while edges[place - 1] > edge:
        edges[place] = edges[place - 1]
        place -= 1
    edges[place] = edge


@subkernel
def _is_mixed(below: Floats, low: int, high: int) -> bool:
    kinds = 0
    for label in range(below.shape[1]):
        kinds += below[high, label] > below[low, label]
    return kinds > 1


@subkernel
def _entropy(below: Floats, low: int, high: int) -> tuple[float, float, float]:
    """Give, for a range of blocks, the class entropy times the cases, the cases, and the number of classes."""
    cases, terms, kinds = 0.0, 0.0, 0.0
    for label in range(below.shape[1]):
        count = below[high, label] - below[low, label]
        if count > 0.0:
            cases, terms, kinds = cases + count, terms + count * math.log(count), kinds + 1.0
    return (cases * math.log(cases) - terms if kinds > 1.0 else 0.0), cases, kinds


@kernel
def _encode(values: Floats, sizes: Ints, cuts: Floats, gap_codes: Ints, tile: Floats, codes: Codes) -> None:
    """Work on a tile of rows at a time, which stays in the cache while its columns are read."""
    for first in range(0, len(values), len(tile)):
        count = min(len(tile), len(values) - first)
        block = values[first : first + count]
        for column in range(len(sizes)):
            out, gap = codes[column, first : first + count], gap_codes[column]
            last = float(max(sizes[column] - 1, 0))
            for row in range(count):
                tile[row] = block[row, column]
            for row in range(count):
                out[row] = gap if math.isnan(tile[row]) else np.int32(min(max(tile[row], 0.0), last))
            for cut in cuts[column]:
                if cut == np.inf:
                    break
                for row in range(count):
                    out[row] += tile[row] > cut
