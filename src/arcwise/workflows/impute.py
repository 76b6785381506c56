"""Fills the gaps of a table with what a network expects there."""

import os
from typing import Any

import numpy as np
import pandas as pd

from arcwise.files.tables.cells import GAP_MARK, Reading
from arcwise.files.tables.columns import any_frame
from arcwise.files.tables.frames import arrays_of
from arcwise.inference.rows import RowEngine
from arcwise.model.dataset import GAP
from arcwise.model.network import Network
from arcwise.model.spelling import label_of
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Bools, Floats
from arcwise.runtime.errors import DataError
from arcwise.runtime.notices import notify
from arcwise.stats.matching import encode_column, encode_for, match_columns
from arcwise.stats.row_reading import as_rows


def impute(data: Any, net: Network | None = None, *, seed: int = 0) -> pd.DataFrame:
    """Give a copy of a table with its gaps filled. Every other cell stays as it is.

    The labels of a row get their most probable joint states, and each number its posterior median (the mean, if
    it is Gaussian). Without a network, one is learned from the table. The two may be given in either order.
    """
    if isinstance(data, Network):
        data, net = net, data
    rows = as_rows(any_frame(data) if isinstance(data, str | os.PathLike) else data)
    if net is None:
        from arcwise.workflows.learn import learn

        net = learn(rows.frame, seed=seed)
    engine, result = RowEngine(net), rows.frame.copy()
    places = match_columns(net.dag.nodes, result)
    dataset = encode_for(engine.variables, rows, optional=engine.hidden)
    best, arrays, filled = engine.most_probable(dataset), list(arrays_of(rows.frame)), 0
    for name, place in places.items():
        variable, number, column = net.variable(name), dataset.number_of[name], rows.frame.iloc[:, place]
        gaps = _empty_cells(variable, column, dataset.codes[number] == GAP)
        if not gaps.any():
            continue
        codes, numbers, _ = encode_column(variable, arrays[place], rows.reading)
        holds_intervals = (codes != GAP).any() and np.isnan(numbers).all()
        if variable.continuous or (variable.cuts is not None and not holds_intervals):
            posteriors = engine.predict(dataset.take(np.flatnonzero(gaps)), name)
            values = posteriors[:, 0] if variable.continuous else _medians(variable, posteriors, codes, numbers)
            column = _with_numbers(variable, column, gaps, values, rows.reading)
        else:
            column = _with_labels(variable, column, gaps, codes, best.codes[number, gaps])
        result.isetitem(place, column.array)
        filled += int(gaps.sum())
    notify(f"Filled {filled:,} of the table's cells. They are estimates; do not count them as observations.")
    return result


def _empty_cells(variable: Variable, column: "pd.Series[Any]", unobserved: Bools) -> Bools:
    """A label that the network does not know is no evidence, but neither is it a gap to write over."""
    if column.dtype.kind in "biufmM":
        return unobserved & column.isna().to_numpy()
    cells = column[unobserved]
    marks = rf"\s*(?:{GAP_MARK})?\s*" if variable.continuous or variable.cuts is not None else r"\s*"
    gaps = unobserved.copy()
    gaps[unobserved] = cells.isna().to_numpy() | cells.astype(object).astype("str").str.fullmatch(marks).to_numpy(bool)
    return gaps


def _medians(variable: Variable, posteriors: Floats, codes: Any, numbers: Floats) -> Floats:
    """Find the interval that holds each posterior's median, and there the same quantile of the column's numbers."""
    above = posteriors.cumsum(axis=1)
    rows, intervals = np.arange(len(above)), (above >= 0.5).argmax(axis=1)
    shares = np.clip(1 - (above[rows, intervals] - 0.5) / posteriors[rows, intervals], 0, 1)
    values = np.empty(len(rows))
    for interval in np.unique(intervals).tolist():
        seen, here = numbers[(codes == interval) & np.isfinite(numbers)], intervals == interval
        values[here] = np.quantile(seen, shares[here], method="nearest") if len(seen) else _inside(variable, interval)
    return values


def _inside(variable: Variable, interval: int) -> float:
    """Give a number in an interval of which the table shows none."""
    cuts = variable.cuts
    if not cuts:
        raise DataError(f'Neither the table nor the network has a number for "{variable.name}" to go by.')
    if interval == 0:
        return cuts[0]
    if interval < len(cuts):
        return (cuts[interval - 1] + cuts[interval]) / 2
    step = cuts[-1] - cuts[-2] if len(cuts) > 1 else abs(cuts[0]) / 10 or 1.0
    return cuts[-1] + step / 2


def _with_numbers(variable: Variable, column: Any, gaps: Bools, values: Floats, reading: Reading) -> Any:
    fill: Any = values
    if variable.dated:
        fill = pd.to_datetime(values.round(), unit="s")
        zone = getattr(column.dtype, "tz", None)
        fill = fill if zone is None else fill.tz_localize("UTC").tz_convert(zone)
    if gaps.all():
        return pd.Series(fill)
    if column.dtype.kind == "m":
        fill = pd.to_timedelta(values, unit="s").as_unit(column.dt.unit)
    elif column.dtype.kind in "iuf":
        fill = pd.array(np.ceil(values) if column.dtype.kind != "f" else values).astype(column.dtype)
    elif column.dtype.kind != "M" and pd.api.types.infer_dtype(column.astype(object)) == "string":
        mark = reading.decimal or reading.likely_decimal or "."
        fill = fill.astype("str") if variable.dated else [label_of(value).replace(".", mark) for value in values]
    return _written(column, gaps, fill)


def _with_labels(variable: Variable, column: Any, gaps: Bools, codes: Any, states: Any) -> Any:
    """Write each state as the column already spells it: 3.0 among floats, "3" among texts."""
    spellings = np.array(variable.states, object)
    if column.dtype.kind in "iuf" and None not in (numbers := [variable.number(state) for state in variable.states]):
        spellings[:] = numbers
    if isinstance(column.dtype, pd.CategoricalDtype):
        for category in column.cat.categories:
            if (state := variable.find(category)) is not None:
                spellings[state] = category
    seen, firsts = np.unique(codes, return_index=True)
    spellings[seen[seen != GAP]] = column.iloc[firsts[seen != GAP]].tolist()
    return _written(column, gaps, spellings[states].tolist())


def _written(column: Any, gaps: Bools, fill: Any) -> Any:
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.cat.add_categories([each for each in dict.fromkeys(fill) if each not in column.cat.categories])
    column = column.copy()
    try:
        column.iloc[np.flatnonzero(gaps)] = fill
    except (TypeError, ValueError):
        column = column.astype(object)
        column.iloc[np.flatnonzero(gaps)] = fill
    return column
