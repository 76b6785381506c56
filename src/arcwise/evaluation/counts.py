"""The metrics that follow from three counts a class: its hits, its predictions and its true rows.

Each takes arrays of shape (..., classes), so one call scores a single confusion matrix or a whole sweep of cut-offs.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from arcwise.runtime.arrays import Floats

Codes = NDArray[np.integer]


class Counts(NamedTuple):
    """For each class, the weight of the rows rightly given to it, of all given to it, and of all truly in it."""

    hits: Floats
    predicted: Floats
    actual: Floats

    @property
    def total(self) -> Floats:
        return self.actual.sum(axis=-1)


def confusion_matrix(classes: Codes, predicted: Codes, weights: Floats, class_count: int) -> Floats:
    """Give the weight in each cell, with a row for each true class and a column for each predicted one."""
    cells = classes.astype(np.int64) * class_count + predicted
    return np.bincount(cells, weights, class_count**2).reshape(class_count, class_count).astype(np.float64)


def counts_of(confusion: Floats) -> Counts:
    return Counts(np.diagonal(confusion, axis1=-2, axis2=-1), confusion.sum(axis=-2), confusion.sum(axis=-1))


def ratio(above: ArrayLike, below: ArrayLike, otherwise: float = np.nan) -> Floats:
    """Divide, giving `otherwise` where the divisor is 0."""
    top, bottom = np.broadcast_arrays(np.asarray(above, np.float64), np.asarray(below, np.float64))
    return np.divide(top, bottom, out=np.full(top.shape, otherwise), where=bottom > 0)


def accuracy(counts: Counts) -> Floats:
    return ratio(counts.hits.sum(axis=-1), counts.total)


def f_beta(counts: Counts, beta: float = 1.0) -> Floats:
    """Give each class's F measure: NaN for a class that neither occurs nor is predicted."""
    return ratio((1 + beta**2) * counts.hits, beta**2 * counts.actual + counts.predicted)


def macro_f1(counts: Counts) -> Floats:
    return _mean_of_known(f_beta(counts))


def balanced_accuracy(counts: Counts) -> Floats:
    return _mean_of_known(ratio(counts.hits, counts.actual))


def kappa(counts: Counts) -> Floats:
    """Cohen's kappa. As in Weka, it is 1 where chance agreement is already perfect."""
    return ratio(_excess_agreement(counts), counts.total**2 - (counts.predicted * counts.actual).sum(axis=-1), 1.0)


def mcc(counts: Counts) -> Floats:
    """Matthews' correlation, for any number of classes (Gorodkin 2004). It is 0 where either side is constant."""
    spreads = [(side * (side.sum(axis=-1, keepdims=True) - side)).sum(axis=-1) for side in counts[1:]]
    return ratio(_excess_agreement(counts), np.sqrt(np.maximum(spreads[0] * spreads[1], 0)), 0.0)


COUNT_METRICS: dict[str, Callable[[Counts], Floats]] = {
    "accuracy": accuracy,
    "balanced_accuracy": balanced_accuracy,
    "macro_f1": macro_f1,
    "kappa": kappa,
    "mcc": mcc,
}


def _excess_agreement(counts: Counts) -> Floats:
    return counts.hits.sum(axis=-1) * counts.total - (counts.predicted * counts.actual).sum(axis=-1)


def _mean_of_known(values: Floats) -> Floats:
    return ratio(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))
