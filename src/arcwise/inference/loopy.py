"""Loopy belief propagation (Murphy, Weiss and Jordan 1999): exact on a network without loops, often near on others.

Each factor in turn tells each of its variables what the rest of the network says of it. A variable's belief
is the product of what it was told, and is kept as a sum of logarithms.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.inference.domains import Domains
from arcwise.inference.estimate import Estimate, relevant_factors
from arcwise.inference.factors import Factors, Question
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.progress import report_progress

_MOST_SWEEPS = 1000
_SETTLED = 1e-10
# Damping calms messages that swing, but slows those that would settle at once.
_UNDAMPED_SWEEPS, _DAMPING = 30, 0.5
# Keeps every logarithm finite, so that a message can be taken out of a belief again.
_FLOOR = 1e-300


class _Messages(NamedTuple):
    beliefs: Floats
    """(all states,): logarithms; minus infinity for a state that is ruled out."""
    starts: Ints
    """(links + 1,): the place in the next three arrays of each pair of a factor and one of its variables."""
    told: Floats
    """The logarithm of what the factor last told the variable."""
    inward: Floats
    outward: Floats
    digits: Ints
    """(links,): scratch."""
    before: Floats
    """(links,): scratch."""


def pass_beliefs(factors: Factors, question: Question, domains: Domains) -> Estimate:
    """Sweep down the network and up again until the messages settle."""
    firsts, sizes = factors.state_starts[:-1], factors.sizes
    first_of = np.repeat(firsts, sizes)
    left = np.arange(len(first_of)) - first_of < np.repeat(domains.sizes, sizes)
    beliefs = np.full(len(first_of), -math.inf)
    beliefs[(first_of + domains.states)[left]] = 0.0
    starts, links = np.concatenate([[0], sizes[factors.scopes].cumsum()]), len(factors.scopes)
    told, inward, outward = np.zeros((3, starts[-1]))
    messages = _Messages(beliefs, starts, told, inward, outward, np.zeros(links, np.int64), np.empty(links))
    down = np.flatnonzero(relevant_factors(factors, question))
    route, marginals = np.concatenate([down, down[::-1]]), np.zeros_like(beliefs)
    for sweep in range(_MOST_SWEEPS):
        change = _sweep(factors, messages, route, 0.0 if sweep < _UNDAMPED_SWEEPS else _DAMPING)
        earlier, marginals = marginals, np.exp(beliefs - np.repeat(np.maximum.reduceat(beliefs, firsts), sizes))
        marginals /= np.repeat(np.add.reduceat(marginals, firsts), sizes)
        if max(change, np.abs(marginals - earlier).max()) < _SETTLED:
            return Estimate(marginals)
        report_progress("Passing beliefs", sweep)
    return Estimate(marginals, f'The messages did not settle in {_MOST_SWEEPS:,} sweeps. Try method="gibbs".')


@kernel
def _sweep(factors: Factors, messages: _Messages, route: Ints, damping: float) -> float:
    """Let the factors on the route speak in turn, and give the largest change in a message."""
    change = 0.0
    for step in range(len(route)):
        factor = route[step]
        first, stop = factors.scope_starts[factor], factors.scope_starts[factor + 1]
        for link in range(first, stop):
            _listen(factors, messages, link)
        _combine(factors, messages, factor, first, stop)
        for link in range(first, stop):
            change = max(change, _tell(factors, messages, link, damping))
    return change


@subkernel
def _listen(factors: Factors, messages: _Messages, link: int) -> None:
    """Work out a variable's belief without this factor's own part in it."""
    beliefs = messages.beliefs[factors.state_starts[factors.scopes[link]] :]
    start, stop, peak = messages.starts[link], messages.starts[link + 1], -math.inf
    for place in range(start, stop):
        messages.inward[place] = beliefs[place - start] - messages.told[place]
        peak = max(peak, messages.inward[place])
    for place in range(start, stop):
        messages.inward[place], messages.outward[place] = math.exp(messages.inward[place] - peak), 0.0


@subkernel
def _combine(factors: Factors, messages: _Messages, factor: int, first: int, stop: int) -> None:
    """For each variable, sum the table times the other variables' messages. `digits` counts through the cells."""
    digits = messages.digits
    for cell in range(factors.table_starts[factor], factors.table_starts[factor + 1]):
        product, after = factors.tables[cell], 1.0
        if product > 0.0:
            for link in range(first, stop):
                messages.before[link] = product
                product *= messages.inward[messages.starts[link] + digits[link]]
            for link in range(stop - 1, first - 1, -1):
                place = messages.starts[link] + digits[link]
                messages.outward[place] += messages.before[link] * after
                after *= messages.inward[place]
        for link in range(stop - 1, first - 1, -1):
            digits[link] += 1
            if digits[link] < factors.sizes[factors.scopes[link]]:
                break
            digits[link] = 0


@subkernel
def _tell(factors: Factors, messages: _Messages, link: int, damping: float) -> float:
    beliefs = messages.beliefs[factors.state_starts[factors.scopes[link]] :]
    start, stop, total, change = messages.starts[link], messages.starts[link + 1], _FLOOR, 0.0
    for place in range(start, stop):
        total += messages.outward[place]
    for place in range(start, stop):
        old, new = math.exp(messages.told[place]), messages.outward[place] / total
        change = max(change, abs(new - old))
        told = math.log(max(new + damping * (old - new), _FLOOR))
        beliefs[place - start] += told - messages.told[place]
        messages.told[place] = told
    return change
