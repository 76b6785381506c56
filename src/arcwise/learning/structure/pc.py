"""The PC-stable algorithm: find the adjacencies, then the v-structures, then the directions that follow.

Tests on a sample can contradict each other, so that no DAG fits them all. The repair is in the order of the steps:

1. Knowledge directs what it can, the strongest links first. A link that it leaves no acyclic direction is dropped.
2. V-structures are taken from the clearest down, passing over any that would reverse an arc or close a cycle.
3. Meek's rules direct an edge unless they also imply the reverse, or it would close a cycle.
4. The remaining edges are reported as open. They get directions that add no v-structure, or where there are
   none such, few.
5. A variable with too many parents loses the weakest.
"""

from collections.abc import Sequence

from arcwise.learning.structure.colliders import find_colliders
from arcwise.learning.structure.skeleton import stable_skeleton
from arcwise.learning.structure.subset_walk import Testing, prepare_testing
from arcwise.model.dataset import Dataset
from arcwise.model.equivalence import PartialGraph
from arcwise.model.extension import choose_directions
from arcwise.model.knowledge import Constraints
from arcwise.runtime.arrays import Bools, Floats

Learned = tuple[list[list[int]], set[tuple[int, int]]]


class _AcyclicGraph(PartialGraph[int]):
    """A partial graph that stays acyclic even when what it is told is inconsistent."""

    def can_direct(self, parent: int, child: int) -> bool:
        if parent in self.parents[child]:
            return True
        if child not in self.neighbours[parent]:
            return False
        ancestors, generation = set(self.parents[parent]), self.parents[parent]
        while generation and child not in generation:
            generation = {above for node in generation for above in self.parents[node]} - ancestors
            ancestors |= generation
        return not generation

    def is_implied(self, parent: int, child: int) -> bool:
        return (
            super().is_implied(parent, child)
            and not super().is_implied(child, parent)
            and self.can_direct(parent, child)
        )


def pc_stable(dataset: Dataset, constraints: Constraints, *, alpha: float, test: str) -> Learned:
    """Give each variable's parents, and the arcs (parent, child) whose direction was left open."""
    return pc_from_tests(prepare_testing(dataset, alpha, test), constraints)


def pc_from_tests(testing: Testing, constraints: Constraints) -> Learned:
    allowed, required, max_parents = constraints.allowed, constraints.required, constraints.max_parents
    adjacent, log_p = stable_skeleton(testing, required | required.T)
    adjacent &= allowed | allowed.T
    edges = _arcs(adjacent)
    graph = _AcyclicGraph(range(testing.variables), edges)
    _apply_knowledge(graph, _arcs(required), _arcs(adjacent & ~allowed.T), log_p)
    for x, middle, y in find_colliders(testing, adjacent):
        if graph.can_direct(x, middle) and graph.can_direct(y, middle):
            graph.direct(x, middle)
            graph.direct(y, middle)
    graph.propagate(edges)
    chosen = choose_directions(graph, force=True)
    for parent, child in chosen:
        graph.parents[child].add(parent)
    parents = [sorted(some) for some in graph.parents.values()]
    for child, some in enumerate(parents):
        if len(some) > max_parents:
            ranked = sorted((not required[child, parent], log_p[child, parent], parent) for parent in some)
            parents[child] = sorted(parent for _, _, parent in ranked[:max_parents])
    return parents, {(parent, child) for parent, child in chosen if parent in parents[child]}


def _apply_knowledge(
    graph: _AcyclicGraph, required: Sequence[tuple[int, int]], one_way: Sequence[tuple[int, int]], log_p: Floats
) -> None:
    for parent, child in required:
        graph.direct(parent, child)
    for parent, child in sorted(one_way, key=lambda arc: log_p[arc]):
        if graph.can_direct(parent, child):
            graph.direct(parent, child)
        else:
            graph.remove(parent, child)


def _arcs(mask: Bools) -> list[tuple[int, int]]:
    children, parents = mask.nonzero()
    return list(zip(parents.tolist(), children.tolist(), strict=True))
