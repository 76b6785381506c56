"""CSV, TSV and their kin, as columns of text. PyArrow parses; the first lines tell it how."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.csv

from arcwise.files.disk import PathLike, format_suffix
from arcwise.files.tables.cells import Reading, Texts, trim, unguard
from arcwise.files.tables.layout import HEAD_ROWS, find_header, table_of
from arcwise.files.tables.numbers import decimal_mark
from arcwise.runtime.errors import DataError, FileError

_HEAD_BYTES = 2**16
_BLOCK_BYTES = 2**22
_QUOTED = rb'"(?:[^"]++|"")*+"'
_SEPARATOR_HINT = re.compile(rb'"?sep=([\t -~])"?[,;]*(?:\r\n?|\n)')

Row = tuple[list[str], int, int]
"""A record's cells, and the offsets of its first byte and of the byte after its last."""


def read_delimited(
    path: PathLike, content: bytes, separator: str | None, header: int | bool | None, reading: Reading
) -> tuple[dict[str, Texts], Reading]:
    """Split UTF-8 text into named columns, and give what it shows of how to read them."""
    content = content.removesuffix(b"\x1a")
    start = 0
    if hint := _SEPARATOR_HINT.match(content):
        separator, start = separator or hint[1].decode(), hint.end()
    separator = separator or _find_separator(path, content)
    content = _without_padding(content, separator)
    quoting = separator != "\t" or _broken_quote(content, separator) is None
    head = _head(content, start, separator, quoting)
    top = find_header(path, [cells for cells, _, _ in head], header)
    names, header_start, header_end = head[top]
    body_start = header_start if header is False else header_end
    sample = [cells for cells, _, _ in head[top + (header is not False) :] if any(cells)]
    # Some programs end every row but the header with a separator.
    if sample and all(len(cells) == len(names) + 1 and not cells[-1].strip() for cells in sample):
        names = [*names, ""]
    columns = _parse(path, content, body_start, len(names), sample, separator, quoting)
    likely = decimal_mark(pa.array(list(itertools.chain.from_iterable(sample)), pa.string()))
    reading = replace(reading, likely_decimal=likely, point_is_usual=separator != ";", guarded=True)
    tidy = unguard(trim(pa.array(names, pa.string()), guarded=True)).to_pylist()
    return table_of(path, None if header is False else tidy, columns, reading), reading


def _records(content: bytes, start: int, separator: str, quoting: bool) -> Iterator[Row]:
    """Split text into rows slowly, but with the positions that neither PyArrow nor the csv module gives."""
    mark = re.escape(separator.encode())
    plain = rb"([^%s\r\n]*+)" % mark
    quoted = rb'(?:"((?:[^"]++|"")*+)")?' if quoting else rb"(?:((?!)))?"
    field = re.compile(quoted + plain + rb"(%s|\r\n?|\n|\Z)" % mark)
    cells: list[str] = []
    for match in field.finditer(content, start):
        if start == len(content):
            return
        cells.append(((match[1] or b"").replace(b'""', b'"') + match[2]).decode(errors="replace"))
        if match[3] != separator.encode():
            yield (cells if cells != [""] else []), start, match.end()
            cells, start = [], match.end()


def _head(content: bytes, start: int, separator: str, quoting: bool = True) -> list[Row]:
    rows: list[Row] = []
    for row in itertools.islice(_records(content, start, separator, quoting), HEAD_ROWS):
        rows.append(row)
        if row[2] > _HEAD_BYTES and len(rows) >= 20:
            break
    return rows


def _find_separator(path: PathLike, content: bytes) -> str:
    """Choose the separator that gives the most rows one and the same number of cells."""
    suffix = format_suffix(path)
    candidates = "\t,;|" if suffix in (".tsv", ".tab") else ",;\t|"
    scores, top = {}, content[: 4 * _HEAD_BYTES]
    for separator in candidates:
        if separator.encode() in content[:_HEAD_BYTES]:
            rows = _head(_without_padding(top, separator), 0, separator)
            lengths = [len(cells) for cells, _, _ in rows if cells] or [1]
            length, times = Counter(lengths).most_common(1)[0]
            # A header without the separator, above rows that only sometimes have it, heads a lone column.
            if length > 1 or lengths[0] > 1:
                scores[separator] = (length > 1, round(times / len(lengths), 2), separator == "\t", length)
    if scores:
        return max(scores, key=scores.__getitem__)
    if suffix == ".txt":
        lengths = [len(cells) for cells, _, _ in _head(_without_padding(content, " "), 0, " ") if cells]
        if len(set(lengths)) == 1:
            return " "
    return candidates[0]


def _without_padding(content: bytes, separator: str) -> bytes:
    """Remove the spaces that would hide a quote from the parser, or that line up columns split by spaces."""
    mark = re.escape(separator.encode())
    inside = rb"[^%s\r\n]" % mark
    if separator == " ":
        return re.sub(rb"(?<!%s)(?:(%s)| ++)| ++(?![^\r\n])" % (inside, _QUOTED), rb"\1", content)
    if b'"' in content and re.search(rb'%s +"[^"]' % mark, content):
        return re.sub(rb"(?<!%s) *+(%s) *+(?!%s)" % (inside, _QUOTED, inside), rb"\1", content)
    return content


def _broken_quote(content: bytes, separator: str) -> int | None:
    """Give the offset of the first quote that opens a cell and does not close it."""
    if b'"' not in content:
        return None
    inside = rb"[^%s\r\n]" % re.escape(separator.encode())
    sound = re.match(rb'(?:[^"]++|(?<=%s)"|%s *+(?!%s))*+' % (inside, _QUOTED, inside), content)
    return sound.end() if sound and sound.end() < len(content) else None


def _parse(
    path: PathLike,
    content: bytes,
    start: int,
    width: int,
    sample: list[list[str]],
    separator: str,
    quoting: bool,
) -> list[Texts]:
    if not width or not re.compile(rb"\S").search(content, start):
        raise DataError(f"{path} has a header but no rows of data.")
    # A dictionary is the quick way to hold labels, and a slow one to hold measurements.
    types = {
        str(place): pa.dictionary(pa.int32(), pa.string())
        if 2 * len({cells[place] for cells in sample if place < len(cells)}) < len(sample)
        else pa.string()
        for place in range(width)
    }
    has_quotes = quoting and b'"' in content

    def parse(block_bytes: int) -> Texts:
        return pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[start:]),
            pyarrow.csv.ReadOptions(column_names=list(types), block_size=block_bytes),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char='"' if quoting else False, newlines_in_values=has_quotes
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=[""], strings_can_be_null=True, check_utf8=False
            ),
        )

    try:
        table = parse(_BLOCK_BYTES)
    except pa.ArrowInvalid:
        _check_quotes(path, content, separator, has_quotes)
        content = _checked_rows(path, content, start, width, separator, quoting)
        try:
            table = parse(min(len(content) + 1, 2**31 - 1))
        except pa.ArrowInvalid as error:
            raise FileError(f"Cannot read {path}: {error}.") from None
    # A quote left open swallows the lines after it without upsetting the parser.
    if has_quotes and (table.num_rows != content.count(b"\n", start) or content[-1:] != b"\n" or _ends_open(table)):
        _check_quotes(path, content, separator, has_quotes)
    return [cells.combine_chunks() if pa.types.is_dictionary(cells.type) else cells for cells in table.columns]


def _ends_open(table: Texts) -> bool:
    return bool(table.num_rows) and (table.columns[-1][-1].as_py() or "").endswith("\n")


def _check_quotes(path: PathLike, content: bytes, separator: str, has_quotes: bool) -> None:
    if has_quotes and (offset := _broken_quote(content, separator)) is not None:
        raise FileError(
            f"On line {_line_at(content, offset)} of {path}, a cell opens with a quote and does not end with "
            'one. Close it, and double any quote inside it ("").'
        )


def _checked_rows(path: PathLike, content: bytes, start: int, width: int, separator: str, quoting: bool) -> bytes:
    """Refuse a row with too few or too many cells. Give the text without such rows as hold nothing."""
    kept = bytearray(content[:start])
    for cells, first, end in _records(content, start, separator, quoting):
        if len(cells) == width:
            kept += content[first:end]
        elif any(cell.strip() for cell in cells):
            plural = "s" * (len(cells) != 1)
            advice = "Quote any cell that holds the separator" if len(cells) > width else "Complete or remove it"
            raise FileError(
                f"Line {_line_at(content, first)} of {path} has {len(cells)} cell{plural} where "
                f"the header has {width}, with {separator!r} as the separator. "
                f"{advice}, or give separator= or header=."
            )
    return bytes(kept + b"\n")


def _line_at(content: bytes, offset: int) -> int:
    return len((content[:offset] + b".").splitlines())
