"""Draws the gaps of rows that are too tangled for exact inference, by Gibbs sampling (Geman and Geman 1984)."""

import math

import numpy as np

from arcwise.inference.factors import Factors
from arcwise.inference.row_kernels import Batch, pick, row_start
from arcwise.runtime.arrays import Codes, Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import uniform_at

_SWEEPS = 20
_CELLS_PER_CALL = 2**15


def sweep_rows(logarithms: Factors, batch: Batch, rows: Ints) -> None:
    """Fill some rows of a batch, each copy with a chain of its own. No table may hold a zero."""
    variables = len(logarithms.sizes)
    owners = np.repeat(np.arange(variables), np.diff(logarithms.scope_starts))
    holders = owners[np.argsort(logarithms.scopes, kind="stable")]
    starts = np.concatenate([[0], np.bincount(logarithms.scopes).cumsum()])
    chances = np.empty(logarithms.sizes.max())
    step = max(1, _CELLS_PER_CALL // (variables * batch.filled.shape[1]))
    for first in range(0, len(rows), step):
        _sweep(logarithms, holders, starts, batch, rows[first : first + step], chances)
        report_progress("Drawing gaps", first, len(rows))


@kernel
def _sweep(factors: Factors, holders: Ints, starts: Ints, batch: Batch, rows: Ints, scratch: Floats) -> None:
    """`holders` lists, from each variable's start, its own factor and then its children's."""
    variables, copies = len(factors.sizes), batch.filled.shape[1]
    for chain in range(len(rows) * copies):
        row, copy = rows[chain // copies], chain % copies
        states = batch.filled[:, copy, row]
        for sweep in range(_SWEEPS):
            for variable in range(variables):
                if batch.codes[batch.lines[variable], row] < 0:
                    # The first sweep looks at parents only, as the children may have no states yet.
                    around = holders[starts[variable] : starts[variable + 1] if sweep else starts[variable] + 1]
                    chances = scratch[: factors.sizes[variable]]
                    _conditional(factors, batch, row, states, variable, around, chances)
                    position = ((row * copies + copy) * _SWEEPS + sweep) * variables + variable
                    states[batch.lines[variable]] = pick(chances, uniform_at(batch.key + 1, position))


@subkernel
def _conditional(
    factors: Factors, batch: Batch, row: int, states: Codes, variable: int, around: Ints, chances: Floats
) -> None:
    highest = -math.inf
    for state in range(len(chances)):
        states[batch.lines[variable]], chances[state] = state, 0.0
        for index in range(len(around)):
            line = batch.lines[around[index]]
            if line != batch.set_lines[row]:
                chances[state] += factors.tables[row_start(factors, batch.lines, states, around[index]) + states[line]]
        highest = max(highest, chances[state])
    for state in range(len(chances)):
        chances[state] = math.exp(chances[state] - highest)
