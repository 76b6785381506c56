"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt 1997)."""

import numpy as np

from arcwise.classifiers.augmented import AugmentedBayes
from arcwise.classifiers.conditionals import NO_PARENT
from arcwise.classifiers.dependence import Dependence
from arcwise.learning.structure.chow_liu import best_branching
from arcwise.runtime.arrays import Ints


class TAN(AugmentedBayes):
    """Each column depends on the class and on one other column, along the tree that fits the rows best.

    The root is the column that tells most about the class.

    Args:
        smoothing: Imaginary cases in each cell.
        backoff: Imaginary cases in each row of a table, spread as they are without the column's last parent.
        discretise: How numbers are cut: "mdl" or "quantile".
        bins: The number of intervals, for "quantile".
    """

    def __init__(
        self, *, smoothing: float = 0.25, backoff: float = 5.0, discretise: str = "mdl", bins: int | None = None
    ) -> None:
        self.smoothing, self.backoff, self.discretise, self.bins = smoothing, backoff, discretise, bins

    def _choose_parents(self, dependence: Dependence) -> Ints:
        count = len(dependence.linked)
        # An imaginary last column stands for no parent. It costs more than any arc, so it is used only where needed.
        weights = np.full((count + 1, count + 1), -2.0)
        weights[:count, :count], weights[0] = dependence.pairs(), -np.inf
        weights[0, count] = 0.0
        parents = np.array(best_branching(weights), np.int64)[:, None]
        return np.where(parents == count, NO_PARENT, parents)
