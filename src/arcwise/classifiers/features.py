"""The typed matrix that every classifier learns from, and how a table becomes one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from arcwise.model.column import Column, Kind
from arcwise.model.spelling import label_of
from arcwise.model.variable import Variable, check_state_count
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import DataError, TooLargeError, quoted
from arcwise.runtime.limits import MAX_VARIABLES
from arcwise.runtime.notices import notify
from arcwise.stats.discretise import numbers_of
from arcwise.stats.matching import encode_for

_LEFT_OUT = {Kind.TEXT: "free text", Kind.IDENTIFIER: "an identifier", Kind.WEIGHT: "a column of weights"}


class InputError(DataError, ValueError):
    """Bad input to an estimator. It is a ValueError too, as scikit-learn's own tools expect."""


@dataclass(frozen=True, eq=False)
class Features:
    """Rows to classify. A table's columns are in the order of their names, so that its own order never matters."""

    values: Floats
    """(rows, columns), C-ordered and never infinite. A label is its state's position; a gap is NaN."""
    sizes: Ints
    """The number of states of each column, or 0 for a number."""
    names: tuple[str, ...]
    states: tuple[tuple[str, ...], ...]
    """The labels of each column; none for a number."""
    dates: tuple[str, ...] = ()
    """The names of the numbers that are seconds since 1970."""

    def __len__(self) -> int:
        return len(self.values)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def take(self, rows: Array | slice) -> "Features":
        """Keep some rows, given by position, mask or slice."""
        return replace(self, values=np.ascontiguousarray(self.values[rows]))

    def select(self, columns: Iterable[int]) -> "Features":
        """Keep the columns at some positions."""
        kept = [int(column) for column in columns]
        names = tuple(self.names[column] for column in kept)
        states = tuple(self.states[column] for column in kept)
        dates = tuple(name for name in self.dates if name in names)
        return Features(self.values.take(kept, axis=1), self.sizes[kept], names, states, dates)


def numeric_features(values: Floats, names: Sequence[str] | None = None) -> Features:
    """Take every column of a matrix as a number."""
    width = values.shape[1]
    named = tuple(f"x{column}" for column in range(width)) if names is None else tuple(names)
    return Features(np.require(values, np.float64, ["C", "W"]), np.zeros(width, np.int64), named, ((),) * width)


def features_of(columns: Sequence[Column]) -> Features:
    """Gather the typed columns that a classifier can use, with one notice for the rest."""
    reasons = {column.name: reason for column in columns if (reason := _why_left_out(column))}
    used = sorted((column for column in columns if column.name not in reasons), key=lambda column: column.name)
    groups = [
        f"as {reason}: {quoted(name for name in reasons if reasons[name] == reason)}"
        for reason in dict.fromkeys(reasons.values())
    ]
    left_out = f"Left out {'; '.join(groups)}." if groups else ""
    if not used:
        raise InputError(f"No column holds labels, numbers or dates to predict from. {left_out}".strip())
    if len(used) > MAX_VARIABLES:
        raise TooLargeError(f"The table has {len(used):,} columns; the limit is {MAX_VARIABLES:,}.")
    if left_out:
        notify(left_out)
    by_column = np.empty((len(used), len(used[0].values)))
    states: list[tuple[str, ...]] = []
    for place, column in enumerate(used):
        if column.kind is Kind.LABEL:
            check_state_count(column.name, len(column.values.categories))
            states.append(tuple(map(label_of, column.values.categories.tolist())))
            codes = column.values.codes
            by_column[place] = np.where(codes < 0, np.nan, codes)
        else:
            states.append(())
            by_column[place] = numbers_of(column)
    names = tuple(column.name for column in used)
    dates = tuple(column.name for column in used if column.kind is Kind.DATE)
    sizes = np.array([len(labels) for labels in states], np.int64)
    return _finite(Features(np.ascontiguousarray(by_column.T), sizes, names, tuple(states), dates))


def features_like(known: Features, data: object, unseen: Iterable[tuple[int, Ints]] = ()) -> Features:
    """Encode new rows to known columns, matched by name.

    An absent column counts as gaps. So does a new label, or one of a column's `unseen` states.
    """
    seen = [np.arange(size) for size in known.sizes]
    for column, states in unseen:
        seen[column] = np.setdiff1d(seen[column], states)
    variables = [
        Variable(name, tuple(states[state] for state in kept), dated=name in known.dates)
        for name, states, kept in zip(known.names, known.states, seen, strict=True)
    ]
    blank = [name for name, size, kept in zip(known.names, known.sizes, seen, strict=True) if size and not len(kept)]
    dataset = encode_for(variables, data, ignore=blank)
    places = {name: place for place, name in enumerate(dataset.names)}
    by_column = np.empty(dataset.codes.shape)
    for column, name in enumerate(known.names):
        if known.sizes[column]:
            by_column[column] = np.append(seen[column], np.nan)[dataset.codes[places[name]]]
        else:
            by_column[column] = dataset.numbers[places[name]]
    return replace(known, values=np.ascontiguousarray(by_column.T))


def _why_left_out(column: Column) -> str | None:
    if column.kind is Kind.LABEL and not len(column.values.categories):
        return "empty"
    return _LEFT_OUT.get(column.kind)


def _finite(features: Features) -> Features:
    infinite = np.isinf(features.values)
    if infinite.any():
        row, column = np.argwhere(infinite)[0]
        raise InputError(
            f'The column "{features.names[column]}" is infinite in row {row + 1:,}; '
            "give a finite number, or leave the cell empty."
        )
    return features
