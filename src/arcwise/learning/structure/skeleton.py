"""Finds which variables are adjacent: those that no set of neighbours makes independent.

Each search fills in `log_p[x, y]`, the largest log p-value of x against y that it has met. The pair is
separated once that passes the significance level, and until then it measures how weak their link is.
"""

import math

import numpy as np

from arcwise.learning.structure.subset_walk import (
    MAX_GIVEN,
    PLACE,
    POOL,
    SIZE,
    WORK_PER_CALL,
    Testing,
    Walk,
    is_among,
    next_subset,
    start_walk,
)
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.stats.independence import Bench, Tester, run_tests

# In `waiting`, this marks a variable that has been admitted.
_ADMITTED = math.inf


def untested(variables: int) -> Floats:
    """Give `log_p` as it is before any test."""
    log_p = np.full((variables, variables), -math.inf)
    log_p.flat[:: variables + 1] = 0.0
    return log_p


def stable_skeleton(testing: Testing, kept: Bools) -> tuple[Bools, Floats]:
    """Give the adjacencies by PC-stable (Colombo and Maathuis 2014), with `log_p`. The pairs in `kept` stay.

    Conditioning sets grow by one each round, and come from the neighbours that the round began with.
    """
    log_p = untested(testing.variables)
    adjacent, targets = log_p <= testing.log_alpha, np.arange(testing.variables)
    for size in range(MAX_GIVEN + 1):
        testing.run(_thin, targets, adjacent, size, log_p)
        log_p = np.maximum(log_p, log_p.T)
        adjacent = (log_p <= testing.log_alpha) | kept
        targets = (adjacent.sum(axis=1) > size + 1).nonzero()[0]
        if not len(targets):
            break
    return adjacent, log_p


def grow_neighbours(testing: Testing, targets: Ints, log_p: Floats, *, max_min: bool) -> Bools:
    """Fill in the targets' rows of `log_p`, and give the pairs that neither end has separated so far.

    Variables join a target's pool one at a time, and all that are left, in the pool or not, are then tested given
    each new subset. MMPC (Tsamardinos, Brown and Aliferis 2006) admits the one whose weakest showing is strongest;
    HITON-PC (Aliferis and others 2010) goes by the first, unconditional test.
    """
    testing.run(_grow, targets, max_min, log_p, np.empty_like(log_p))
    linked = log_p <= testing.log_alpha
    return linked & linked.T


@kernel
def _thin(
    tester: Tester, bench: Bench, walk: Walk, targets: Ints, log_alpha: float, adjacent: Bools, size: int, log_p: Floats
) -> bool:
    state, work = walk.state, 0
    while state[PLACE] < len(targets) and work < WORK_PER_CALL:
        x = targets[state[PLACE]]
        if state[SIZE] < 0:
            pool = 0
            # An unconditional test is the same from either end.
            for y in range(0 if size else x, len(adjacent)):
                walk.pool[pool] = y
                pool += adjacent[x, y]
            start_walk(walk, pool, size, size, as_int(0))
        if state[SIZE] >= 0:
            count = 0
            for y in walk.pool[: state[POOL]]:
                walk.others[count] = y
                count += log_p[x, y] <= log_alpha and not is_among(walk.given[:size], y)
            work += _record(tester, bench, x, walk.given[:size], walk.others[:count], log_p)
            next_subset(walk)
        state[PLACE] += state[SIZE] < 0
    return bool(state[PLACE] == len(targets))


@kernel
def _grow(
    tester: Tester,
    bench: Bench,
    walk: Walk,
    targets: Ints,
    log_alpha: float,
    max_min: bool,
    log_p: Floats,
    waiting: Floats,
) -> bool:
    """`waiting[x, y]` is y's unconditional log p-value until it joins the pool. The newest member is the pool's
    last, is left out of the walk, and is added to each of its subsets."""
    state, work = walk.state, 0
    while state[PLACE] < len(targets) and work < WORK_PER_CALL:
        x, size = targets[state[PLACE]], state[SIZE]
        is_fresh = size < 0
        if not is_fresh:
            walk.given[size] = walk.pool[state[POOL]]
        given, count, is_live = walk.given[: size + 1], 0, True
        for member in given:
            is_live &= log_p[x, member] <= log_alpha
        for y in range(len(log_p) if is_live else 0):
            if log_p[x, y] <= log_alpha and not is_among(given, y):
                walk.others[count] = y
                count += 1
        work += _record(tester, bench, x, given, walk.others[:count], log_p)
        if is_fresh:
            state[POOL] = -1
            for y in range(len(log_p)):
                waiting[x, y] = log_p[x, y]
        else:
            next_subset(walk)
        if state[SIZE] < 0:
            _admit(walk, log_alpha, log_p[x], waiting[x], max_min)
            state[PLACE] += state[SIZE] < 0
    return bool(state[PLACE] == len(targets))


@subkernel
def _admit(walk: Walk, log_alpha: float, log_p: Floats, waiting: Floats, max_min: bool) -> None:
    """Clear the pool of separated members, add the best variable that waits, if any, and start its walk."""
    best, lowest, pool = -1, _ADMITTED, 0
    for y in range(len(log_p)):
        if log_p[y] <= log_alpha and waiting[y] != _ADMITTED:
            rank = log_p[y] if max_min else waiting[y]
            if rank < lowest:
                best, lowest = y, rank
    if best < 0:
        return
    for member in walk.pool[: walk.state[POOL] + 1]:
        walk.pool[pool] = member
        pool += log_p[member] <= log_alpha
    walk.pool[pool], waiting[best] = best, _ADMITTED
    start_walk(walk, pool, as_int(0), pool, as_int(1))


@subkernel
def _record(tester: Tester, bench: Bench, x: int, given: Ints, others: Ints, log_p: Floats) -> int:
    work = run_tests(tester, bench, x, given, others) if len(others) else 0
    for place in range(len(others)):
        log_p[x, others[place]] = max(log_p[x, others[place]], bench.log_p[place])
    return work + len(log_p)
