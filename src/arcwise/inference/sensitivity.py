"""Why this answer: what the evidence did to a posterior, what more evidence could do, and what it rests on."""

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from arcwise.inference.discrete import DiscreteEngine
from arcwise.inference.evidence import Evidence, Given, read_evidence
from arcwise.inference.sensitivity_parameters import COLUMNS, parameter_table
from arcwise.inference.sensitivity_result import Sensitivity
from arcwise.model.network import Network
from arcwise.model.spelling import label_of
from arcwise.model.variable import Variable
from arcwise.runtime.errors import ModelError, OptionError, TooLargeError, check_number
from arcwise.runtime.progress import report_progress

if TYPE_CHECKING:
    from arcwise.inference.mixed import MixedEngine

# Fewer bits than this are rounding error.
_NO_INFORMATION = 1e-14


def sensitivity(
    net: Network,
    target: str,
    evidence: Given | None = None,
    *,
    state: object = None,
    spread: float = 0.1,
    relative: bool = False,
) -> Sensitivity:
    """Explain the posterior of one state of `target`: by default, its most probable one.

    Each parameter is moved by `spread` each way, within 0 and 1. With `relative`, it is moved by that share of
    its distance from the nearer of the two, so that rare events stay rare and impossible ones impossible.
    """
    if not isinstance(net, Network):
        raise ModelError(f"sensitivity needs a Network, not {type(net).__name__}; `fit` makes one from a DAG.")
    check_number("spread", spread, above=True)
    if spread > 1:
        raise OptionError(f"spread must be above 0 and at most 1, not {spread!r}.")
    variable, known = net.variable(target), read_evidence(net, evidence)
    target = variable.name
    if target in known.states or target in known.values:
        raise OptionError(f"{target} is the target, so it cannot be observed too. Leave it out of the evidence.")
    if variable.continuous and state is not None:
        raise OptionError(f"{target} is continuous, so it has no state. Leave that out to have its mean explained.")
    engine = _exact_engine(net)
    posterior = engine.marginals(known, [target])[target]
    key = "mean"
    if variable.states:
        key = max(posterior, key=posterior.__getitem__) if state is None else variable.states[variable.index(state)]
    prior = engine.marginals(read_evidence(net), [target])[target][key]
    observations = _observations(net, engine, known, target, key, prior, posterior[key])
    notes = _left_out(net, variable)
    information, parameters = pd.DataFrame(columns=["variable", "bits", "share"]), pd.DataFrame(columns=COLUMNS)
    try:
        if variable.states:
            information = _information(net, engine, known, target, posterior)
        elif not isinstance(engine, DiscreteEngine) and not any(node.shape for node in net.nodes):
            information = _gaussian_information(net, engine, known, target)
    except TooLargeError as error:
        notes.append(f"Unobserved variables are not ranked. {error}")
    try:
        if variable.states:
            total = engine.log_probability(known)
            parameters = parameter_table(net, known, total, target, variable.states.index(key), spread, relative)
    except TooLargeError as error:
        notes.append(f"Parameters are not ranked. {error}")
    if parameters["derivative"].isna().any():
        notes.append("The evidence speaks so strongly for something impossible that entries of 0 and 1 get no figures.")
    facts = prior, posterior[key], float(spread), bool(relative), tuple(notes)
    return Sensitivity(target, key if variable.states else None, *facts, observations, information, parameters)


def _exact_engine(net: Network) -> "DiscreteEngine | MixedEngine":
    if net.discrete:
        return DiscreteEngine(net)
    from arcwise.inference.mixed import MixedEngine

    return MixedEngine(net)


def _left_out(net: Network, target: Variable) -> list[str]:
    if net.discrete:
        return []
    if target.states:
        return ["Continuous variables and their regressions are not ranked: their effects have no closed form."]
    mixture = any(node.shape for node in net.nodes)
    left = "Unobserved variables and parameters" if mixture else "Parameters"
    return [f"{left} are ranked for discrete targets only, and {target.name} is continuous."]


def _observations(
    net: Network,
    engine: "DiscreteEngine | MixedEngine",
    evidence: Evidence,
    target: str,
    key: str,
    prior: float,
    posterior: float,
) -> pd.DataFrame:
    """Observations that repeat each other all change little when left out; `alone` tells those from idle ones."""
    names, rows = sorted(evidence.observed), []
    for done, name in enumerate(names):
        without, alone = (
            engine.marginals(part, [target])[target][key]
            for part in (evidence.without(name), evidence.without(*names[:done], *names[done + 1 :]))
        )
        change = 0.0 if math.isclose(posterior, without, rel_tol=1e-13) else posterior - without
        rows.append((name, _spell(net, evidence, name), without, change, alone))
        report_progress("Leaving out observations", done + 1, len(names))
    rows.sort(key=lambda row: (-abs(row[3]), -abs(row[4] - prior)))
    return pd.DataFrame(rows, columns=["variable", "value", "without", "change", "alone"])


def _spell(net: Network, evidence: Evidence, name: str) -> str:
    weights = evidence.weights.get(name)
    if weights is None or np.isin(weights, (0, 1)).all():
        return evidence.spell(net, name).removeprefix(f"{name}=")
    pairs = zip(net.states(name), weights.round(4).tolist(), strict=True)
    return ", ".join(f"{state}: {label_of(weight)}" for state, weight in pairs)


def _information(
    net: Network, engine: "DiscreteEngine | MixedEngine", evidence: Evidence, target: str, posterior: dict[str, float]
) -> pd.DataFrame:
    """One propagation for each of the target's states gives its joint table with every other variable."""
    others = [name for name in net.dag.nodes if net.states(name) and name != target and name not in evidence.states]
    chances = np.array(list(posterior.values()))
    possible, given = np.flatnonzero(chances), []
    for state in possible.tolist():
        found = engine.marginals(evidence._replace(states={**evidence.states, target: state}), others)
        given.append([chance for name in others for chance in found[name].values()])
        report_progress("Weighing unobserved variables", len(given), len(possible))
    chances, conditionals = chances[possible], np.array(given)
    joint = chances[:, None] * conditionals
    ratios = np.divide(conditionals, joint.sum(axis=0), out=np.ones_like(joint), where=joint > 0)
    owners = np.repeat(np.arange(len(others)), [len(net.states(name)) for name in others])
    bits = np.bincount(owners, (joint * np.log2(ratios)).sum(axis=0), len(others))
    bits = np.where(bits > _NO_INFORMATION, bits, 0.0)
    entropy = max(float(-chances @ np.log2(chances)), _NO_INFORMATION)
    return _ranked(pd.DataFrame({"variable": others, "bits": bits, "share": np.minimum(bits / entropy, 1)}))


def _gaussian_information(net: Network, engine: "MixedEngine", evidence: Evidence, target: str) -> pd.DataFrame:
    """A density's entropy depends on its unit, so `share` is that of the target's variance."""
    others = [name for name in net.dag.nodes if not net.states(name) and name != target and name not in evidence.values]
    covariance = engine.moments(evidence, [target, *others])[1]
    share = np.minimum(covariance[0, 1:] ** 2 / (covariance[0, 0] * covariance.diagonal()[1:]), 1)
    with np.errstate(divide="ignore"):
        return _ranked(pd.DataFrame({"variable": others, "bits": np.log2(1 / (1 - share)) / 2, "share": share}))


def _ranked(information: pd.DataFrame) -> pd.DataFrame:
    return information.sort_values(["bits", "variable"], ascending=[False, True], ignore_index=True)
