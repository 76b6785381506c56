"""The seam between data and searches: a search knows only a scorer of families."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from arcwise.runtime.arrays import Array, Bools, Floats


class Scorer(Protocol):
    max_cells: int
    """The largest table that it will offer as an addition."""
    work: int
    """Roughly the processor cycles that one family takes."""
    threads: int
    """How many families it can score at once."""

    def fill(self, families: Array, candidates: Bools, scores: Floats) -> None:
        """Score families (see `family_rows`), each with all the families that differ from it by one parent.

        In the family's row of `scores`, the child's place gets the family's own score, a parent's place the
        score without that parent, and any other place the score with that variable as one more parent.
        An addition that is not among `candidates[child]`, is too large, or is sure to lose a great deal gets
        minus infinity.
        """

    def ceiling(self, child: int, combinations: Floats) -> Floats:
        """Bound the score of any family whose parents have at least so many combinations of states."""


def family_rows(children: Sequence[int], parents: Sequence[Sequence[int]]) -> Array:
    """Give a row for each family: the child, the number of its parents, and those in rising order."""
    width = max(map(len, parents), default=0)
    rows = [
        [child, len(some), *sorted(some), *[0] * (width - len(some))]
        for child, some in zip(children, parents, strict=True)
    ]
    return np.array(rows, np.int16).reshape(len(rows), 2 + width)


def family_scores(scorer: Scorer, parents: Sequence[Sequence[int]]) -> Floats:
    """Give each variable's share of a graph's score."""
    count = len(parents)
    scores = np.empty((count, count))
    scorer.fill(family_rows(range(count), parents), np.zeros((count, count), np.bool_), scores)
    return scores.diagonal().copy()
