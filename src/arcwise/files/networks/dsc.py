"""DSC, the format of Microsoft's belief network tools, as they and bnlearn write it."""

import re

from arcwise.files.networks.annotations import (
    IDENTIFIER,
    QUOTABLE,
    check_discrete,
    read_remarks,
    spell,
    write_remarks,
)
from arcwise.files.networks.assembly import Assembly, Declaration
from arcwise.files.networks.rows import RowReader, read_states, write_block
from arcwise.files.networks.scanner import Scanner
from arcwise.model.network import Network


def read(text: str) -> Network:
    scanner = Scanner(text, marks="{}(),;|:=")
    assembly = Assembly(scanner.line_of)
    rows = RowReader(scanner, assembly, by_position=True)
    remarks = read_remarks(text, "//")
    while token := scanner.take():
        if token == "node":
            declared = assembly.declare(scanner.name(), scanner.start)
            declared.annotation = remarks.get(declared.name, "")
            _read_node(scanner, declared)
        elif token == "probability":
            rows.add_block()
        elif token in ("network", "properties"):
            if token == "network" and scanner.peek() != "{":
                scanner.name()
            if scanner.accept("{"):
                scanner.slice_to("}")
        elif token not in ("belief", ";"):
            raise scanner.unexpected('"belief network", "node" or "probability"', token)
    return assembly.network()


def write(net: Network) -> str:
    check_discrete(net, "DSC")
    name = re.compile(rf"(?!(?:node|probability)\Z){IDENTIFIER.pattern}")
    nodes = spell(net, "DSC", name_allowed=name.fullmatch, state_allowed=QUOTABLE.fullmatch)
    parts = ['belief network "unknown"\n']
    for node in nodes:
        states = ", ".join(f'"{state}"' for state in node.states)
        parts.append(f"node {node.name} {{\n  type : discrete [ {len(node.states)} ] = {{ {states} }};\n")
        parts.append("  position = ({:.0f}, {:.0f});\n}}\n".format(*node.position) if node.position else "}\n")
    for node in nodes:
        keys = [list(map(str, range(count))) for count in node.node.shape]
        parts.append(write_block(node.name, node.parents, keys, node.table, colon=True))
    return "".join(parts) + write_remarks(nodes, "//")


def _read_node(scanner: Scanner, declared: Declaration) -> None:
    scanner.expect("{")
    for token in scanner.until("}"):
        if token == "type":
            read_states(scanner, declared)
        elif token == "position":
            declared.set_position(scanner.slice_to(";"))
        elif token != ";":
            scanner.slice_to(";")
