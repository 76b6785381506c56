"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt 1997)."""

from arcwise.classifiers.augmented import AugmentedBayes
from arcwise.classifiers.dependence import Dependence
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
        return dependence.heaviest_tree()[:, None]
