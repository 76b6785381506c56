"""Random networks with continuous variables, and their posteriors by enumeration and dense algebra."""

import itertools
from types import SimpleNamespace

import numpy as np
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import arcwise as aw
from arcwise.inference.sampling import draw_rows
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.nodes import GaussianNode
from tests.networks import full_joint, random_network


def random_mixed(seed, discrete=3, continuous=5, zeros=0.0):
    rng = np.random.default_rng(seed)
    nodes = list(random_network(seed, discrete, states=(2, 3), zeros=zeros).nodes) if discrete else []
    for label in rng.permutation(continuous):
        parents = [nodes[at].variable for at in rng.permutation(len(nodes))[: rng.integers(4)]]
        shape = [len(parent.states) for parent in parents if parent.states]
        slopes = rng.normal(size=[*shape, len(parents) - len(shape)])
        variable = aw.Variable(f"{'ax'[label % 2]}{label}")
        nodes.append(GaussianNode(variable, parents, rng.normal(size=shape), slopes, rng.uniform(0.3, 2, shape)))
    return aw.Network(nodes[at] for at in rng.permutation(len(nodes)))


def sampled_dataset(net, rows, gaps=0.0, seed=0):
    drawn, names = draw_rows(net, rows, seed), tuple(sorted(net.dag.nodes))
    empty = np.random.default_rng(seed).random((len(names), rows)) < gaps
    sizes = np.array([len(net.states(name)) for name in names])
    codes = np.array([drawn[name] if size else np.zeros(rows) for name, size in zip(names, sizes, strict=True)])
    numbers = {at: np.where(empty[at], np.nan, drawn[name]) for at, name in enumerate(names) if not sizes[at]}
    codes = np.where(empty, GAP, codes).astype(np.int16)
    return Dataset(names, tuple(map(net.variable, names)), sizes, codes, names, numbers)


def enumerated(net, evidence):
    """The posterior: `table` over `discrete`, and `means` and `covariances` of `continuous` in each of its cells."""
    discrete = [node.name for node in net.nodes if node.variable.states]
    continuous = [node.name for node in net.nodes if node.variable.continuous]
    table = full_joint(aw.Network(map(net.node, discrete)), evidence.forced) if discrete else np.ones(())
    size = len(continuous)
    seen = [at for at, name in enumerate(continuous) if name in evidence.values]
    values = np.array([evidence.values[continuous[at]] for at in seen])
    counted = [at for at in seen if continuous[at] not in evidence.forced]
    logs, means = np.full(table.shape, -np.inf), np.zeros((*table.shape, size))
    covariances = np.zeros((*table.shape, size, size))
    for cell in itertools.product(*map(range, table.shape)):
        states = dict(zip(discrete, cell, strict=True))
        weight = table[cell] * np.prod([weights[states[name]] for name, weights in evidence.weights.items()])
        if weight == 0 or any(states[name] != state for name, state in evidence.states.items()):
            continue
        mean, covariance = _prior(net, continuous, states, evidence)
        logs[cell] = np.log(weight)
        if counted:
            shown, inner = values[np.isin(seen, counted)], covariance[np.ix_(counted, counted)]
            logs[cell] += multivariate_normal(mean[counted], inner).logpdf(shown)
            gain = covariance[:, counted] @ np.linalg.inv(inner)
            mean, covariance = mean + gain @ (shown - mean[counted]), covariance - gain @ covariance[counted]
        means[cell], covariances[cell] = mean, covariance
    total = logsumexp(logs)
    table = np.exp(logs - total) if total > -np.inf else logs
    weights, flat = table.ravel(), means.reshape(-1, size)
    mean = weights @ flat if total > -np.inf else flat[0]
    spread = covariances.reshape(-1, size, size) + (flat - mean)[:, :, None] * (flat - mean)[:, None, :]
    return SimpleNamespace(
        discrete=discrete,
        continuous=continuous,
        log_probability=total + evidence.log_scale,
        table=table,
        means=means,
        mean=mean,
        covariance=np.tensordot(weights, spread, 1) if total > -np.inf else None,
    )


def _prior(net, names, states, evidence):
    slopes, intercepts, variances = np.zeros((len(names), len(names))), np.zeros(len(names)), np.zeros(len(names))
    for at, node in enumerate(map(net.node, names)):
        case = tuple(states[parent.name] for parent in node.discrete_parents)
        if node.name in evidence.forced:
            intercepts[at] = evidence.values[node.name]
            continue
        intercepts[at], variances[at] = node.intercept[case], node.variance[case]
        slopes[at, [names.index(parent.name) for parent in node.continuous_parents]] = node.slopes[case]
    total = np.linalg.inv(np.eye(len(names)) - slopes)
    return total @ intercepts, total @ np.diag(variances) @ total.T
