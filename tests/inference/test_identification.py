import itertools

import numpy as np
import pytest

import arcwise as aw
from arcwise.model.equivalence import reversible_arcs
from arcwise.model.nodes import DiscreteNode
from tests.inference.enumeration import summed_to, weighted_joint
from tests.networks import full_joint, random_network


def members_of_class(net):
    """Every network with the same joint distribution whose graph turns only undecided arcs."""
    joint, dag, loose = full_joint(net), net.dag, sorted(net.dag.undecided)
    for turns in itertools.product([1, -1], repeat=len(loose)):
        arcs = [*(set(dag.arcs) - set(loose)), *(arc[::turn] for arc, turn in zip(loose, turns, strict=True))]
        try:
            other = aw.DAG(dag.nodes, arcs)
        except aw.ModelError:
            continue
        if aw.v_structures(other) == aw.v_structures(dag):
            tables = {name: summed_to(net, joint, [*other.parents(name), name]) for name in dag.nodes}
            yield aw.Network(
                DiscreteNode(
                    net.variable(name), list(map(net.variable, other.parents(name))), table / table.sum(-1)[..., None]
                )
                for name, table in tables.items()
            )


def partly_known(seed, rng):
    drawn = random_network(seed, 5 + seed % 2, states=(2, 2), most_parents=2 + seed % 3)
    # Rows well away from 0 and 1 keep every real dependence visible in floating point.
    nodes = [DiscreteNode(node.variable, node.parents, 0.05 + 0.9 * node.probabilities) for node in drawn.nodes]
    known = {arc for arc in drawn.dag.arcs if rng.random() < 0.2}
    return aw.Network(nodes, undecided=reversible_arcs(drawn.dag, known.__contains__))


def check_against_the_class(seed):
    """Give the numbers of answers and refusals."""
    rng, tally = np.random.default_rng(seed), [0, 0]
    net = partly_known(seed, rng)
    if not 0 < len(net.dag.undecided) <= 8:
        return tally
    members, engine = list(members_of_class(net)), aw.Inference(net)
    for _ in range(20):
        names = iter(map(str, rng.permutation(net.dag.nodes)))
        do, asked = (dict.fromkeys(itertools.islice(names, rng.integers(1, 3)), "s0") for _ in range(2))
        soft = {"s0": 0.2, "s1": 0.9}
        evidence = {name: soft if rng.random() < 0.2 else "s1" for name in itertools.islice(names, rng.integers(4))}
        tables = np.array([summed_to(net, weighted_joint(each, evidence, do), asked).ravel() for each in members])
        tables /= tables.sum(axis=1, keepdims=True)
        differs = bool(np.ptp(tables, axis=0).max() > 1e-13)
        tally[differs] += 1
        if differs:
            with pytest.raises(aw.ModelError, match="direction open"):
                engine.joint(list(asked), evidence, do)
        else:
            np.testing.assert_allclose(engine.joint(list(asked), evidence, do), tables[0])
    return tally


def test_an_effect_is_refused_exactly_when_the_graphs_of_the_class_disagree():
    assert np.sum([check_against_the_class(seed) for seed in range(50)], axis=0).min() > 100


def test_two_correlated_columns_make_no_causal_claim_until_knowledge_does():
    rows = aw.example("asia")[["smoke", "bronc"]]
    engine = aw.Inference(aw.learn(rows))
    for cause, effect in itertools.permutations(rows.columns):
        with pytest.raises(aw.ModelError, match=f"setting {cause} on .{effect}.*leave that arc's direction open.*Know"):
            engine.marginals(do={cause: "yes"})
        with pytest.raises(aw.ModelError, match="direction open"):
            engine.probability({effect: "yes"}, {cause: "yes"})
        with pytest.raises(aw.ModelError, match="direction open"):
            engine.most_probable(do={cause: "yes"})
    settled = aw.Inference(aw.learn(rows, knowledge=aw.Knowledge(required=[("smoke", "bronc")])))
    assert settled.marginals(do={"smoke": "yes"}) == settled.marginals({"smoke": "yes"})


def test_a_refusal_names_the_effects_that_can_be_asked_for():
    asia = aw.example_network("asia")
    engine = aw.Inference(aw.Network(asia.nodes, undecided=reversible_arcs(asia.dag)))
    with pytest.raises(aw.ModelError, match=r'The effects on .*"xray".* can be asked'):
        engine.marginals({"either": "no", "tub": "no", "lung": "no"}, {"bronc": "yes"})
    assert engine.marginals(do={"either": "yes"}) == aw.Inference(asia).marginals(do={"either": "yes"})


def test_continuous_networks_are_checked_too():
    net = aw.build_network({"x": aw.gaussian(sd=1), "y": aw.gaussian(sd=1, slopes={"x": 2})})
    with pytest.raises(aw.ModelError, match="direction open"):
        aw.Inference(aw.Network(net.nodes, undecided=[("x", "y")])).marginals(do={"x": 1})
