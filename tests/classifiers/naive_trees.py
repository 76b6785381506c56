"""ID3 and C4.5 by plain recursion. Rows are a vector of weights, 0 for those that are elsewhere."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import entr, ndtri


@dataclass
class Node:
    counts: np.ndarray
    column: int = -1
    cut: float | None = None
    children: tuple = ()


def entropy(counts):
    return entr(np.divide(counts, np.sum(counts))).sum() / np.log(2)


def expected_errors(counts):
    cases, errors = counts.sum(), counts.sum() - counts.max()
    if cases == 0:
        return 0.0

    def limit(wrong):
        rate = (wrong + 0.5) / cases
        if rate >= 1:
            return max(cases, wrong)
        return cases * brentq(lambda p: p - rate - ndtri(0.75) * np.sqrt(p * (1 - p) / cases), rate, 1)

    return limit(errors) if errors >= 1 else (1 - errors) * cases * (1 - 0.25 ** (1 / cases)) + errors * limit(1)


class Learner:
    def __init__(self, features, classes, *, by_ratio):
        self.values, self.sizes, self.classes, self.by_ratio = features.values, features.sizes, classes, by_ratio
        self.least, self.raised = 2 if by_ratio else 1, 0

    def count(self, weights):
        return np.bincount(self.classes, weights)

    def sides(self, column, cut):
        cells = self.values[:, column]
        return [cells == state for state in range(self.sizes[column])] if cut is None else [cells <= cut, cells > cut]

    def share_out(self, weights, column, cut):
        gaps = np.isnan(self.values[:, column])
        return [
            weights * (side + gaps * weights[side].sum() / weights[~gaps].sum()) for side in self.sides(column, cut)
        ]

    def best_test(self, weights, column):
        """Give the gain, the ratio, the column and the cut, or None."""
        cells, total = self.values[:, column], weights.sum()
        known = weights * ~np.isnan(cells)
        cuts, least, found = [None], self.least, []
        if not self.sizes[column]:
            levels = np.unique(cells[known > 0])
            cuts = levels[:-1] / 2 + levels[1:] / 2
            least = max(least, min(25, 0.1 * known.sum() / (self.classes.max() + 1))) if self.by_ratio else least
        for cut in cuts:
            parts = [self.count(weights * side) for side in self.sides(column, cut)]
            if sum(part.sum() >= least - 1e-9 for part in parts) >= 2:
                after = sum(part.sum() * entropy(part) for part in parts if part.any())
                gain = (known.sum() * entropy(self.count(known)) - after) / total
                found.append((gain, entropy([*map(sum, parts), max(total - known.sum(), 0)]), cut))
        if not found:
            return None
        gain, spread, cut = max(found, key=lambda each: round(each[0], 9))
        if self.by_ratio and cut is not None:
            gain, cut = gain - np.log2(len(found)) / total, cells[cells <= cut].max()
            if gain <= 1e-9:
                return None
        return gain, gain / spread, column, cut

    def grow(self, weights):
        node = Node(self.count(weights))
        if np.count_nonzero(node.counts) < 2:
            return node
        tests = [test for column in range(len(self.sizes)) if (test := self.best_test(weights, column))]
        if self.by_ratio and tests:
            average = np.mean([test[0] for test in tests])
            tests = [test for test in tests if test[0] >= average - 1e-3 and test[1] > 1e-9]
        if not tests:
            return node
        _, _, column, cut = max(tests, key=lambda test: round(test[self.by_ratio], 9))
        split = Node(node.counts, column, cut, tuple(map(self.grow, self.share_out(weights, column, cut))))
        return node if self.by_ratio and training_errors(split) >= training_errors(node) - 1e-3 else split

    def estimate(self, node, weights):
        if not node.children:
            return expected_errors(self.count(weights))
        return sum(map(self.estimate, node.children, self.share_out(weights, node.column, node.cut)))

    def prune(self, node, weights, raising):
        leaf = Node(self.count(weights))
        if not node.children:
            return leaf
        parts = self.share_out(weights, node.column, node.cut)
        children = tuple(self.prune(child, part, raising) for child, part in zip(node.children, parts, strict=True))
        node = Node(leaf.counts, node.column, node.cut, children)
        largest = max(reversed(children), key=lambda child: child.counts.sum().round(7))
        as_tree, as_branch = self.estimate(node, weights), self.estimate(largest, weights) if raising else np.inf
        if expected_errors(leaf.counts) <= min(as_tree, as_branch) + 0.1:
            return leaf
        if as_branch <= as_tree + 0.1:
            self.raised += 1
            return self.prune(largest, weights, raising)
        return node


def training_errors(node):
    return sum(map(training_errors, node.children)) if node.children else node.counts.sum() - node.counts.max()


def size(node):
    return 1 + sum(map(size, node.children))


def probabilities(node, row):
    if node.children and np.isnan(row[node.column]):
        reached = [child for child in node.children if child.counts.any()]
        return sum(probabilities(child, row) * child.counts.sum() for child in reached) / node.counts.sum()
    if node.children:
        child = node.children[int(row[node.column] if node.cut is None else row[node.column] > node.cut)]
        if child.counts.any():
            return probabilities(child, row)
    return node.counts / node.counts.sum()
