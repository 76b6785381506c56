"""Active learning by uncertainty sampling (Lewis and Gale 1994): the rows whose class is most worth finding out."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import entr

from arcwise.classifiers.catalogue import make_model
from arcwise.classifiers.features import features_like
from arcwise.files.tables.columns import as_frame, typed_columns
from arcwise.model.column import Kind
from arcwise.model.spelling import find_name, label_of
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import DataError, check_choice, check_number
from arcwise.runtime.notices import notify
from arcwise.runtime.seeds import stream_key
from arcwise.workflows.labelled import labelled_table

_STRATEGIES: dict[str, Callable[[Floats], Floats]] = {
    "margin": lambda chances: 1 - np.diff(np.sort(chances)[:, -2:]).ravel(),
    "entropy": lambda chances: entr(chances).sum(axis=1) / np.log(chances.shape[1]),
    "least-confident": lambda chances: (1 - chances.max(axis=1)) / (1 - 1 / chances.shape[1]),
}


def rows_to_label(
    data: object,
    target: object,
    *,
    count: int = 10,
    model: Any = "logistic",
    strategy: str = "margin",
    ignore: Iterable[object] = (),
    seed: int = 0,
) -> pd.DataFrame:
    """Among the rows whose `target` is empty, give those that a model of the others is least sure of.

    They keep their index and columns, after `row` (counted from 1), `uncertainty` (from 0 to 1) and `prediction`.
    Copies of a row come after all distinct rows. Until two classes have been seen, rows are drawn at random.
    """
    check_number("count", count, least=1, whole=True)
    check_choice("strategy", strategy, _STRATEGIES)
    estimator, frame = make_model(model, seed=seed), as_frame(data)
    name = find_name(target, frame.columns.tolist(), "column")
    codes = typed_columns(frame, kinds={name: Kind.LABEL}, only=[name])[0].values.codes
    # Shuffled, so that the seed settles ties and the order of the file does not.
    pool = np.random.default_rng(stream_key(seed, "rows to label")).permutation(np.flatnonzero(codes < 0))
    if not len(pool):
        raise DataError(f'Every row has a class already. Leave "{name}" empty in the rows that could be labelled.')
    if len(np.unique(codes[codes >= 0])) < 2:
        notify(f'"{name}" has fewer than two classes so far, so these rows are drawn at random.')
        return _suggestions(frame, pool[:count], np.nan, None)
    table = labelled_table(frame, name, ignore=ignore)
    candidates = features_like(table.features, frame[list(table.features.names)].iloc[pool])
    chances = estimator.fit(table.features, table.y, table.weights).predict_proba(candidates)
    uncertainty = _STRATEGIES[strategy](chances)
    best = np.lexsort((-uncertainty.round(12), pd.DataFrame(candidates.values).duplicated().to_numpy()))[:count]
    predictions = [label_of(label) for label in estimator.classes_[estimator.decide(chances[best])]]
    return _suggestions(frame, pool[best], uncertainty[best], predictions)


def _suggestions(
    frame: pd.DataFrame, rows: Ints, uncertainty: Array | float, predictions: list[str] | None
) -> pd.DataFrame:
    added = {"row": rows + 1, "uncertainty": uncertainty, "prediction": predictions}
    chosen = frame.iloc[rows].rename(columns={name: f"{name} (input)" for name in added})
    return chosen.assign(**added)[[*added, *chosen.columns]]
