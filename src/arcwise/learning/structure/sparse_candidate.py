"""The sparse candidate algorithm (Friedman, Nachman and Pe'er 1999).

Each variable's candidates are its current parents, and those others that would add most to its score. The
best graph among the candidates gives new candidates, until the score stops rising.
"""

from collections.abc import Callable

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.runtime.arrays import Ints

Parents = list[list[int]]


def sparse_candidate(
    scores: FamilyScores, start: Ints, size: int, maximise: Callable[[FamilyScores, Parents], Parents]
) -> Parents:
    """`maximise` searches a restricted cache from a graph."""
    entries = start
    while True:
        parents, merits = scores.parents(entries), scores.cache.gains[entries]
        for child, some in enumerate(parents):
            merits[child, some] = np.inf
        ranks = np.argsort(np.argsort(-merits, axis=1, kind="stable"), axis=1)
        found = scores.entries(maximise(scores.within((ranks < size) | (merits == np.inf)), parents))
        if scores.total(found) <= scores.total(entries) + scores.tolerance:
            return parents
        entries = found
