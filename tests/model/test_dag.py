import pickle

import pytest

import arcwise as aw

DIAMOND = aw.DAG("dcba", [("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")])


def test_relatives():
    assert (DIAMOND.parents("d"), DIAMOND.children("a")) == (("b", "c"), ("b", "c"))
    assert (DIAMOND.ancestors("d"), DIAMOND.descendants("b")) == (set("abc"), {"d"})


def test_listing_changes_neither_equality_nor_order():
    other = aw.DAG("abcd", reversed(DIAMOND.arcs))
    assert (other, hash(other), other.order) == (DIAMOND, hash(DIAMOND), DIAMOND.order)
    assert other.order == tuple("abcd")


def test_undecided_arcs_show_without_direction():
    assert str(aw.DAG("abc", [("a", "b")], undecided=[("a", "b")])) == "a -- b\nc"


def test_a_learned_graph_survives_pickling():
    dag = aw.learn_structure(aw.example("asia", rows=500), method="hc")
    copy = pickle.loads(pickle.dumps(dag))
    assert (copy, copy.undecided) == (dag, dag.undecided)


@pytest.mark.parametrize(
    ("nodes", "arcs", "message"),
    [
        ("abcd", [("a", "b"), ("b", "c"), ("c", "a"), ("c", "d")], "a -> b -> c -> a"),
        ("a", [("a", "a")], "a -> a"),
        ("ab", [("a", "z")], 'no node "z"'),
        ("aa", [], "more than once"),
        ([1], [], "must be text"),
        ("ab", ["ab"], "pair of names"),
    ],
)
def test_what_is_no_dag_is_refused(nodes, arcs, message):
    with pytest.raises(aw.ArcwiseError, match=message):
        aw.DAG(nodes, arcs)
