"""Reads a table that a network is to be applied to.

The network knows what each column holds, so nothing is guessed: cells stay as the file spells them, and a
column that the network does not use cannot cause a refusal.
"""

import os
import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from arcwise.files.disk import PathLike
from arcwise.files.tables.cells import Cells, Reading, unguard
from arcwise.files.tables.columns import any_frame
from arcwise.files.tables.decoding import read_utf8
from arcwise.files.tables.delimited import read_delimited
from arcwise.files.tables.frames import picked_names
from arcwise.files.tables.read import (
    _DELIMITED,
    _WORKBOOKS,
    JSON_LINES,
    PARQUET,
    _check_options,
    _checked_suffix,
    read_table,
)
from arcwise.files.tables.records import read_json_lines, read_parquet
from arcwise.model.spelling import label_of

# The reader passes over a line of bare separators. With this mark in its first cell, it is a row of gaps.
_MARK = "\ufdd0"
_BARE = rb'(?:[,;\t|]+|"")\r?$'
_BARE_OUTSIDE_QUOTES = re.compile(rb'(?m)^(%s)|"(?:[^"]++|"")*+"' % _BARE)


class Rows(NamedTuple):
    """A table as it came, and what its file shows of how numbers and dates are spelled."""

    frame: pd.DataFrame
    reading: Reading


def as_rows(data: object) -> Rows:
    """Accept a frame, a path, or rows that have been read already."""
    if isinstance(data, Rows):
        return data
    return read_rows(data) if isinstance(data, str | os.PathLike) else Rows(any_frame(data), Reading())


def read_rows(
    path: PathLike,
    *,
    only: Iterable[object] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    header: int | bool | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    gaps: Iterable[object] = (),
) -> Rows:
    """Read a file with `read_table`'s options. A row of nothing but gaps keeps its place in a text file."""
    suffix = _checked_suffix(path)
    _check_options(suffix, sheet, separator, header, decimal, day_first)
    reading = Reading(decimal, day_first, tuple(label_of(mark).strip() for mark in gaps))
    if suffix in _DELIMITED:
        arrays, reading = read_delimited(path, _marked(read_utf8(path, encoding)), separator, header, reading)
    elif suffix in _WORKBOOKS:
        from arcwise.files.tables.workbook import read_workbook

        arrays, reading = read_workbook(path, sheet, header, reading)
    elif suffix in JSON_LINES:
        arrays = read_json_lines(path, read_utf8(path, encoding))
    else:
        frame = read_parquet(path) if suffix in PARQUET else read_table(path, encoding=encoding)
        arrays = {label_of(name): values.array for name, values in frame.items()}
    names = list(arrays) if only is None else picked_names(only, arrays)
    frame = pd.DataFrame({name: _column(arrays[name], reading) for name in names}, copy=False)
    return Rows(frame, reading)


def _marked(content: bytes) -> bytes:
    if not re.search(rb"(?m)\n" + _BARE, content):
        return content
    mark = _MARK.encode()
    return _BARE_OUTSIDE_QUOTES.sub(lambda match: mark + match[1].strip(b'"\r') if match[1] else match[0], content)


def _column(values: Any, reading: Reading) -> Any:
    if not isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    cells = Cells.of(values, Reading(gaps=(_MARK, *reading.gaps), guarded=reading.guarded))
    spellings = unguard(cells.spellings) if reading.guarded else cells.spellings
    return pd.array(spellings.cast(pa.large_string()).take(pa.array(cells.codes, mask=cells.codes < 0)), dtype="str")
