import itertools

import pytest

import arcwise as aw
from tests.networks import random_network
from tests.small_graphs import classes, colliders, skeleton


def test_every_partly_directed_graph_of_four_nodes_is_extended_or_refused():
    pairs = list(itertools.combinations("abcd", 2))
    for marks in itertools.product((None, 0, 1, -1), repeat=len(pairs)):
        arcs = {pair[::mark] for pair, mark in zip(pairs, marks, strict=True) if mark}
        edges = [pair for pair, mark in zip(pairs, marks, strict=True) if mark == 0]
        adjacent, graph = skeleton([*arcs, *edges]), aw.EquivalenceClass("abcd", arcs, edges)
        right = [dag for dag in classes().get((adjacent, colliders(arcs, adjacent)), []) if arcs <= set(dag.arcs)]
        if right:
            dag = aw.extend_to_dag(graph)
            assert dag in right
            assert skeleton(dag.undecided) == skeleton(edges)
        else:
            with pytest.raises(aw.ModelError, match="No DAG extends"):
                aw.extend_to_dag(graph)


@pytest.mark.parametrize("seed", range(5))
def test_an_extension_belongs_to_its_class(seed):
    graph = aw.equivalence_class(random_network(seed, 40, most_parents=2))
    assert aw.equivalence_class(aw.extend_to_dag(graph)) == graph


def test_only_a_class_can_be_extended():
    with pytest.raises(aw.ModelError, match="not DAG"):
        aw.extend_to_dag(aw.DAG("ab"))
