import itertools
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.model.arc_lists import ancestor_shares, undecided_arcs
from arcwise.model.ensemble import ArcLists
from arcwise.model.equivalence import reversible_arcs

PAIR = pd.DataFrame({"a": list("x" * 30 + "y" * 30), "b": list("u" * 25 + "v" * 30 + "u" * 5)})


@pytest.fixture(scope="module")
def asia():
    return aw.example("asia")[:400]


@pytest.mark.parametrize("method", ["exact", "bootstrap"])
def test_two_correlated_columns_share_the_directions(method):
    result = aw.confidence(PAIR, method=method)
    assert result.arcs["direction"].tolist() == pytest.approx([0.5, 0.5])
    assert result.ancestors["probability"].tolist() == pytest.approx([0.5, 0.5], abs=0.05)
    assert result.compelled.empty
    assert len(result.consensus().undecided) == 1
    assert result.graphs()["probability"][0] > 0.95
    with pytest.raises(aw.ArcwiseError, match="direction"):
        result.marginals(do={"a": "x"})


def test_the_bootstrap_obeys_knowledge_and_ignores_threads_and_column_order(asia, monkeypatch):
    knowledge = aw.Knowledge(forbidden=[("smoke", "bronc")], required=[("xray", "smoke")])
    result = aw.confidence(asia, replicates=20, knowledge=knowledge)
    arcs = result.arcs.set_index(["parent", "child"])["probability"]
    assert ("smoke", "bronc") not in arcs
    assert arcs["xray", "smoke"] == 1
    assert ("xray", "smoke") in result.consensus().arcs
    monkeypatch.setenv("ARCWISE_THREADS", "1")
    assert aw.confidence(asia.iloc[:, ::-1], replicates=20, knowledge=knowledge).arcs.equals(result.arcs)


def test_the_kernels_agree_with_single_graphs():
    rng, names = np.random.default_rng(0), "abcdefg"
    for _ in range(300):
        order, settled = rng.permutation(7), rng.random((7, 7)) < 0.1
        children, parents = np.nonzero(np.tril(rng.random((7, 7)) < rng.random(), -1)[order][:, order])
        lists = ArcLists(np.array([0, len(parents)]), parents.astype(np.int16), children.astype(np.int16))
        dag = aw.DAG(names, [(names[a], names[b]) for a, b in zip(parents, children, strict=True)])
        known = {(names[a], names[b]) for b, a in np.argwhere(settled)}
        found = [dag.arcs[at] for at in np.flatnonzero(undecided_arcs(lists, settled))]
        assert found == reversible_arcs(dag, known.__contains__)
        assert ancestor_shares(lists, 7).tolist() == [[a in dag.ancestors(b) for a in names] for b in names]


def test_one_graph_gives_the_beta_posterior():
    result = aw.confidence(PAIR, knowledge=aw.Knowledge(required=[("a", "b")]))
    answer = result.marginals({"a": "x"})
    assert answer["b"]["u"] == pytest.approx(25.25 / 30.5)
    draws = np.random.default_rng(0).beta(25.25, 5.25, 100_000)
    assert answer.intervals["b"]["u"] == pytest.approx(np.quantile(draws, [0.025, 0.975]), abs=0.03)


def test_a_prior_network_adds_its_rows_to_the_tables():
    prior = aw.fit(aw.DAG("ab"), PAIR)
    result = aw.confidence(PAIR, knowledge=aw.Knowledge(required=[("a", "b")], network=prior, virtual_rows=40))
    assert result.marginals({"a": "x"})["b"]["u"] == pytest.approx(35.25 / 50.5)


def test_a_regression_has_the_textbook_interval():
    x, noise = np.random.default_rng(0).normal(size=(2, 100))
    rows, knowledge = pd.DataFrame({"x": x, "y": 2 * x + noise}), aw.Knowledge(required=[("x", "y")])
    low, high = (
        aw.confidence(rows, continuous="gaussian", knowledge=knowledge).marginals({"x": 1}).intervals["y"]["mean"]
    )
    assert high - low == pytest.approx(2 * 1.98 * noise.std() * np.sqrt(2 / 100), rel=0.2)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_saved_result_answers_as_before(asia, tmp_path, gaps):
    rows = asia[["smoke", "lung", "bronc", "dysp"]]
    result = aw.confidence(rows.mask(np.random.default_rng(0).random(rows.shape) < gaps), replicates=10)
    aw.write_confidence(result, tmp_path / "r.json.gz")
    again, evidence = aw.read_confidence(tmp_path / "r.json.gz"), rows.drop(columns="lung").iloc[0].to_dict()
    assert again.arcs.equals(result.arcs)
    assert again.consensus() == result.consensus()
    assert again.blanket_graphs("lung").equals(result.blanket_graphs("lung"))
    answer = result.marginals(evidence)
    assert again.predict_proba(rows[:1], "lung")["yes"].item() == pytest.approx(answer["lung"]["yes"])
    bounds = again.predict_intervals(rows[:1], "lung").xs("yes", axis=1, level=1).iloc[0].tolist()
    assert bounds == pytest.approx(answer.intervals["lung"]["yes"])


def test_the_first_format_still_opens_and_damage_is_refused(tmp_path):
    stored = Path(__file__).with_name("confidence_format_1.json.gz")
    assert aw.read_confidence(stored).markov_blanket("a")["b"] == 1
    (tmp_path / "cut.json").write_text('{"format": "arcwise-confidence", "version": 1}')
    with pytest.raises(aw.FileError, match="damaged"):
        aw.read_confidence(tmp_path / "cut.json")


@pytest.mark.parametrize("options", [{"method": "exact", "replicates": 5}, {"replicate": 5}, {"alpha": 0.1}])
def test_a_stray_option_is_refused(options):
    with pytest.raises(aw.OptionError):
        aw.confidence(PAIR, **options)


def test_the_command_saves_and_reopens(command):
    PAIR.to_csv("pair.csv", index=False)
    assert (
        "blanket of a" in command("confidence", "pair.csv", "--target", "a", "-o", "r.json", "--network", "n.bif").out
    )
    assert json.loads(command("confidence", "r.json", "--json").out)["arcs"] == aw.confidence(PAIR).arcs.to_dict(
        "records"
    )
    assert len(aw.read_network("n.bif").dag.arcs) == 1


@pytest.mark.parametrize("method", ["exact", "mcmc"])
def test_an_averaged_answer_is_the_posterior_predictive_over_all_graphs(method):
    rows = aw.example("asia", rows=40, seed=3)[["smoke", "bronc", "dysp"]]
    pairs = list(itertools.permutations(rows.columns, 2))
    joint = np.zeros(2)
    for chosen in itertools.product([False, True], repeat=len(pairs)):
        try:
            dag = aw.DAG(rows.columns, itertools.compress(pairs, chosen))
        except aw.ModelError:
            continue
        engine = aw.Inference(aw.fit(dag, rows))
        chances = [engine.probability({"smoke": "yes", "dysp": state}) for state in ("yes", "no")]
        joint += np.exp(aw.score(dag, rows, "bdeu")) * np.array(chances)
    answer = aw.confidence(rows, method=method, score="bdeu").marginals({"smoke": "yes"})
    assert answer["dysp"]["yes"] == pytest.approx(joint[0] / joint.sum(), abs=0.01)


def test_the_bootstrap_draws_cases_when_weights_count_them():
    counted = PAIR.value_counts().rename("cases").reset_index()
    counted["cases"] = [7, 7, 3, 3]
    repeated = counted.loc[counted.index.repeat(counted["cases"]), ["a", "b"]]
    options = {"replicates": 1000, "score": "bic"}
    found = aw.confidence(counted, weights="cases", **options).arcs["adjacency"][0]
    assert 0.2 < found < 0.8
    assert found == pytest.approx(aw.confidence(repeated, **options).arcs["adjacency"][0], abs=0.07)


def test_query_and_predict_average_over_a_saved_result(command, asia):
    result = aw.confidence(asia)
    aw.write_confidence(result, "result.json")
    aw.write_table(asia[:5], "rows.csv")
    answer = json.loads(command("query", "result.json", "lung", "--given", "smoke=yes", "--json").out)
    assert answer["lung"] == pytest.approx(result.marginals({"smoke": "yes"})["lung"])
    predicted = json.loads(command("predict", "result.json", "rows.csv", "--target", "lung", "--json").out)
    expected = result.predict_proba(asia[:5], "lung")["yes"].tolist()
    assert [row["P(lung=yes)"] for row in predicted] == pytest.approx(expected)
