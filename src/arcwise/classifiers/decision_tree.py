"""What ID3 and C4.5 share once a tree is grown: predicting with it, and showing it."""

import numpy as np

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.conditions import condition_text, cover_text
from arcwise.classifiers.features import Features
from arcwise.classifiers.tree_arrays import Tree, walk_rows
from arcwise.classifiers.tree_nodes import TreeNode, depth_first
from arcwise.runtime.arrays import Array, Floats
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import row_blocks

_BLOCK = 20_000


class DecisionTree(TableClassifier):
    tree_: list[Array]
    """The fields of a `Tree`."""

    @property
    def n_nodes_(self) -> int:
        return len(self._tree().cut)

    @property
    def n_leaves_(self) -> int:
        return int((self._tree().branches == 0).sum())

    def tree_nodes(self) -> tuple[TreeNode, ...]:
        """Give the tree as data. A leaf that no training case reaches has its parent's label."""
        tree, features = self._tree(), self.features_
        links: list[tuple[int | None, str]] = [(None, "")]
        nodes: list[TreeNode] = []
        for node, (column, cut, _, branches, counts) in enumerate(zip(*tree, strict=True)):
            parent, condition = links[node]
            label = nodes[parent].label if parent is not None and not counts.any() else self.classes_[counts.argmax()]
            tested = features.names[column] if branches else None
            nodes.append(TreeNode(parent, condition, tested, tuple(counts.tolist()), str(label)))
            for branch in range(branches):
                relation, value = ("=", branch) if features.sizes[column] else (("<=", ">")[branch], cut)
                links.append((node, condition_text(features, column, relation, value)))
        return tuple(nodes)

    def _tree(self) -> Tree:
        """With one class nothing is grown, and the tree is a leaf."""
        if len(self.classes_) > 1:
            return Tree(*self.tree_)
        none = np.zeros(1, np.int64)
        return Tree(none, np.zeros(1), none, none, np.ones((1, 1)))

    def _probabilities(self, features: Features) -> Floats:
        tree = self._tree()
        probabilities = np.zeros((len(features), len(self.classes_)))
        waiting, shares = np.empty(len(tree.cut), np.int64), np.empty(len(tree.cut))
        for start, stop in row_blocks(len(features), _BLOCK):
            report_progress("Predicting", start, len(features))
            walk_rows(tree, features.values[start:stop], waiting, shares, probabilities[start:stop])
        return probabilities

    def _describe(self) -> str:
        lines = []
        for depth, node in depth_first(self.tree_nodes()):
            outcome = f": {node.label} {cover_text(np.array(node.values))}" if node.column is None else ""
            if depth or outcome:
                lines.append("|   " * (depth - 1) + (node.condition or "always") + outcome)
        return "\n".join([*lines, "", f"Leaves: {self.n_leaves_:,}. Nodes: {self.n_nodes_:,}."])
