"""The native JSON format, which holds everything about a network. docs/formats.md specifies it."""

import json
from collections import Counter
from typing import Any, TypeVar

import numpy as np

from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, GaussianNode, Node
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import FileError, quoted, unknown_name

FORMAT = "arcwise-network"
VERSION = 1

MAX_NESTING = 100
"""Levels of lists and objects in a network's provenance."""

_T = TypeVar("_T")
_KINDS = {str: "text", list: "a list", dict: "an object", bool: "true or false", int: "a whole number"}
_NODE_KEYS = {"name", "states", "cuts", "dated", "parents", "position"}
_ARRAYS = {
    DiscreteNode: ("probabilities", "support"),
    GaussianNode: ("intercept", "slopes", "variance", "moments"),
}
_OPTIONAL_ARRAYS = {"support", "moments"}


def read(content: bytes) -> Network:
    try:
        document = json.loads(content, object_pairs_hook=_distinct_keys)
    except json.JSONDecodeError as error:
        raise FileError(f"line {error.lineno}: this is not valid JSON ({error.msg}).") from None
    except RecursionError:
        raise FileError("its JSON is nested too deeply to be a network.") from None
    except ValueError as error:
        raise FileError(f"this is not valid JSON ({error}).") from None
    if isinstance(document, dict) and document.get("format") == FORMAT:
        return _read_native(document)
    if isinstance(document, dict) and {"nodes", "arcs", "cpds"} <= document.keys():
        return _read_linear_gaussian(document)
    raise FileError(f'it is JSON, but not a network: one saved by arcwise has "format": "{FORMAT}".')


def write(net: Network) -> str:
    positions = net.positions
    nodes = ",\n".join(_write_node(node, positions.get(node.name)) for node in net.nodes)
    _check_nesting(net.provenance)
    try:
        provenance = json.dumps(net.provenance, ensure_ascii=False, indent=2, default=_plain_value)
    except (TypeError, ValueError) as error:
        raise FileError(f"the network's provenance holds a value that JSON cannot: {error}.") from None
    fields = {
        "format": _dump(FORMAT),
        "version": _dump(VERSION),
        "provenance": provenance.replace("\n", "\n  "),
        "undecided": _dump(sorted(net.dag.undecided)),
        "nodes": f"[\n{nodes}\n  ]",
    }
    return _write_object(fields, "") + "\n"


def _write_node(node: Node, position: tuple[float, float] | None) -> str:
    variable = node.variable
    values = {
        "name": variable.name,
        "states": variable.states or None,
        "cuts": variable.cuts,
        "dated": variable.dated or None,
        "parents": [parent.name for parent in node.parents],
        "position": position,
    }
    fields = {key: _dump(value) for key, value in values.items() if value is not None}
    for key in _ARRAYS[type(node)]:
        if (array := getattr(node, key)) is not None:
            fields[key] = _write_array(array, node.shape)
    return _write_object(fields, "    ")


def _write_array(array: Floats, shape: tuple[int, ...]) -> str:
    """Give an entry for each combination of the discrete parents' states, and a line for each row."""
    if array.shape == shape or not array.size:
        return _dump(array.ravel().tolist())
    rows = array.reshape(int(np.prod(shape)), array.shape[-1]).tolist()
    return "[\n        " + _dump(rows)[1:-1].replace("], ", "],\n        ") + "\n      ]"


def _write_object(fields: dict[str, str], indent: str) -> str:
    lines = ",\n".join(f'{indent}  "{key}": {value}' for key, value in fields.items())
    return f"{indent}{{\n{lines}\n{indent}}}"


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _plain_value(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__}")


def _read_native(document: dict[str, Any]) -> Network:
    version = _field(document, "version", int, "the network")
    if version != VERSION:
        advice = " Upgrade arcwise to open it." if version > VERSION else ""
        raise FileError(f"it is in version {version} of the format, and this arcwise reads {VERSION}.{advice}")
    _check_keys(document, {"format", "version", "provenance", "undecided", "nodes"}, "the network")
    entries = _items(document, "nodes", dict, "the network")
    listed = [_read_variable(entry) for entry in entries]
    variables = {variable.name: variable for variable in listed}
    nodes, positions = [], {}
    for entry, variable in zip(entries, listed, strict=True):
        kind = GaussianNode if variable.continuous else DiscreteNode
        _check_keys(entry, _NODE_KEYS.union(_ARRAYS[kind]), variable.name)
        arrays: list[Any] = [
            _numbers(entry, key, variable.name) if key in entry or key not in _OPTIONAL_ARRAYS else None
            for key in _ARRAYS[kind]
        ]
        nodes.append(kind(variable, _parents(entry, variable.name, variables), *arrays))
        if "position" in entry:
            positions[variable.name] = _numbers(entry, "position", variable.name).ravel().tolist()
            if len(positions[variable.name]) != 2:
                raise FileError(f'the "position" of {variable.name} must be two numbers.')
    provenance = _field(document, "provenance", dict, "the network", {})
    _check_nesting(provenance)
    undecided = _field(document, "undecided", list, "the network", [])
    return Network(nodes, undecided=undecided, provenance=provenance, positions=positions)


def _read_variable(entry: dict[str, Any]) -> Variable:
    name = _field(entry, "name", str, "a node")
    states = _items(entry, "states", str, name) if "states" in entry else []
    cuts = tuple(_numbers(entry, "cuts", name).ravel()) if "cuts" in entry else None
    return Variable(name, tuple(states), cuts, _field(entry, "dated", bool, name, False))


def _read_linear_gaussian(document: dict[str, Any]) -> Network:
    """Read the layout in which pgmpy ships the Gaussian networks of the bnlearn repository."""
    names = _items(document, "nodes", str, "the network")
    variables = {name: Variable(name) for name in names}
    regressions = _field(document, "cpds", dict, "the network")
    _check_keys(regressions, set(names), '"cpds"')
    nodes = []
    for name in names:
        entry = _field(regressions, name, dict, '"cpds"')
        parents = _parents(entry, name, variables)
        coefficients = _field(entry, "coefficients", dict, name)
        terms = ["(Intercept)", *(parent.name for parent in parents)]
        _check_keys(coefficients, set(terms), f"the regression of {name}")
        intercept, *slopes = (_single(coefficients, term, name) for term in terms)
        nodes.append(GaussianNode(variables[name], parents, intercept, slopes, _numbers(entry, "variance", name)))
    net = Network(nodes)
    if sorted(map(_dump, _field(document, "arcs", list, "the network"))) != sorted(map(_dump, net.dag.arcs)):
        raise FileError('its "arcs" disagree with the parents in its "cpds".')
    return net


def _parents(entry: dict[str, Any], owner: str, variables: dict[str, Variable]) -> list[Variable]:
    try:
        return [variables[name] for name in _items(entry, "parents", str, owner)]
    except KeyError as missing:
        raise unknown_name(missing.args[0], variables) from None


def _field(entry: dict[str, Any], key: str, kind: type[_T], owner: str, default: _T | None = None) -> _T:
    value = entry.get(key, default)
    if type(value) is not kind:
        raise FileError(f'{owner} needs "{key}", as {_KINDS[kind]}.')
    return value


def _items(entry: dict[str, Any], key: str, kind: type[_T], owner: str) -> list[_T]:
    items = _field(entry, key, list, owner)
    if not all(type(item) is kind for item in items):
        raise FileError(f'each of the "{key}" of {owner} must be {_KINDS[kind]}.')
    return items


def _numbers(entry: dict[str, Any], key: str, owner: str) -> Floats:
    try:
        array = np.array(entry.get(key))
    except ValueError:
        raise FileError(f'the rows in the "{key}" of {owner} differ in length.') from None
    if array.dtype.kind not in "if" or not np.isfinite(array).all():
        raise FileError(f'{owner} needs "{key}", as finite numbers.')
    return array.astype(np.float64, copy=False)


def _single(entry: dict[str, Any], key: str, owner: str) -> float:
    array = _numbers(entry, key, owner)
    if array.size != 1:
        raise FileError(f'the "{key}" of {owner} must be one number.')
    return float(array.item())


def _check_keys(entry: dict[str, Any], allowed: set[str], owner: str) -> None:
    if stray := entry.keys() - allowed:
        raise FileError(f"{owner} has the unknown key {quoted(sorted(stray))}.")


def _distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entry = dict(pairs)
    if len(entry) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FileError(f'an object has the key "{key}" more than once.')
    return entry


def _check_nesting(provenance: dict[str, Any]) -> None:
    level: list[Any] = [provenance]
    for _ in range(MAX_NESTING):
        inner = (item for box in level for item in (box.values() if isinstance(box, dict) else box))
        level = [item for item in inner if isinstance(item, dict | list | tuple)]
    if level:
        raise FileError(f"the provenance is nested more than {MAX_NESTING} levels deep.")
