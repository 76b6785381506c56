import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.runtime.seeds import stream_key
from arcwise.workflows import trials
from tests.networks import random_network, sprinkler

QUICK = {"rows": 200, "methods": "hc", "scores": "bic", "repeats": 3, "fresh_rows": 500}


def run(networks="asia", **options):
    return aw.study(networks, **QUICK | options).drop(columns=["seconds_mean", "seconds_sd"])


@pytest.fixture
def graphs(monkeypatch):
    """Collects the graphs that a study measures, under the true names."""
    found = []

    def compare(dag, truth):
        name = {alias: alias.split()[1] for alias in dag.nodes}
        found.append(aw.DAG(name.values(), [(name[a], name[b]) for a, b in dag.arcs]))
        return aw.compare_graphs(dag, truth)

    monkeypatch.setattr(trials, "compare_graphs", compare)
    return found


def collider(mixed):
    first = {"low": 0.5, "high": 0.5} if mixed else aw.gaussian(mean=0, sd=1)
    parents = {"b": 1.0} if mixed else {"a": 1.0, "b": 1.0}
    return aw.build_network(
        {"a": first, "b": aw.gaussian(mean=1, sd=2), "c": aw.gaussian(mean=0, sd=1, slopes=parents)}
    )


def test_every_combination_gets_a_row():
    summary = run({"one": "asia", "two": sprinkler()}, rows=[50, 100], methods=["hc", "tabu"], scores=["k2", "bic"])
    assert len(summary.drop_duplicates(["network", "rows", "method", "score"])) == len(summary) == 16
    assert summary.notna().all(axis=None)


@pytest.mark.parametrize("seed", range(3))
def test_the_measures_equal_those_of_the_public_calls(seed, graphs):
    net = random_network(seed)
    [row] = run(net, scores="k2", repeats=1, ess=3, seed=seed).itertuples()
    seen = aw.sample(net, 200, seed=stream_key(seed, "study", 200, 0))
    fresh = aw.sample(net, 500, seed=stream_key(seed, "fresh rows"))
    [dag] = graphs
    assert (row.shd_mean, row.f1_mean) == (aw.shd(dag, net), aw.compare_graphs(dag, net).f1)
    assert row.bde_mean == pytest.approx(aw.score(dag, fresh, "bdeu", ess=3))
    chances = [
        node.probabilities[tuple(fresh[each.name].cat.codes for each in (*node.parents, node.variable))]
        for node in aw.fit(dag, seen, ess=3).nodes
    ]
    assert row.loglik_mean == pytest.approx(np.log(chances).sum())


def test_a_row_depends_on_neither_threads_nor_its_company(monkeypatch):
    monkeypatch.setenv("ARCWISE_THREADS", "1")
    alone = run(repeats=8)
    monkeypatch.setenv("ARCWISE_THREADS", "3")
    monkeypatch.setattr("arcwise.workflows.study._THREADED_SECONDS", -1.0)
    among = run([sprinkler(), "asia"], rows=[50, 200], methods=["tabu", "hc"], scores=["k2", "bic"], repeats=8)
    pd.testing.assert_frame_equal(among.tail(1).reset_index(drop=True), alone)
    assert not run(repeats=8, seed=1).equals(alone)


def test_a_score_can_carry_its_sample_size():
    both = run(scores=["bdeu", "bdeu(ess=10)"]).set_index("score")["shd_mean"]
    assert both["bdeu(ess=10)"] == run(scores="bdeu", ess=10)["shd_mean"].item() != both["bdeu"]


def test_methods_that_need_no_score_run_once():
    summary = run(methods=["auto", "pc", "hc"], scores=["k2", "bic"])
    assert summary["score"].tolist() == ["auto", "none", "k2", "bic"]


def test_ties_do_not_follow_the_networks_own_names(graphs):
    pair = aw.DAG(["cloudy", "rain"], [("cloudy", "rain")])
    net = aw.fit(pair, aw.sample(sprinkler(), 1_000))
    run(net, repeats=60)
    assert 18 < graphs.count(pair) < 42


def test_asia_at_100_rows_matches_bnlearn():
    summary = run(rows=100, scores=["k2", "bdeu(ess=10)", "bdeu", "aic", "bic"], repeats=100)
    assert summary["shd_mean"].tolist() == pytest.approx([7.8, 13.6, 8.0, 8.2, 7.0], abs=1.3)


@pytest.mark.parametrize("mixed", [False, True])
def test_continuous_networks_are_recovered_and_predicted(mixed):
    [row] = run(collider(mixed), rows=2_000, methods="auto", fresh_rows=4_000).itertuples()
    normal = 0.5 * np.log(2 * np.pi * np.e)
    entropy = (np.log(2) if mixed else normal) + 2 * normal + np.log(2)
    assert row.shd_mean < 1
    assert row.loglik_mean / 4_000 == pytest.approx(-entropy, rel=0.02)
    assert np.isnan(row.bde_mean) == mixed


def test_a_learner_that_does_not_suit_a_network_is_named_with_it():
    with pytest.raises(aw.ArcwiseError, match=r'^mixed: The method "pc" failed.*"a"'):
        run({"mixed": collider(mixed=True)}, methods="pc")


def test_files_of_one_name_are_told_apart(tmp_path):
    paths = [tmp_path / name for name in ("net.bif", "net.json", "other.bif.gz")]
    for path in paths:
        aw.write_network(sprinkler(), path)
    assert run(paths)["network"].tolist() == [str(paths[0]), str(paths[1]), "other"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rows": [100, 0]}, "rows must be"),
        ({"rows": []}, "at least one"),
        ({"rows": 10**12}, "limit"),
        ({"repeats": 0}, "repeats must be"),
        ({"methods": "hill"}, '"hill"'),
        ({"methods": "auto", "scores": "bix"}, '"bix"'),
        ({"scores": "bic(ess=10)"}, "take an option"),
        ({"scores": "bdeu(size=10)"}, "take an option"),
        ({"scores": "bdeu(ess=0)"}, "ess must be"),
        ({"networks": "missing.bif"}, "missing.bif"),
        ({"networks": 3}, "path"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(aw.ArcwiseError, match=message):
        run(**options)
