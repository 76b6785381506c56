"""Reads a table that a network is to be applied to.

The network knows what each column holds, so nothing is guessed: cells stay as the file spells them, and a
column that the network does not use cannot cause a refusal.
"""

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from arcwise.files.disk import PathLike, format_suffix
from arcwise.files.tables.cells import Cells, Reading, unguard
from arcwise.files.tables.columns import any_frame
from arcwise.files.tables.frames import picked_names
from arcwise.files.tables.read import read_cells, read_table


class Rows(NamedTuple):
    """A table as it came, and what its file shows of how numbers and dates are spelled."""

    frame: pd.DataFrame
    reading: Reading


def as_rows(data: object) -> Rows:
    """Accept a frame, a path, or rows that have been read already."""
    if isinstance(data, Rows):
        return data
    return read_rows(data) if isinstance(data, str | os.PathLike) else Rows(any_frame(data), Reading())


def read_rows(path: PathLike, *, only: Iterable[object] | None = None, **options: Any) -> Rows:
    """Read a file with `read_table`'s options. A row of nothing but gaps keeps its place."""
    if format_suffix(path) == ".arff":
        return Rows(read_table(path, only=only, **options), Reading())
    arrays, _, reading = read_cells(path, **options, keep_empty_rows=True)
    names = list(arrays) if only is None else picked_names(only, arrays)
    return Rows(pd.DataFrame({name: _column(arrays[name], reading) for name in names}, copy=False), reading)


def _column(values: Any, reading: Reading) -> Any:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    cells = Cells.of(values, Reading(gaps=reading.gaps, guarded=reading.guarded))
    spellings = unguard(cells.spellings) if reading.guarded else cells.spellings
    return pd.array(spellings.cast(pa.large_string()).take(pa.array(cells.codes, mask=cells.codes < 0)), dtype="str")
