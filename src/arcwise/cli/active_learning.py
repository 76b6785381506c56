"""The command that says which rows to label next."""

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
    listed,
    reading_options,
    with_groups,
)
from arcwise.cli.output import check_table_output, deliver_rows, show_table


@with_groups(reading=reading_options)
def suggest(
    data: Data,
    target: Annotated[str, Option(metavar="COLUMN", help="The classes; empty in the rows not yet labelled.")],
    count: Annotated[int, Option("--count", "-n", help="How many rows to name.")] = 10,
    model: Annotated[str, Option(help="The classifier whose doubt counts.")] = "logistic",
    strategy: Annotated[str, Option(help="margin, entropy or least-confident.")] = "margin",
    ignore: Annotated[str, Option(metavar="A,B", help="Columns not to predict from.", show_default=False)] = "",
    seed: Seed = 0,
    output: Output = None,
    as_json: AsJson = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Name the unlabelled rows that are most worth labelling next.

    \b
    Example:
      arcwise suggest patients.csv --target diagnosis -n 20
    """
    check_output(output, data)
    check_table_output(output)
    frame = aw.read_table(data, **reading)
    rows = aw.rows_to_label(
        frame, target, count=count, model=model, strategy=strategy, ignore=listed(ignore), seed=seed
    )
    if output is None and not as_json:
        show_table(rows.columns.tolist(), rows.astype(object).where(rows.notna(), None).to_numpy().tolist())
    else:
        deliver_rows(rows, output, as_json)


COMMANDS: Commands = [suggest]
