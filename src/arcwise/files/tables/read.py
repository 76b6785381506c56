"""Reading a table from a file: the suffix picks the format, and every format is typed by the same rules."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from arcwise.files.disk import PathLike, format_suffix
from arcwise.files.tables.cells import Reading
from arcwise.files.tables.conversion import convert
from arcwise.files.tables.decoding import read_utf8
from arcwise.files.tables.delimited import read_delimited
from arcwise.files.tables.frames import (
    MEASURED_ATTRIBUTE,
    Kinds,
    arrays_of,
    chosen_kinds,
    frame_of,
    names_of,
    owned,
    picked_names,
    recalled_kind,
)
from arcwise.files.tables.guessing import may_be_day_counts
from arcwise.files.tables.records import read_json_lines, read_parquet
from arcwise.model.column import Column, Kind
from arcwise.model.spelling import label_of
from arcwise.runtime.errors import DataError, FileError, OptionError, check_choice, check_number, quoted
from arcwise.runtime.tasks import run_tasks

_ROWS_WORTH_THREADS = 20_000
_DELIMITED = (".csv", ".tsv", ".tab", ".txt")
_WORKBOOKS = (".xlsx", ".xlsm")
JSON_LINES = (".jsonl", ".ndjson")
PARQUET = (".parquet", ".pq")
_SUFFIXES = (*_DELIMITED, *_WORKBOOKS, *JSON_LINES, *PARQUET, ".arff")


def read_table(
    path: PathLike,
    *,
    kinds: Kinds | None = None,
    only: Iterable[object] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    separator: str | None = None,
    header: int | bool | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    gaps: Iterable[object] = (),
) -> pd.DataFrame:
    """Read CSV, TSV, a workbook, Parquet, JSON Lines or ARFF as a DataFrame with typed columns.

    Labels are categories of text, numbers float64, dates datetime64, and free text and identifiers str.
    Each option is worked out from the file unless it is given.

    Args:
        kinds: The kind of some columns, by name, in place of the guess.
        only: The names of the columns to keep, in order. The others are not typed.
        encoding: The encoding of a text file, such as "cp1250".
        sheet: A workbook's sheet, by name or by its number from 1.
        separator: The character between cells.
        header: The number, from 1, of the row with the names; True for the first, False if there is none.
        decimal: The decimal mark, "." or ",".
        day_first: Whether 01/02/2024 is in February.
        gaps: Further spellings of a missing value, such as "NA" among labels, or -999.
    """
    layout: dict[str, Any] = {"encoding": encoding, "sheet": sheet, "separator": separator, "header": header}
    arrays, declared, reading = read_cells(path, **layout, decimal=decimal, day_first=day_first, gaps=gaps)
    declared |= chosen_kinds(kinds, arrays)
    if only is not None:
        arrays = {name: arrays[name] for name in picked_names(only, arrays)}
    frame = _typed_frame(arrays, declared, reading)
    if format_suffix(path) == ".arff":
        numeric = [
            name for name in arrays if name not in declared and getattr(arrays[name], "dtype", None) == "float64"
        ]
        if measured := [name for name in numeric if isinstance(frame.dtypes[name], pd.CategoricalDtype)]:
            frame.attrs[MEASURED_ATTRIBUTE] = measured
    return frame


def read_cells(
    path: PathLike,
    *,
    encoding: Any = None,
    sheet: Any = None,
    separator: Any = None,
    header: Any = None,
    decimal: Any = None,
    day_first: Any = None,
    gaps: Iterable[object] = (),
    keep_empty_rows: bool = False,
) -> tuple[dict[str, Any], dict[str, Kind], Reading]:
    """Give a file's columns before they are typed, the kinds that it declares, and how its text is to be read."""
    suffix = _checked_suffix(path)
    _check_options(suffix, sheet, separator, header, decimal, day_first)
    marks = [gaps] if isinstance(gaps, str) or not isinstance(gaps, Iterable) else gaps
    reading = Reading(
        decimal, day_first, tuple(label_of(mark).strip() for mark in marks), keep_empty_rows=keep_empty_rows
    )
    declared: dict[str, Kind] = {}
    if suffix in _DELIMITED:
        arrays, reading = read_delimited(path, read_utf8(path, encoding), separator, header, reading)
    elif suffix in _WORKBOOKS:
        from arcwise.files.tables.workbook import read_workbook

        arrays, reading = read_workbook(path, sheet, header, reading)
    elif suffix in JSON_LINES:
        arrays = read_json_lines(path, read_utf8(path, encoding))
    elif suffix in PARQUET:
        saved = read_parquet(path)
        arrays = dict(zip(names_of(saved), arrays_of(saved), strict=True))
        declared = {name: kind for name in arrays if (kind := recalled_kind(saved, name, arrays[name]))}
    else:
        from arcwise.files.tables.arff import read_arff

        arrays, declared = read_arff(path, read_utf8(path, encoding))
    return arrays, declared, reading


def _checked_suffix(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise OptionError(f"A table is read from a path, not from {type(path).__name__}.")
    suffix = format_suffix(path)
    if suffix not in _SUFFIXES:
        raise FileError(f"Cannot tell the format of {path}; a table's name ends in {quoted(_SUFFIXES, most=20)}.")
    return suffix


def _check_options(
    suffix: str, sheet: object, separator: object, header: object, decimal: object, day_first: object
) -> None:
    applies = (
        ("sheet", sheet, _WORKBOOKS),
        ("separator", separator, _DELIMITED),
        ("header", header, _DELIMITED + _WORKBOOKS),
    )
    for option, value, suffixes in applies:
        if value is not None and suffix not in suffixes:
            raise OptionError(f"{option} does not apply to a {suffix} file.")
    if separator is not None:
        check_separator(separator)
    if header is not None and not isinstance(header, bool):
        check_number("header", header, least=1, whole=True)
    if decimal is not None:
        check_choice("decimal", decimal, (".", ","))
    if day_first is not None and not isinstance(day_first, bool):
        raise OptionError(f"day_first must be True or False, not {day_first!r}.")


def check_separator(separator: object) -> None:
    """Refuse anything that cannot stand between the cells of a line."""
    if not (isinstance(separator, str) and len(separator) == 1 and separator.isascii()) or separator in '"\r\n\0':
        raise OptionError(f'separator must be one ASCII character, such as ";", not {separator!r}.')


def _typed_frame(arrays: Mapping[str, Any], kinds: Mapping[str, Kind], reading: Reading) -> pd.DataFrame:
    def typed(name: str) -> tuple[Column | DataError, list[str]]:
        notices: list[str] = []
        try:
            column = convert(name, arrays[name], kinds.get(name), replace(reading, tell=notices.append))
        except DataError as error:
            return error, notices
        if column.kind is Kind.NUMBER and name not in kinds and may_be_day_counts(name, column.values):
            notices.append(f'Read "{name}" as numbers. If they count days, give it the kind "date".')
        return owned(column), notices

    is_large = any(len(values) >= _ROWS_WORTH_THREADS for values in arrays.values())
    columns = []
    # Notices and errors come in the order of the columns, whichever thread was first.
    for outcome, notices in run_tasks(typed, list(arrays)) if is_large else map(typed, arrays):
        for notice in notices:
            reading.tell(notice)
        if isinstance(outcome, DataError):
            raise outcome
        columns.append(outcome)
    doubtful = [column for column in columns if column.name in kinds]
    return frame_of(columns, {column.name: column.kind for column in doubtful if not _is_guessed(column)})


def _is_guessed(column: Column) -> bool:
    """Tell whether a typed column would get its kind again, with nothing but its values to go by."""
    try:
        return convert(column.name, column.values, None, Reading(tell=lambda _: None)).kind is column.kind
    except DataError:
        return False
