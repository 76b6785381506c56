"""Turns a user's table into an encoded dataset. It happens once, and everything after works on integers."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from arcwise.files.tables.columns import any_frame, typed_columns
from arcwise.files.tables.frames import Kinds, chosen_kinds, names_of
from arcwise.files.tables.read import read_table
from arcwise.model.column import Column, Kind
from arcwise.model.dataset import Dataset
from arcwise.model.spelling import find_name
from arcwise.model.variable import Variable, check_state_count
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import DataError, OptionError, TooLargeError, check_choice, quoted
from arcwise.runtime.limits import MAX_STATES, MAX_VARIABLES
from arcwise.runtime.notices import notify
from arcwise.stats.discretise import check_cutting, cut_columns, interval_codes, numbers_of
from arcwise.stats.row_roles import row_weights, set_variables, weight_column

_LABEL = Kind.LABEL
_LEFT_OUT = {Kind.TEXT: "free text", Kind.IDENTIFIER: "an identifier", Kind.WEIGHT: "a column of weights"}


class TableOptions(TypedDict, total=False):
    """How a table's columns become variables. Every verb that learns from a table takes these."""

    kinds: Kinds | None
    """The kind of some columns, by name, in place of the guess."""
    continuous: str
    """Whether to "discretise" numbers, or keep them continuous as "gaussian"."""
    discretise: str
    """Where to cut: "quantile", "width", "hartemink", or "mdl" with a `target`."""
    bins: int | None
    """The number of intervals; by default three to five, more with more rows."""
    cuts: Mapping[str, Sequence[Any]] | None
    """The cut points of some columns, by name."""
    target: str | None
    """The label column that "mdl" cuts for."""
    weights: str | Sequence[float] | Floats | None
    """How many cases each row stands for: a column's name, or the numbers."""
    interventions: str | None
    """The column that says which variable an experiment set in each row."""


def encode(
    data: object,
    *,
    only: Sequence[str] | None = None,
    kinds: Kinds | None = None,
    continuous: str = "discretise",
    discretise: str = "quantile",
    bins: int | None = None,
    cuts: Mapping[str, Sequence[Any]] | None = None,
    target: str | None = None,
    weights: str | Sequence[float] | Floats | None = None,
    interventions: str | None = None,
) -> Dataset:
    """Encode every column that can be a variable, or `only` those named, which then keep those names."""
    check_choice("continuous", continuous, ("discretise", "gaussian"))
    check_cutting(discretise, bins, target)
    frame = read_table(data, kinds=kinds) if isinstance(data, str | os.PathLike) else any_frame(data)
    names = names_of(frame, distinct=only is None)
    chosen = chosen_kinds(kinds, names)
    given = {} if cuts is None else _given(cuts, frame, names, chosen)
    weighing = weight_column(frame, names, chosen, weights)
    setting = None if interventions is None else find_name(interventions, names, "column")
    wanted = only
    if only is None and (weighing or setting):
        wanted = [name for name in names if name not in (weighing, setting)]
    columns = typed_columns(frame, kinds=chosen, only=wanted)
    if only is not None:
        given = {new: given[column.name] for column, new in zip(columns, only, strict=True) if column.name in given}
        columns = [column._replace(name=new) for column, new in zip(columns, only, strict=True)]
    states = {name: len(values.dtype.categories) for name, kind, values in columns if kind is _LABEL}
    columns, left_out = _usable(columns, states, only)
    if states and max(states.values()) > MAX_STATES:
        check_state_count(*max(states.items(), key=lambda item: item[1]))
    cases = row_weights(frame, weighing or weights)
    to_cut = [
        column
        for column in columns
        if column.name not in states
        and (continuous != "gaussian" or column.name in given or not _can_be_gaussian(column))
    ]
    if continuous == "gaussian" and (bins or discretise != "quantile") and all(c.name in given for c in to_cut):
        raise OptionError('continuous="gaussian" leaves numbers uncut, so neither discretise nor bins applies.')
    aim = None if target is None else typed_columns(frame, kinds=chosen, only=[target])[0]
    intervals = cut_columns(to_cut, columns, discretise, bins, given, aim, cases)
    dataset = _assemble(columns, states, intervals, len(frame), left_out)
    if setting is not None:
        dataset = dataset.replace(set_variable=set_variables(frame, setting, names, dataset.names))
    if cases is not None:
        dataset = dataset.replace(weights=cases)
        dataset = dataset if cases.all() else dataset.take(np.flatnonzero(cases))
    return dataset


def _can_be_gaussian(column: Column) -> bool:
    """A number with one value throughout has no variance, so it becomes a variable of one state."""
    return column.kind is Kind.NUMBER and bool(np.fmin.reduce(column.values) < np.fmax.reduce(column.values))


def _given(
    cuts: Mapping[str, Sequence[Any]], frame: pd.DataFrame, names: list[str], kinds: dict[str, Kind]
) -> dict[str, Sequence[Any]]:
    """Key cut points by the table's spelling. A column of few integers that has some counts as numbers."""
    if not isinstance(cuts, Mapping):
        raise OptionError(f'cuts must map column names to cut points, as in {{"age": [40, 65]}}, not {cuts!r}.')
    given = {find_name(name, names, "column"): points for name, points in cuts.items()}
    for column in typed_columns(frame, kinds=kinds, only=given) if given else ():
        if column.kind is not Kind.DATE:
            kinds.setdefault(column.name, Kind.NUMBER)
    return given


def _usable(
    columns: list[Column], states: dict[str, int], only: Sequence[str] | None
) -> tuple[list[Column], dict[str, str]]:
    """Part the columns that can be variables from the rest, and say why those are left out."""
    left_out = {
        name: _LEFT_OUT.get(kind, "empty") for name, kind, _ in columns if not states.get(name, kind not in _LEFT_OUT)
    }
    advice = 'If it holds labels or numbers, say so with kinds={"%s": "label"} or "number".'
    for name, reason in left_out.items():
        if only is not None:
            raise DataError(f'The column "{name}" is {reason}, so it cannot be a variable. {advice % name}')
    if len(left_out) == len(columns):
        raise DataError("No column holds labels, numbers or dates. " + advice % next(iter(left_out), "name"))
    for reason in dict.fromkeys(left_out.values()):
        alike = [name for name in left_out if left_out[name] == reason]
        notify(f"Left out as {reason}: {quoted(alike)}.")
    if len(columns) - len(left_out) > MAX_VARIABLES:
        raise TooLargeError(f"The table has {len(columns):,} columns; the limit is {MAX_VARIABLES:,}.")
    return [column for column in columns if column.name not in left_out] if left_out else columns, left_out


def _assemble(
    columns: list[Column],
    states: dict[str, int],
    intervals: dict[str, list[float]],
    rows: int,
    left_out: dict[str, str],
) -> Dataset:
    by_name = {column.name: column for column in columns}
    names = tuple(sorted(by_name))
    codes = np.empty((len(names), rows), np.int16)
    domains: list[Any] = []
    sizes, numbers = [], {}
    for number, name in enumerate(names):
        _, kind, values = column = by_name[name]
        if kind is _LABEL:
            domains.append(values.dtype)
            sizes.append(states[name])
            codes[number] = values._codes  # The public name makes a read-only view, which costs as much as the copy.
            continue
        if name in intervals:
            domains.append(Variable.from_cuts(name, intervals[name], dated=kind is Kind.DATE))
        else:
            domains.append(Variable(name))
            numbers[number] = values
            if np.isinf(values).any():
                raise DataError(f'The column "{name}" holds an infinite value, so it cannot be Gaussian.')
        sizes.append(len(domains[-1].states))
        codes[number] = interval_codes(numbers_of(column), intervals.get(name, ()))
    return Dataset(names, tuple(domains), np.array(sizes), codes, tuple(by_name), numbers, left_out=left_out)
