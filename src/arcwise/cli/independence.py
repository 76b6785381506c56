"""The commands that test for independence."""

import dataclasses
from typing import Annotated, Any

from typer import Argument, Option

import arcwise as aw
from arcwise.cli.learning import table_options
from arcwise.cli.options import AsJson, Commands, Data, listed, reading_options, repeated, with_groups
from arcwise.cli.output import show, show_json, show_table
from arcwise.runtime.errors import OptionError

Test = Annotated[str, Option(help="auto, g2, chi2, or fisher-z for numbers.")]


@with_groups(table=table_options, reading=reading_options)
def blanket(
    data: Data,
    alpha: Annotated[float, Option(help="The significance level of each test.")] = 0.05,
    test: Test = "auto",
    as_json: AsJson = False,
    *,
    table: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Find the columns that matter to the --target column: its Markov blanket.

    \b
    Example:
      arcwise blanket asia.csv --target lung
    """
    target = table.pop("target")
    if target is None:
        raise OptionError("Name the column whose blanket is wanted, with --target COLUMN.")
    found = aw.learn_blanket(aw.read_table(data, **reading), target, alpha=alpha, test=test, **table)
    if as_json:
        show_json(dataclasses.asdict(found))
    elif len(found):
        roles = [(name, "parent or child") for name in found.neighbours] + [(name, "spouse") for name in found.spouses]
        show_table([f"Blanket of {found.target}", "Role"], roles)
    else:
        show(f"No column was found to matter to {found.target}.")


@with_groups(table=table_options, reading=reading_options)
def independence(
    data: Data,
    x: Annotated[str, Argument(metavar="X", help="A column.")],
    y: Annotated[str, Argument(metavar="Y", help="Another column.")],
    given: Annotated[list[str] | None, repeated("--given", "A,B", "Columns to hold fixed.")] = None,
    test: Test = "auto",
    as_json: AsJson = False,
    *,
    table: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Test whether two columns are independent, given others.

    \b
    Example:
      arcwise independence asia.csv lung bronc --given smoke
    """
    frame = aw.read_table(data, **reading)
    names = [name for text in given or () for name in ([text] if text in frame.columns else listed(text))]
    result = aw.independence_test(frame, x, y, names, test=test, **table)
    if as_json:
        show_json(dataclasses.asdict(result))
    else:
        show(str(result))


COMMANDS: Commands = [blanket, independence]
