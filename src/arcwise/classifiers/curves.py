"""The Gaussian or Laplace curve that a number follows within each class."""

import math

import numpy as np

from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel

# A class whose values are all alike gets this share of the column's spread, so that it does not overrule all else.
_LEAST_SPREAD = 0.01
# Past this many spreads a number is as good as impossible, and its square must not overflow.
_FARTHEST = 1e100


def fit_curves(
    values: Floats, columns: Ints, classes: Ints, weights: Floats, laplace: bool
) -> tuple[Ints, Floats, Floats]:
    """Give the columns with their (columns, classes) centres and spreads. A constant column's spreads are 0."""
    centres, spreads, cases = np.zeros((3, len(columns), classes.max() + 1))
    if laplace:
        for label in range(centres.shape[1]):
            rows = np.flatnonzero(classes == label)
            centres[:, label] = [_median(values[rows, column], weights[rows]) for column in columns]
    _moments(values, columns, classes, weights, laplace, np.zeros((2, len(columns))), centres, spreads, cases)
    return columns, centres, spreads


def _median(values: Floats, weights: Floats) -> float:
    known = ~np.isnan(values)
    return float(np.quantile(values[known], 0.5, method="inverted_cdf", weights=weights[known])) if known.any() else 0.0


@kernel
def _moments(
    values: Floats,
    columns: Ints,
    classes: Ints,
    weights: Floats,
    laplace: bool,
    ranges: Floats,
    centres: Floats,
    spreads: Floats,
    cases: Floats,
) -> None:
    """Fill in means and sample standard deviations, or for `laplace` the mean deviations from the given centres.

    Deviations are measured in units of the column's range, so that their squares neither overflow nor vanish.
    """
    lows, highs = ranges[0], ranges[1]
    for at in range(len(columns)):
        lows[at], highs[at] = np.inf, -np.inf
    for row in range(len(values)):
        for at in range(len(columns)):
            value, label = values[row, columns[at]], classes[row]
            if not math.isnan(value):
                lows[at], highs[at] = min(lows[at], value), max(highs[at], value)
                cases[at, label] += weights[row]
                if not laplace:
                    centres[at, label] += (value - centres[at, label]) * (weights[row] / cases[at, label])
    for row in range(len(values)):
        for at in range(len(columns)):
            distance = abs(values[row, columns[at]] - centres[at, classes[row]]) / (highs[at] - lows[at])
            if not math.isnan(distance):
                spreads[at, classes[row]] += weights[row] * (distance if laplace else distance**2)
    for at in range(len(columns)):
        _finish_spreads(highs[at] - lows[at], laplace, centres[at], spreads[at], cases[at])


@subkernel
def _finish_spreads(unit: float, laplace: bool, centres: Floats, spreads: Floats, cases: Floats) -> None:
    """Turn one column's summed deviations into spreads. A class without any value gets the whole column's curve."""
    total, middle, overall = 0.0, 0.0, 0.0
    for label in range(len(cases)):
        total += cases[label]
    for label in range(len(cases)):
        middle += centres[label] * (cases[label] / total)
    for label in range(len(cases)):
        distance = abs(centres[label] - middle) / unit
        overall += (spreads[label] + cases[label] * (distance if laplace else distance**2)) / total
    overall = overall if laplace else math.sqrt(overall)
    for label in range(len(cases)):
        count = cases[label]
        own = spreads[label] / count if laplace else math.sqrt(spreads[label] / (count - 1.0 if count > 1.0 else count))
        if not unit * overall * _LEAST_SPREAD > 0.0:
            centres[label], spreads[label] = middle if total else 0.0, 0.0
        elif count == 0.0:
            centres[label], spreads[label] = middle, unit * overall
        else:
            spreads[label] = unit * max(own, _LEAST_SPREAD * overall)


@kernel
def add_densities(
    values: Floats, columns: Ints, centres: Floats, spreads: Floats, logs: Floats, laplace: bool, scores: Floats
) -> None:
    """Add log-densities to the (rows, classes) scores, less the constant that all classes share."""
    for row in range(len(values)):
        for at in range(len(columns)):
            value = values[row, columns[at]]
            if spreads[at, 0] > 0.0 and not math.isnan(value):
                for label in range(scores.shape[1]):
                    distance = min(abs(value - centres[at, label]) / spreads[at, label], _FARTHEST)
                    scores[row, label] -= logs[at, label] + (distance if laplace else 0.5 * distance**2)
