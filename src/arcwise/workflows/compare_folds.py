"""Fits every model on every fold. A model is shown its fold's training rows, and nothing else."""

import logging
import threading
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from arcwise.classifiers.catalogue import make_model
from arcwise.classifiers.features import Features
from arcwise.classifiers.native_threads import native_threads
from arcwise.evaluation.counts import Codes
from arcwise.evaluation.metrics import Predictions, class_prior, joined
from arcwise.evaluation.splits import Fold, Rows, cross_validation, fold_places, time_split
from arcwise.evaluation.thresholds import choose_offsets, decide
from arcwise.evaluation.trial import Plan, Trial
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ArcwiseError, DataError
from arcwise.runtime.kernel import COMPILING
from arcwise.runtime.notices import logger
from arcwise.runtime.seeds import stream_key
from arcwise.runtime.tasks import run_tasks
from arcwise.workflows.compare_rows import Cases

_INNER_FOLDS = 3
_running = threading.local()


class Outcome(NamedTuple):
    trials: dict[str, Trial]
    failures: dict[str, str]
    remarks: list[str]
    """What the models warned of, once each."""


@dataclass(frozen=True)
class Contest:
    """All that is the same for every model."""

    cases: Cases
    plan: Plan
    costs: Floats | None
    tune: str | None
    seed: int

    def run(self, models: Mapping[str, Any]) -> Outcome:
        folds = self.plan.folds
        errors: dict[str, dict[int, str]] = {name: {} for name in models}

        def attempt(job: tuple[str, int]) -> tuple[Predictions, float] | None:
            name, place = job
            if min(list(errors[name]), default=place) < place:
                return None
            _running.model, start = name, time.thread_time()
            try:
                # The folds fill the cores, and sums in BLAS would vary with its thread count.
                with native_threads(0):
                    return self._test(models[name], folds[place]), time.thread_time() - start
            except Exception as error:  # A model from outside may raise anything, and must not lose the others.
                text = " ".join(str(error).split())
                errors[name][place] = text if isinstance(error, ArcwiseError) else f"{type(error).__name__}: {text}"
                return None
            finally:
                _running.model = None

        jobs = [(name, place) for name in models for place in range(len(folds))]
        with _gathering_remarks() as remarks:
            results = dict(zip(jobs, run_tasks(attempt, jobs, "Fitting models"), strict=True))
        failures = {name: found[min(found)] for name, found in errors.items() if found}
        trials = {}
        for name in models:
            if name not in failures:
                parts, seconds = zip(*(results[name, place] or () for place in range(len(folds))), strict=True)
                trials[name] = Trial(self.plan, joined(parts), self.costs, sum(seconds))
        return Outcome(trials, failures, [f"{name} warned: {remarks[name]}" for name in trials if name in remarks])

    def _test(self, spec: Any, fold: Fold) -> Predictions:
        classes, weights, train = self.cases.classes, self.cases.weights, fold.train
        seed = stream_key(self.seed, "fold", fold.repeat, fold.number) % 2**31
        probabilities, predicted = self._predict(spec, train, fold.test, seed)
        if self.costs is not None:
            known = len(self.cases.values)
            predicted = decide(probabilities[:, :known], costs=self.costs[:known, :known])
        elif self.tune is not None:
            predicted = decide(probabilities, self._offsets(spec, train, seed, self.tune))
        prior = class_prior(classes[train], weights[train], len(self.cases.labels))
        priors = np.broadcast_to(prior, probabilities.shape)
        return Predictions(classes[fold.test], predicted, probabilities, priors, weights[fold.test])

    def _predict(self, spec: Any, train: Rows, test: Rows, seed: int) -> tuple[Floats, Codes]:
        """Give the probability of every class, learned or not, and the model's own decisions."""
        features, classes, weights, values, labels, _ = self.cases
        known, new = _parted(features, train, test)
        model = make_model(spec, seed=seed).fit(known, values[classes[train]], weights[train])
        own, places = model.predict_proba(new), np.searchsorted(values, model.classes_)
        if not np.isfinite(own).all():
            raise DataError("Some of its probabilities are not numbers.")
        probabilities = np.zeros((len(test), len(labels)))
        probabilities[:, places] = own
        return probabilities, places[model.decide(own) if len(places) > 1 else np.zeros(len(test), np.intp)]

    def _offsets(self, spec: Any, train: Rows, seed: int, metric: str) -> Floats | None:
        """Choose the threshold on an inner split of the training rows, of the same kind as the outer one."""
        groups, moments = (
            None if ranks is None else np.unique(ranks[train], return_inverse=True)[1]
            for ranks in (self.plan.groups, self.plan.moments)
        )
        if moments is not None:
            inner = [time_split(moments, 1 / _INNER_FOLDS)] if moments.any() else []
        else:
            inner = cross_validation(fold_places(self.cases.classes[train], groups, _INNER_FOLDS, seed))
        if not inner or not len(inner[0].train):
            return None
        held = train[np.concatenate([fold.test for fold in inner])]
        chances = np.vstack([self._predict(spec, train[fold.train], train[fold.test], seed)[0] for fold in inner])
        return choose_offsets(chances, self.cases.classes[held], self.cases.weights[held], metric)


def _parted(features: Features, train: Rows, test: Rows) -> tuple[Features, Features]:
    """Give the training and the tested rows, with only the labels that the training rows hold.

    Any other label becomes a gap. Even its being listed would reach a model, by way of the smoothing of counts.
    """
    values = features.values[train], features.values[test]
    sizes, states = features.sizes.copy(), list(features.states)
    for column in np.flatnonzero(sizes):
        cells = values[0][:, column]
        seen = np.flatnonzero(np.bincount(cells[~np.isnan(cells)].astype(np.intp)))
        if len(seen) < sizes[column]:
            codes = np.full(sizes[column] + 1, np.nan)
            codes[seen] = np.arange(len(seen))
            for side in values:
                side[:, column] = codes[np.nan_to_num(side[:, column], nan=-1).astype(np.intp)]
            sizes[column], states[column] = len(seen), tuple(states[column][state] for state in seen)
    known = replace(features, values=values[0], sizes=sizes, states=tuple(states))
    return known, replace(known, values=values[1])


@contextmanager
def _gathering_remarks() -> Iterator[dict[str, str]]:
    """Keep one warning or notice of each model, where there would be one for each fold."""
    remarks: dict[str, str] = {}
    show = warnings.showwarning

    def is_kept(message: object) -> bool:
        name = getattr(_running, "model", None)
        if name is not None:
            text = str(message).strip().partition("\n")[0]
            remarks[name] = min(text, remarks.get(name, text))
        return name is not None

    def warn(message: Warning | str, *where: Any, **more: Any) -> None:
        if not is_kept(message):
            show(message, *where, **more)

    def passes(record: logging.LogRecord) -> bool:
        # That notice explains a pause, so it is of no use afterwards.
        return record.getMessage() == COMPILING or not is_kept(record.getMessage())

    logger.addFilter(passes)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = warn
            yield remarks
    finally:
        logger.removeFilter(passes)
