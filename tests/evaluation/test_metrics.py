import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

import arcwise as aw
from arcwise.evaluation.curves import curve
from arcwise.evaluation.metrics import Predictions, against_rest, measure, measure_classes


def made_up(class_count, seed=0, rows=200):
    """Weighted predictions with many tied probabilities."""
    random = np.random.default_rng(seed)
    classes = random.integers(class_count, size=rows)
    votes = random.integers(1, 6, (rows, class_count)) + 2 * np.eye(class_count)[classes]
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    priors = np.full(probabilities.shape, 1 / class_count)
    return Predictions(classes, probabilities.argmax(axis=1), probabilities, priors, random.uniform(0.2, 3, rows))


@pytest.mark.parametrize("class_count", [2, 3, 7])
def test_metrics_equal_scikit_learns(class_count):
    classes, predicted, probabilities, _, weights = predictions = made_up(class_count)
    weighed, indicators = {"sample_weight": weights}, np.eye(class_count)[classes]
    expected = {
        "accuracy": metrics.accuracy_score(classes, predicted, **weighed),
        "balanced_accuracy": metrics.balanced_accuracy_score(classes, predicted, **weighed),
        "macro_f1": metrics.f1_score(classes, predicted, average="macro", **weighed),
        "weighted_f1": metrics.f1_score(classes, predicted, average="weighted", **weighed),
        "kappa": metrics.cohen_kappa_score(classes, predicted, **weighed),
        "mcc": metrics.matthews_corrcoef(classes, predicted, **weighed),
        "log_loss": metrics.log_loss(classes, probabilities, **weighed),
        "roc_auc": metrics.roc_auc_score(indicators, probabilities, **weighed),
    }
    found, by_class = measure(predictions), measure_classes(predictions, beta=2)
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    rates = metrics.precision_recall_fscore_support(classes, predicted, beta=2, **weighed)
    np.testing.assert_allclose([by_class[name] for name in ("precision", "recall", "f", "support")], rates)
    areas = metrics.average_precision_score(indicators, probabilities, average=None, **weighed)
    np.testing.assert_allclose(by_class["average_precision"], areas)


def test_curves_equal_scikit_learns():
    chances, positive, weights = arguments = against_rest(made_up(3), 1)
    false, true, cutoffs = metrics.roc_curve(positive, chances, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose(curve("roc", *arguments).T, [cutoffs, false, true])
    precision, recall, _ = metrics.precision_recall_curve(positive, chances, sample_weight=weights)
    np.testing.assert_allclose(curve("precision-recall", *arguments).iloc[::-1, 1:].T, [recall, precision])
    for cutoff, accuracy, f in curve("cutoff", *arguments, beta=0.5).to_numpy()[1::15]:
        assert accuracy == pytest.approx(metrics.accuracy_score(positive, chances >= cutoff, sample_weight=weights))
        assert f == pytest.approx(metrics.fbeta_score(positive, chances >= cutoff, beta=0.5, sample_weight=weights))
    off_edges = chances + 1e-6
    found = curve("calibration", off_edges, positive, np.ones(len(chances)))
    np.testing.assert_allclose(found[["observed", "predicted"]].T, calibration_curve(positive, off_edges, n_bins=10))


def test_a_class_that_is_neither_tested_nor_predicted_does_not_lower_the_means():
    probabilities = np.eye(3)[[0, 1, 1]]
    found = measure(Predictions(np.array([0, 1, 1]), np.array([0, 1, 1]), probabilities, probabilities, np.ones(3)))
    assert [found[name] for name in ("macro_f1", "balanced_accuracy", "roc_auc", "mcc")] == pytest.approx([1] * 4)


def test_metrics_equal_wekas_on_the_same_predictions():
    jar = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
    if not jar.is_file() or shutil.which("javac") is None:
        pytest.skip("Weka 3.6 and a JDK are not installed")
    random, class_count = np.random.default_rng(0), 4
    classes = random.choice(class_count, 150, p=random.dirichlet([5] * class_count))
    table = pd.DataFrame({"x": (classes + random.integers(3, size=150)).astype(str), "y": classes})
    weights = random.uniform(0.2, 3, 150)
    result = aw.compare(table, "y", models=["logistic"], folds=5, weights=weights)
    rows = result.predictions.query("model == 'logistic'")
    cells = np.column_stack([rows["fold"], classes, weights, rows.filter(like="p(")])
    given = " ".join(map(str, [150, class_count, 5, *cells.ravel().tolist()]))
    line = ["java", "-cp", jar, Path(__file__).with_name("WekaMetrics.java")]
    printed = subprocess.run(line, input=given, capture_output=True, text=True, check=True).stdout
    wekas = {name: float(value) for name, value in (each.split("=") for each in printed.splitlines())}
    ours = result.summary.loc["logistic"].to_dict()
    ours |= {f"{name}:{label}": value for (label, name), value in result.per_class("logistic").stack().items()}
    ours |= {" as ".join(pair): value for pair, value in result.confusion("logistic").stack().items()}
    assert len(wekas) == 9 + class_count * (7 + class_count)
    assert {name: ours[name] for name in wekas} == pytest.approx(wekas, abs=1e-9)
