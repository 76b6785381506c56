"""The command that checks a model against its prior and its rows."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import arcwise as aw
from arcwise.cli.learning import knowledge_options, search_options, table_options
from arcwise.cli.options import AsJson, Commands, Data, listed, reading_options, with_groups
from arcwise.cli.output import show, show_json, show_table
from arcwise.runtime.errors import OptionError, check_number

if TYPE_CHECKING:
    import pandas as pd

_TITLES = {
    "summary": "Each variation, against the model as stated",
    "unstable": "Links that depend on the prior",
    "arc_conflicts": "Arcs on which data and prior conflict",
    "table_conflicts": "Rows of the prior network that the counts contradict",
    "surprising_cases": "Cases whose cells do not go together (the first row is 1)",
    "unlikely_cases": "The least likely cases",
}


@with_groups(search=search_options, knowledge=knowledge_options, table=table_options, reading=reading_options)
def check(
    data: Data,
    strengths: Annotated[str, Option(metavar="A,B", help="Multiples of the trust in arc priors.")] = "0.25,0.5,2",
    sizes: Annotated[str, Option(metavar="A,B", help="Multiples of the virtual sample size.")] = "0.1,10,100",
    top: Annotated[int, Option(help="Rows of each list; with --json, of the lists of cases.")] = 10,
    as_json: AsJson = False,
    *,
    search: dict[str, Any],
    knowledge: Any,
    table: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Check a model: what rests on the prior, and where the data disagree with it.

    With --target, follow that column's Markov blanket and predictions too.

    \b
    Example:
      arcwise check patients.csv --knowledge experts.toml --target lung
    """
    check_number("--top", top, least=1, whole=True)
    factors: Any = {"strengths": _multiples("--strengths", strengths), "sizes": _multiples("--sizes", sizes)}
    rows, target = aw.read_table(data, **reading), table["target"]
    table = table if table["discretise"] == "mdl" else table | {"target": None}
    moves = aw.prior_sensitivity(rows, predict=target, knowledge=knowledge, **factors, **search, **table)
    parts = {"summary": moves.summary, "unstable": moves.unstable}
    if knowledge is not None:
        found = aw.prior_conflicts(rows, knowledge, seed=search["seed"], **table)
        for name, claims in (("arc_conflicts", found.arcs), ("table_conflicts", found.tables)):
            if len(claims):
                parts[name] = claims[claims["conflict"]].drop(columns="conflict")
    cases = aw.surprising_cases(moves.network, rows.set_axis(range(1, len(rows) + 1))).reset_index(names="row")
    parts["surprising_cases"] = cases[cases["conflict"] > 0].head(top)
    parts["unlikely_cases"] = cases.nsmallest(top, "log_likelihood")
    if as_json:
        parts |= {"arcs": moves.arcs, "blankets": moves.blankets}
        trust = moves.network.provenance["structure"].get("trust", {})
        show_json({"trust": trust} | {name: part.to_dict("records") for name, part in parts.items()})
        return
    for name, part in parts.items():
        _show_part(_TITLES[name], part, len(part) if name == "summary" else top)


def _show_part(title: str, part: "pd.DataFrame", top: int) -> None:
    show(title + (": none." if part.empty else f" ({top:,} of {len(part):,})" if len(part) > top else ""))
    if not part.empty:
        rows = part.head(top).itertuples(index=False)
        header = [str(column).replace("_", " ").capitalize() for column in part.columns]
        show_table(header, ([", ".join(cell) if isinstance(cell, list) else cell for cell in row] for row in rows))
    show("")


def _multiples(flag: str, text: str) -> list[float]:
    try:
        return [float(item) for item in listed(text)]
    except ValueError:
        raise OptionError(f'{flag} takes numbers with commas between them, such as 0.5,2, not "{text}".') from None


COMMANDS: Commands = [check]
