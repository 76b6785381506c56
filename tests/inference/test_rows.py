import math

import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.inference import row_solver
from arcwise.inference.factors import flatten
from arcwise.inference.row_solver import RowSolver
from arcwise.inference.rows import RowEngine
from arcwise.stats.matching import encode_for
from tests.networks import NO_YES, full_joint, random_network, sprinkler


@pytest.fixture(params=["light", "heavy"])
def route(request, monkeypatch):
    """Sends every row through the compiled loop, or through the way out for heavy rows."""

    def leave_undone(factors, question, domains, tree, space, job, batch, first, stop):
        batch.log_probabilities[first:stop] = math.nan
        return stop

    if request.param == "heavy":
        monkeypatch.setattr(row_solver, "solve_rows", leave_undone)


def any_rows(net, count, seed):
    """Rows that pay no heed to the network, so that some are impossible."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.choice(net.states(name), count) for name in net.dag.nodes})
    return frame.mask(rng.random(frame.shape) < rng.random((count, 1)))


def joint_with(net, row):
    joint = full_joint(net)
    for axis, name in enumerate(net.dag.nodes):
        if pd.notna(row.get(name)):
            np.moveaxis(joint, axis, 0)[np.array(net.states(name)) != row[name]] = 0
    return joint


def solver_of(net):
    return RowSolver(flatten([net.node(name) for name in net.dag.order]), net.dag.order)


@pytest.mark.parametrize("seed", range(6))
def test_posteriors_and_likelihoods_agree_with_the_full_joint(seed, route):
    net = random_network(seed, states=(1, 4), zeros=0.3 * (seed % 2))
    rows, engine = any_rows(net, 25, seed), RowEngine(net)
    target = net.dag.nodes[0]
    found, likelihoods = engine.predict_proba(rows, target), engine.log_likelihood(rows)
    for at, row in rows.iterrows():
        joint = joint_with(net, row.drop(target))
        with np.errstate(invalid="ignore"):
            np.testing.assert_allclose(found.loc[at], joint.reshape(len(joint), -1).sum(1) / joint.sum(), atol=1e-12)
        assert math.exp(likelihoods[at]) == pytest.approx(joint_with(net, row).sum(), abs=1e-14)


@pytest.mark.parametrize("seed", range(4))
def test_most_probable_gaps_reach_the_joint_maximum(seed, route):
    net = random_network(seed, zeros=0.3)
    rows = aw.sample(net, 20, seed=seed).mask(np.random.default_rng(seed).random((20, 6)) < 0.6)
    engine = RowEngine(net)
    best = engine.most_probable(encode_for(engine.variables, rows))
    expected = [joint_with(net, row).max() for _, row in rows.iterrows()]
    np.testing.assert_allclose(np.exp(engine.row_log_likelihoods(best)), expected)


@pytest.mark.parametrize("seed", range(3))
def test_draws_follow_the_posterior(seed, route):
    net = random_network(seed, 5, states=(2, 3), zeros=0.2)
    rows = aw.sample(net, 3, seed=seed).mask(np.random.default_rng(seed).random((3, 5)) < 0.6)
    engine = RowEngine(net)
    drawn = engine.complete(encode_for(engine.variables, rows), 20_000, seed)
    assert drawn.cases == 3
    for at, row in rows.iterrows():
        joint = joint_with(net, row)
        seen = np.zeros_like(joint)
        np.add.at(seen, tuple(drawn.codes[drawn.number_of[name], at::3] for name in net.dag.nodes), 1)
        np.testing.assert_allclose(seen / 20_000, joint / joint.sum(), atol=0.015)
        assert not seen[joint == 0].any()


@pytest.mark.parametrize("route", ["heavy"], indirect=True)
def test_gibbs_draws_follow_the_posterior(route):
    net = random_network(1, 4, states=(2, 2))
    rows = pd.DataFrame({net.dag.order[-1]: ["s0"]})
    engine, joint = RowEngine(net), joint_with(net, rows.loc[0])
    drawn = engine.complete(encode_for(engine.variables, rows), 10_000, exact=False)
    seen = np.zeros_like(joint)
    np.add.at(seen, tuple(drawn.codes[drawn.number_of[name]] for name in net.dag.nodes), 1)
    np.testing.assert_allclose(seen / 10_000, joint / joint.sum(), atol=0.03)


def test_expected_counts_are_weighted_family_posteriors(route):
    net = random_network(3)
    rows, weights = any_rows(net, 15, 3), np.linspace(0.5, 2, 15)
    counts, _ = solver_of(net).expected_counts(encode_for(RowEngine(net).variables, rows, weights=weights))
    expected = []
    for name in net.dag.order:
        family = [net.dag.nodes.index(member) for member in (*net.dag.parents(name), name)]
        informative = rows[rows[[name, *net.dag.descendants(name)]].notna().any(axis=1)]
        joints = ((weights[at], joint_with(net, row)) for at, row in informative.iterrows())
        expected.append(sum(w * np.einsum(joint, range(6), family) / joint.sum() for w, joint in joints).ravel())
    np.testing.assert_allclose(counts, np.concatenate(expected))


def test_an_impossible_row_gets_nan_and_a_notice(caplog):
    rows = pd.DataFrame({"wet": "yes", "sprinkler": "no", "rain": ["yes", "no"]}, index=["a", "b"])
    engine = RowEngine(sprinkler())
    found = engine.predict_proba(rows, "cloudy")
    assert found.notna().all(axis=1).to_dict() == {"a": True, "b": False}
    assert "row 2" in caplog.text
    assert engine.log_likelihood(rows)["b"] == -math.inf
    with pytest.raises(aw.ImpossibleEvidenceError, match="row 2"):
        engine.most_probable(encode_for(engine.variables, rows))


def test_hundreds_of_observed_children_do_not_underflow():
    tables = [{"no": [0.99, 0.01], "yes": [0.98, 0.02]}, {"no": [0.98, 0.02], "yes": [0.99, 0.01]}]
    children = {f"c{at}": aw.table(NO_YES, given="class", rows=tables[at % 2]) for at in range(400)}
    engine = RowEngine(aw.build_network({"class": {"no": 0.5, "yes": 0.5}, **children}))
    rows = pd.DataFrame({name: ["yes"] for name in children})
    np.testing.assert_allclose(engine.predict_proba(rows, "class"), [[0.5, 0.5]])
    drawn = engine.complete(encode_for(engine.variables, rows), 2_000)
    assert drawn.codes[drawn.number_of["class"]].mean() == pytest.approx(0.5, abs=0.05)


def test_results_do_not_depend_on_threads_or_column_order(monkeypatch):
    net = random_network(5, 8)
    rows, engine, results = any_rows(net, 3_000, 5), RowEngine(net), []
    for threads, frame in (("1", rows), ("3", rows.iloc[:, ::-1])):
        monkeypatch.setenv("ARCWISE_THREADS", threads)
        dataset = encode_for(engine.variables, frame)
        results.append((engine.complete(dataset, 2, 7).codes, solver_of(net).expected_counts(dataset)[0]))
    for one, other in zip(*results, strict=True):
        np.testing.assert_array_equal(one, other)


def test_a_table_without_rows_gives_no_predictions():
    assert RowEngine(sprinkler()).predict_proba(pd.DataFrame({"rain": []}), "wet").shape == (0, 2)


def test_rows_encoded_for_another_network_are_refused():
    other = RowEngine(random_network(0))
    with pytest.raises(aw.DataError, match="not encoded"):
        RowEngine(sprinkler()).complete(encode_for(other.variables, any_rows(random_network(0), 3, 0)))
