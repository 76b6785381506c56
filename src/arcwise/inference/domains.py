"""Narrows each variable to the states that the evidence leaves possible.

An observed variable keeps one state. Zeros in the tables then rule out states of others, and so on (arc
consistency). A variable that is down to one state drops out of every clique, and the others shrink them.
"""

from typing import NamedTuple

import numpy as np

from arcwise.inference.factors import Factors, Question
from arcwise.runtime.arrays import Bools, Ints
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.limits import MAX_PARENTS


class Domains(NamedTuple):
    sizes: Ints
    """(variables,): how many states are possible."""
    states: Ints
    """(all states,): those states, from each variable's `state_starts` on."""


def new_domains(factors: Factors) -> Domains:
    return Domains(np.empty_like(factors.sizes), np.empty(factors.state_starts[-1], np.int64))


@kernel
def observe(factors: Factors, question: Question, domains: Domains) -> None:
    """Leave each observed variable its one state, and every other variable all of its states."""
    for variable in range(len(factors.sizes)):
        start, observed = factors.state_starts[variable], question.observed[variable]
        domains.sizes[variable] = factors.sizes[variable] if observed < 0 else 1
        for index in range(domains.sizes[variable]):
            domains.states[start + index] = max(index, observed)


def narrow(factors: Factors, question: Question, has_zeros: Bools, domains: Domains) -> bool:
    """Rule out states by the factors that have zeros. Give False if a variable has no state left."""
    never = np.iinfo(np.int64).max
    changed, checked = np.ones_like(domains.sizes), np.where(has_zeros, 0, never)
    checked[: len(changed)][question.dropped] = never
    scratch = np.empty(len(domains.states), np.bool_), np.empty((3, MAX_PARENTS + 1), np.int64)
    return _narrow(factors, domains, changed, checked, *scratch)


@kernel
def _narrow(factors: Factors, domains: Domains, changed: Ints, checked: Ints, seen: Bools, axes: Ints) -> bool:
    """`changed` (variables,) and `checked` (factors,) hold the times of the last such event."""
    clock, count, busy = 1, len(checked), True
    while busy:
        busy = False
        for step in range(2 * count):
            factor = step if step < count else 2 * count - 1 - step
            scope = factors.scopes[factors.scope_starts[factor] : factors.scope_starts[factor + 1]]
            stale = False
            for axis in range(len(scope)):
                stale |= changed[scope[axis]] > checked[factor]
            if not stale:
                continue
            clock += 1
            checked[factor] = clock
            _mark_supported(factors, domains, factor, scope, seen, axes)
            for axis in range(len(scope)):
                variable, kept = scope[axis], 0
                start = factors.state_starts[variable]
                for place in range(start, start + domains.sizes[variable]):
                    domains.states[start + kept] = domains.states[place]
                    kept += seen[place]
                if kept == 0:
                    return False
                if kept < domains.sizes[variable]:
                    domains.sizes[variable], changed[variable], busy = kept, clock, True
    return True


@subkernel
def _mark_supported(factors: Factors, domains: Domains, factor: int, scope: Ints, seen: Bools, axes: Ints) -> None:
    """Mark the places in `domains.states` that take part in some entry above 0."""
    place, first, stride = axes[0], axes[1], axes[2]
    last, step, unseen = len(scope) - 1, 1, 0
    for axis in range(last, -1, -1):
        place[axis] = first[axis] = factors.state_starts[scope[axis]]
        stride[axis] = step
        step *= factors.sizes[scope[axis]]
        for index in range(domains.sizes[scope[axis]]):
            seen[first[axis] + index] = False
        unseen += domains.sizes[scope[axis]]
    while unseen > 0:
        row, possible = factors.table_starts[factor], False
        for axis in range(last):
            row += domains.states[place[axis]] * stride[axis]
        for index in range(first[last], first[last] + domains.sizes[scope[last]]):
            if factors.tables[row + domains.states[index]] > 0.0:
                unseen -= not seen[index]
                seen[index] = possible = True
        for axis in range(last if possible else 0):
            unseen -= not seen[place[axis]]
            seen[place[axis]] = True
        axis = last - 1
        while axis >= 0 and place[axis] + 1 == first[axis] + domains.sizes[scope[axis]]:
            place[axis] = first[axis]
            axis -= 1
        if axis < 0:
            return
        place[axis] += 1
