"""Cuts a column where that tells most about a class (Fayyad and Irani 1993).

The best single cut is the one that leaves the least class entropy. It is kept if it saves more than it costs
to describe, and both sides are then cut in the same way.
"""

import math

import numpy as np

from arcwise.runtime.arrays import Codes, Floats, Ints
from arcwise.stats.intervals import ROUNDING, cut_after, n_log_n


def mdl_cuts(values: Floats, classes: Codes, weights: Floats | None) -> list[float]:
    """Give the cut points, from the rows that have both a value and a class.

    >>> mdl_cuts(np.arange(20.0), np.repeat([0, 1], 10), None)
    [9.0]
    """
    cases = np.ones(len(values)) if weights is None else weights
    rows = np.flatnonzero(~np.isnan(values) & (classes >= 0) & (cases > 0))
    rows = rows[np.argsort(values[rows])]
    values, classes, cases = values[rows], classes[rows], cases[rows]
    cuts, waiting = [], [(0, len(rows))]
    while waiting:
        low, high = waiting.pop()
        edges = np.flatnonzero(values[low:high][:-1] < values[low:high][1:]) + 1
        edge = _accepted_edge(classes[low:high], cases[low:high], edges) if len(edges) else None
        if edge is not None:
            cuts.append(cut_after(values, low + edge - 1))
            waiting += [(low, low + edge), (low + edge, high)]
    return sorted(cuts)


def _accepted_edge(classes: Codes, cases: Floats, edges: Ints) -> int | None:
    """Give the number of rows below the best of the possible cuts, or None if it does not pay."""
    total = float(cases.sum())
    if total <= 1:
        return None
    below, above = _running_entropy(classes, cases), _running_entropy(classes[::-1], cases[::-1])[::-1]
    remaining = below[edges - 1] + above[edges]
    edge = int(edges[np.argmax(remaining <= remaining.min() + ROUNDING * total)])
    whole, left, right = (
        len(np.unique(classes[part])) * entropy / cases[part].sum()
        for part, entropy in [
            (slice(None), below[-1]),
            (slice(edge), below[edge - 1]),
            (slice(edge, None), above[edge]),
        ]
    )
    cost = math.log(max(total - 1, 1)) + math.log(3 ** len(np.unique(classes)) - 2) - (whole - left - right)
    return edge if below[-1] - remaining.min() > max(cost, ROUNDING * total) else None


def _running_entropy(classes: Codes, cases: Floats) -> Floats:
    """Give the class entropy, times the cases, of the first row, the first two, and so on.

    A row changes only its own class's term, so no table of rows by classes is needed.
    """
    order = np.argsort(classes, kind="stable")
    steps = np.empty(len(cases))
    for rows in np.split(order, np.flatnonzero(np.diff(classes[order])) + 1):
        steps[rows] = np.diff(n_log_n(cases[rows].cumsum()), prepend=0.0)
    return n_log_n(cases.cumsum()) - steps.cumsum()
