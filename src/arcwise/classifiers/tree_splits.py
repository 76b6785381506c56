"""The best test at one node of a decision tree.

It follows Quinlan's "C4.5: Programs for Machine Learning" (1993) and, for numbers, "Improved use of continuous
attributes in C4.5" (1996). Information is in bits, and is a sum over cases until it is divided by their number.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcwise.classifiers.ranks import between
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import subkernel

TIE = 1e-9
"""Sums that differ by less than this differ by rounding. The earlier candidate keeps its place."""

_NO_TEST = -1.0
_N_LOG_N = np.arange(4096) * np.log2(np.maximum(np.arange(4096), 1))


class Cases(NamedTuple):
    columns: Floats
    """(columns, rows)."""
    sizes: Ints
    classes: Ints
    lists: Ints
    """Which list of rows is sorted by each column. List 0 is in no order, and serves the columns of labels."""
    least: float
    """Two branches of a test must have this many cases."""
    by_ratio: bool
    """C4.5's criterion, or ID3's plain gain."""
    many_states: float
    """A column with this many states is left out of the average gain."""


class Scratch(NamedTuple):
    weights: Floats
    """The part of each row that is at the present node."""
    table: Floats
    """(branches, classes)."""
    totals: Floats
    """The cases in each branch."""
    gains: Floats
    ratios: Floats
    cuts: Floats


@subkernel
def n_log_n(count: float) -> float:
    whole = int(count)
    if whole == count and 0 <= whole < len(_N_LOG_N):
        return _N_LOG_N[np.uint32(whole)]
    return count * math.log2(count) if count > 0 else 0.0


@subkernel
def _information(table: Floats, branch: int, total: float) -> float:
    bits = n_log_n(total)
    for label in range(table.shape[1]):
        bits -= n_log_n(max(table[branch, label], 0.0))
    return bits


@subkernel
def best_column(cases: Cases, lists: NDArray[np.int32], start: int, stop: int, total: float, scratch: Scratch) -> int:
    """Give the column to test among the rows `lists[:, start:stop]`, or -1. Its cut is left in `scratch.cuts`."""
    gains, ratios = scratch.gains, scratch.ratios
    summed, counted = 0.0, 0
    for column in range(len(gains)):
        gains[column] = _NO_TEST
        if cases.sizes[column]:
            _try_labels(cases, column, lists, start, stop, total, scratch)
        else:
            _try_numbers(cases, column, lists, start, stop, total, scratch)
        if gains[column] != _NO_TEST and cases.sizes[column] < cases.many_states:
            summed += gains[column]
            counted += 1
    best, best_worth = -1, 0.0 if cases.by_ratio else _NO_TEST
    for column in range(len(gains)):
        # A nearly trivial split has a high ratio, so a test must also have the average gain.
        if gains[column] == _NO_TEST or (cases.by_ratio and (not counted or gains[column] < summed / counted - 1e-3)):
            continue
        worth = ratios[column] if cases.by_ratio else gains[column]
        if worth > best_worth + TIE:
            best, best_worth = column, worth
    return best


@subkernel
def _try_labels(
    cases: Cases, column: int, lists: NDArray[np.int32], start: int, stop: int, total: float, scratch: Scratch
) -> None:
    table, size = scratch.table, cases.sizes[column]
    for branch in range(size):
        for label in range(table.shape[1]):
            table[branch, label] = 0.0
    rows, values = lists[0, start:stop], cases.columns[column]
    for at in range(len(rows)):
        # Unsigned positions spare the check for counting from the end.
        row = np.uint32(rows[at])
        if not np.isnan(values[row]):
            table[np.uint32(values[row]), np.uint32(cases.classes[row])] += scratch.weights[row]
    known, after, spread, large = 0.0, 0.0, n_log_n(total), 0
    for branch in range(size):
        count = 0.0
        for label in range(table.shape[1]):
            count += table[branch, label]
        if count > 0:
            known += count
            after += _information(table, branch, count)
            spread -= n_log_n(count)
            large += count >= cases.least * (1 - TIE)
    if large < 2:
        return
    for branch in range(1, size):
        for label in range(table.shape[1]):
            table[0, label] += table[branch, label]
    gain = _information(table, 0, known) - after
    scratch.gains[column], scratch.cuts[column] = gain / total, np.nan
    scratch.ratios[column] = gain / (spread - n_log_n(max(total - known, 0.0)))


@subkernel
def _try_numbers(
    cases: Cases, column: int, lists: NDArray[np.int32], start: int, stop: int, total: float, scratch: Scratch
) -> None:
    table, order, columns = scratch.table, cases.lists[column], cases.columns
    while stop > start and np.isnan(columns[column, lists[order, stop - 1]]):
        stop -= 1
    if stop == start or columns[column, lists[order, start]] == columns[column, lists[order, stop - 1]]:
        return
    for label in range(table.shape[1]):
        table[0, label] = table[1, label] = 0.0
    known = 0.0
    for at in range(start, stop):
        row = np.uint32(lists[order, at])
        table[1, np.uint32(cases.classes[row])] += scratch.weights[row]
        known += scratch.weights[row]
    before = _information(table, 1, known)
    least = (max(cases.least, min(0.1 * known / table.shape[1], 25.0)) if cases.by_ratio else cases.least) * (1 - TIE)
    below, tries, best, best_below, best_after = 0.0, 0, -1, 0.0, np.inf
    values, rows, is_mixed = columns[column], lists[order], False
    for at in range(start, stop - 1):
        row = np.uint32(rows[at])
        own = np.uint32(cases.classes[row])
        table[0, own] += scratch.weights[row]
        table[1, own] -= scratch.weights[row]
        below += scratch.weights[row]
        following = np.uint32(rows[at + 1])
        if values[row] < values[following] and min(below, known - below) >= least:
            # Between two cuts that differ only by rows of one class, none is better (Fayyad and Irani 1992).
            is_inside = tries > 0 and not is_mixed and cases.classes[following] == own and at + 2 < stop
            is_inside = is_inside and values[following] < values[np.uint32(rows[at + 2])]
            tries, is_mixed = tries + 1, False
            if not (is_inside and known - (below + scratch.weights[following]) >= least):
                after = _information(table, 0, below) + _information(table, 1, known - below)
                if after < best_after - TIE * total:
                    best, best_below, best_after = at, below, after
        elif cases.classes[following] != own:
            is_mixed = True
    if not tries:
        return
    # Release 8 charges for the choice among thresholds, which would otherwise favour numbers over labels.
    gain = before - best_after - (math.log2(tries) if cases.by_ratio else 0.0)
    if gain > TIE * total or not cases.by_ratio:
        spread = n_log_n(total) - n_log_n(best_below) - n_log_n(known - best_below) - n_log_n(max(total - known, 0.0))
        scratch.gains[column], scratch.ratios[column] = gain / total, gain / spread
        scratch.cuts[column] = between(columns[column, lists[order, best]], columns[column, lists[order, best + 1]])
