"""Answers by the full joint table, and random questions to put to it."""

import numpy as np

import arcwise as aw
from tests.networks import NO_YES, full_joint


def weighted_joint(net, evidence, do=None):
    """The joint table times the evidence, not normalised."""
    joint = full_joint(net, do or ())
    for name, value in {**evidence, **(do or {})}.items():
        states = net.states(name)
        chosen = [value] if isinstance(value, str) else value
        weights = [chosen[state] if isinstance(chosen, dict) else state in chosen for state in states]
        joint = joint * np.reshape(weights, [-1 if other == name else 1 for other in net.dag.nodes])
    return joint


def summed_to(net, joint, names):
    return np.einsum(joint, range(joint.ndim), [net.dag.nodes.index(name) for name in names])


def assert_marginals(net, answer, joint, tolerance=1e-10):
    for name, posterior in answer.items():
        assert tuple(posterior) == net.states(name)
        expected = summed_to(net, joint, [name]) / joint.sum()
        np.testing.assert_allclose(list(posterior.values()), expected, atol=tolerance, rtol=0)


def random_question(net, rng):
    """Evidence of every kind, and an intervention."""
    evidence, do = {}, {}
    for name in net.dag.nodes:
        states, kind = net.states(name), rng.integers(12)
        if kind < 3:
            (evidence if kind else do)[name] = str(rng.choice(states))
        elif kind == 3:
            evidence[name] = set(map(str, rng.choice(states, 2)))
        elif kind == 4:
            evidence[name] = {state: rng.uniform(0.1, 3) for state in states}
    return evidence, do


def sensors(count, prior=(0.5, 0.5), rates=(0.01, 0.02)):
    """A class with children, of which every second one has its likelihoods the other way round."""
    nodes = {"class": dict(zip(NO_YES, prior, strict=True))}
    for at in range(count):
        rows = {state: [1 - rate, rate] for state, rate in zip(NO_YES, rates[:: (-1) ** at], strict=True)}
        nodes[f"x{at:04}"] = aw.table(NO_YES, given="class", rows=rows)
    return aw.build_network(nodes)


def tangle(size):
    """Roots with a child for every pair of them: observing the children joins all roots in one clique."""
    nodes = {f"r{at}": {"no": 0.5, "yes": 0.5} for at in range(size)}
    for one in range(size):
        for other in range(one):
            rows = {("yes", "yes"): [0.49, 0.51]}
            nodes[f"c{one}_{other}"] = aw.table(NO_YES, given=[f"r{one}", f"r{other}"], rows=rows, default=[0.5, 0.5])
    return aw.build_network(nodes), {name: "yes" for name in nodes if name.startswith("c")}
