"""The command that ranks classifiers."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import arcwise as aw
from arcwise.cli.options import (
    AsJson,
    Commands,
    Output,
    Seed,
    check_output,
    costs_of,
    listed,
    reading_options,
    repeated,
    with_groups,
)
from arcwise.cli.output import chance, check_table_output, deliver_rows, show, show_json, show_table
from arcwise.runtime.errors import DataError, OptionError, check_number
from arcwise.runtime.notices import notify

if TYPE_CHECKING:
    import pandas as pd

_HEADINGS = {"accuracy": "Accuracy", "macro_f1": "Macro-F1", "mcc": "MCC", "roc_auc": "ROC AUC", "log_loss": "Log loss"}


def _testing_options(
    models: Annotated[str | None, Option(metavar="A,B", help="Models, such as 'tan,svm(kernel=poly)'.")] = None,
    folds: Annotated[str, Option(metavar="N", help="A number, loo (leave-one-out) or training (optimistic).")] = "10",
    repeats: Annotated[int, Option(help="How often to split, each time with another shuffle.")] = 1,
    test_share: Annotated[float | None, Option(help="Test on this share of the rows, such as 0.34.")] = None,
    groups: Annotated[str | None, Option(metavar="COLUMN", help="Keep rows of one value on one side.")] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help="Learn from earlier rows, test on later.")] = None,
    metric: Annotated[str | None, Option(help="What to rank by, such as macro_f1, mcc or roc_auc.")] = None,
    cost: Annotated[
        list[str] | None, repeated("--cost", "TRUE:PREDICTED=N", "The cost of a mistake; others cost 1.")
    ] = None,
    tune: Annotated[str | None, Option(metavar="METRIC", help="Choose thresholds for this, inside each fold.")] = None,
    weights: Annotated[str | None, Option(metavar="COLUMN", help="The number of cases in each row.")] = None,
    ignore: Annotated[str, Option(metavar="A,B", help="Columns that are not features.", show_default=False)] = "",
    level: Annotated[float, Option(help="The confidence of intervals and verdicts.")] = 0.95,
    seed: Seed = 0,
) -> dict[str, Any]:
    """Give the keyword arguments of `compare`."""
    return {
        "models": models,
        "folds": int(folds) if folds.isdecimal() else folds,
        "repeats": repeats,
        "test_share": test_share,
        "groups": groups,
        "time": time,
        "metric": metric,
        "costs": costs_of(cost),
        "tune": tune,
        "weights": weights,
        "ignore": listed(ignore),
        "level": level,
        "seed": seed,
    }


@with_groups(testing=_testing_options, reading=reading_options)
def compare(
    data: Annotated[list[Path], Argument(metavar="DATA...", help="A table; or several, to count wins and losses.")],
    target: Annotated[list[str], Option(metavar="COLUMN", help="The class. Give one, or one for each table.")],
    testing: dict[str, Any],
    reading: dict[str, Any],
    test: Annotated[Path | None, Option(help="Test on this table, whose columns are matched by name.")] = None,
    against: Annotated[str | None, Option(metavar="MODEL", help="Test the others against this model.")] = None,
    details: Annotated[bool, Option("--details", help="Add every metric, each class and confusion matrices.")] = False,
    beta: Annotated[float, Option(help="How many times recall counts as much as precision in F.")] = 1.0,
    output: Output = None,
    predictions: Annotated[Path | None, Option(help="Save each model's prediction for each row.")] = None,
    plot: Annotated[Path | None, Option(help="Draw the result, as .png, .svg or .pdf.")] = None,
    curves: Annotated[Path | None, Option(help="Save the points of the curves as a table.")] = None,
    chart: Annotated[str, Option(help="all, ranking, roc, precision-recall, calibration or cutoff.")] = "all",
    positive: Annotated[str | None, Option(metavar="LABEL", help="The curves' class; by default the rarest.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rank classifiers by how they do on rows that they have not learned from.

    \b
    Example:
      arcwise compare patients.csv --target ill
      arcwise compare patients.csv --target ill --models 'tan,svm(kernel=poly)' --cost yes:no=5 --plot ill.png
      arcwise compare a.arff b.arff c.arff --target class --repeats 10 --against c45
    """
    from arcwise.model.spelling import find_name
    from arcwise.report.comparison_plot import check_plot
    from arcwise.workflows.compare import named_models

    check_plot(plot, chart)
    check_number("--beta", beta, above=True)
    if against is not None:
        find_name(against, named_models(testing["models"]), "model")
    saved = [path for path in (output, predictions, curves, plot) if path is not None]
    if len({path.resolve() for path in saved}) < len(saved):
        raise OptionError("Two results would be saved under one name; give each its own file.")
    for path in saved:
        check_output(path, *data, *([test] if test else []))
        check_table_output(None if path is plot else path)
    if len(data) > 1 or len(target) > 1:
        if test or predictions or plot or curves:
            raise OptionError("--test, --predictions, --plot and --curves need a single table and target.")
        results = aw.compare_tables(_read_all(data, reading), target if target[1:] else target[0], **testing)
        _deliver_many(results, against, output, beta, details=details, as_json=as_json)
        return
    table, held = aw.read_table(data[0], **reading), test and aw.read_table(test, **reading)
    result = aw.compare(table, target[0], test=held, **testing)
    # Files come first, as the reader of the output may stop early; but a file that fails must not lose the result.
    try:
        if output is not None:
            deliver_rows(result.summary.reset_index(), output, as_json=False)
        if predictions is not None:
            rows = result.predictions
            deliver_rows(rows.assign(row=rows["row"] + 1), predictions, as_json=False)
        if curves is not None:
            deliver_rows(_points(result, chart, positive, beta), curves, as_json=False)
        if plot is not None:
            aw.plot_comparison(result, plot, kind=chart, label=positive, beta=beta)
            notify(f"Saved the plot as {plot}.")
    finally:
        if as_json:
            show_json(_described(result, against, beta))
        else:
            _show_comparison(result, against, beta, details=details)
    if result.failures and len(result.models) == 1:
        raise DataError("Every model but the baseline failed, for the reasons above.")


def _read_all(paths: list[Path], reading: dict[str, Any]) -> dict[str, "pd.DataFrame"]:
    from arcwise.workflows.compare import named_tables

    return {name: aw.read_table(path, **reading) for name, path in named_tables(paths).items()}


def _points(result: "aw.Comparison", chart: str, label: str | None, beta: float) -> "pd.DataFrame":
    import pandas as pd

    from arcwise.evaluation.curves import CURVES

    kinds = [chart] if chart in CURVES else list(CURVES)
    tables = {kind: result.curve(kind, label=label, beta=beta) for kind in kinds}
    return pd.concat(tables, names=["curve"]).reset_index("curve").replace(math.inf, math.nan)


def _records(table: "pd.DataFrame") -> list[dict[Any, Any]]:
    return table.reset_index().to_dict("records")


def _described(result: "aw.Comparison", against: str | None, beta: float) -> dict[str, Any]:
    return {
        "target": result.target,
        "classes": result.classes,
        "split": result.split,
        "metric": result.metric,
        "summary": _records(result.summary.assign(seconds=result.seconds)),
        "against": result.model_name(against),
        "significance": _records(result.significance(against)),
        "per_class": {name: _records(result.per_class(name, beta=beta)) for name in result.models},
        "confusion": {name: result.confusion(name).to_numpy().tolist() for name in result.models},
        "failures": dict(result.failures),
        "notes": result.notes,
    }


def _show_frame(table: "pd.DataFrame", corner: str) -> None:
    """Spell each column of fractions to one width, so that the decimal points line up."""
    columns = {corner: table.index.tolist()}
    for name, values in table.items():
        cells, heading = values.tolist(), str(name)
        if values.dtype.kind == "f":
            form = ",.0f" if name == "support" and not (values % 1).any() else ",.2f" if name == "Seconds" else ",.4f"
            cells = ["" if math.isnan(cell) else format(cell, form) for cell in cells]
            width = max(map(len, [heading, *cells]))
            cells, heading = [cell.rjust(width) for cell in cells], heading.rjust(width)
        columns[heading] = cells
    show_table(list(columns), zip(*columns.values(), strict=True))


def _show_comparison(result: "aw.Comparison", against: str | None, beta: float, *, details: bool) -> None:
    summary, other = result.summary, result.model_name(against)
    table = summary[[name for name in dict.fromkeys([*_HEADINGS, result.metric, "cost"]) if name in summary]]
    ends = summary.loc[list(result.models), ["accuracy_low", "accuracy_high"]]
    spans = ends.apply(lambda row: "{:.3f} to {:.3f}".format(*row), axis="columns").reindex(summary.index)
    table.insert(1, f"{100 * result.level:g}% interval", spans.fillna("failed"))
    tests = result.significance(other).drop(other).dropna()
    verdicts = tests["verdict"].str.ljust(6) + " p=" + tests["p_value"].map(chance).astype(str)
    table = table.assign(Seconds=result.seconds)
    if len(tests):
        table[f"Against {other}"] = verdicts.reindex(summary.index).fillna("")
    show(result.headline, "")
    _show_frame(table.rename(columns=_HEADINGS), "Model")
    show(
        "",
        f"Ranked by {result.metric}."
        + " A tie is a gap that the corrected t-test cannot tell from luck." * bool(len(tests)),
    )
    if details:
        show("")
        _show_frame(summary.loc[list(result.models)].T, "Metric")
        for name in result.models:
            show("", f"{name}, by class")
            _show_frame(result.per_class(name, beta=beta).rename(columns={"f": f"f{beta:g}"}), "Class")
            show("")
            _show_frame(result.confusion(name), "Actual \\ predicted")


def _deliver_many(
    results: "aw.Comparisons", against: str | None, output: Path | None, beta: float, *, details: bool, as_json: bool
) -> None:
    summary = results.summary
    if output is not None:
        deliver_rows(summary.join(results.scores, rsuffix=" table").reset_index(), output, as_json=False)
    record = None if against is None else results.record(against)
    if as_json:
        tables = {name: _described(each, None, beta) for name, each in results.tables.items()}
        versus = {} if record is None else {"against": against, "record": _records(record)}
        show_json({"metric": results.metric, "summary": _records(summary), **versus, "tables": tables})
    else:
        for name, each in results.tables.items() if details else ():
            show(name)
            _show_comparison(each, None, beta, details=True)
            show("")
        show(results.headline, "")
        _show_frame(results.scores.loc[summary.index].T, "Table")
        show("")
        _show_frame(summary.rename(columns=lambda name: name.replace("_", " ").capitalize()), "Model")
        if record is not None:
            show("")
            _show_frame(record.rename(columns=str.capitalize), f"Against {against}")


COMMANDS: Commands = [compare]
