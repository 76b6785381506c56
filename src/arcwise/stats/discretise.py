"""Cuts a table's numbers and dates into intervals, by the method that the user chose."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from arcwise.model.column import Column, Kind
from arcwise.model.dataset import GAP
from arcwise.model.variable import Variable, check_state_count
from arcwise.runtime.arrays import Codes, Floats
from arcwise.runtime.errors import OptionError, check_choice, check_number, quoted
from arcwise.runtime.notices import notify
from arcwise.runtime.tasks import run_tasks
from arcwise.stats.hartemink import starting_bins, surviving_cuts
from arcwise.stats.intervals import default_bins, distinct_values, quantile_cuts, width_cuts
from arcwise.stats.mdl import mdl_cuts

METHODS = ("quantile", "width", "hartemink", "mdl")

_THREADED_ROWS = 20_000
_FEW_CUTS = 16
_TIME_UNITS = (86_400.0, 3_600.0, 60.0, 1.0)


def check_cutting(method: str, bins: int | None, target: str | None) -> None:
    """Refuse options that are out of range, or do not go together."""
    check_choice("discretise", method, METHODS)
    if bins is not None:
        check_number("bins", bins, least=2, whole=True)
        check_state_count("With this many bins, a variable", bins)
    if method == "mdl" and target is None:
        raise OptionError('discretise="mdl" cuts for a column of labels; name it with target="COLUMN".')
    if method == "mdl" and bins is not None:
        raise OptionError('discretise="mdl" chooses the number of intervals itself, so it takes no bins.')
    if method != "mdl" and target is not None:
        raise OptionError(f'A target goes only with discretise="mdl", not with "{method}".')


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
    cuts = {column.name: _given_cuts(column, given[column.name]) for column in columns if column.name in given}
    if target is not None and target.kind is not Kind.LABEL:
        raise OptionError(
            f'The target "{target.name}" must hold labels. If it does, say so with kinds={{"{target.name}": "label"}}.'
        )
    rest = sorted((column for column in to_cut if column.name not in cuts), key=lambda column: column.name)
    if not rest:
        return cuts
    count = bins or default_bins(len(rest[0].values) if weights is None else weights.sum())
    if target is not None:
        found = _cut_each(rest, lambda values: mdl_cuts(values, target.values.codes, weights))
        if uncut := [name for name, points in found.items() if not points]:
            notify(f'No cut of {quoted(uncut)} tells enough about "{target.name}", which leaves a single state.')
    elif method == "width":
        found = _cut_each(rest, lambda values: width_cuts(distinct_values(values, weights)[0], count))
    else:
        first = starting_bins(count) if method == "hartemink" else count
        found = _cut_each(rest, lambda values: quantile_cuts(*distinct_values(values, weights), first))
        if method == "hartemink":
            found = _joined(found, cuts, columns, count, weights)
    return cuts | found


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


def _cut_each(columns: list[Column], find: Callable[[Floats], list[float]]) -> dict[str, list[float]]:
    def cut(column: Column) -> list[float]:
        values = numbers_of(column)
        points = find(values)
        return sorted({_round_time(point, values) for point in points}) if column.kind is Kind.DATE else points

    found = run_tasks(cut, columns, "Cutting numbers") if len(columns[0].values) > _THREADED_ROWS else map(cut, columns)
    return dict(zip((column.name for column in columns), found, strict=True))


def _round_time(point: float, seconds: Floats) -> float:
    """Move a cut to a midnight, or else a whole hour, minute or second, if no row changes sides."""
    low, high = seconds[seconds <= point].max(initial=-np.inf), seconds[seconds > point].min(initial=np.inf)
    nearby = (float((point // unit + step) * unit) for unit in _TIME_UNITS for step in (0, 1))
    return next((time for time in nearby if low <= time < high), point)


def _joined(
    narrow: dict[str, list[float]],
    fixed: dict[str, list[float]],
    columns: Sequence[Column],
    bins: int,
    weights: Floats | None,
) -> dict[str, list[float]]:
    """Join narrow intervals by Hartemink's method. Labels and columns with fixed cuts take part as they are."""
    by_name, cuts = {column.name: column for column in columns}, narrow | dict(sorted(fixed.items()))
    labels = [by_name[name].values for name in sorted(by_name) if by_name[name].kind is Kind.LABEL]
    codes = [interval_codes(numbers_of(by_name[name]), points) for name, points in cuts.items()]
    sizes = [len(points) + 1 for points in cuts.values()] + [len(values.categories) for values in labels]
    codes += [values.codes.astype(np.int16) for values in labels]
    kept = surviving_cuts(codes, sizes, len(narrow), bins, weights)
    return {name: [narrow[name][at] for at in places] for name, places in zip(narrow, kept, strict=True)}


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
