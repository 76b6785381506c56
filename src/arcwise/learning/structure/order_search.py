"""The order search: reinsertion to a local optimum, then many small rebuilds to get out of it.

A rebuild takes a few connected variables, cuts the arcs among or into them, draws a new order that agrees with the
remaining arcs, and lets the variables nearby settle again. The result is kept unless it scores worse. Since
each rebuild is local, a gain in one part of a large network is never lost to bad luck in another.
"""

from typing import NamedTuple

import numpy as np

from arcwise.learning.structure.ancestry import Ancestry, new_ancestry, trace_ancestry
from arcwise.learning.structure.family_cache import (
    NO_ROOM,
    READY,
    Cache,
    FamilyScores,
    has_parent,
    parent_at,
    parent_count,
    settle,
    toggled,
)
from arcwise.learning.structure.reinsertion import (
    LACKING,
    Ordering,
    best_parents,
    best_parents_by_pairs,
    change_family,
    reinsert,
)
from arcwise.runtime.arrays import Bools, Ints
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.seeds import new_stream, next_below

_REBUILDS, _IDLE, _PATIENCE, _PHASE = range(4)
_CUT_WITHIN, _CUT_ALL, _DRAW, _SETTLE = range(4)
# In a large network some rebuild always gains a little, so the total is bounded too.
_SPARE_REBUILDS = 1_000
_MOST_MEMBERS = 12
_STEPS_PER_CALL = 100


class Rebuilds(NamedTuple):
    best: Ints
    """(variables,): the best graph's entries."""
    loose: Bools
    """(variables,): those being rebuilt."""
    members: Ints
    """(variables,): scratch."""
    counts: Ints
    """Rebuilds done, rebuilds since the last gain, how many of those end the search, and the phase."""
    stream: Ints


def order_search(scores: FamilyScores, start: Ints, *, seed: int, patience: int) -> Ints:
    """Give the best graph found from `start`, once `patience` rebuilds in a row have gained nothing.

    Graphs are given as one cache entry for each variable.
    """
    count = len(start)
    ancestry = new_ancestry(count)
    position, passed, members = np.empty((3, count), np.int64)
    state = Ordering(ancestry.order, position, start.copy(), np.ones(count, np.bool_), passed)
    counts = np.array([0, 0, patience, _DRAW])
    rebuilds = Rebuilds(start.copy(), np.ones(count, np.bool_), members, counts, new_stream(seed, "order"))
    scores.run(_search, state, rebuilds, ancestry, scores.tolerance, until=scores.is_spent)
    # A search that was stopped early may be in the middle of a gain.
    is_ready = state.entries.max() < scores.cache.counts[READY]
    return max(rebuilds.best, state.entries, key=scores.total) if is_ready else rebuilds.best


@kernel
def _search(cache: Cache, state: Ordering, rebuilds: Rebuilds, ancestry: Ancestry, tolerance: float) -> bool:
    settle(cache)
    counts, variables = rebuilds.counts, len(state.order)
    for _ in range(_STEPS_PER_CALL):
        if counts[_PHASE] < _DRAW and not _cut_arcs(cache, state, rebuilds.loose, counts[_PHASE] == _CUT_ALL):
            return False
        if counts[_PHASE] != _SETTLE:
            _draw_order(cache, state, rebuilds, ancestry)
            counts[_PHASE] = _SETTLE
        lacking = restless = False
        for variable in range(variables):
            if rebuilds.loose[variable]:
                entry, bound = state.entries[variable], state.position[variable]
                if counts[_REBUILDS] == 0 or variable == rebuilds.members[0]:
                    entry = best_parents_by_pairs(cache, entry, state.position, bound, tolerance)
                else:
                    entry = best_parents(cache, entry, state.position, bound, tolerance)
                lacking |= entry == LACKING
                if entry != LACKING:
                    change_family(cache, state, variable, entry)
                    rebuilds.loose[variable] = False
        if lacking:
            return False
        for variable in range(variables):
            if state.restless[variable]:
                restless = True
                lacking |= not reinsert(cache, state, variable, tolerance)
        if lacking:
            return False
        if not restless:
            _keep_the_better(cache, state, rebuilds, tolerance)
            if counts[_IDLE] >= counts[_PATIENCE] or counts[_REBUILDS] >= 2 * counts[_PATIENCE] + _SPARE_REBUILDS:
                return True
            _choose_members(cache, state, rebuilds)
            counts[_REBUILDS] += 1
            counts[_PHASE] = _CUT_WITHIN + next_below(rebuilds.stream, 2)
    return False


@subkernel
def _keep_the_better(cache: Cache, state: Ordering, rebuilds: Rebuilds, tolerance: float) -> None:
    gain = 0.0
    for variable in range(len(state.entries)):
        gain += cache.scores[state.entries[variable], 0] - cache.scores[rebuilds.best[variable], 0]
    rebuilds.counts[_IDLE] = 0 if gain > tolerance else rebuilds.counts[_IDLE] + 1
    source, target = (state.entries, rebuilds.best) if gain > -tolerance else (rebuilds.best, state.entries)
    for variable in range(len(source)):
        target[variable] = source[variable]


@subkernel
def _choose_members(cache: Cache, state: Ordering, rebuilds: Rebuilds) -> None:
    """Take each variable in turn with its parents, or grow a set from it by random neighbours of members."""
    members, loose, variables = rebuilds.members, rebuilds.loose, len(state.entries)
    members[0], count = rebuilds.counts[_REBUILDS] % variables, 1
    loose[members[0]], family = True, state.entries[members[0]]
    if parent_count(cache, family) > 1 and next_below(rebuilds.stream, 2) == 0:
        for index in range(parent_count(cache, family)):
            loose[parent_at(cache, family, index)] = True
        return
    for _ in range(1 + next_below(rebuilds.stream, _MOST_MEMBERS - 1)):
        member, seen = members[next_below(rebuilds.stream, count)], 0
        for other in range(variables):
            if not loose[other] and (
                has_parent(cache, state.entries[other], member) or has_parent(cache, state.entries[member], other)
            ):
                seen += 1
                if next_below(rebuilds.stream, seen) == 0:
                    members[count] = other
        if seen:
            loose[members[count]] = True
            count += 1


@subkernel
def _cut_arcs(cache: Cache, state: Ordering, loose: Bools, from_outside_too: bool) -> bool:
    """Remove the arcs into the loose variables. Give False if the cache must grow first."""
    for child in range(len(loose)):
        before = state.entries[child]
        for index in range(parent_count(cache, before) if loose[child] else 0):
            parent = parent_at(cache, before, index)
            if (loose[parent] or from_outside_too) and not cache.required[child, parent]:
                entry = toggled(cache, state.entries[child], parent)
                if entry == NO_ROOM:
                    return False
                change_family(cache, state, child, entry)
    return True


@subkernel
def _draw_order(cache: Cache, state: Ordering, rebuilds: Rebuilds, ancestry: Ancestry) -> None:
    """A walk from random roots puts variables with few descendants late, far from their neighbours.

    So half the time it starts from the loose ones, which then have nothing needless between them.
    """
    roots = ancestry.roots
    for place in range(1, len(roots)):
        other = next_below(rebuilds.stream, place + 1)
        roots[place], roots[other] = roots[other], roots[place]
    front = 0
    for place in range(len(roots) * next_below(rebuilds.stream, 2)):
        if rebuilds.loose[roots[place]]:
            roots[place], roots[front] = roots[front], roots[place]
            front += 1
    trace_ancestry(cache, state.entries, ancestry)
    for place in range(len(roots)):
        state.position[state.order[place]] = place
