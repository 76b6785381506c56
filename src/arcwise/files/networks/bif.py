"""BIF, the Bayesian Interchange Format (Cozman 1998), as JavaBayes, bnlearn, aGrUM and pgmpy write it."""

import re

import numpy as np

from arcwise.files.networks.annotations import check_discrete, spell
from arcwise.files.networks.assembly import Assembly, Declaration, Family
from arcwise.files.networks.rows import RowReader, read_states, take_property, write_block
from arcwise.files.networks.scanner import Scanner
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.runtime.errors import quoted
from arcwise.runtime.notices import notify

_KEYWORD = "(?:network|variable|probability|property|type|discrete|default|table)"
# The words that every tool's parser takes.
_NAME = re.compile(rf"(?!{_KEYWORD}\Z)[A-Za-z_][A-Za-z0-9_]*")
_STATE = re.compile(rf"{_NAME.pattern}|0|[1-9][0-9]{{0,8}}")


def read(text: str) -> Network:
    scanner = Scanner(text, marks="{}(),;|")
    assembly = Assembly(scanner.line_of)
    rows = RowReader(scanner, assembly, by_position=False)
    while token := scanner.take():
        if token == "variable":
            _read_variable(scanner, assembly.declare(scanner.name(), scanner.start))
        elif token == "probability":
            rows.add_block()
        elif token == "network":
            scanner.names("{")
            scanner.slice_to("}")
        elif token != ";":
            raise scanner.unexpected('"network", "variable" or "probability"', token)
    # Exports from Microsoft's tools may hold a loose node that was never assessed. In any other dialect, a
    # missing block is more likely a file that was cut short.
    loose = assembly.unused() if rows.saw_functions else []
    for declared in loose:
        assembly.define(declared.name, [], declared.place, _uniform)
    net = assembly.network()
    if loose:
        names = quoted(declared.name for declared in loose)
        notify(f"The file gives {names} no arcs and no probabilities, so its states are taken as equally likely.")
    return net


def write(net: Network) -> str:
    check_discrete(net, "BIF")
    nodes = spell(net, "BIF", name_allowed=_NAME.fullmatch, state_allowed=_STATE.fullmatch)
    parts = ["network unknown {\n}\n"]
    for node in nodes:
        parts.append(f"variable {node.name} {{\n")
        parts.append(f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};\n")
        parts += [f"  property {text};\n" for text in node.properties]
        parts.append("}\n")
    parts += [write_block(node.name, node.parents, node.parent_states, node.table, colon=False) for node in nodes]
    return "".join(parts)


def _uniform(family: Family) -> DiscreteNode:
    count = len(family.variable.states)
    return family.tabulated(np.full(count, 1 / count))


def _read_variable(scanner: Scanner, declared: Declaration) -> None:
    scanner.expect("{")
    for token in scanner.until("}"):
        if token == "property":
            declared.add_property(take_property(scanner))
        elif token == "type":
            read_states(scanner, declared)
        elif token != ";":
            raise scanner.unexpected('"type" or "property"', token)
