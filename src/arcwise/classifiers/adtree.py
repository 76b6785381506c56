"""Alternating decision trees (Freund and Mason 1999)."""

import numpy as np

from arcwise.classifiers.adtree_boosting import Alternation, add_scores, boost_tree
from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.conditions import as_cases, condition_text
from arcwise.classifiers.features import Features
from arcwise.classifiers.tree_nodes import TreeNode, depth_first
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import TooLargeError, check_number

MAX_BOOSTING_CELLS = 2**28
"""Rows times the sum of rounds and classes."""


class ADTree(TableClassifier):
    """A boosted tree in which a row follows every path that it can, and adds up the scores on the way.

    Each round adds one test; by default there are 10 `rounds` for each class after the first, and at most 40.
    A row with a gap takes neither side of a test.
    """

    def __init__(self, *, rounds: int | None = None) -> None:
        self.rounds = rounds

    @property
    def n_nodes_(self) -> int:
        """Tests and prediction nodes."""
        return 3 * len(self._tree().parent) + 1

    @property
    def n_leaves_(self) -> int:
        """Prediction nodes with no test below them."""
        tree = self._tree()
        return len(tree.scores) - len(set(tree.parent))

    def tree_nodes(self) -> tuple[TreeNode, ...]:
        """Give the tree as data. Tests, which have a column and no values, alternate with prediction nodes."""
        tree, features = self._tree(), self.features_
        scores = self._by_class(tree.scores)

        def prediction(parent: int | None, condition: str, node: int) -> TreeNode:
            label = str(self.classes_[scores[node].argmax()])
            return TreeNode(parent, condition, None, tuple(scores[node].tolist()), label)

        nodes, places = [prediction(None, "", 0)], [0]
        for test, (parent, column, value) in enumerate(zip(tree.parent, tree.column, tree.value, strict=True)):
            nodes.append(TreeNode(places[parent], "", features.names[column], (), None))
            for relation in ("=", "!=") if features.sizes[column] else ("<=", ">"):
                places.append(len(nodes))
                condition = condition_text(features, column, relation, value)
                nodes.append(prediction(3 * test + 1, condition, len(places) - 1))
        return tuple(nodes)

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        rounds = min(10 * (len(self.classes_) - 1), 40) if self.rounds is None else self.rounds
        check_number("rounds", rounds, least=1, whole=True)
        if len(features) * (int(rounds) + len(self.classes_)) > MAX_BOOSTING_CELLS:
            raise TooLargeError(
                f"{len(features):,} rows times {rounds:,} rounds and {len(self.classes_):,} classes pass the limit of "
                f"{MAX_BOOSTING_CELLS:,}. Use fewer rounds or fewer rows."
            )
        self.tree_ = boost_tree(features.values, features.sizes, classes, as_cases(weights), rounds)

    def _tree(self) -> Alternation:
        """With one class nothing is boosted, and the tree is a root."""
        if len(self.classes_) > 1:
            return Alternation(*self.tree_)
        return Alternation(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0), np.zeros((1, 1)))

    def _by_class(self, scores: Floats) -> Floats:
        return np.hstack([-scores, scores]) if len(self.classes_) == 2 else scores

    def _probabilities(self, features: Features) -> Floats:
        """A boosted score estimates half the log odds (Friedman, Hastie and Tibshirani 2000)."""
        tree = self._tree()
        sums = np.zeros((len(features), tree.scores.shape[1]))
        add_scores(tree, features.values, features.sizes, np.empty(len(tree.scores), bool), sums)
        logs = -np.logaddexp(0, -2 * self._by_class(sums))
        chances = np.exp(logs - logs.max(axis=1, keepdims=True))
        return chances / chances.sum(axis=1, keepdims=True)

    def _describe(self) -> str:
        two = len(self.classes_) == 2
        if two:
            lines = [f"Add the scores on every path. Above 0 is {self.classes_[1]}; below 0 is {self.classes_[0]}."]
        else:
            lines = [f"Add the scores on every path. The highest wins, of {', '.join(map(str, self.classes_))}."]
        for depth, node in depth_first(self.tree_nodes()):
            if node.column is None:
                scores = " ".join(f"{score:+.3f}" for score in node.values[two:])
                lines.append(f"{'|   ' * (depth // 2)}{node.condition or 'always'}: {scores}")
        return "\n".join([*lines, "", f"Leaves: {self.n_leaves_:,}. Nodes: {self.n_nodes_:,}."])
