"""Co-training (Blum and Mitchell 1998): two classifiers, each on its own columns, label rows for one another."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.catalogue import make_model
from arcwise.classifiers.features import Features, InputError
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Array, Bools, Floats, Ints
from arcwise.runtime.errors import OptionError, check_number, quoted
from arcwise.runtime.progress import report_progress


class CoTraining(TableClassifier):
    """Learns from rows without a class too: leave their `y` empty.

    It helps where each view alone can tell the class, and the two are nearly independent within a class.

    Args:
        views: Two lists of columns, by name, or by position in an array. By default the columns are dealt out in
            turn, in the order of their names.
        model: The classifier of each view: a name with any options, or an estimator.
        rounds: In each, both classifiers label the rows of each class that they are surest of, and are fitted again.
        per_round: The rows that each labels in a round. By default the rounds use up half of the unlabelled rows.
    """

    def __init__(
        self,
        *,
        views: Sequence[Sequence[str | int]] | None = None,
        model: Any = "naive-bayes",
        rounds: int = 30,
        per_round: int | None = None,
        seed: int = 0,
    ) -> None:
        self.views = views
        self.model = model
        self.rounds = rounds
        self.per_round = per_round
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from all rows. `transduction_` then holds each row's position in `classes_`, or -1 if it has none."""
        check_number("rounds", self.rounds, whole=True)
        if self.per_round is not None:
            check_number("per_round", self.per_round, least=1, whole=True)
        features = self._training_features(X)
        self.views_ = self._view_columns(features)
        views = [features.select(columns) for columns in self.views_]
        labels, known = _filled_labels(y, len(features))
        weights = np.ones(len(features)) if sample_weight is None else np.asarray(sample_weight)
        if weights.shape != known.shape or not ((weights >= 0) & (weights < np.inf)).all():
            raise InputError(f"sample_weight must hold {len(known):,} finite numbers, none of them negative.")
        self._fit_views(views, labels, weights * known)
        # Each view's classifier knows which states it has not seen.
        self.classes_, self.features_, self.unseen_ = self.models_[0].classes_, features.take(np.arange(0)), []
        labels, usable = np.asarray(labels).ravel().copy(), weights > 0
        classes = np.where(known & usable, pd.Index(self.classes_).get_indexer(pd.Index(labels)), -1)
        self.prior_ = np.bincount(classes[classes >= 0], weights[classes >= 0]) / weights[classes >= 0].sum()
        per_round = self.per_round or math.ceil((usable & ~known).sum() / (4 * max(self.rounds, 1)))
        for done in range(self.rounds):
            report_progress("Co-training", done, self.rounds)
            if not self._label_surest(views, classes, usable, per_round):
                break
            labels[classes >= 0] = self.classes_[classes[classes >= 0]]
            self._fit_views(views, labels, weights * (classes >= 0))
        self.transduction_, self.n_added_ = classes, int((~known & (classes >= 0)).sum())
        return self

    def _fit_views(self, views: list[Features], labels: Any, weights: Floats) -> None:
        self.models_ = [make_model(self.model, seed=self.seed).fit(view, labels, weights) for view in views]

    def _label_surest(self, views: list[Features], classes: Ints, usable: Bools, count: int) -> bool:
        """Fill in some of `classes`, in the shares of the labelled rows. Say whether any was."""
        before = np.count_nonzero(classes >= 0)
        for model, view in zip(self.models_, views, strict=True):
            pool = np.flatnonzero(usable & (classes < 0))
            chances = model.predict_proba(view.take(pool))
            for label, share in enumerate(self.prior_):
                claimed = np.flatnonzero(chances.argmax(axis=1) == label)
                surest = claimed[np.argsort(-chances[claimed, label], kind="stable")]
                classes[pool[surest[: max(round(share * count), 1)]]] = label
        return bool(np.count_nonzero(classes >= 0) > before)

    def _view_columns(self, features: Features) -> list[list[int]]:
        names = features.names
        if self.views is None:
            return [list(range(0, len(names), 2)), list(range(1, len(names), 2)) or [0]]
        is_pair = isinstance(self.views, list | tuple) and len(self.views) == 2
        if not is_pair or any(np.ndim(view) != 1 or not len(view) for view in self.views):
            raise OptionError(f'views must be two lists of columns, such as [["a", "b"], ["c"]], not {self.views!r}.')
        prefix = "" if hasattr(self, "feature_names_in_") else "x"
        first, second = ({find_name(f"{prefix}{name}", names, "column") for name in view} for view in self.views)
        if first & second:
            raise OptionError(f"Both views hold {quoted(sorted(first & second))}; give each column to one of them.")
        return [sorted(map(names.index, view)) for view in (first, second)]

    def _probabilities(self, features: Features) -> Floats:
        """Multiply the views' evidence, as they are taken to be independent within a class."""
        first, second = (
            np.maximum(model.predict_proba(features.select(columns)), 1e-12)
            for model, columns in zip(self.models_, self.views_, strict=True)
        )
        chances = first * second / self.prior_
        return chances / chances.sum(axis=1, keepdims=True)

    def _describe(self) -> str:
        parts = [f"Co-training labelled {self.n_added_:,} more rows."]
        for model, columns in zip(self.models_, self.views_, strict=True):
            parts.append(f"The view of {quoted(self.features_.names[column] for column in columns)}:\n{model}")
        return "\n\n".join(parts)


def _filled_labels(y: Any, rows: int) -> tuple[Any, Bools]:
    """Give labels in which some known one stands in for each gap, and which rows are known."""
    cells: Array = np.array(y, object) if isinstance(y, list | tuple) else np.asarray(y)
    known = np.asarray(~pd.isna(cells))
    if cells.dtype.kind in "OU":
        known[known] = cells[known] != ""
    if y is None or cells.size != rows or known.all():
        return y, np.ones(rows, bool)
    if not known.any():
        raise InputError("Every class is empty (NaN); co-training needs some labelled rows to start from.")
    filled = np.where(known, cells, cells[known][:1]).ravel()
    return pd.Series(filled).infer_objects().to_numpy(), known.ravel()
