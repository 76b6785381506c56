"""The work of candidate elimination: listing the general boundary, and the vote of a whole version space.

A box is (2, columns): the closed bounds of the most specific hypothesis, NaN where it admits anything.
"""

import numpy as np

from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.kernel import kernel
from arcwise.runtime.progress import report_progress


def general_boundary(box: Floats, negatives: Floats, is_label: Bools, limit: int) -> Floats:
    """Give the most general hypotheses that hold the box and no negative row, as (hypotheses, 3, columns).

    The three are: 1 if the column is asked about at all, its open lower bound, and its open upper bound negated.
    So in every cell, greater is more specific. A label that is asked about must be the box's.
    """
    width = len(is_label)
    boundary = np.repeat([0.0, -np.inf, -np.inf], width)[None]
    for done, row in enumerate(negatives):
        report_progress("Listing the general boundary", done, len(negatives))
        cells, needed = _ways_to_exclude(box, row, is_label)
        excludes = (boundary[:, cells] >= needed).any(axis=1)
        kept = boundary[excludes]
        for hypothesis in boundary[~excludes]:
            for cell, bound in zip(cells, needed, strict=True):
                narrower = hypothesis.copy()
                narrower[cell % width], narrower[cell] = 1.0, bound
                if not _is_beneath_any(narrower, kept):
                    kept = np.vstack([kept[~(narrower <= kept).all(axis=1)], narrower])
            if len(kept) > limit:
                raise TooLargeError(f"G has grown past {limit:,} hypotheses. Raise limit, or use fewer columns.")
        boundary = kept
    return boundary.reshape(-1, 3, width)


def _ways_to_exclude(box: Floats, row: Floats, is_label: Bools) -> tuple[Ints, Floats]:
    """Give the cells of a hypothesis that can shut a row out and keep the box in, and the least value of each."""
    below, above = row < box[0], row > box[1]
    by_asking = ~np.isnan(box[0]) & (np.isnan(row) | (is_label & (below | above)))
    cells = np.flatnonzero(np.concatenate([by_asking, below & ~is_label, above & ~is_label]))
    return cells, np.concatenate([np.ones(len(row)), row, -row])[cells]


@kernel
def _is_beneath_any(hypothesis: Floats, others: Floats) -> bool:
    for other in range(len(others)):
        cell = 0
        while cell < len(hypothesis) and others[other, cell] <= hypothesis[cell]:
            cell += 1
        if cell == len(hypothesis):
            return True
    return False


@kernel
def vote_on_rows(box: Floats, negatives: Floats, sizes: Ints, values: Floats, votes: Floats) -> None:
    """Vote 1 for a row in the box, 0 if the box grown to hold it would hold a negative row, and otherwise a half."""
    for row in range(len(values)):
        votes[row] = 1.0
        for column in range(len(sizes)):
            if not (np.isnan(box[0, column]) or box[0, column] <= values[row, column] <= box[1, column]):
                votes[row] = 0.5
        for negative in range(len(negatives) if votes[row] < 1 else 0):
            for column in range(len(sizes)):
                low, high, cell = box[0, column], box[1, column], values[row, column]
                is_free = np.isnan(low) or np.isnan(cell) or (sizes[column] > 0 and cell != low)
                if not (is_free or min(low, cell) <= negatives[negative, column] <= max(high, cell)):
                    break
            else:
                votes[row] = 0.0
                break
