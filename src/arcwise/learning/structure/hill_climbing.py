"""Hill climbing and tabu search, by adding, deleting and reversing single arcs.

Hill climbing takes the best move until none raises the score. Tabu search goes on from there: it takes the
best move that does not lead back to a recent graph, even downhill, and stops when `tabu_length` moves in a
row have found no new best graph.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.learning.structure.ancestry import (
    Ancestry,
    can_reverse,
    leads_to,
    new_ancestry,
    note_new_arc,
    trace_ancestry,
)
from arcwise.learning.structure.family_cache import (
    Cache,
    FamilyScores,
    arc_key,
    has_parent,
    is_ready,
    parent_at,
    parent_count,
    settle,
    toggled,
)
from arcwise.runtime.arrays import Floats, Ints, Words
from arcwise.runtime.kernel import kernel, subkernel

_MOVES, _IDLE, _STALE = range(3)
_MOVES_PER_CALL = 200


class Climb(NamedTuple):
    entries: Ints
    """(2, variables): the current graph and the best one."""
    recent: Words
    """(tabu length + 1,): a ring of the keys of the latest graphs, relative to the first."""
    counts: Ints
    """Moves made, moves since the best graph, and whether the ancestry must be traced again."""
    shortfall: Floats
    """(1,): how far the current graph's score is below the best one's."""


def hill_climb(scores: FamilyScores, start: Ints, *, tabu_length: int = 0) -> Ints:
    """Give the best graph found from `start`. Graphs are given as one cache entry for each variable."""
    climb = Climb(np.array([start, start]), np.zeros(tabu_length + 1, np.uint64), np.array([0, 0, 1]), np.zeros(1))
    scores.run(_climb, climb, new_ancestry(len(start)), scores.tolerance, until=scores.is_late)
    return climb.entries[1]


@kernel
def _climb(cache: Cache, climb: Climb, ancestry: Ancestry, tolerance: float) -> bool:
    settle(cache)
    entries, counts, patience = climb.entries[0], climb.counts, len(climb.recent) - 1
    for _ in range(_MOVES_PER_CALL):
        if counts[_STALE]:
            trace_ancestry(cache, entries, ancestry)
            counts[_STALE] = 0
        gain, parent, child, reverse = _best_move(cache, climb, ancestry, tolerance)
        if child < 0 or (gain <= climb.shortfall[0] + tolerance and counts[_IDLE] >= patience):
            return True
        for_child = toggled(cache, entries[child], parent)
        for_parent = toggled(cache, entries[parent], child) if reverse else entries[parent]
        if not (is_ready(cache, for_child) and is_ready(cache, for_parent)):
            _ask_ahead(cache, entries, ancestry, gain, parent, child)
            return False
        # Rounding in a foreseen gain could lead round in circles; the families' own scores cannot.
        gain = cache.scores[for_child, 0] - cache.scores[entries[child], 0]
        gain += cache.scores[for_parent, 0] - cache.scores[entries[parent], 0]
        improves = gain > climb.shortfall[0] + tolerance
        if gain == -math.inf or (not improves and counts[_IDLE] >= patience):
            return True
        if has_parent(cache, entries[child], parent):
            counts[_STALE] = 1
        else:
            note_new_arc(ancestry, parent, child)
        entries[child], entries[parent] = for_child, for_parent
        key = _key_after(climb, parent, child, reverse)
        counts[_MOVES] += 1
        climb.recent[counts[_MOVES] % len(climb.recent)] = key
        climb.shortfall[0] = 0.0 if improves else climb.shortfall[0] - gain
        counts[_IDLE] = 0 if improves else counts[_IDLE] + 1
        if improves:
            for variable in range(len(entries)):
                climb.entries[1, variable] = entries[variable]
    return False


@subkernel
def _best_move(cache: Cache, climb: Climb, ancestry: Ancestry, tolerance: float) -> tuple[float, int, int, bool]:
    """Give the gain, the arc, and whether to reverse rather than toggle it. Ties go to the first found."""
    entries = climb.entries[0]
    best = tolerance if len(climb.recent) == 1 else -math.inf
    best_parent, best_child, best_reverse = -1, -1, False
    for child in range(len(entries)):
        entry = entries[child]
        gains = cache.gains[entry]
        if cache.scores[entry, 1] > best + tolerance:
            for parent in range(len(entries)):
                if gains[parent] > best + tolerance and not leads_to(ancestry, child, parent):
                    if not _is_recent(climb, _key_after(climb, parent, child, child < 0)):
                        best, best_parent, best_child, best_reverse = gains[parent], parent, child, False
        for position in range(parent_count(cache, entry)):
            parent = parent_at(cache, entry, position)
            gain = gains[parent] + cache.gains[entries[parent], child]
            if gain > best + tolerance and can_reverse(cache, ancestry, entry, parent):
                if not _is_recent(climb, _key_after(climb, parent, child, child >= 0)):
                    best, best_parent, best_child, best_reverse = gain, parent, child, True
    return best, best_parent, best_child, best_reverse


@subkernel
def _key_after(climb: Climb, parent: int, child: int, reverse: bool) -> np.uint64:
    key: np.uint64 = climb.recent[climb.counts[_MOVES] % len(climb.recent)] ^ arc_key(child, parent)
    return key ^ arc_key(parent, child) if reverse else key


@subkernel
def _is_recent(climb: Climb, key: np.uint64) -> bool:
    found = False
    for position in range(len(climb.recent)):
        found |= climb.recent[position] == key
    return found


@subkernel
def _ask_ahead(cache: Cache, entries: Ints, ancestry: Ancestry, gain: float, parent: int, child: int) -> None:
    """Also ask for the families of the moves likely to come next, so that threads have work to share."""
    for other in range(len(entries)):
        entry = entries[other]
        if other in (child, parent) or cache.scores[entry, 1] < 0.5 * gain or gain <= 0.0:
            continue
        choice, most = -1, 0.5 * gain
        for variable in range(len(entries)):
            if cache.gains[entry, variable] > most and not leads_to(ancestry, other, variable):
                choice, most = variable, cache.gains[entry, variable]
        # Of two directions that tie, the one with the earlier child will be taken.
        if choice > other or (choice >= 0 and cache.gains[entries[choice], other] < most * (1 - 1e-9)):
            toggled(cache, entry, choice)
