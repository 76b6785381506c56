"""Turns a partly directed graph into a DAG with the same adjacencies and v-structures (Dor and Tarsi 1992).

A node can come last if no arc leaves it and each of its undirected neighbours is adjacent to all else that it
is adjacent to. Its edges are directed into it, it is set aside, and so on. Any such node will do.
"""

import heapq

from arcwise.model.dag import DAG
from arcwise.model.equivalence import EquivalenceClass, Node, PartialGraph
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
    chosen = choose_directions(graph)
    if graph.adjacent:
        raise ModelError(
            f"No DAG extends this graph: any directions among {quoted(sorted(graph.adjacent))} make a cycle "
            "or a new v-structure. Direct, add or remove an edge there."
        )
    return DAG(nodes, sorted([*arcs, *chosen]), undecided=chosen)


def choose_directions(graph: PartialGraph[Node], *, force: bool = False) -> list[tuple[Node, Node]]:
    """Give an arc for each edge, taking nodes out of `graph.adjacent` as they are settled.

    Nodes are left there if the graph has no extension. With `force`, and arcs that form no cycle, the work goes
    on from the node that makes the fewest new v-structures.
    """
    chosen: list[tuple[Node, Node]] = []
    waiting = sorted(graph.adjacent)
    while graph.adjacent and (waiting or force):
        if waiting:
            node = heapq.heappop(waiting)
            if node not in graph.adjacent or not _is_sink(graph, node) or _new_v_structures(graph, node):
                continue
        else:
            _, node = min((_new_v_structures(graph, sink), sink) for sink in graph.adjacent if _is_sink(graph, sink))
        chosen += [(neighbour, node) for neighbour in graph.neighbours[node]]
        for other in list(graph.adjacent[node]):
            graph.remove(node, other)
            heapq.heappush(waiting, other)
        del graph.adjacent[node]
    return chosen


def _is_sink(graph: PartialGraph[Node], node: Node) -> bool:
    return len(graph.adjacent[node]) == len(graph.neighbours[node]) + len(graph.parents[node])


def _new_v_structures(graph: PartialGraph[Node], node: Node) -> int:
    """Count those that directing every edge into the node would make; one of two edges counts twice."""
    return sum(len(graph.adjacent[node] - graph.adjacent[neighbour]) - 1 for neighbour in graph.neighbours[node])
