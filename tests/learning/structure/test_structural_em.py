import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from tests.networks import random_network, sprinkler


def with_gaps(rows, share):
    return rows.mask(np.random.default_rng(1).random(rows.shape) < share)


@pytest.mark.parametrize("method", ["auto", "pc"])
def test_the_graph_is_found_with_a_fifth_of_the_cells_empty(method):
    truth = sprinkler()
    assert aw.shd(aw.learn_structure(with_gaps(aw.sample(truth, 4_000), 0.2), method=method), truth) == 0


def test_filled_cells_do_not_invent_arcs():
    rows = pd.DataFrame(np.random.default_rng(0).choice(["a", "b"], (600, 15)))
    assert len(aw.learn_structure(with_gaps(rows, 0.6)).arcs) <= 3


def test_knowledge_is_obeyed():
    knowledge = aw.Knowledge(required=[("wet", "cloudy")], forbidden=[("rain", "wet")])
    arcs = aw.learn_structure(with_gaps(aw.sample(sprinkler(), 500), 0.2), knowledge=knowledge).arcs
    assert ("wet", "cloudy") in arcs
    assert ("rain", "wet") not in arcs


def test_the_order_of_columns_makes_no_difference():
    rows = with_gaps(aw.sample(random_network(2, 10), 300), 0.3)
    assert aw.learn(rows) == aw.learn(rows.iloc[:, ::-1])


def test_continuous_columns_may_have_gaps():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 600))
    rows = with_gaps(pd.DataFrame({"a": a, "b": b, "c": a + b + noise / 2}), 0.2)
    assert set(aw.learn(rows, continuous="gaussian").dag.arcs) == {("a", "c"), ("b", "c")}
