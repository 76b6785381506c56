"""What the learners that test have in common: a walk through conditioning sets, and the loop that drives it.

A search is a kernel that takes its targets in turn. For each it walks through subsets of a pool of variables,
smallest first, and tests the target given each. The walk holds all its state, so the kernel can return at any
step and take up from there. What is found for one target never bears on another, so threads can share them out.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Ints
from arcwise.runtime.errors import DataError, OptionError, check_number
from arcwise.runtime.kernel import subkernel
from arcwise.runtime.notices import notify
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import run_tasks, thread_count
from arcwise.stats.independence import Bench, Tester, make_tester, new_bench
from arcwise.stats.independence_statistics import NO_VARIANCE

MAX_SUBSETS = 5_000
"""Conditioning sets of one size, above one, for one target. Up to 14 neighbours, every subset is tried."""

MAX_GIVEN = 14

WORK_PER_CALL = 300_000_000
"""About a tenth of a second."""

PLACE, POOL, SIZE, LARGEST, CUT_SHORT = range(5)

# Waking a thread takes about as long as summing this many words.
_THREAD_WORDS = 400_000


class Walk(NamedTuple):
    state: Ints
    """The target's place in its list; the pool's length; the subset's size, or -1 between walks; the size to
    stop after; and whether any walk has left out larger subsets."""
    pool: Ints
    """(variables,)"""
    picks: Ints
    """The subset, as rising places in the pool."""
    given: Ints
    """The subset, as variables."""
    others: Ints
    """(variables,): room to list the variables to test against."""


class Testing:
    """A tester with a significance level, and the room that each thread works in."""

    def __init__(self, tester: Tester, alpha: float) -> None:
        check_number("alpha", alpha, above=True)
        if alpha >= 1:
            raise OptionError(f"alpha must be below 1, not {alpha!r}; 0.05 is usual.")
        self.tester = tester
        self.log_alpha = math.log(alpha)
        self.variables = len(tester.states)
        self._rooms: dict[int, tuple[Bench, Walk]] = {}
        self._has_warned = False

    def run(self, search: Callable[..., bool], targets: Ints, *arguments: Any) -> None:
        """Call `search(tester, bench, walk, targets, log_alpha, *arguments)` until it says that it has finished."""
        rows, words = self.tester.packed.bits.shape
        work = len(targets) * (rows * (words + 4) + 100 * self.variables)
        shares = min(thread_count(), len(targets)) if work > _THREAD_WORDS else 1

        def run_share(share: int) -> bool:
            bench, walk = self._rooms.get(share) or self._rooms.setdefault(share, self._new_room())
            mine = targets if shares == 1 else targets[share::shares].copy()
            walk.state[PLACE] = 0
            while not search(self.tester, bench, walk, mine, self.log_alpha, *arguments):
                report_progress("Testing variables", int(walk.state[PLACE]), len(mine))
            return bool(walk.state[CUT_SHORT])

        cut_short = run_share(0) if shares == 1 else any(run_tasks(run_share, range(shares)))
        if cut_short and not self._has_warned:
            self._has_warned = True
            notify(
                f"Some variables have more than {MAX_GIVEN} possible neighbours, so only their smaller conditioning "
                "sets were tried. A link that only a larger set would explain away is kept."
            )

    def _new_room(self) -> tuple[Bench, Walk]:
        lists = (np.empty(length, np.int64) for length in (self.variables, MAX_GIVEN, MAX_GIVEN + 1, self.variables))
        return new_bench(self.tester, MAX_GIVEN + 1), Walk(np.array([0, 0, -1, 0, 0]), *lists)


def prepare_testing(dataset: Dataset, alpha: float, test: str) -> Testing:
    """Two proportional columns would each hide all of the other's links, so they are refused."""
    tester = make_tester(dataset, test)
    if len(tester.correlations) and len(twins := np.argwhere(np.triu(1 - tester.correlations**2 <= NO_VARIANCE, 1))):
        one, other = (dataset.names[number] for number in twins[0])
        raise DataError(f'"{other}" is a linear function of "{one}", so no test can tell them apart. Leave one out.')
    return Testing(tester, alpha)


@subkernel
def start_walk(walk: Walk, pool: int, smallest: int, largest: int, fixed: int) -> None:
    """Start on the subsets of `walk.pool[:pool]` within a range of sizes; each will get `fixed` more members."""
    affordable, subsets = 1, float(pool + fixed)
    while affordable < pool + fixed and subsets * (pool + fixed - affordable) / (affordable + 1) <= MAX_SUBSETS:
        subsets *= (pool + fixed - affordable) / (affordable + 1)
        affordable += 1
    largest = min(largest, pool)
    if largest > affordable - fixed:
        largest = affordable - fixed
        walk.state[CUT_SHORT] = 1
    walk.state[POOL], walk.state[LARGEST] = pool, largest
    _first_subset(walk, smallest)


@subkernel
def next_subset(walk: Walk) -> None:
    """Step on in dictionary order, then to the next size. After the last subset, the size is -1."""
    size, pool = walk.state[SIZE], walk.state[POOL]
    position = size - 1
    while position >= 0 and walk.picks[position] == pool - size + position:
        position -= 1
    if position < 0:
        _first_subset(walk, size + 1)
        return
    pick = walk.picks[position]
    for later in range(position, size):
        pick += 1
        walk.picks[later], walk.given[later] = pick, walk.pool[pick]


@subkernel
def is_among(given: Ints, variable: int) -> bool:
    found = False
    for member in given:
        found |= member == variable
    return found


@subkernel
def _first_subset(walk: Walk, size: int) -> None:
    walk.state[SIZE] = size if size <= walk.state[LARGEST] else -1
    for position in range(walk.state[SIZE]):
        walk.picks[position], walk.given[position] = position, walk.pool[position]
