"""How well tables fitted to some rows predict others."""

import math

import numpy as np

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Array, Codes, Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel


def held_out_log_likelihoods(seen: Dataset, fresh: Dataset, families: Codes, ess: float) -> Floats:
    """Give each family's share of the fresh rows' log-likelihood, under the table that `fit` would make.

    Both datasets are discrete and unweighted, without gaps, and over the same variables. `families` is as
    in `Scorer.fill`, and `ess` is above 0.
    """
    members = np.arange(families.shape[1]) < 2 + families[:, 1:2]
    members[:, 1] = False
    largest = int(seen.sizes[families * members].prod(axis=1, where=members).max())
    cells = np.empty(max(seen.rows, fresh.rows), np.uint32)
    results = np.empty(len(families))
    _predict(seen.codes, fresh.codes, seen.sizes, families, float(ess), cells, np.empty((2, largest)), results)
    return results


@kernel
def _predict(
    seen: Codes, fresh: Codes, sizes: Ints, families: Codes, ess: float, cells: Array, counts: Floats, results: Floats
) -> None:
    for index in range(len(families)):
        states = sizes[families[index, 0]]
        size = _count(seen, sizes, families[index], cells, counts[0])
        _count(fresh, sizes, families[index], cells, counts[1])
        total, imaginary = 0.0, ess / size
        for first in range(0, size, states):
            support = imaginary * states
            for cell in range(first, first + states):
                support += counts[0, cell]
            for cell in range(first, first + states):
                if counts[1, cell] > 0.0:
                    total += counts[1, cell] * math.log((counts[0, cell] + imaginary) / support)
        results[index] = total


@subkernel
def _count(codes: Codes, sizes: Ints, family: Codes, cells: Array, counts: Floats) -> int:
    """Count a family's table, with the child running fastest, and give its size."""
    size, column = sizes[family[0]], codes[family[0]]
    for row in range(len(column)):
        cells[row] = column[row]
    for position in range(family[1]):
        column, stride = codes[family[2 + position]], np.uint32(size)
        for row in range(len(column)):
            cells[row] += np.uint32(column[row]) * stride
        size *= sizes[family[2 + position]]
    for cell in range(size):
        counts[cell] = 0.0
    for row in range(len(column)):
        counts[cells[row]] += 1.0
    return int(size)
