"""What the approximate methods share."""

from typing import NamedTuple

import numpy as np

from arcwise.inference.factors import Factors, Question, mark_relevant
from arcwise.runtime.arrays import Bools, Floats
from arcwise.runtime.kernel import kernel


class Estimate(NamedTuple):
    marginals: Floats
    """(all states,): right for the wanted variables only."""
    doubt: str = ""
    """Why the estimate may be further off than it says, and what to do; empty if the method's checks passed."""
    errors: Floats | None = None
    """(all states,)"""
    effective_samples: float | None = None


def free_variables(factors: Factors, question: Question) -> Bools:
    """(variables,): those that are wanted, and whose state is not known."""
    return question.wanted & (question.observed < 0) & (factors.sizes > 1)


def sampled(
    factors: Factors, question: Question, marginals: Floats, errors: Floats, worth: float, doubt: str
) -> Estimate:
    """A state that was never drawn may still be possible, so no error is put below the share of a single draw."""
    free = np.repeat(free_variables(factors, question), factors.sizes)
    return Estimate(marginals, doubt, np.where(free, np.maximum(errors, min(1 / worth, 0.5)), 0.0), worth)


def relevant_factors(factors: Factors, question: Question) -> Bools:
    """(factors,): those that the wanted variables or the evidence depend on."""
    relevant = np.empty(len(factors.table_starts) - 1, np.bool_)
    _mark(factors, question, relevant)
    return relevant


@kernel
def _mark(factors: Factors, question: Question, relevant: Bools) -> None:
    mark_relevant(factors, question, relevant)
