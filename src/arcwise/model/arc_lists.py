"""Directions and ancestry in thousands of graphs at once.

`arcwise.model.equivalence` answers for one graph without compiling anything, and is the oracle of these kernels.
"""

import numpy as np

from arcwise.model.ensemble import ArcLists
from arcwise.runtime.arrays import Array, Bools, Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import new_stream, next_below
from arcwise.runtime.tasks import row_blocks

_APART, _OPEN, _DIRECTED = 0, 1, 2
_CELLS_PER_CALL = 2**24
_MOST_FLIPS = 4_000


def undecided_arcs(lists: ArcLists, settled: Bools) -> Bools:
    """Mark the arcs that some equivalent graph reverses, among those graphs that keep the settled arcs."""
    found, count = np.empty(len(lists.parents), np.bool_), len(settled)
    marks, firsts = np.zeros((count, count), np.int8), np.empty(count + 1, np.int64)
    for first, stop in _blocks(lists, count):
        _mark_undecided(lists, first, stop, settled, marks, firsts, found)
        report_progress("Comparing graphs", stop, len(lists.starts) - 1)
    return found


def with_ties_broken(lists: ArcLists, undecided: Bools, count: int, copies: int, seed: int) -> ArcLists:
    """Replace each graph by several random equivalent ones, whose arcs are no longer in order of child.

    Reversals of covered arcs lead to every equivalent graph and to no other (Chickering 1995).
    """
    starts = np.append(0, np.tile(np.diff(lists.starts), copies).cumsum())
    copied = ArcLists(starts, np.tile(lists.parents, copies), np.tile(lists.children, copies))
    marks, degrees = np.zeros((count, count), np.int8), np.zeros(count, np.int64)
    loose, stream = np.flatnonzero(np.tile(undecided, copies)), new_stream(seed, "ties")
    for first, stop in _blocks(copied, count):
        _flip_covered(copied, first, stop, loose, np.searchsorted(loose, starts), marks, degrees, stream)
    return copied


def ancestor_shares(lists: ArcLists, count: int) -> Floats:
    """Give, as [descendant, ancestor], the share of the graphs with a directed path."""
    totals, above = np.zeros((count, count)), np.empty((count, count // 32 + 1), np.int64)
    for first, stop in _blocks(lists, count):
        _count_ancestors(lists, first, stop, above, totals)
        report_progress("Following paths", stop, len(lists.starts) - 1)
    return totals / (len(lists.starts) - 1)


def _blocks(lists: ArcLists, count: int) -> list[tuple[int, int]]:
    return row_blocks(len(lists.starts) - 1, max(_CELLS_PER_CALL // count**2, 1))


@kernel
def _mark_undecided(
    lists: ArcLists, first: int, stop: int, settled: Bools, marks: Array, firsts: Ints, found: Bools
) -> None:
    """`marks` is [child, parent] and starts and ends empty. `firsts` gets the start of each child's arcs."""
    parents, children = lists.parents, lists.children
    for graph in range(first, stop):
        begin, end = lists.starts[graph], lists.starts[graph + 1]
        arc = begin
        for node in range(len(firsts)):
            firsts[node] = arc
            while arc < end and children[arc] == node:
                marks[node, parents[arc]] = _DIRECTED if settled[node, parents[arc]] else _OPEN
                arc += 1
        for arc in range(begin, end):
            parent, child = as_int(parents[arc]), as_int(children[arc])
            for other in range(firsts[child], firsts[child + 1]):
                if other != arc and _link(marks, parent, as_int(parents[other])) == _APART:
                    marks[child, parent] = _DIRECTED
        changed = True
        while changed:
            changed = False
            for arc in range(begin, end):
                parent, child = as_int(parents[arc]), as_int(children[arc])
                if marks[child, parent] == _OPEN and _is_implied(parents, firsts, marks, parent, child):
                    marks[child, parent], changed = _DIRECTED, True
        for arc in range(begin, end):
            found[arc] = marks[children[arc], parents[arc]] == _OPEN
            marks[children[arc], parents[arc]] = _APART


@subkernel
def _link(marks: Array, one: int, other: int) -> int:
    return as_int(marks[one, other] + marks[other, one])


@subkernel
def _is_implied(parents: Array, firsts: Ints, marks: Array, parent: int, child: int) -> bool:
    """Meek's (1995) four rules, in order."""
    for arc in range(firsts[parent], firsts[parent + 1]):
        if marks[parent, parents[arc]] == _DIRECTED and _link(marks, as_int(parents[arc]), child) == _APART:
            return True
    for arc in range(firsts[child], firsts[child + 1]):
        middle = as_int(parents[arc])
        if marks[child, middle] != _DIRECTED or _link(marks, middle, parent) == _APART:
            continue
        if marks[middle, parent] == _DIRECTED:
            return True
        for second in range(firsts[child], arc):
            other = as_int(parents[second])
            both_open = _link(marks, middle, parent) == _OPEN and _link(marks, other, parent) == _OPEN
            if both_open and marks[child, other] == _DIRECTED and _link(marks, other, middle) == _APART:
                return True
        for second in range(firsts[middle], firsts[middle + 1]):
            other = as_int(parents[second])
            leads = marks[middle, other] == _DIRECTED and _link(marks, other, parent) == _OPEN
            if leads and _link(marks, other, child) == _APART:
                return True
    return False


@kernel
def _flip_covered(
    lists: ArcLists, first: int, stop: int, loose: Ints, loose_starts: Ints, marks: Array, degrees: Ints, stream: Ints
) -> None:
    """`loose` lists the undecided arcs. One draw in each round does nothing, so that the walk has no period."""
    parents, children = lists.parents, lists.children
    for graph in range(first, stop):
        for arc in range(lists.starts[graph], lists.starts[graph + 1]):
            marks[children[arc], parents[arc]] = 1
            degrees[children[arc]] += 1
        choices = loose_starts[graph + 1] - loose_starts[graph]
        for _ in range(min(4 * choices**3, _MOST_FLIPS)):
            pick = next_below(stream, choices + 1)
            if pick == choices:
                continue
            arc = loose[loose_starts[graph] + pick]
            parent, child = parents[arc], children[arc]
            if degrees[child] != degrees[parent] + 1:
                continue
            shared = 0
            for node in range(len(marks)):
                shared += marks[child, node] & marks[parent, node]
            if shared == degrees[parent]:
                marks[child, parent], marks[parent, child] = 0, 1
                degrees[child], degrees[parent] = degrees[parent], degrees[child]
                parents[arc], children[arc] = child, parent
        for arc in range(lists.starts[graph], lists.starts[graph + 1]):
            marks[children[arc], parents[arc]] = degrees[children[arc]] = 0


@kernel
def _count_ancestors(lists: ArcLists, first: int, stop: int, above: Ints, totals: Floats) -> None:
    """`above` holds each node and its ancestors, 32 to a word."""
    count, words = above.shape
    for graph in range(first, stop):
        for node in range(count):
            for word in range(words):
                above[node, word] = 1 << (node & 31) if word == node >> 5 else 0
        gained = 1
        while gained:
            gained = 0
            for arc in range(lists.starts[graph], lists.starts[graph + 1]):
                parent, child = lists.parents[arc], lists.children[arc]
                for word in range(words):
                    gained |= above[parent, word] & ~above[child, word]
                    above[child, word] |= above[parent, word]
        for node in range(count):
            for word in range(words):
                if above[node, word]:
                    for bit in range(min(32, count - 32 * word)):
                        totals[node, 32 * word + bit] += above[node, word] >> bit & 1
            totals[node, node] = 0
