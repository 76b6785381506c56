"""From a raw table to a fitted classifier, and from new rows to its predictions."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from arcwise.classifiers.auto import deciding_by
from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.catalogue import make_model
from arcwise.evaluation.thresholds import Costs
from arcwise.files.tables.frames import Kinds, picked_names
from arcwise.model.spelling import label_of
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import OptionError
from arcwise.stats.matching import match_columns
from arcwise.stats.row_reading import Rows
from arcwise.workflows.labelled import labelled_table


def train(
    data: object,
    target: object,
    *,
    model: Any = "auto",
    seed: int = 0,
    metric: str | None = None,
    costs: Costs | None = None,
    kinds: Kinds | None = None,
    weights: str | Sequence[float] | Floats | None = None,
    ignore: Iterable[object] = (),
) -> TableClassifier:
    """Fit a classifier of the column `target`. It is a scikit-learn estimator that takes raw tables.

    `model` is a name with any options, such as "svm(kernel=poly)", or a scikit-learn classifier. With a `metric` or
    `costs`, any model is calibrated by inner validation and decides by them; "auto" alone aims at macro-F1.
    """
    estimator = deciding_by(make_model(model, seed=seed), metric=metric, costs=costs, seed=seed)
    table = labelled_table(data, target, kinds=kinds, weights=weights, ignore=ignore)
    estimator.fit(table.features, pd.Series(table.y, dtype=table.y.dtype, name=table.target), table.weights)
    estimator.target_name_ = table.target
    # A bare array has no names, so its columns are taken to be in the table's order.
    names = set(table.features.names)
    estimator.feature_names_in_ = np.array([name for name in table.frame.columns if name in names], object)
    return estimator


def classified_table(
    model: TableClassifier, rows: Rows, target: str | None = None, *, keep: Sequence[str] | None = None
) -> pd.DataFrame:
    """Give the columns to `keep`, by default those that the model does not use, then its class and probabilities."""
    frame, predicted = rows.frame, getattr(model, "target_name_", target or "class")
    if target is not None and target.strip().casefold() != predicted.casefold():
        raise OptionError(f'This classifier predicts "{predicted}"; train another one for "{target}".')
    used = set(match_columns(model.features_.names, frame).values())
    others = [name for place, name in enumerate(frame.columns) if place not in used]
    chances, labels = model.predict_proba(rows), [label_of(label) for label in model.classes_]
    found: dict[str, Any] = {"prediction": pd.Categorical.from_codes(model.decide(chances), pd.Index(labels))}
    found |= {f"P({predicted}={label})": chances[:, at] for at, label in enumerate(labels)}
    kept = others if keep is None else picked_names(keep, [*frame])
    copied = {f"{name} (input)" if name in found else name: frame[name] for name in kept}
    return pd.DataFrame(copied | found, index=frame.index)
