"""Decides which triples x - middle - y, with x and y not adjacent, are v-structures.

The middle of a v-structure is in no set that separates x from y, and any other middle is in all of them. On a
sample, the first set found to separate them is a poor witness. So, as in PC-Max (Ramsey 2016), the best
p-value of the sets without the middle is held against the best of those with it. The sets are subsets of either
end's neighbours, up to one size past the smallest that separates: larger ones have too little power to be heard.
"""

import math

import numpy as np

from arcwise.learning.structure.subset_walk import (
    MAX_GIVEN,
    PLACE,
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


def find_colliders(testing: Testing, adjacent: Bools, end: int | None = None) -> list[list[int]]:
    """List each v-structure as [x, middle, y], the clearest first; or only those that have `end` as x or y."""
    variables = len(adjacent)
    xs, middles = adjacent.nonzero() if end is None else _links_around(adjacent, end)
    is_far = adjacent[middles] & ~adjacent[xs]
    is_far[np.arange(len(xs)), xs] = False
    if end is not None:
        is_far &= (xs == end)[:, None] | (np.arange(variables) == end)
    links, ys = is_far.nonzero()
    if not len(ys):
        return []
    triples = np.empty((len(ys), 4), np.int64)
    triples[:, 0], triples[:, 1], triples[:, 2], triples[:, 3] = xs[links], middles[links], ys, MAX_GIVEN
    starts = triples[:, 0].searchsorted(np.arange(variables + 1))
    best = np.full((len(ys), 2), -math.inf)
    testing.run(_weigh, (starts[1:] > starts[:-1]).nonzero()[0], adjacent, starts, triples, best)
    # Sorted by their far end, the triples line up with their mirror images.
    without, within = np.maximum(best, best[np.lexsort(triples.T[:3])]).T
    found = ((triples[:, 0] < ys) & (without > np.maximum(within, testing.log_alpha))).nonzero()[0]
    return triples[found[(within[found] - without[found]).argsort(kind="stable")], :3].tolist()


def _links_around(adjacent: Bools, end: int) -> tuple[Ints, ...]:
    """Give the pairs (any variable, a neighbour of `end`) that are adjacent."""
    return (adjacent & adjacent[end]).nonzero()


@kernel
def _weigh(
    tester: Tester,
    bench: Bench,
    walk: Walk,
    targets: Ints,
    log_alpha: float,
    adjacent: Bools,
    starts: Ints,
    triples: Ints,
    best: Floats,
) -> bool:
    """The rows of `triples` from `starts[x]` hold x, a middle, y, and the largest size of set still to try.

    The same rows of `best` get the largest log p-value without the middle, and with it.
    """
    state, work = walk.state, 0
    while state[PLACE] < len(targets) and work < WORK_PER_CALL:
        x = targets[state[PLACE]]
        if state[SIZE] < 0:
            pool = 0
            for y in range(len(adjacent)):
                walk.pool[pool] = y
                pool += adjacent[x, y]
            start_walk(walk, pool, as_int(0), pool, as_int(0))
        size = state[SIZE]
        given, others = walk.given[:size], walk.others[: _list_ends(walk, triples[starts[x] : starts[x + 1]], size)]
        if len(others):
            work += run_tests(tester, bench, x, given, others)
            for row in range(starts[x], starts[x + 1]):
                for place in range(len(others)):
                    if others[place] == triples[row, 2]:
                        side = as_int(is_among(given, triples[row, 1]))
                        best[row, side] = max(best[row, side], bench.log_p[place])
                        if bench.log_p[place] > log_alpha:
                            triples[row, 3] = min(triples[row, 3], size + 1)
            next_subset(walk)
        else:
            state[SIZE] = -1
        state[PLACE] += state[SIZE] < 0
    return bool(state[PLACE] == len(targets))


@subkernel
def _list_ends(walk: Walk, triples: Ints, size: int) -> int:
    """List in `walk.others` the far ends that are still to be tested, each once, and give their number."""
    count = 0
    for row in range(len(triples)):
        if size <= triples[row, 3] and not is_among(walk.others[:count], triples[row, 2]):
            walk.others[count] = triples[row, 2]
            count += 1
    return count
