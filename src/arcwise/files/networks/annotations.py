"""What other tools' formats have no words for, kept in one property of each variable.

The property is a URL query string, whose characters are safe inside every format, but with ":" for "=", at
which pgmpy splits a property. It holds cut points, undecided arcs, and the true spelling of any name that the
format does not allow.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from arcwise.files.networks.numerals import parse_numbers
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, Node
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import FileError, quoted
from arcwise.runtime.notices import notify

Allows = Callable[[str], object]

IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
QUOTABLE = re.compile(r'[^"\\\x00-\x1f]+')
"""What can stand between quotation marks with no escapes, on which tools disagree."""

_SIGNS = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", ", ": "_to_", "+": "_plus"}


class Spelled(NamedTuple):
    """A node in names that a format allows."""

    node: Node
    name: str
    states: list[str]
    parents: list[str]
    parent_states: list[list[str]]
    annotation: str
    position: tuple[float, float] | None

    @property
    def table(self) -> Floats:
        assert isinstance(self.node, DiscreteNode)
        return self.node.probabilities

    @property
    def properties(self) -> list[str]:
        """The inverse of `Declaration.add_property`."""
        place = ["position = ({:.0f}, {:.0f})".format(*self.position)] if self.position else []
        return place + ([f'arcwise = "{self.annotation}"'] if self.annotation else [])


def spell(net: Network, format_name: str, *, name_allowed: Allows, state_allowed: Allows) -> list[Spelled]:
    """Prepare a network for a format, with a stand-in for each name that the format does not allow."""
    names = _stand_ins(net.dag.nodes, name_allowed, "v")
    states = {node.name: _stand_ins(node.variable.states, state_allowed, "s") for node in net.nodes}
    changed = {old: new for group in (names, *states.values()) for old, new in group.items() if old != new}
    if changed:
        notify(
            f"{format_name} does not allow the names {quoted(changed, most=3)}. Other tools will "
            f"show them as {quoted(changed.values(), most=3)}; arcwise reads the true names back."
        )
    return respell(net, names, states)


def respell(net: Network, names: dict[str, str], states: dict[str, dict[str, str]]) -> list[Spelled]:
    """Put given stand-ins for every variable's name and, by variable, for its states."""
    positions = net.positions
    spelled = []
    for node in net.nodes:
        name, variable = node.name, node.variable
        fields = [("name", name)] if names[name] != name else []
        fields += [(f"state.{new}", old) for old, new in states[name].items() if old != new]
        if variable.dated:
            fields.append(("dated", "1"))
        parents = net.dag.parents(name)
        fields += [("undecided", names[parent]) for parent in parents if (parent, name) in net.dag.undecided]
        spelled.append(
            Spelled(
                node,
                names[name],
                list(states[name].values()),
                [names[parent] for parent in parents],
                [list(states[parent].values()) for parent in parents],
                encode(fields, variable.cuts),
                positions.get(name),
            )
        )
    return spelled


def encode(fields: Sequence[tuple[str, str]], cuts: Sequence[float] | None) -> str:
    """Spell an annotation."""
    points = [] if cuts is None else [("cuts", " ".join(map(repr, cuts)))]
    return urlencode([*fields, *points]).replace("=", ":")


def restore(name: str, states: Sequence[str], annotation: str) -> tuple[Variable, list[str]]:
    """Give the variable that was written, and the file's names of its parents by an undecided arc."""
    if not annotation:
        return Variable(name, tuple(states)), []
    pairs = parse_qsl(annotation.replace(":", "="), keep_blank_values=True)
    fields = dict(pairs)
    labels = tuple(fields.get(f"state.{state}", state) for state in states)
    cuts = tuple(parse_numbers(fields["cuts"])) if "cuts" in fields else None
    variable = Variable(fields.get("name", name), labels, cuts, "dated" in fields)
    return variable, [value for key, value in pairs if key == "undecided"]


def write_remarks(nodes: Sequence[Spelled], marker: str) -> str:
    """Put annotations in comments, for a format that has no properties."""
    return "".join(f"{marker} arcwise {node.name} {node.annotation}\n" for node in nodes if node.annotation)


def read_remarks(text: str, marker: str) -> dict[str, str]:
    """The inverse of `write_remarks`: annotations by the file's name for the variable."""
    return dict(re.findall(rf"{marker} arcwise (\w++) (\S++)", text))


def check_discrete(net: Network, format_name: str) -> None:
    """Refuse a network with continuous variables, for a format that has none."""
    if continuous := [node.name for node in net.nodes if node.variable.continuous]:
        raise FileError(
            f"{format_name} cannot hold continuous variables such as {quoted(continuous, most=3)}. "
            "Write .json or .net instead."
        )


def _stand_ins(labels: Sequence[str], allowed: Allows, prefix: str) -> dict[str, str]:
    taken = {label.lower() for label in labels if allowed(label)}
    chosen = {}
    for number, label in enumerate(labels, 1):
        stand_in = label
        if not allowed(label):
            stand_in = _simplify(label) or str(number)
            stand_in = stand_in if stand_in[0].isalpha() and allowed(stand_in) else f"{prefix}_{stand_in}"
            stand_in = stand_in if allowed(stand_in) else f"{prefix}_{number}"
            while stand_in.lower() in taken:
                stand_in += f"_{number}"
            taken.add(stand_in.lower())
        chosen[label] = stand_in
    return chosen


def _simplify(label: str) -> str:
    for sign, word in _SIGNS.items():
        label = label.replace(sign, word)
    label = re.sub(r"(?<![A-Za-z0-9])-(?=[0-9])", "minus", label)
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode()
    return "_".join(re.findall(r"[A-Za-z0-9]+", plain))
