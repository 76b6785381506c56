import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import arcwise as aw
from arcwise.inference.evidence import read_evidence
from arcwise.inference.mixed import MixedEngine
from tests.mixed_networks import enumerated, random_mixed

EVEN = {"no": 0.5, "yes": 0.5}


def random_evidence(net, seed):
    rng, given, do = np.random.default_rng(seed), {}, {}
    for name in net.dag.nodes:
        states, kind = net.states(name), rng.integers(9)
        single = str(rng.choice(states)) if states else rng.normal()
        if kind < 3:
            (given if kind else do)[name] = single
        elif kind == 3 and states:
            given[name] = {state: rng.random() for state in states} if rng.random() < 0.5 else set(states[:2])
    return read_evidence(net, given, do)


def assert_marginals_agree(net, evidence):
    truth, found = enumerated(net, evidence), MixedEngine(net).marginals(evidence)
    for at, name in enumerate(truth.discrete):
        assert list(found[name].values()) == pytest.approx(np.einsum(truth.table, range(truth.table.ndim), [at]))
    for at, name in enumerate(truth.continuous):
        assert found[name]["mean"] == pytest.approx(truth.mean[at], abs=1e-8)
        assert found[name]["sd"] ** 2 == pytest.approx(truth.covariance[at, at], abs=1e-8)


@pytest.mark.parametrize("seed", range(50))
def test_every_answer_agrees_with_enumeration(seed):
    net = random_mixed(seed, seed % 5, 1 + seed % 7, zeros=0.2 * (seed % 2))
    engine, evidence = MixedEngine(net), random_evidence(net, seed)
    truth = enumerated(net, evidence)
    assert engine.log_probability(evidence) == pytest.approx(truth.log_probability)
    if truth.log_probability == -np.inf:
        with pytest.raises(aw.ImpossibleEvidenceError):
            engine.marginals(evidence)
        return
    assert_marginals_agree(net, evidence)
    means, covariance = engine.moments(evidence, truth.continuous)
    assert means == pytest.approx(truth.mean, abs=1e-9)
    assert covariance == pytest.approx(truth.covariance, abs=1e-9)
    best = engine.most_probable(evidence, net.dag.nodes)
    cell = tuple(net.states(name).index(best[name]) for name in truth.discrete)
    assert truth.table[cell] == pytest.approx(truth.table.max())
    assert [best[name] for name in truth.continuous] == pytest.approx(truth.means[cell], abs=1e-9)
    if some := truth.discrete[:2]:
        table = np.einsum(truth.table, range(truth.table.ndim), range(len(some)))
        assert engine.joint(evidence, some) == pytest.approx(table)
        assert engine.most_probable(evidence, some).probability == pytest.approx(table.max())


def test_a_line_with_noise_has_the_textbook_moments():
    net = aw.build_network({"X": aw.gaussian(mean=1, sd=2), "Y": aw.gaussian(mean=1, slopes={"X": 3}, sd=0.5)})
    means, covariance = MixedEngine(net).moments(read_evidence(net), ["X", "Y"])
    assert means == pytest.approx([1, 4])
    assert covariance == pytest.approx(np.array([[4, 12], [12, 36.25]]))


def test_far_values_that_contradict_each_other_cancel():
    sensor = aw.gaussian(given="on", mean={"no": -1, "yes": 1}, sd=0.01)
    net = aw.build_network({"on": {"no": 0.3, "yes": 0.7}, "a": sensor, "b": sensor})
    assert MixedEngine(net).marginals(read_evidence(net, {"a": 9, "b": -9}))["on"]["yes"] == pytest.approx(0.7)


def test_a_large_mean_and_a_nearly_exact_copy_lose_no_digits():
    net = aw.build_network({"x": aw.gaussian(mean=1e9, sd=3), "copy": aw.gaussian(slopes={"x": 1}, sd=1e-9)})
    engine = MixedEngine(net)
    assert engine.marginals(read_evidence(net))["copy"] == pytest.approx({"mean": 1e9, "sd": 3}, rel=1e-12)
    assert engine.marginals(read_evidence(net, {"copy": 1e9 + 1}))["x"]["sd"] == pytest.approx(1e-9, abs=1e-18)


def hub(spokes):
    nodes = {"hub": aw.gaussian(sd=1)}
    for at in range(spokes):
        nodes[f"d{at}"] = EVEN
        nodes[f"y{at}"] = aw.gaussian(given=f"d{at}", mean={"no": 0, "yes": 2}, slopes={"hub": 1}, sd=1)
    return aw.build_network(nodes)


def test_many_switches_cost_little_while_the_evidence_does_not_tie_them():
    net = hub(80)
    engine, shown = MixedEngine(net), {f"y{at}": 1 for at in range(80)}
    assert engine.marginals(read_evidence(net))["y7"] == pytest.approx({"mean": 1, "sd": 3**0.5})
    assert engine.marginals(read_evidence(net, shown | {"hub": 0}))["d7"] == pytest.approx(EVEN)
    with pytest.raises(aw.TooLargeError, match=r'"hub".*mixture of 1.21e\+24 Gaussians.*"d0"'):
        engine.marginals(read_evidence(net, shown))


def test_a_mixture_of_thousands_of_gaussians_is_exact():
    net = hub(14)
    found = MixedEngine(net).marginals(read_evidence(net, {f"y{at}": 1 for at in range(14)}))
    assert found["d3"] == pytest.approx(EVEN)
    assert found["hub"]["mean"] == pytest.approx(0, abs=1e-9)


def test_impossible_evidence_names_only_the_culprits():
    net = aw.build_network({"a": {"no": 1, "yes": 0}, "b": EVEN, "x": aw.gaussian(sd=1)})
    with pytest.raises(aw.ImpossibleEvidenceError, match="gives a=yes a probability"):
        MixedEngine(net).marginals(read_evidence(net, {"a": "yes", "b": "no", "x": 1}))


def test_a_joint_of_both_kinds_is_refused():
    net = hub(1)
    with pytest.raises(aw.OptionError, match='Leave out "hub"'):
        MixedEngine(net).joint(read_evidence(net), ["d0", "hub"])


def test_threads_share_an_engine():
    net = random_mixed(3, 4, 8)
    engine, questions = MixedEngine(net), [random_evidence(net, seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(engine.marginals, questions)) == list(map(engine.marginals, questions))


@pytest.mark.parametrize("name", ["arth150", "ecoli70", "magic-irri", "magic-niab"])
def test_published_gaussian_networks_agree_with_dense_algebra(shared_data, name):
    nodes = {}
    for child, cpd in json.loads((shared_data / f"networks/gaussian/{name}.json").read_text())["cpds"].items():
        slopes = {parent: value for parent, (value,) in cpd["coefficients"].items()}
        nodes[child] = aw.gaussian(mean=slopes.pop("(Intercept)"), slopes=slopes, sd=cpd["variance"][0] ** 0.5)
    net = aw.build_network(nodes)
    assert_marginals_agree(net, read_evidence(net, dict(aw.sample(net, 1).iloc[0, ::4])))


@pytest.mark.parametrize("name", ["clg_amidst", "clg_example"])
def test_hugin_files_agree_with_enumeration(shared_data, name):
    net = aw.read_network(shared_data / f"formats/hugin/{name}.net")
    assert_marginals_agree(net, read_evidence(net, dict(aw.sample(net, 1).iloc[0, ::2])))
