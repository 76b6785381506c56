"""Many classes as several two-class problems."""

import itertools
from typing import Any

import numpy as np
from sklearn.base import clone

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.features import Features
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import TooLargeError, check_choice
from arcwise.runtime.tasks import run_tasks

SCHEMES = ("one-against-all", "one-against-one")
MAX_PAIRS = 10_000
"""Models in one-against-one."""

_LEAST = 1e-12


class Multiclass(TableClassifier):
    """Fits a classifier of tables to each class against the rest, or to each pair of classes."""

    def __init__(self, estimator: Any, *, scheme: str = "one-against-all") -> None:
        self.estimator = estimator
        self.scheme = scheme

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_choice("multiclass", self.scheme, SCHEMES)
        count = len(self.classes_)
        problems = [(first, -1) for first in range(count)]
        if self.scheme == "one-against-one" or count == 2:
            if count * (count - 1) // 2 > MAX_PAIRS:
                raise TooLargeError(f"{count:,} classes make over {MAX_PAIRS:,} pairs; use one-against-all.")
            problems = list(itertools.combinations(range(count), 2))

        def fitted(problem: tuple[int, int]) -> TableClassifier:
            rows = np.isin(classes, problem) | (problem[1] < 0)
            return clone(self.estimator).fit(features.take(rows), classes[rows] == problem[0], weights[rows])

        self.problems_, self.members_ = problems, run_tasks(fitted, problems, "Fitting two-class models")

    def _probabilities(self, features: Features) -> Floats:
        totals = np.zeros((len(features), len(self.classes_)))
        by_pairs = self.problems_[0][1] >= 0
        for (first, second), member in zip(self.problems_, self.members_, strict=True):
            against, chance = np.maximum(member.predict_proba(features), _LEAST).T
            if by_pairs:
                totals[:, first] += against / chance
                totals[:, second] += chance / against
            else:
                totals[:, first] = chance
        # A class's share is 1 / (1 + the sum of the odds against it in each pair) (Price et al. 1995).
        shares = 1 / (1 + totals) if by_pairs else totals
        return shares / shares.sum(axis=1, keepdims=True)

    def _describe(self) -> str:
        names = [*(f'"{label}"' for label in self.classes_), "the rest"]
        pairs = zip(self.problems_, self.members_, strict=True)
        return "\n\n".join(
            f"{names[first]} (True) against {names[second]}:\n{model}" for (first, second), model in pairs
        )
