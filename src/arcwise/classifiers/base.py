"""What every classifier shares: reading its input, its classes, and scikit-learn's conventions."""

import os
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from arcwise.classifiers.features import Features, InputError, features_like, features_of, numeric_features
from arcwise.files.tables.columns import typed_columns
from arcwise.model.spelling import label_of
from arcwise.runtime.arrays import Array, Bools, Floats, Ints
from arcwise.runtime.kernel import kernel
from arcwise.stats.row_reading import Rows, as_rows


class TableClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier of raw tables, numeric arrays or ready `Features`.

    A subclass supplies `_fit`, `_probabilities` and `_describe`. They are reached only with at least one row and
    two classes, every weight above zero and every class present; a column may be all gaps. What `_fit` stores
    must be arrays, lists, tuples, dicts, numbers, text or other classifiers, so that it can be saved.
    """

    classes_: Array
    features_: Features
    """The columns that the model was fitted to, without their rows."""
    target_name_: str
    """The name of the predicted column, if the model came from `train`."""

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        """Learn from rows whose classes are positions in `classes_`."""
        raise NotImplementedError

    def _probabilities(self, features: Features) -> Floats:
        """Give (rows, classes), each row summing to 1."""
        raise NotImplementedError

    def _describe(self) -> str:
        """Print the fitted model for a person to read."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from rows and their classes. A row's weight is the number of cases that it stands for."""
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        features = self._training_features(X)
        labels, weights = _checked_labels(y, len(features)), _checked_weights(sample_weight, len(features))
        if not weights.all():
            kept = weights > 0
            features, labels, weights = features.take(kept), labels[kept], weights[kept]
        self.classes_, classes = _classes_of(labels)
        self.features_ = replace(features, values=np.empty((0, len(features.names))))
        self.unseen_ = _unseen_states(features)
        if len(self.classes_) > 1:
            self._fit(features, classes, weights)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Give each row's probability of each class, in the order of `classes_`."""
        features = self._new_features(X)
        if len(self.classes_) == 1 or not len(features):
            return np.ones((len(features), len(self.classes_)))
        return self._probabilities(features)

    def decide(self, probabilities: Floats) -> Ints:
        """Give the position of the class that the model picks for each row of probabilities."""
        return probabilities.argmax(axis=1)

    def predict(self, X: Any) -> Array:
        """Give each row's class."""
        probabilities = self.predict_proba(X)
        return self.classes_[self.decide(probabilities)]

    def __str__(self) -> str:
        if not hasattr(self, "classes_"):
            return repr(self)
        return self._describe() if len(self.classes_) > 1 else f'Always "{self.classes_[0]}", the only class seen.'

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training_features(self, data: Any) -> Features:
        if isinstance(data, Features):
            features, names = data, list(data.names)
        elif _is_table(data) and not _is_bare_matrix(data):
            columns = typed_columns(data)
            features, names = features_of(columns), [column.name for column in columns]
        else:
            return numeric_features(self._matrix(data, reset=True))
        if not len(features):
            raise InputError("There are no rows to learn from.")
        self.feature_names_in_, self.n_features_in_ = np.array(names, object), len(names)
        return features

    def _new_features(self, data: Any) -> Features:
        check_is_fitted(self, "classes_")
        known = self.features_
        if isinstance(data, Features):
            if data.names != known.names or data.states != known.states:
                raise InputError("These features do not have the columns and states that the model was fitted to.")
            return _without_unseen(data, self.unseen_)
        if not hasattr(self, "feature_names_in_"):
            return numeric_features(self._matrix(as_rows(data).frame if _is_table(data) else data, reset=False))
        if not _is_table(data):
            cells = np.asarray(data)
            if cells.ndim != 2 or cells.shape[1] != self.n_features_in_:
                raise InputError(f"The rows must have {self.n_features_in_} columns, not the shape {cells.shape}.")
            data = pd.DataFrame(cells, columns=self.feature_names_in_)
        return features_like(known, data, self.unseen_)

    def _matrix(self, data: Any, *, reset: bool) -> Floats:
        cells = data.to_numpy() if isinstance(data, pd.DataFrame) else data
        try:
            return validate_data(self, cells, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan")
        except ValueError as error:
            raise InputError(f"An array must be a matrix of numbers; give labels in a DataFrame. {error}") from None


def _is_table(data: object) -> bool:
    return isinstance(data, pd.DataFrame | Rows | str | os.PathLike) or hasattr(data, "__arrow_c_stream__")


def _is_bare_matrix(data: object) -> bool:
    """A frame of numbers whose columns were never named is an array, and must give the model that an array gives."""
    if not isinstance(data, pd.DataFrame) or not isinstance(data.columns, pd.RangeIndex):
        return False
    return all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in data.dtypes)


def _checked_labels(y: Any, rows: int) -> Array:
    try:
        labels = np.asarray(y)
        labels = labels if labels.ndim == 1 else column_or_1d(labels, warn=True)
        gaps = pd.isna(labels)
        if gaps.any():
            raise ValueError(f"The class of row {gaps.argmax() + 1:,} is empty (NaN); leave such rows out.")
        if labels.dtype.kind not in "biuUO":
            with np.errstate(invalid="ignore"):
                check_classification_targets(labels)
    except ValueError as error:
        raise InputError(str(error)) from None
    if len(labels) != rows:
        raise InputError(f"There are {len(labels):,} classes for {rows:,} rows.")
    return labels


def _classes_of(labels: Array) -> tuple[Array, Ints]:
    """Count small integers, and hash other labels before sorting them, as sorting objects is slow."""
    if labels.dtype.kind == "i" and labels.min() >= 0 and labels.max() < len(labels):
        present = np.bincount(labels) > 0
        return np.flatnonzero(present).astype(labels.dtype), (present.cumsum() - 1)[labels]
    codes, distinct = pd.factorize(labels)
    if labels.dtype == object and not all(isinstance(label, str) for label in distinct):
        if not any(isinstance(label, str) for label in distinct):
            raise InputError("Unknown label type: give classes as text, or as an array of integers.")
        distinct = np.array([label_of(label) for label in distinct], object)
    classes, places = np.unique(distinct, return_inverse=True)
    return classes.astype(labels.dtype), places.astype(np.int64)[codes]


def _checked_weights(given: Any, rows: int) -> Floats:
    if given is None:
        return np.ones(rows)
    weights = np.asarray(given).astype(np.float64)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight has the shape {weights.shape}, for {rows:,} rows.")
    if not ((weights >= 0) & (weights < np.inf)).all() or not weights.any():
        raise InputError("Each weight must be finite and not negative, and the weights must not all be zero.")
    return weights


def _unseen_states(features: Features) -> list[tuple[int, Ints]]:
    """List each column that has states which no training row holds, with those states."""
    ends = features.sizes.cumsum()
    if not ends[-1]:
        return []
    seen = np.zeros(ends[-1], np.bool_)
    if not _mark_seen(np.require(features.values, np.float64, ["C", "W"]), features.sizes, ends, seen):
        raise InputError("The features hold a code that is not the position of a state.")
    unseen: dict[int, list[int]] = {}
    for place in np.flatnonzero(~seen).tolist():
        column = int(ends.searchsorted(place, "right"))
        unseen.setdefault(column, []).append(place - ends[column] + features.sizes[column])
    return [(column, np.array(states, np.int64)) for column, states in unseen.items()]


@kernel
def _mark_seen(values: Floats, sizes: Ints, ends: Ints, seen: Bools) -> bool:
    """Mark each state that occurs. Give False if a code is out of range."""
    for row in range(len(values)):
        for column in range(len(sizes)):
            code = values[row, column]
            if sizes[column] and not np.isnan(code):
                if not 0 <= code < sizes[column]:
                    return False
                seen[np.uint32(ends[column] - sizes[column] + int(code))] = True
    return True


def _without_unseen(features: Features, unseen: list[tuple[int, Ints]]) -> Features:
    """A table that was typed whole lists labels that a training fold lacks. They must count as gaps all the same."""
    if not unseen:
        return features
    values = features.values.copy()
    for column, states in unseen:
        cells = values[:, column]
        cells[(cells[:, None] == states).any(axis=1) if len(states) < 8 else np.isin(cells, states)] = np.nan
    return replace(features, values=values)
