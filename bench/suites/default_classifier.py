"""The accuracy of the default classifier, and what taking raw tables adds to scikit-learn's time."""

import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import arcwise as aw
from bench.tables import duration, heading, row
from bench.weka import SAMPLES, sample_table, stratified_folds, weka_results

_WRAPPED = ["knn", "svm", "linear-svm", "lda", "logistic", "perceptron", "forest", "adaboost", "bagging", "boosting"]
_SECONDS_EACH = 0.5


def default_classifier(seed, names=SAMPLES):
    """`auto` beside Weka's forest of 100 trees, on the same ten folds of Weka's samples."""
    heading("The default classifier, ten-fold accuracy", "Table", "auto", "Weka's forest")
    tables = {name: sample_table(name) for name in names}
    folds = {name: stratified_folds(table, seed) for name, table in tables.items()}
    with ThreadPoolExecutor(1) as background:  # Nothing is timed, so Weka may run alongside.
        weka = background.submit(weka_results, "forest", list(folds.items()))
        ours = [_accuracy(tables[name], folds[name], seed) for name in names]
    theirs = [result["accuracy"] for result in weka.result()]
    for name, *scores in [*zip(names, ours, theirs, strict=True), ("Mean", np.mean(ours), np.mean(theirs))]:
        row(name, *(f"{score:.2%}" for score in scores))


def wrapping(seed, names=_WRAPPED):
    """Fitting and predicting spambase from a DataFrame, beside the same estimator in a plain pipeline."""
    heading("scikit-learn's models behind arcwise", "Model", "arcwise", "scikit-learn", "Ratio")
    table = sample_table("spambase")
    rows, classes = table.iloc[:, :-1], table.iloc[:, -1]
    for name in names:
        ours = aw.make_model(name, seed=seed)
        plain = make_pipeline(*[StandardScaler()] * (ours.encoding == "scaled"), ours.estimator)
        times = [_best_seconds(model, rows, classes) for model in (ours, plain)]
        row(name, *map(duration, times), f"{times[0] / times[1]:.2f}")


def _accuracy(table, folds, seed):
    target, right = table.columns[-1], 0
    for fold in np.unique(folds):
        model, held = aw.train(table[folds != fold], target, seed=seed), table[folds == fold]
        right += np.count_nonzero(model.predict(held) == held[target].to_numpy())
    return right / len(table)


def _best_seconds(model, rows, classes):
    times = []
    while len(times) < 2 or sum(times) < _SECONDS_EACH:
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            clone(model).fit(rows, classes).predict(rows)
        times.append(time.perf_counter() - start)
    return min(times)
