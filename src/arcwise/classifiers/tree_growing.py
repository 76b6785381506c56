"""Grows a decision tree, depth first and without recursion.

The nodes that wait to be split are a stack. Each owns a stretch of several lists of its rows: one in no order, with
their weights, and one sorted by each number. A split deals the top stretch out to the children, in order, so that
nothing is sorted twice. A row with a gap goes to every child, with a part of its weight.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcwise.classifiers.tree_arrays import GAP, Tree, blank_tree, branch_of, cases_at, errors_at
from arcwise.classifiers.tree_splits import TIE, Cases, Scratch, best_column
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.progress import report_progress

MAX_TREE_CELLS = 2**26
"""Nodes times classes in a tree before it is pruned."""

MAX_LIST_CELLS = 2**30
"""Entries in the lists of rows. Each takes 4 bytes."""

_WORK = 10_000_000
_WAITING, _NODES, _LENGTH = 0, 1, 2
_DONE, _PAUSED, _NEEDS_NODES, _NEEDS_LISTS = 0, 1, 2, 3


class _Stack(NamedTuple):
    lists: NDArray[np.int32]
    weights: Floats
    """Of the rows in list 0."""
    nodes: Ints
    starts: Ints
    counters: Ints
    """The nodes that wait, the nodes made, and the length of the lists in use."""


class _Deal(NamedTuple):
    """How the rows of one node go to its children."""

    rows: Ints
    branches: Ints
    """By row."""
    lengths: Ints
    """By branch, like the field below."""
    ends: Ints


def grow_tree(
    values: Floats, sizes: Ints, classes: Ints, weights: Floats, *, least: float, by_ratio: bool
) -> tuple[Tree, int]:
    """Give a full tree, in arrays that may be longer than it needs, and the number of its nodes."""
    rows, labels, widest = len(values), int(classes.max()) + 1, max(int(sizes.max()), 2)
    columns, is_number = np.ascontiguousarray(values.T), sizes == 0
    # Gaps go last either way, but NumPy's vector sort gives up at a NaN.
    sorted_rows = np.fmin(columns[is_number], np.inf).argsort(axis=1)
    many_states = 0.3 * weights.sum()
    many_states = many_states if sizes.min() < many_states else np.inf
    cases = Cases(columns, sizes, classes, is_number.cumsum(), float(least), by_ratio, float(many_states))
    scratch = Scratch(np.empty(rows), np.empty((widest, labels)), np.empty(widest), *np.empty((3, len(sizes))))
    deal = _Deal(*np.empty((2, rows), np.int64), *np.empty((2, widest), np.int64))
    tree = blank_tree(256, labels)
    tree.counts[0] = np.bincount(classes, weights)
    lists = np.empty((len(sorted_rows) + 1, rows + rows // 4), np.int32)
    stack = _Stack(
        lists, np.empty(lists.shape[1]), np.zeros(256, np.int64), np.zeros(256, np.int64), np.array([1, 1, rows])
    )
    lists[0, :rows], lists[1:, :rows], stack.weights[:rows] = np.arange(rows), sorted_rows, weights
    while (status := _grow(cases, sorted_rows, tree, stack, scratch, deal)) != _DONE:
        if status == _NEEDS_NODES:
            _check_room(2 * tree.counts.size, MAX_TREE_CELLS, "nodes times classes")
            tree = Tree(*map(_doubled, tree))
            stack = stack._replace(nodes=_doubled(stack.nodes), starts=_doubled(stack.starts))
        elif status == _NEEDS_LISTS:
            _check_room(2 * stack.lists.size, MAX_LIST_CELLS, "parts of rows")
            stack = stack._replace(lists=_doubled(stack.lists, 1), weights=_doubled(stack.weights))
        report_progress("Growing a tree", int(stack.counters[_NODES]))
    return tree, int(stack.counters[_NODES])


def _doubled(array: Array, axis: int = 0) -> Array:
    return np.concatenate([array, np.zeros_like(array)], axis)


def _check_room(needed: int, limit: int, what: str) -> None:
    if needed > limit:
        raise TooLargeError(
            f"The tree has passed the limit of {limit:,} {what}. Raise min_rows, or leave out columns with many labels."
        )


@kernel
def _grow(cases: Cases, sorted_rows: Ints, tree: Tree, stack: _Stack, scratch: Scratch, deal: _Deal) -> int:
    """Split waiting nodes until none is left, room runs out or it is time to report."""
    counters, work = stack.counters, 0
    while counters[_WAITING]:
        if work > _WORK:
            return _PAUSED
        top = counters[_WAITING] - 1
        node, start, stop = stack.nodes[top], stack.starts[top], counters[_LENGTH]
        total, column = cases_at(tree.counts, node), -1
        if total >= 2 * cases.least * (1 - TIE) and errors_at(tree.counts, node) > TIE * total:
            for at in range(start, stop):
                scratch.weights[stack.lists[0, at]] = stack.weights[at]
            column = best_column(cases, stack.lists, start, stop, total, scratch)
            work += (stop - start + len(scratch.totals)) * len(cases.sizes)
        if column < 0:
            counters[_WAITING], counters[_LENGTH] = top, start
            continue
        cut, branches = scratch.cuts[column], max(cases.sizes[column], 2)
        if cases.by_ratio and not cases.sizes[column]:
            cut = _value_up_to(cases, sorted_rows, column, cut)
        if counters[_NODES] + branches > len(tree.cut):
            return _NEEDS_NODES
        if start + _assign(cases, stack, scratch, deal, column, cut, branches) > len(stack.weights):
            return _NEEDS_LISTS
        tree.column[node], tree.cut[node] = column, cut
        tree.first[node], tree.branches[node] = counters[_NODES], branches
        _deal_out(cases, tree, stack, scratch, deal, branches)
    return _DONE


@subkernel
def _value_up_to(cases: Cases, sorted_rows: Ints, column: int, cut: float) -> float:
    """C4.5 prints no threshold that is not in the data: it takes the greatest value that is at most the cut."""
    order, low, high = cases.lists[column] - 1, 0, sorted_rows.shape[1]
    while high - low > 1:
        middle = (low + high) // 2
        if cases.columns[column, sorted_rows[order, middle]] <= cut:
            low = middle
        else:
            high = middle
    return cases.columns[column, sorted_rows[order, low]]


@subkernel
def _assign(cases: Cases, stack: _Stack, scratch: Scratch, deal: _Deal, column: int, cut: float, branches: int) -> int:
    """Find the branch of each row of the top node, and give the length of all the children's lists."""
    for branch in range(branches):
        deal.lengths[branch], scratch.totals[branch] = 0, 0.0
    gaps, length = 0, 0
    for at in range(stack.starts[stack.counters[_WAITING] - 1], stack.counters[_LENGTH]):
        row = stack.lists[0, at]
        branch = deal.branches[row] = branch_of(cases.columns[column, row], cut)
        if branch == GAP:
            gaps += 1
        else:
            deal.lengths[branch] += 1
            scratch.totals[branch] += stack.weights[at]
    for branch in range(branches):
        if deal.lengths[branch]:
            deal.lengths[branch] += gaps
            length += deal.lengths[branch]
    return length


@subkernel
def _deal_out(cases: Cases, tree: Tree, stack: _Stack, scratch: Scratch, deal: _Deal, branches: int) -> None:
    """Replace the top node of the stack by those of its children that have rows."""
    counters, lists = stack.counters, stack.lists
    top, first = counters[_WAITING] - 1, counters[_NODES]
    start, stop = stack.starts[top], counters[_LENGTH]
    known = 0.0
    for branch in range(branches):
        known += scratch.totals[branch]
    for order in range(len(lists)):
        end = start
        for branch in range(branches):
            deal.ends[branch] = end
            end += deal.lengths[branch]
        for at in range(stop - start):
            deal.rows[at] = lists[order, start + at]
        for at in range(stop - start):
            row = deal.rows[at]
            own = deal.branches[row]
            for branch in range(max(own, 0), branches if own == GAP else own + 1):
                if deal.lengths[branch]:
                    lists[order, deal.ends[branch]] = row
                    if order == 0:
                        weight = scratch.weights[row] * (scratch.totals[branch] / known if own == GAP else 1.0)
                        stack.weights[deal.ends[branch]] = weight
                        tree.counts[first + branch, cases.classes[row]] += weight
                    deal.ends[branch] += 1
    for branch in range(branches):
        if deal.lengths[branch]:
            stack.nodes[top], stack.starts[top] = first + branch, start
            top += 1
            start += deal.lengths[branch]
    counters[_WAITING], counters[_NODES], counters[_LENGTH] = top, first + branches, start
