"""Fewer columns for any model: those with the most information gain, or principal components."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.design import fit_design
from arcwise.classifiers.features import Features, numeric_features
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import OptionError, check_number, quoted
from arcwise.stats.intervals import n_log_n
from arcwise.stats.mdl import mdl_cuts


class Reduced(TableClassifier):
    """A classifier of tables behind a reduction that is learned from the training rows alone.

    `select` keeps that many columns. `pca` then keeps that many components or, if below 1, that share of the variance.
    """

    def __init__(self, estimator: Any, *, select: int | None = None, pca: float | None = None) -> None:
        self.estimator = estimator
        self.select = select
        self.pca = pca

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        self.kept_ = np.arange(len(features.names))
        if self.select is not None:
            check_number("select", self.select, least=1, whole=True)
            self.gains_ = information_gains(features, classes, weights)
            self.kept_ = np.sort(np.argsort(-self.gains_.round(12), kind="stable")[: self.select])
        if self.pca is not None:
            self._fit_components(features.select(self.kept_), weights, self.pca)
        self.estimator_ = clone(self.estimator).fit(self._reduced(features), self.classes_[classes], weights)

    def _fit_components(self, features: Features, weights: Floats, wanted: float) -> None:
        check_number("pca", wanted, above=True)
        if wanted > 1 and wanted % 1:
            raise OptionError(f"pca is a number of components, or a share of the variance below 1; not {wanted}.")
        self.design_ = fit_design(features, weights, scale=True)
        matrix = self.design_.matrix(features)
        self.centre_ = np.average(matrix, axis=0, weights=weights)
        # Rows and their mirror images have a mean of 0, which PCA's own unweighted centring leaves alone.
        spread = (matrix - self.centre_) * np.sqrt(weights)[:, None]
        self.axes_ = np.zeros((1, matrix.shape[1]))
        if spread.any():
            found = PCA().fit(np.vstack([spread, -spread]) if (weights != weights[0]).any() else spread)
            shares = found.explained_variance_ratio_
            count = int(wanted) if wanted >= 1 else np.searchsorted(shares.cumsum(), wanted) + 1
            self.axes_ = np.ascontiguousarray(found.components_[: min(count, np.count_nonzero(shares > 1e-12))])

    def _reduced(self, features: Features) -> Features:
        chosen = features.select(self.kept_)
        if self.pca is None:
            return chosen
        scores = (self.design_.matrix(chosen) - self.centre_) @ self.axes_.T
        return numeric_features(scores, [f"component {number + 1}" for number in range(len(self.axes_))])

    def _probabilities(self, features: Features) -> Floats:
        return self.estimator_.predict_proba(self._reduced(features))

    def decide(self, probabilities: Floats) -> Ints:
        return self.estimator_.decide(probabilities) if len(self.classes_) > 1 else super().decide(probabilities)

    def _describe(self) -> str:
        lines = []
        if self.select is not None:
            best = sorted(self.kept_, key=lambda column: -self.gains_[column])
            lines.append(f"Kept, by information gain: {quoted(self.features_.names[column] for column in best)}.")
        if self.pca is not None:
            lines.append(f"Principal components: {len(self.axes_):,}.")
        return "\n".join([*lines, str(self.estimator_)])


def information_gains(features: Features, classes: Ints, weights: Floats) -> Floats:
    """Give the bits that each column tells of the class. Numbers are cut by MDL, and gaps tell nothing."""
    gains, count = np.zeros(len(features.names)), int(classes.max()) + 1
    for column, size in enumerate(features.sizes):
        known = ~np.isnan(features.values[:, column])
        values, among, cases = features.values[known, column], classes[known], weights[known]
        if not size:
            cuts = mdl_cuts(values, among.astype(np.int16), cases)
            values, size = np.searchsorted(cuts, values), len(cuts) + 1
        table = np.bincount(values.astype(np.int64) * count + among, cases, size * count).reshape(size, count)
        joint, by_value, by_class, total = (n_log_n(table.sum(axis)).sum() for axis in ((), 1, 0, None))
        gains[column] = (joint - by_value - by_class + total) / weights.sum() / np.log(2)
    return gains
