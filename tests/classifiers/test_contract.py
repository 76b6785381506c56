"""What every named model promises."""

import logging

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import arcwise as aw
from arcwise.classifiers.catalogue import MODELS, make_model
from tests.classifiers.patients import NEW, TRAINING, patients

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

# Small settings keep the suite quick; they take the same paths as the defaults.
_SMALL = {
    "auto": "auto(models=[logistic,naive-bayes],folds=2)",
    "forest": "forest(trees=5)",
    "extra-trees": "extra-trees(trees=5)",
    "adaboost": "adaboost(trees=5)",
    "bagging": "bagging(trees=3)",
    "boosting": "boosting(max_iter=10)",
    "mlp": "mlp(layers=[8],max_iter=30,learning_rate_init=0.05)",
}
_COMPOSITES = ["naive-bayes(multiclass=one-against-one)", "naive-bayes(select=3,pca=2)"]
EVERY = [_SMALL.get(name, name) for name in MODELS if name != "candidate-elimination"] + _COMPOSITES
OURS = [_SMALL.get(name, name) for name, entry in MODELS.items() if entry.encoding is None] + _COMPOSITES + ["knn"]

_EQUIVALENCE = "check_sample_weight_equivalence_on_dense_data"
_EXEMPT = {"auto": {_EQUIVALENCE: "inner validation keeps a weighted row whole, but would part its copies"}}


@pytest.fixture(scope="module", params=EVERY)
def spec(request):
    return request.param


@pytest.fixture(scope="module")
def model(spec):
    return aw.train(TRAINING, "ill", model=spec)


@pytest.mark.parametrize("name", OURS)
def test_scikit_learns_estimator_checks_pass(name):
    exempt = _EXEMPT.get(name.partition("(")[0])
    results = check_estimator(make_model(name), expected_failed_checks=exempt, on_skip=None, on_fail=None)
    assert len(results) > 40
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}


def test_a_raw_table_is_learned_from(spec, model):
    chances = model.predict_proba(NEW)
    assert chances.min() >= 0
    assert chances.sum(axis=1) == pytest.approx(1)
    assert model.score(NEW, NEW["ill"]) > (0.5 if spec == "majority" else 0.7)
    assert str(model) != repr(model)


def test_a_saved_model_gives_the_same_answers(model, tmp_path):
    aw.write_model(model, tmp_path / "model.skops")
    again = aw.read_model(tmp_path / "model.skops")
    assert np.array_equal(again.predict_proba(NEW), model.predict_proba(NEW))
    assert str(again) == str(model)


def test_neither_column_order_nor_threads_matter(spec, model, monkeypatch):
    monkeypatch.setenv("ARCWISE_THREADS", "3")
    other = aw.train(TRAINING.iloc[:, ::-1], "ill", model=spec)
    assert np.array_equal(other.predict_proba(NEW), model.predict_proba(NEW.iloc[:, ::-1]))


def test_an_unseen_label_is_an_empty_cell_with_one_notice(model, caplog):
    empty = model.predict_proba(NEW.assign(smoke=None))
    with caplog.at_level(logging.WARNING, "arcwise"):
        caplog.clear()
        assert np.array_equal(model.predict_proba(NEW.assign(smoke="pipe")), empty)
    assert ["pipe" in message for message in caplog.messages] == [True]


def test_random_labels_score_at_chance(spec):
    labels = np.random.default_rng(2).permutation(np.repeat(["a", "b"], 600))
    table = patients(1200, 3).assign(ill=labels)
    assert aw.train(table[:200], "ill", model=spec).score(table[200:], labels[200:]) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("classes", [["a", "b"], ["a", "a", "b"], ["a", "a", "a"]])
def test_the_smallest_tables_give_probabilities(spec, classes):
    rows = len(classes)
    table = pd.DataFrame({"x": np.arange(rows) + 0.5, "same": "s", "hollow": np.nan})
    if spec == "lda":
        table, classes = pd.concat([table, table.assign(x=table["x"] + 0.1)]), classes * 2
    assert make_model(spec).fit(table, classes).predict_proba(table).sum(axis=1) == pytest.approx(1)


def test_a_version_space_is_saved_too(tmp_path):
    loans = pd.DataFrame(
        {"income": ["high", "high", "low"], "married": ["yes", "no", "yes"], "y": ["ok", "bad", "bad"]}
    )
    aw.write_model(aw.train(loans, "y", model="candidate-elimination"), tmp_path / "model.skops")
    assert aw.read_model(tmp_path / "model.skops").predict(loans).tolist() == loans["y"].tolist()
