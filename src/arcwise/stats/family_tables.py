"""The table of counts of one family, for the jobs that need each family only once."""

import math
from collections.abc import Sequence

import numpy as np

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Floats, Ints


def cell_numbers(dataset: Dataset, members: Sequence[int]) -> Ints:
    """Give each row's cell in the table over some discrete variables, of which the last runs fastest."""
    cells = np.zeros(dataset.rows, np.int64)
    for member in members:
        cells *= dataset.sizes[member]
        cells += dataset.codes[member]
    return cells


def informative_weights(dataset: Dataset, child: int) -> Floats | None:
    """Give each row's weight as evidence about a child, which is 0 where an experiment set the child."""
    if dataset.set_variable is None:
        return dataset.weights
    weights: Floats = (dataset.set_variable != child) * (1.0 if dataset.weights is None else dataset.weights)
    return weights


def family_counts(dataset: Dataset, child: int, parents: Sequence[int]) -> Floats:
    """Count rows without gaps, with an axis for each parent and a last one for the child."""
    shape = dataset.sizes[[*parents, child]].tolist()
    cells = cell_numbers(dataset, [*parents, child])
    counts = np.bincount(cells, informative_weights(dataset, child), math.prod(shape))
    return np.divide(counts, dataset.copies, dtype=np.float64).reshape(shape)
