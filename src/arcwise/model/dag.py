"""The directed acyclic graph."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any

from arcwise.runtime.errors import ModelError, quoted, unknown_name

Arc = tuple[str, str]


class DAG:
    """An immutable directed acyclic graph over named nodes.

    `undecided` lists the arcs whose direction is only one of several equally good choices. Learners
    fill it in, with a function that is called when it is first asked for. In a graph that a person writes, every
    direction counts as meant. Two graphs are equal when they have the same nodes and arcs, in any order.

    >>> dag = DAG(["rain", "wet", "slip"], [("rain", "wet"), ("wet", "slip")])
    >>> dag.parents("wet"), dag.children("wet")
    (('rain',), ('slip',))
    """

    def __init__(
        self,
        nodes: Iterable[str],
        arcs: Iterable[Sequence[str]] = (),
        *,
        undecided: Iterable[Sequence[str]] | Callable[["DAG"], Iterable[Arc]] = (),
        provenance: Mapping[str, Any] | None = None,
    ) -> None:
        self._nodes = _distinct_names(nodes)
        self._arcs = tuple(dict.fromkeys(map(as_arc, arcs)))
        self._undecided = undecided if callable(undecided) else frozenset(map(as_arc, undecided))
        self._provenance = dict(provenance or {})
        self._parents: dict[str, list[str]] = {node: [] for node in self._nodes}
        self._children: dict[str, list[str]] = {node: [] for node in self._nodes}
        try:
            for parent, child in self._arcs:
                self._parents[child].append(parent)
                self._children[parent].append(child)
        except KeyError as missing:
            raise unknown_name(missing.args[0], self._nodes, "node") from None
        if not callable(self._undecided) and (stray := self._undecided.difference(self._arcs)):
            raise ModelError(f"{spell_arcs(sorted(stray))} is marked undecided, but is not an arc.")
        self._order = self._sort_parents_first()

    @property
    def nodes(self) -> tuple[str, ...]:
        return self._nodes

    @property
    def arcs(self) -> tuple[Arc, ...]:
        """Pairs (parent, child)."""
        return self._arcs

    @property
    def undecided(self) -> frozenset[Arc]:
        """The arcs whose direction neither the data nor prior knowledge settled."""
        if callable(self._undecided):
            self._undecided = frozenset(self._undecided(self))
        return self._undecided

    @property
    def provenance(self) -> Mapping[str, Any]:
        """How the graph was learned; empty for one that was written by hand."""
        return MappingProxyType(self._provenance)

    @property
    def order(self) -> tuple[str, ...]:
        """The nodes with parents before children. It does not depend on how nodes and arcs were listed."""
        return self._order

    def parents(self, name: str) -> tuple[str, ...]:
        return tuple(self._parents[self._known(name)])

    def children(self, name: str) -> tuple[str, ...]:
        return tuple(self._children[self._known(name)])

    def ancestors(self, *names: str) -> frozenset[str]:
        """The nodes with a directed path to any of `names`."""
        return reachable(self._parents, map(self._known, names))

    def descendants(self, *names: str) -> frozenset[str]:
        """The nodes with a directed path from any of `names`."""
        return reachable(self._children, map(self._known, names))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, DAG) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"<DAG of {len(self._nodes)} nodes and {len(self._arcs)} arcs>"

    def __str__(self) -> str:
        """An arc to a line, with `--` where its direction is undecided, then the unconnected nodes."""
        lines = [f"{a} {'--' if (a, b) in self.undecided else '->'} {b}" for a, b in self._arcs]
        lines += [node for node in self._nodes if not self._parents[node] and not self._children[node]]
        return "\n".join(lines)

    @cached_property
    def _identity(self) -> tuple[frozenset[str], frozenset[Arc]]:
        return frozenset(self._nodes), frozenset(self._arcs)

    def _known(self, name: str) -> str:
        if name not in self._parents:
            raise unknown_name(name, self._nodes, "node")
        return name

    def _sort_parents_first(self) -> tuple[str, ...]:
        waiting = {node: len(parents) for node, parents in self._parents.items()}
        order = sorted(node for node, count in waiting.items() if not count)
        for node in order:
            for child in sorted(self._children[node]):
                waiting[child] -= 1
                if not waiting[child]:
                    order.append(child)
        if len(order) < len(self._nodes):
            cycle = self._find_cycle({node for node, count in waiting.items() if count})
            raise ModelError(f"The arcs form a cycle: {' -> '.join(cycle)}.")
        return tuple(order)

    def _find_cycle(self, stuck: set[str]) -> list[str]:
        """Every stuck node has a stuck parent, so a walk upwards must come back on itself."""
        visited: dict[str, int] = {}
        node = min(stuck)
        while node not in visited:
            visited[node] = len(visited)
            node = min(stuck.intersection(self._parents[node]))
        return [node, *reversed(list(visited)[visited[node] :])]


def as_arc(pair: Sequence[str]) -> Arc:
    """Check that something is a pair of names."""
    if isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], str) and isinstance(pair[1], str):
        return pair[0], pair[1]
    raise ModelError(f"An arc is a pair of names (parent, child), not {pair!r}.")


def spell_arcs(arcs: Iterable[Arc]) -> str:
    """List arcs for a message."""
    return quoted(f"{parent} -> {child}" for parent, child in arcs)


def reachable(links: Mapping[str, Iterable[str]], starts: Iterable[str]) -> frozenset[str]:
    """Give the nodes that one or more links lead to from any of `starts`."""
    found: set[str] = set()
    frontier = list(starts)
    while frontier:
        for node in links[frontier.pop()]:
            if node not in found:
                found.add(node)
                frontier.append(node)
    return frozenset(found)


def _distinct_names(nodes: Iterable[str]) -> tuple[str, ...]:
    names = tuple(nodes)
    for name in names:
        if not isinstance(name, str):
            raise ModelError(f"A node's name must be text, not {name!r}.")
    if len(set(names)) < len(names):
        twice = [name for name, times in Counter(names).items() if times > 1]
        raise ModelError(f"The node {quoted(twice)} is listed more than once.")
    return names
