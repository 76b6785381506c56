"""The commands that apply a network to every row of a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import arcwise as aw
from arcwise.cli.options import (
    AsJson,
    Commands,
    Data,
    Model,
    Output,
    Seed,
    check_output,
    listed,
    reading_options,
    with_groups,
)
from arcwise.cli.output import check_table_output, deliver_rows, show, show_json
from arcwise.runtime.errors import OptionError, quoted
from arcwise.runtime.notices import notify

if TYPE_CHECKING:
    from arcwise.stats.row_reading import Rows


@with_groups(reading=reading_options)
def predict(
    model: Annotated[Path, Argument(metavar="MODEL", help="A classifier from `train` (.skops), or a network.")],
    data: Data,
    target: Annotated[
        str | None, Option(metavar="VARIABLE", help="What to predict; by default the one variable that DATA lacks.")
    ] = None,
    log_likelihood: Annotated[
        bool, Option("--log-likelihood", help="Add each row's log-likelihood; without --target, give only that.")
    ] = False,
    keep: Annotated[
        str | None, Option(metavar="A,B", help="The columns to copy; by default those that the model does not use.")
    ] = None,
    output: Output = None,
    as_json: AsJson = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Predict a variable in every row of a table. Empty cells are unobserved.

    \b
    Example:
      arcwise predict model.json patients.csv --target lung -o predictions.csv
      arcwise predict model.skops patients.csv -o predictions.csv
    """
    from arcwise.files.disk import format_suffix
    from arcwise.files.ensembles import holds_ensemble

    check_output(output, model, data)
    check_table_output(output)
    kept = None if keep is None else listed(keep)
    if format_suffix(model) == ".skops":
        from arcwise.workflows.train import classified_table

        if log_likelihood:
            raise OptionError("--log-likelihood needs a network; a classifier gives only each class's probability.")
        deliver_rows(classified_table(aw.read_model(model), _read(data, reading), target, keep=kept), output, as_json)
        return
    from arcwise.workflows.row_predictions import missing_variable, prediction_table

    average = aw.read_confidence(model).average if holds_ensemble(model) else None
    net, rows = average.networks[0] if average else aw.read_network(model), _read(data, reading)
    if target is None and not log_likelihood:
        target = missing_variable(net, rows)
    table = prediction_table(net, rows, target, keep=kept, log_likelihood=log_likelihood, engine=average)
    deliver_rows(table, output, as_json)


@with_groups(reading=reading_options)
def impute(
    files: Annotated[list[Path], Argument(metavar="[MODEL] DATA", help="A table, after the network to use, if any.")],
    output: Output = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Fill the empty cells of a table. Without a network, one is learned from the table.

    \b
    Example:
      arcwise impute patients.csv -o filled.csv
      arcwise impute model.json patients.csv -o filled.csv
    """
    if len(files) > 2:
        raise OptionError(f"impute takes a table, or a network and a table, not {quoted(files)}.")
    check_output(output, *files)
    data = files[-1]
    if len(files) == 2:
        net, rows = aw.read_network(files[0]), _read(data, reading)
    else:
        net, rows = aw.learn(aw.read_table(data, **reading), seed=seed), _read(data, reading | {"kinds": None})
    deliver_rows(aw.impute(rows, net), output, as_json)


@with_groups(reading=reading_options)
def update(
    model: Model,
    data: Data,
    output: Output = None,
    prior_rows: Annotated[
        float | None, Option(help="How many rows the present tables are worth; a learned network knows.")
    ] = None,
    weights: Annotated[str | None, Option(metavar="COLUMN", help="How many cases each row stands for.")] = None,
    interventions: Annotated[
        str | None, Option(metavar="COLUMN", help="Which variable an experiment set in each row.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Add new rows to what a network's tables were estimated from. The graph stays as it is.

    \b
    Example:
      arcwise update model.json new_patients.csv -o updated.json
    """
    from arcwise.files.networks.formats import check_writable_suffix

    check_output(output, data)
    if output is not None:
        check_writable_suffix(output)
    old, rows = aw.read_network(model), _read(data, reading)
    try:
        net = aw.update(old, rows, prior_rows=prior_rows, seed=seed, weights=weights, interventions=interventions)
    except OptionError as error:
        raise OptionError(str(error).replace("prior_rows", "--prior-rows")) from None
    if output is not None:
        aw.write_network(net, output)
    if as_json:
        show_json(net.provenance)
    else:
        show(f"Added {len(rows.frame):,} rows; the network has now seen {net.provenance['rows']:,}.")
    notify("Not saved; add -o updated.json to keep it." if output is None else f"Saved as {output}.")


def _read(data: Path, reading: dict[str, Any]) -> "Rows":
    from arcwise.stats.row_reading import read_rows

    options = dict(reading)
    if options.pop("kinds"):
        raise OptionError("--kind does not apply here: the model knows what each of its columns holds.")
    return read_rows(data, **options)


COMMANDS: Commands = [predict, impute, update]
