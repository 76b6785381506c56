import itertools

import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.inference.rows import RowEngine
from arcwise.learning.parameters import em
from arcwise.workflows.fit import fit, update
from tests.networks import full_joint, random_network, sprinkler

PAIR = aw.DAG(["A", "B"], [("A", "B")])


def with_gaps(net, rows, share, seed):
    frame = aw.sample(net, rows, seed=seed)
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def assert_same_tables(net, other, tolerance=1e-12):
    for node in net.nodes:
        np.testing.assert_allclose(node.probabilities, other.node(node.name).probabilities, atol=tolerance)


def plain_em(dag, rows, start, ess):
    """Textbook EM over the full joint table."""
    net, names = start, start.dag.nodes
    masks = np.ones((len(rows), *full_joint(net).shape))
    for at, (axis, name) in itertools.product(range(len(rows)), enumerate(names)):
        if pd.notna(rows[name].iloc[at]):
            np.moveaxis(masks[at], axis, 0)[np.array(net.states(name)) != rows[name].iloc[at]] = 0
    for _ in range(200):
        joints = masks * full_joint(net)
        total = (joints / joints.sum(axis=tuple(range(1, joints.ndim)), keepdims=True)).sum(axis=0)
        nodes = []
        for node in net.nodes:
            counts = np.einsum(total, range(len(names)), [names.index(n) for n in (*dag.parents(node.name), node.name)])
            counts = counts + ess / counts.size
            nodes.append(type(node)(node.variable, node.parents, counts / counts.sum(axis=-1, keepdims=True)))
        net = aw.Network(nodes)
    return net


def test_maximum_likelihood_gives_the_shares_and_a_prior_adds_to_each_cell():
    rows = pd.DataFrame({"A": list("xxxy"), "B": list("ppqq")})
    np.testing.assert_allclose(fit(PAIR, rows, ess=0).table("B"), [[2 / 3, 1 / 3], [0, 1]])
    np.testing.assert_allclose(fit(PAIR, rows, ess=4).table("B"), [[3 / 5, 2 / 5], [1 / 3, 2 / 3]])


def test_half_a_case_in_each_cell_of_the_weather_table(shared_data):
    dag = aw.DAG(["play", "temperature", "humidity"], [("play", "humidity"), ("temperature", "humidity")])
    net = fit(dag, shared_data / "tables/weka/weather.nominal.arff", ess=6)
    assert net.table("humidity").loc[("yes", "cool"), "normal"] == pytest.approx(0.875)


def test_a_declared_state_that_is_never_seen_gets_an_even_row():
    rows = pd.DataFrame({"A": pd.Categorical(list("xyy"), list("xyz")), "B": ["p", "q", None]})
    for frame in (rows, rows.dropna()):
        np.testing.assert_allclose(fit(PAIR, frame, ess=0).table("B"), [[1, 0], [0, 1], [0.5, 0.5]])


def test_forty_binary_parents_are_refused():
    names = [f"p{at}" for at in range(40)]
    rows = pd.DataFrame({name: ["a", "b", None] for name in [*names, "child"]})
    with pytest.raises(aw.TooLargeError, match=r"child.*2,199,023,255,552"):
        fit(aw.DAG(rows.columns, [(name, "child") for name in names]), rows)


def test_rows_with_gaps_count_and_are_reported(caplog):
    net = fit(PAIR, pd.DataFrame({"A": [0, 0, 1, 1, 1, 1, 1, 1], "B": [0, 1, 0, 1, None, None, None, None]}), ess=0)
    assert net.table("A")["1"].item() == pytest.approx(0.75, abs=1e-9)
    assert net.states("B") == ("0", "1")
    assert net.provenance["gaps"] == {"B": 4}
    assert net.provenance["em"]["converged"]
    assert "4 of 8 rows have gaps" in caplog.text


def test_a_gap_in_a_parent_reaches_the_known_maximum():
    rows = pd.DataFrame({"A": [0, 0, 0, 1, 1, None, None, None], "B": [0, 0, 1, 0, 1, 1, 1, 1]})
    joint = full_joint(fit(PAIR, rows, ess=0))
    np.testing.assert_allclose(joint, [[3 / 8 * 2 / 3, 5 / 8 / 2], [3 / 8 / 3, 5 / 8 / 2]], atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_em_agrees_with_the_textbook_loop(seed):
    truth = random_network(seed, 4, states=(2, 3))
    rows = with_gaps(truth, 150, 0.25, seed)
    assert_same_tables(fit(truth.dag, rows, ess=8), plain_em(truth.dag, rows, truth, 8), 1e-4)


def test_weights_stand_for_repeated_rows():
    truth = random_network(1, 4)
    rows, times = with_gaps(truth, 90, 0.2, 1), np.arange(90) % 3
    assert_same_tables(fit(truth.dag, rows, weights=times), fit(truth.dag, rows.loc[rows.index.repeat(times)]), 1e-6)


def test_a_row_says_nothing_of_the_variable_that_was_set_in_it():
    rows = pd.DataFrame({"A": [0, 0, 1, None, None], "B": [0, 0, 1, 1, 1], "set": [None, None, None, "B", "B"]})
    assert_same_tables(fit(PAIR, rows, interventions="set"), fit(PAIR, rows[:3]), 1e-6)


def test_the_table_options_of_a_learned_graph_are_used_again():
    dag = aw.DAG(["A"], provenance={"table": {"cuts": {"A": [4.5]}}})
    rows = pd.DataFrame({"A": np.linspace(0, 9, 40)})
    assert fit(dag, rows).states("A") == fit(fit(dag, rows), rows).states("A") == ("<=4.5", ">4.5")


def test_a_hidden_class_is_found():
    signs = {f"s{at}": aw.table(["a", "b"], given="H", rows={"x": [0.9, 0.1], "y": [0.2, 0.8]}) for at in range(4)}
    truth = aw.build_network({"H": {"x": 0.3, "y": 0.7}, **signs})
    rows = aw.sample(truth, 5_000).drop(columns="H")
    net = fit(truth.dag, rows, hidden={"H": 2})
    assert sorted(net.table("H").iloc[0]) == pytest.approx([0.3, 0.7], abs=0.03)
    assert RowEngine(net).log_likelihood(rows).sum() > RowEngine(truth).log_likelihood(rows).sum()
    assert net == fit(truth.dag, rows.iloc[:, ::-1], hidden={"H": ["0", "1"]})


@pytest.mark.parametrize("hidden", [["A"], {"A": 1}, {"A": "xy"}, {"A": 2, "B": 2}, {"C": 2}])
def test_bad_hidden_variables_are_refused(hidden):
    with pytest.raises(aw.ArcwiseError):
        fit(PAIR, pd.DataFrame({"B": [0, 1]}), hidden=hidden)


def test_em_draws_the_gaps_when_exact_inference_is_refused(monkeypatch, caplog):
    truth = sprinkler()
    rows = with_gaps(truth, 4_000, 0.2, 0)
    exact = fit(truth.dag, rows)

    def refuse(*_):
        raise aw.TooLargeError

    monkeypatch.setattr(em.RowSolver, "expected_counts", refuse)
    assert_same_tables(fit(truth.dag, rows), exact, 0.02)
    assert "approximate" in caplog.text


def test_updating_equals_fitting_all_the_rows_whatever_the_order_of_parents():
    dag = aw.DAG(["wet", "sprinkler", "rain"], [("sprinkler", "wet"), ("rain", "wet")])
    rows = aw.sample(sprinkler(), 300)
    net = update(fit(dag, rows[:100]), rows[100:])
    assert_same_tables(net, fit(dag, rows))
    assert net.provenance["rows"] == 300


def test_updating_with_gaps_equals_em_on_all_the_rows():
    truth = sprinkler()
    old, new = aw.sample(truth, 100, seed=1), with_gaps(truth, 200, 0.3, 2)
    assert_same_tables(update(fit(truth.dag, old), new), fit(truth.dag, pd.concat([old, new])), 1e-5)


def test_a_written_network_needs_a_stated_weight():
    rows = pd.DataFrame({"cloudy": ["yes"] * 10, "sprinkler": "no", "rain": "yes", "wet": "yes"})
    with pytest.raises(aw.OptionError, match="prior_rows"):
        update(sprinkler(), rows)
    net = update(sprinkler(), rows, prior_rows=10)
    assert net.table("cloudy")["yes"].item() == pytest.approx(0.75)
    np.testing.assert_allclose(net.table("rain")["yes"], [0.2, 14 / 15])
