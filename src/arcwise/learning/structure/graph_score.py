"""The score of a given graph."""

import numpy as np

from arcwise.runtime.arrays import Floats
from arcwise.stats.scorer import Scorer


def family_scores(scorer: Scorer, parents: list[list[int]]) -> Floats:
    """Give each variable's share of a graph's score."""
    count = len(parents)
    families = np.zeros((count, 2 + max(map(len, parents))), np.int16)
    for child, some in enumerate(parents):
        families[child, : 2 + len(some)] = child, len(some), *some
    scores = np.empty((count, count))
    scorer.fill(families, np.zeros((count, count), np.bool_), scores)
    return scores.diagonal().copy()
