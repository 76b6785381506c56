"""How one class is told from the rest as the cut-off on its probability moves, and how true that probability is."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arcwise.evaluation.counts import Counts, accuracy, f_beta, ratio
from arcwise.runtime.arrays import Floats

CURVES = {
    "roc": ["cutoff", "fp_rate", "tp_rate"],
    "precision-recall": ["cutoff", "recall", "precision"],
    "calibration": ["predicted", "observed", "rows"],
    "cutoff": ["cutoff", "accuracy", "f"],
}
"""The columns of each kind of curve."""

_BINS = 10


class Sweep(NamedTuple):
    """The weights of the positive and negative rows at or above each cut-off. The first cut-off is infinite."""

    cutoffs: Floats
    true: Floats
    false: Floats

    @property
    def roc_area(self) -> float:
        """The chance that a positive row is ranked above a negative one, a tie counting half."""
        return float(ratio(np.trapezoid(self.true, self.false), self.true[-1] * self.false[-1]))

    @property
    def precision(self) -> Floats:
        return ratio(self.true, self.true + self.false, 1.0)

    @property
    def average_precision(self) -> float:
        return float(ratio((np.diff(self.true) * self.precision[1:]).sum(), self.true[-1]))


def sweep(chances: Floats, positive: NDArray[np.bool_], weights: Floats) -> Sweep:
    order = np.argsort(-chances, kind="stable")
    ends = np.append(np.flatnonzero(np.diff(chances[order])), len(order) - 1)
    true, false = (np.append(0.0, (weights * side)[order].cumsum()[ends]) for side in (positive, ~positive))
    return Sweep(np.append(np.inf, chances[order[ends]]), true, false)


def curve(kind: str, chances: Floats, positive: NDArray[np.bool_], weights: Floats, beta: float = 1.0) -> pd.DataFrame:
    """Give the points of one of `CURVES`. A row counts as positive when its chance is at least the cut-off."""
    if kind == "calibration":
        return _calibration(chances, positive, weights)
    swept = sweep(chances, positive, weights)
    cutoffs, true, false = swept
    actual = np.array([true[-1], false[-1]])
    called = np.column_stack([true + false, actual.sum() - true - false])
    counts = Counts(np.column_stack([true, actual[1] - false]), called, actual)
    columns = {
        "cutoff": cutoffs,
        "fp_rate": ratio(false, actual[1]),
        "tp_rate": (recall := ratio(true, actual[0])),
        "recall": recall,
        "precision": swept.precision,
        "accuracy": accuracy(counts),
        "f": f_beta(counts, beta)[:, 0],
    }
    return pd.DataFrame({name: columns[name] for name in CURVES[kind]})


def _calibration(chances: Floats, positive: NDArray[np.bool_], weights: Floats) -> pd.DataFrame:
    bins = np.minimum((chances * _BINS).astype(np.intp), _BINS - 1)
    mass, expected, found = (np.bincount(bins, weights * values, _BINS) for values in (1, chances, positive))
    columns = ratio(expected, mass), ratio(found, mass), np.bincount(bins, minlength=_BINS)
    return pd.DataFrame(dict(zip(CURVES["calibration"], columns, strict=True)))[mass > 0].reset_index(drop=True)
