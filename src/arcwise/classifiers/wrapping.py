"""Lets any scikit-learn classifier take raw tables, and always give probabilities."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.design import fit_design
from arcwise.classifiers.features import Features, InputError
from arcwise.classifiers.native_threads import native_threads
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import OptionError, check_choice
from arcwise.runtime.tasks import row_blocks, thread_count

ENCODINGS = ("scaled", "plain", "gaps", "frame")

_TABLE_READERS = frozenset({"ColumnTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder"})
_FORESTS = frozenset({"RandomForestClassifier", "ExtraTreesClassifier"})
_THREADED_FOREST_CELLS = 2**14
_BLOCK_CELLS = 2**24
_MOST_REPEATS = 10
_FEWEST_TO_HOLD_OUT = 10
_LEAST_SPREAD = 1e-3
_SHOWN_COLUMNS = 10


class Wrapped(TableClassifier):
    """A scikit-learn classifier behind the encoding that it needs.

    `encoding` is "scaled" (indicators for labels; numbers filled and standardised), "plain" (not standardised),
    "gaps" (nor filled), or "frame" (a typed DataFrame, for a pipeline that does its own encoding).
    """

    def __init__(self, estimator: Any, *, encoding: str = "scaled") -> None:
        self.estimator = estimator
        self.encoding = encoding

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_choice("encoding", self.encoding, ENCODINGS)
        model = clone(self.estimator)
        weighing = {"sample_weight": weights} if (weights != 1).any() else {}
        self.design_ = None
        if self.encoding != "frame":
            self.design_ = fit_design(
                features, weights, scale=self.encoding == "scaled", keep_gaps=self.encoding == "gaps"
            )
        if weighing and not has_fit_parameter(model, "sample_weight"):
            rows, weighing = _repeated_rows(classes, weights), {}
            features, classes = features.take(rows), classes[rows]
        matrix = self._input(features)
        _suit(model, classes, self.classes_)
        if type(model).__name__ == "LinearDiscriminantAnalysis" and self.design_ is not None:
            matrix = _with_spread(matrix, classes)
        # A forest's trees do not depend on the thread count, but the sum of their votes would.
        is_threaded = type(model).__name__ in _FORESTS and model.n_jobs is None
        if is_threaded:
            model.n_jobs = thread_count() if matrix.size > _THREADED_FOREST_CELLS else None
        with _running(model, matrix.size):
            self.estimator_ = model.fit(matrix, classes, **weighing)
        if is_threaded:
            model.n_jobs = None

    def _probabilities(self, features: Features) -> Floats:
        width = len((self.design_ or features).names)
        blocks = row_blocks(len(features), max(_BLOCK_CELLS // max(width, 1), 1))
        with _running(self.estimator_, len(features) * width):
            return np.vstack([self._chances(self._input(features.take(slice(*block)))) for block in blocks])

    def _chances(self, matrix: Any) -> Floats:
        """A model without probabilities gives the softmax of its scores, which ranks rows but is not calibrated."""
        model = self.estimator_
        if hasattr(model, "predict_proba"):
            return np.asarray(model.predict_proba(matrix), np.float64)
        if not hasattr(model, "decision_function"):
            return np.eye(len(self.classes_))[model.predict(matrix)]
        # A perceptron's scores are so large that their softmax would round to 0 or 1, and lose their order.
        scores = np.arcsinh(model.decision_function(matrix))
        return softmax(2 * (np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores), axis=1)

    def _input(self, features: Features) -> Any:
        if self.design_ is None:
            return _frame(features)
        return self.design_.matrix(features) if self.design_.names else np.zeros((len(features), 1))

    def _describe(self) -> str:
        model, names = self.estimator_, () if self.design_ is None else self.design_.names
        lines = [f"{type(model).__name__} on {len(names or self.features_.names):,} columns"]
        sizes = getattr(model, "coef_", getattr(model, "feature_importances_", None)) if names else None
        if sizes is None or np.shape(sizes)[-1] != len(names):
            return lines[0] + "."
        is_signed = np.ndim(sizes) == 2 and len(sizes) == 1
        sizes = np.ravel(sizes) if is_signed else np.abs(np.atleast_2d(sizes)).mean(axis=0)
        lines[0] += f'. Largest weights, toward "{self.classes_[1]}":' if is_signed else ". The most important:"
        largest = np.argsort(-np.abs(sizes), kind="stable")[:_SHOWN_COLUMNS]
        return "\n".join([*lines, *(f"  {sizes[at]:7.3f}  {names[at]}" for at in largest)])


def encoding_for(estimator: Any) -> str:
    """Choose the encoding of an estimator that the user brings."""
    parts = [estimator, *estimator.get_params().values()]
    if any(isinstance(part, TableClassifier) or type(part).__name__ in _TABLE_READERS for part in parts):
        return "frame"
    tags = get_tags(estimator).input_tags
    return "plain" if tags.positive_only else "gaps" if tags.allow_nan else "scaled"


def check_parameters(estimator: Any, name: str) -> None:
    """Refuse a bad value now, which scikit-learn would do only when fitting."""
    try:
        estimator._validate_params()
    except ValueError as error:
        raise OptionError(f"{name}: {error}") from None


def _suit(model: Any, classes: Ints, labels: Any) -> None:
    """Fit to the table the options that would otherwise fail on it."""
    kind, options = type(model).__name__, model.get_params(deep=False)
    if kind == "KNeighborsClassifier":
        model.n_neighbors = min(model.n_neighbors, len(classes))
    if kind == "HistGradientBoostingClassifier":
        model.min_samples_leaf = min(model.min_samples_leaf, max(len(classes) // 4, 1))
        if model.early_stopping == "auto" and np.bincount(classes).min() < _FEWEST_TO_HOLD_OUT:
            model.early_stopping = False
    if isinstance(options.get("class_weight"), dict):
        model.class_weight = {at: model.class_weight.get(label, 1.0) for at, label in enumerate(labels.tolist())}


def _with_spread(matrix: Floats, classes: Ints) -> Floats:
    """LDA ignores a column that is constant within each class, though it may tell them apart; so shake it a little."""
    firsts = matrix[np.unique(classes, return_index=True)[1]]
    is_rigid = (matrix == firsts[classes]).all(axis=0)
    shaken = is_rigid if is_rigid.all() else is_rigid & (firsts != firsts[0]).any(axis=0)
    if not shaken.any():
        return matrix
    return matrix + shaken * np.random.default_rng(0).normal(0, _LEAST_SPREAD, matrix.shape)


def _repeated_rows(classes: Ints, weights: Floats) -> Ints:
    """Stand in for weights by repeating rows: exactly for small whole weights, and else in proportion."""
    if (weights != np.floor(weights)).any() or weights.mean() > _MOST_REPEATS:
        edges = np.round(np.cumsum(weights) * (_MOST_REPEATS / weights.mean()))
        weights = np.diff(edges, prepend=0)
        weights[np.bincount(classes, weights)[classes] == 0] = 1
    return np.repeat(np.arange(len(weights)), weights.astype(np.int64))


def _frame(features: Features) -> pd.DataFrame:
    columns: dict[str, Any] = {}
    for name, states, values in zip(features.names, features.states, features.values.T, strict=True):
        if states:
            columns[name] = pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), pd.Index(states))
        else:
            columns[name] = pd.to_datetime(values, unit="s") if name in features.dates else values
    return pd.DataFrame(columns)


@contextmanager
def _running(model: Any, cells: int) -> Iterator[None]:
    """Keep to our thread count, and turn scikit-learn's refusals into ours."""
    try:
        with native_threads(cells):
            yield
    except (ValueError, np.linalg.LinAlgError) as error:
        raise InputError(f"{type(model).__name__} cannot take this table: {error}") from error
