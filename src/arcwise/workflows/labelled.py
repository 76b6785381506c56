"""Parts a raw table into what to predict and what to predict it from."""

import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from arcwise.classifiers.features import Features, features_of
from arcwise.files.tables.columns import as_frame, typed_columns
from arcwise.files.tables.frames import MEASURED_ATTRIBUTE, Kinds, chosen_kinds, picked_names
from arcwise.files.tables.guessing import MAX_INTEGER_LABELS
from arcwise.files.tables.read import read_table
from arcwise.model.column import Kind
from arcwise.model.spelling import find_name, label_of
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import DataError
from arcwise.runtime.notices import notify
from arcwise.stats.row_roles import row_weights, weight_column


class Labelled(NamedTuple):
    """The rows of a table that have a class, and a weight above zero."""

    features: Features
    y: Array
    """Each row's class: integers or booleans if the frame holds those, and text otherwise."""
    weights: Floats | None
    target: str
    """The table's own spelling of the target's name."""
    rows: Ints
    """Each row's position in `frame`."""
    frame: pd.DataFrame
    """The whole table."""


def labelled_table(
    data: object,
    target: object,
    *,
    kinds: Kinds | None = None,
    weights: str | Sequence[float] | Floats | None = None,
    ignore: Iterable[object] = (),
) -> Labelled:
    """Type a table once. The target, the weights and the columns to `ignore` are no features."""
    frame = as_frame(read_table(data, kinds=kinds) if isinstance(data, str | os.PathLike) else data)
    names = frame.columns.tolist()
    name, chosen = find_name(target, names, "column"), chosen_kinds(kinds, names)
    labels = _target_labels(frame, name, chosen.get(name))
    weighing = weight_column(frame, names, chosen, weights)
    cases = row_weights(frame, weighing or weights)
    known = labels.codes >= 0
    rows = np.flatnonzero(known if cases is None else known & (cases > 0))
    present = np.unique(labels.codes[rows])
    if len(present) < 2:
        holds = f'only the class "{label_of(labels.categories[present[0]])}"' if len(present) else "no class at all"
        raise DataError(f'The target "{name}" holds {holds}; a classifier needs rows of at least two classes.')
    if not known.all():
        notify(f'Left out {np.count_nonzero(~known):,} of {len(frame):,} rows, in which "{name}" is empty.')
    apart = {name, weighing, *picked_names(ignore, names)}
    others = [other for other in names if other not in apart]
    if not others:
        raise DataError(f'The table has no column to predict "{name}" from.')
    features = features_of(typed_columns(frame, kinds=_measured(frame, others) | chosen, only=others))
    features = features if len(rows) == len(frame) else features.take(rows)
    y = _class_values(frame[name], labels, rows)
    return Labelled(features, y, None if cases is None else cases[rows], name, rows, frame)


def _measured(frame: pd.DataFrame, names: list[str]) -> dict[str, Kind]:
    """A classifier can use the order of a few integers, where the file says that they are numbers."""
    declared = {name: frame.dtypes[name] for name in frame.attrs.get(MEASURED_ATTRIBUTE, ()) if name in names}
    return {
        name: Kind.NUMBER
        for name, dtype in declared.items()
        if isinstance(dtype, pd.CategoricalDtype)
        and all(str(label).lstrip("-").isdecimal() for label in dtype.categories)
    }


def _target_labels(frame: pd.DataFrame, name: str, chosen: Kind | None) -> pd.Categorical:
    """Give the target as labels, unless it looks like a measurement or has hardly a value twice."""
    _, kind, values = typed_columns(frame, kinds={name: chosen} if chosen else None, only=[name])[0]
    if kind is Kind.LABEL:
        return values
    distinct, filled = pd.Series(values).nunique(), np.count_nonzero(~pd.isna(values))
    is_measured = kind in (Kind.NUMBER, Kind.DATE, Kind.WEIGHT)
    if distinct > 2 and (2 * distinct > filled or (is_measured and distinct > MAX_INTEGER_LABELS)):
        what = "is continuous" if is_measured else "holds free text or identifiers"
        raise DataError(
            f'The target "{name}" {what}, with {distinct:,} different values in {filled:,} rows, and a classifier '
            f'predicts labels. Group its values into classes, or if each is a class, give kinds={{"{name}": "label"}}.'
        )
    return typed_columns(frame, kinds={name: Kind.LABEL}, only=[name])[0].values


def _class_values(column: "pd.Series[float]", labels: pd.Categorical, rows: Ints) -> Array:
    """Keep integers and booleans as they are, so that predictions can be compared with the user's own column."""
    source = column.dtype.categories if isinstance(column.dtype, pd.CategoricalDtype) else column
    if source.dtype.kind in "biuf":
        values = np.array(column.iloc[rows].tolist())
        if values.dtype.kind != "f":
            return values
        if (np.abs(values) < 2**53).all() and (values == np.floor(values)).all():
            return values.astype(np.int64)
    return np.array([label_of(label) for label in labels.categories.tolist()], object)[labels.codes[rows]]
