"""One model's predictions on every fold, and the figures that are drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from arcwise.evaluation.counts import Codes
from arcwise.evaluation.metrics import Predictions, measure
from arcwise.evaluation.significance import effective_rows, pseudo_values, wilson_interval
from arcwise.evaluation.splits import Fold, fold_places
from arcwise.runtime.arrays import Floats

_BLOCKS = 20


@dataclass(frozen=True, eq=False)
class Plan:
    """The folds that all models share."""

    description: str
    folds: Sequence[Fold]
    test_to_train: float
    """The correction of `corrected_t` for the values of `Trial.samples`."""
    by_blocks: bool
    """Whether the folds are too few or too small to vary, so that blocks of tested rows stand in for them."""
    groups: Codes | None = None
    moments: Codes | None = None
    """Each row's rank in time, if the split is by time."""

    @cached_property
    def tested(self) -> pd.DataFrame:
        """The `repeat`, `fold` and `row` of each prediction, in the order of the folds."""
        sizes = [len(fold.test) for fold in self.folds]
        return pd.DataFrame(
            {
                "repeat": np.repeat([fold.repeat for fold in self.folds], sizes),
                "fold": np.repeat([fold.number for fold in self.folds], sizes),
                "row": np.concatenate([fold.test for fold in self.folds]),
            }
        )

    @cached_property
    def tested_groups(self) -> Codes | None:
        return None if self.groups is None else np.unique(self.groups[self.tested["row"]], return_inverse=True)[1]

    @property
    def repeats(self) -> int:
        return self.folds[-1].repeat + 1


def plan_of(
    description: str, folds: Sequence[Fold], groups: Codes | None = None, *, leaves_one_out: bool = False
) -> Plan:
    """Make the plan of some folds. The blocks of leave-one-out count as the folds of a k-fold."""
    if len(folds) == 1 or leaves_one_out:
        return Plan(description, folds, 1 / (min(_BLOCKS, len(folds)) - 1) if leaves_one_out else 0.0, True, groups)
    tested, trained = sum(len(fold.test) for fold in folds), sum(len(fold.train) for fold in folds)
    return Plan(description, folds, tested / trained, False, groups)


@dataclass(frozen=True, eq=False)
class Trial:
    """A model's predictions, in the order of `plan.tested`."""

    plan: Plan
    predictions: Predictions
    costs: Floats | None
    seconds: float

    def summary(self, level: float) -> dict[str, float]:
        """Measure each repeat's predictions together, as Weka's Explorer does, and average over the repeats."""
        repeats = list(self.plan.tested.groupby("repeat").indices.values())
        found: Any = (
            pd.DataFrame([measure(self.predictions.take(rows), self.costs) for rows in repeats]).mean().to_dict()
        )
        # Repeats test the same rows again, so they do not narrow the interval.
        first, groups = self.predictions.take(repeats[0]), self.plan.tested_groups
        right = (first.classes == first.predicted).astype(np.float64)
        rows = effective_rows(right, first.weights, None if groups is None else groups[repeats[0]])
        low, high = wilson_interval(found["accuracy"], rows, level)
        return {"accuracy": found["accuracy"], "accuracy_low": low, "accuracy_high": high} | found

    @cached_property
    def by_fold(self) -> pd.DataFrame:
        places = self.plan.tested.groupby(["repeat", "fold"]).indices
        measured = [measure(self.predictions.take(rows), self.costs) for rows in places.values()]
        return pd.DataFrame(measured, pd.MultiIndex.from_tuples(list(places), names=["repeat", "fold"]))  # type: ignore[arg-type]

    @cached_property
    def samples(self) -> pd.DataFrame:
        """The values of each metric whose spread says how sure their mean is. They pair up between models."""
        if not self.plan.by_blocks:
            return self.by_fold
        # Blocks ignore the classes: the mix of classes is part of what varies from one test set to another.
        blocks = fold_places(np.zeros_like(self.predictions.classes), self.plan.tested_groups, _BLOCKS, 0)
        whole = measure(self.predictions, self.costs)
        if not blocks.any() or self.plan.folds[0].overlaps:
            return pd.DataFrame([whole])
        without = pd.DataFrame([measure(self.predictions.take(blocks != at), self.costs) for at in np.unique(blocks)])
        return pd.DataFrame({name: pseudo_values(value, without[name].to_numpy()) for name, value in whole.items()})
