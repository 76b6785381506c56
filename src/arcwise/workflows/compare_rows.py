"""The rows of a comparison: how they are parted into folds, and what about them should make a reader wary."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from arcwise.classifiers.features import Features, features_like
from arcwise.evaluation import leakage, splits
from arcwise.evaluation.counts import Codes
from arcwise.evaluation.trial import Plan, plan_of
from arcwise.files.tables.columns import as_frame, typed_columns
from arcwise.model.column import Kind
from arcwise.model.spelling import find_name, label_of, spelling_key
from arcwise.runtime.arrays import Array, Floats
from arcwise.runtime.errors import DataError, OptionError, TooLargeError, UnknownNameError, check_number, quoted
from arcwise.stats.row_roles import row_weights, weight_column
from arcwise.workflows.labelled import Labelled

DEFAULT_FOLDS = 10

MAX_FOLDS = 20_000
"""Folds of a comparison, over all its repeats. Each model is fitted once for each."""

MAX_PREDICTED_CELLS = 2**27
"""Rows times repeats times classes. Each model's predictions are kept whole."""


class Cases(NamedTuple):
    """Every row that is learned from or tested. Those of a supplied test table come last."""

    features: Features
    classes: Codes
    weights: Floats
    values: Array
    """Each class that can be learned, as the models are given it, in sorted order."""
    labels: tuple[str, ...]
    """Each class's name: those of `values`, then any that only the test table has."""
    rows: "pd.Index[Any]"
    """What each row is called in its own table."""


@dataclass(frozen=True)
class Splitting:
    """The options of `compare` that say which rows are tested."""

    folds: int | str
    repeats: int
    test_share: float | None
    has_test: bool
    groups: object
    time: object
    seed: int

    def __post_init__(self) -> None:
        check_number("seed", self.seed, whole=True)
        check_number("repeats", self.repeats, least=1, whole=True)
        if not isinstance(self.folds, str):
            check_number("folds", self.folds, least=2, whole=True)
        elif self.folds not in ("loo", "training"):
            raise OptionError(f'folds must be a whole number, "loo" or "training", not "{self.folds}".')
        if self.test_share is not None:
            check_share("test_share", self.test_share, 0.34)
        given = {
            "a test table": self.has_test,
            "a test share": self.test_share is not None,
            "a number of folds": not isinstance(self.folds, str) and self.folds != DEFAULT_FOLDS,
            "leave-one-out": self.folds == "loo",
            "testing on the training set": self.folds == "training",
            "repeats": self.repeats > 1,
            "groups": self.groups is not None,
            "a split by time": self.time is not None,
        }
        table, share, count, single, training, repeats, groups, time = given
        exclusive = [[table, share, count, single, training], [table, training, single, time, repeats]]
        for options in (*exclusive, [table, training, groups, time]):
            if len(clash := [name for name in options if given[name]]) > 1:
                raise OptionError(f"A comparison cannot have both {clash[0]} and {clash[1]}; leave one out.")


def check_share(option: str, value: float, example: float) -> None:
    check_number(option, value, above=True)
    if value >= 1:
        raise OptionError(f"{option} must be a share between 0 and 1, such as {example}, not {value:g}.")


def cases_of(table: Labelled) -> Cases:
    values, classes = np.unique(table.y, return_inverse=True)
    weights = np.ones(len(classes)) if table.weights is None else table.weights
    return Cases(table.features, classes, weights, values, tuple(map(label_of, values)), table.frame.index[table.rows])


def with_test_table(cases: Cases, target: str, test: object, weights: object) -> tuple[Cases, list[str]]:
    """Add the labelled rows of a test table, read as the training table's columns. Gives notes too."""
    frame = as_frame(test)
    names = frame.columns.tolist()
    try:
        for name in (target, *cases.features.names):
            find_name(name, names, "column")
    except UnknownNameError as error:
        raise DataError(f"The test table must have the training table's columns. {error}") from None
    found = typed_columns(frame, kinds={target: Kind.LABEL}, only=[target])[0].values
    mass = row_weights(frame, weight_column(frame, names, {}, weights if weights in names else None))
    rows = np.flatnonzero((found.codes >= 0) & (True if mass is None else mass > 0))
    spelled = {spelling_key(label): label for label in cases.labels} | {label: label for label in cases.labels}
    own = [spelled.get(label, spelled.get(spelling_key(label), label)) for label in map(label_of, found.categories)]
    actual = np.array(own, object)[found.codes[rows]]
    new = sorted(set(actual) - set(cases.labels))
    if not set(actual) & set(cases.labels):
        holds = quoted(new) or "nothing"
        raise DataError(f'The test table\'s "{target}" holds {holds}, and none of the classes {quoted(cases.labels)}.')
    notes = [f"Only the test table has the classes {quoted(new)}; their rows count as mistakes."] if new else []
    if empty := np.count_nonzero(found.codes < 0):
        notes.append(f'{empty:,} rows of the test table have no "{target}", and are left out.')
    labels = (*cases.labels, *new)
    added = features_like(cases.features, frame).values[rows]
    return Cases(
        replace(cases.features, values=np.vstack([cases.features.values, added])),
        np.append(cases.classes, pd.Index(labels).get_indexer(pd.Index(actual))),
        np.append(cases.weights, np.ones(len(rows)) if mass is None else mass[rows]),
        cases.values,
        labels,
        cases.rows.append(frame.index[rows]),
    ), notes


def plan_folds(table: Labelled, cases: Cases, how: Splitting) -> Plan:
    every, count = np.arange(len(table.rows)), len(table.rows)
    if how.has_test:
        return plan_of("a supplied test table", [splits.Fold(0, 0, np.arange(count, len(cases.classes)), every)])
    if how.folds == "training":
        return plan_of("testing on the training set (optimistic)", [splits.Fold(0, 0, every, every, overlaps=True)])
    if how.time is not None:
        moments = _ranks(table, how.time, "time")
        if how.test_share is not None:
            folds = [splits.time_split(moments, how.test_share)]
            steps = f"testing on the latest {len(folds[0].test) / count:.0%}"
        else:
            _check_size(parts := min(int(how.folds), count - 1), count * len(cases.labels))
            folds = splits.time_folds(moments, parts)
            steps = f"{len(folds):,} forward step{'s' * (len(folds) > 1)}"
        return replace(plan_of(f'{steps} in "{how.time}"', folds), moments=moments)
    groups = None if how.groups is None else _ranks(table, how.groups, "group")
    manner = f"{how.repeats:,} repeats of " * (how.repeats > 1) + ("stratified" if groups is None else "grouped")
    whole = "" if groups is None else f', keeping each "{how.groups}" whole'
    repeats, units = range(how.repeats), every if groups is None else groups
    most = int(units.max()) + 1
    parts = 1 if how.test_share is not None else most if how.folds == "loo" else min(int(how.folds), most)
    _check_size(parts * how.repeats, count * how.repeats * len(cases.labels))
    if how.test_share is not None:
        folds = [splits.percentage_split(cases.classes, groups, how.test_share, how.seed, each) for each in repeats]
        return plan_of(f"{manner} hold-out of {len(folds[0].test) / count:.0%}{whole}", folds, groups)
    if parts == most and how.repeats == 1:
        return plan_of(f"leave-one-out{whole}", splits.cross_validation(units), groups, leaves_one_out=True)
    folds = [
        fold
        for repeat in repeats
        for fold in splits.cross_validation(splits.fold_places(cases.classes, groups, parts, how.seed, repeat), repeat)
    ]
    return plan_of(f"{manner} {parts:,}-fold cross-validation{whole}", folds, groups)


def _check_size(folds: int, cells: int) -> None:
    if folds > MAX_FOLDS:
        raise TooLargeError(f"That makes {folds:,} folds; the limit is {MAX_FOLDS:,}. Use fewer folds or repeats.")
    if cells > MAX_PREDICTED_CELLS:
        raise TooLargeError(
            f"Each model would give {cells:,} probabilities; the limit is {MAX_PREDICTED_CELLS:,}. "
            "Use fewer rows, classes or repeats."
        )


def cautions(cases: Cases, plan: Plan, target: str) -> list[str]:
    """Say what may make the figures better or worse than those of new rows."""
    notes = _leaks(cases, plan, target)
    if plan.folds[0].overlaps:
        return ["These figures are optimistic: each model was tested on the rows that it learned from.", *notes]
    sizes, folds = np.bincount(cases.classes), len(plan.folds) // plan.repeats
    if folds == len(cases.classes):
        notes.append(
            "Leaving a row out makes its class a little rarer, so a model that finds nothing can score below chance."
        )
    rare = [label for label, size in zip(cases.values, sizes, strict=False) if size < min(folds, DEFAULT_FOLDS)]
    if rare:
        notes.append(f"Some classes have fewer rows than there are folds, so their figures are rough: {quoted(rare)}.")
    classes = cases.classes
    lacking = np.unique(np.concatenate([np.setdiff1d(classes[fold.test], classes[fold.train]) for fold in plan.folds]))
    if unlearned := cases.values[lacking[lacking < len(cases.values)]].tolist():
        notes.append(f"Some rows must be missed, as their training rows lack their class: {quoted(unlearned)}.")
    return notes


def _leaks(cases: Cases, plan: Plan, target: str) -> list[str]:
    features = cases.features
    columns = {
        name: np.unique(values, return_inverse=True)[1].astype(np.int32)
        for name, values in zip(features.names, features.values.T, strict=True)
    }
    rows = leakage.row_numbers(columns)
    # Copies of a row agree in every number, which says nothing about any one column.
    once = np.unique(rows * len(cases.labels) + cases.classes, return_index=True)[1]
    telling = [
        name
        for name, size in zip(features.names, features.sizes, strict=True)
        for kept in [slice(None) if size or len(once) < len(rows) / 100 else once]
        if leakage.gives_class_away(columns[name][kept], cases.classes[kept], ordered=not size)
    ]
    notes = []
    if telling:
        notes.append(
            f'A single column all but gives "{target}" away: {quoted(telling)}. '
            "If it would not be known when a prediction is needed, it is a leak: ignore it."
        )
    first = [fold for fold in plan.folds if fold.repeat == 0 and not fold.overlaps]
    if first and (share := leakage.surplus_duplicates(columns, rows, first)):
        notes.append(
            f"{share:.0%} of the tested rows have a duplicate among the training rows, which flatters models that "
            "memorise. If they are copies of one case, drop them or split by groups."
        )
    return notes


def _ranks(table: Labelled, column: object, role: str) -> Codes:
    """Number the distinct values of the column of groups or times, in order."""
    name = find_name(column, table.frame.columns.tolist(), "column")
    if name == table.target:
        raise OptionError(f'"{name}" cannot be both the target and the {role} column.')
    values: Any = table.frame[name].iloc[table.rows]
    if role == "time" and values.dtype.kind not in "iufMm" and not getattr(values.dtype, "ordered", False):
        _, kind, typed = typed_columns(table.frame, only=[name])[0]
        values = pd.Series(typed).iloc[table.rows]
        if kind not in (Kind.NUMBER, Kind.DATE):
            try:
                values = pd.to_numeric(values.astype(object))
            except (ValueError, TypeError):
                raise DataError(f'The time column "{name}" must hold dates, numbers or ordered labels.') from None
    ranks = pd.factorize(values, sort=role == "time")[0]
    if ranks.min() < 0:
        row = table.rows[ranks.argmin()] + 1
        raise DataError(f'The {role} column "{name}" is empty in row {row:,}; fill it in, or leave such rows out.')
    if not ranks.any():
        raise DataError(f'The {role} column "{name}" has one value throughout, so it cannot part the rows.')
    return ranks
