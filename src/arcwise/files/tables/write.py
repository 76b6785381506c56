"""Writing a table as CSV, TSV, Parquet or JSON Lines."""

import json
from collections.abc import Callable, Iterator
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from arcwise.files.disk import PathLike, format_suffix, replacing
from arcwise.files.tables.cells import GAP_MARK, Texts, guard, matches
from arcwise.files.tables.columns import any_frame
from arcwise.files.tables.conversion import as_texts
from arcwise.files.tables.frames import arrays_of, check_distinct
from arcwise.files.tables.read import JSON_LINES, PARQUET, check_separator
from arcwise.model.spelling import label_of
from arcwise.runtime.errors import DataError, FileError, quoted

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t"}
_BATCH_CELLS = 2**20
_TEXT = pa.large_string()

_Speller = Callable[[Texts], Texts]


def write_table(frame: object, path: PathLike) -> None:
    """Write a table, without its index, in the format of the path's suffix; ".gz" after that zips it.

    In CSV and TSV, text that a spreadsheet would run as a formula gets an apostrophe in front, which
    `read_table` takes off again.
    """
    suffix = check_table_suffix(path)
    table = _named(frame)
    with replacing(path) as file:
        if suffix in PARQUET:
            _write_parquet(table, file)
        else:
            for chunk in _json_lines(table) if suffix in JSON_LINES else _delimited(table, _SEPARATORS[suffix]):
                file.write(chunk)


def check_table_suffix(path: PathLike) -> str:
    """Refuse a name that `write_table` would refuse, and give the suffix of any other."""
    suffix, suffixes = format_suffix(path), (*_SEPARATORS, *PARQUET, *JSON_LINES)
    if suffix not in suffixes:
        raise FileError(f"Cannot write a table as {path}; the name must end in {quoted(suffixes)}.")
    return suffix


def table_text(frame: object, separator: str = ",") -> str:
    """Give a table as the text of a CSV file.

    >>> table_text(pd.DataFrame({"dose": [1.0, -2.5], "note": ["a, b", "=1+1"]})).splitlines()
    ['dose,note', '1,"a, b"', "-2.5,'=1+1"]
    """
    check_separator(separator)
    return b"".join(_delimited(_named(frame), separator)).decode()


def _named(data: object) -> pd.DataFrame:
    frame = any_frame(data)
    names = [label_of(name) for name in frame.columns]
    if not names:
        raise DataError("The table has no columns.")
    check_distinct(names, "The table")
    return frame.set_axis(names, axis="columns")


def _write_parquet(frame: pd.DataFrame, file: IO[bytes]) -> None:
    import pyarrow.parquet

    # Parquet gives a dictionary back as such only if it holds text.
    for name in frame.select_dtypes("category"):
        frame[name] = frame[name].cat.rename_categories(label_of)
    try:
        table = pa.Table.from_pandas(frame, preserve_index=False)
        pyarrow.parquet.write_table(table, file)
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise DataError(f"The table cannot be stored as Parquet: {error}.") from None


def _delimited(frame: pd.DataFrame, separator: str) -> Iterator[bytes]:
    # Any of the usual separators is quoted, so that a reader who has to guess is not misled.
    special = rf'(?s).*["\r\n,;\t|\x1a\x{{feff}}\x{{{ord(separator):x}}}].*'

    def enclose(texts: Texts) -> Texts:
        needed = matches(texts, special)
        if not needed.any():
            return texts
        return pc.if_else(needed, _joined('"', pc.replace_substring(texts, '"', '""'), '"'), texts)

    def spell(texts: Texts) -> Texts:
        # Among numbers, a label such as NA would be read as a gap.
        marks = matches(texts, GAP_MARK)
        return enclose(guard(texts, gap_marks=bool(marks.any() and matches(texts, r"\W*\d.*").any())))

    header = enclose(guard(pa.array(frame.columns.tolist(), _TEXT))).to_pylist()
    yield (separator.join(header) + "\n").encode()
    bare = enclose if separator in "0123456789.:+- einf" else lambda texts: texts
    columns = [_spelled(values, spell, bare, bare) for values in arrays_of(frame)]
    yield from _lines(columns, separator, gap='""' if len(columns) == 1 else "")


def _json_lines(frame: pd.DataFrame) -> Iterator[bytes]:
    def spell(texts: Texts) -> Texts:
        return pa.array([text if text is None else _json(text) for text in texts.to_pylist()], _TEXT)

    def spell_number(texts: Texts) -> Texts:
        return pc.replace_substring(texts, "inf", "1e999")

    columns = []
    for name, values in zip(frame.columns, arrays_of(frame), strict=True):
        is_flag = values.dtype.kind == "b"
        cells = _spelled(values, pc.ascii_lower if is_flag else spell, spell_number, spell)
        columns.append((f"{_json(name)}:", cells))
    yield from _lines([cells for _, cells in columns], ",", gap="null", keys=[key for key, _ in columns])


def _json(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _spelled(values: Any, words: _Speller, numbers: _Speller, dates: _Speller) -> Texts:
    """Give a column's cells as they stand in the file, with nulls for gaps. Each label is spelled once."""
    if isinstance(values, pd.Categorical):
        labels = words(pa.array([label_of(label) for label in values.categories], _TEXT))
        gaps = values.codes < 0
        return pa.DictionaryArray.from_arrays(values.codes, labels, mask=gaps if gaps.any() else None)
    if values.dtype.kind in "iuf" and not isinstance(values.dtype, pd.SparseDtype):
        return numbers(pa.array(values, from_pandas=True).cast(_TEXT))
    if values.dtype.kind == "M":
        return dates(pa.array(pd.DatetimeIndex(values).astype("str")).cast(_TEXT))
    return words(as_texts(values).cast(_TEXT))


def _lines(columns: list[Texts], separator: str, *, gap: str, keys: list[str] | None = None) -> Iterator[bytes]:
    """Join cells into lines, a batch of rows at a time. With keys, a line is a JSON object."""
    step = max(1, _BATCH_CELLS // len(columns))
    for start in range(0, len(columns[0]), step):
        cells = [column[start : start + step].cast(_TEXT).fill_null(gap) for column in columns]
        if keys:
            cells = [_joined(key, texts) for key, texts in zip(keys, cells, strict=True)]
        lines = pc.binary_join_element_wise(*cells, pa.scalar(separator, _TEXT))
        lines = _joined("{", lines, "}\n") if keys else _joined(lines, "\n")
        for chunk in lines.chunks if isinstance(lines, pa.ChunkedArray) else [lines]:
            _, offsets, text = chunk.buffers()
            ends = np.frombuffer(offsets, np.int64)[chunk.offset :]
            yield text[ends[0] : ends[len(chunk)]].to_pybytes()


def _joined(*parts: Texts | str) -> Texts:
    typed = [pa.scalar(part, _TEXT) if isinstance(part, str) else part for part in (*parts, "")]
    return pc.binary_join_element_wise(*typed)
