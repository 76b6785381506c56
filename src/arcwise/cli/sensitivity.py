"""The command that explains an answer."""

from typing import Annotated

from typer import Argument, Option

import arcwise as aw
from arcwise.cli.options import AsJson, Commands, Model, assignments, repeated
from arcwise.cli.output import show, show_json, show_table
from arcwise.runtime.errors import check_number
from arcwise.runtime.notices import notify

_ROWS_SHOWN = 10


def sensitivity(
    model: Model,
    target: Annotated[str, Argument(metavar="TARGET[=STATE]", help="By default, its most probable state.")],
    given: Annotated[list[str] | None, repeated("--given", "NAME=VALUE", "An observation.")] = None,
    spread: Annotated[float, Option(help="How far to move each parameter, each way.")] = 0.1,
    relative: Annotated[
        bool, Option("--relative", help="Take the spread as a share of each parameter's distance from 0 or 1.")
    ] = False,
    top: Annotated[int | None, Option(help="Rows of each table; by default 10, or all with --json.")] = None,
    as_json: AsJson = False,
) -> None:
    """Explain a posterior: which observations and parameters it rests on, and what to observe next.

    \b
    Example:
      arcwise sensitivity model.json lung=yes --given smoke=yes --given xray=yes
    """
    if top is not None:
        check_number("--top", top, least=1, whole=True)
    net, state = aw.read_network(model), None
    if "=" in target and target not in net.dag.nodes:
        ((target, state),) = assignments("TARGET", [target], net.dag.nodes).items()
    evidence = assignments("--given", given, net.dag.nodes)
    result = aw.sensitivity(net, target, evidence, state=state, spread=spread, relative=relative)
    if as_json:
        facts = ("target", "state", "prior", "posterior", "spread", "relative", "notes")
        tables = ("observations", "information", "parameters")
        show_json(
            {name: getattr(result, name) for name in facts}
            | {name: getattr(result, name).iloc[:top].to_dict("records") for name in tables}
        )
        return
    show(result.headline)
    for title, table in result.sections(top or _ROWS_SHOWN).items():
        show("", title)
        show_table([column.capitalize() for column in table.columns], table.itertuples(index=False))
    for note in result.notes:
        notify(note)


COMMANDS: Commands = [sensitivity]
