"""The commands that question a network."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import arcwise as aw
from arcwise.cli.options import AsJson, Commands, Model, Seed, assignments, repeated
from arcwise.cli.output import bar, chance, show, show_json, show_table, spell
from arcwise.runtime.errors import OptionError
from arcwise.runtime.notices import notify

if TYPE_CHECKING:
    import pandas as pd

    from arcwise.inference.answers import Explanation, Marginals
    from arcwise.inference.averaging import AveragedMarginals

Texts = list[str] | None


def query(
    model: Model,
    variables: Annotated[Texts, Argument(metavar="[VARIABLE]...", help="By default, all.")] = None,
    given: Annotated[Texts, repeated("--given", "NAME=VALUE", "An observation.")] = None,
    one_of: Annotated[Texts, repeated("--one-of", "NAME=STATE", "One of the states that NAME may be in.")] = None,
    likelihood: Annotated[
        Texts, repeated("--likelihood", "NAME=STATE:WEIGHT", "How likely a report is in one of NAME's states.")
    ] = None,
    do: Annotated[Texts, repeated("--do", "NAME=VALUE", "A value that is set from outside.")] = None,
    joint: Annotated[bool, Option("--joint", help="Give the variables' joint distribution.")] = False,
    most_probable: Annotated[bool, Option("--most-probable", help="Give their best combination of states.")] = False,
    probability: Annotated[bool, Option("--probability", help="Give the probability of the evidence.")] = False,
    method: Annotated[str, Option(help="exact, or the approximate weighting, gibbs or loopy.")] = "exact",
    samples: Annotated[int, Option(help="How many rows weighting and gibbs draw.")] = 100_000,
    seed: Seed = 0,
    as_json: AsJson = False,
    details: Annotated[bool, Option("--details", help="Print JSON with the method and any standard errors.")] = False,
) -> None:
    """Give the probabilities of variables' states.

    \b
    Examples:
      arcwise query model.json lung --given smoke=yes --given age=63
      arcwise query model.json dysp --do smoke=no
      arcwise query model.json --one-of stage=II --one-of stage=III
      arcwise query model.json --likelihood xray=yes:0.8 --likelihood xray=no:0.2
      arcwise query model.json lung tub --given xray=yes --most-probable
    """
    from arcwise.files.ensembles import holds_ensemble

    kinds = {"--joint": joint, "--most-probable": most_probable, "--probability": probability}
    asked = [flag for flag, is_set in kinds.items() if is_set]
    if len(asked) > 1:
        raise OptionError(f"{' and '.join(asked)} are different questions; choose one.")
    if asked and (method != "exact" or details):
        raise OptionError(f"{asked[0]} is always exact, so it takes neither --method nor --details.")
    if probability and variables:
        raise OptionError("--probability is of the evidence, so it takes no VARIABLE; use --given NAME=VALUE.")
    if holds_ensemble(model):
        if asked or method != "exact":
            raise OptionError(
                f"A confidence result gives marginals only; {(asked or ['--method'])[0]} needs a network."
            )
        result = aw.read_confidence(model)
        evidence = _evidence(result.variables, given, one_of, likelihood)
        averaged = result.marginals(evidence, assignments("--do", do, result.variables), variables=variables or None)
        _show_averages(averaged, as_json, details)
        return
    net = aw.read_network(model)
    engine, names = aw.Inference(net, method=method, samples=samples, seed=seed), net.dag.nodes
    evidence, forced = _evidence(names, given, one_of, likelihood), assignments("--do", do, names)
    if probability:
        _show_probability(engine.log_probability(evidence, forced), as_json)
    elif most_probable:
        _show_explanation(engine.most_probable(variables or None, evidence, forced), as_json)
    elif joint and not any(map(net.states, variables or names)):
        _show_covariance(engine.covariance(variables or names, evidence, forced), as_json)
    elif joint:
        _show_joint(engine.joint(variables or names, evidence, forced), as_json)
    else:
        _show_marginals(net, engine.marginals(evidence, forced, variables=variables or None), as_json, details)


def _evidence(names: Collection[str], given: Texts, one_of: Texts, likelihood: Texts) -> dict[str, Any]:
    """States may hold commas, so each one of a set takes an option of its own."""
    single = assignments("--given", given, names)
    choices: dict[str, list[str]] = {}
    weights: dict[str, dict[str, float]] = {}
    for text in one_of or ():
        [(name, state)] = assignments("--one-of", [text], names).items()
        choices.setdefault(name, []).append(state)
    for text in likelihood or ():
        start, _, end = text.rpartition(":")
        try:
            [(name, state)], weight = assignments("--likelihood", [start], names).items(), float(end)
        except (OptionError, ValueError):
            raise OptionError(f'--likelihood takes NAME=STATE:WEIGHT, as in xray=yes:0.8, not "{text}".') from None
        if state in weights.setdefault(name, {}):
            raise OptionError(f"--likelihood gives {name}={state} twice.")
        weights[name][state] = weight
    for name in [*single, *choices]:
        if (name in single) + (name in choices) + (name in weights) > 1:
            raise OptionError(f"{name} has evidence of two kinds; choose one of --given, --one-of and --likelihood.")
    return {**single, **choices, **weights}


def _show_marginals(net: "aw.Network", answer: "Marginals", as_json: bool, details: bool) -> None:
    if answer.approximate:
        notify(f"This answer is {answer.origin}.")
    if details:
        facts = ("method", "approximate", "converged", "effective_samples", "standard_errors")
        show_json({"marginals": answer} | {fact: getattr(answer, fact) for fact in facts})
        return
    if as_json:
        show_json(answer)
        return
    discrete, errors = [name for name in answer if net.states(name)], answer.standard_errors
    if discrete:
        heading = "Approximate probability" if answer.approximate else "Probability"
        rows = [
            ["" if at else name, state, chance(value), *([chance(errors[name][state])] if errors else []), bar(value)]
            for name in discrete
            for at, (state, value) in enumerate(answer[name].items())
        ]
        show_table(["Variable", "State", heading, *(["Standard error"] if errors else []), ""], rows)
    if moments := [(name, each["mean"], each["sd"]) for name, each in answer.items() if not net.states(name)]:
        if discrete:
            show("")
        show_table(["Variable", "Mean", "Standard deviation"], moments)


def _show_averages(answer: "AveragedMarginals", as_json: bool, details: bool) -> None:
    if details:
        show_json({"marginals": answer, **vars(answer)})
    elif as_json:
        show_json(answer)
    else:
        rows = [
            ("" if at else name, state, value, *answer.intervals[name][state])
            for name in answer
            for at, (state, value) in enumerate(answer[name].items())
        ]
        show_table(["Variable", "State", "Average over graphs", f"{answer.level:.0%} interval from", "to"], rows)


def _show_joint(table: "pd.Series[float]", as_json: bool) -> None:
    names = [str(name) for name in table.index.names]
    rows = list(zip(table.index.to_frame().to_numpy().tolist(), table.tolist(), strict=True))
    if as_json:
        show_json([{"states": dict(zip(names, states, strict=True)), "probability": value} for states, value in rows])
    else:
        show_table([*names, "Probability", ""], [(*states, chance(value), bar(value)) for states, value in rows])


def _show_covariance(matrix: "pd.DataFrame", as_json: bool) -> None:
    if as_json:
        show_json({"covariance": matrix.to_dict()})
    else:
        show_table(["Covariance", *matrix.columns], matrix.itertuples())


def _show_explanation(best: "Explanation", as_json: bool) -> None:
    if as_json:
        show_json({"states": best, "probability": best.probability, "log_probability": best.log_probability})
        return
    show_table(["Variable", "Most probable"], [(name, spell(value)) for name, value in best.items()])
    measure = "Probability" if all(isinstance(value, str) for value in best.values()) else "Density"
    show("", f"{measure} given the evidence: {spell(best.probability)}")


def _show_probability(logarithm: float, as_json: bool) -> None:
    from arcwise.inference.answers import from_logarithm

    if as_json:
        show_json({"probability": from_logarithm(logarithm), "log_probability": logarithm})
    else:
        show_table(["Probability of the evidence", "Natural logarithm"], [(from_logarithm(logarithm), logarithm)])


COMMANDS: Commands = [query]
