"""The baseline that every other model must beat."""

from typing import Any

import numpy as np

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.features import Features
from arcwise.runtime.arrays import Floats, Ints


class Majority(TableClassifier):
    """Predicts the commonest class, and gives the classes' shares as probabilities."""

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        self.shares_ = np.bincount(classes, weights) / weights.sum()

    def _probabilities(self, features: Features) -> Floats:
        return np.tile(self.shares_, (len(features), 1))

    def _describe(self) -> str:
        best = self.shares_.argmax()
        return f'Always "{self.classes_[best]}", the class of {self.shares_[best]:.1%} of the rows.'

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags
