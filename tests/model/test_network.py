import pytest

import arcwise as aw
from arcwise.model.nodes import DiscreteNode
from tests.networks import sprinkler

A, B = aw.Variable("a", ("x", "y", "z")), aw.Variable("b", ("x", "y"))


def test_a_table_is_labelled_by_parents_and_states():
    net = sprinkler()
    assert net.table("wet").loc[("yes", "yes"), "yes"] == 0.99
    assert net.table("Rain").loc["no", "yes"] == 0.2


def test_a_network_cannot_be_changed_through_what_it_gives():
    net = sprinkler()
    table = net.table("wet")
    table.iloc[:] = 0.5
    net.provenance["rows"] = 1
    with pytest.raises(ValueError, match="read-only"):
        net.node("wet").probabilities[0] = 0.5
    assert (net, net.provenance) == (sprinkler(), sprinkler().provenance)


def test_rounded_rows_are_renormalised_and_wrong_ones_named():
    assert DiscreteNode(A, [], [0.3333] * 3).probabilities.tolist() == pytest.approx([1 / 3] * 3, abs=1e-15)
    with pytest.raises(aw.ModelError, match=r"b given a=y sums to 0\.9"):
        DiscreteNode(B, [A], [[0.5, 0.5], [0.5, 0.4], [1, 0]])


def test_nodes_must_agree_on_a_parents_states():
    with pytest.raises(aw.ModelError, match="b expects other states of a"):
        aw.Network([DiscreteNode(aw.Variable("a", ("x",)), [], [1]), DiscreteNode(B, [A], [[1, 0]] * 3)])
