"""The scores that a search has asked for, and the loop that fetches those it lacks.

A search is a kernel that can be called again and again. It names a family by its entry in the cache, and
moves from entry to entry with `toggled`. An entry that is new is not ready: the search then returns, the
scorer fills in all new entries at once, and the search takes up the same step again. Threads, progress and
Ctrl-C all come in between those calls, and no search knows what kind of data it is working on.
"""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from arcwise.model.knowledge import Constraints
from arcwise.runtime.arrays import Array, Bools, Floats, Ints, Words
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.limits import MAX_CACHE_BYTES
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import random_bits
from arcwise.stats.families import Scorer, family_rows

USED, FILLED, READY, PARENT_LIMIT, OVERFLOWED = range(5)

NO_ROOM = 2**62
"""The entry given when the cache must grow first. It is never ready."""

# About a tenth of a second of scoring.
_WORK_PER_CALL = 300_000_000


class Cache(NamedTuple):
    families: Array
    """(entries, 2 + most parents): a child, the number of its parents, and those in rising order."""
    gains: Floats
    """(entries, variables): what adding or removing each parent would add to the family's score.

    A move that is not allowed has minus infinity.
    """
    scores: Floats
    """(entries, 2): the family's own score, and the largest of its gains."""
    keys: Words
    """(entries,): a hash of the child and the set of parents."""
    by_key: Array
    """(a power of two,): an open-addressing table of entries by key; -1 where empty."""
    counts: Ints
    """The entries in use, filled in by the scorer, and ready; the parent limit; whether room ran out."""
    required: Bools
    """(child, parent)"""
    arc_terms: Floats
    """(child, parent): the log prior odds of each arc."""


class FamilyScores:
    """A cache with its scorer. Entry v is the family of variable v with no parents."""

    def __init__(
        self, scorer: Scorer, constraints: Constraints, arc_terms: Floats, tolerance: float, deadline: float = math.inf
    ) -> None:
        self.scorer = scorer
        self.constraints = constraints
        self.tolerance = tolerance
        """Gains below this are rounding error."""
        self.deadline = deadline
        self.variables = len(arc_terms)
        limit = constraints.max_parents
        counts = np.array([0, 0, 0, limit, 0], np.int64)
        self.cache = Cache(*self._arrays(8 * self.variables, limit), counts, constraints.required, arc_terms)
        _start(self.cache)

    def run(self, search: Callable[..., bool], *state: Any, until: Callable[[], bool] | None = None) -> None:
        """Call `search(cache, *state)` until it says that it has finished, or `until` says to stop."""
        self._fill()
        while not search(self.cache, *state) and not (until and until()):
            self._fill()

    def entries(self, parents: Sequence[Sequence[int]]) -> Ints:
        """Give the entry of each variable's family in a graph. An empty list stands for no arcs."""
        if any(parents):
            return self.look_up(range(self.variables), parents)
        self.run(_look_up, self.cache.families[:0], self.cache.counts[:0])
        return np.arange(self.variables)

    def look_up(self, children: Sequence[int], parents: Sequence[Sequence[int]]) -> Ints:
        """Give the entries of any families, which are then ready."""
        return self.look_up_rows(family_rows(children, parents))

    def look_up_rows(self, families: Array) -> Ints:
        entries = np.empty(len(families), np.int64)
        self.run(_look_up, families, entries)
        return entries

    def is_late(self) -> bool:
        return time.monotonic() > self.deadline

    def is_spent(self) -> bool:
        """Whether a search that can stop at any point should: time is up, or the cache is half full."""
        return self.is_late() or 2 * self.cache.counts[USED] > self.max_entries

    def within(self, candidates: Bools) -> "FamilyScores":
        """Give an empty cache for the same scores, with parents limited to `candidates[child]`."""
        narrower = self.constraints._replace(allowed=self.constraints.allowed & candidates)
        return FamilyScores(self.scorer, narrower, self.cache.arc_terms, self.tolerance, self.deadline)

    def parents(self, entries: Ints) -> list[list[int]]:
        """Give the graph that one entry for each variable stands for."""
        return [row[2 : 2 + row[1]] for row in self.cache.families[entries].tolist()]

    def total(self, entries: Ints) -> float:
        return float(self.cache.scores[entries, 0].sum())

    @property
    def max_entries(self) -> int:
        return MAX_CACHE_BYTES // (8 * self.variables + 2 * self.cache.families.shape[1] + 40)

    def _fill(self) -> None:
        cache = self.cache
        used, filled, _, _, overflowed = cache.counts.tolist()
        step = max(_WORK_PER_CALL // self.scorer.work, 1) * self.scorer.threads
        for start in range(filled, used, step):
            stop = min(start + step, used)
            self.scorer.fill(cache.families[start:stop], self.constraints.allowed, cache.gains[start:stop])
            report_progress("Scoring families", stop)
        if used == filled:
            report_progress("Scoring families", used)
        cache.counts[FILLED] = used
        if overflowed:
            self._grow(used)

    def _grow(self, used: int) -> None:
        old = self.cache
        if used >= self.max_entries:
            raise TooLargeError(
                f"The search needs more than {MAX_CACHE_BYTES / 2**30:g} GB for the scores that it has tried. "
                "Set max_parents, use fewer columns, or choose a score with a penalty, such as bic."
            )
        # Memory that is never written to costs nothing, so the cache can grow in few, large steps.
        arrays = self._arrays(min(4 * used, self.max_entries), int(old.counts[PARENT_LIMIT]))
        for before, after in zip(old[:4], arrays[:4], strict=True):
            after[:used] = before[:used]
        self.cache = Cache(*arrays, old.counts, old.required, old.arc_terms)
        _start(self.cache)

    def _arrays(self, entries: int, limit: int) -> tuple[Array, Floats, Floats, Words, Array]:
        return (
            np.empty((entries, 2 + limit), np.int16),
            np.empty((entries, self.variables)),
            np.empty((entries, 2)),
            np.empty(entries, np.uint64),
            np.empty(2 << entries.bit_length(), np.int32),
        )


@kernel
def _start(cache: Cache) -> None:
    """Put in the families without parents if they are not there, and build the index."""
    for child in range(cache.counts[USED], len(cache.required)):
        cache.families[child, 0], cache.families[child, 1] = child, 0
        cache.keys[child] = random_bits(child, child)
        cache.counts[USED] += 1
    for place in range(len(cache.by_key)):
        cache.by_key[place] = -1
    for entry in range(cache.counts[USED]):
        cache.by_key[_place_of(cache, cache.keys[entry])] = entry
    cache.counts[OVERFLOWED] = 0


@subkernel
def arc_key(child: int, parent: int) -> np.uint64:
    """A family's key, or a graph's, is the exclusive or of those of its arcs (Zobrist hashing)."""
    return random_bits(child, parent)


@subkernel
def _place_of(cache: Cache, key: np.uint64) -> int:
    mask = len(cache.by_key) - 1
    place = as_int(key) & mask
    while cache.by_key[place] >= 0 and cache.keys[cache.by_key[place]] != key:
        place = (place + 1) & mask
    return place


@subkernel
def _entry_of(cache: Cache, key: np.uint64) -> int:
    """Find a key's entry, or give it the next free one, whose family the caller must write."""
    place = _place_of(cache, key)
    if cache.by_key[place] < 0:
        if cache.counts[USED] == len(cache.keys):
            cache.counts[OVERFLOWED] = 1
            return NO_ROOM
        cache.keys[cache.counts[USED]], cache.by_key[place] = key, cache.counts[USED]
        cache.counts[USED] += 1
    return as_int(cache.by_key[place])


@subkernel
def is_ready(cache: Cache, entry: int) -> bool:
    return bool(entry < cache.counts[READY])


@subkernel
def parent_count(cache: Cache, entry: int) -> int:
    return as_int(cache.families[entry, 1])


@subkernel
def parent_at(cache: Cache, entry: int, index: int) -> int:
    return as_int(cache.families[entry, 2 + index])


@subkernel
def has_parent(cache: Cache, entry: int, variable: int) -> bool:
    found = False
    for position in range(cache.families[entry, 1]):
        found |= cache.families[entry, 2 + position] == variable
    return found


@subkernel
def toggled(cache: Cache, entry: int, variable: int) -> int:
    """Give the entry of the family with `variable` added as a parent, or removed if it is one."""
    old = cache.families[entry]
    used = cache.counts[USED]
    fresh = _entry_of(cache, cache.keys[entry] ^ arc_key(as_int(old[0]), variable))
    if fresh != used:
        return fresh
    new, count, waiting = cache.families[fresh], 0, True
    for position in range(old[1] + 1):
        parent = old[2 + position] if position < old[1] else len(cache.required)
        if waiting and parent > variable:
            new[2 + count] = variable
            count += 1
        waiting &= parent < variable
        if position < old[1] and parent != variable:
            new[2 + count] = parent
            count += 1
    new[0], new[1] = old[0], count
    return fresh


@subkernel
def settle(cache: Cache) -> None:
    """Turn the scorer's new scores into gains that include the prior. Every search starts with this."""
    for entry in range(cache.counts[READY], cache.counts[FILLED]):
        child, gains = cache.families[entry, 0], cache.gains[entry]
        own, terms = gains[child], cache.arc_terms[child]
        for variable in range(len(gains)):
            gains[variable] += terms[variable] - own
        if parent_count(cache, entry) >= cache.counts[PARENT_LIMIT]:
            for variable in range(len(gains)):
                if not has_parent(cache, entry, variable):
                    gains[variable] = -math.inf
        for position in range(parent_count(cache, entry)):
            parent = parent_at(cache, entry, position)
            own += terms[parent]
            gains[parent] = -math.inf if cache.required[child, parent] else gains[parent] - 2 * terms[parent]
        gains[child] = best = -math.inf
        for variable in range(len(gains)):
            if gains[variable] > best:
                best = gains[variable]
        cache.scores[entry, 0], cache.scores[entry, 1] = own, best
    cache.counts[READY] = cache.counts[FILLED]


@kernel
def _look_up(cache: Cache, families: Array, entries: Ints) -> bool:
    settle(cache)
    for index in range(len(families)):
        family = families[index]
        child = as_int(family[0])
        key = cache.keys[child]
        for position in range(family[1]):
            key ^= arc_key(child, as_int(family[2 + position]))
        used = cache.counts[USED]
        entry = entries[index] = _entry_of(cache, key)
        for position in range(2 + family[1] if entry == used else 0):
            cache.families[entry, position] = family[position]
    return bool(cache.counts[READY] == cache.counts[USED] and not cache.counts[OVERFLOWED])
