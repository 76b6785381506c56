"""Finds one variable's Markov blanket, by tests in its surroundings only.

HITON-PC finds its neighbours, which must each find it in turn, and then their neighbours likewise. One of those
is a spouse if it forms a v-structure with the target. Without the check from both ends, some descendants would
pass for neighbours (Peña and others 2007).
"""

import numpy as np

from arcwise.learning.structure.colliders import find_colliders
from arcwise.learning.structure.skeleton import grow_neighbours, untested
from arcwise.learning.structure.subset_walk import Testing


def find_blanket(testing: Testing, target: int) -> tuple[list[int], list[int]]:
    """Give the target's parents and children, which its surroundings cannot tell apart, and its spouses."""
    log_p, searched = untested(testing.variables), np.arange(testing.variables) == target
    adjacent = grow_neighbours(testing, np.array([target]), log_p, max_min=False)
    for distance in (1, 2):
        wanted = adjacent[target] if distance == 1 else adjacent[adjacent[target]].any(axis=0)
        adjacent = grow_neighbours(testing, (wanted & ~searched).nonzero()[0], log_p, max_min=False)
        searched |= wanted
    spouses = {x if y == target else y for x, _, y in find_colliders(testing, adjacent, target)}
    return adjacent[target].nonzero()[0].tolist(), sorted(spouses)
