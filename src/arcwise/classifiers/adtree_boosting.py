"""The rounds of boosting that build an alternating decision tree, and the scores that it gives.

Two classes have one score. More have a score each, boosted together as in AdaBoost.MH (Schapire and Singer 1999),
so that one tree serves them all. A row's weight for a score is in one of two slots: for the class, or against it.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.classifiers.ranks import Ranks, between, ranks_of
from arcwise.runtime.arrays import Bools, Floats, Ints, Words
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.progress import report_progress

_TIE = 1e-10


class Alternation(NamedTuple):
    """Prediction node 0 is the root. Test t leads to node 2t + 1 if it holds, and to node 2t + 2 if it fails."""

    parent: Ints
    """The prediction node that each test hangs from."""
    column: Ints
    value: Floats
    """A test holds for a label that equals this, or a number that is at most this."""
    scores: Floats
    """(prediction nodes, scores)."""


class _Boost(NamedTuple):
    weights: Floats
    """(rows, scores)."""
    slots: Words
    """(rows, scores): twice the score's position, plus 1 if the row is against its class."""
    reached: Bools
    """(prediction nodes, rows)."""
    members: Words
    """The rows of the node that is being tried."""
    sums: Floats
    """(levels and one for gaps, slots). It is all zeros between uses."""
    filled: Bools
    sides: Floats
    """(2, slots): the weights for which a test holds, and all whose value is known."""


def boost_tree(values: Floats, sizes: Ints, classes: Ints, weights: Floats, rounds: int) -> list[np.ndarray]:
    """Give the fields of an `Alternation`."""
    rows, labels, ranks = len(values), int(classes.max()) + 1, ranks_of(values, sizes)
    scored = np.arange(labels == 2, labels)
    width, levels = len(scored), int(ranks.distinct.max()) + 1
    boost = _Boost(
        weights[:, None].repeat(width, axis=1),
        (2 * np.arange(width) + (classes[:, None] != scored)).astype(np.uint64),
        np.ones((2 * rounds + 1, rows), bool),
        np.empty(rows, np.uint64),
        np.zeros((levels, 2 * width)),
        np.zeros(levels, bool),
        np.empty((2, 2 * width)),
    )
    parent, column = np.zeros((2, rounds), np.int64)
    tree = Alternation(parent, column, np.zeros(rounds), np.zeros((2 * rounds + 1, width)))
    _settle(boost, tree.scores, 0)
    tests = 0
    for done in range(rounds):
        report_progress("Boosting a tree", done, rounds)
        test = _choose_test(values, ranks, boost, tree, tests)
        if test < 0:
            break
        tests = max(tests, test + 1)
        _settle(boost, tree.scores, 2 * test + 1)
        _settle(boost, tree.scores, 2 * test + 2)
    return [tree.parent[:tests], tree.column[:tests], tree.value[:tests], tree.scores[: 2 * tests + 1]]


@kernel
def _settle(boost: _Boost, scores: Floats, node: int) -> None:
    """Add to a node's scores half the log odds of its weights, and reweigh its rows by what was added."""
    for score in range(scores.shape[1]):
        favour, against = 1.0, 1.0
        for row in range(len(boost.weights)):
            if boost.reached[node, row]:
                if boost.slots[row, score] & 1:
                    against += boost.weights[row, score]
                else:
                    favour += boost.weights[row, score]
        factor = math.sqrt(favour / against)
        scores[node, score] += math.log(factor)
        for row in range(len(boost.weights)):
            if boost.reached[node, row]:
                boost.weights[row, score] *= factor if boost.slots[row, score] & 1 else 1 / factor


@kernel
def _choose_test(values: Floats, ranks: Ranks, boost: _Boost, tree: Alternation, tests: int) -> int:
    """Give the number of the test that leaves the least weight, or -1. A test that is new is added to the tree."""
    total = 0.0
    for row in range(len(values)):
        for score in range(boost.weights.shape[1]):
            total += boost.weights[row, score]
    best, parent, column, value = np.inf, -1, 0, 0.0
    for node in range(2 * tests + 1):
        count, outside = 0, total
        for row in range(len(values)):
            boost.members[count] = row
            count += boost.reached[node, row]
        for at in range(count):
            for score in range(boost.weights.shape[1]):
                outside -= boost.weights[boost.members[at], score]
        # No test here can change the weight of the other rows.
        if outside >= best:
            continue
        for candidate in range(values.shape[1]):
            left, cut = _best_cut(ranks, boost, candidate, count, total)
            if left < best - _TIE * total:
                best, parent, column, value = left, node, candidate, cut
    if parent < 0:
        return -1
    for test in range(tests):
        if tree.parent[test] == parent and tree.column[test] == column and tree.value[test] == value:
            return test
    tree.parent[tests], tree.column[tests], tree.value[tests] = parent, column, value
    for row in range(len(values)):
        side = _side(values[row, column], value, ranks.sizes[column]) if boost.reached[parent, row] else 0
        boost.reached[2 * tests + 1, row], boost.reached[2 * tests + 2, row] = side == 1, side == 2
    return tests


@subkernel
def _best_cut(ranks: Ranks, boost: _Boost, column: int, count: int, total: float) -> tuple[float, float]:
    """Give Freund and Mason's Z for the best test of a column among the first `count` members, and its value."""
    sums, sides, filled, levels = boost.sums, boost.sides, boost.filled, ranks.distinct[column]
    slots, is_label = sums.shape[1], ranks.sizes[column] > 0
    for at in range(count):
        row = boost.members[at]
        level = ranks.codes[column, row]
        filled[level] = True
        # Two classes have one score, and for them a loop would cost more than the sum.
        sums[level, boost.slots[row, 0]] += boost.weights[row, 0]
        for score in range(1, slots // 2):
            sums[level, boost.slots[row, score]] += boost.weights[row, score]
    present, last, untouched = 0, -1, total
    for slot in range(slots):
        sides[0, slot] = sides[1, slot] = sums[levels, slot] = 0.0
    filled[levels] = False
    for level in range(levels):
        if filled[level]:
            present += 1
            for slot in range(slots):
                sides[1, slot] += sums[level, slot]
    for slot in range(slots):
        untouched -= sides[1, slot]
    best, value = np.inf, 0.0
    for level in range(levels):
        if not filled[level]:
            continue
        if is_label:
            for slot in range(slots):
                sides[0, slot] = sums[level, slot]
        if present > 1 and (is_label or last >= 0):
            left = untouched
            for slot in range(0, slots, 2):
                favour, against = sides[0, slot], sides[0, slot + 1]
                rest = (max(sides[1, slot] - favour, 0.0) + 1) * (max(sides[1, slot + 1] - against, 0.0) + 1)
                left += 2 * (math.sqrt((favour + 1) * (against + 1)) + math.sqrt(rest))
            if left < best - _TIE * total:
                here = ranks.levels[column, level]
                best, value = left, here if is_label else between(ranks.levels[column, last], here)
        for slot in range(slots):
            sides[0, slot] += sums[level, slot]
            sums[level, slot] = 0.0
        filled[level], last = False, level
    return best, value


@subkernel
def _side(cell: float, value: float, size: int) -> int:
    """Give 1 where a test holds, 2 where it fails, and 0 for a gap."""
    if np.isnan(cell):
        return 0
    return 1 if (cell == value if size else cell <= value) else 2


@kernel
def add_scores(tree: Alternation, values: Floats, sizes: Ints, reached: Bools, sums: Floats) -> None:
    """Add to each row's sums the scores of all the prediction nodes that it reaches. `reached` is scratch."""
    for row in range(len(values)):
        reached[0] = True
        for test in range(len(tree.parent)):
            column = tree.column[test]
            side = _side(values[row, column], tree.value[test], sizes[column]) if reached[tree.parent[test]] else 0
            reached[2 * test + 1], reached[2 * test + 2] = side == 1, side == 2
        for node in range(len(reached)):
            if reached[node]:
                for score in range(sums.shape[1]):
                    sums[row, score] += tree.scores[node, score]
