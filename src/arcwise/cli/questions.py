"""The commands that question a network."""

from typing import Annotated

from typer import Argument

import arcwise as aw
from arcwise.cli.options import AsJson, Commands, Model, assignments, repeated
from arcwise.cli.output import bar, chance, show_json, show_table


def query(
    model: Model,
    variables: Annotated[list[str] | None, Argument(metavar="[VARIABLE]...", help="By default, all.")] = None,
    given: Annotated[list[str] | None, repeated("--given", "NAME=VALUE", "An observation.")] = None,
    as_json: AsJson = False,
) -> None:
    """Give the probabilities of variables' states.

    \b
    Example:
      arcwise query model.json lung --given smoke=yes --given age=63
    """
    net = aw.read_network(model)
    answer = aw.Inference(net).marginals(assignments("--given", given, net.dag.nodes), variables=variables or None)
    if as_json:
        show_json(answer)
        return
    rows = [
        ("" if position else name, state, chance(probability), bar(probability))
        for name, states in answer.items()
        for position, (state, probability) in enumerate(states.items())
    ]
    show_table(["Variable", "State", "Probability", ""], rows)


COMMANDS: Commands = [query]
