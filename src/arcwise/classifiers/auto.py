"""The default classifier: unlike models, blended and calibrated on rows that they had not seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import clone

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.catalogue import make_model, model_name, split_specs
from arcwise.classifiers.features import Features
from arcwise.classifiers.pooling import fit_pool, pool
from arcwise.evaluation.counts import COUNT_METRICS
from arcwise.evaluation.splits import stratified_places
from arcwise.evaluation.thresholds import Costs, choose_offsets, cost_matrix, decide
from arcwise.model.spelling import label_of
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import OptionError, check_choice, check_number
from arcwise.runtime.seeds import stream_key
from arcwise.runtime.tasks import run_tasks

_FEW_ROWS = 2_000
_ENOUGH_VALIDATED = 10_000
_MOST_KERNEL_ROWS = 10_000
_MOST_FOREST_ROWS = 100_000
_MOST_FOREST_CELLS = 2**20  # Rows times classes: full-grown trees keep a count of each class at each node.
_MOST_BOOSTED_CLASSES = 12  # Boosting grows its trees for each class apart.
_MOST_PAIR_CELLS = 2**23  # The Bayesian classifiers count each pair of states in each class.
_STATES_OF_A_NUMBER = 10
_MOST_TUNED_CLASSES = 100
_LIKELY_CLASSES = 3
_LEAST_SHARE = 0.01


class Auto(TableClassifier):
    """Blends `models` by inner validation, gives calibrated probabilities, and decides for a metric or by costs.

    `models` are names or estimators; by default they suit the table's size. `metric` is "macro_f1", "accuracy",
    "balanced_accuracy", "kappa" or "mcc". `costs`, of each (true class, predicted class), take its place.
    """

    def __init__(
        self,
        *,
        models: str | Sequence[Any] | None = None,
        metric: str = "macro_f1",
        costs: Costs | None = None,
        folds: int = 3,
        seed: int = 0,
    ) -> None:
        self.models = models
        self.metric = metric
        self.costs = costs
        self.folds = folds
        self.seed = seed

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_choice("metric", self.metric, COUNT_METRICS)
        check_number("folds", self.folds, least=2, whole=True)
        labels = [label_of(label) for label in self.classes_]
        self.costs_ = None if self.costs is None else cost_matrix(self.costs, labels)
        specs = _default_models(features, len(labels)) if self.models is None else self.models
        specs = split_specs(specs) if isinstance(specs, str) else specs
        if not isinstance(specs, Sequence) or not specs:
            raise OptionError(f"models must list at least one model, as in auto(models=[tan,forest]); not {specs!r}.")
        models = [make_model(spec, seed=self.seed) for spec in specs]
        rows, chances = self._validated(models, features, classes, weights)
        # Weights that are shares, or a population's counts, must not pass for fewer or more checked rows.
        cases = weights[rows] / weights.mean()
        shares, self.biases_ = fit_pool(chances, classes[rows], cases)
        kept = np.flatnonzero(shares >= _LEAST_SHARE * shares.max()).tolist()
        self.names_, self.shares_ = [model_name(specs[at]) for at in kept], shares[kept]
        self.offsets_ = np.zeros(len(labels))
        if self.costs is None and self.metric != "accuracy" and len(rows) and len(labels) <= _MOST_TUNED_CLASSES:
            self.offsets_ = _best_offsets(pool(chances[kept], self.shares_, self.biases_), cases, self.metric)
        y = self.classes_[classes]
        self.members_ = run_tasks(lambda at: models[at].fit(features, y, weights), kept, "Fitting the models")

    def _validated(
        self, models: list[TableClassifier], features: Features, classes: Ints, weights: Floats
    ) -> tuple[Ints, Floats]:
        """Give rows, and each model's (rows, classes) predictions for them from a fit to other rows.

        A row that is alone in its class is always trained on, so every fit knows every class.
        """
        places = stratified_places(classes, self.folds, stream_key(self.seed, "auto"))
        places[np.bincount(classes)[classes] == 1] = -1
        tests = [test for fold in range(self.folds) if len(test := np.flatnonzero(places == fold))]
        tests = tests[: 1 + _ENOUGH_VALIDATED * self.folds // len(classes)]
        if not tests:
            return np.empty(0, np.int64), np.empty((len(models), 0, len(self.classes_)))

        def predicted(job: tuple[TableClassifier, Ints]) -> Floats:
            model, test = job
            train = np.flatnonzero(places != places[test[0]])
            fitted = clone(model).fit(features.take(train), self.classes_[classes[train]], weights[train])
            return fitted.predict_proba(features.take(test))

        found = run_tasks(predicted, [(model, test) for model in models for test in tests], "Validating the models")
        return np.concatenate(tests), np.vstack(found).reshape(len(models), -1, len(self.classes_))

    def _probabilities(self, features: Features) -> Floats:
        chances = run_tasks(lambda member: member.predict_proba(features), self.members_)
        return pool(np.array(chances), self.shares_, self.biases_)

    def decide(self, probabilities: Floats) -> Ints:
        if len(self.classes_) == 1:
            return super().decide(probabilities)
        return decide(probabilities, self.offsets_, self.costs_).astype(np.int64)

    def _describe(self) -> str:
        if len(self.members_) == 1:
            return f"{self.members_[0]}\nCalibrated by inner validation. {self._rule()}"
        shares = self.shares_ / (self.shares_.sum() or 1)
        listed = [f"  {shares[at]:4.0%}  {self.names_[at]}" for at in np.argsort(-shares, kind="stable")]
        return "\n".join(["A blend, weighed and calibrated by inner validation:", *listed, self._rule()])

    def _rule(self) -> str:
        if self.costs_ is not None:
            return "It picks the class with the least expected cost."
        if not self.offsets_.any():
            return "It picks the most probable class."
        if len(self.classes_) == 2:
            threshold = 1 / (1 + np.exp(self.offsets_[1] - self.offsets_[0]))
            return f'For {self.metric}, it picks "{self.classes_[1]}" above a probability of {threshold:.3f}.'
        factors = (f'"{label}" {np.exp(by):.2f}' for label, by in zip(self.classes_, self.offsets_, strict=True) if by)
        return f"For {self.metric}, it multiplies some probabilities before it picks the largest: {', '.join(factors)}."


def deciding_by(model: TableClassifier, *, metric: str | None, costs: Costs | None, seed: int) -> TableClassifier:
    """Make a model decide for a metric or by costs. Both need calibrated probabilities, which `Auto` gives it."""
    if metric is not None and costs is not None:
        raise OptionError("A model decides for a metric or by costs; give one of them.")
    if metric is None and costs is None:
        return model
    auto = model if isinstance(model, Auto) else Auto(models=[model], seed=seed)
    return auto.set_params(costs=costs) if metric is None else auto.set_params(metric=metric, costs=None)


def _default_models(features: Features, classes: int) -> list[str]:
    """Give the models that can take a table of this size in reasonable time and memory."""
    rows, states = len(features), int(np.maximum(features.sizes, _STATES_OF_A_NUMBER).sum())
    rounds = "max_iter=50,learning_rate=0.2,max_leaf_nodes=16" if rows <= _FEW_ROWS else "learning_rate=0.15"
    trees = f"trees=50,min_samples_leaf={1 + rows * classes // _MOST_FOREST_CELLS}".removesuffix(",min_samples_leaf=1")
    has_forests = rows <= _MOST_FOREST_ROWS
    suits = {
        f"boosting({rounds},max_features=0.3,min_samples_leaf=10)": classes <= _MOST_BOOSTED_CLASSES or not has_forests,
        f"forest({trees})": has_forests,
        f"extra-trees({trees})": has_forests,
        "svm(C=3)": rows <= _MOST_KERNEL_ROWS,
        "logistic": True,
        "bayes-ensemble": states**2 * classes <= _MOST_PAIR_CELLS,
    }
    return [spec for spec, is_suited in suits.items() if is_suited]


def _best_offsets(chances: Floats, cases: Floats, metric: str) -> Floats:
    """Aim at the counts that calibrated probabilities lead one to expect.

    Each row counts for each of its likeliest classes, by its probability. Offsets that are fitted to the rows' true
    classes follow their noise, and on small tables did worse than no offsets at all. The probabilities are
    estimates too, so the offsets go only half of the way.
    """
    step = 1 + len(chances) // (2 * _ENOUGH_VALIDATED)
    chances, cases = chances[::step], cases[::step]
    likely = np.argsort(-chances, axis=1, kind="stable")[:, :_LIKELY_CLASSES]
    expected = np.take_along_axis(chances, likely, axis=1) * cases[:, None]
    return choose_offsets(np.repeat(chances, likely.shape[1], axis=0), likely.ravel(), expected.ravel(), metric) / 2
