"""The command that fits a classifier and saves it."""

import warnings
from typing import Annotated, Any

from typer import Option

import arcwise as aw
from arcwise.cli.options import (
    AsJson,
    Commands,
    Data,
    Output,
    Seed,
    check_output,
    costs_of,
    listed,
    reading_options,
    repeated,
    with_groups,
)
from arcwise.cli.output import show, show_json
from arcwise.runtime.notices import notify


@with_groups(reading=reading_options)
def train(
    data: Data,
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    model: Annotated[
        str, Option(metavar="NAME", help="auto, naive-bayes, tan, c45, rules, svm(kernel=poly), forest and others.")
    ] = "auto",
    output: Output = None,
    metric: Annotated[
        str | None, Option(help="Set the threshold for macro_f1, accuracy, balanced_accuracy, kappa or mcc.")
    ] = None,
    cost: Annotated[
        list[str] | None, repeated("--cost", "TRUE:PREDICTED=N", "The cost of a mistake; others cost 1.")
    ] = None,
    ignore: Annotated[str, Option(metavar="A,B", help="Columns not to predict from.", show_default=False)] = "",
    weights: Annotated[str | None, Option(metavar="COLUMN", help="How many cases each row stands for.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Fit a classifier to a table, print it, and save it for `predict`.

    \b
    Example:
      arcwise train patients.csv --target ill -o model.skops
      arcwise train patients.csv --target ill --model c45 --cost yes:no=5
    """
    from arcwise.classifiers.saving import check_model_suffix
    from arcwise.model.spelling import label_of

    check_output(output, data)
    if output is not None:
        check_model_suffix(output)
    with warnings.catch_warnings(record=True) as caught:
        fitted = aw.train(
            aw.read_table(data, **reading),
            target,
            model=model,
            seed=seed,
            metric=metric,
            costs=costs_of(cost),
            kinds=reading["kinds"],
            weights=weights,
            ignore=listed(ignore),
        )
    for message in dict.fromkeys(str(warning.message).partition("\n")[0] for warning in caught):
        notify(message)
    if output is not None:
        aw.write_model(fitted, output)
    classes, columns = [label_of(label) for label in fitted.classes_], fitted.feature_names_in_.tolist()
    if as_json:
        show_json(
            {"model": model, "target": fitted.target_name_, "classes": classes, "columns": columns, "text": str(fitted)}
        )
    else:
        show(f"{model} predicts {fitted.target_name_} ({len(classes):,} classes) from {len(columns):,} columns.", "")
        show(*str(fitted).splitlines())
    notify("Not saved; add -o model.skops to keep it." if output is None else f"Saved as {output}.")


COMMANDS: Commands = [train]
