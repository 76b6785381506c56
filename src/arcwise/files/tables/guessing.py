"""The rules that tell labels, numbers, free text and identifiers apart. None looks at the order of rows."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from arcwise.files.tables.cells import Cells
from arcwise.model.column import Kind
from arcwise.runtime.limits import MAX_STATES

MAX_INTEGER_LABELS = 10
"""Distinct integers in a column that still holds labels."""

_NEARLY_UNIQUE = 0.9
_FEW_LABELS = 20
_MANY_LABELS = 100
_PHRASE_WORDS = 3
_SENTENCE_WORDS = 6
_LONGEST_RUN_OF_YEARS = 300
_HEAD_ROWS = 256
_ID_WORDS = frozenset({"id", "identifier", "uuid", "guid", "mrn", "rowid", "pmid"})
_ID_NAMES = re.compile(
    r"(?:row|record|case|serial|subject|patient|sample|customer|user) ?(?:no|nr|num|number|id)"
    r"|index|row|no|nr|unnamed 0"
)


def is_id_name(name: str) -> bool:
    """Tell whether a column's name says that it identifies rows.

    >>> [is_id_name(name) for name in ("SUBJECT_ID", "patientId", "Case no.", "uric acid", "NO")]
    [True, True, True, False, False]
    """
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    is_nitric_oxide = name == "NO"
    named = not _ID_WORDS.isdisjoint(words[:1] + words[-1:]) or _ID_NAMES.fullmatch(" ".join(words))
    return bool(named) and not is_nitric_oxide


def may_be_day_counts(name: str, numbers: NDArray[np.float64]) -> bool:
    """Tell whether numbers look like dates that lost their format in a spreadsheet (1954 to 2064)."""
    named = re.search(r"(?i)(?<![a-z])(?:date|datum|dob|born)|date$", name)
    return bool(named) and not ((numbers < 20_000) | (numbers > 60_000)).any()


def are_whole(numbers: NDArray[Any]) -> bool:
    """Tell whether all the numbers, gaps aside, are integers."""
    if numbers.dtype.kind != "f":
        return True
    parts = (numbers[:_HEAD_ROWS], numbers)
    return not any((np.floor(part) < part).any() or np.isinf(part).any() for part in parts)


def are_few_integers(numbers: NDArray[Any]) -> bool:
    """Tell whether the numbers, gaps aside, are few enough integers to be labels."""
    if numbers.dtype.kind != "f" and int(numbers.max()) - int(numbers.min()) < MAX_INTEGER_LABELS:
        return True
    parts = (numbers[:_HEAD_ROWS], numbers)
    return are_whole(numbers) and all(_count_distinct(part) <= MAX_INTEGER_LABELS for part in parts)


def kind_of_numbers(name: str, numbers: NDArray[Any]) -> Kind:
    """Guess the kind of a column of numbers, with NaN for its gaps."""
    if not are_whole(numbers):
        return Kind.NUMBER
    if is_id_name(name):
        distinct, filled = _count_distinct(numbers), np.count_nonzero(~np.isnan(numbers))
        if distinct > 2 and distinct >= _NEARLY_UNIQUE * filled:
            return Kind.IDENTIFIER
    if are_few_integers(numbers):
        return Kind.LABEL
    return Kind.IDENTIFIER if _counts_rows(numbers) else Kind.NUMBER


def kind_of_words(name: str, cells: Cells) -> Kind:
    """Guess the kind of a column that holds neither numbers nor dates."""
    distinct = len(cells.spellings)
    if distinct <= 2:
        return Kind.LABEL
    share = distinct / np.count_nonzero(cells.codes >= 0)
    if share >= _NEARLY_UNIQUE and is_id_name(name):
        return Kind.IDENTIFIER
    if share < _NEARLY_UNIQUE and distinct <= _FEW_LABELS:
        return Kind.LABEL
    words = _mean_words(cells)
    if words >= _SENTENCE_WORDS and (share > 0.5 or distinct > _MANY_LABELS):
        return Kind.TEXT
    scattered = share >= _NEARLY_UNIQUE or (share > 0.5 and distinct > _MANY_LABELS)
    if distinct > MAX_STATES or (distinct > _FEW_LABELS and scattered):
        return Kind.TEXT if words >= _PHRASE_WORDS else Kind.IDENTIFIER
    return Kind.LABEL


def _count_distinct(numbers: NDArray[Any]) -> int:
    return int(np.count_nonzero(~np.isnan(pd.unique(numbers))))


def _counts_rows(numbers: NDArray[Any]) -> bool:
    """Tell whether integers are an unbroken run, as a counter's are. A short run of years is a number."""
    low, rows = float(numbers.min()), len(numbers)
    is_run = float(numbers.max()) - low + 1 == rows and _count_distinct(numbers) == rows
    return is_run and (low in (0, 1) or rows > _LONGEST_RUN_OF_YEARS)


def _mean_words(cells: Cells) -> float:
    return 1 + float(pc.mean(pc.count_substring(cells.spellings, " ")).as_py())
