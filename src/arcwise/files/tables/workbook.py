"""One sheet of a workbook, as columns of text."""

import functools
import io
from dataclasses import replace
from datetime import timedelta
from typing import Any

import pyarrow as pa

from arcwise.files.disk import PathLike, read_bytes
from arcwise.files.tables.cells import Reading, Texts
from arcwise.files.tables.layout import HEAD_ROWS, find_header, table_of
from arcwise.files.tables.numbers import decimal_mark
from arcwise.model.spelling import find_name, label_of
from arcwise.runtime.errors import DataError, FileError, TooLargeError, quoted
from arcwise.runtime.notices import notify

MAX_SHEET_CELLS = 50_000_000
"""Cells of a sheet, from its first to the corner of the filled ones."""


def read_workbook(
    path: PathLike, sheet: str | int | None, header: int | bool | None, reading: Reading
) -> tuple[dict[str, Texts], Reading]:
    """Give the named columns of a sheet, and what it shows of how to read them."""
    rows = [[_spelled(cell, reading.decimal or ".") for cell in row] for row in _sheet_rows(path, sheet)]
    top = find_header(path, rows[:HEAD_ROWS], header)
    body = rows[top + (header is not False) :]
    columns = [pa.array([cell or None for cell in cells], pa.string()) for cells in zip(*body, strict=True)]
    if not columns:
        raise DataError(f"{path} has a header but no rows of data.")
    likely = decimal_mark(pa.array([cell for row in body[:HEAD_ROWS] for cell in row], pa.string()))
    reading = replace(reading, likely_decimal=likely)
    names = None if header is False else [name.strip() for name in rows[top]]
    return table_of(path, names, columns, reading), reading


def _sheet_rows(path: PathLike, sheet: str | int | None) -> list[list[Any]]:
    import python_calamine as calamine

    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(read_bytes(path)))
        load = functools.partial(book.get_sheet_by_name, load_merged_cells=True)
        if sheet is None:
            visible = calamine.SheetVisibleEnum.Visible
            names = [found.name for found in book.sheets_metadata if found.visible == visible]
            chosen = _only_table(path, [load(name) for name in names])
        else:
            names = book.sheet_names
            by_number = str(sheet) not in names and str(sheet).isdecimal() and 1 <= int(sheet) <= len(names)
            chosen = load(names[int(sheet) - 1] if by_number else find_name(sheet, names, "sheet"))
        last_row, last_column = chosen.end or (0, 0)
        if (last_row + 1) * (last_column + 1) > MAX_SHEET_CELLS:
            raise TooLargeError(f'The sheet "{chosen.name}" of {path} spans more than {MAX_SHEET_CELLS:,} cells.')
        rows: list[list[Any]] = chosen.to_python(skip_empty_area=False)
    except (calamine.CalamineError, OSError) as error:
        raise FileError(f"Cannot read {path} as a workbook: {error}.") from None
    # A value merged down a column stands for each of those rows, but is stored only in the first.
    for (top, left), (bottom, right) in chosen.merged_cell_ranges or ():
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _only_table(path: PathLike, sheets: list[Any]) -> Any:
    """Choose the sheet with the data. Empty sheets, and notes in a single row or column, do not compete."""
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
    if not tables:
        raise DataError(f"{path} is empty.")
    if len(tables) > 1:
        raise DataError(f"{path} has the sheets {quoted(sheet.name for sheet in tables)}; choose one with sheet=.")
    if len(filled) > 1:
        notify(f'Read the sheet "{tables[0].name}" of {path}. To read another, give sheet=.')
    return tables[0]


def _spelled(cell: object, decimal: str) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if not isinstance(cell, float):
        return str(cell)
    # A fourth decimal keeps a true number such as 1.234 from being taken for thousands.
    text = label_of(cell)
    return (text + "0" * (text[-4:-3] == "." and "e" not in text)).replace(".", decimal)
