"""XDSL, the format of GeNIe and SMILE. A table has the child fastest and the first parent slowest."""

from functools import partial
from xml.etree.ElementTree import Element

import numpy as np

from arcwise.files.networks import markup
from arcwise.files.networks.annotations import IDENTIFIER, check_discrete, spell
from arcwise.files.networks.assembly import AGRUM_ORDER, Assembly, Family, not_bayesian
from arcwise.files.networks.markup import add, error_at, line_of, text
from arcwise.files.networks.numerals import parse_count, parse_numbers, spell_rows
from arcwise.files.networks.placement import place_nodes
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.model.noisy import noisy_max_node
from arcwise.runtime.errors import FileError

_HALF_WIDTH, _HALF_HEIGHT = 50, 20


def read(content: bytes) -> Network:
    root = markup.parse(content)
    if root.tag != "smile":
        raise error_at(root, f"XDSL starts with <smile>, not <{root.tag}>.")
    for dynamic in root.findall("dynamic"):
        raise error_at(dynamic, "this is a dynamic network. Have GeNIe unroll it first.")
    boxes = {node.get("id"): node.findtext("position", "") for node in root.iterfind("extensions//node")}
    is_agrums = any(genie.get("app", "").startswith("aGrUM") for genie in root.iterfind("extensions/genie"))
    assembly = Assembly()
    for element in root.iterfind("nodes/*"):
        name = element.get("id", "")
        _check_kind(element, name)
        declared = assembly.declare(name, line_of(element))
        declared.states = [state.get("id", "") for state in element.findall("state")]
        if not all(declared.states):
            raise error_at(element, f"a state of {name} has no id.")
        declared.annotation = text(element, "property[@id='arcwise']", "")
        declared.position = _centre(boxes.get(name, ""))
        parents = text(element, "parents", "").split()
        if is_agrums and len(parents) > 1:
            raise error_at(element, AGRUM_ORDER)
        assembly.define(name, parents, line_of(element), partial(_BUILDERS[element.tag], element))
    return assembly.network()


def write(net: Network) -> str:
    check_discrete(net, "XDSL")
    spelled = spell(net, "XDSL", name_allowed=IDENTIFIER.fullmatch, state_allowed=IDENTIFIER.fullmatch)
    nodes = {node.node.name: node for node in spelled}
    positions = place_nodes(net)
    root = Element("smile", version="1.0", id="Network", numsamples="10000")
    tables = add(root, "nodes")
    drawing = add(add(root, "extensions"), "genie", version="1.0", app="arcwise", name="Network")
    for name in _parents_first(net):
        node = nodes[name]
        table = add(tables, "cpt", id=node.name)
        for state in node.states:
            add(table, "state", id=state)
        if node.parents:
            add(table, "parents", " ".join(node.parents))
        add(table, "probabilities", " ".join(spell_rows(node.table)))
        if node.annotation:
            add(table, "property", node.annotation, id="arcwise")
        shape = add(drawing, "node", id=node.name)
        add(shape, "name", name if markup.holds(name) else node.name)
        add(shape, "interior", color="e5f6f7")
        add(shape, "outline", color="000080")
        add(shape, "font", color="000000", name="Arial", size="8")
        x, y = map(round, positions[name])
        add(shape, "position", f"{x - _HALF_WIDTH} {y - _HALF_HEIGHT} {x + _HALF_WIDTH} {y + _HALF_HEIGHT}")
    return markup.serialise(root)


def _parents_first(net: Network) -> tuple[str, ...]:
    """SMILE must meet a parent before its child. The network's own order is kept if it allows that."""
    place = {name: number for number, name in enumerate(net.dag.nodes)}
    return net.dag.nodes if all(place[a] < place[b] for a, b in net.dag.arcs) else net.dag.order


def _check_kind(element: Element, name: str) -> None:
    if element.tag in ("decision", "utility", "mau"):
        raise error_at(element, not_bayesian(name, element.tag.replace("mau", "utility")))
    if element.tag == "equation":
        raise error_at(element, f"{name} is an equation node, which has no table. Discretise it in GeNIe first.")
    if element.tag not in _BUILDERS:
        raise error_at(element, f"{name} is a <{element.tag}> node. Change it to a general chance node in GeNIe.")


def _centre(box: str) -> tuple[float, float] | None:
    """A drawing is no reason to refuse a network, so a damaged box only gives no position."""
    try:
        left, top, right, bottom = parse_numbers(box).tolist()
    except (FileError, ValueError):
        return None
    return left / 2 + right / 2, top / 2 + bottom / 2


def _table(element: Element, family: Family) -> DiscreteNode:
    return family.tabulated(parse_numbers(text(element, "probabilities")))


def _deterministic(element: Element, family: Family) -> DiscreteNode:
    return family.determined(text(element, "resultingstates").split())


def _noisy_max(element: Element, family: Family) -> DiscreteNode:
    """Expand a noisy-MAX.

    `strengths` lists each parent's states by position, from the strongest cause to none. `parameters` has
    a row for each of them in that order, without the leak, and then the leak's row. The child's last state
    is the absent one.
    """
    name, width = family.variable.name, len(family.variable.states)
    strengths = [parse_count(word) for word in text(element, "strengths", "").split()]
    parameters = parse_numbers(text(element, "parameters"))
    count = sum(family.shape)
    if len(strengths) != count or len(parameters) != (count + 1) * width:
        raise FileError(
            f"{name} needs {count} strengths and {(count + 1) * width} parameters, "
            f"but has {len(strengths)} and {len(parameters)}."
        )
    rows = parameters.reshape(-1, width)
    effects, first = [], 0
    for parent in family.parents:
        order = strengths[first : first + len(parent.states)]
        if sorted(order) != list(range(len(order))):
            raise FileError(f"the strengths of {name} must list each state of {parent.name} once.")
        effects.append(rows[first + np.argsort(order)])
        first += len(order)
    return noisy_max_node(family.variable, family.parents, effects, rows[-1], highest_first=True)


_BUILDERS = {"cpt": _table, "deterministic": _deterministic, "noisymax": _noisy_max}
