import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_iris
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import mutual_info_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import arcwise as aw
from arcwise.classifiers.reduction import information_gains
from arcwise.workflows.labelled import labelled_table
from tests.classifiers.patients import NEW, TRAINING

X, Y = load_iris(return_X_y=True)


def test_options_are_read_as_numbers_words_and_lists():
    assert (
        aw.make_model("svm(kernel=poly, C=1e1)").estimator.get_params().items() >= {"kernel": "poly", "C": 10}.items()
    )
    assert aw.make_model("mlp(layers=[4,3])").estimator.hidden_layer_sizes == (4, 3)
    assert aw.make_model("forest(max_features=none,bootstrap=false)").estimator.max_features is None
    assert aw.make_model("neighbours(reduce=none)").reduce == "none"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("svn", '"svm"'),
        ("svm(kernal=poly)", 'no option "kernal".*"kernel"'),
        ("svm(kernel=cubic)", "cubic"),
        ("svm(C=abs(1))", "'abs"),
        ("svm(C=1", "not one model"),
        ("svm(poly)", "NAME=VALUE"),
        ("svm(C=1,C=2)", "twice"),
        ("svm,tan", "not one model"),
        ("tan(pca=2.5)", "pca is a number of components"),
        ("tan(select=0)", "select must be"),
        ("tan(multiclass=pairs)", "one-against-one"),
        (LinearRegression(), "scikit-learn classifier"),
    ],
)
def test_a_bad_model_says_what_is_allowed(spec, message):
    with pytest.raises(aw.OptionError, match=message):
        aw.train(TRAINING, "ill", model=spec)


@pytest.mark.parametrize("name", ["knn", "svm(kernel=poly)", "linear-svm", "lda", "logistic", "perceptron"])
def test_a_wrapped_model_decides_as_the_plain_pipeline_does(name):
    model = aw.make_model(name).fit(X, Y)
    assert np.array_equal(model.predict(X), make_pipeline(StandardScaler(), model.estimator).fit(X, Y).predict(X))


@pytest.mark.parametrize(
    "estimator",
    [
        RidgeClassifier(),
        MultinomialNB(),
        make_pipeline(make_column_transformer((OneHotEncoder(), ["smoke"])), LogisticRegression()),
        "adaboost(estimator=c45,trees=3)",
    ],
)
def test_any_estimator_takes_the_raw_table(estimator):
    assert aw.train(TRAINING, "ill", model=estimator, ignore=["seen"]).score(NEW, NEW["ill"]) > 0.65


def test_a_model_without_weights_gets_repeated_rows():
    weights = np.arange(150) % 3 + 1
    repeated = aw.make_model("lda").fit(X.repeat(weights, axis=0), Y.repeat(weights))
    assert aw.make_model("lda").fit(X, Y, weights).predict_proba(X) == pytest.approx(repeated.predict_proba(X))


def test_one_against_all_and_pca_agree_with_scikit_learn():
    plain = make_pipeline(StandardScaler(), OneVsRestClassifier(LogisticRegression())).fit(X, Y)
    ours = aw.make_model("logistic(multiclass=one-against-all)").fit(X, Y)
    assert ours.predict_proba(X) == pytest.approx(plain.predict_proba(X), abs=1e-6)
    plain = make_pipeline(StandardScaler(), PCA(0.95), StandardScaler(), LogisticRegression()).fit(X, Y)
    assert aw.make_model("logistic(pca=0.95)").fit(X, Y).predict_proba(X) == pytest.approx(plain.predict_proba(X))


def test_pairs_of_consistent_models_couple_to_the_whole():
    classes = [0] * 5 + [1] * 3 + [2] * 2
    model = aw.make_model("majority(multiclass=one-against-one)").fit(X[:10], classes)
    assert model.predict_proba(X[:1])[0] == pytest.approx([0.5, 0.3, 0.2])


def test_selection_ranks_by_mutual_information():
    table = aw.example("asia")[:500]
    features, y, *_ = labelled_table(table, "dysp")
    expected = [mutual_info_score(table[name], y) / np.log(2) for name in features.names]
    assert information_gains(features, pd.factorize(y)[0], np.ones(500)) == pytest.approx(expected)
    assert str(aw.train(TRAINING, "ill", model="c45(select=2)")).startswith(
        'Kept, by information gain: "age", "smoke".'
    )


def test_boosting_stays_sound_beside_a_class_of_one_row():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(3000, 4))
    classes = (rows[:, 0] > 1.5).astype(int)
    classes[0] = 2
    assert (
        aw.make_model("boosting(max_iter=30)").fit(rows[:2000], classes[:2000]).score(rows[2000:], classes[2000:])
        > 0.99
    )


@pytest.mark.parametrize("name", ["lda", "boosting"])
@pytest.mark.parametrize("noise", [0, 1])
def test_a_perfect_column_of_a_tiny_table_is_used(name, noise):
    table = pd.DataFrame({"sign": list("uv") * 6, "noise": noise * X[:12, 0] + 0.5, "y": list("pq") * 6})
    assert aw.train(table, "y", model=name).score(table, table["y"]) == 1
