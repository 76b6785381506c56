"""The k-dependence Bayesian classifier (Sahami 1996)."""

import numpy as np

from arcwise.classifiers.augmented import AugmentedBayes
from arcwise.classifiers.conditionals import NO_PARENT
from arcwise.classifiers.dependence import Dependence
from arcwise.runtime.arrays import Ints
from arcwise.runtime.errors import check_number
from arcwise.runtime.limits import MAX_TABLE_CELLS


class KDependence(AugmentedBayes):
    """Columns are ranked by what they tell about the class, and each depends on up to `k` of those before it.

    Its parents are the ones that tell most about it once the class is known. The other options are those of `TAN`.
    """

    def __init__(
        self,
        *,
        k: int = 2,
        smoothing: float = 0.25,
        backoff: float = 5.0,
        discretise: str = "mdl",
        bins: int | None = None,
    ) -> None:
        self.k, self.smoothing, self.backoff, self.discretise, self.bins = k, smoothing, backoff, discretise, bins

    def _choose_parents(self, dependence: Dependence) -> Ints:
        check_number("k", self.k, whole=True)
        count, sizes = len(dependence.linked), self.sizes_[dependence.linked].astype(np.float64)
        information = np.where(np.tri(count, k=-1, dtype=np.bool_), dependence.pairs(), -np.inf)
        best = np.argsort(-information, axis=1, kind="stable")[:, : self.k]
        log_cells = np.log(sizes[best]).cumsum(axis=1) + np.log(sizes * len(self.classes_) * count)[:, None]
        kept = (np.take_along_axis(information, best, axis=1) > -np.inf) & (log_cells <= np.log(MAX_TABLE_CELLS / 2))
        return np.where(kept, best, NO_PARENT)
