"""The columns that say something about a row, rather than hold a variable: its weight, and what was set."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from arcwise.files.tables.columns import typed_columns
from arcwise.files.tables.frames import KINDS_ATTRIBUTE
from arcwise.model.column import Kind
from arcwise.model.spelling import find_name, label_of
from arcwise.runtime.arrays import Codes, Floats
from arcwise.runtime.errors import DataError, UnknownNameError, quoted

_NOTHING_SET = ("0", "none", "no", "")


def weight_column(frame: pd.DataFrame, names: list[str], kinds: Mapping[str, Kind], weights: object) -> str | None:
    """Give the name of the column that holds the weights, whether an option or its kind says so."""
    if weights is None and not kinds and not frame.attrs:
        return None
    remembered = {**frame.attrs.get(KINDS_ATTRIBUTE, {}), **kinds}
    found = {name for name, kind in remembered.items() if kind == Kind.WEIGHT and name in names}
    if isinstance(weights, str):
        found.add(find_name(weights, names, "column"))
    if len(found) + (weights is not None and not isinstance(weights, str)) > 1:
        raise DataError(f"Rows can have one set of weights only, and {quoted(sorted(found))} holds weights.")
    return found.pop() if found else None


def row_weights(frame: pd.DataFrame, weights: str | Sequence[float] | Floats | None) -> Floats | None:
    """Check the weights in a column, or given as numbers."""
    if weights is None:
        return None
    if isinstance(weights, str):
        weights = typed_columns(frame, kinds={weights: Kind.NUMBER}, only=[weights])[0].values
    try:
        cases = np.array(weights, np.float64)
    except (TypeError, ValueError):
        raise DataError("The weights must be a column's name, or a number for each row.") from None
    if cases.shape != (len(frame),):
        raise DataError(f"There are {cases.size:,} weights for {len(frame):,} rows.")
    bad = np.flatnonzero(~((cases >= 0) & (cases <= 1e15)))
    if len(bad):
        raise DataError(f"Row {bad[0] + 1:,} has the weight {cases[bad[0]]:g}; weights run from 0 to 10^15.")
    if not cases.any():
        raise DataError("Every row has the weight 0.")
    return cases


def set_variables(frame: pd.DataFrame, column: str, columns: list[str], variables: Sequence[str]) -> Codes:
    """Give the number of the variable that each row's experiment set, or -1.

    A cell holds a column's name or its position from 1. An empty cell, 0 or "none" is a plain observation.
    """
    labels = typed_columns(frame, kinds={column: Kind.LABEL}, only=[column])[0].values
    number = {name.casefold(): position for position, name in enumerate(variables)}
    number |= {name: position for position, name in enumerate(variables)}
    numbers = []
    for label in map(label_of, labels.categories):
        if label not in columns and label.strip().casefold() in _NOTHING_SET:
            numbers.append(-1)
            continue
        is_position = label not in columns and label.isdecimal() and 0 < int(label) <= len(columns)
        try:
            name = columns[int(label) - 1] if is_position else find_name(label, columns, "column")
        except UnknownNameError as error:
            raise DataError(f'"{column}" must name the column that was set, or give its position. {error}') from None
        numbers.append(number.get(name, number.get(name.casefold(), -1)))
    found: Codes = np.array([*numbers, -1], np.int16)[labels.codes]
    return found
