"""A network written by hand, from tables that are labelled with states.

>>> net = build_network({
...     "rain": {"no": 0.8, "yes": 0.2},
...     "wet": table(["no", "yes"], given="rain", rows={"no": [0.9, 0.1], "yes": [0.2, 0.8]}),
...     "slip": noisy_or({("wet", "yes"): 0.3}, leak=0.01),
... })
>>> net.dag.arcs
(('wet', 'slip'), ('rain', 'wet'))
"""

import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, GaussianNode, Node
from arcwise.model.noisy import noisy_max_node
from arcwise.model.spelling import find_name
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ModelError, quoted
from arcwise.runtime.limits import check_table_size

Row = Sequence[float] | Mapping[Any, float]
"""Probabilities in the order of the states, or by state; a state that is left out has none."""

_T = TypeVar("_T")


@dataclass(frozen=True)
class Definition:
    """A variable's distribution, waiting for `build_network` to give it its name and its parents' states."""

    states: tuple[Any, ...]
    parents: tuple[str, ...]
    build: Callable[[Variable, list[Variable]], Node]


def build_network(definitions: Mapping[str, Definition | Mapping[Any, float]]) -> Network:
    """Build a network from each variable's definition, in any order.

    A definition comes from `table`, `noisy_or`, `noisy_max` or `gaussian`. For a variable without
    parents, `{state: probability}` will do.
    """
    defined = {name: _definition(name, given) for name, given in _pairs(definitions, "The definitions")}
    variables = {name: Variable(name, definition.states) for name, definition in defined.items()}
    nodes = []
    for name, definition in defined.items():
        parents = [variables[find_name(parent, variables)] for parent in definition.parents]
        check_table_size(name, [len(own.states) or 1 for own in (*_discrete(parents), variables[name])])
        nodes.append(definition.build(variables[name], parents))
    return Network(nodes)


def table(
    states: Iterable[Any],
    *,
    given: str | Iterable[str] = (),
    rows: Mapping[Any, Row] | None = None,
    default: Row | None = None,
) -> Definition:
    """Define a discrete variable by a row of probabilities for each combination of its parents' states.

    A row's key is a tuple of states in the order of `given`, or just the state of a single parent. `default`
    stands for every row that is not listed.
    """

    def build(variable: Variable, parents: list[Variable]) -> Node:
        for parent in parents:
            if parent.continuous:
                raise ModelError(f"{variable.name} has states, so it cannot depend on the continuous {parent.name}.")
        listed = _by_combination(variable, parents, {} if rows is None else rows, default, _row(variable))
        return DiscreteNode(variable, parents, listed)

    return Definition(_states(states), _names(given), build)


def noisy_or(
    causes: Mapping[tuple[str, Any], float], *, leak: float = 0.0, states: Iterable[Any] = ("no", "yes")
) -> Definition:
    """Define an effect that any of several causes can bring about independently.

    `causes` maps (parent, state) to the chance that this cause alone produces the effect, and `leak` is the
    chance that something outside the model does. `states` names the effect's absence, then its presence.
    """
    levels = _states(states)
    if len(levels) != 2:
        raise ModelError(f"A noisy-OR has two states, absent and present, not {quoted(levels)}; use noisy_max.")
    rows = {cause: _either_way(chance, repr(cause)) for cause, chance in _pairs(causes, "The causes")}
    return noisy_max(levels, rows, leak=_either_way(leak, "the leak"))


def noisy_max(states: Iterable[Any], causes: Mapping[tuple[str, Any], Row], *, leak: Row | None = None) -> Definition:
    """Define a graded effect, which takes the highest level that any of its causes brings about.

    `states` runs from absent to most severe. `causes` maps (parent, state) to the effect's distribution under
    this cause alone; a state that is not listed does nothing. `leak` is its distribution under no cause.
    """
    listed = _pairs(causes, "The causes")
    for cause, _ in listed:
        if not isinstance(cause, tuple) or len(cause) != 2:
            raise ModelError(f'A cause is a pair (parent, state), such as ("flu", "yes"), not {cause!r}.')
    names = tuple(dict.fromkeys(parent for (parent, _), _ in listed))

    def build(variable: Variable, parents: list[Variable]) -> Node:
        read, absent = _row(variable), [1.0] + [0.0] * (len(variable.states) - 1)
        effects = []
        for name, parent in zip(names, parents, strict=True):
            if parent.continuous:
                raise ModelError(f"The continuous {parent.name} cannot be a cause of {variable.name}.")
            rows = {state: row for (cause, state), row in listed if cause == name}
            effects.append(_by_combination(variable, [parent], rows, absent, read))
        background = read(absent if leak is None else leak, f"the leak of {variable.name}")
        return noisy_max_node(variable, parents, effects, background)

    return Definition(_states(states), names, build)


def gaussian(
    *,
    mean: float | Mapping[Any, float] = 0.0,
    sd: float | Mapping[Any, float],
    slopes: Mapping[str, float | Mapping[Any, float]] | None = None,
    given: str | Iterable[str] = (),
) -> Definition:
    """Define a continuous variable as `mean`, plus a slope times each continuous parent, plus normal noise.

    `given` lists the discrete parents. The mean, the noise's standard deviation and each slope is a number,
    or a mapping that is keyed like the rows of `table`.
    """
    switches, terms = _names(given), dict(_pairs({} if slopes is None else slopes, "The slopes"))

    def build(variable: Variable, parents: list[Variable]) -> Node:
        for position, parent in enumerate(parents):
            if parent.continuous == (position < len(switches)):
                kind, place = ("continuous", "slopes") if parent.continuous else ("discrete", "given")
                raise ModelError(f"{parent.name} is {kind}, so it belongs in the `{place}` of {variable.name}.")

        def spread(value: Any) -> Floats:
            rows, default = (value, None) if isinstance(value, Mapping) else ({}, value)
            return np.array(_by_combination(variable, _discrete(parents), rows, default, _number))

        deviations = spread(sd)
        if deviations.min() <= 0:
            raise ModelError(f"The sd of {variable.name} must be above 0, not {deviations.min():g}.")
        weights = np.transpose([spread(slope) for slope in terms.values()]).ravel()
        return GaussianNode(variable, parents, spread(mean), weights, deviations**2)

    return Definition((), (*switches, *terms), build)


def _definition(name: str, given: object) -> Definition:
    if isinstance(given, Definition):
        return given
    if isinstance(given, Mapping):
        return table(given, default=given)
    raise ModelError(
        f"{name} must be defined by {{state: probability}}, table, noisy_or, noisy_max or gaussian, not {given!r}."
    )


def _by_combination(
    variable: Variable,
    parents: list[Variable],
    rows: Mapping[Any, Any],
    default: Any,
    read: Callable[[Any, str], _T],
) -> list[_T]:
    """List a value for each combination of the parents' states, with the last parent running fastest."""

    def about(key: tuple[int, ...]) -> str:
        return variable.name + spell_condition(parents, key)

    found: dict[tuple[int, ...], _T] = {}
    for head, value in _pairs(rows, f"The rows of {variable.name}"):
        labels = head if isinstance(head, tuple) else (head,)
        if len(labels) != len(parents):
            names = quoted(parent.name for parent in parents) or "it has none"
            raise ModelError(f"The row {head!r} of {variable.name} must name a state of each parent: {names}.")
        key = tuple(parent.index(label) for parent, label in zip(parents, labels, strict=True))
        if key in found:
            raise ModelError(f"The row for {about(key)} is given twice.")
        found[key] = read(value, about(key))
    keys = itertools.product(*(range(len(parent.states)) for parent in parents))
    if default is not None:
        otherwise = read(default, variable.name)
        return [found.get(key, otherwise) for key in keys]
    try:
        return [found[key] for key in keys]
    except KeyError as missing:
        raise ModelError(f"The row for {about(missing.args[0])} is missing.") from None


def spell_condition(parents: Sequence[Variable], key: Sequence[int]) -> str:
    """Name a row for a message, as " given rain=yes", from the position of each parent's state."""
    given = ", ".join(f"{parent.name}={parent.states[i]}" for parent, i in zip(parents, key, strict=True))
    return given and f" given {given}"


def _row(variable: Variable) -> Callable[[Any, str], list[float]]:
    def read(row: Any, about: str) -> list[float]:
        width = len(variable.states)
        if isinstance(row, Mapping):
            chances = {variable.index(state): chance for state, chance in row.items()}
            if len(chances) < len(row):
                raise ModelError(f"The row for {about} names a state twice.")
            row = [chances.get(position, 0.0) for position in range(width)]
        listed = list(row) if isinstance(row, Sequence) or np.ndim(row) else []
        if len(listed) != width:
            raise ModelError(f"The row for {about} needs a probability for each of {quoted(variable.states)}.")
        return [_number(chance, about) for chance in listed]

    return read


def _number(value: object, about: str) -> float:
    if not isinstance(value, numbers.Real) or not math.isfinite(value):
        raise ModelError(f"Expected a number for {about}, not {value!r}.")
    return float(value)


def _either_way(chance: object, about: str) -> list[float]:
    present = _number(chance, about)
    if not 0 <= present <= 1:
        raise ModelError(f"The chance for {about} must be from 0 to 1, not {chance!r}.")
    return [1 - present, present]


def _pairs(mapping: object, what: str) -> list[tuple[Any, Any]]:
    if not isinstance(mapping, Mapping):
        raise ModelError(f"{what} must be a mapping such as a dict, not a {type(mapping).__name__}.")
    return list(mapping.items())


def _states(states: object) -> tuple[Any, ...]:
    # A set has no order for the rows to follow.
    listed = tuple(states) if isinstance(states, Iterable) and not isinstance(states, str | set | frozenset) else ()
    if not listed:
        raise ModelError(f'States are a list such as ["no", "yes"], not {states!r}.')
    return listed


def _names(given: str | Iterable[str]) -> tuple[str, ...]:
    if isinstance(given, set | frozenset) or not isinstance(given, Iterable):
        raise ModelError(f"`given` is a parent's name, or a list of them, not {given!r}.")
    return (given,) if isinstance(given, str) else tuple(given)


def _discrete(variables: list[Variable]) -> list[Variable]:
    return [variable for variable in variables if not variable.continuous]
