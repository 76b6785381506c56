"""Every small DAG, grouped by the definition of equivalence."""

import functools
import itertools

import arcwise as aw


@functools.cache
def all_dags(nodes="abcd"):
    pairs, dags = list(itertools.combinations(nodes, 2)), []
    for steps in itertools.product((0, 1, -1), repeat=len(pairs)):
        try:
            dags.append(aw.DAG(nodes, [pair[::step] for pair, step in zip(pairs, steps, strict=True) if step]))
        except aw.ModelError:
            continue
    return dags


def skeleton(links):
    return frozenset(map(frozenset, links))


def colliders(arcs, adjacent):
    return frozenset((a, c, b) for a, c in arcs for b, d in arcs if c == d and a < b and {a, b} not in adjacent)


def pattern(dag):
    adjacent = skeleton(dag.arcs)
    return adjacent, colliders(dag.arcs, adjacent)


@functools.cache
def classes(nodes="abcd"):
    groups = {}
    for dag in all_dags(nodes):
        groups.setdefault(pattern(dag), []).append(dag)
    return groups


def subsets(items):
    return [some for size in range(len(items) + 1) for some in itertools.combinations(items, size)]
