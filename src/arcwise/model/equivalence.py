"""Equivalence classes: which directions a graph shares with every graph that states the same independences.

Two DAGs are equivalent when they have the same adjacencies and the same v-structures, a -> c <- b with a
and b not adjacent (Verma and Pearl 1990). No amount of observation tells them apart. An arc that points
the same way in all of them is compelled; Meek's (1995) four rules find these from the v-structures.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from arcwise.model.dag import DAG, Arc, as_arc
from arcwise.model.network import Network, as_dag
from arcwise.runtime.errors import ModelError, unknown_name

Node = TypeVar("Node", str, int)


@dataclass(frozen=True, init=False)
class EquivalenceClass:
    """A graph with directed `arcs`, and undirected `edges` whose two names are in alphabetical order."""

    nodes: frozenset[str]
    arcs: frozenset[Arc]
    edges: frozenset[Arc]

    def __init__(
        self, nodes: Iterable[str], arcs: Iterable[Sequence[str]] = (), edges: Iterable[Sequence[str]] = ()
    ) -> None:
        names, directed = frozenset(DAG(nodes).nodes), frozenset(map(as_arc, arcs))
        undirected = frozenset((min(pair), max(pair)) for pair in map(as_arc, edges))
        for one, other in sorted(directed | undirected):
            if one not in names or other not in names:
                raise unknown_name(other if one in names else one, sorted(names), "node")
            if one == other:
                raise ModelError(f'"{one}" cannot be linked to itself.')
            if (other, one) in directed or ((one, other) in directed and (one, other) in undirected):
                raise ModelError(f'"{one}" and "{other}" are linked twice; give one arc or one edge.')
        object.__setattr__(self, "nodes", names)
        object.__setattr__(self, "arcs", directed)
        object.__setattr__(self, "edges", undirected)

    def __str__(self) -> str:
        links = [(arc, "->") for arc in self.arcs] + [(edge, "--") for edge in self.edges]
        return "\n".join(f"{one} {mark} {other}" for (one, other), mark in sorted(links))


class PartialGraph(Generic[Node]):
    """A graph whose edges are being given directions."""

    def __init__(self, nodes: Iterable[Node], edges: Iterable[tuple[Node, Node]]) -> None:
        self.adjacent: dict[Node, set[Node]] = {node: set() for node in nodes}
        for one, other in edges:
            self.adjacent[one].add(other)
            self.adjacent[other].add(one)
        self.neighbours: dict[Node, set[Node]] = {node: set(others) for node, others in self.adjacent.items()}
        """The far ends of each node's undirected edges."""
        self.parents: dict[Node, set[Node]] = {node: set() for node in self.adjacent}

    def direct(self, parent: Node, child: Node) -> None:
        self.neighbours[parent].discard(child)
        self.neighbours[child].discard(parent)
        self.parents[child].add(parent)

    def remove(self, one: Node, other: Node) -> None:
        """Take out a link. An arc stays on record in `parents`."""
        for near, far in ((one, other), (other, one)):
            self.adjacent[near].discard(far)
            self.neighbours[near].discard(far)

    def is_implied(self, parent: Node, child: Node) -> bool:
        """Whether the other direction of this edge would force a cycle or a new v-structure."""
        above, shared = self.parents[child], self.neighbours[parent]
        if not self.parents[parent] <= self.adjacent[child]:
            return True
        if not above:
            return False
        if any(parent in self.parents[middle] for middle in above):
            return True
        if any(b not in self.adjacent[a] for a, b in itertools.combinations(above & shared, 2)):
            return True
        return any((self.parents[middle] & shared) - self.adjacent[child] for middle in above & self.adjacent[parent])

    def propagate(self, candidates: Iterable[tuple[Node, Node]]) -> None:
        """Direct each of the candidate arcs that Meek's rules imply, until none is left that they do."""
        waiting, changed = list(candidates), True
        while changed:
            waiting, changed = [(a, b) for a, b in waiting if b in self.neighbours[a]], False
            for parent, child in waiting:
                if child in self.neighbours[parent] and self.is_implied(parent, child):
                    self.direct(parent, child)
                    changed = True


def v_structures(dag: DAG | Network) -> list[tuple[str, str, str]]:
    """List each (a, c, b) with a -> c <- b, where a and b are not adjacent and a comes first by name.

    >>> v_structures(DAG("abc", [("a", "c"), ("b", "c")]))
    [('a', 'c', 'b')]
    """
    dag = as_dag(dag)
    arcs = set(dag.arcs)
    return sorted(
        (one, child, other)
        for child in dag.nodes
        for one, other in itertools.combinations(sorted(dag.parents(child)), 2)
        if (one, other) not in arcs and (other, one) not in arcs
    )


def reversible_arcs(dag: DAG, is_known: Callable[[Arc], bool] | None = None) -> list[Arc]:
    """List the arcs that some equivalent graph reverses, among those graphs that keep the known arcs."""
    graph = PartialGraph(dag.nodes, dag.arcs)
    for one, child, other in v_structures(dag):
        graph.direct(one, child)
        graph.direct(other, child)
    for arc in filter(is_known, dag.arcs) if is_known else ():
        graph.direct(*arc)
    graph.propagate((parent, child) for parent in dag.order for child in dag.children(parent))
    return [(parent, child) for parent, child in dag.arcs if child in graph.neighbours[parent]]


def compelled_arcs(dag: DAG | Network) -> frozenset[Arc]:
    """Give the arcs that point the same way in every equivalent graph."""
    dag = as_dag(dag)
    return frozenset(dag.arcs).difference(reversible_arcs(dag))


def equivalence_class(dag: DAG | Network) -> EquivalenceClass:
    """Give the completed partially directed graph (CPDAG) of a DAG.

    >>> print(equivalence_class(DAG("abc", [("a", "b"), ("b", "c")])))
    a -- b
    b -- c
    """
    dag = as_dag(dag)
    edges = reversible_arcs(dag)
    return EquivalenceClass(dag.nodes, frozenset(dag.arcs).difference(edges), edges)
