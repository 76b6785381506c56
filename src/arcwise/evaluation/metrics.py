"""How good a set of predictions is, overall and for each class. Where Weka has a metric, this is Weka's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from arcwise.evaluation.counts import COUNT_METRICS, Codes, confusion_matrix, counts_of, f_beta, ratio
from arcwise.evaluation.curves import sweep
from arcwise.runtime.arrays import Floats

HIGHER_IS_BETTER = (*COUNT_METRICS, "weighted_f1", "roc_auc", "weighted_roc_auc")
LOWER_IS_BETTER = ("log_loss", "mae", "rmse", "relative_mae", "relative_rmse", "cost")
METRICS = (*HIGHER_IS_BETTER, *LOWER_IS_BETTER)


class Predictions(NamedTuple):
    """What one model said about some rows, beside the truth. Classes are numbered from 0."""

    classes: Codes
    predicted: Codes
    probabilities: Floats
    """Of shape (rows, classes)."""
    priors: Floats
    """For each row, `class_prior` of the rows that its model learned from. Relative errors are relative to it."""
    weights: Floats

    def take(self, rows: Any) -> "Predictions":
        return Predictions._make(part[rows] for part in self)

    @property
    def confusion(self) -> Floats:
        return confusion_matrix(self.classes, self.predicted, self.weights, self.probabilities.shape[1])


def joined(parts: Sequence[Predictions]) -> Predictions:
    return Predictions._make(np.concatenate(field) for field in zip(*parts, strict=True))


def class_prior(classes: Codes, weights: Floats, class_count: int) -> Floats:
    """Give the classes' shares, after adding one row to each."""
    counts = np.bincount(classes, weights, class_count) + 1.0
    return counts / counts.sum()


def measure(predictions: Predictions, costs: Floats | None = None) -> dict[str, float]:
    """Give each of `METRICS`, leaving out the mean `cost` of a row unless there are costs."""
    confusion = predictions.confusion
    counts = counts_of(confusion)
    found = {name: float(metric(counts)) for name, metric in COUNT_METRICS.items()}
    areas = np.array([sweep(*against_rest(predictions, at)).roc_area for at in range(len(confusion))])
    found["weighted_f1"] = _mean(f_beta(counts), counts.actual)
    found["roc_auc"] = _mean(areas, np.ones(len(areas)))
    found["weighted_roc_auc"] = _mean(areas, counts.actual)
    found |= _probability_errors(predictions)
    if costs is not None:
        found["cost"] = float(ratio((confusion * costs).sum(), counts.total))
    return found


def measure_classes(predictions: Predictions, beta: float = 1.0) -> dict[str, Floats]:
    """Give each class's metrics against the rest. A rate of no rows is NaN, but precision is then 0, as in Weka."""
    counts = counts_of(predictions.confusion)
    sweeps = [sweep(*against_rest(predictions, at)) for at in range(len(counts.actual))]
    recall = ratio(counts.hits, counts.actual)
    fp_rate = ratio(counts.predicted - counts.hits, counts.total - counts.actual)
    return {
        "support": counts.actual,
        "tp_rate": recall,
        "fp_rate": fp_rate,
        "precision": ratio(counts.hits, counts.predicted, 0.0),
        "recall": recall,
        "specificity": 1 - fp_rate,
        "f": f_beta(counts, beta),
        "roc_auc": np.array([each.roc_area for each in sweeps]),
        "average_precision": np.array([each.average_precision for each in sweeps]),
    }


def against_rest(predictions: Predictions, at: int) -> tuple[Floats, Any, Floats]:
    """Give one class's probabilities, which rows are in it, and the weights."""
    return predictions.probabilities[:, at], predictions.classes == at, predictions.weights


def _mean(values: Floats, weights: Floats) -> float:
    known = np.isfinite(values)
    return float(ratio((values[known] * weights[known]).sum(), weights[known].sum()))


def _probability_errors(predictions: Predictions) -> dict[str, float]:
    """An error is the distance of a probability from 1 for the true class and 0 for the others, averaged over them."""
    classes, _, probabilities, priors, weights = predictions
    truth = classes[:, None] == np.arange(probabilities.shape[1])
    own, prior = (
        [_mean((np.abs(chances - truth) ** power).mean(axis=1), weights) for power in (1, 2)]
        for chances in (probabilities, priors)
    )
    return {
        # The floor is scikit-learn's. Without one, a single confident mistake would hide every other row.
        "log_loss": _mean(-np.log(np.maximum(probabilities[truth], np.finfo(np.float64).eps)), weights),
        "mae": own[0],
        "rmse": own[1] ** 0.5,
        "relative_mae": float(ratio(own[0], prior[0])),
        "relative_rmse": float(ratio(own[1], prior[1])) ** 0.5,
    }
