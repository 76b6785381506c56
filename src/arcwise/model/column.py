"""A table's column once its kind is known, and before it is encoded."""

from enum import StrEnum
from typing import Any, NamedTuple


class Kind(StrEnum):
    """What a column holds, which decides how it is learned from."""

    LABEL = "label"
    NUMBER = "number"
    DATE = "date"
    TEXT = "text"
    IDENTIFIER = "identifier"
    WEIGHT = "weight"


class Column(NamedTuple):
    """A typed column.

    `values` is a pandas Categorical for labels (its categories, spelled by `label_of`, are the states,
    seen or not), a float64 array with NaN gaps for numbers and weights, a datetime64 array with NaT
    gaps for dates, and a pandas array for text and identifiers.
    """

    name: str
    kind: Kind
    values: Any
