"""From whatever a user passes as `data` to a DataFrame, and from there to typed columns."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from arcwise.files.tables.cells import Reading
from arcwise.files.tables.conversion import convert
from arcwise.files.tables.frames import (
    Kinds,
    arrays_of,
    check_distinct,
    chosen_kinds,
    from_arrow,
    names_of,
    picked_names,
    recalled_kind,
)
from arcwise.files.tables.read import read_table
from arcwise.model.column import Column, Kind
from arcwise.runtime.errors import DataError

_READING = Reading()


def as_frame(data: object) -> pd.DataFrame:
    """Give a pandas, Polars or Arrow frame, or the table at a path, as a DataFrame with text for names."""
    frame = any_frame(data)
    names = names_of(frame)
    return frame if names == frame.columns.tolist() else frame.set_axis(names, axis="columns")


def typed_columns(data: object, *, kinds: Kinds | None = None, only: Iterable[object] | None = None) -> list[Column]:
    """Type a table's columns, or `only` some of them in that order. `kinds` overrides the guesses.

    The values may share memory with the frame, and are not to be written to.
    """
    if isinstance(data, str | os.PathLike):
        wanted = only if only is None or isinstance(only, str) else list(only)
        return [] if wanted == [] else typed_columns(read_table(data, kinds=kinds, only=wanted))
    frame = any_frame(data)
    names = names_of(frame, distinct=only is None)
    chosen = chosen_kinds(kinds, names)
    pairs: Iterable[tuple[str, Any]] = zip(names, arrays_of(frame), strict=True)
    if only is not None:
        pairs = _picked(dict(pairs), names, only)
    label, categorical = Kind.LABEL, pd.Categorical
    return [
        Column(name, label, values)
        if type(values) is categorical and name not in chosen
        else convert(name, values, chosen.get(name) or recalled_kind(frame, name, values), _READING)
        for name, values in pairs
    ]


def _picked(arrays: Mapping[str, Any], names: list[str], only: Iterable[object]) -> list[tuple[str, Any]]:
    wanted = picked_names(only, arrays)
    if len(arrays) < len(names):
        check_distinct([name for name in names if name in wanted], "The table")
    return [(name, arrays[name]) for name in wanted]


def any_frame(data: object) -> pd.DataFrame:
    """Like `as_frame`, but the names are as they were, and the frame may be empty."""
    if isinstance(data, pd.DataFrame):
        return data
    if isinstance(data, str | os.PathLike):
        return read_table(data)
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        return from_arrow(data)
    raise DataError(f"The data must be a pandas, Polars or Arrow frame, or a table's path, not {type(data).__name__}.")
