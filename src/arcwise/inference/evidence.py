"""Reads what a person observed or set, by name. Every engine starts from the result."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from arcwise.model.network import Network
from arcwise.model.spelling import label_of
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ImpossibleEvidenceError, OptionError, check_number, quoted

Given = Mapping[str, Any]
"""Evidence or interventions, as a person writes them."""

_SEVERAL = (set, frozenset, list, tuple, range, np.ndarray)


class Evidence(NamedTuple):
    """What is known, under the network's own spelling of each name. No name is in two of the mappings."""

    states: Mapping[str, int]
    """The position of each known discrete variable's state."""
    values: Mapping[str, float]
    """The value of each known continuous variable."""
    weights: Mapping[str, Floats]
    """A likelihood for each state, scaled so that the largest is 1. "One of these states" has ones and zeros."""
    forced: frozenset[str] = frozenset()
    """Those of `states` and `values` that were set from outside, so that their own distributions do not count."""
    log_scale: float = 0.0
    """What the scaling of `weights` took away from the evidence's log-probability."""

    @property
    def observed(self) -> list[str]:
        """The variables with evidence of any kind, apart from the forced ones."""
        return [name for name in (*self.states, *self.values, *self.weights) if name not in self.forced]

    def without(self, *names: str) -> "Evidence":
        """Forget some variables. `log_scale` stays as it is."""
        states, values, weights = (
            {name: known for name, known in part.items() if name not in names}
            for part in (self.states, self.values, self.weights)
        )
        return Evidence(states, values, weights, self.forced.difference(names), self.log_scale)  # type: ignore[arg-type]

    def spell(self, net: Network, name: str) -> str:
        """Say what is known of one variable, for a message."""
        if name in self.weights:
            possible = [state for state, weight in zip(net.states(name), self.weights[name], strict=True) if weight]
            return f"{name}={' or '.join(possible)}"
        text = f"{name}={net.states(name)[self.states[name]] if name in self.states else label_of(self.values[name])}"
        return f"do({text})" if name in self.forced else text


def read_evidence(net: Network, evidence: Given | None = None, do: Given | None = None) -> Evidence:
    """Check and translate evidence and interventions.

    A value is a state or a number; a set, list or tuple for one of several states; a mapping from each state to
    its likelihood; or None or NaN for a variable that was not observed. `do` takes single values only.
    """
    states: dict[str, Any] = {}
    values: dict[str, Any] = {}
    weights: dict[str, Floats] = {}
    forced: frozenset[str] = frozenset()
    log_scale = 0.0
    for variable, value in () if do is None else _entries(net, "do", do):
        if _is_uncertain(value):
            raise OptionError(f"do sets {variable.name} to a single value, not {value!r}.")
        if variable.name in forced:
            raise OptionError(f"do names {variable.name} twice.")
        (values if variable.continuous else states)[variable.name] = _single(variable, value)
        forced |= {variable.name}
    for variable, value in () if evidence is None else _entries(net, "Evidence", evidence):
        name, known = variable.name, states if variable.states else values
        if not _is_uncertain(value):
            single = _single(variable, value)
            agrees = known.setdefault(name, single) == single and name not in weights
        else:
            likelihoods = _likelihoods(variable, value)
            largest = float(likelihoods.max())
            log_scale += math.log(largest)
            agrees = name not in states and name not in weights
            weights[name] = likelihoods / largest
        if not agrees:
            where = "do and the evidence give" if name in forced else "The evidence gives"
            raise OptionError(f"{where} {name} two different values; leave one out.")
    for name in [name for name, likelihoods in weights.items() if np.count_nonzero(likelihoods) == 1]:
        states[name] = int(weights.pop(name).argmax())
    return Evidence(states, values, weights, forced, log_scale)


def impossible_evidence(net: Network, evidence: Evidence) -> ImpossibleEvidenceError:
    """Make the error that names all of this evidence."""
    spelled = ", ".join(evidence.spell(net, name) for name in evidence.observed)
    under = ", ".join(evidence.spell(net, name) for name in sorted(evidence.forced))
    return ImpossibleEvidenceError(
        f"The evidence is impossible: {f'under {under}, ' if under else ''}"
        f"the network gives {spelled} a probability of 0."
    )


def _entries(net: Network, what: str, given: Given) -> list[tuple[Variable, Any]]:
    if not hasattr(given, "items"):
        raise OptionError(f'{what} maps variables to states, as in {{"smoke": "yes"}}, not {given!r}.')
    named = [(net.variable(name), value) for name, value in given.items()]
    return [(variable, value) for variable, value in named if not _is_gap(value)]


def _is_uncertain(value: object) -> bool:
    return type(value) is not str and (isinstance(value, _SEVERAL) or hasattr(value, "items"))


def _is_gap(value: object) -> bool:
    """NaN and NaT differ from themselves, and pandas' NA does not know whether it does."""
    if type(value) is str or _is_uncertain(value):
        return False
    differs = value != value
    return value is None or not isinstance(differs, bool | np.bool_) or bool(differs)


def _single(variable: Variable, value: object) -> float:
    if variable.states:
        return variable.index(value)
    number = variable.number(value)
    if number is None or math.isinf(number):
        raise OptionError(f"{variable.name} is continuous, so it takes a finite number, not {value!r}.")
    return number


def _likelihoods(variable: Variable, value: Any) -> Floats:
    name = variable.name
    if variable.continuous:
        raise OptionError(f"{name} is continuous, so it takes a single number, not {value!r}.")
    weights = _weights(variable, value.items()) if hasattr(value, "items") else _indicator(variable, value)
    if not weights.any():
        raise ImpossibleEvidenceError(f"The evidence is impossible: it rules out every state of {name}.")
    return weights


def _indicator(variable: Variable, values: Any) -> Floats:
    weights = np.zeros(len(variable.states))
    weights[[variable.index(value) for value in (values.ravel() if isinstance(values, np.ndarray) else values)]] = 1
    return weights


def _weights(variable: Variable, pairs: Iterable[tuple[object, float]]) -> Floats:
    """Every state needs a weight: {"yes": 0.8} alone would rule out "no", which its author hardly means."""
    weights = np.full(len(variable.states), np.nan)
    for state, weight in pairs:
        position = variable.index(state)
        check_number(f"The likelihood of {variable.name}={variable.states[position]}", weight)
        if not math.isnan(weights[position]):
            raise OptionError(f"The likelihood of {variable.name}={variable.states[position]} is given twice.")
        weights[position] = weight
    if missing := [variable.states[position] for position in np.flatnonzero(np.isnan(weights))]:
        raise OptionError(
            f"Likelihood evidence needs a weight for every state, but {variable.name} has none for {quoted(missing)}. "
            "Give 0 to rule a state out."
        )
    return weights
