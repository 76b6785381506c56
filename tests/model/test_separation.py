import itertools

import numpy as np
import pytest

import arcwise as aw
from tests.networks import random_network, sprinkler
from tests.small_graphs import all_dags, skeleton, subsets


def has_open_trail(dag, x, y, given):
    def is_open(before, node, after):
        if {before, after} <= set(dag.parents(node)):
            return node in given or node in dag.ancestors(*given)
        return node not in given

    others, adjacent = set(dag.nodes) - {x, y}, skeleton(dag.arcs)
    trails = [(x, *middle, y) for size in range(len(others) + 1) for middle in itertools.permutations(others, size)]
    return any(
        skeleton(itertools.pairwise(trail)) <= adjacent and all(map(is_open, trail, trail[1:], trail[2:]))
        for trail in trails
    )


def test_separation_means_that_every_trail_is_blocked():
    for dag in all_dags():
        for given in subsets("cd"):
            assert aw.d_separated(dag, "a", "b", given) != has_open_trail(dag, "a", "b", given)


def test_separation_of_sets_agrees_with_networkx():
    networkx = pytest.importorskip("networkx")
    rng = np.random.default_rng(0)
    for seed in range(20):
        dag = random_network(seed, 14, most_parents=2).dag
        for _ in range(15):
            names = rng.permutation(dag.nodes).tolist()
            sets = set(names[:2]), {names[2]}, set(names[3 : rng.integers(3, 9)])
            assert aw.d_separated(dag, *sets) == networkx.is_d_separator(aw.to_networkx(dag), *sets)


def test_a_blanket_holds_the_nodes_that_the_rest_cannot_separate():
    for dag in all_dags():
        needed = {node for node in "bcd" if not aw.d_separated(dag, "a", node, set("bcd") - {node})}
        assert aw.markov_blanket(dag, "a") == needed


def test_bad_names_are_refused():
    with pytest.raises(aw.UnknownNameError, match='Did you mean "rain"'):
        aw.d_separated(sprinkler(), "rian", "wet")
    with pytest.raises(aw.OptionError, match='"rain" is in more than one'):
        aw.d_separated(sprinkler(), "rain", "wet", given="rain")
