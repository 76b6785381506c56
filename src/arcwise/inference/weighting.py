"""Likelihood weighting: draws rows with the evidence held fixed, and weighs each by the evidence's likelihood."""

import math
from typing import NamedTuple

import numpy as np

from arcwise.inference.estimate import Estimate, relevant_factors, sampled
from arcwise.inference.exact import Solver
from arcwise.inference.factors import Factors, Question
from arcwise.inference.forward import ROWS_AT_ONCE, draw_variable, locate, new_scratch, thresholds_of
from arcwise.runtime.arrays import Array, Bools, Floats
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import stream_key
from arcwise.runtime.tasks import row_blocks, run_tasks

# With fewer, a handful of weights decide the standard errors too.
_ENOUGH_SAMPLES = 100
_ROWS_PER_TASK, _MOST_TASKS = 16 * ROWS_AT_ONCE, 64


class _Tally(NamedTuple):
    peak: Floats
    """(1,): the largest log-weight so far. The sums are of weights divided by its weight."""
    sums: Floats
    """(all states + 1, 2): the weights and their squares, over the rows with each state, and over all rows."""


def weigh(solver: Solver, question: Question, samples: int, seed: int) -> Estimate | None:
    """Estimate the wanted marginals, or give None if no row agrees with the evidence."""
    factors, logarithms = solver.factors, solver.logarithms.tables
    thresholds, key = thresholds_of(factors), stream_key(seed, "weighting")
    relevant = relevant_factors(factors, question)

    def draw(block: tuple[int, int]) -> _Tally:
        tally = _Tally(np.full(1, -math.inf), np.zeros((factors.state_starts[-1] + 1, 2)))
        codes, (offsets, chances) = np.empty((len(factors.sizes), ROWS_AT_ONCE), np.int16), new_scratch()
        weights = np.empty(ROWS_AT_ONCE)
        for first in range(*block, ROWS_AT_ONCE):
            count = min(ROWS_AT_ONCE, block[1] - first)
            _draw(thresholds, logarithms, question, key, first, relevant, codes, offsets[:count], chances, weights)
            _add(factors, question.wanted, codes, weights[:count], tally)
            report_progress("Weighing samples", first, samples)
        return tally

    tallies = run_tasks(draw, row_blocks(samples, max(_ROWS_PER_TASK, samples // _MOST_TASKS)), "Weighing samples")
    peak = max(tally.peak[0] for tally in tallies)
    if peak == -math.inf:
        return None
    weights, squares = np.sum([tally.sums * np.exp([1, 2] * (tally.peak - peak)) for tally in tallies], axis=0).T
    shares, worth = weights[:-1] / weights[-1], float(weights[-1] ** 2 / squares[-1])
    # The delta method for a ratio of sums.
    spread = squares[:-1] * (1 - shares) ** 2 + np.maximum(squares[-1] - squares[:-1], 0) * shares**2
    doubt = "" if worth >= _ENOUGH_SAMPLES else 'Too few samples carry weight. Draw more, or try method="gibbs".'
    return sampled(factors, question, shares, np.sqrt(spread) / weights[-1], worth, doubt)


@kernel
def _draw(
    thresholds: Factors,
    logarithms: Floats,
    question: Question,
    key: int,
    first: int,
    relevant: Bools,
    codes: Array,
    offsets: Array,
    chances: Floats,
    log_weights: Floats,
) -> None:
    """Draw `len(offsets)` rows into `codes`, (variables, rows), each with its log-weight."""
    variables, count = len(codes), len(offsets)
    for row in range(count):
        log_weights[row] = 0.0
    for factor in range(len(thresholds.table_starts) - 1):
        if factor < variables and question.observed[factor] < 0:
            if relevant[factor]:
                draw_variable(thresholds, factor, key, first, codes, 0, offsets, chances)
            continue
        for row in range(count if factor < variables else 0):
            codes[factor, row] = question.observed[factor]
        if relevant[factor]:
            scope = thresholds.scopes[thresholds.scope_starts[factor] : thresholds.scope_starts[factor + 1]]
            locate(thresholds.sizes, scope, 1, codes, 0, offsets)
            table = logarithms[thresholds.table_starts[factor] :]
            for row in range(count):
                log_weights[row] += table[offsets[row]]


@kernel
def _add(factors: Factors, wanted: Bools, codes: Array, weights: Floats, tally: _Tally) -> None:
    """Add rows to the tally. `weights` comes as logarithms, and is used up."""
    peak, sums = tally.peak[0], tally.sums
    for row in range(len(weights)):
        peak = max(peak, weights[row])
    if peak == -math.inf:
        return
    shrink, tally.peak[0] = math.exp(tally.peak[0] - peak), peak
    for state in range(len(sums)):
        sums[state, 0] *= shrink
        sums[state, 1] *= shrink * shrink
    for row in range(len(weights)):
        weights[row] = math.exp(weights[row] - peak)
        _count(sums, len(sums) - 1, weights[row])
    for variable in range(len(wanted)):
        for row in range(len(weights) if wanted[variable] else 0):
            _count(sums, factors.state_starts[variable] + codes[variable, row], weights[row])


@subkernel
def _count(sums: Floats, state: int, weight: float) -> None:
    sums[state, 0] += weight
    sums[state, 1] += weight * weight
