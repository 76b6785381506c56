"""Greedy equivalence search (Chickering 2002): add edges to an equivalence class, then delete them.

A step picks the graph of the class in which a variable's parents are its directed parents plus a clique of its
undirected neighbours, and toggles one more parent there. One cache entry scores all such steps for a clique.
Arcs that knowledge directs stay directed throughout.
"""

import heapq
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.model.dag import DAG, Arc
from arcwise.model.equivalence import EquivalenceClass, PartialGraph, reversible_arcs
from arcwise.model.extension import extend_to_dag
from arcwise.runtime.arrays import Ints
from arcwise.runtime.errors import ModelError


class _Step(NamedTuple):
    loss: float
    """Minus the gain, so that the best step sorts first."""
    child: str
    other: str
    clique: tuple[str, ...]


def equivalence_search(
    scores: FamilyScores, start: Ints, names: tuple[str, ...], is_known: Callable[[Arc], bool]
) -> Ints:
    """Give a graph of the class in which the search ends. `is_known` says which directions are fixed."""
    search = _Search(scores, start, names, is_known)
    while True:
        before = search.entries
        for adding in (True, False):
            while search.step(adding):
                pass
        if search.entries is before:
            return before


class _Search:
    def __init__(
        self, scores: FamilyScores, start: Ints, names: tuple[str, ...], is_known: Callable[[Arc], bool]
    ) -> None:
        self._scores, self._names, self._is_known = scores, names, is_known
        self._number = {name: number for number, name in enumerate(names)}
        self._steps: dict[tuple[str, bool], tuple[object, list[_Step]]] = {}
        arcs = [(names[at], name) for name, some in zip(names, scores.parents(start), strict=True) for at in some]
        self._move_to(DAG(names, arcs), start)

    def step(self, adding: bool) -> bool:
        """Take the best step that is valid, and say whether there was one."""
        total = self._scores.total(self.entries)
        for step in heapq.merge(*(self._steps_at(name, adding) for name in self._names)):
            dag = self._after(step, adding)
            if dag is None or not self._obeys(dag):
                continue
            entries = self._scores.entries([[self._number[at] for at in dag.parents(name)] for name in self._names])
            # Knowledge, and scores that are only nearly equivalent, can make a step worth less than it seemed.
            if self._scores.total(entries) > total + self._scores.tolerance:
                self._move_to(dag, entries)
                return True
        return False

    def _move_to(self, dag: DAG, entries: Ints) -> None:
        self.entries = entries
        self._edges = set(reversible_arcs(dag, self._is_known))
        self._arcs = set(dag.arcs) - self._edges
        self._graph = PartialGraph(self._names, dag.arcs)
        for arc in self._arcs:
            self._graph.direct(*arc)

    def _steps_at(self, child: str, adding: bool) -> list[_Step]:
        """List a variable's gainful steps, best first. They change only when something near it does."""
        graph = self._graph
        parents, neighbours = graph.parents[child], graph.neighbours[child]
        surroundings = parents, graph.adjacent[child], {other: graph.adjacent[other] for other in neighbours}
        known = self._steps.get((child, adding))
        if known is not None and known[0] == surroundings:
            return known[1]
        room = self._scores.constraints.max_parents - len(parents)
        cliques = list(self._cliques(sorted(neighbours), room))
        sets = [[self._number[name] for name in sorted(parents.union(clique))] for clique in cliques]
        steps = []
        for clique, entry in zip(cliques, self._scores.look_up([self._number[child]] * len(sets), sets), strict=True):
            gains = self._scores.cache.gains[entry]
            for number in np.flatnonzero(gains > self._scores.tolerance):
                other = self._names[number]
                shared = neighbours & graph.adjacent[other]
                if adding:
                    valid = other not in graph.adjacent[child] and shared.issubset(clique)
                else:
                    valid = (other in parents or other in clique) and set(clique) - {other} <= shared
                if valid:
                    steps.append(_Step(-float(gains[number]), child, other, clique))
        self._steps[child, adding] = surroundings, sorted(steps)
        return self._steps[child, adding][1]

    def _cliques(self, among: list[str], room: int) -> Iterator[tuple[str, ...]]:
        yield ()
        for at, first in enumerate(among if room > 0 else ()):
            for rest in self._cliques(
                [name for name in among[at + 1 :] if name in self._graph.adjacent[first]], room - 1
            ):
                yield first, *rest

    def _after(self, step: _Step, adding: bool) -> DAG | None:
        """Give a graph of the class that a step leads to, or None if the step is not valid."""
        _, child, other, clique = step
        graph = self._graph
        if adding and self._has_open_path(child, other, set(clique)):
            return None
        if adding:
            fixed = {(other, child)} | {(name, child) for name in clique if name not in graph.adjacent[other]}
        else:
            heads = (graph.neighbours[child] & graph.adjacent[other]).difference(clique)
            fixed = {(tail, head) for head in heads for tail in (child, other) if head in graph.neighbours[tail]}
        changed = {(other, child), (child, other), *fixed, *(arc[::-1] for arc in fixed)}
        try:
            return extend_to_dag(EquivalenceClass(self._names, (self._arcs - changed) | fixed, self._edges - changed))
        except ModelError:
            return None

    def _has_open_path(self, start: str, end: str, blocked: set[str]) -> bool:
        """Whether a path that goes against no arc leads from `start` to `end`, avoiding the blocked nodes."""
        frontier, seen = [end], {end} | blocked
        for node in frontier:
            fresh = (self._graph.parents[node] | self._graph.neighbours[node]) - seen
            if start in fresh:
                return True
            seen |= fresh
            frontier += fresh
        return False

    def _obeys(self, dag: DAG) -> bool:
        allowed, required, most = self._scores.constraints
        arcs = tuple(np.array([[self._number[b], self._number[a]] for a, b in dag.arcs], np.int64).reshape(-1, 2).T)
        fits = np.bincount(arcs[0], minlength=1).max() <= most
        return bool(fits and allowed[arcs].all() and required[arcs].sum() == required.sum())
