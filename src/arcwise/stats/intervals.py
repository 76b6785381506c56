"""Where to cut a column of numbers, looking at that column alone."""

import itertools
import math
import sys

import numpy as np

from arcwise.runtime.arrays import Floats

ROUNDING = 1e-11
"""Entropies that differ by less than this for each case are equal, so that row order breaks no tie."""


def default_bins(cases: float) -> int:
    """More rows can support finer tables."""
    return 3 if cases < 2_000 else 4 if cases < 20_000 else 5


def distinct_values(values: Floats, weights: Floats | None) -> tuple[Floats, Floats]:
    """Give the values in rising order, and the cases that have each."""
    present = ~np.isnan(values)
    if weights is None:
        distinct, counts = np.unique(values if present.all() else values[present], return_counts=True)
        return distinct, counts.astype(np.float64)
    present &= weights > 0
    distinct, inverse = np.unique(values[present], return_inverse=True)
    return distinct, np.bincount(inverse, weights[present], len(distinct)).astype(np.float64)


def quantile_cuts(distinct: Floats, counts: Floats, bins: int) -> list[float]:
    """Cut into at most `bins` intervals of about equal counts, none of them empty.

    A value that fills more than an interval's share gets an interval of its own.

    >>> quantile_cuts(np.array([0, 1.5, 2.25, 7, 9]), np.array([90.0, 2, 3, 4, 1]), 3)
    [0.0, 5.0]
    """
    if len(distinct) <= bins:
        return [cut_after(distinct, position) for position in range(len(distinct) - 1)]
    running = np.concatenate([[0.0], counts.cumsum()])
    edges, dominant = {0, len(distinct)}, set()
    for position in sorted(np.flatnonzero(counts > running[-1] / bins).tolist(), key=lambda at: -counts[at]):
        if len(edges | {position, position + 1}) <= bins + 1:
            edges |= {position, position + 1}
            dominant.add(position)
    pieces = dict.fromkeys(itertools.pairwise(sorted(edges)), 1)
    for _ in range(bins - len(pieces)):
        divisible = [(low, high) for (low, high), count in pieces.items() if count < high - low]
        pieces[max(divisible, key=lambda s: (running[s[1]] - running[s[0]]) / pieces[s])] += 1
    for (low, high), count in pieces.items():
        for left in range(count, 1, -1):
            goal = running[low] + (running[high] - running[low]) / left
            edge = int(np.searchsorted(running, goal))
            edge -= bool(goal - running[edge - 1] < running[edge] - goal)
            low = min(max(edge, low + 1), high - left + 1)
            edges.add(low)
    inner = [edge - 1 for edge in sorted(edges)[1:-1]]
    exact = {at for at in dominant if np.isfinite(distinct[at])}
    return [float(distinct[at]) + 0.0 if at in exact else cut_after(distinct, at) for at in inner]


def width_cuts(distinct: Floats, bins: int) -> list[float]:
    """Cut the range of the finite values into intervals of equal width."""
    distinct = distinct[np.isfinite(distinct)]
    if len(distinct) < 2:
        return []
    shares = np.arange(1, bins) / bins
    points = distinct[0] * (1 - shares) + distinct[-1] * shares
    # Six digits of an interval's width keep the widths equal, and rounding error out of the labels.
    width = distinct[-1] / bins - distinct[0] / bins
    digits = 5 - math.floor(math.log10(max(width, sys.float_info.min)))
    return sorted({_rounded(float(point), digits) for point in points})


def cut_after(distinct: Floats, position: int) -> float:
    """Give the roundest number that parts one distinct value from the next."""
    low, high = float(distinct[position]), float(distinct[position + 1])
    if high == math.inf:
        return 0.0 if low == -math.inf else low + 0.0
    if low == -math.inf:
        return max(high - max(abs(high), 1.0), -sys.float_info.max)
    middle = low / 2 + high / 2
    coarsest = -math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, coarsest + 17):
        for point in (_rounded(middle, digits), _rounded(low, digits)):
            if low <= point < high:
                return point
    return low


def n_log_n(counts: Floats) -> Floats:
    return counts * np.log(np.maximum(counts, sys.float_info.min))


def _rounded(number: float, digits: int) -> float:
    try:
        return round(number, digits) + 0.0
    except OverflowError:
        return number
