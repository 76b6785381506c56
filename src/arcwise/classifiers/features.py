"""The typed matrix that every classifier learns from, and how a table becomes one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from arcwise.files.tables.frames import arrays_of
from arcwise.model.column import Column, Kind
from arcwise.model.spelling import label_of
from arcwise.model.variable import Variable, check_state_count
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import DataError, TooLargeError, quoted
from arcwise.runtime.limits import MAX_VARIABLES
from arcwise.runtime.notices import notify
from arcwise.stats.discretise import numbers_of
from arcwise.stats.matching import encode_column, match_columns
from arcwise.stats.row_reading import as_rows

_NAMED = 6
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
    frame, reading = as_rows(data)
    places, arrays, lacking = match_columns(known.names, frame), list(arrays_of(frame)), dict(unseen)
    absent = [name for name in known.names if name not in places]
    if not places:
        raise InputError(
            f"The table has none of the model's columns, {quoted(absent)}; "
            f"its own are {quoted(frame.columns)}. Rename them to match."
        )
    if absent:
        notify(f"The table has no column for {quoted(absent)}; taken as empty cells.")
    by_column, unknown = np.full((len(known.names), len(frame)), np.nan), []
    for column, (name, states) in enumerate(zip(known.names, known.states, strict=True)):
        seen = np.delete(np.arange(len(states)), lacking.get(column, []))
        if name in absent or not len(frame) or (states and not len(seen)):
            continue
        if states:
            variable = Variable(name, tuple(states[state] for state in seen))
        else:
            variable = Variable.from_cuts(name, (), dated=name in known.dates)
        codes, numbers, strays = encode_column(variable, arrays[places[name]], reading)
        by_column[column] = np.append(seen, np.nan)[codes] if states else numbers if len(numbers) else np.nan
        unknown += [f"{quoted(strays, most=3)} in {name}"] if strays else []
    if unknown:
        more = f"; and more in {len(unknown) - _NAMED:,} other columns" if len(unknown) > _NAMED else ""
        notify(f"Taken as empty cells, as training showed no such values: {'; '.join(unknown[:_NAMED])}{more}.")
    return _finite(replace(known, values=np.ascontiguousarray(by_column.T)))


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
