"""Cuts a table's numbers and dates into intervals, by the method that the user chose."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arcwise.model.column import Column, Kind
from arcwise.model.dataset import GAP
from arcwise.model.variable import Variable, check_state_count
from arcwise.runtime.arrays import Codes, Floats
from arcwise.runtime.errors import OptionError, check_choice, check_number
from arcwise.runtime.tasks import run_tasks
from arcwise.stats.intervals import default_bins, distinct_values, quantile_cuts, width_cuts

METHODS = ("quantile", "width")

_THREADED_ROWS = 20_000
_FEW_CUTS = 16
_DAY = 86_400.0


def cut_columns(
    to_cut: Sequence[Column],
    columns: Sequence[Column],
    method: str,
    bins: int | None,
    given: Mapping[str, Sequence[Any]],
    target: Column | None,
    weights: Floats | None,
) -> dict[str, list[float]]:
    """Give the cut points of each column in `to_cut`, which are among the table's `columns`."""
    check_choice("discretise", method, METHODS)
    if bins is not None:
        check_number("bins", bins, least=2, whole=True)
        check_state_count("With this many bins, a variable", bins)
    cuts = {column.name: _given_cuts(column, given[column.name]) for column in columns if column.name in given}
    rest = [column for column in to_cut if column.name not in cuts]
    if not rest:
        return cuts
    rows = len(rest[0].values)
    count = bins or default_bins(rows if weights is None else weights.sum())

    def cut(column: Column) -> list[float]:
        distinct, cases = distinct_values(numbers_of(column), weights)
        unit = _DAY if column.kind is Kind.DATE and not (distinct % _DAY).any() else 1.0
        points = (
            width_cuts(distinct / unit, count) if method == "width" else quantile_cuts(distinct / unit, cases, count)
        )
        return sorted({(np.floor(point) if unit == _DAY else point) * unit for point in points})

    found = run_tasks(cut, rest, "Cutting numbers") if rows > _THREADED_ROWS else map(cut, rest)
    return cuts | dict(zip((column.name for column in rest), found, strict=True))


def numbers_of(column: Column) -> Floats:
    """Give a column of numbers as it is, and one of dates in seconds since 1970. Gaps are NaN."""
    values: Floats = column.values
    return (column.values - np.datetime64(0, "s")) / np.timedelta64(1, "s") if column.kind is Kind.DATE else values


def interval_codes(values: Floats, cuts: Sequence[float]) -> Codes:
    """Give the interval that each number falls in."""
    if len(cuts) > _FEW_CUTS:
        codes = np.searchsorted(cuts, values).astype(np.int16)
    else:
        codes = np.zeros(len(values), np.int16)
        for cut in cuts:
            codes += values > cut
    codes[np.isnan(values)] = GAP
    return codes


def _given_cuts(column: Column, points: Sequence[Any]) -> list[float]:
    if column.kind not in (Kind.NUMBER, Kind.DATE):
        raise OptionError(f'Cut points need a column of numbers or dates, but "{column.name}" is not one.')
    scale = Variable(column.name, dated=column.kind is Kind.DATE)
    cuts = set()
    for point in np.atleast_1d(np.asarray(points, object)):
        number = scale.number(point)
        if number is None:
            raise OptionError(f'The cut point "{point}" of "{column.name}" is not a {column.kind}.')
        cuts.add(number)
    return sorted(cuts - {-np.inf, np.inf})
