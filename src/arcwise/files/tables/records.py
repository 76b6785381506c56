"""Formats whose values carry their own types: Parquet and JSON Lines."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from arcwise.files.disk import PathLike, read_bytes
from arcwise.files.tables.frames import check_distinct, from_arrow
from arcwise.runtime.errors import DataError, FileError


def read_parquet(path: PathLike) -> pd.DataFrame:
    """Read a Parquet file. An index that pandas saved under a name is a column like the others."""
    import pyarrow.parquet

    try:
        table = pyarrow.parquet.ParquetFile(pa.BufferReader(read_bytes(path))).read()
    except (pa.ArrowException, OSError, ValueError) as error:
        raise FileError(f"Cannot read {path} as Parquet: {error}") from None
    frame = from_arrow(table)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def read_json_lines(path: PathLike, content: bytes) -> dict[str, Any]:
    """Read a JSON object from each line. A key that a line lacks is a gap; nested values stay JSON text."""
    if content.lstrip().startswith(b"["):
        raise FileError(f"{path} holds a JSON array; JSON Lines has an object on each line, and no brackets.")
    records = [_record(path, number, line) for number, line in enumerate(content.splitlines(), 1) if line.strip()]
    names = dict.fromkeys(name for record in records for name in record)
    if not names:
        raise DataError(f"{path} is empty.")
    return {name: np.array([_flat(record.get(name)) for record in records], dtype=object) for name in names}


def _record(path: PathLike, number: int, line: bytes) -> dict[str, Any]:
    def checked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            check_distinct([name for name, _ in pairs], f"Line {number} of {path}")
        return record

    try:
        record = json.loads(line.decode(), object_pairs_hook=checked)
    except (ValueError, RecursionError) as error:
        raise FileError(f"Line {number} of {path} is not JSON: {getattr(error, 'msg', error)}.") from None
    if not isinstance(record, dict):
        raise FileError(f'Line {number} of {path} must be a JSON object, such as {{"age": 63}}.')
    return record


def _flat(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
