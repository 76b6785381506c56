"""Cells as text: their distinct spellings, the marks that mean a gap, and the guard against formulas."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from arcwise.runtime.notices import notify

Texts = Any
"""An Arrow array of strings. PyArrow ships no type annotations."""

Mask = NDArray[np.bool_]

GAP_MARK = (
    r"(?i:n/?a|n\.a\.?|n\.?d\.?|[+-]?nan|nat|<na>|null|none|nil|missing|unknown|not available|\\n"
    r"|\?+|[-–—]+|\.+|#[^ !?]+[!?]|#n/?[av]|#{3,}|err:\d+)"
)
"""What people and spreadsheets put where a number or a date is missing. Among words it is a label."""

# A spreadsheet takes the first for a formula (OWASP, "CSV injection"); reading would trim the others.
_FRAGILE = r"[=+\-@].*|[\s\pZ].*|.*[\s\pZ]"
_GUARDED = rf"(?s)'+(?:{_FRAGILE}|{GAP_MARK})"
_NEGATIVE_NUMBER = r"-(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"


@dataclass(frozen=True)
class Reading:
    """How a table's text is to be understood.

    `decimal`, `day_first` and `gaps` are the user's word. `likely_decimal` is what the rest of the table
    suggests, if anything. With `guarded`, an apostrophe in front may be a guard against formulas.
    """

    decimal: str | None = None
    day_first: bool | None = None
    gaps: tuple[str, ...] = ()
    likely_decimal: str | None = None
    point_is_usual: bool = True
    guarded: bool = False
    keep_empty_rows: bool = False
    tell: Callable[[str], None] = notify


class Cells(NamedTuple):
    """A column as trimmed spellings, none of them empty, and each row's position in them (-1 in a gap)."""

    spellings: Texts
    codes: NDArray[np.signedinteger]

    @classmethod
    def of(cls, column: Texts, reading: Reading) -> "Cells":
        """Gather a column of strings, or a dictionary of them with no unused entry."""
        encoded = column if pa.types.is_dictionary(column.type) else pc.dictionary_encode(column)
        if isinstance(encoded, pa.ChunkedArray):
            encoded = encoded.combine_chunks()
        raw = encoded.dictionary
        codes = (encoded.indices.fill_null(-1) if encoded.null_count else encoded.indices).to_numpy()
        tidy = trim(raw, guarded=reading.guarded)
        empty = pc.is_in(tidy, pa.array(["", *reading.gaps], tidy.type))
        if not empty.true_count and tidy.equals(raw):
            return cls(raw, codes)
        merged = pc.dictionary_encode(pc.if_else(empty, pa.scalar(None, tidy.type), tidy))
        return cls(merged.dictionary, cls(raw, codes).spread(merged.indices.fill_null(-1).to_numpy(), -1))

    def spread(self, per_spelling: NDArray[Any], gap: Any) -> NDArray[Any]:
        """Give each row the value of its spelling."""
        return np.append(per_spelling, np.array([gap], per_spelling.dtype)).take(self.codes)

    def counts(self) -> NDArray[np.intp]:
        """Count the rows of each spelling."""
        return np.bincount(self.codes + 1, minlength=len(self.spellings) + 1)[1:]

    def listed(self, which: Mask) -> list[str]:
        """Give some of the spellings, sorted."""
        return sorted(self.spellings.filter(which).to_pylist())


def matches(texts: Texts, pattern: str) -> Mask:
    """Tell which texts match an RE2 pattern from end to end.

    Arrow compiles the pattern at every call, and a class as large as all letters takes milliseconds.
    """
    found = pc.match_substring_regex(texts, f"^(?:{pattern})$")
    return np.asarray(found.fill_null(False) if found.null_count else found, dtype=bool)


def trim(texts: Texts, *, guarded: bool) -> Texts:
    """Take the white space from around each text, unless a guard shows that it is meant."""
    tidy = pc.utf8_trim_whitespace(texts)
    if guarded and _has_apostrophe(texts):
        return pc.if_else(matches(texts, _GUARDED), texts, tidy)
    return tidy


def guard(texts: Texts, *, gap_marks: bool = False) -> Texts:
    """Put an apostrophe before each text that would turn into a formula or be changed by reading.

    >>> guard(pa.array(["=1+1", "-2.5", "'=1+1", "'tis"])).to_pylist()
    ["'=1+1", '-2.5', "''=1+1", "'tis"]
    """
    at_risk = f"(?s){_FRAGILE}|{_GUARDED}" + (f"|{GAP_MARK}" if gap_marks else "")
    needed = matches(texts, at_risk) & ~matches(texts, _NEGATIVE_NUMBER)
    return pc.if_else(needed, pc.utf8_replace_slice(texts, 0, 0, "'"), texts) if needed.any() else texts


def unguard(texts: Texts) -> Texts:
    """Undo `guard`."""
    if not _has_apostrophe(texts):
        return texts
    return pc.if_else(matches(texts, _GUARDED), pc.utf8_replace_slice(texts, 0, 1, ""), texts)


def _has_apostrophe(texts: Texts) -> bool:
    return bool(pc.any(pc.starts_with(texts, "'")).as_py())
