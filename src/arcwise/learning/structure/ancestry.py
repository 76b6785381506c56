"""Which variable descends from which, in a graph held as one cache entry for each variable."""

from typing import NamedTuple

import numpy as np

from arcwise.learning.structure.family_cache import Cache, parent_at, parent_count
from arcwise.runtime.arrays import Ints, Words
from arcwise.runtime.kernel import subkernel


class Ancestry(NamedTuple):
    above: Words
    """(variables, words): a bit for each variable's ancestors and itself."""
    order: Ints
    """(variables,): parents before children, as of the last `trace_ancestry`."""
    roots: Ints
    """(variables,): where that walk starts from, in turn. Shuffling these gives another order."""
    stack: Ints
    """(2, variables): scratch."""


def new_ancestry(variables: int) -> Ancestry:
    above = np.empty((variables, (variables + 63) // 64), np.uint64)
    return Ancestry(above, np.empty(variables, np.int64), np.arange(variables), np.empty((2, variables), np.int64))


@subkernel
def leads_to(ancestry: Ancestry, start: int, end: int) -> bool:
    """Whether the two are the same, or a directed path runs from one to the other."""
    return bool((ancestry.above[end, start >> 6] >> np.uint64(start & 63)) & np.uint64(1))


@subkernel
def can_reverse(cache: Cache, ancestry: Ancestry, entry: int, parent: int) -> bool:
    """Whether the arc from `parent` is the only path from it to the entry's child."""
    for index in range(parent_count(cache, entry)):
        other = parent_at(cache, entry, index)
        if other != parent and leads_to(ancestry, parent, other):
            return False
    return True


@subkernel
def note_new_arc(ancestry: Ancestry, parent: int, child: int) -> None:
    if not leads_to(ancestry, parent, child):
        for variable in range(len(ancestry.above)):
            if leads_to(ancestry, child, variable):
                for word in range(ancestry.above.shape[1]):
                    ancestry.above[variable, word] |= ancestry.above[parent, word]


@subkernel
def trace_ancestry(cache: Cache, entries: Ints, ancestry: Ancestry) -> None:
    """Work everything out afresh, by a depth-first walk that finishes parents before their child."""
    above, path, visited = ancestry.above, ancestry.stack[0], ancestry.stack[1]
    for variable in range(len(entries)):
        visited[variable] = -1
    finished = 0
    for start in range(len(entries)):
        root = ancestry.roots[start]
        depth = 0 if visited[root] < 0 else -1
        path[0] = root
        while depth >= 0:
            variable = path[depth]
            entry = entries[variable]
            visited[variable] += 1
            if visited[variable] < parent_count(cache, entry):
                parent = parent_at(cache, entry, visited[variable])
                if visited[parent] < 0:
                    depth += 1
                    path[depth] = parent
                continue
            for word in range(above.shape[1]):
                bits = np.uint64(word == variable >> 6) << np.uint64(variable & 63)
                for position in range(parent_count(cache, entry)):
                    bits |= above[parent_at(cache, entry, position), word]
                above[variable, word] = bits
            ancestry.order[finished] = variable
            finished += 1
            depth -= 1
