import itertools

import pytest

import arcwise as aw
from arcwise.model.equivalence import reversible_arcs
from tests.networks import random_network, sprinkler
from tests.small_graphs import all_dags, classes, pattern, subsets


def shared_arcs(dags):
    return frozenset.intersection(*(frozenset(dag.arcs) for dag in dags))


def test_classes_of_four_nodes_are_those_of_the_definition():
    assert (len(all_dags()), len({aw.equivalence_class(dag) for dag in all_dags()})) == (543, 185)
    for (_, colliders), members in classes().items():
        for dag in members:
            assert aw.v_structures(dag) == sorted(colliders)
            assert aw.compelled_arcs(dag) == aw.equivalence_class(dag).arcs == shared_arcs(members)


def test_known_arcs_settle_what_all_graphs_that_keep_them_share():
    for members in classes().values():
        for dag in members:
            for known in subsets(dag.arcs):
                fixed = shared_arcs(other for other in members if set(known) <= set(other.arcs))
                assert set(reversible_arcs(dag, known.__contains__)) == set(dag.arcs) - fixed


@pytest.mark.parametrize("seed", range(12))
def test_known_arcs_in_larger_graphs(seed):
    dag = random_network(seed, 6, most_parents=4).dag
    orders = itertools.permutations(dag.nodes)
    turned = {tuple(tuple(sorted(arc, key=order.index)) for arc in dag.arcs) for order in orders}
    members = [other for other in (aw.DAG(dag.nodes, arcs) for arcs in turned) if pattern(other) == pattern(dag)]
    for known in subsets(dag.arcs[::2]):
        fixed = shared_arcs(other for other in members if set(known) <= set(other.arcs))
        assert set(reversible_arcs(dag, known.__contains__)) == set(dag.arcs) - fixed


def test_a_network_stands_for_its_graph():
    assert aw.v_structures(sprinkler()) == [("rain", "wet", "sprinkler")]
    assert aw.compelled_arcs(sprinkler()) == {("rain", "wet"), ("sprinkler", "wet")}
    assert str(aw.equivalence_class(sprinkler())).startswith("cloudy -- rain")


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ({"arcs": [("a", "z")]}, 'no node "z"'),
        ({"edges": [("a", "a")]}, "itself"),
        ({"arcs": [("a", "b"), ("b", "a")]}, "linked twice"),
        ({"arcs": [("a", "b")], "edges": [("b", "a")]}, "linked twice"),
        ({"arcs": [("b", "a")], "edges": [("b", "a")]}, "linked twice"),
    ],
)
def test_a_malformed_class_is_refused(links, message):
    with pytest.raises(aw.ArcwiseError, match=message):
        aw.EquivalenceClass("ab", **links)
