"""A first look at a table, column by column."""

from typing import Any

import numpy as np
import pandas as pd

from arcwise.files.tables.columns import typed_columns
from arcwise.files.tables.frames import Kinds
from arcwise.model.column import Column, Kind
from arcwise.model.spelling import label_of

_QUANTILES = {"min": 0.0, "25%": 0.25, "median": 0.5, "75%": 0.75, "max": 1.0}
_COMMONEST = 20


def describe(data: Any, *, kinds: Kinds | None = None) -> pd.DataFrame:
    """Give a row for each column: its kind, and how many gaps, distinct values and once-only values it has.

    `distribution` is a dict: the counts of the 20 commonest labels; the quartiles and extremes of numbers
    and dates, with the mean and deviation of numbers; or the quartiles of the lengths of texts.

    >>> describe(pd.DataFrame({"smoke": ["no", "yes", "no", None]})).to_numpy().tolist()
    [['label', 1, 2, 1, {'no': 2, 'yes': 1}]]
    """
    rows = {column.name: _summary(column) for column in typed_columns(data, kinds=kinds)}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("column")


def _summary(column: Column) -> dict[str, Any]:
    values = pd.Series(column.values, copy=False)
    present = values.dropna()
    counts = present.value_counts(sort=False)
    counts = counts[counts > 0]
    distribution: dict[str, Any]
    if column.kind is Kind.LABEL:
        commonest = counts.sort_values(ascending=False, kind="stable").head(_COMMONEST)
        distribution = {label_of(label): int(count) for label, count in commonest.items()}
    elif column.kind is Kind.DATE:
        distribution = {
            key: date.isoformat().removesuffix("T00:00:00") for key, date in _quantiles(present, "lower").items()
        }
    elif column.kind in (Kind.TEXT, Kind.IDENTIFIER):
        lengths = _quantiles(present.astype(str).str.len(), "lower")
        distribution = {f"{key} length": int(length) for key, length in lengths.items()}
    else:
        finite = present[np.isfinite(present)]
        moments = {"mean": finite.mean(), "sd": finite.std()} if len(finite) > 1 else {}
        distribution = {key: float(value) for key, value in (_quantiles(finite, "linear") | moments).items()}
    return {
        "kind": column.kind.value,
        "gaps": len(values) - len(present),
        "distinct": len(counts),
        "once_only": int((counts == 1).sum()),
        "distribution": distribution,
    }


def _quantiles(values: "pd.Series[Any]", interpolation: Any) -> dict[str, Any]:
    if values.empty:
        return {}
    return dict(zip(_QUANTILES, values.quantile(list(_QUANTILES.values()), interpolation), strict=True))
