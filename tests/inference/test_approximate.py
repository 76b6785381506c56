import itertools
import json

import numpy as np
import pytest

import arcwise as aw
from tests.inference.enumeration import assert_marginals, random_question, sensors, summed_to, tangle, weighted_joint
from tests.networks import NO_YES, random_network, sprinkler

SAMPLERS = ["weighting", "gibbs"]
APPROXIMATE = [*SAMPLERS, "loopy"]


def agreement(one, other):
    rows = {(state, state): [0, 1] for state in NO_YES}
    return aw.table(NO_YES, given=[one, other], rows=rows, default=[1, 0])


@pytest.mark.parametrize("method", SAMPLERS)
@pytest.mark.parametrize("shape", [{}, {"zeros": 0.5}, {"states": (1, 9), "size": 4}], ids=str)
def test_samplers_agree_with_the_full_joint_table_within_their_errors(method, shape):
    for seed in range(12):
        net = random_network(seed, **shape)
        evidence, do = random_question(net, np.random.default_rng(seed))
        joint, engine = weighted_joint(net, evidence, do), aw.Inference(net, method=method, samples=20_000, seed=seed)
        if not joint.any():
            with pytest.raises(aw.ImpossibleEvidenceError):
                engine.marginals(evidence, do)
            continue
        answer = engine.marginals(evidence, do)
        assert_marginals(net, answer, joint, tolerance=0.05)
        for name in answer:
            misses = np.abs(list(answer[name].values()) - summed_to(net, joint, [name]) / joint.sum())
            assert (misses <= 6 * np.array(list(answer.standard_errors[name].values())) + 1e-9).all()


@pytest.mark.parametrize("method", SAMPLERS)
def test_standard_errors_match_the_spread_between_seeds(method):
    net, evidence = aw.example_network("asia"), {"xray": "yes", "dysp": "yes"}
    answers = [aw.Inference(net, method=method, samples=8000, seed=seed).marginals(evidence) for seed in range(30)]
    values = [answer["lung"]["yes"] for answer in answers]
    claimed = np.mean([answer.standard_errors["lung"]["yes"] for answer in answers])
    assert np.std(values) == pytest.approx(claimed, rel=0.4)
    assert np.mean(values) == pytest.approx(aw.Inference(net).marginals(evidence)["lung"]["yes"], abs=claimed)


@pytest.mark.parametrize("zeros", [0, 0.4])
def test_loopy_propagation_is_exact_without_loops(zeros):
    checked = 0
    for seed in range(120):
        net = random_network(seed, 6, states=(1, 4), most_parents=2, zeros=zeros)
        incidence = np.array([[(name == a) - (name == b) for a, b in net.dag.arcs] for name in net.dag.nodes])
        evidence, do = random_question(net, np.random.default_rng(seed))
        joint = weighted_joint(net, evidence, do)
        if net.dag.arcs and np.linalg.matrix_rank(incidence) == len(net.dag.arcs) and joint.any():
            assert_marginals(net, aw.Inference(net, method="loopy").marginals(evidence, do), joint, tolerance=1e-8)
            checked += 1
    assert checked > 30


def test_loopy_propagation_is_near_on_a_loop():
    net, evidence = aw.example_network("asia"), {"dysp": "yes"}
    assert_marginals(net, aw.Inference(net, method="loopy").marginals(evidence), weighted_joint(net, evidence), 0.03)


@pytest.mark.parametrize("method", APPROXIMATE)
def test_two_positive_tests_for_a_rare_disease(method):
    test = aw.table(NO_YES, given="ill", rows={"no": [0.9, 0.1], "yes": [0.1, 0.9]})
    net = aw.build_network({"ill": {"no": 0.99, "yes": 0.01}, "first": test, "second": test})
    answer = aw.Inference(net, method=method).marginals({"first": "yes", "second": "yes"}, variables="ill")
    error = answer.standard_errors["ill"]["yes"] if answer.standard_errors else 1e-9
    assert error < 0.01
    assert answer["ill"]["yes"] == pytest.approx(0.45, abs=4 * error)
    assert (answer.approximate, answer.method, answer.converged) == (True, method, True)
    assert "approximate" in repr(answer)
    assert json.loads(json.dumps(answer)) == answer
    assert (answer.effective_samples is None) == (answer.standard_errors is None) == (method == "loopy")


@pytest.mark.parametrize("method", APPROXIMATE)
def test_four_hundred_unlikely_observations_do_not_underflow(method):
    net = sensors(400)
    answer = aw.Inference(net, method=method, samples=4000).marginals(dict.fromkeys(net.dag.nodes[1:], "yes"))
    assert answer["class"]["yes"] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("method", ["exact", *APPROXIMATE])
def test_impossible_evidence_is_named_before_any_sampling(method):
    engine = aw.Inference(sprinkler(), method=method, samples=10**12)
    with pytest.raises(aw.ImpossibleEvidenceError, match="gives wet=yes, sprinkler=no, rain=no a probability of 0"):
        engine.marginals({"cloudy": "yes", "wet": "yes", "sprinkler": "no", "rain": "no"})


@pytest.mark.parametrize("method", ["exact", *APPROXIMATE])
def test_a_contradiction_round_a_loop_is_found(method):
    checks = {one + other: agreement(one, other) for one, other in itertools.combinations("abc", 2)}
    net = aw.build_network({name: {"no": 0.5, "yes": 0.5} for name in "abc"} | checks)
    with pytest.raises(aw.ImpossibleEvidenceError, match="ab=no, ac=no, bc=no"):
        aw.Inference(net, method=method).marginals(dict.fromkeys(checks, "no"))


def test_gibbs_crosses_walls_of_zeros():
    net = aw.build_network({"a": {"no": 0.8, "yes": 0.2}, "b": {"no": 0.5, "yes": 0.5}, "same": agreement("a", "b")})
    answer = aw.Inference(net, method="gibbs").marginals({"same": "yes"})
    assert answer.converged
    assert answer["b"]["yes"] == pytest.approx(0.2, abs=0.01)


def test_samplers_admit_it_when_the_evidence_defeats_them(caplog):
    roots = {f"r{at}": {"no": 0.6, "yes": 0.4} for at in range(60)}
    checks = {f"c{at}": agreement(f"r{at}", f"r{at + 1}") for at in range(59)}
    net, evidence = aw.build_network(roots | checks), dict.fromkeys(checks, "yes")
    answer = aw.Inference(net, method="gibbs", samples=1000).marginals(evidence)
    assert not answer.converged
    assert "not converged" in repr(answer)
    assert "may be far off" in caplog.text
    with pytest.raises(aw.OptionError, match=r'"c0=yes".* so rare'):
        aw.Inference(net, method="weighting", samples=1000).marginals(evidence)


def test_a_network_too_large_for_exact_inference_is_answered():
    net, evidence = tangle(45)
    answers = [aw.Inference(net, method=method, samples=4000).marginals(evidence) for method in APPROXIMATE]
    assert np.ptp([answer["r0"]["yes"] for answer in answers]) < 0.06


@pytest.mark.parametrize("method", SAMPLERS)
def test_samples_depend_on_the_seed_but_not_on_threads_or_listing(method, monkeypatch):
    def ask(net, threads, seed=0):
        monkeypatch.setenv("ARCWISE_THREADS", threads)
        return aw.Inference(net, method=method, samples=40_000, seed=seed).marginals({"wet": "yes"})

    assert ask(sprinkler(), "1") == ask(aw.Network(sprinkler().nodes[::-1]), "3") != ask(sprinkler(), "1", seed=1)


@pytest.mark.parametrize("options", [{"method": "guess"}, {"samples": 0}, {"samples": 1.5}, {"seed": -1}], ids=str)
def test_bad_options_are_refused(options):
    with pytest.raises(aw.OptionError, match=next(iter(options))):
        aw.Inference(sprinkler(), **options)
