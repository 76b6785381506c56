"""Graphs without their numbers: DOT and NetworkX."""

import sys

import pytest

import arcwise as aw
from tests.files.networks.examples import from_numbers, lopsided


def test_dot_draws_undecided_arcs_without_a_head(written):
    lines = written(from_numbers(), ".dot").read_text().splitlines()
    assert '  "age" -> "CA 19-9 (%)" [dir=none];' in lines
    assert '  "age" -> "outcome";' in lines


def test_dot_keeps_names_as_text(written):
    net = aw.build_network({name: {"x": 1} for name in ['a" -> "b', "<b>&lt;", "\\N"]})
    assert written(net, ".dot").read_text().splitlines()[1:-1] == [
        r'  "a\" -> \"b";',
        '  "<b>&lt;" [label="<b>&amp;lt;"];',
        r'  "\\N" [label="\\N"];',
    ]


@pytest.mark.parametrize("make", [lopsided, from_numbers])
def test_a_graph_comes_back_from_networkx(make):
    pytest.importorskip("networkx")
    net = make()
    graph = aw.to_networkx(net)
    back = aw.from_networkx(graph)
    assert (back.nodes, back.undecided) == (net.dag.nodes, net.dag.undecided)
    assert all(back.parents(name) == net.dag.parents(name) for name in back.nodes)
    assert all(graph.nodes[name]["states"] == net.states(name) for name in graph)
    assert aw.from_networkx(aw.to_networkx(net.dag)) == net.dag


def test_only_a_directed_acyclic_graph_is_taken():
    nx = pytest.importorskip("networkx")
    assert aw.from_networkx(nx.DiGraph([(1, 2)])).arcs == (("1", "2"),)
    with pytest.raises(aw.ArcwiseError, match="directed graph"):
        aw.from_networkx(nx.Graph([(1, 2)]))
    with pytest.raises(aw.ArcwiseError, match="cycle"):
        aw.from_networkx(nx.DiGraph([(1, 2), (2, 1)]))


def test_without_networkx_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    with pytest.raises(aw.ArcwiseError, match=r'pip install "\.\[networkx\]"'):
        aw.to_networkx(lopsided())
