"""Turns a partly directed graph into a DAG with the same adjacencies and v-structures (Dor and Tarsi 1992).

A node can come last if no arc leaves it and each of its undirected neighbours is adjacent to all else that it
is adjacent to. Its edges are directed into it, it is set aside, and so on. Any such node will do.
"""

import heapq

from arcwise.model.dag import DAG, Arc
from arcwise.model.equivalence import EquivalenceClass, PartialGraph
from arcwise.runtime.errors import ModelError, quoted


def extend_to_dag(equivalence_class: EquivalenceClass) -> DAG:
    """Give one DAG of a class. Its undirected edges become arcs that are marked `undecided`.

    >>> dag = extend_to_dag(EquivalenceClass("abc", edges=[("a", "b"), ("b", "c")]))
    >>> dag.arcs, len(dag.undecided)
    ((('b', 'a'), ('c', 'b')), 2)
    """
    if not isinstance(equivalence_class, EquivalenceClass):
        raise ModelError(f"An EquivalenceClass is needed here, not {type(equivalence_class).__name__}.")
    nodes, arcs = sorted(equivalence_class.nodes), equivalence_class.arcs
    graph = PartialGraph(nodes, arcs | equivalence_class.edges)
    for arc in arcs:
        graph.direct(*arc)
    chosen: list[Arc] = []
    waiting = list(nodes)
    while waiting:
        node = heapq.heappop(waiting)
        if node in graph.adjacent and _can_come_last(graph, node):
            chosen += [(neighbour, node) for neighbour in graph.neighbours[node]]
            for other in graph.adjacent.pop(node):
                graph.adjacent[other].discard(node)
                graph.neighbours[other].discard(node)
                heapq.heappush(waiting, other)
    if graph.adjacent:
        raise ModelError(
            f"No DAG extends this graph: any directions among {quoted(sorted(graph.adjacent))} make a cycle "
            "or a new v-structure. Direct, add or remove an edge there."
        )
    return DAG(nodes, sorted([*arcs, *chosen]), undecided=chosen)


def _can_come_last(graph: PartialGraph, node: str) -> bool:
    adjacent, neighbours = graph.adjacent[node], graph.neighbours[node]
    if not adjacent - neighbours <= graph.parents[node]:
        return False
    return all(adjacent - {neighbour} <= graph.adjacent[neighbour] for neighbour in neighbours)
