"""Moves one variable to its best place in an order, in which parents must come before their children.

Given an order, each variable picks its parents on its own, so there are no cycles to check. One move can
reverse, add and delete many arcs at once, and so crosses valleys that stop single-arc searches (BOSS:
Andrews and others 2023). Parents are chosen by climbing from the current ones (FLOP: Wienöbst and others
2025), so passing a variable that has nothing to do with the moving one costs a single comparison.
"""

import math
from typing import NamedTuple

from arcwise.learning.structure.family_cache import (
    Cache,
    has_parent,
    is_ready,
    parent_at,
    parent_count,
    toggled,
)
from arcwise.runtime.arrays import Bools, Ints
from arcwise.runtime.kernel import subkernel

LACKING = -1
"""In place of an entry: the cache lacks a score that is needed, and has been asked for it."""

_PAIRS_TRIED = 4


class Ordering(NamedTuple):
    """An order with a graph that agrees with it. Every array is (variables,)."""

    order: Ints
    position: Ints
    entries: Ints
    restless: Bools
    """Which variables may have a better place, because something near them has changed."""
    passed: Ints
    """Scratch: each variable's family once the moving one has passed it."""


@subkernel
def best_parents(cache: Cache, entry: int, position: Ints, bound: int, tolerance: float) -> int:
    """Climb from a family until no parent is worth removing, nor adding from the positions below `bound`."""
    before = LACKING
    while is_ready(cache, entry):
        if before != LACKING and not cache.scores[entry, 0] > cache.scores[before, 0]:
            return before  # The gain was only rounding.
        gains, choice, most = cache.gains[entry], -1, tolerance
        if cache.scores[entry, 1] > tolerance:
            for variable in range(len(gains)):
                if gains[variable] > most and position[variable] < bound:
                    choice, most = variable, gains[variable] + tolerance
        if choice < 0:
            return entry
        before, entry = entry, toggled(cache, entry, choice)
    return LACKING


@subkernel
def best_parents_by_pairs(cache: Cache, entry: int, position: Ints, bound: int, tolerance: float) -> int:
    """Go on from `best_parents` by two toggles at once, which finds parents that only matter together.

    The first of the two is one of the few least harmful additions.
    """
    entry = best_parents(cache, entry, position, bound, tolerance)
    if entry == LACKING:
        return entry
    gains, ceiling, best, lacking = cache.gains[entry], math.inf, entry, False
    for _ in range(_PAIRS_TRIED):
        choice, most = -1, -math.inf
        for variable in range(len(gains)):
            if most < gains[variable] < ceiling and position[variable] < bound:
                if not has_parent(cache, entry, variable):
                    choice, most = variable, gains[variable]
        if choice < 0:
            break
        found, ceiling = best_parents(cache, toggled(cache, entry, choice), position, bound, tolerance), most
        lacking |= found == LACKING
        if found != LACKING and cache.scores[found, 0] > cache.scores[best, 0] + tolerance:
            best = found
    return LACKING if lacking else best


@subkernel
def reinsert(cache: Cache, state: Ordering, mover: int, tolerance: float) -> bool:
    """Move a variable to its best place, or change nothing and give False if scores are lacking."""
    order, position, entries = state.order, state.position, state.entries
    home, lacking = position[mover], False
    best, best_place, best_entry = tolerance, home, entries[mover]
    for step in range(-1, 2, 2):
        earlier, own, others_gain = step < 0, entries[mover], 0.0
        for place in range(home + step, -1 if earlier else len(order), step):
            other = order[place]
            parent, child = (other, mover) if earlier else (mover, other)
            if cache.required[child, parent]:
                break
            theirs = entries[other]
            state.passed[other] = theirs
            loser, winner = (own, theirs) if earlier else (theirs, own)
            loses = loser != LACKING and has_parent(cache, loser, parent)
            wins = winner != LACKING and cache.gains[winner, child] > tolerance
            if not (loses or wins):
                continue
            position[mover] = -1 if earlier else len(order)
            if loses:
                loser = best_parents(cache, toggled(cache, loser, parent), position, place, tolerance)
            if wins:
                winner = best_parents(cache, winner, position, place + (not earlier), tolerance)
            position[mover] = home
            own, theirs = (loser, winner) if earlier else (winner, loser)
            lacking |= own == LACKING or theirs == LACKING
            if not lacking:
                state.passed[other] = theirs
                others_gain += cache.scores[theirs, 0] - cache.scores[entries[other], 0]
                gain = others_gain + cache.scores[own, 0] - cache.scores[entries[mover], 0]
                if gain > best:
                    best, best_place, best_entry = gain + tolerance, place, own
    if lacking:
        return False
    step = 1 if best_place > home else -1
    for place in range(home, best_place, step):
        other = order[place + step]
        order[place], position[other] = other, place
        change_family(cache, state, other, state.passed[other])
    order[best_place], position[mover] = mover, best_place
    change_family(cache, state, mover, best_entry)
    state.restless[mover] = False
    return True


@subkernel
def change_family(cache: Cache, state: Ordering, child: int, entry: int) -> None:
    """Give a variable other parents, and wake it, its old parents and its new ones."""
    if entry == state.entries[child]:
        return
    for family in (state.entries[child], entry):
        for index in range(parent_count(cache, family)):
            state.restless[parent_at(cache, family, index)] = True
    state.entries[child], state.restless[child] = entry, True
