"""Finds states for all variables that the network and the evidence allow together.

One such state proves that the evidence is possible without exact inference, and starts a Markov chain.
"""

import numpy as np

from arcwise.inference.domains import Domains, narrow
from arcwise.inference.estimate import relevant_factors
from arcwise.inference.exact import Solver
from arcwise.inference.factors import Question
from arcwise.runtime.arrays import Ints
from arcwise.runtime.progress import report_progress

_MOST_DEAD_ENDS = 100


class Constraints:
    """The zeros that bear on the evidence, and that narrowing has not already dealt with."""

    def __init__(self, solver: Solver, question: Question, domains: Domains) -> None:
        factors = solver.factors
        self._factors, self._question, self._domains = factors, question, domains
        self.above_evidence = relevant_factors(factors, question._replace(wanted=np.zeros_like(question.wanted)))
        """(factors,): the evidence's own tables and those of its ancestors. The rest can be drawn afterwards."""
        self.binding = self.above_evidence & solver.has_zeros
        """(factors,)"""
        bound = np.zeros(len(factors.sizes), np.bool_)
        for factor in np.flatnonzero(self.binding):
            scope = factors.scopes[factors.scope_starts[factor] : factors.scope_starts[factor + 1]]
            table = factors.tables[factors.table_starts[factor] : factors.table_starts[factor + 1]]
            cells = np.zeros(1, np.int64)
            for variable in scope:
                cells = np.add.outer(cells * factors.sizes[variable], self._choices(domains, variable)).ravel()
            self.binding[factor] = not table[cells].all()
            bound[scope] |= self.binding[factor]
        self._bound = np.flatnonzero(bound)
        self._dead_ends = np.zeros_like(factors.sizes)

    def find_states(self, rng: np.random.Generator) -> Ints | None:
        """Give a random state for each variable such that no table above the evidence is 0, or give up.

        After a dead end the search starts again, with the variables that caused trouble first.
        """
        for _ in range(_MOST_DEAD_ENDS):
            domains: Domains | None = self._domains
            for variable in self._bound[np.argsort(-self._dead_ends[self._bound], kind="stable")]:
                report_progress("Looking for a possible state", 0)
                if domains is not None and domains.sizes[variable] > 1:
                    domains = self._settle(domains, variable, rng)
                if domains is None:
                    self._dead_ends[variable] += 1
                    break
            if domains is not None:
                return domains.states[self._factors.state_starts[:-1] + rng.integers(domains.sizes)]
        return None

    def _settle(self, domains: Domains, variable: int, rng: np.random.Generator) -> Domains | None:
        for state in rng.permutation(self._choices(domains, variable)):
            trial = Domains(domains.sizes.copy(), domains.states.copy())
            trial.sizes[variable], trial.states[self._factors.state_starts[variable]] = 1, state
            if narrow(self._factors, self._question, self.binding, trial):
                return trial
        return None

    def _choices(self, domains: Domains, variable: int) -> Ints:
        start = self._factors.state_starts[variable]
        return domains.states[start : start + domains.sizes[variable]]
