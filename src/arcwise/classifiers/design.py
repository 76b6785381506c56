"""Turns labels, numbers and gaps into the matrix of numbers that scikit-learn's models take.

A label becomes an indicator for each state that training showed, or a single one if there are two. Labels that are
all numbers, such as grades from 1 to 5, also give their value, so that their order is not lost. A column that had
gaps in training gets an indicator for them. Any other gap is filled with the column's training mean.
"""

from dataclasses import dataclass

import numpy as np

from arcwise.classifiers.features import Features
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.errors import quoted
from arcwise.runtime.notices import notify

MAX_INDICATOR_CELLS = 2**27
"""Rows times indicators in a training matrix. Past it, the rarest labels of a column share one indicator."""

_FEWEST_INDICATORS = 16
_FARTHEST = 1e30  # Trees work in single precision.


@dataclass(frozen=True, eq=False)
class Design:
    """What training showed of each column. The matrix holds numbers, then their gap indicators, then labels."""

    numbers: Ints
    """The columns that are numbers."""
    means: Floats
    deviations: Floats | None
    """What numbers are divided by, once their mean is taken off; None leaves them as they are."""
    flagged: Ints
    """The positions in `numbers` of those with a gap indicator."""
    keeps_gaps: bool
    labels: Ints
    """The columns that are labels."""
    slots: tuple[Ints, ...]
    """For each of them, the indicator of each state and then of a gap, or -1."""
    fills: tuple[Floats, ...]
    """For each of them, what a gap without an indicator is filled with."""
    grades: tuple[Floats, ...]
    """For each of them, the value of each state and then of a gap; empty unless the labels are numbers."""
    names: tuple[str, ...]
    """The matrix's columns."""

    def matrix(self, features: Features) -> Floats:
        """Encode rows."""
        count = len(self.numbers)
        whole = count == len(features.names)
        numbers = features.values if whole else features.values[:, self.numbers]
        gaps = np.isnan(numbers)
        if not self.keeps_gaps and gaps.any():
            numbers = np.where(gaps, self.means, numbers)
        if self.deviations is not None:
            numbers = numbers - self.means
            numbers /= self.deviations
        numbers = np.clip(numbers, -_FARTHEST, _FARTHEST, out=None if numbers is features.values else numbers)
        if whole and not len(self.flagged):
            return numbers
        matrix = np.zeros((len(features), len(self.names)))
        matrix[:, :count] = numbers
        start = count + len(self.flagged)
        matrix[:, count:start] = gaps[:, self.flagged]
        for column, slots, fill, grades in zip(self.labels, self.slots, self.fills, self.grades, strict=True):
            codes = _codes(features, column)
            places = slots[codes]
            rows = np.flatnonzero(places >= 0)
            matrix[rows, start + places[rows]] = 1
            if slots[-1] < 0:
                matrix[codes == len(slots) - 1, start : start + len(fill)] = fill
            start += len(fill)
            if len(grades):
                matrix[:, start] = grades[codes]
                start += 1
        return matrix


def fit_design(features: Features, weights: Floats, *, scale: bool, keep_gaps: bool = False) -> Design:
    """Learn the encoding from training rows. With `keep_gaps`, a missing number stays NaN."""
    numbers, labels = np.flatnonzero(features.sizes == 0), np.flatnonzero(features.sizes)
    values = features.values[:, numbers] if len(labels) else features.values
    gaps = np.isnan(values)
    if gaps.any():
        filled = ~gaps.all(axis=0)
        numbers, values, gaps = numbers[filled], values[:, filled], gaps[:, filled]
    means, deviations = _moments(values, gaps, weights)
    flagged = np.flatnonzero(gaps.any(axis=0) & (not keep_gaps))
    names = [features.names[column] for column in numbers]
    names += [f"{names[at]} is empty" for at in flagged]
    counts = [_state_cases(features, column, weights) for column in labels.tolist()]
    most = _most_indicators([int(np.count_nonzero(each)) for each in counts], len(features))
    pooled = [features.names[column] for column, each in zip(labels, counts, strict=True) if (each > 0).sum() > most]
    if pooled:
        notify(f"To fit in memory, all but the {most:,} commonest labels count as one in {quoted(pooled)}.")
    slots, fills, grades = [], [], []
    for column, cases in zip(labels, counts, strict=True):
        name, states = features.names[column], features.states[column]
        shown = _indicated(cases, most)
        slots.append(np.full(len(cases), -1))
        slots[-1][shown] = np.arange(len(shown))
        fills.append(cases[shown] / cases.sum())
        names += [f"{name}={states[state]}" if state < len(states) else f"{name} is empty" for state in shown]
        grades.append(_grades(states, cases[:-1], scale))
        names += [name] * bool(len(grades[-1]))
    return Design(
        numbers,
        means,
        deviations if scale else None,
        flagged,
        keep_gaps,
        labels,
        tuple(slots),
        tuple(fills),
        tuple(grades),
        tuple(names),
    )


def _codes(features: Features, column: int) -> Ints:
    """A gap is one past the last state."""
    return np.fmin(features.values[:, column], features.sizes[column]).astype(np.int64)


def _state_cases(features: Features, column: int, weights: Floats) -> Floats:
    return np.bincount(_codes(features, column), weights, features.sizes[column] + 1).astype(np.float64)


def _moments(values: Floats, gaps: Bools, weights: Floats) -> tuple[Floats, Floats]:
    """Give weighted means and deviations. A column that is constant up to rounding has the deviation 1."""
    any_gap = gaps.any()
    cells = np.clip(values, -_FARTHEST, _FARTHEST)
    cases = np.einsum("r,rc->c", weights, ~gaps) if any_gap else weights.sum()
    if any_gap:
        cells[gaps] = 0
    means = np.einsum("r,rc->c", weights, cells) / cases
    cells -= means
    if any_gap:
        cells[gaps] = 0
    deviations = np.sqrt(np.einsum("r,rc,rc->c", weights, cells, cells) / cases)
    return means, np.where(deviations > 1e-12 * np.abs(means), deviations, 1.0)


def _most_indicators(wanted: list[int], rows: int) -> int:
    most = max(wanted, default=0)
    while most > _FEWEST_INDICATORS and rows * int(np.minimum(wanted, most).sum()) > MAX_INDICATOR_CELLS:
        most = max(most * 3 // 4, _FEWEST_INDICATORS)
    return most


def _indicated(cases: Floats, most: int) -> Ints:
    """Give the states that get an indicator. The rest, if any, are told by all indicators being 0."""
    seen = np.flatnonzero(cases)
    if len(seen) <= 2:
        return seen[-1:]
    return np.sort(seen[np.argsort(-cases[seen], kind="stable")[:most]])


def _grades(states: tuple[str, ...], cases: Floats, scale: bool) -> Floats:
    try:
        values = np.array([float(state) if count else 0.0 for state, count in zip(states, cases, strict=True)])
    except ValueError:
        return np.empty(0)
    if np.count_nonzero(cases) <= 2 or not (np.abs(values) < _FARTHEST).all():
        return np.empty(0)
    (mean,), (deviation,) = _moments(values[:, None], np.zeros((len(values), 1), bool), cases)
    values = np.append(values, mean)
    return (values - mean) / deviation if scale else values
