"""Decides how far to trust each table of a network classifier.

Columns that repeat each other's evidence make a Bayesian classifier too sure, and a table fitted to few rows adds
noise. So each table is raised to a power from 0 to 1, chosen to raise the likelihood of the classes, as in weighted
naive Bayes (Zaidi, Cerquides, Carman and Webb 2013). Each row is judged by tables that leave that row out, which for
counts costs next to nothing, so a table gains no trust by memorising.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.classifiers.conditionals import Layout, find_cells, new_tile
from arcwise.runtime.arrays import Array, Codes, Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import row_blocks

_PASSES = 2
# Each exponent has a Gaussian prior with this mean and precision.
_USUAL, _PULL = 0.1, 10.0
_WORK_PER_CALL = 2**24


class Rows(NamedTuple):
    codes: Codes
    classes: Ints
    weights: Floats


class _State(NamedTuple):
    exponents: Floats
    """(columns,)"""
    beliefs: Floats
    """(rows, classes): the probabilities under the exponents so far."""
    cells: Array
    """(rows,): each row's cell in the column at hand."""
    factors: Floats
    """(2, cells, classes): what the step at hand multiplies a belief by, for other classes and for the row's own."""


def fit_exponents(layout: Layout, logs: Floats, held_out: Floats, beliefs: Floats, rows: Rows, order: Ints) -> Floats:
    """Give each column's exponent, by Newton steps on one column at a time in the given order.

    The tables add to the (rows, classes) `beliefs`, which are updated in place. The rows have no gaps.
    """
    state = _State(np.zeros(len(order)), beliefs, new_tile(len(beliefs)), np.empty((2, *logs.shape)))
    visits = np.tile(order, _PASSES)
    for first, last in row_blocks(len(visits), max(1, _WORK_PER_CALL // beliefs.size)):
        report_progress("Weighing tables", first, len(visits))
        _take_steps(layout, logs, held_out, rows, visits[first:last], state)
    return state.exponents


@kernel
def _take_steps(layout: Layout, logs: Floats, held_out: Floats, rows: Rows, columns: Ints, state: _State) -> None:
    for column in columns:
        find_cells(layout, rows.codes, column, 0, state.cells)
        slope, curvature = _derivatives(logs, held_out, rows, state)
        old = state.exponents[column]
        step = (slope - _PULL * (old - _USUAL)) / (curvature + _PULL)
        step = min(max(step, -old), 1.0 - old)
        if step == 0.0:
            continue
        state.exponents[column] += step
        for cell in range(layout.starts[column, 0], layout.starts[column, -1]):
            for label in range(logs.shape[1]):
                state.factors[0, cell, label] = math.exp(step * logs[cell, label])
                state.factors[1, cell, label] = math.exp(step * held_out[cell, label])
        _update_beliefs(rows, state)


@subkernel
def _derivatives(logs: Floats, held_out: Floats, rows: Rows, state: _State) -> tuple[float, float]:
    """Give the slope of the log-likelihood in the column's exponent, and minus its second derivative."""
    slope, curvature = 0.0, 0.0
    for row in range(len(state.cells)):
        cell, truth = np.uint64(state.cells[row]), rows.classes[row]
        own, mean, square = held_out[cell, np.uint64(truth)], 0.0, 0.0
        for label in range(logs.shape[1]):
            lead = (logs[cell, label] - own) * (label != truth)
            mean += state.beliefs[row, label] * lead
            square += state.beliefs[row, label] * lead * lead
        slope -= rows.weights[row] * mean
        curvature += rows.weights[row] * (square - mean * mean)
    return slope, curvature


@subkernel
def _update_beliefs(rows: Rows, state: _State) -> None:
    beliefs = state.beliefs
    for row in range(len(state.cells)):
        cell, total = np.uint64(state.cells[row]), 0.0
        for label in range(beliefs.shape[1]):
            beliefs[row, label] *= state.factors[np.uint64(label == rows.classes[row]), cell, label]
            total += beliefs[row, label]
        scale = 1.0 / total
        for label in range(beliefs.shape[1]):
            # The floor keeps a belief clear of subnormal numbers, which are slow, and of 0, which is final.
            beliefs[row, label] = max(beliefs[row, label] * scale, 1e-200)
