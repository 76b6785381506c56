"""BIF, the Bayesian Interchange Format (Cozman 1998), as JavaBayes, bnlearn, aGrUM and pgmpy write it."""

import re

from arcwise.files.networks.annotations import check_discrete, spell
from arcwise.files.networks.assembly import Assembly, Declaration
from arcwise.files.networks.numerals import parse_count
from arcwise.files.networks.rows import RowReader, take_property, write_block
from arcwise.files.networks.scanner import Scanner
from arcwise.model.network import Network

# Square brackets are no marks, since bare states may hold them.
_TYPE = re.compile(r"\s*+discrete\s*+\[\s*+([0-9]{1,18})\s*+\]\s*+\{")
_PLAIN_STATES = re.compile(r'([^"{}();|]*+)\}')
_KEYWORD = "(?:network|variable|probability|property|type|discrete|default|table)"
# The words that every tool's parser takes.
_NAME = re.compile(rf"(?!{_KEYWORD}\Z)[A-Za-z_][A-Za-z0-9_]*")
_STATE = re.compile(rf"{_NAME.pattern}|0|[1-9][0-9]{{0,8}}")


def read(text: str) -> Network:
    scanner = Scanner(text, marks="{}(),;|")
    assembly = Assembly(scanner.line_of)
    rows = RowReader(scanner, by_position=False)
    while token := scanner.take():
        if token == "variable":
            _read_variable(scanner, assembly.declare(scanner.name(), scanner.start))
        elif token == "probability":
            rows.add_block(assembly)
        elif token == "network":
            scanner.names("{")
            scanner.slice_to("}")
        elif token != ";":
            raise scanner.unexpected('"network", "variable" or "probability"', token)
    return assembly.network()


def write(net: Network) -> str:
    check_discrete(net, "BIF")
    nodes = spell(net, "BIF", name_allowed=_NAME.fullmatch, state_allowed=_STATE.fullmatch)
    parts = ["network unknown {\n}\n"]
    for node in nodes:
        parts.append(f"variable {node.name} {{\n")
        parts.append(f"  type discrete [ {len(node.states)} ] {{ {', '.join(node.states)} }};\n")
        parts += [f'  property "{text}" ;\n' for text in node.properties]
        parts.append("}\n")
    parts += [
        write_block(node.name, node.parents, node.parent_states, node.table, colon=False) for node in nodes
    ]
    return "".join(parts)


def _read_variable(scanner: Scanner, declared: Declaration) -> None:
    scanner.expect("{")
    for token in scanner.until("}"):
        if token == "property":
            declared.add_property(take_property(scanner))
        elif token == "type" and not declared.states:
            if not (kind := scanner.match(_TYPE)):
                raise scanner.error(
                    f'the type of {declared.name} must be like "discrete [ 2 ] {{ yes, no }}".'
                )
            plain = scanner.match(_PLAIN_STATES)
            declared.states = plain[1].replace(",", " ").split() if plain else scanner.names("}")
            if len(declared.states) != parse_count(kind[1]):
                raise scanner.error(
                    f"{declared.name} announces {kind[1]} states, but lists {len(declared.states)}."
                )
        elif token != ";":
            raise scanner.unexpected('one "type", or "property"', token)
