"""From class probabilities to decisions.

A decision rule is an offset for each class, added to its log-probability before the largest is taken. With two
classes, offsets (0, b) mean: choose the second when its probability is above 1 / (1 + exp(b)).
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.ndimage import gaussian_filter1d

from arcwise.evaluation.counts import COUNT_METRICS, Codes, Counts
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import OptionError, check_choice, check_number, unknown_name

Costs = Mapping[tuple[object, object], float] | ArrayLike
"""The cost of each (true class, predicted class), as a mapping of the pairs or as a square matrix."""

_STEP = 0.025
_OFFSETS = _STEP * np.arange(-400, 401)
_ROUNDS = 3
_NO_GAIN = 1e-9


def decide(probabilities: ArrayLike, offsets: ArrayLike | None = None, costs: ArrayLike | None = None) -> Codes:
    """Give each row's class number: the most probable after `offsets`, or the one with the least expected cost.

    `costs[true, predicted]` takes the place of offsets. A tie goes to the first class.

    >>> decide([[0.8, 0.2]]).tolist(), decide([[0.8, 0.2]], costs=[[0, 1], [5, 0]]).tolist()
    ([0], [1])
    """
    chances = np.asarray(probabilities, np.float64)
    if costs is not None:
        return np.argmin(chances @ np.asarray(costs, np.float64), axis=1)
    return np.argmax(chances if offsets is None else _logs(chances) + np.asarray(offsets), axis=1)


def choose_offsets(
    probabilities: ArrayLike,
    classes: ArrayLike,
    weights: ArrayLike | None = None,
    metric: str = "macro_f1",
    *,
    smoothing: float = 0.4,
) -> Floats:
    """Give the offsets under which `decide` does best by a metric, found a class at a time.

    `probabilities` is (rows, classes) and must come from rows that the model was not fitted on; `classes` holds each
    row's true class number. The highest point of a jagged curve is partly luck, so the metric is first averaged
    over neighbouring offsets, with a deviation of `smoothing` in log-odds. An offset moves only if that also helps
    on the rows as they are.
    """
    check_choice("metric", metric, COUNT_METRICS)
    logs, truth = _logs(np.asarray(probabilities, np.float64)), np.asarray(classes, np.int64)
    mass = np.ones(len(truth)) if weights is None else np.asarray(weights, np.float64)
    offsets = np.zeros(logs.shape[1])
    free = [1] if len(offsets) == 2 else np.unique(truth[mass > 0]).tolist()
    for _ in range(_ROUNDS if len(free) > 1 else 1):
        before = offsets.copy()
        for moving in free if len(offsets) > 1 else ():
            values = COUNT_METRICS[metric](_sweep(logs, offsets, moving, truth, mass))
            smooth = gaussian_filter1d(values, smoothing / _STEP, mode="nearest") if smoothing else values
            now = np.abs(_OFFSETS - offsets[moving]).argmin()
            best = np.argmax(np.where(values > values[now] + _NO_GAIN, smooth - _NO_GAIN * np.abs(_OFFSETS), -np.inf))
            if values[best] > values[now] + _NO_GAIN and smooth[best] > smooth[now]:
                offsets[moving] = _OFFSETS[best]
        if np.array_equal(before, offsets):
            break
    return offsets


def cost_matrix(costs: Costs, labels: Sequence[object]) -> Floats:
    """Give costs as a matrix [true, predicted] in the order of `labels`. An unlisted mistake costs 1.

    >>> cost_matrix({("ill", "well"): 5}, ["ill", "well"]).tolist()
    [[0.0, 5.0], [1.0, 0.0]]
    """
    names = [str(label) for label in labels]
    advice = f"costs must map (true class, predicted class) to a number, or be a {len(names)} by {len(names)} matrix"
    if not isinstance(costs, Mapping):
        try:
            matrix = np.array(costs, np.float64)
        except (TypeError, ValueError):
            raise OptionError(f"{advice}.") from None
        if matrix.shape != (len(names), len(names)) or not np.all(np.isfinite(matrix) & (matrix >= 0)):
            raise OptionError(f"{advice} of numbers from 0 up.")
        return matrix
    matrix = 1 - np.eye(len(names))
    for pair, cost in costs.items():
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise OptionError(f"{advice}; {pair!r} is not such a pair.")
        for label in pair:
            if str(label) not in names:
                raise unknown_name(label, names, "label")
        check_number(f'The cost of taking "{pair[0]}" for "{pair[1]}"', cost)
        matrix[names.index(str(pair[0])), names.index(str(pair[1]))] = cost
    return matrix


def _logs(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, np.finfo(np.float64).tiny))


def _sweep(logs: Floats, offsets: Floats, moving: int, classes: NDArray[np.int64], weights: Floats) -> Counts:
    """Give the counts at each candidate offset of one class, with the other offsets held."""
    class_count, steps = logs.shape[1], len(_OFFSETS)
    others = logs + offsets
    others[:, moving] = -np.inf
    rival = others.argmax(axis=1)
    # A row goes over from its rival to the moving class at the first offset that is above its margin.
    turn = np.searchsorted(_OFFSETS, others.max(axis=1) - logs[:, moving], side="right")

    def given(to_moving: Floats, to_rival: Floats) -> Floats:
        cells = np.bincount(turn * class_count + rival, to_rival, (steps + 1) * class_count)
        staying = cells.reshape(steps + 1, class_count)[::-1].cumsum(axis=0)[::-1][1:].astype(np.float64)
        staying[:, moving] = np.bincount(turn, to_moving, steps + 1).cumsum()[:steps]
        return staying

    actual = np.bincount(classes, weights, class_count).astype(np.float64)
    return Counts(given(weights * (classes == moving), weights * (classes == rival)), given(weights, weights), actual)
