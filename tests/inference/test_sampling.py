import numpy as np
import pandas as pd
import pytest
from scipy import stats

import arcwise as aw
from tests.networks import full_joint, random_network, sprinkler


def mixed():
    slopes = {"x": {"a": 3, "b": -1}}
    y = aw.gaussian(mean={"a": 1, "b": 5}, sd={"a": 0.5, "b": 2}, slopes=slopes, given="kind")
    z = aw.gaussian(sd=1, slopes={"y": 2, "x": -1})
    return aw.build_network({"y": y, "kind": {"a": 0.3, "b": 0.7}, "z": z, "x": aw.gaussian(mean=1, sd=2)})


@pytest.mark.parametrize("shape", [{"size": 5}, {"size": 5, "zeros": 0.4}, {"size": 3, "states": (1, 13)}], ids=str)
def test_frequencies_match_the_full_joint_table(shape):
    for seed in range(5):
        net = random_network(seed, **shape)
        rows, expected = aw.sample(net, 50_000, seed=seed), 50_000 * full_joint(net)
        counts = np.zeros_like(expected)
        np.add.at(counts, tuple(rows[name].cat.codes for name in net.dag.nodes), 1)
        assert not counts[expected == 0].any()
        assert (np.abs(counts - expected) < 5 * np.sqrt(expected) + 3).all()


@pytest.mark.parametrize("states", [126, 127, 128, 300])
def test_a_variable_with_many_states_takes_them_all(states):
    net = aw.build_network({"a": dict.fromkeys(range(states), 1 / states), "b": {"only": 1}})
    assert set(aw.sample(net, 10_000)["a"]) == set(net.states("a"))


def test_the_noise_is_normal_in_the_middle_and_in_the_tails():
    values = aw.sample(aw.build_network({"x": aw.gaussian(sd=1)}), 4_000_000)["x"].to_numpy()
    edges = np.array([-np.inf, *np.linspace(-4.2, 4.2, 85), np.inf])
    assert stats.chisquare(np.histogram(values, edges)[0], len(values) * np.diff(stats.norm.cdf(edges))).pvalue > 1e-3
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.002


def test_each_discrete_state_has_its_own_regression():
    rows = aw.sample(mixed(), 100_000)
    for kind, line, sd in [("a", [3, 1], 0.5), ("b", [-1, 5], 2)]:
        some = rows[rows["kind"] == kind]
        assert np.polyfit(some["x"], some["y"], 1) == pytest.approx(line, abs=0.03)
        assert (some["y"] - np.polyval(line, some["x"])).std() == pytest.approx(sd, rel=0.02)
    assert (rows["z"] - 2 * rows["y"] + rows["x"]).agg(["mean", "std"]).tolist() == pytest.approx([0, 1], abs=0.02)


@pytest.mark.parametrize("n", [0, 1, 7])
def test_the_result_is_an_ordinary_table_in_the_order_of_the_nodes(n):
    rows = aw.sample(mixed(), n)
    assert (len(rows), list(rows.columns)) == (n, ["y", "kind", "z", "x"])
    assert list(rows["kind"].cat.categories) == ["a", "b"]
    pd.testing.assert_frame_equal(rows, pd.DataFrame(dict(rows.items())))
    rows.loc[:, "x"] = 0.0
    assert not rows["x"].any()


@pytest.mark.parametrize("make", [sprinkler, mixed])
def test_rows_depend_on_the_seed_but_not_on_size_threads_or_listing(make, monkeypatch):
    monkeypatch.setenv("ARCWISE_THREADS", "1")
    rows = aw.sample(make(), 150_000)
    monkeypatch.setenv("ARCWISE_THREADS", "3")
    turned = aw.sample(aw.Network(make().nodes[::-1]), 200_000)
    assert turned[rows.columns].head(150_000).equals(rows)
    assert not aw.sample(make(), 100, seed=1).equals(rows.head(100))


def test_changing_one_sample_leaves_the_next_alone():
    net = mixed()
    first, expected = aw.sample(net, 5), aw.sample(mixed(), 5)
    first.columns.name = "changed"
    first.insert(0, "new", 1)
    del first["z"]
    pd.testing.assert_frame_equal(aw.sample(net, 5), expected)


def test_bad_requests_are_refused():
    with pytest.raises(aw.OptionError, match="whole number"):
        aw.sample(sprinkler(), -1)
    with pytest.raises(aw.TooLargeError, match="the limit"):
        aw.sample(sprinkler(), 10**12)
    with pytest.raises(aw.ModelError, match="needs a Network"):
        aw.sample(sprinkler().dag, 5)
