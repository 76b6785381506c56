"""From what a file declares, in any order, to a checked network. Other tools' formats all end here."""

import itertools
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from arcwise.files.networks.annotations import encode, restore
from arcwise.files.networks.numerals import NUMBER
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, Node
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ArcwiseError, FileError, TooLargeError, quoted, unknown_name
from arcwise.runtime.limits import check_table_size

AGRUM_ORDER = (
    "this file comes from pyAgrum, which lists the rows of a table in another order than the format says. "
    "Save the network from pyAgrum as BIF or XMLBIF."
)

MAX_NETWORK_CELLS = 2**27
"""Cells of all the tables in a file. A default row or a noisy-MAX lets a few lines ask for a vast table."""

_POSITION = re.compile(rf"\(\s*({NUMBER.pattern})[\s,]+({NUMBER.pattern})\s*\)")
_EDGE = re.compile(rf"{NUMBER.pattern}|[-+]?inf(?:inity)?", re.IGNORECASE | re.ASCII)
_UNDECODED = re.compile("[\ud800-\udfff]")


@dataclass
class Declaration:
    """A variable as a file spells it. `states` is None for a continuous one."""

    name: str
    place: int
    states: Sequence[str] | None = field(default_factory=list)
    position: tuple[float, float] | None = None
    annotation: str = ""

    def add_property(self, text: str) -> None:
        """Keep what matters of a free-form property such as `position = (10, 20)`."""
        key, _, value = text.partition("=")
        if key.strip() == "position":
            self.set_position(value)
        elif key.strip() == "arcwise":
            self.annotation = value.strip().strip('"')

    def set_position(self, text: str) -> None:
        if match := _POSITION.search(text):
            x, y = float(match[1]), float(match[2])
            self.position = (x, y) if math.isfinite(x + y) else None

    def set_intervals(self, edges: Sequence[str], *, name_states: bool) -> None:
        """Make the states stand for intervals that include their lower edge, as in Hugin and Netica."""
        if name_states:
            self.states = [f"{low} to {high}" for low, high in itertools.pairwise(edges)]
        if len(edges) < 2 or not all(_EDGE.fullmatch(edge) for edge in edges):
            raise FileError(f"the interval edges of {self.name} must be two or more numbers.")
        points = [float(edge) for edge in edges]
        # Falling edges, or a state for a single value, leave plain labels: cut points cannot say that.
        if points == sorted(set(points)):
            # A cut belongs to the interval below it, so it goes just under the edge.
            self.annotation = encode([], [math.nextafter(point, -math.inf) for point in points[1:-1]])


class Family(NamedTuple):
    """A variable and its parents, and in `spelled`, how the file declares each parent and then the child."""

    variable: Variable
    parents: list[Variable]
    spelled: list[Declaration]

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of states of each discrete parent."""
        return tuple(len(parent.states) for parent in self.parents if not parent.continuous)

    def tabulated(self, numbers: Floats) -> DiscreteNode:
        """Make the node from numbers in which the child runs fastest, and the first parent slowest."""
        return DiscreteNode(self.variable, self.parents, numbers)

    def determined(self, results: Sequence[str]) -> DiscreteNode:
        """Make the node from the one state that each combination of the parents' states leads to."""
        self.check_count(len(results), "resulting states")
        positions = {state: position for position, state in enumerate(self.spelled[-1].states or ())}
        if stray := [state for state in results if state not in positions]:
            raise FileError(f'{self.variable.name} has no state "{stray[0]}"; its states are {quoted(positions)}.')
        table = np.zeros((len(results), len(positions)))
        table[np.arange(len(results)), [positions[state] for state in results]] = 1
        return self.tabulated(table.ravel())

    def check_count(self, count: int, what: str) -> None:
        """Refuse anything but one entry for each combination of the discrete parents' states."""
        if count != math.prod(self.shape):
            raise FileError(f"{self.variable.name} needs {math.prod(self.shape):,} {what}, but has {count:,}.")


Builder = Callable[[Family], Node]


class Assembly:
    """Collects variables and distributions. `line_of` turns a place in the file into its line number."""

    def __init__(self, line_of: Callable[[int], int] = int) -> None:
        self._line_of = line_of
        self._declarations: dict[str, Declaration] = {}
        self._definitions: dict[str, tuple[Sequence[str], int, Builder]] = {}

    def declare(self, name: str, place: int) -> Declaration:
        """Add a variable, for the caller to fill in."""
        if name in self._declarations:
            raise self.located(FileError(f"{name} is declared twice."), place)
        self._declarations[name] = Declaration(name, place)
        return self._declarations[name]

    def define(self, child: str, parents: Sequence[str], place: int, build: Builder) -> None:
        """Add a distribution. It is built last, once every name is known and every size is checked."""
        if child in self._definitions:
            raise self.located(FileError(f"{child} is given two distributions."), place)
        self._definitions[child] = parents, place, build

    def unused(self) -> list[Declaration]:
        """Give the variables that have no distribution, and are nobody's parent."""
        used = set(self._definitions).union(*(parents for parents, _, _ in self._definitions.values()))
        return [declared for name, declared in self._declarations.items() if name not in used]

    def network(self) -> Network:
        if not self._declarations:
            raise FileError("it declares no variables.")
        variables, positions, undecided, families, nodes = {}, {}, [], {}, []
        place = 0
        try:
            for name, declared in self._declarations.items():
                place = declared.place
                variables[name], open_parents = _variable(declared)
                undecided += [(parent, name) for parent in open_parents]
                if declared.position:
                    positions[variables[name].name] = declared.position
                if name not in self._definitions:
                    raise FileError(f"{name} has no distribution.")
            cells = 0
            for name, (parents, place, _) in self._definitions.items():  # noqa: B007
                families[name] = family = self._family(name, parents, variables)
                cells += math.prod(family.shape) * (len(family.variable.states) or len(parents) + 2)
                if cells > MAX_NETWORK_CELLS:
                    raise TooLargeError(f"the tables together pass the limit of {MAX_NETWORK_CELLS:,} cells.")
            for name in variables:
                _, place, build = self._definitions[name]
                nodes.append(build(families[name]))
        except ArcwiseError as error:
            raise self.located(error, place) from None
        # Another tool may have removed an arc and kept the remark about it.
        arcs = [(variables[a].name, variables[b].name) for a, b in undecided if a in self._definitions[b][0]]
        return Network(nodes, undecided=arcs, positions=positions)

    def located(self, error: ArcwiseError, place: int) -> ArcwiseError:
        """Add a line number to an error, unless it has a more exact one."""
        return error if re.match(r"line \d+: ", str(error)) else type(error)(f"line {self._line_of(place)}: {error}")

    def _family(self, child: str, parents: Sequence[str], variables: dict[str, Variable]) -> Family:
        try:
            spelled = [self._declarations[name] for name in (*parents, child)]
        except KeyError as missing:
            raise unknown_name(missing.args[0], variables) from None
        family = Family(variables[child], [variables[name] for name in parents], spelled)
        check_table_size(child, (*family.shape, len(family.variable.states) or 1))
        return family


def not_bayesian(name: str, kind: str) -> FileError:
    """Make the error for a node that makes the model an influence diagram."""
    return FileError(f"{name} is a {kind} node, so this is an influence diagram, not a Bayesian network.")


def _variable(declared: Declaration) -> tuple[Variable, list[str]]:
    states = declared.states or ()
    if declared.states is not None and not states:
        raise FileError(f"{declared.name} has no states.")
    if _UNDECODED.search("".join((declared.name, *states))):
        raise FileError(f"the name or a state of {declared.name} is not UTF-8. Save the file again as UTF-8.")
    return restore(declared.name, states, declared.annotation)
