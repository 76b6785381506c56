"""C4.5, release 8 (Quinlan 1993 and 1996)."""

from arcwise.classifiers.conditions import as_cases
from arcwise.classifiers.decision_tree import DecisionTree
from arcwise.classifiers.features import Features
from arcwise.classifiers.tree_growing import grow_tree
from arcwise.classifiers.tree_pruning import compact_tree, prune_tree
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import OptionError, check_number


class C45(DecisionTree):
    """A tree that splits by gain ratio, shares rows with gaps among the branches, and is pruned by expected error.

    Two branches of each test must have `min_rows` cases. A lower `confidence` prunes more. With `raising`, a node
    may be replaced by its largest branch as well as by a leaf.
    """

    def __init__(
        self, *, confidence: float = 0.25, min_rows: float = 2, prune: bool = True, raising: bool = True
    ) -> None:
        self.confidence = confidence
        self.min_rows = min_rows
        self.prune = prune
        self.raising = raising

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_number("min_rows", self.min_rows, above=True)
        check_number("confidence", self.confidence, above=True)
        if self.confidence > 0.5:
            raise OptionError(f"confidence must be at most 0.5, not {self.confidence!r}; prune=False prunes nothing.")
        for option, value in (("prune", self.prune), ("raising", self.raising)):
            if value not in (True, False):
                raise OptionError(f"{option} must be True or False, not {value!r}.")
        values, weights = features.values, as_cases(weights)
        tree, nodes = grow_tree(values, features.sizes, classes, weights, least=self.min_rows, by_ratio=True)
        prune_tree(tree, nodes, values, classes, weights, self.confidence if self.prune else None, self.raising)
        self.tree_ = compact_tree(tree, nodes)
