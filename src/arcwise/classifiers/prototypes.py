"""Which rows a nearest-neighbour classifier keeps. Each function gives a mask over the memory's rows."""

import numpy as np

from arcwise.classifiers.distance import SAME, Memory, distances_from, votes_of
from arcwise.runtime.arrays import Bools
from arcwise.runtime.progress import report_progress

_EDITING_NEIGHBOURS = 3


def edited(memory: Memory) -> Bools:
    """Drop the rows that their three nearest neighbours outvote (Wilson 1972), but never a whole class."""
    classes, labels = memory.classes, int(memory.classes.max()) + 1
    votes = votes_of(memory, np.ascontiguousarray(memory.columns.T), _EDITING_NEIGHBOURS, labels, own=True)
    kept = votes[np.arange(len(classes)), classes] * SAME >= votes.max(axis=1)
    return kept | ~np.isin(classes, classes[kept])


def condensed(memory: Memory) -> Bools:
    """Keep adding a row whose nearest kept row is not of its class, until there is none (Hart 1968)."""
    rows = len(memory.classes)
    kept, friend, enemy = np.zeros(rows, bool), np.full(rows, np.inf), np.full(rows, np.inf)
    row = -1
    while len(wrong := np.flatnonzero(~kept & (friend * SAME >= enemy))):
        report_progress("Condensing", rows - len(wrong), rows)
        row = wrong[np.searchsorted(wrong, row, "right") % len(wrong)]
        kept[row] = True
        squares, alike = distances_from(memory, memory.columns[:, row]), memory.classes == memory.classes[row]
        np.minimum(friend, squares, out=friend, where=alike)
        np.minimum(enemy, squares, out=enemy, where=~alike)
    return kept


def reduced(memory: Memory) -> Bools:
    """Condense, then drop each kept row that no training row needs (Gates 1972)."""
    kept = condensed(memory)
    candidates = np.flatnonzero(kept)
    among = memory_of(memory, kept)
    nearest = np.array(
        [
            distances_from(among, row)[among.classes == label].min()
            for row, label in zip(memory.columns.T, memory.classes, strict=True)
        ]
    )
    for done, row in enumerate(candidates):
        report_progress("Reducing", done, len(candidates))
        kept[row] = False
        alike, rest = among.classes == memory.classes[row], kept[candidates]
        relies = distances_from(memory, memory.columns[:, row]) <= nearest * SAME
        moved = {}
        for other in np.flatnonzero(relies & (memory.classes == memory.classes[row])):
            squares = distances_from(among, memory.columns[:, other])
            moved[other] = squares.min(initial=np.inf, where=rest & alike)
            if moved[other] * SAME >= squares.min(initial=np.inf, where=rest & ~alike):
                kept[row] = True
                break
        else:
            nearest[list(moved)] = list(moved.values())
    return kept


def memory_of(memory: Memory, kept: Bools) -> Memory:
    return Memory(
        np.ascontiguousarray(memory.columns[:, kept]), memory.sizes, memory.classes[kept], memory.weights[kept]
    )
