"""The commands that learn."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import arcwise as aw
from arcwise.cli.options import (
    AsJson,
    Commands,
    Data,
    Output,
    Seed,
    assignments,
    check_output,
    listed,
    reading_options,
    repeated,
    with_groups,
)
from arcwise.cli.output import show, show_json, show_table
from arcwise.runtime.errors import OptionError
from arcwise.runtime.notices import notify


def knowledge_options(
    knowledge_file: Annotated[
        Path | None, Option("--knowledge", metavar="FILE", help="Constraints and priors, in TOML.")
    ] = None,
    require: Annotated[list[str] | None, repeated("--require", "'A->B'", "An arc that must be there.")] = None,
    forbid: Annotated[list[str] | None, repeated("--forbid", "'A->B'", "An arc that must not be there.")] = None,
    tier: Annotated[
        list[str] | None,
        repeated("--tier", "A,B", "Variables that no later tier may point to; earliest first."),
    ] = None,
    max_parents: Annotated[int | None, Option(help="The most parents of any variable.")] = None,
) -> "aw.Knowledge | None":
    if not (knowledge_file or require or forbid or tier) and max_parents is None:
        return None
    from arcwise.files.knowledge import read_arc

    filed = aw.Knowledge() if knowledge_file is None else aw.read_knowledge(knowledge_file)
    if tier and filed.tiers:
        raise OptionError(f"Both --tier and {knowledge_file} give tiers. State them once.")
    return filed.replace(
        required=[*filed.required, *(read_arc(text, "--require") for text in require or ())],
        forbidden=[*filed.forbidden, *(read_arc(text, "--forbid") for text in forbid or ())],
        tiers=[listed(text) for text in tier or ()] or filed.tiers,
        max_parents=filed.max_parents if max_parents is None else max_parents,
    )


def table_options(
    continuous: Annotated[str | None, Option(help="discretise, or gaussian to keep numbers continuous.")] = None,
    discretise: Annotated[str, Option(help="quantile, width, hartemink, or mdl with --target.")] = "quantile",
    bins: Annotated[int | None, Option(help="Intervals for each number column; by default 3 to 5.")] = None,
    cuts: Annotated[list[str] | None, repeated("--cuts", "COLUMN=40,65", "A column's cut points.")] = None,
    target: Annotated[str | None, Option(metavar="COLUMN", help="The labels that mdl cuts for.")] = None,
    weights: Annotated[str | None, Option(metavar="COLUMN", help="How many cases each row stands for.")] = None,
    interventions: Annotated[
        str | None, Option(metavar="COLUMN", help="Which variable an experiment set in each row.")
    ] = None,
) -> dict[str, Any]:
    points = {name: [_cut_point(point) for point in listed(text)] for name, text in assignments("--cuts", cuts).items()}
    return {
        **({} if continuous is None else {"continuous": continuous}),
        "discretise": discretise,
        "bins": bins,
        "cuts": points or None,
        "target": target,
        "weights": weights,
        "interventions": interventions,
    }


def search_options(
    method: Annotated[
        str, Option(help="auto, order, hc, tabu, anneal, k2, ges, exact, chow-liu, pc, mmhc or rsmax2.")
    ] = "auto",
    score: Annotated[str, Option(help="auto, loglik, aic, bic, k2, bdeu, bds, qnml or bge.")] = "auto",
    ess: Annotated[float, Option(help="The prior's weight, in rows.")] = 1.0,
    seed: Seed = 0,
    time_budget: Annotated[float | None, Option(metavar="SECONDS", help="When to stop searching.")] = None,
    penalty: Annotated[float | None, Option(help="Multiplies the penalty of aic or bic.")] = None,
    start: Annotated[Path | None, Option(metavar="MODEL", help="A network whose graph to refine.")] = None,
    restarts: Annotated[int | None, Option(help="Times to shake the best graph and search again.")] = None,
    tabu_length: Annotated[int | None, Option(help="How many graphs tabu remembers; by default 10.")] = None,
    order: Annotated[str | None, Option(metavar="A,B", help="For k2: all variables, causes first.")] = None,
    alpha: Annotated[float | None, Option(help="The level of independence tests; by default 0.05.")] = None,
    test: Annotated[str | None, Option(help="g2, chi2 or fisher-z.")] = None,
    restrict: Annotated[str | None, Option(help="For rsmax2: hiton-pc, mmpc, pc or sparse-candidate.")] = None,
    maximise: Annotated[str | None, Option(help="For rsmax2: the search among the candidates.")] = None,
    candidates: Annotated[int | None, Option(help="For sparse-candidate: candidates per variable.")] = None,
) -> dict[str, Any]:
    chosen = {name: value for name, value in locals().items() if value is not None}
    if start is not None:
        chosen["start"] = aw.read_network(start)
    if order is not None:
        chosen["order"] = listed(order)
    return chosen


@with_groups(search=search_options, knowledge=knowledge_options, table=table_options, reading=reading_options)
def learn(
    data: Data,
    output: Output = None,
    as_json: AsJson = False,
    *,
    search: dict[str, Any],
    knowledge: Any,
    table: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Learn a network from a table.

    \b
    Example:
      arcwise learn patients.csv -o model.json --tier age,sex --tier smoke --cuts age=40,65
      arcwise learn patients.csv -o model.json --knowledge experts.toml
    """
    from arcwise.files.networks.formats import check_writable_suffix

    check_output(output, data)
    if output is not None:
        check_writable_suffix(output)
    net = aw.learn(aw.read_table(data, **reading), knowledge=knowledge, **search, **table)
    if output is not None:
        aw.write_network(net, output)
    _show_network(net, as_json)
    notify("Not saved; add -o model.json to keep it." if output is None else f"Saved as {output}.")


def _show_network(net: "aw.Network", as_json: bool) -> None:
    dag = net.dag
    if as_json:
        arcs = [{"parent": a, "child": b, "undecided": (a, b) in dag.undecided} for a, b in dag.arcs]
        show_json({"variables": {name: net.states(name) for name in dag.nodes}, "arcs": arcs, **net.provenance})
        return
    show(f"{len(dag.nodes):,} variables and {len(dag.arcs):,} arcs, from {net.provenance['rows']:,} rows.", "")
    if dag.arcs:
        links = sorted((a, "--" if (a, b) in dag.undecided else "->", b) for a, b in dag.arcs)
        show_table(["From", "", "To"], links)
    if dag.undecided:
        show("", "-- marks an arc whose direction the data cannot decide.")
    if alone := [name for name in dag.nodes if not dag.parents(name) and not dag.children(name)]:
        show("", f"Unconnected: {', '.join(alone)}")


def _cut_point(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


COMMANDS: Commands = [learn]
