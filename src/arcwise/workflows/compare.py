"""Ranks classifiers by how they do on rows that they have not learned from."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import Any

import pandas as pd

from arcwise.classifiers.catalogue import make_model, model_name, split_specs
from arcwise.evaluation.counts import COUNT_METRICS
from arcwise.evaluation.metrics import LOWER_IS_BETTER, METRICS
from arcwise.evaluation.thresholds import Costs, cost_matrix
from arcwise.files.tables.columns import as_frame
from arcwise.files.tables.frames import Kinds
from arcwise.files.tables.read import read_table
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ArcwiseError, OptionError, check_choice, quoted
from arcwise.runtime.notices import notify
from arcwise.workflows.compare_folds import Contest
from arcwise.workflows.compare_result import BASELINE, Comparison, Comparisons
from arcwise.workflows.compare_rows import (
    DEFAULT_FOLDS,
    Splitting,
    cases_of,
    cautions,
    check_share,
    plan_folds,
    with_test_table,
)
from arcwise.workflows.labelled import labelled_table

DEFAULT_MODELS = ("naive-bayes", "tan", "bayes-ensemble", "c45", "logistic", "forest", "boosting")
"""One or two of each family. None takes time that grows with the square of the rows."""


def compare(
    data: object,
    target: object,
    *,
    models: str | Iterable[Any] | Mapping[str, Any] | None = None,
    folds: int | str = DEFAULT_FOLDS,
    seed: int = 0,
    repeats: int = 1,
    test: object = None,
    test_share: float | None = None,
    groups: object = None,
    time: object = None,
    metric: str | None = None,
    costs: Costs | None = None,
    tune: str | None = None,
    weights: str | Sequence[float] | Floats | None = None,
    ignore: Iterable[object] = (),
    kinds: Kinds | None = None,
    level: float = 0.95,
) -> Comparison:
    """Test classifiers on the same folds of a raw table, beside the majority class, and rank them.

    Args:
        models: Names with options, as in "svm(kernel=poly)", or scikit-learn classifiers; a mapping names them.
        folds: The number of stratified folds, "loo" for leave-one-out, or "training" for the training set.
        repeats: How often the split is made, each time with another shuffle.
        test: A table to test on, whose columns are matched by name.
        test_share: The share of the rows to hold out and test on.
        groups: A column whose equal values are never on both sides of a split. It is not a feature.
        time: A column of dates or numbers. Models learn only from earlier rows than they predict. It is not a feature.
        metric: The column of the summary to rank by: "accuracy", or "cost" where there are costs.
        costs: The cost of each (true class, predicted class). Each row gets the class of least expected cost.
        tune: A metric for which each model's decision threshold is chosen, within each fold's training rows.
        weights: A column or a sequence with the number of cases that each row stands for.
        ignore: Columns that are not features.
        kinds: The kind of some columns, in place of the guess.
        level: The confidence of intervals and verdicts.
    """
    named = named_models(models)
    splitting = Splitting(folds, repeats, test_share, test is not None, groups, time, seed)
    ranking = _checked_ranking(metric, costs is not None, tune)
    check_share("level", level, 0.95)
    ignored = ignore if isinstance(ignore, Iterable) and not isinstance(ignore, str) else [ignore]
    apart = [name for name in (*ignored, groups, time) if name is not None]
    table = labelled_table(data, target, kinds=kinds, weights=weights, ignore=apart)
    cases, notes = cases_of(table), list[str]()
    if test is not None:
        cases, notes = with_test_table(cases, table.target, test, weights if isinstance(weights, str) else None)
    plan = plan_folds(table, cases, splitting)
    matrix = None if costs is None else cost_matrix(costs, cases.labels)
    notes += cautions(cases, plan, table.target)
    for note in notes:
        notify(note)
    trials, failures, remarks = Contest(cases, plan, matrix, tune, seed).run(named)
    remarks += [f"{name} failed: {reason}" for name, reason in failures.items()]
    for remark in remarks:
        notify(remark)
    summary = pd.DataFrame.from_dict({name: trial.summary(level) for name, trial in trials.items()}, orient="index")
    summary = summary.sort_values(ranking, ascending=ranking in LOWER_IS_BETTER, kind="stable")
    summary = summary.reindex(pd.Index([*summary.index, *failures], name="model"))
    told, failed = (*notes, *remarks), MappingProxyType(failures)
    return Comparison(table.target, cases.labels, ranking, level, told, failed, plan, trials, cases.rows, summary)


def compare_tables(tables: Mapping[str, object] | Iterable[object], target: object, **options: Any) -> Comparisons:
    """Run `compare` on several tables, and count each model's significant wins and losses.

    `tables` holds paths or frames, or maps names to them. `target` is a column of them all, or a list with one for
    each. The options are those of `compare`.
    """
    named = named_tables(tables)
    targets = list(target) if isinstance(target, list | tuple) else [target] * len(named)
    if len(targets) != len(named):
        raise OptionError(f"There are {len(targets)} targets for {len(named)} tables; give one, or one for each.")
    if options.get("test") is not None:
        raise OptionError("A test table belongs to one training table, so it cannot be used with several.")
    options["models"] = named_models(options.get("models"))
    results = {}
    # A misspelt target of the last table is found before the first is worked on at length.
    for (name, data), column in zip(named.items(), targets, strict=True):
        with _naming(name):
            named[name] = as_frame(read_table(data, kinds=options.get("kinds")) if _is_path(data) else data)
            find_name(column, named[name].columns.tolist(), "column")
    for (name, frame), column in zip(named.items(), targets, strict=True):
        notify(f"Comparing on {name}.")
        with _naming(name):
            results[name] = compare(frame, column, **options)
    return Comparisons(MappingProxyType(results), results[name].metric)


@contextmanager
def _naming(table: str) -> Iterator[None]:
    try:
        yield
    except ArcwiseError as error:
        raise type(error)(f"{table}: {error}") from None


def _is_path(data: object) -> bool:
    return isinstance(data, str | os.PathLike)


def named_tables(tables: Any) -> dict[str, Any]:
    """Name tables by their files, or by their places in a list."""
    if _is_path(tables) or hasattr(tables, "columns") or not isinstance(tables, Iterable):
        raise OptionError("Give a list of tables, or a mapping of names to tables. For one table, use compare.")
    if isinstance(tables, Mapping):
        pairs = [(str(name), table) for name, table in tables.items()]
    else:
        listed = list(tables)
        paths = [os.fspath(each) if _is_path(each) else f"table {at + 1}" for at, each in enumerate(listed)]
        short = [Path(path).name for path in paths]
        pairs = list(zip(short if len(set(short)) == len(short) else paths, listed, strict=True))
    if not pairs or len(dict(pairs)) < len(pairs):
        raise OptionError(
            f"Give at least one table, and each only once; not {quoted(name for name, _ in pairs) or 'none'}."
        )
    return dict(pairs)


def named_models(models: Any) -> dict[str, Any]:
    """Give each model under its name, the baseline among them, after refusing any that cannot be made."""
    if isinstance(models, Mapping):
        named = {str(name): spec for name, spec in models.items()}
    else:
        listed = DEFAULT_MODELS if models is None else split_specs(models) if isinstance(models, str) else models
        named = {}
        for spec in [listed] if hasattr(listed, "fit") or not isinstance(listed, Iterable) else listed:
            name, copies = model_name(spec), 1
            while name in named and not isinstance(spec, str):
                copies += 1
                name = f"{model_name(spec)} {copies}"
            named[name] = spec
    if not named:
        raise OptionError(f"There are no models to compare; name some, such as {quoted(DEFAULT_MODELS)}.")
    if named.setdefault(BASELINE, BASELINE) != BASELINE:
        raise OptionError(f'"{BASELINE}" is the name of the baseline; give your model another.')
    for spec in named.values():
        make_model(spec)
    return named


def _checked_ranking(metric: str | None, has_costs: bool, tune: str | None) -> str:
    if tune is not None:
        check_choice("tune", tune, COUNT_METRICS)
        if has_costs:
            raise OptionError("Costs and tune each choose the threshold; give only one of them.")
    if metric is None:
        return "cost" if has_costs else tune or "accuracy"
    check_choice("metric", metric, METRICS)
    if metric == "cost" and not has_costs:
        raise OptionError("To rank by cost, give the costs of mistakes.")
    return metric
