"""Hugin's NET language, for discrete and conditional-Gaussian networks.

A potential's data runs through the parents in order, the first slowest, with the child fastest. A continuous
node has `normal (mean, variance)` for each combination of its discrete parents' states. Hugin's y runs up.
"""

import re
from collections.abc import Sequence
from functools import partial

import numpy as np

from arcwise.files.networks.annotations import IDENTIFIER, QUOTABLE, Spelled, spell
from arcwise.files.networks.assembly import Assembly, Declaration, Family, not_bayesian
from arcwise.files.networks.numerals import NUMBER, parse_nested, spell_rows
from arcwise.files.networks.placement import place_nodes
from arcwise.files.networks.scanner import Scanner, list_items, unquote
from arcwise.model.network import Network
from arcwise.model.nodes import GaussianNode, Node
from arcwise.model.spelling import label_of
from arcwise.runtime.errors import FileError

_KEYWORDS = "net|node|potential|data|class|instance|discrete|continuous|decision|utility|function|temporal"
_NAME = re.compile(rf"(?!(?:{_KEYWORDS}|normal)\Z){IDENTIFIER.pattern}")
_NORMAL = re.compile(rf"normal\s*+\(([^(),]*+),\s*+({NUMBER.pattern})\s*+\)")
_TERM = re.compile(rf"\s*+([-+]?)\s*+(?:({NUMBER.pattern})(?:\s*+\*\s*+(\w++))?|(\w++))\s*+")
_UNSUPPORTED = {
    "function": "function nodes",
    "instance": "instances of classes",
    "temporal": "temporal clones",
}


def read(text: str) -> Network:
    scanner = Scanner(text, marks="{}(),;|=", comments=r"%[^\n]*+")
    assembly = Assembly(scanner.line_of)
    if scanner.accept("class"):
        scanner.name()
        scanner.expect("{")
        statements = scanner.until("}")
    else:
        statements = iter(scanner.take, "")
    declarations = []
    for token in statements:
        continuous = token == "continuous"
        if token in ("discrete", "continuous"):
            token = scanner.take()
        if token == "node":
            declarations.append(declared := assembly.declare(scanner.name(), scanner.start))
            _read_node(scanner, assembly, declared, continuous)
        elif token == "potential":
            place = scanner.start
            child, parents = scanner.family()
            assembly.define(child, parents, place, partial(_node, _attributes(scanner)))
        elif token == "net":
            _attributes(scanner)
        elif scanner.accept("="):
            scanner.slice_to(";")
        elif token in ("decision", "utility"):
            raise assembly.located(not_bayesian(scanner.name(), token), scanner.start)
        elif token in _UNSUPPORTED:
            raise scanner.error(f"the model has {_UNSUPPORTED[token]}, which a Bayesian network does not.")
        else:
            raise scanner.unexpected('"net", "node" or "potential"', token)
    if token := scanner.take():
        raise scanner.unexpected("the end of the file, after one class", token)
    flipped = _flip({declared.name: declared.position for declared in declarations if declared.position})
    for declared in declarations:
        declared.position = flipped.get(declared.name)
    return assembly.network()


def write(net: Network) -> str:
    nodes = spell(net, "Hugin NET", name_allowed=_NAME.fullmatch, state_allowed=QUOTABLE.fullmatch)
    positions = _flip(place_nodes(net))
    parts = ["net\n{\n  node_size = (100 40);\n}\n"]
    for node in nodes:
        parts.append(f"\n{'' if node.states else 'continuous '}node {node.name}\n{{\n")
        if node.annotation:
            parts.append(f'  arcwise = "{node.annotation}";\n')
        parts.append("  position = ({:.0f} {:.0f});\n".format(*positions[node.node.name]))
        # bnlearn takes everything up to the node's last closing parenthesis for the states.
        if node.states:
            parts.append('  states = ("' + '" "'.join(node.states) + '");\n')
        parts.append("}\n")
    for node in nodes:
        given = f" | {' '.join(node.parents)}" if node.parents else ""
        parts.append(f"\npotential ({node.name}{given})\n{{\n  data = {_write_data(node)};\n}}\n")
    return "".join(parts)


def _attributes(scanner: Scanner) -> dict[str, str]:
    scanner.expect("{")
    attributes = {}
    for key in scanner.until("}"):
        if key in attributes and key in ("states", "data"):
            raise scanner.error(f'"{key}" is given twice.')
        scanner.expect("=")
        attributes[key] = scanner.slice_to(";").strip()
    return attributes


def _read_node(scanner: Scanner, assembly: Assembly, declared: Declaration, continuous: bool) -> None:
    attributes = _attributes(scanner)
    declared.set_position(attributes.get("position", ""))
    declared.annotation = unquote(attributes.get("arcwise", ""))
    states = list_items(attributes.get("states", ""))
    declared.states = None if continuous else states
    if not continuous and not any(states) and "state_values" in attributes:
        # Numbered and interval nodes leave their labels empty.
        values = list_items(attributes["state_values"])
        if attributes.get("subtype") != "interval":
            declared.states = [label_of(float(v)) if NUMBER.fullmatch(v) else v for v in values]
            return
        try:
            declared.set_intervals(values, name_states=True)
        except FileError as error:
            raise assembly.located(error, declared.place) from None


def _node(attributes: dict[str, str], family: Family) -> Node:
    name = family.variable.name
    if "data" not in attributes:
        if "model_data" in attributes:
            raise FileError(f"{name} is given by an expression (model_data). Have Hugin generate its table.")
        raise FileError(f'the potential of {name} has no "data".')
    if not family.variable.continuous:
        return family.tabulated(parse_nested(attributes["data"]))
    if stray := _NORMAL.sub("", attributes["data"]).strip("() \t\n"):
        raise FileError(f'{name} is continuous, so its data must be "normal (mean, variance)", not "{stray[:40]}".')
    terms = ["", *(declared.name for declared in family.spelled[:-1] if declared.states is None)]
    normals = _NORMAL.findall(attributes["data"])
    family.check_count(len(normals), "normal distributions")
    means = np.array([_read_mean(mean, terms, name) for mean, _ in normals])
    variances = [float(variance) for _, variance in normals]
    return GaussianNode(family.variable, family.parents, means[:, 0], means[:, 1:].ravel(), variances)


def _read_mean(text: str, terms: list[str], name: str) -> list[float]:
    """Give the coefficient of each term in a sum such as `0.7 - 0.8 * D`. The constant's term is ""."""
    coefficients = dict.fromkeys(terms, 0.0)
    position = 0
    while not position or position < len(text):
        match = _TERM.match(text, position)
        if not match or (position and not match[1]) or (term := match[3] or match[4] or "") not in coefficients:
            raise FileError(f'the mean "{text.strip()[:60]}" of {name} is not linear in its continuous parents.')
        coefficients[term] += float(match[2] or 1) * (-1 if match[1] == "-" else 1)
        position = match.end()
    return [coefficients[term] for term in terms]


def _write_data(spelled: Spelled) -> str:
    node = spelled.node
    if not isinstance(node, GaussianNode):
        return _nest([f"( {row} )" for row in spell_rows(node.probabilities)], node.shape)
    names = [name for name, states in zip(spelled.parents, spelled.parent_states, strict=True) if not states]
    normals = []
    for key in np.ndindex(node.shape):
        slopes = zip(node.slopes[key].tolist(), names, strict=True)
        terms = "".join(f" {'-' if slope < 0 else '+'} {abs(slope)} * {name}" for slope, name in slopes)
        normals.append(f"normal ( {node.intercept[key].item()}{terms}, {node.variance[key].item()} )")
    return _nest(normals, node.shape)


def _nest(items: list[str], shape: Sequence[int]) -> str:
    for size in reversed(shape):
        items = ["(" + "\n    ".join(items[i : i + size]) + ")" for i in range(0, len(items), size)]
    return items[0]


def _flip(positions: dict[str, tuple[float, float]]) -> dict[str, tuple[float, float]]:
    """Turn a drawing upside down within its own bounds."""
    heights = [y for _, y in positions.values()]
    axis = min(heights, default=0) + max(heights, default=0)
    return {name: (x, axis - y) for name, (x, y) in positions.items()}
