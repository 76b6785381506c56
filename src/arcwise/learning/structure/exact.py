"""The best graph there is, by dynamic programming over subsets of the variables (Silander and Myllymäki 2006).

From each variable's parent sets, `best[S]`, the best score of the variables in S with parents in S, is built up
a variable at a time. Sets of variables are bit masks.
"""

import math

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.learning.structure.hill_climbing import hill_climb
from arcwise.learning.structure.parent_sets import check_enumerable, first_within, members_of, parent_sets
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.kernel import kernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import row_blocks

MAX_VARIABLES = 26

_SUBSETS_PER_CALL = 2**15


def exact_search(scores: FamilyScores, start: Ints, sizes: Ints) -> Ints:
    """`start` holds the required arcs, and `sizes` each variable's number of states, or 1."""
    count = scores.variables
    if count > MAX_VARIABLES:
        raise TooLargeError(
            f"Exact search takes at most {MAX_VARIABLES} variables, and the table has {count}. "
            'Use method="order", which nearly always finds the same graph.'
        )
    check_enumerable(scores, start, sizes, prune=True, instead='method="order"')
    lists = [parent_sets(scores, child, start[child], sizes, prune=True) for child in range(count)]
    masks, values = (np.concatenate(parts) for parts in zip(*lists, strict=True))
    starts = np.cumsum([0] + [len(some) for some, _ in lists])
    floor = scores.total(hill_climb(scores, start, tabu_length=10)) - 10 * count * scores.tolerance
    best, last = np.full(2**count, -math.inf), np.empty(2**count, np.int8)
    best[0] = 0.0
    for first, stop in row_blocks(len(best), _SUBSETS_PER_CALL):
        _extend_subsets(masks, values, starts, floor, first, stop, best, last)
        report_progress("Searching subsets", stop, len(best))
    parents: list[list[int]] = [[] for _ in range(count)]
    subset = len(best) - 1
    while subset:
        child = int(last[subset])
        subset ^= 1 << child
        mask = next(mask for mask in lists[child][0].tolist() if not mask & ~subset)
        parents[child] = members_of(mask)
    return scores.entries(parents)


@kernel
def _extend_subsets(
    masks: Ints, values: Floats, starts: Ints, floor: float, first: int, stop: int, best: Floats, last: Array
) -> None:
    """Offer each subset, with one more variable, to the larger subsets. `last` gets the variable that won."""
    count = len(starts) - 1
    for subset in range(first, stop):
        if best[subset] == -math.inf:
            continue
        # The rest can do no better than their best parents each. One that has those already may as well go next.
        hope, low, high = best[subset], 0, count
        for child in range(count):
            if not subset >> child & 1:
                hope += values[starts[child]]
                if not masks[starts[child]] & ~subset:
                    low, high = child, child + 1
        for child in range(low, high if hope >= floor else low):
            wider = subset | 1 << child
            place = -1 if wider == subset else first_within(masks, starts[child], starts[child + 1], subset)
            if place >= 0 and best[subset] + values[place] > best[wider]:
                best[wider], last[wider] = best[subset] + values[place], child
