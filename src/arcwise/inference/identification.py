"""Decides whether an effect is the same in every graph that a network's undecided arcs allow.

Without evidence it is, unless a path that may be causal leaves a forced variable along an undecided arc and
reaches a target (Perković 2020). Evidence counts among those targets, but there is one way out: where setting
the variable and observing it come to the same for the targets, it can be treated as observed (rule 2 of the
do-calculus; LaPlante and Perković 2025). Only the graph is used, so this serves any kind of network.
"""

from collections.abc import Callable, Collection, Iterable

from arcwise.inference.evidence import Evidence
from arcwise.model.dag import DAG, Arc
from arcwise.model.equivalence import PartialGraph
from arcwise.runtime.errors import ModelError, quoted


def check_effects(dag: DAG, evidence: Evidence, targets: Iterable[str], *, jointly: bool) -> None:
    """Refuse if the targets' distribution, together or one by one, depends on an undecided direction."""
    if not any(evidence.forced.intersection(arc) for arc in (dag.undecided if evidence.forced else ())):
        return
    graph, seen = _open_graph(dag, evidence)
    asked = [name for name in targets if name not in evidence.states and name not in evidence.values]
    edge = _open_edge(graph, evidence.forced, set(asked), seen)
    if edge is None:
        return
    if not jointly:
        edges = {name: _open_edge(graph, evidence.forced, {name}, seen) for name in asked}
        edge = next(filter(None, edges.values()), None)
        if edge is None:
            return
        settled, asked = asked, [name for name in asked if edges[name] == edge]
        others = [name for name in settled if edges[name] is None]
    hint = "" if jointly or not others else f" The effects on {quoted(others, most=5)} can be asked for by name."
    cause, other = edge
    raise ModelError(
        f"The effect of setting {cause} on {quoted(asked, most=5)} depends on whether {cause} -> {other} or "
        f"{other} -> {cause}, and the data leave that arc's direction open. Knowledge can settle it: learn the "
        f"network again with the arc required or forbidden, or with tiers.{hint}"
    )


def _open_graph(dag: DAG, evidence: Evidence) -> tuple[PartialGraph[str], set[str]]:
    """Give the graph and its observed nodes. Likelihood evidence is an observed child of its variable."""
    padding = "_" * max(map(len, dag.nodes))
    reports = [(name, name + padding) for name in evidence.weights]
    arcs = [*dag.arcs, *reports]
    graph = PartialGraph([*dag.nodes, *(child for _, child in reports)], arcs)
    for arc in set(arcs) - dag.undecided:
        graph.direct(*arc)
    return graph, set(evidence.observed).difference(evidence.weights).union(child for _, child in reports)


def _open_edge(graph: PartialGraph[str], forced: Collection[str], targets: set[str], seen: set[str]) -> Arc | None:
    """Give an undecided edge at a forced variable that the effect depends on, if there is one."""
    causes, seen = set(forced), set(seen)
    while True:
        edges = ((cause, other) for cause in sorted(causes) for other in sorted(graph.neighbours[cause] - causes))
        edge = next((edge for edge in edges if _may_cause(graph, edge, causes, targets | seen)), None)
        if edge is None or _has_back_door(graph, edge[0], causes, targets, seen):
            return edge
        causes.remove(edge[0])
        seen.add(edge[0])


def _may_cause(graph: PartialGraph[str], edge: Arc, causes: set[str], ends: set[str]) -> bool:
    """Whether some graph has a directed path that starts along the edge, and meets no other cause on its way."""
    cause = edge[0]
    barred = causes | graph.parents[cause]

    def onward(before: str, node: str) -> set[str]:
        ahead = graph.adjacent[node] - graph.parents[node] - barred - {before}
        return ahead if before == cause else ahead - graph.adjacent[before]

    return _reaches([edge], onward, ends)


def _has_back_door(graph: PartialGraph[str], cause: str, causes: set[str], targets: set[str], seen: set[str]) -> bool:
    """Whether some graph has an open path to a target that enters the cause, and meets no other cause."""

    def onward(before: str, node: str) -> set[str]:
        parents, neighbours = graph.parents[node], graph.neighbours[node]
        if node in seen:
            return parents - causes if before in parents else set()
        ahead = graph.adjacent[node] - causes
        if before in parents:
            return ahead - parents - neighbours
        if before in neighbours and before != cause:
            return ahead - parents - (neighbours & graph.adjacent[before]) - {before}
        return ahead

    entries = (graph.parents[cause] | graph.neighbours[cause]) - causes
    return _reaches([(cause, other) for other in entries], onward, targets)


def _reaches(first_steps: list[Arc], onward: Callable[[str, str], set[str]], ends: set[str]) -> bool:
    """Walk from step to step, since where a walk may go next depends on where it came from."""
    waiting, taken = list(first_steps), set(first_steps)
    while waiting:
        before, node = waiting.pop()
        if node in ends:
            return True
        fresh = {(node, after) for after in onward(before, node)} - taken
        taken |= fresh
        waiting += fresh
    return False
