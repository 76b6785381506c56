"""What trees and rules share: tests of one column, their wording, and weights as counts of cases."""

import datetime

from arcwise.classifiers.features import Features
from arcwise.runtime.arrays import Floats


def as_cases(weights: Floats) -> Floats:
    """Scale weights that average less than 1 up to that average. Shares of a whole would leave nothing to split."""
    total = weights.sum()
    return weights if total >= len(weights) else weights / total * len(weights)


def condition_text(features: Features, column: int, relation: str, value: float) -> str:
    """Word a test, such as "outlook = sunny" or "age <= 40"."""
    return f"{features.names[column]} {relation} {value_text(features, column, value)}"


def value_text(features: Features, column: int, value: float) -> str:
    if features.sizes[column]:
        return features.states[column][int(value)]
    if features.names[column] in features.dates:
        moment = datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=float(value))
        return str(moment).removesuffix(" 00:00:00")
    return f"{value:.12g}"


def cover_text(counts: Floats) -> str:
    """Word the cases that a leaf or a rule covers, and how many of them it gets wrong.

    >>> import numpy as np
    >>> cover_text(np.array([1.5, 4.0])), cover_text(np.array([0.0, 4.0]))
    ('(5.5, 1.5 wrong)', '(4)')
    """
    cases, wrong = round(counts.sum(), 2), round(counts.sum() - counts.max(), 2)
    return f"({cases:.12g}, {wrong:.12g} wrong)" if wrong else f"({cases:.12g})"
