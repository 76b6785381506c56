import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import arcwise as aw
from arcwise.inference import exact
from arcwise.model.nodes import DiscreteNode
from arcwise.runtime.limits import MAX_STATES
from tests.inference.enumeration import assert_marginals, random_question, sensors, summed_to, tangle, weighted_joint
from tests.networks import random_network

SHAPES = {
    "plain": {},
    "zeros": {"zeros": 0.5, "size": 7},
    "single states": {"states": (1, 3), "size": 8},
    "many blocks": {"states": (5, 9), "most_parents": 9, "size": 6},
    "many blocks with zeros": {"states": (5, 9), "most_parents": 5, "size": 5, "zeros": 0.85},
}


@pytest.fixture(params=["usual", "narrowed", "split", "stepwise", "logarithmic"])
def path(request, monkeypatch):
    """Sends small networks down the paths that large ones take."""
    if request.param in ("narrowed", "split"):
        monkeypatch.setattr(exact, "_WORK_PER_ORDER", -(10**9))
        monkeypatch.setattr(exact, "_MOST_ORDERS", 4)
    if request.param == "split":
        monkeypatch.setattr(exact, "_SPLIT_ABOVE", 0)
        monkeypatch.setattr(exact, "_MOST_ORDERS", 1)
    if request.param == "stepwise":
        monkeypatch.setattr(exact, "_INTERRUPTIBLE_ABOVE", 0)
    if request.param == "logarithmic":
        run = exact.Solver.run_once
        monkeypatch.setattr(exact.Solver, "run_once", lambda *given: run(*given) if given[-1].logarithmic else math.nan)


def check_every_question(net, engine, evidence, do, names):
    joint = weighted_joint(net, evidence, do)
    assert engine.probability(evidence, do) == pytest.approx(joint.sum(), rel=1e-9, abs=0)
    if not joint.any():
        with pytest.raises(aw.ImpossibleEvidenceError):
            engine.marginals(evidence, do)
        for ask in (engine.joint, engine.most_probable):
            with pytest.raises(aw.ImpossibleEvidenceError):
                ask(names, evidence, do)
        return
    assert_marginals(net, engine.marginals(evidence, do), joint)
    assert_marginals(net, engine.marginals(evidence, do, variables=names), joint)
    np.testing.assert_allclose(
        engine.joint(names, evidence, do), summed_to(net, joint, names).ravel() / joint.sum(), atol=1e-12
    )
    for some in (names, None):
        best = engine.most_probable(some, evidence, do)
        table = summed_to(net, joint, some or net.dag.nodes) / joint.sum()
        assert table[tuple(net.states(name).index(state) for name, state in best.items())] == pytest.approx(table.max())
        assert best.probability == pytest.approx(table.max())


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.usefixtures("path")
def test_every_question_agrees_with_the_full_joint_table(shape):
    for seed in range(5):
        net, rng = random_network(seed, **SHAPES[shape]), np.random.default_rng(seed)
        engine = aw.Inference(net)
        for evidence, do in [({}, {}), *(random_question(net, rng) for _ in range(3))]:
            names = list(map(str, rng.permutation(net.dag.nodes)[: rng.integers(1, 4)]))
            check_every_question(net, engine, evidence, do, names)


@pytest.mark.usefixtures("path")
def test_a_variable_may_have_so_many_states_that_it_fills_a_block_alone():
    rng = np.random.default_rng(0)
    a, b, c = (aw.Variable(name, range(size)) for name, size in zip("abc", (3, MAX_STATES, 2), strict=True))
    families = [(a, []), (b, [a]), (c, [b, a])]
    net = aw.Network(
        DiscreteNode(child, parents, rng.dirichlet(np.ones(len(child.states)), [len(p.states) for p in parents]))
        for child, parents in families
    )
    check_every_question(net, aw.Inference(net), {"c": "1"}, {}, ["b"])


def test_four_hundred_unlikely_observations_do_not_underflow():
    net = sensors(400)
    engine, evidence = aw.Inference(net), dict.fromkeys(net.dag.nodes[1:], "yes")
    assert engine.marginals(evidence)["class"]["yes"] == pytest.approx(0.5)
    assert engine.log_probability(evidence) == pytest.approx(200 * math.log(0.01 * 0.02))
    assert engine.most_probable(None, evidence).probability == pytest.approx(0.5)
    assert engine.joint("class", evidence)["yes"] == pytest.approx(0.5)


def test_one_engine_serves_many_threads_at_once():
    net, rng = random_network(3, 7, states=(4, 7), most_parents=4), np.random.default_rng(0)
    questions = [random_question(net, rng) for _ in range(40)]
    expected = [aw.Inference(net).marginals(*question) for question in questions]
    engine = aw.Inference(net)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda question: engine.marginals(*question), questions * 10)) == expected * 10


def test_a_clique_past_the_limit_is_refused_with_the_ways_out():
    net, evidence = tangle(45)
    with pytest.raises(aw.TooLargeError, match=r'clique over "r.*"weighting".*"gibbs".*"loopy"'):
        aw.Inference(net).marginals(evidence)
    with pytest.raises(aw.TooLargeError, match="clique"):
        aw.Inference(net).most_probable(evidence=evidence)
    with pytest.raises(aw.TooLargeError, match="joint table"):
        aw.Inference(net).joint(net.dag.nodes[:30])


def test_a_network_too_tangled_for_one_tree_is_answered_in_parts():
    net, _ = tangle(34)
    assert aw.Inference(net).marginals()["c9_2"]["yes"] == pytest.approx(0.5025)


@pytest.mark.parametrize("name", ["alarm", "hailfinder", "water"])
def test_classic_networks_agree_with_pyagrum(shared_data, name):
    gum = pytest.importorskip("pyagrum")
    file = shared_data / "networks" / f"{name}.bif"
    net, theirs = aw.read_network(file), gum.LazyPropagation(gum.loadBN(str(file)))
    evidence = aw.sample(net, 1).iloc[0, ::5].to_dict()
    theirs.setEvidence({name: net.states(name).index(state) for name, state in evidence.items()})
    for variable, posterior in aw.Inference(net).marginals(evidence).items():
        np.testing.assert_allclose(list(posterior.values()), theirs.posterior(variable).tolist(), atol=1e-5)
