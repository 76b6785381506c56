"""Weka's ARFF: dense and sparse rows, strings, dates and instance weights.

The grammar is that of Weka's own reader. Commas count as white space, % starts a comment, either quote
encloses a word with Java's escapes, and only a bare ? is a gap.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd

from arcwise.files.disk import PathLike
from arcwise.files.tables.frames import check_distinct
from arcwise.files.tables.labels import categorical
from arcwise.model.column import Kind
from arcwise.runtime.errors import DataError, FileError, TooLargeError, quoted

MAX_ARFF_CELLS = 2**28
"""Rows times attributes, which a small sparse file can make huge."""

_TOKEN = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|%.*|[^\0- ,%'"{}]+|[{}'"]""", re.DOTALL)
_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|[0-7]{1,2}|.)", re.DOTALL)
_ESCAPED = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_ISO_PATTERN = "yyyy-MM-dd'T'HH:mm:ss"
_JAVA_FIELD = re.compile(r"'((?:[^']|'')+)'|''|([A-Za-z])\2*|.", re.DOTALL)
# For each letter of SimpleDateFormat, the strptime field by how often the letter is repeated.
_STRPTIME = {
    "y": "YyY", "M": "mmbB", "L": "mmbB", "d": "d", "D": "j", "E": "aaaA", "u": "u", "a": "p",
    "H": "H", "h": "I", "m": "M", "s": "S", "S": "f", "z": "Z", "Z": "z", "X": "z",
}  # fmt: skip


class _SyntaxError(Exception):
    """What is wrong with a line. The reader adds where it is."""


@dataclass
class _Attribute:
    """A declared column, and the cells that rows gave it. A cell that a sparse row omits holds zero."""

    name: str
    type: str
    labels: dict[str, int] = field(default_factory=dict)
    date_format: str = ""
    rows: list[int] = field(default_factory=list)
    values: list[Any] = field(default_factory=list)

    def add(self, row: int, token: str) -> None:
        self.rows.append(row)
        self.values.append(None if token == "?" else self._value(_word(token)))

    def _value(self, word: str) -> object:
        try:
            if self.type == "nominal":
                return self.labels[word]
            if self.type == "date":
                moment = datetime.strptime(word, self.date_format)
                return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            return word if self.type == "string" else float(word)
        except KeyError:
            raise _SyntaxError(f'"{word}" is not among the labels of {self.name}, {quoted(self.labels)}') from None
        except (ValueError, OverflowError, re.error):
            expected = "a date in the declared pattern" if self.type == "date" else "a number"
            raise _SyntaxError(f'{self.name} is "{word}", which is not {expected}') from None

    def array(self, length: int) -> Any:
        if self.type == "nominal":
            codes = np.full(length, 0 if self.labels else -1, np.int32)
            codes[self.rows] = [-1 if code is None else code for code in self.values]
            return categorical(codes, list(self.labels))
        if self.type == "string":
            # Weka gives an omitted string whichever came first in the file, and documents that as a flaw.
            strings = np.full(length, None, object)
            strings[self.rows] = self.values
            return pd.array(strings, dtype="str")
        array = np.zeros(length, "M8[us]" if self.type == "date" else "f8")
        array[self.rows] = np.array(self.values, array.dtype)
        return array


def read_arff(path: PathLike, content: bytes) -> tuple[dict[str, Any], dict[str, Kind]]:
    """Give the columns of an ARFF file, and the kinds that it declares beyond what their arrays show."""
    attributes: list[_Attribute] = []
    weights: list[float | None] = []
    in_data = False
    for number, line in enumerate(content.splitlines(), 1):
        try:
            if not (tokens := _tokens(line.decode())):
                continue
            if in_data:
                weights.append(_add_row(attributes, len(weights), tokens))
            else:
                in_data = _declare(attributes, tokens)
        except _SyntaxError as error:
            raise FileError(f"On line {number} of {path}, {error}.") from None
    if not weights:
        raise DataError(f"{path} has no rows of data." if in_data else f"{path} has no @data line.")
    if len(weights) * len(attributes) > MAX_ARFF_CELLS:
        raise TooLargeError(f"{path} has more than {MAX_ARFF_CELLS:,} cells, counting those that it omits.")
    check_distinct([attribute.name for attribute in attributes], str(path))
    columns = {attribute.name: attribute.array(len(weights)) for attribute in attributes}
    kinds = {attribute.name: Kind.TEXT for attribute in attributes if attribute.type == "string"}
    if any(weight is not None for weight in weights):
        name = "weight"
        while name in columns:
            name = f"instance {name}"
        columns[name] = np.array([1.0 if weight is None else weight for weight in weights])
        kinds[name] = Kind.WEIGHT
    return columns, kinds


def _tokens(line: str) -> list[str]:
    tokens: list[str] = []
    for match in _TOKEN.finditer(line):
        if match[0] in ("'", '"'):
            raise _SyntaxError("a quote is not closed")
        if match[0][0] != "%":
            tokens.append(match[0])
    return tokens


def _word(token: str) -> str:
    if token in ("{", "}"):
        raise _SyntaxError(f"there is a {token} where a value belongs")
    return _ESCAPE.sub(_unescaped, token[1:-1]) if token[0] in "'\"" else token


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 8)) if match[1][0] in "01234567" else _ESCAPED.get(match[1], match[1])


def _declare(attributes: list[_Attribute], tokens: list[str]) -> bool:
    """Take in a line of the header, and tell whether it was the last."""
    keyword = tokens[0].lower()
    if keyword == "@attribute" and len(tokens) >= 3:
        attributes.append(_attribute(_word(tokens[1]), tokens[2].lower(), tokens[3:]))
    elif keyword != "@relation" and not (keyword == "@data" and attributes and len(tokens) == 1):
        raise _SyntaxError(
            f'"{tokens[0]}" begins no valid line; expected @attribute with a name and a type, then @data'
        )
    return keyword == "@data"


def _attribute(name: str, declared: str, rest: list[str]) -> _Attribute:
    if declared == "{":
        if "}" not in rest:
            raise _SyntaxError(f"the labels of {name} lack their closing }}")
        labels = [_word(token) for token in rest[: rest.index("}")]]
        if len(set(labels)) < len(labels):
            raise _SyntaxError(f"{name} declares a label twice")
        return _Attribute(name, "nominal", {label: code for code, label in enumerate(labels)})
    if declared == "date":
        pattern = _word(rest[0]) if rest and rest[0] != "{" else _ISO_PATTERN
        return _Attribute(name, "date", date_format="".join(_strptime_fields(pattern)))
    if declared == "relational":
        raise _SyntaxError(
            f'"{name}" is a relational attribute, a table inside each row, which a flat table cannot hold. '
            "Flatten the file first, as Weka's MultiInstanceToPropositional filter does"
        )
    if declared not in ("numeric", "real", "integer", "string"):
        raise _SyntaxError(f'{name} has the type "{declared}"; expected numeric, string, date or {{labels}}')
    return _Attribute(name, declared)


def _strptime_fields(pattern: str) -> Iterator[str]:
    for match in _JAVA_FIELD.finditer(pattern):
        if match[2] is None:
            yield (match[1] or match[0]).replace("''", "'").replace("%", "%%")
        elif fields := _STRPTIME.get(match[2]):
            yield "%" + fields[min(len(match[0]), len(fields)) - 1]
        else:
            raise _SyntaxError(f'the date pattern "{pattern}" has the field {match[0]}, which is not supported')


def _add_row(attributes: list[_Attribute], row: int, tokens: list[str]) -> float | None:
    """Hand a row's cells to their attributes, and give its weight if it has one."""
    weight = None
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        try:
            weight, tokens = float(tokens[-2]), tokens[:-3]
        except ValueError:
            raise _SyntaxError(f'the weight "{tokens[-2]}" is not a number') from None
    if tokens[0] == "{":
        _add_sparse_row(attributes, row, tokens)
    elif len(tokens) != len(attributes):
        raise _SyntaxError(f"there are {len(tokens)} values for {len(attributes)} attributes")
    else:
        for attribute, token in zip(attributes, tokens, strict=True):
            attribute.add(row, token)
    return weight


def _add_sparse_row(attributes: list[_Attribute], row: int, tokens: list[str]) -> None:
    if tokens[-1] != "}" or len(tokens) % 2:
        raise _SyntaxError("a sparse row must be pairs of an index and a value, between braces")
    previous = -1
    for index, token in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not (index.isdecimal() and len(index) < 10 and previous < int(index) < len(attributes)):
            raise _SyntaxError(f'the index "{index}" is out of place; indices rise from 0 to {len(attributes) - 1}')
        previous = int(index)
        attributes[previous].add(row, token)
