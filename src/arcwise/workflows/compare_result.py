"""The results of comparing classifiers, on one table and on several, and how they read."""

import html
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from arcwise.evaluation.curves import CURVES, curve
from arcwise.evaluation.metrics import LOWER_IS_BETTER, METRICS, against_rest, measure_classes
from arcwise.evaluation.significance import Estimate, corrected_t
from arcwise.evaluation.trial import Plan, Trial
from arcwise.model.spelling import find_name
from arcwise.runtime.errors import DataError, OptionError, check_choice, check_number

BASELINE = "majority"
_SHOWN = ["accuracy", "accuracy_low", "accuracy_high", "macro_f1", "mcc", "roc_auc", "log_loss", "cost"]
_VERDICTS = {"wins": "better", "ties": "tie", "losses": "worse"}


class _Displayed:
    def _parts(self) -> list[str | pd.DataFrame]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return "\n\n".join(
            part if isinstance(part, str) else part.to_string(float_format="{:.4f}".format, na_rep="")
            for part in self._parts()
        )

    def _repr_html_(self) -> str:
        return "".join(
            f"<p>{html.escape(part)}</p>"
            if isinstance(part, str)
            else part.to_html(float_format="{:.4f}".format, na_rep="")
            for part in self._parts()
        )


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(_Displayed):
    """How well each model predicted rows that it had not learned from. Where `model` is left out, it is the best."""

    target: str
    classes: tuple[str, ...]
    metric: str
    """What the models are ranked by."""
    level: float
    """The confidence of intervals and verdicts."""
    notes: tuple[str, ...]
    """Reasons to doubt the figures, and the models that failed."""
    failures: Mapping[str, str]
    """Why each failed model failed. Its row of the summary is empty."""
    _plan: Plan
    _trials: Mapping[str, Trial]
    _rows: "pd.Index[Any]"
    """What the user calls each row."""
    _summary: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """The metrics, with a row for each model and the best first."""
        return self._summary.copy()

    @property
    def models(self) -> tuple[str, ...]:
        """The models that did not fail, best first."""
        return tuple(name for name in self._summary.index if name in self._trials)

    @property
    def seconds(self) -> "pd.Series[float]":
        """Each model's processor time over all folds. It varies from run to run, so it is not in the summary."""
        return pd.Series({name: self._trials[name].seconds for name in self.models}, name="seconds").rename_axis(
            "model"
        )

    @property
    def split(self) -> str:
        """How the rows were parted, in words."""
        return self._plan.description

    @property
    def headline(self) -> str:
        rows = self._plan.tested["row"].nunique()
        return f'Predicting "{self.target}" ({len(self.classes):,} classes) for {rows:,} rows by {self.split}.'

    @property
    def folds(self) -> pd.DataFrame:
        """The metrics of each `model`, `repeat` and `fold`."""
        return pd.concat({name: self._trials[name].by_fold for name in self.models}, names=["model"]).reset_index()

    @property
    def predictions(self) -> pd.DataFrame:
        """For each `model`, `repeat` and `row`: its `fold`, `actual` and `predicted` class, and each `p(class)`."""
        return pd.concat([self._predictions_of(name) for name in self.models], ignore_index=True)

    def confusion(self, model: str | None = None) -> pd.DataFrame:
        """Give the rows, or their weight, of each actual class by predicted class, averaged over the repeats."""
        cells = self._trial(model).predictions.confusion / self._plan.repeats
        counts = cells.astype(np.int64) if (cells % 1 == 0).all() and cells.max() < 2**53 else cells
        return pd.DataFrame(counts, pd.Index(self.classes, name="actual"), pd.Index(self.classes, name="predicted"))

    def per_class(self, model: str | None = None, *, beta: float = 1.0) -> pd.DataFrame:
        """Measure each class against the rest. In `f`, recall counts `beta` times as much as precision."""
        check_number("beta", beta, above=True)
        columns = measure_classes(self._trial(model).predictions, beta)
        columns["support"] = columns["support"] / self._plan.repeats
        return pd.DataFrame(columns, pd.Index(self.classes, name="class"))

    def positive_class(self, label: object = None) -> str:
        """Give the class that a curve is about: the one named, or else the rarest of those tested."""
        support = self.confusion().sum(axis="columns")
        if label is None:
            return str(support[support > 0].iloc[::-1].idxmin())
        name = find_name(label, self.classes, "label")
        if not support[name]:
            raise DataError(f'No tested row has the class "{name}", so it has no curve.')
        return name

    def curve(self, kind: str = "roc", *, label: object = None, beta: float = 1.0) -> pd.DataFrame:
        """Give each `model`'s "roc", "precision-recall", "calibration" or "cutoff" curve, for one class."""
        check_choice("kind", kind, CURVES)
        check_number("beta", beta, above=True)
        at = self.classes.index(self.positive_class(label))
        curves = {name: curve(kind, *against_rest(self._trials[name].predictions, at), beta) for name in self.models}
        return pd.concat(curves, names=["model"]).reset_index("model").reset_index(drop=True)

    def intervals(self, metric: str | None = None) -> pd.DataFrame:
        """Give each model's `mean` of a metric over the folds, with the corrected interval from `low` to `high`."""
        return self._estimates(self._samples(metric)).drop(columns="p_value")

    def significance(self, against: str | None = None, *, metric: str | None = None) -> pd.DataFrame:
        """Test each model against one by the corrected resampled t-test.

        Gives the mean `difference`, its interval, the `p_value`, and the `verdict`: "better", "worse" or "tie".
        """
        samples = self._samples(metric)
        other = samples[self.model_name(against)]
        table = self._estimates(samples.sub(other, axis="index")).rename(columns={"mean": "difference"})
        is_better = (table["difference"] < 0) == ((metric or self.metric) in LOWER_IS_BETTER)
        is_sure = table["p_value"] < 1 - self.level
        return table.assign(verdict=np.where(is_sure, np.where(is_better, "better", "worse"), "tie"))

    def model_name(self, model: str | None = None) -> str:
        """Give a model's name as the summary spells it."""
        name = self.models[0] if model is None else find_name(model, list(self._summary.index), "model")
        if name in self.failures:
            raise OptionError(f"{name} has no results. It failed: {self.failures[name]}")
        return name

    def _trial(self, model: str | None) -> Trial:
        return self._trials[self.model_name(model)]

    def _samples(self, metric: str | None) -> pd.DataFrame:
        chosen = metric or self.metric
        check_choice("metric", chosen, [name for name in METRICS if name in self._summary])
        return pd.DataFrame({name: self._trials[name].samples[chosen] for name in self.models})

    def _estimates(self, samples: pd.DataFrame) -> pd.DataFrame:
        found = [corrected_t(values, self._plan.test_to_train, self.level) for values in samples.to_numpy().T]
        return pd.DataFrame(found, pd.Index(samples.columns, name="model"), list(Estimate._fields))

    def _predictions_of(self, name: str) -> pd.DataFrame:
        found, labels = self._trials[name].predictions, pd.Index(self.classes)
        columns: dict[str, Any] = {
            "actual": pd.Categorical.from_codes(found.classes, labels),
            "predicted": pd.Categorical.from_codes(found.predicted, labels),
            "weight": found.weights,
        }
        columns |= {f"p({label})": found.probabilities[:, at] for at, label in enumerate(self.classes)}
        table = pd.concat([self._plan.tested, pd.DataFrame(columns)], axis="columns").sort_values(["repeat", "row"])
        table["row"] = self._rows.take(table["row"].to_numpy()).to_numpy()
        table.insert(0, "model", name)
        return table.drop(columns="weight") if (found.weights == 1).all() else table

    def _parts(self) -> list[str | pd.DataFrame]:
        shown = [name for name in dict.fromkeys([*_SHOWN, self.metric]) if name in self._summary]
        return [self.headline, self._summary[shown].assign(seconds=self.seconds), *self.notes]


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons(_Displayed):
    """The same models compared on several tables."""

    tables: Mapping[str, Comparison]
    metric: str

    @property
    def scores(self) -> pd.DataFrame:
        """The ranking metric, with a row for each model and a column for each table."""
        return pd.DataFrame({name: each.summary[self.metric] for name, each in self.tables.items()})

    @property
    def summary(self) -> pd.DataFrame:
        """Each model's `mean` score, its `mean_rank`, and its `wins`, `ties` and `losses` against all the others.

        A model that failed on a table is last there, and has no mean.
        """
        scores = self.scores
        ranks = scores.round(12).rank(ascending=self.metric in LOWER_IS_BETTER, na_option="bottom")
        table = pd.DataFrame(
            {"mean": scores.mean(axis="columns", skipna=False), "mean_rank": ranks.mean(axis="columns")}
        )
        records = pd.concat([self.record(name) for name in scores.index]).groupby("model").sum()
        return table.join(records).sort_values("mean_rank", kind="stable")

    def record(self, against: str = BASELINE) -> pd.DataFrame:
        """Count the tables on which each model is significantly better than one, no different, and worse."""
        models = self.scores.index
        other = find_name(against, list(models), "model")
        tested = {
            name: each.significance(other)["verdict"] for name, each in self.tables.items() if other in each.models
        }
        verdicts = pd.DataFrame(tested, models.drop(other))
        return pd.DataFrame({count: (verdicts == word).sum(axis="columns") for count, word in _VERDICTS.items()})

    @property
    def headline(self) -> str:
        return f"{self.metric} on {len(self.tables):,} tables. Wins, ties and losses are against all the other models."

    def _parts(self) -> list[str | pd.DataFrame]:
        summary = self.summary
        notes = [f"{name}: {note}" for name, each in self.tables.items() for note in each.notes]
        return [self.headline, pd.concat([self.scores.loc[summary.index], summary], axis="columns"), *notes]
