"""How far a measured figure, or a gap between two, may be luck."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from arcwise.evaluation.counts import Codes
from arcwise.runtime.arrays import Floats


class Estimate(NamedTuple):
    """A mean, its confidence interval, and the two-sided p-value of its being 0."""

    mean: float
    low: float
    high: float
    p_value: float


def corrected_t(values: Floats, test_to_train: float, level: float = 0.95) -> Estimate:
    """The corrected resampled t-test (Nadeau and Bengio 2003), on a value from each split. NaNs are left out.

    Training sets overlap, so the values are not independent, and the plain test finds differences that are not
    there. The variance of their mean is taken as (1/n + test rows / training rows) times theirs.
    """
    known = values[np.isfinite(values)]
    if len(known) < 2:
        return Estimate(float(known[0]) if len(known) else math.nan, math.nan, math.nan, math.nan)
    mean, freedom = float(known.mean()), len(known) - 1
    error = math.sqrt((1 / len(known) + test_to_train) * known.var(ddof=1))
    reach = float(stdtrit(freedom, (1 + level) / 2)) * error
    p_value = 2 * float(stdtr(freedom, -abs(mean) / error)) if error else float(mean == 0)
    return Estimate(mean, mean - reach, mean + reach, p_value)


def pseudo_values(whole: float, without_each: Floats) -> Floats:
    """Turn a metric without each block of rows into values that vary as if each block had been measured alone.

    This is the jackknife, centred on the metric of all rows. It suits metrics that a small block cannot give.
    """
    known = without_each[np.isfinite(without_each)]
    return whole + (len(known) - 1) * (known.sum() / max(len(known), 1) - without_each)


def wilson_interval(share: float, rows: float, level: float = 0.95) -> tuple[float, float]:
    """Give Wilson's score interval for a share of independent rows.

    >>> [round(end, 3) for end in wilson_interval(0.75, 1000, 0.8)]
    [0.732, 0.767]
    """
    pull = float(ndtri((1 + level) / 2)) ** 2 / rows
    reach = math.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    return max((share + pull / 2 - reach) / (1 + pull), 0.0), min((share + pull / 2 + reach) / (1 + pull), 1.0)


def effective_rows(right: Floats, weights: Floats, groups: Codes | None) -> float:
    """Give the number of independent, equal rows that would measure an accuracy as closely as these do.

    Uneven weights lower it (Kish 1965), and so do groups whose rows are right or wrong together.
    """
    rows = float(weights.sum() ** 2 / (weights**2).sum())
    if groups is None:
        return rows
    share, count = np.average(right, weights=weights), len(np.unique(groups))
    variance = (np.bincount(groups, weights * (right - share)) ** 2).sum() / weights.sum() ** 2
    if count < 2 or right.min() == right.max():
        return min(rows, count)
    return min(rows, float(share * (1 - share) / variance * (count - 1) / count)) if variance else rows
