"""arcwise's side of cross-validating a classifier."""

import os
from functools import partial

import numpy as np
from timing import best_time, serve

from arcwise.classifiers.catalogue import make_model
from arcwise.workflows.labelled import labelled_table


def cross_validate(model, tables):
    os.environ["ARCWISE_THREADS"] = "1"
    found = []
    for path, target, folds in tables:
        table, folds = labelled_table(path, target), np.array(folds)
        y = np.unique(table.y, return_inverse=True)[1]
        splits = [
            (make_model(model), table.features.take(~held), y[~held], table.features.take(held), y[held])
            for held in (folds == fold for fold in range(folds.max() + 1))
        ]
        _right(splits[:1])
        seconds, right = best_time(partial(_right, splits))
        found.append({"seconds": seconds, "accuracy": right / len(y)})
    return sum(each["seconds"] for each in found), found


def _right(splits):
    return sum(int((model.fit(X, y).predict(held) == truth).sum()) for model, X, y, held, truth in splits)


serve(globals())
