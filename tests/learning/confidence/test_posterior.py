"""Exact sums and Markov chains against the enumeration of every DAG."""

import functools
import itertools

import numpy as np
import pytest
from scipy.special import logsumexp

import arcwise as aw
from arcwise.learning.confidence import mcmc
from arcwise.learning.confidence.convergence import BATCHES, agreement
from arcwise.learning.confidence.exact import exact_posterior
from arcwise.learning.confidence.mcmc import sample_posterior
from arcwise.learning.structure.settings import Settings
from arcwise.stats.encoding import encode
from tests.naive_scores import family_score
from tests.networks import random_network

OPPOSED = aw.Knowledge(required=[("v0", "v1")], forbidden=[("v2", "v3")], tiers=[["v3"], ["v0"]], max_parents=2)


@functools.cache
def every_dag(count):
    """(DAGs, child, parent)"""
    pairs = list(itertools.combinations(range(count), 2))
    links = np.array(list(itertools.product(range(3), repeat=len(pairs))))
    graphs = np.zeros((len(links), count, count), np.int64)
    for at, (one, other) in enumerate(pairs):
        graphs[:, one, other], graphs[:, other, one] = links[:, at] == 1, links[:, at] == 2
    return graphs[~np.linalg.matrix_power(graphs, count).any(axis=(1, 2))].astype(bool)


def log_weights(dataset, name, constraints):
    count, graphs = len(dataset.names), every_dag(len(dataset.names))
    sets = [[bit for bit in range(count) if mask >> bit & 1] for mask in range(2**count)]
    local = np.array(
        [[0 if v in some else family_score(dataset, v, some, name) for some in sets] for v in range(count)]
    )
    obeys = ((graphs <= constraints.allowed) & (graphs >= constraints.required)).all(axis=(1, 2))
    obeys &= graphs.sum(axis=2).max(axis=1) <= constraints.max_parents
    return np.where(obeys, local[np.arange(count), graphs @ 2 ** np.arange(count)].sum(axis=1), -np.inf)


def arcs_from(weights, count):
    return np.tensordot(np.exp(weights - logsumexp(weights)), every_dag(count), 1)


def arcs_in(sample):
    count = sample.graphs.shape[1]
    arcs = np.zeros((count, count))
    for (child, parents), times in zip(sample.families, np.bincount(sample.graphs.ravel()), strict=True):
        arcs[child, list(parents)] += times / len(sample.graphs)
    return arcs


def problem(seed, count, rows, knowledge=None):
    dataset = encode(aw.sample(random_network(seed, count), rows, seed=seed))
    return dataset, (knowledge or aw.Knowledge()).constraints(dataset.names)


@pytest.mark.parametrize(
    ("count", "rows", "name", "knowledge"),
    [
        (4, 30, "bdeu", None),
        (5, 1, "bdeu", None),
        (5, 200, "k2", None),
        (5, 50_000, "bic", None),
        (5, 100, "bdeu", OPPOSED),
    ],
)
def test_both_methods_match_the_enumeration_of_all_dags(count, rows, name, knowledge):
    dataset, constraints = problem(rows, count, rows, knowledge)
    expected = arcs_from(log_weights(dataset, name, constraints), count)
    exact = exact_posterior(dataset, constraints, Settings(score=name), 20_000)
    sampled = sample_posterior(dataset, constraints, Settings(score=name), 1000)
    np.testing.assert_allclose(exact.arcs, expected, atol=1e-9)
    np.testing.assert_allclose(arcs_in(exact), expected, atol=0.015)
    np.testing.assert_allclose(sampled.arcs, expected, atol=0.02)
    assert sampled.diagnostics["converged"]
    assert not sampled.arcs[expected == 0].any() or rows > 1000


def test_whole_graphs_are_drawn_as_often_as_they_should_be():
    dataset, constraints = problem(0, 4, 12)
    weights = log_weights(dataset, "k2", constraints)
    place = {graph.tobytes(): at for at, graph in enumerate(every_dag(4))}
    for method in (exact_posterior, sample_posterior):
        sample = method(dataset, constraints, Settings(score="k2"), 16_000)
        rows = np.array([np.isin(range(4), parents) for _, parents in sample.families])
        seen = np.bincount([place[graph.tobytes()] for graph in rows[sample.graphs]], minlength=543)
        expected = np.exp(weights - logsumexp(weights)) * len(sample.graphs)
        assert ((seen - expected) ** 2 / expected).sum() < 1.5 * 543


def test_the_default_prior_gives_each_arc_odds_of_two_over_the_other_variables():
    dataset, constraints = problem(2, 5, 60)
    weights = log_weights(dataset, "bdeu", constraints) + every_dag(5).sum(axis=(1, 2)) * np.log(2 / 4)
    np.testing.assert_allclose(
        exact_posterior(dataset, constraints, Settings(), 1).arcs, arcs_from(weights, 5), atol=1e-9
    )


@pytest.mark.parametrize(("count", "rows"), [(12, 150), (13, 2000)])
def test_chains_match_the_exact_sums_on_more_variables(count, rows):
    dataset, constraints = problem(count, count, rows, aw.Knowledge(max_parents=4))
    exact, sampled = (method(dataset, constraints, Settings(), 1) for method in (exact_posterior, sample_posterior))
    np.testing.assert_allclose(sampled.arcs, exact.arcs, atol=0.05)


def test_chains_over_empty_cells_match_the_sum_over_all_completions():
    dataset, constraints = problem(7, 3, 14)
    cells = [(0, 0), (1, 0), (1, 3), (2, 5), (2, 6)]
    codes, weights = dataset.codes.copy(), []
    for states in itertools.product(*(range(dataset.sizes[variable]) for variable, _ in cells)):
        codes[tuple(np.transpose(cells))] = states
        weights.append(log_weights(dataset.replace(codes=codes.copy()), "bdeu", constraints))
    codes[tuple(np.transpose(cells))] = -1
    sampled = sample_posterior(dataset.replace(codes=codes), constraints, Settings(score="bdeu"), 1)
    np.testing.assert_allclose(sampled.arcs, arcs_from(logsumexp(weights, axis=0), 3), atol=0.04)


def test_threads_do_not_change_the_chains(monkeypatch):
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("ARCWISE_THREADS", threads)
        results.append(sample_posterior(*problem(1, 9, 300), Settings(), 100))
    np.testing.assert_array_equal(results[0].arcs, results[1].arcs)


def test_chains_that_are_stopped_early_say_so(monkeypatch, caplog):
    monkeypatch.setattr(mcmc, "_MOST_STEPS", 1)
    assert not sample_posterior(*problem(1, 6, 30), Settings(), 10).diagnostics["converged"]
    assert "did not agree" in caplog.text


def test_chains_stuck_in_different_places_disagree():
    rng = np.random.default_rng(0)
    mixed = rng.binomial(100, 0.5, (4, BATCHES, 1)) / 100
    stuck = np.repeat([0.0, 0.0, 1.0, 1.0], BATCHES).reshape(4, BATCHES, 1)
    assert agreement(mixed, 4000).r_hat < 1.01
    assert 1000 < agreement(mixed, 4000).effective_samples <= 4000
    assert agreement(stuck, 4000).r_hat > 10
