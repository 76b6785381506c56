"""ID3 (Quinlan 1986, "Induction of decision trees")."""

from arcwise.classifiers.conditions import as_cases
from arcwise.classifiers.decision_tree import DecisionTree
from arcwise.classifiers.features import Features
from arcwise.classifiers.tree_growing import grow_tree
from arcwise.classifiers.tree_pruning import compact_tree
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import check_number


class ID3(DecisionTree):
    """A tree that splits by information gain until its leaves are pure, and is not pruned.

    Numbers are cut in two and rows with gaps are shared among the branches, as in C4.5. Two branches of each test
    must have `min_rows` cases: by default one, or the weight of the lightest row if that is less.
    """

    def __init__(self, *, min_rows: float | None = None) -> None:
        self.min_rows = min_rows

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        weights = as_cases(weights)
        least = min(1.0, weights.min()) if self.min_rows is None else self.min_rows
        check_number("min_rows", least, above=True)
        self.tree_ = compact_tree(
            *grow_tree(features.values, features.sizes, classes, weights, least=least, by_ratio=False)
        )
