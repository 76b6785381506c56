"""The best graph in which no variable has more than one parent (Chow and Liu 1968).

With the log-likelihood that is a spanning tree; a score with a penalty may leave a forest. Knowledge can make
the two directions of an edge differ, so this finds an optimum branching (Chu and Liu 1965, Edmonds 1967)
rather than an undirected tree.
"""

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import OptionError


def chow_liu(scores: FamilyScores, names: tuple[str, ...]) -> Ints:
    count, required = scores.variables, scores.constraints.required
    for child in np.flatnonzero(required.sum(axis=1) > 1):
        raise OptionError(
            f'chow-liu gives each variable at most one parent, so it cannot obey the arcs required into "'
            f'{names[child]}". Use method="order" or "hc".'
        )
    roots = scores.entries([])
    # An imaginary root, the last variable, is the parent of each variable that has none.
    weights = np.full((count + 1, count + 1), -np.inf)
    weights[:count, :count], weights[:count, count] = scores.cache.gains[roots], scores.tolerance
    bound = np.flatnonzero(required.any(axis=1))
    weights[bound] = -np.inf
    weights[bound, required[bound].argmax(axis=1)] = 0.0
    return scores.entries([[parent] if parent < count else [] for parent in best_branching(weights)])


def best_branching(weights: Floats) -> list[int]:
    """Give each node's parent in the heaviest tree that hangs from the last node. Weights are [child, parent].

    Each node takes its best parent. Where that closes a cycle, the cycle becomes one node, and an arc into it
    is worth what it gains over the arc that it would replace. `weights` is used up.
    """
    count = len(weights) - 1
    group = np.arange(count + 1)
    """The node that stands for the cycle that each node has been merged into."""
    heads = np.repeat(group[:, None], count + 1, axis=1)
    """The true child of the best arc into each group from each node."""
    chosen: dict[int, tuple[int, int]] = {}
    merged: list[list[tuple[set[int], int, int]]] = []
    for node in range(count):
        while True:
            row = np.where(group == node, -np.inf, weights[node])
            parent = int(row.argmax())
            chosen[node] = int(heads[node, parent]), parent
            weights[node] = row - row[parent]
            cycle = [node]
            while (above := int(group[chosen[cycle[-1]][1]])) in chosen and above != node:
                cycle.append(above)
            if above != node:
                break
            merged.append([(set(np.flatnonzero(group == member).tolist()), *chosen.pop(member)) for member in cycle])
            best = np.array(cycle)[weights[cycle].argmax(axis=0)]
            weights[node], heads[node] = weights[best, np.arange(count + 1)], heads[best, np.arange(count + 1)]
            group[np.isin(group, cycle)] = node
    parents = dict(chosen.values())
    for members in reversed(merged):
        parents |= {child: parent for inside, child, parent in members if inside.isdisjoint(parents)}
    return [parents[node] for node in range(count)]
