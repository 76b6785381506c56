"""Gibbs sampling, with many chains that start far apart.

A sweep redraws each unobserved ancestor of the evidence given all others, and then draws the remaining
variables from their own tables. Zeros can wall a state in against changes of one variable at a time, so each
sweep also proposes a whole new state as likelihood weighting would, and takes it by the Metropolis rule.
The standard errors come from the spread between chains, which holds however slowly each of them moves.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.inference.estimate import Estimate, free_variables, relevant_factors, sampled
from arcwise.inference.exact import Solver
from arcwise.inference.factors import Factors, Question
from arcwise.inference.witness import Constraints
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import new_stream, next_uniform
from arcwise.runtime.tasks import run_tasks

CHAINS = 32

_LEAST_WARM_UP = 100
_ENOUGH_SAMPLES = 10 * CHAINS
_ENOUGH_JUMPS = 5
_STEPS_AT_ONCE = 2_000_000


class _Model(NamedTuple):
    factors: Factors
    logarithms: Floats
    moving: Ints
    """The unobserved variables above the evidence, parents first."""
    following: Ints
    """The other unobserved variables that matter, parents first."""
    weighing: Ints
    """The factors that carry evidence."""
    holders: Ints
    """For each variable, the factors above the evidence that hold it."""
    holder_starts: Ints


class _Chain(NamedTuple):
    states: Ints
    """(variables,)"""
    proposal: Ints
    """(variables,): scratch."""
    chances: Floats
    """(most states,): scratch."""
    stream: Ints
    counts: Floats
    """(all states,)"""


def run_chains(
    solver: Solver, question: Question, constraints: Constraints, starts: list[Ints], samples: int, seed: int
) -> Estimate:
    """Estimate the wanted marginals with a chain from each of `starts`."""
    factors, model = solver.factors, _model(solver, question, constraints.above_evidence)
    kept = -(-samples // len(starts))
    at_once = max(1, _STEPS_AT_ONCE // int(factors.sizes[factors.scopes].sum()))

    def run(number: int) -> tuple[Floats, int]:
        scratch = starts[number].copy(), np.empty(factors.sizes.max())
        counts = np.empty(factors.state_starts[-1])
        chain = _Chain(starts[number].copy(), *scratch, new_stream(seed, "gibbs", number), counts)
        for sweeps in (max(kept // 4, _LEAST_WARM_UP), kept):
            counts[:], jumps = 0, 0
            for done in range(0, sweeps, at_once):
                jumps += _sweep(model, chain, min(at_once, sweeps - done))
                report_progress("Running chains", done, sweeps)
        return counts / kept, jumps

    shares, jumps = zip(*run_tasks(run, range(len(starts)), "Running chains"), strict=True)
    marginals, variances = np.mean(shares, axis=0), np.var(shares, axis=0, ddof=1) / len(starts)
    within, between = np.add.reduceat([marginals * (1 - marginals), variances], factors.state_starts[:-1], axis=1)
    judged = free_variables(factors, question) & (between > 0)
    worth = float(np.min(within[judged] / between[judged], initial=kept * len(starts)))
    doubt = ""
    if constraints.binding.any() and min(jumps) < _ENOUGH_JUMPS:
        doubt = 'Zeros in the tables may have trapped the chains. Draw more samples, or try method="loopy".'
    elif worth < _ENOUGH_SAMPLES:
        doubt = 'The chains disagree or are too short. Draw more samples, or try method="loopy".'
    return sampled(factors, question, marginals, np.sqrt(variances), worth, doubt)


def _model(solver: Solver, question: Question, above: Bools) -> _Model:
    factors, variables = solver.factors, len(question.observed)
    unobserved = np.zeros_like(above)
    unobserved[:variables] = question.observed < 0
    owners = np.repeat(np.arange(len(above)), np.diff(factors.scope_starts))
    held, holders = factors.scopes[above[owners]], owners[above[owners]]
    order = np.argsort(held, kind="stable")
    return _Model(
        factors,
        solver.logarithms.tables,
        np.flatnonzero(above & unobserved),
        np.flatnonzero(relevant_factors(factors, question) & ~above),
        np.flatnonzero(above & ~unobserved),
        holders[order],
        np.searchsorted(held[order], np.arange(variables + 1)),
    )


@kernel
def _sweep(model: _Model, chain: _Chain, sweeps: int) -> int:
    """Move the chain and count its states. Give the number of whole proposals that it took."""
    jumps = 0
    for _ in range(sweeps):
        _draw_forward(model.factors, model.moving, chain.proposal, chain.stream)
        gain = _log_weight(model, chain.proposal) - _log_weight(model, chain.states)
        if next_uniform(chain.stream) < math.exp(gain):
            jumps += 1
            for index in range(len(model.moving)):
                chain.states[model.moving[index]] = chain.proposal[model.moving[index]]
        for index in range(len(model.moving)):
            _redraw(model, chain, model.moving[index])
        _draw_forward(model.factors, model.following, chain.states, chain.stream)
        for variable in range(len(chain.states)):
            chain.counts[model.factors.state_starts[variable] + chain.states[variable]] += 1.0
    return jumps


@subkernel
def _redraw(model: _Model, chain: _Chain, variable: int) -> None:
    chances = chain.chances[: model.factors.sizes[variable]]
    for state in range(len(chances)):
        chances[state] = 0.0
    for index in range(model.holder_starts[variable], model.holder_starts[variable + 1]):
        first, stride = _line(model.factors, model.holders[index], chain.states, variable)
        for state in range(len(chances)):
            chances[state] += model.logarithms[first + state * stride]
    peak = -math.inf
    for state in range(len(chances)):
        peak = max(peak, chances[state])
    for state in range(len(chances)):
        chances[state] = math.exp(chances[state] - peak)
    chain.states[variable] = _pick(chances, chain.stream)


@subkernel
def _draw_forward(factors: Factors, variables: Ints, states: Ints, stream: Ints) -> None:
    for index in range(len(variables)):
        variable = variables[index]
        first, _ = _line(factors, variable, states, variable)
        states[variable] = _pick(factors.tables[first : first + factors.sizes[variable]], stream)


@subkernel
def _log_weight(model: _Model, states: Ints) -> float:
    total = 0.0
    for index in range(len(model.weighing)):
        total += model.logarithms[_line(model.factors, model.weighing[index], states, len(states))[0]]
    return total


@subkernel
def _line(factors: Factors, factor: int, states: Ints, variable: int) -> tuple[int, int]:
    """Give the first cell and the stride of a factor's entries along one variable, with the others as they are."""
    cell, stride = 0, 0
    for link in range(factors.scope_starts[factor], factors.scope_starts[factor + 1]):
        member = factors.scopes[link]
        cell = cell * factors.sizes[member] + (0 if member == variable else states[member])
        stride = stride * factors.sizes[member] + (member == variable)
    return factors.table_starts[factor] + cell, stride


@subkernel
def _pick(chances: Floats, stream: Ints) -> int:
    """Both sums add in one order, so rounding never picks a state whose chance is 0."""
    total, running, picked = 0.0, 0.0, 0
    for state in range(len(chances)):
        total += chances[state]
    mark = next_uniform(stream) * total
    for state in range(len(chances) - 1):
        running += chances[state]
        picked += running <= mark
    return picked
