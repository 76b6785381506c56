"""The K2 search (Cooper and Herskovits 1992): each variable greedily takes parents from those before it."""

from collections.abc import Sequence

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.runtime.arrays import Ints


def k2_search(scores: FamilyScores, start: Ints, order: Sequence[int]) -> Ints:
    """Add parents to the required ones, which `start` holds, for as long as one raises the score."""
    position = np.argsort(order)
    is_open = position[None, :] < position[:, None]
    is_open &= ~scores.constraints.required
    entries, growing = start.copy(), np.arange(len(start))
    while len(growing):
        gains = np.where(is_open[growing], scores.cache.gains[entries[growing]], -np.inf)
        worthwhile = gains.max(axis=1) > scores.tolerance
        growing, parents = growing[worthwhile], gains.argmax(axis=1)[worthwhile]
        is_open[growing, parents] = False
        wider = [[*some, parent] for some, parent in zip(scores.parents(entries[growing]), parents, strict=True)]
        entries[growing] = scores.look_up(growing.tolist(), wider)
    return entries
