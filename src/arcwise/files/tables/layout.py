"""Where the table lies in a sheet of cells: under any title, above any totals, between empty rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from arcwise.files.disk import PathLike
from arcwise.files.tables.cells import Mask, Reading, Texts, matches, trim
from arcwise.files.tables.frames import check_distinct
from arcwise.files.tables.numbers import read_numbers
from arcwise.runtime.errors import DataError, quoted
from arcwise.runtime.notices import notify

HEAD_ROWS = 200
"""Rows at the top of a file in which its separator and its header are looked for."""

_FOOT_ROWS = 12
_FIGURE = re.compile(r"\s*[-+]?[\d.,]*\d[\d.,]*\s*%?\s*")
_SUMMARY = re.compile(
    r"(?i)(?:(?:grand|sub|overall)[ -]?)?"
    r"(?:totals?|totaal|totale|sum|summe|suma|gesamt|toplam|σύνολο|average|mean)(?:\W*|\s*\(.*)"
)
_NO_HEADER = " If the file has no header, give header=False."


def find_header(path: PathLike, rows: Sequence[Sequence[str]], header: int | bool | None) -> int:
    """Give the position of the header among the first rows: the first that is not empty or a title."""
    filled = [[place for place, cell in enumerate(row) if cell.strip()] for row in rows]
    used = [position for position, places in enumerate(filled) if places]
    if not used:
        raise DataError(f"{path} is empty.")
    if isinstance(header, bool):
        return used[0]
    if header is not None:
        if header - 1 not in used:
            raise DataError(f"{path} has no header in row {header}; it must be among the first {len(rows)} rows.")
        return header - 1
    length = Counter(len(rows[position]) for position in reversed(used)).most_common(1)[0][0]
    width = len({place for position in used if len(rows[position]) == length for place in filled[position]})
    for position in used:
        row, count = rows[position], len(filled[position])
        if len(row) >= length and (count >= width or (count == width - 1 and not row[0].strip())):
            break
        set_apart = len(row) != length and (position + 1 not in used or row[0].startswith("#"))
        if 2 * count > width and not set_apart:
            break
    figures = sum(bool(_FIGURE.fullmatch(cell)) for cell in row)
    if position == used[0] or position == used[-1] or 2 * figures > count + (position - 1 not in used) * count:
        return used[0]
    titles = [rows[above][filled[above][0]].strip() for above in used if above < position]
    notify(f"Skipped {quoted(titles, most=3)} above the header of {path}. To choose its row, give header=.")
    return position


def table_of(path: PathLike, header: Sequence[str] | None, columns: list[Texts], reading: Reading) -> dict[str, Texts]:
    """Name the columns of text under a header, and leave out the rows and columns that hold no data."""
    if not len(columns[0]):
        raise DataError(f"{path} has no rows of data.")
    names = list(header) if header is not None else [""] * len(columns)
    kept = [(name, cells) for name, cells in zip(names, columns, strict=True) if name or not _blank(cells).all()]
    names = [name or f"column {number}" for number, (name, _) in enumerate(kept, 1)]
    columns = [cells for _, cells in kept]
    check_distinct(names, str(path), _NO_HEADER)
    if not columns or (empty := _empty_rows(columns)).all():
        raise DataError(f"{path} has no rows of data.")
    wanted = ~empty
    if not reading.keep_empty_rows and empty[wanted.argmax() : len(wanted) - wanted[::-1].argmax()].any():
        notify(f"Left out the empty rows of {path} ({empty.sum():,}).")
    if header is not None:
        _check_header(path, names, columns, wanted)
        _drop_units(path, columns, wanted)
    _drop_footer(path, columns, wanted, reading)
    if reading.keep_empty_rows:
        # The empty rows that set a footer apart go with it.
        last = len(wanted) - wanted[::-1].argmax()
        end = len(wanted) if empty[last:].all() else last
        wanted[:end] |= empty[:end]
    if not wanted.all():
        columns = [cells.cast(pa.string()).filter(wanted) for cells in columns]
    return dict(zip(names, columns, strict=True))


def _where(cells: Texts, test: Callable[..., Any], *arguments: str) -> Mask:
    """Tell which cells pass one of Arrow's tests, looking at each entry of a dictionary only once."""
    if not pa.types.is_dictionary(cells.type):
        return np.asarray(test(cells, *arguments).fill_null(False))
    found = _where(cells.dictionary, test, *arguments)
    if not found.any():
        return np.zeros(len(cells), bool)
    return np.asarray(pa.array(found).take(cells.indices).fill_null(False))


def _blank(cells: Texts) -> Mask:
    spaces = _where(cells, pc.utf8_is_space)
    return spaces | np.asarray(cells.is_null()) if cells.null_count else spaces


def _empty_rows(columns: list[Texts]) -> Mask:
    empty = np.ones(len(columns[0]), bool)
    for cells in sorted(columns, key=lambda cells: cells.null_count):
        empty &= _blank(cells)
        if not empty.any():
            break
    return empty


def _check_header(path: PathLike, names: list[str], columns: list[Texts], wanted: Mask) -> None:
    """Unmark rows that repeat the header, as in joined files, and doubt a header that looks like data."""
    repeats = _where(columns[0], pc.equal, names[0])
    name_is_a_value = repeats.any()
    for name, cells in zip(names, columns, strict=True):
        if repeats.any():
            repeats = repeats & np.asarray(
                pc.equal(trim(cells.cast(pa.string()), guarded=False), name).fill_null(False)
            )
    if len(names) > 1 and repeats.any() and 2 * repeats.sum() < wanted.sum():
        notify(f"Left out the rows of {path} that repeat its header ({repeats.sum():,}).")
        wanted &= ~repeats
    elif name_is_a_value or 2 * sum(bool(_FIGURE.fullmatch(name)) for name in names) >= len(names):
        notify(f"The header of {path} looks like data: {quoted(names, most=4)}.{_NO_HEADER}")


def _drop_units(path: PathLike, columns: list[Texts], wanted: Mask) -> None:
    """Unmark a first row that has words above every column of figures, and nothing above the others."""
    first = int(wanted.argmax())
    units = []
    for cells in columns:
        top, *below = ((cell or "").strip() for cell in cells[first : first + _FOOT_ROWS].to_pylist())
        figures = [bool(_FIGURE.fullmatch(cell)) for cell in below if cell]
        if top and (_FIGURE.fullmatch(top) or top[0] in "<>" or len(figures) < 3 or not all(figures)):
            return
        units += [top] if top else []
    if len(units) > 1:
        notify(f"Left out the row {quoted(units, most=3)} under the header of {path}, as one of units.")
        wanted[first] = False


def _drop_footer(path: PathLike, columns: list[Texts], wanted: Mask, reading: Reading) -> None:
    """Unmark the totals and the notes under the data."""
    for _ in range(_FOOT_ROWS):
        last = len(wanted) - 1 - int(wanted[::-1].argmax())
        if len(columns) < 2 or np.count_nonzero(wanted) < 3:
            return
        row = [(cells[last].as_py() or "").strip() for cells in columns]
        if not (_is_note(row, last, columns, wanted) or _is_totals(path, row, last, columns, wanted, reading)):
            return
        notify(f"Left out the row {quoted(filter(None, row), most=3)} under the data of {path}.")
        wanted[last] = False


def _is_note(row: list[str], last: int, columns: list[Texts], wanted: Mask) -> bool:
    """Tell whether a row is a lone remark: several words, in a column whose other cells are not."""
    if any(row[1:]) or " " not in row[0]:
        return False
    is_remark = len(row) > 2 and (":" in row[0] or row[0].count(" ") > 1)
    phrases = _where(columns[0], pc.match_substring_regex, r"\S \S")[:last]
    return not wanted[last - 1] or (is_remark and phrases.sum() < min(_FOOT_ROWS, last / 4))


def _is_totals(path: PathLike, row: list[str], last: int, columns: list[Texts], wanted: Mask, reading: Reading) -> bool:
    words = [place for place, cell in enumerate(row) if cell and not re.search(r"\d|^-$", cell)]
    titled = len(words) == 1 and bool(_SUMMARY.fullmatch(row[words[0]]))
    if not titled and (words or row[0]):
        return False
    above = wanted & (np.arange(len(wanted)) < last)
    filled = [place for place, cell in enumerate(row) if cell and place not in words]
    if not filled:
        return False
    sums = (_is_sum(row[place], columns[place].cast(pa.string()).filter(above), reading) for place in filled)
    if not titled:
        return all(sums)
    # "Total" can be a label like any other, as against "Partial".
    titles = columns[words[0]].cast(pa.string()).filter(above)
    if row[words[0]] in pc.unique(titles).to_pylist():
        return False
    if not all(row) or any(sums) or matches(titles.drop_null(), r"[^\pL]*").all():
        return True
    notify(f'Kept the last row of {path}, "{row[words[0]]}", since it is not the sum of the rows above.')
    return False


def _is_sum(cell: str, above: Texts, reading: Reading) -> bool:
    texts = pa.array([cell, *(text.strip() for text in above.drop_null().to_pylist())])
    try:
        values = read_numbers("", texts, reading).values
    except DataError:
        return False
    total, parts = values[0], values[1:][np.isfinite(values[1:])]
    return bool(np.count_nonzero(parts) > 2 and np.isclose(total, parts.sum(), rtol=1e-3, atol=0))
