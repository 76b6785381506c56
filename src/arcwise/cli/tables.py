"""The commands that look at a table, or make one."""

from pathlib import Path
from typing import Annotated, Any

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
    reading_options,
    with_groups,
)
from arcwise.cli.output import check_table_output, deliver_rows, show, show_json, show_table, spell
from arcwise.runtime.errors import FileError, OptionError
from arcwise.runtime.notices import notify

_SHOWN_VALUES = 5


@with_groups(reading=reading_options)
def describe(data: Data, as_json: AsJson = False, *, reading: dict[str, Any]) -> None:
    """Show each column's kind, gaps, distinct values and distribution.

    \b
    Example:
      arcwise describe patients.xlsx --kind zip=label
    """
    frame = aw.read_table(data, **reading)
    columns = aw.describe(frame).reset_index().to_dict("records")
    if as_json:
        show_json({"rows": len(frame), "columns": columns})
        return
    show(f"{len(frame):,} rows and {len(columns):,} columns.", "")
    rows = [[*list(column.values())[:-1], _brief(column)] for column in columns]
    show_table(["Column", "Kind", "Gaps", "Distinct", "Once only", "Distribution"], rows)


def sample(
    model: Model,
    rows: Annotated[int, Option("--rows", "-n", help="How many rows to draw.")] = 1000,
    output: Output = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Draw rows from a network.

    \b
    Example:
      arcwise sample model.json -n 1000 -o rows.csv
    """
    check_output(output, model)
    check_table_output(output)
    deliver_rows(aw.sample(aw.read_network(model), rows, seed=seed), output, as_json)


def example(
    name: Annotated[str, Argument(metavar="NAME", help="asia or breast-cancer.")],
    output: Output = None,
    rows: Annotated[int | None, Option("--rows", "-n", help="How many rows of asia to draw.")] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write a sample table, by default to NAME.csv.

    With a network's suffix, such as .json or .bif, asia is written as the true network.

    \b
    Example:
      arcwise example asia -o asia.csv
    """
    from arcwise.files.disk import format_suffix
    from arcwise.files.networks.formats import WRITERS

    check_output(output)
    if output is not None and format_suffix(output) in WRITERS:
        if rows is not None or as_json:
            raise OptionError(f"{output} names a network, so --rows and --json do not apply. For rows, write a .csv.")
        aw.write_network(aw.example_network(name), output)
        notify(f"Saved as {output}.")
        return
    frame = aw.example(name, rows=rows, seed=seed)
    if output is None and not as_json:
        output = Path(f"{name}.csv")
        if output.exists():
            raise FileError(f"{output} is already there. To replace it, add -o {output}.")
    deliver_rows(frame, output, as_json)


@with_groups(reading=reading_options)
def convert(
    source: Annotated[Path, Argument(metavar="IN", help="A network or a table.")],
    output: Annotated[Path, Argument(metavar="OUT", help="The file to write; its suffix picks the format.")],
    *,
    reading: dict[str, Any],
) -> None:
    """Write a network or a table in another format.

    \b
    Example:
      arcwise convert model.xdsl model.json
      arcwise convert patients.xlsx patients.parquet --sheet Data
    """
    from arcwise.files.disk import format_suffix
    from arcwise.files.networks.formats import READERS, WRITERS, check_writable_suffix

    check_output(output, source)
    if format_suffix(source) not in READERS and format_suffix(output) not in WRITERS:
        deliver_rows(aw.read_table(source, **reading), output, as_json=False)
        return
    check_writable_suffix(output)
    net = aw.read_network(source)
    if reading != reading_options():
        raise OptionError(f"{source} is a network, so the options for reading a table do not apply.")
    aw.write_network(net, output)
    notify(f"Saved as {output}.")


def _brief(column: dict[Any, Any]) -> str:
    parts = [f"{key} {spell(value)}" for key, value in column["distribution"].items()]
    if column["kind"] in ("text", "identifier"):
        return ", ".join(parts[::2])
    more = column["distinct"] - _SHOWN_VALUES if column["kind"] == "label" else 0
    return ", ".join(parts[:_SHOWN_VALUES]) + (f" and {more:,} more" if more > 0 else "")


COMMANDS: Commands = [sample, describe, example, convert]
