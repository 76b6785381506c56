import itertools

import pytest

import arcwise as aw
from tests.small_graphs import all_dags, classes, pattern


def directions(dag):
    """For each pair of nodes, the directions that its arc takes across the whole class."""
    arcs = {arc for member in classes()[pattern(dag)] for arc in member.arcs}
    return [((a, b) in arcs, (b, a) in arcs) for a, b in itertools.combinations(dag.nodes, 2)]


def test_shd_counts_the_pairs_on_which_two_classes_differ():
    for one, other in itertools.product(all_dags()[::13], all_dags()[::17]):
        differing = sum(a != b for a, b in zip(directions(one), directions(other), strict=True))
        assert aw.shd(one, other) == aw.shd(other, aw.equivalence_class(one)) == differing


def test_a_comparison_lists_each_kind_of_difference():
    truth = aw.DAG("abcdef", [("a", "c"), ("b", "c"), ("e", "f")])
    found = aw.compare_graphs(aw.DAG("abcdef", [("a", "c"), ("c", "d"), ("d", "b"), ("f", "e")]), truth)
    assert (found.same, found.misdirected) == ((("e", "--", "f"),), (("a", "--", "c"),))
    assert (found.extra, found.missing) == ((("b", "--", "d"), ("c", "--", "d")), (("b", "->", "c"),))
    assert (found.precision, found.recall, found.f1, found.skeleton_f1) == pytest.approx((1 / 4, 1 / 3, 2 / 7, 4 / 7))
    assert str(found).startswith("SHD 4")


def test_graphs_over_other_nodes_are_refused():
    with pytest.raises(aw.ModelError, match='only one of them has "c"'):
        aw.shd(aw.DAG("ab"), aw.DAG("abc"))
