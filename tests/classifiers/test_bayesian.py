import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import log_loss, mutual_info_score

import arcwise as aw
from arcwise.classifiers import bayes_ensemble
from arcwise.classifiers.aode import AODE
from arcwise.classifiers.bayes_ensemble import BayesEnsemble
from arcwise.classifiers.bayes_net import BayesNet
from arcwise.classifiers.conditionals import count_cells, lay_out, log_tables
from arcwise.classifiers.kdb import KDependence
from arcwise.classifiers.naive_bayes import NaiveBayes
from arcwise.classifiers.tan import TAN
from arcwise.runtime.errors import OptionError, TooLargeError, UnknownNameError

MODELS = [NaiveBayes, TAN, KDependence, AODE, BayesNet, BayesEnsemble]


def weather(shared_data, kind):
    table = aw.read_table(shared_data / f"tables/weka/weather.{kind}.arff")
    return table.drop(columns="play"), table["play"]


def noisy_copies(count=3, rows=400):
    random = np.random.default_rng(0)
    truth = random.random(rows) < 0.5
    copies = {name: np.where(truth ^ (random.random(rows) < 0.15), "on", "off") for name in "abcde"[:count]}
    return pd.DataFrame(copies), pd.Series(np.where(truth, "yes", "no"), name="y")


def mixed_rows(rows=150):
    random = np.random.default_rng(1)
    table, classes = noisy_copies(2, rows)
    table = table.assign(u=random.normal(size=rows) + 2 * (classes == "yes"), v=random.exponential(size=rows))
    return table.mask(random.random(table.shape) < 0.1), classes


def test_naive_bayes_gives_the_textbook_posterior(shared_data):
    day = pd.DataFrame([{"outlook": "sunny", "temperature": "cool", "humidity": "high", "windy": "TRUE"}])
    model = NaiveBayes(smoothing=0).fit(*weather(shared_data, "nominal"))
    assert model.predict_proba(day)[0, list(model.classes_).index("no")] == pytest.approx(0.7954, abs=5e-5)


def test_naive_bayes_gives_the_textbook_densities(shared_data):
    model = aw.train(shared_data / "tables/weka/weather.numeric.arff", "play", model="naive-bayes")
    _, means, spreads = model.curves_["gaussian"]
    yes = list(model.classes_).index("yes")
    assert stats.norm.pdf([90, 66], means[:, yes], spreads[:, yes]) == pytest.approx([0.0221, 0.0340], abs=5e-5)


def test_a_table_with_two_parents_gives_the_textbook_probability(shared_data):
    rows, play = weather(shared_data, "nominal")
    humidity, temperature = rows["humidity"] == "normal", rows["temperature"].map({"cool": 0, "mild": 1, "hot": 2})
    layout, codes = lay_out(np.array([2, 3]), np.array([[1], [-1]])), np.array([humidity, temperature], np.int16)
    counts = count_cells(layout, codes, (play == "yes").to_numpy(int), np.ones(14), 2)
    table = np.exp(log_tables(layout, counts, 0.5, 0)[slice(*layout.starts[0, 1:])]).reshape(3, 2, 2)
    assert table[0, 1, 1] == pytest.approx(0.875)


def test_naive_bayes_mixes_curves_and_counts():
    table, classes = mixed_rows()
    model = NaiveBayes(numbers={"v": "laplace"}).fit(table, classes)
    joint = []
    for label in model.classes_:
        own = table[classes == label]
        median = own["v"].quantile(0.5, interpolation="lower")
        factors = [table[name].map((own[name].value_counts() + 1) / (own[name].count() + 2)) for name in "ab"]
        factors.append(stats.norm.pdf(table["u"], own["u"].mean(), own["u"].std()))
        factors.append(stats.laplace.pdf(table["v"], median, (own["v"] - median).abs().mean()))
        joint.append((len(own) + 1) * np.nanprod(np.array(factors, float), axis=0))
    assert model.predict_proba(table) == pytest.approx((joint / np.sum(joint, axis=0)).T)


def test_naive_bayes_cuts_each_column_as_asked():
    text = str(NaiveBayes(numbers={"u": "mdl", "v": "quantile"}, bins=5).fit(*mixed_rows()))
    assert "mean" not in text
    assert len(text.split("\nv\n")[1].splitlines()) == 5


def test_a_row_that_rules_out_every_class_goes_to_the_least_ruled_out():
    table = pd.DataFrame({"a": ["p", "q"], "b": ["p", "q"], "c": ["p", "q"]})
    model = NaiveBayes(smoothing=0).fit(table, ["first", "second"])
    assert model.predict_proba(table.assign(a=["q", "p"])) == pytest.approx(np.eye(2))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_gaussians_do_not_mind_the_unit(scale):
    table, classes = mixed_rows()
    values = table[["u", "v"]].assign(constant=3.0, empty=np.nan).to_numpy()
    plain = NaiveBayes().fit(values[:, :2], classes).predict_proba(values[:, :2])
    assert NaiveBayes().fit(values * scale, classes).predict_proba(values * scale) == pytest.approx(plain)


def test_tan_on_noisy_copies_of_the_class_is_a_tree_over_the_columns_only():
    arcs = TAN().fit(*noisy_copies()).arcs_
    assert len(arcs) == len({child for _, child in arcs}) == 2
    assert {name for arc in arcs for name in arc} == {"a", "b", "c"}


def test_tan_finds_the_heaviest_tree():
    table = aw.sample(aw.example_network("asia"), 500)
    rows, classes = table[["bronc", "dysp", "either", "lung", "xray"]], table["smoke"]
    parts = [part for _, part in rows.groupby(classes)]
    weight = {
        pair: sum(len(part) * mutual_info_score(part[pair[0]], part[pair[1]]) for part in parts)
        for pair in itertools.combinations(rows, 2)
    }
    group, heaviest = {name: name for name in rows}, 0.0
    for one, other in sorted(weight, key=weight.get, reverse=True):
        if group[one] != group[other]:
            heaviest += weight[one, other]
            group = {name: group[one] if head == group[other] else head for name, head in group.items()}
    assert sum(weight[tuple(sorted(arc))] for arc in TAN().fit(rows, classes).arcs_) == pytest.approx(heaviest)


def test_k_dependence_runs_from_naive_bayes_to_a_full_graph():
    table, classes = noisy_copies(5)
    plain = KDependence(k=0, smoothing=1, backoff=0).fit(table, classes)
    assert plain.predict_proba(table) == pytest.approx(NaiveBayes().fit(table, classes).predict_proba(table))
    for k, arcs in [(1, 4), (2, 7), (99, 10)]:
        assert len(aw.DAG(list(table), KDependence(k=k).fit(table, classes).arcs_).arcs) == arcs


def test_aode_equals_its_definition():
    table, classes = noisy_copies(rows=60)
    rows = table.head(8).mask(np.eye(8, 3, dtype=bool))
    found = AODE(smoothing=1, backoff=0).fit(table, classes).predict_proba(rows)
    for (_, row), answer in zip(rows.iterrows(), found, strict=True):
        joint, row = np.zeros(2), row.dropna()
        for (at, label), parent in itertools.product(enumerate(["no", "yes"]), row.index):
            own = table[classes == label]
            alike = own[own[parent] == row[parent]]
            children = [((alike[name] == row[name]).sum() + 1) / (len(alike) + 2) for name in row.index.drop(parent)]
            joint[at] += (len(own) + 1) * (len(alike) + 1) / (len(own) + 2) * np.prod(children)
        assert answer == pytest.approx(joint / joint.sum())


def test_aode_is_naive_bayes_when_every_state_is_rare():
    table, classes = noisy_copies()
    model = AODE(min_count=1e6, smoothing=1, backoff=0).fit(table, classes)
    assert model.predict_proba(table) == pytest.approx(NaiveBayes().fit(table, classes).predict_proba(table))


def test_a_bayes_net_answers_as_its_network_does():
    table, classes = mixed_rows()
    model = BayesNet().fit(table, classes)
    assert model.predict_proba(table) == pytest.approx(
        aw.Inference(model.network_).predict_proba(table, "y").to_numpy()
    )


@pytest.mark.parametrize("method", ["auto", "tabu", "pc"])
def test_a_bayes_net_obeys_knowledge(method, tmp_path):
    knowledge = aw.Knowledge(required=[("a", "y")], forbidden=[("y", "b"), ("b", "y")])
    aw.write_model(BayesNet(method=method, knowledge=knowledge).fit(*noisy_copies()), tmp_path / "model.skops")
    arcs = set(aw.read_model(tmp_path / "model.skops").network_.dag.arcs)
    assert ("a", "y") in arcs
    assert not arcs & set(knowledge.forbidden)


def test_the_class_never_takes_a_columns_name():
    table, classes = noisy_copies()
    model = BayesNet().fit(table.rename(columns={"a": "class"}), classes.to_numpy())
    assert set(model.network_.dag.nodes) == {"class", "b", "c", "class_"}


def test_the_ensemble_is_accurate_and_not_too_sure_on_redundant_columns():
    values, classes = load_breast_cancer(return_X_y=True)
    ensemble, naive = (model().fit(values[::2], classes[::2]) for model in (BayesEnsemble, NaiveBayes))
    assert ensemble.score(values[1::2], classes[1::2]) > 0.93
    losses = [log_loss(classes[1::2], model.predict_proba(values[1::2])) for model in (ensemble, naive)]
    assert losses[0] < losses[1] / 2


def test_the_ensemble_learns_an_interaction_from_a_sample_of_the_rows(monkeypatch):
    monkeypatch.setattr(bayes_ensemble, "_SAMPLE_ROWS", 500)
    values = np.random.default_rng(0).normal(size=(3000, 4))
    classes = values[:, 0] * values[:, 1] > 0
    assert BayesEnsemble().fit(values[:2000], classes[:2000]).score(values[2000:], classes[2000:]) > 0.8


def test_the_ensemble_learns_from_where_the_gaps_are():
    table, classes = noisy_copies()
    table["d"] = np.where(classes == "yes", "seen", None)
    assert BayesEnsemble().fit(table, classes).score(table, classes) == 1


@pytest.mark.parametrize("model", MODELS)
def test_an_unseen_label_counts_as_a_gap(model):
    table, classes = noisy_copies()
    fitted = model().fit(table, classes)
    assert fitted.predict_proba(table.assign(a="new")) == pytest.approx(fitted.predict_proba(table.assign(a=None)))


@pytest.mark.parametrize("model", [NaiveBayes, TAN, KDependence, AODE, BayesEnsemble])
def test_a_weight_is_so_many_copies_of_a_row(model):
    table, classes = mixed_rows()
    weights = np.random.default_rng(2).integers(1, 4, len(table))
    copies = np.repeat(np.arange(len(table)), weights)
    repeated = model().fit(table.iloc[copies], classes.iloc[copies])
    assert model().fit(table, classes, weights).predict_proba(table) == pytest.approx(repeated.predict_proba(table))


@pytest.mark.parametrize("model", [TAN, KDependence, AODE, BayesEnsemble])
def test_columns_with_very_many_labels_keep_the_model_small(model):
    table, classes = noisy_copies(rows=8000)
    for name in "pqr":
        table[name] = pd.Categorical(np.random.default_rng(ord(name)).integers(2000, size=8000).astype(str))
    fitted = model().fit(table, classes)
    parents = [member["parents"] for member in fitted.members_] if model is BayesEnsemble else fitted.parents_
    assert np.max(parents) < 3
    assert fitted.score(table, classes) > 0.9


@pytest.mark.parametrize("model", MODELS)
def test_the_printed_model_names_its_columns(model):
    table, classes = mixed_rows()
    table = table.assign(when=pd.Timestamp("2024-01-01") + pd.to_timedelta(table["u"], "D")).add_prefix("the_")
    assert all(name in str(model().fit(table, classes)) for name in ["the_a", "the_u", "the_when"])


@pytest.mark.parametrize(
    ("model", "error", "culprit"),
    [
        (NaiveBayes(smoothing=-1), OptionError, "smoothing"),
        (NaiveBayes(numbers="normal"), OptionError, "gaussian"),
        (NaiveBayes(numbers={"a": "mdl"}), OptionError, "holds labels"),
        (NaiveBayes(numbers={"w": "mdl"}), UnknownNameError, '"w"'),
        (NaiveBayes(bins=3), OptionError, "quantile"),
        (TAN(bins=3), OptionError, "quantile"),
        (TAN(discretise="quantile", bins=10**9), OptionError, "at most 64"),
        (KDependence(k=1.5), OptionError, "k must"),
        (AODE(min_count="many"), OptionError, "min_count"),
        (BayesNet(search={"restart": 1}), OptionError, 'Did you mean "restarts"'),
        (BayesNet(method="hc", search={"tabu_length": 3}), OptionError, "does not apply"),
        (BayesNet(target="a"), OptionError, "another column"),
        (BayesEnsemble(members=0), OptionError, "members"),
        (BayesEnsemble(members=10**9), TooLargeError, "fewer members"),
    ],
    ids=repr,
)
def test_a_bad_option_is_named(model, error, culprit):
    with pytest.raises(error, match=culprit):
        model.fit(*mixed_rows())
