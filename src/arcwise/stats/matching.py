"""Encodes new rows to the variables that a network already has."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from arcwise.files.tables.cells import GAP_MARK, Cells, Reading, matches
from arcwise.files.tables.conversion import as_texts, convert
from arcwise.files.tables.dates import read_dates
from arcwise.files.tables.frames import arrays_of, check_distinct
from arcwise.files.tables.numbers import read_numbers
from arcwise.model.column import Column, Kind
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.spelling import find_name, label_of
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Codes, Floats
from arcwise.runtime.errors import DataError, UnknownNameError, quoted
from arcwise.runtime.notices import notify
from arcwise.stats.discretise import interval_codes, numbers_of
from arcwise.stats.row_reading import as_rows
from arcwise.stats.row_roles import row_weights, set_variables, weight_column


def encode_for(
    variables: Iterable[Variable],
    data: object,
    *,
    ignore: Collection[str] = (),
    optional: Collection[str] = (),
    weights: str | Sequence[float] | Floats | None = None,
    interventions: str | None = None,
) -> Dataset:
    """Give a dataset with all the variables, and a row for each of the table's, in order.

    A variable without a column is unobserved, with a notice unless it is `optional`. Those in `ignore` are
    unobserved whatever their column holds. A label that is not one of a variable's states counts as a gap.
    """
    by_name = {variable.name: variable for variable in variables}
    frame, reading = as_rows(data)
    places = match_columns(by_name, frame)
    names = tuple(sorted(by_name))
    absent = [name for name in by_name if name not in places and name not in ignore and name not in optional]
    if absent and all(name in ignore for name in places):
        raise DataError(
            f"The table has no column for any of the variables {quoted(absent)}; "
            f"its columns are {quoted(frame.columns)}. Rename them to match."
        )
    if absent:
        notify(f"The table has no column for {quoted(absent)}; taken as unobserved.")
    arrays = list(arrays_of(frame))
    codes = np.full((len(names), len(frame)), GAP, np.int16)
    numbers, unknown = {}, []
    for number, name in enumerate(names):
        values = np.full(len(frame) * by_name[name].continuous, np.nan)
        if name in places and name not in ignore and len(frame):
            codes[number], values, strays = encode_column(by_name[name], arrays[places[name]], reading)
            unknown += [f"{quoted(strays, most=3)} in {name}"] if strays else []
        if by_name[name].continuous:
            numbers[number] = values
    if unknown:
        more = f"; and more in {len(unknown) - 6:,} other columns" if len(unknown) > 6 else ""
        notify(f"Taken as empty cells, as the network has no such states: {'; '.join(unknown[:6])}{more}.")
    domains = tuple(by_name[name] for name in names)
    sizes = np.array([len(variable.states) for variable in domains])
    columns = [label_of(name) for name in frame.columns]
    cases = row_weights(frame, weight_column(frame, columns, {}, weights) or weights)
    setting = None
    if interventions is not None:
        setting = set_variables(frame, find_name(interventions, columns, "column"), columns, names)
    return Dataset(names, domains, sizes, codes, tuple(by_name), numbers, cases, setting)


def match_columns(names: Collection[str], frame: pd.DataFrame) -> dict[str, int]:
    """Give the position of the column of each variable that has one. No column serves two variables."""
    columns = [label_of(name) for name in frame.columns.tolist()]
    position = {column: place for place, column in enumerate(columns)}
    found = {name: name for name in names if name in position}
    spare = [column for column in position if column not in found]
    for name in sorted(set(names) - set(found)) if spare else ():
        with suppress(UnknownNameError):
            found[name] = find_name(name, spare)
            spare.remove(found[name])
    used = set(found.values())
    check_distinct([column for column in columns if column in used], "The table")
    return {name: position[column] for name, column in found.items()}


def encode_column(variable: Variable, values: Any, reading: Reading) -> tuple[Codes, Floats, list[str]]:
    """Give a column's codes, its numbers if the variable has a scale, and the labels that mean nothing to it."""
    scaled = variable.continuous or variable.cuts is not None
    if scaled and values.dtype.kind in ("M" if variable.dated else "iufm"):
        kind = Kind.DATE if variable.dated else Kind.NUMBER
        numbers = numbers_of(convert(variable.name, values, kind, reading))
        return _placed(variable, numbers), numbers, []
    if isinstance(values, pd.Categorical):
        cells = Cells(pa.array([label_of(label) for label in values.categories.tolist()], pa.string()), values.codes)
    else:
        cells = Cells.of(as_texts(values), reading)
    numbers = np.empty(0)
    if scaled and len(cells.spellings):
        codes, numbers = _read_scale(variable, cells, reading)
    else:
        found = map(variable.find, cells.spellings.to_pylist())
        codes = np.array([GAP if state is None else state for state in found], np.int16)
    strays = codes == GAP
    if strays.any():
        strays &= (cells.counts() > 0) & ~matches(cells.spellings, rf"\s*|{GAP_MARK}" if scaled else r"\s*")
    listed = cells.listed(strays) if strays.any() else []
    return cells.spread(codes, GAP), cells.spread(numbers, np.nan) if scaled else numbers, listed


def _read_scale(variable: Variable, cells: Cells, reading: Reading) -> tuple[Codes, Floats]:
    """Place spellings on a scale. The label of an interval, such as ">62.5", is never read as its bound."""
    texts = pc.utf8_trim_whitespace(cells.spellings)
    states = np.asarray(pc.index_in(texts, pa.array(variable.states, texts.type)).fill_null(GAP))
    numbers, rest = np.full(len(texts), np.nan), states == GAP
    if rest.any() and variable.dated:
        dates = read_dates(variable.name, texts.filter(rest), reading, requested=True)
        numbers[rest] = numbers_of(Column(variable.name, Kind.DATE, dates))
    elif rest.any():
        numbers[rest] = read_numbers(variable.name, texts.filter(rest), reading).values
    return np.where(rest, _placed(variable, numbers), states).astype(np.int16), numbers


def _placed(variable: Variable, numbers: Floats) -> Codes:
    if variable.continuous and np.isinf(numbers).any():
        raise DataError(f'The column "{variable.name}" holds an infinite value, which a Gaussian variable cannot take.')
    return interval_codes(numbers, variable.cuts or ())
