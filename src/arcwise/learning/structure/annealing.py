"""Simulated annealing over single-arc moves, and the random walk that restarts begin with."""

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
    has_parent,
    is_ready,
    parent_at,
    parent_count,
    settle,
    toggled,
)
from arcwise.learning.structure.hill_climbing import hill_climb
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import kernel
from arcwise.runtime.seeds import stream_key, uniform_at

_HOT, _COLD = 4.0, 0.3
_STEPS_PER_PAIR, _STEPS_PER_VARIABLE = 30, 2_000
_MOVES_PER_CALL = 1_000
_STEPS_PER_CALL = 1_000_000


class Walk(NamedTuple):
    entries: Ints
    """(2, variables): the current graph and the best one."""
    step: Ints
    """(1,)"""
    shortfall: Floats
    """(1,): how far the current graph's score is below the best one's."""
    steps: int
    coolness: float
    """One over the first temperature."""
    cooling: float
    """What each step adds to the log of the coolness."""
    key: int


def anneal(scores: FamilyScores, start: Ints, *, seed: int) -> Ints:
    """Wander from the top of the nearest hill, ever less willing to go down, and climb from the best graph met."""
    count = len(start)
    steps = count * (_STEPS_PER_VARIABLE + _STEPS_PER_PAIR * count)
    graphs = _walk(scores, hill_climb(scores, start), steps, 1 / _HOT, math.log(_HOT / _COLD) / steps, seed)
    return max((hill_climb(scores, graph) for graph in graphs), key=scores.total)


def perturb(scores: FamilyScores, start: Ints, *, seed: int) -> Ints:
    """Make random moves, whatever they cost: about one for each variable."""
    return _walk(scores, start, len(start) + 4, 0.0, 0.0, seed)[0]


def _walk(scores: FamilyScores, start: Ints, steps: int, coolness: float, cooling: float, seed: int) -> Ints:
    progress = np.zeros(1, np.int64), np.zeros(1)
    walk = Walk(np.array([start, start]), *progress, steps, coolness, cooling, stream_key(seed, "anneal"))
    scores.run(_take_steps, walk, new_ancestry(len(start)), until=scores.is_spent)
    return walk.entries


@kernel
def _take_steps(cache: Cache, walk: Walk, ancestry: Ancestry) -> bool:
    """Half the proposals toggle a random pair; the others delete or reverse an arc that is there."""
    settle(cache)
    entries, moves = walk.entries[0], 0
    if walk.step[0] == 0:
        trace_ancestry(cache, entries, ancestry)
    for step in range(walk.step[0], min(walk.steps, walk.step[0] + _STEPS_PER_CALL)):
        child, kind = int(uniform_at(walk.key, 4 * step) * len(entries)), uniform_at(walk.key, 4 * step + 1)
        entry, choice, reverse = entries[child], uniform_at(walk.key, 4 * step + 2), kind < 0.4
        parent = int(choice * len(entries)) if kind >= 0.5 else child
        if kind < 0.5 and parent_count(cache, entry):
            parent = parent_at(cache, entry, int(choice * parent_count(cache, entry)))
        gain = cache.gains[entry, parent] + (cache.gains[entries[parent], child] if reverse else 0.0)
        coolness = walk.coolness * math.exp(walk.cooling * step)
        willing = gain > -math.inf and uniform_at(walk.key, 4 * step + 3) < math.exp(min(gain * coolness, 0.0))
        legal = willing and not leads_to(ancestry, child, parent)
        if legal and (not reverse or can_reverse(cache, ancestry, entry, parent)):
            for_child = toggled(cache, entry, parent)
            for_parent = toggled(cache, entries[parent], child) if reverse else entries[parent]
            if moves == _MOVES_PER_CALL or not (is_ready(cache, for_child) and is_ready(cache, for_parent)):
                return False
            entries[child], entries[parent], moves = for_child, for_parent, moves + 1
            if has_parent(cache, entry, parent):
                trace_ancestry(cache, entries, ancestry)
            else:
                note_new_arc(ancestry, parent, child)
            walk.shortfall[0] -= gain
            for variable in range(len(entries) if walk.shortfall[0] < 0.0 else 0):
                walk.entries[1, variable] = entries[variable]
            walk.shortfall[0] = max(walk.shortfall[0], 0.0)
        walk.step[0] = step + 1
    return bool(walk.step[0] == walk.steps)
