"""The command that says how sure each arc is."""

import inspect
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import arcwise as aw
from arcwise.cli.learning import knowledge_options, search_options, table_options
from arcwise.cli.options import AsJson, Commands, Data, check_output, reading_options, with_groups
from arcwise.cli.output import bar, chance, show, show_json, show_table
from arcwise.runtime.errors import OptionError
from arcwise.runtime.notices import notify

_SHOWN_FROM = 0.1
_TOP = 5


def _learner_options(**chosen: Any) -> dict[str, Any]:
    options = search_options(**chosen)
    del options["method"]
    return options


_SEARCH = inspect.signature(search_options)
_learner_options.__signature__ = _SEARCH.replace(  # type: ignore[attr-defined]
    parameters=[each for name, each in _SEARCH.parameters.items() if name != "method"]
)


@with_groups(search=_learner_options, knowledge=knowledge_options, table=table_options, reading=reading_options)
def confidence(
    data: Data,
    method: Annotated[str, Option(help="auto, exact, mcmc or bootstrap.")] = "auto",
    output: Annotated[Path | None, Option("--output", "-o", help="Save the result, as .json or .json.gz.")] = None,
    network: Annotated[Path | None, Option(metavar="MODEL", help="Save the consensus network.")] = None,
    threshold: Annotated[
        float | None, Option(help="The consensus keeps links above this; by default estimated.")
    ] = None,
    chains: Annotated[int | None, Option(help="For mcmc; by default 4.")] = None,
    replicates: Annotated[int | None, Option(help="For the bootstrap; by default 200, or 100 with gaps.")] = None,
    learner: Annotated[str | None, Option(help="For the bootstrap: any method of learn; by default hc.")] = None,
    as_json: AsJson = False,
    *,
    search: dict[str, Any],
    knowledge: Any,
    table: dict[str, Any],
    reading: dict[str, Any],
) -> None:
    """Give the probability of each arc, and with --target, of that variable's Markov blanket.

    DATA may also be a saved result. query and predict take one too, and average over its graphs.

    \b
    Examples:
      arcwise confidence patients.csv --target lung -o result.json
      arcwise confidence patients.csv --method bootstrap --network consensus.json
    """
    from arcwise.files.ensembles import check_ensemble_suffix, holds_ensemble
    from arcwise.files.networks.formats import check_writable_suffix
    from arcwise.model.spelling import find_name

    for path, check in ((output, check_ensemble_suffix), (network, check_writable_suffix)):
        if path is not None:
            check_output(path, data)
            check(path)
    if output is not None and network is not None and output.resolve() == network.resolve():
        raise OptionError(f"--output and --network both name {output}; give each its own file.")
    if threshold is not None and not 0 <= threshold < 1:
        raise OptionError(f"--threshold must be at least 0 and below 1, not {threshold}.")
    target, frame = table["target"], None
    if table["discretise"] != "mdl":
        table["target"] = None
    chosen = {"method": method, "chains": chains, "replicates": replicates, "learner": learner, "knowledge": knowledge}
    if holds_ensemble(data):
        plain = (search, table) == (_learner_options(), table_options()) and method == "auto"
        if not plain or any((network, chains, replicates, learner, knowledge)):
            raise OptionError(f"{data} is a saved result without rows; it takes --target, --threshold, -o and --json.")
        result = aw.read_confidence(data)
    else:
        frame = aw.read_table(data, **reading)
        if target is not None:
            target = find_name(target, list(frame.columns), "column")
        result = aw.confidence(frame, **{**chosen, **search, **table})
    consensus = result.consensus(threshold=threshold)
    if output is not None:
        aw.write_confidence(result, output)
        notify(f"Saved as {output}.")
    if network is not None:
        has_tables = knowledge is not None and any(each.network is not None for each in knowledge.beliefs().values())
        fitting = {"ess": search["ess"], "seed": search["seed"], "knowledge": knowledge if has_tables else None}
        aw.write_network(aw.fit(consensus, frame, **fitting), network)
        notify(f"Saved the consensus network as {network}.")
    if as_json:
        show_json(_as_json(result, consensus, target))
        return
    _show_links(result, consensus)
    if target is not None:
        _show_blanket(result, target)


def _as_json(result: "aw.Confidence", consensus: "aw.DAG", target: str | None) -> dict[str, Any]:
    found = {
        "arcs": result.arcs.to_dict("records"),
        "consensus": [{"parent": a, "child": b, "undecided": (a, b) in consensus.undecided} for a, b in consensus.arcs],
        "diagnostics": result.diagnostics,
        **consensus.provenance,
    }
    if target is not None:
        found["markov_blanket"] = result.markov_blanket(target).to_dict()
        found["blanket_sets"] = result.blanket_sets(target).to_dict("records")
    return found


def _show_links(result: "aw.Confidence", consensus: "aw.DAG") -> None:
    made, threshold = result.provenance, consensus.provenance["threshold"]
    show(f"{len(result.variables):,} variables, from {made['rows']:,} rows. {_how(result)}")
    if "prior" in made:
        show(f"Prior: {made['prior']}.")
    marks = {arc: "--" if arc in consensus.undecided else "->" for arc in consensus.arcs}
    rows, seen = [], set()
    for parent, child, _, adjacency, direction in result.arcs.itertuples(index=False):
        mark = marks.get((parent, child), "--" if (child, parent) in marks else "")
        if (child, parent) not in seen and (mark or adjacency >= _SHOWN_FROM):
            rows.append((parent, child, adjacency, direction, mark))
        seen.add((parent, child))
    rows.sort(key=lambda row: (-round(row[2], 4), row[:2]))
    if not rows:
        show("", f"No link has a probability of {_SHOWN_FROM} or more.")
        return
    show("")
    show_table(
        ["From", "To", "Linked", "This way", "Consensus", ""],
        [(a, b, chance(linked), chance(way), mark, bar(linked)) for a, b, linked, way, mark in rows],
    )
    show(
        "",
        f"The consensus keeps the links above {threshold:.3g}; -- marks one whose direction is not settled.",
        f"Links below {_SHOWN_FROM} are not shown; --json lists them all.",
    )


def _how(result: "aw.Confidence") -> str:
    facts = result.diagnostics
    if result.method == "exact":
        return "The probabilities of arcs are exact."
    error = f"standard errors up to {facts['standard_error']:.3f}"
    if result.method == "bootstrap":
        return f"Bootstrap of {result.provenance['learner']}: {facts['replicates']:,} replicates, {error}."
    verdict = "agree" if facts["converged"] else "DO NOT agree"
    sizes = f"R-hat {facts['r_hat']:.3f}, {facts['effective_samples']:,.0f} effective samples"
    return f"The {facts['chains']} chains {verdict}: {sizes}, {error}."


def _show_blanket(result: "aw.Confidence", target: str) -> None:
    members = [
        (name, chance(share), bar(share)) for name, share in result.markov_blanket(target).items() if share >= 0.01
    ]
    if members:
        show("")
        show_table([f"In the blanket of {target}", "Probability", ""], members)
    show("")
    sets = result.blanket_sets(target, top=_TOP).itertuples(index=False)
    show_table(
        ["Probability", "Whole blanket"], [(chance(share), ", ".join(names) or "(empty)") for names, share in sets]
    )


COMMANDS: Commands = [confidence]
