"""Puts named questions about a discrete network into the numbers that the solvers take."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import cast

import numpy as np

from arcwise.inference.answers import Explanation, Marginals, Posteriors
from arcwise.inference.evidence import Evidence, impossible_evidence
from arcwise.inference.exact import Solver
from arcwise.inference.factors import Question, flatten, open_question, with_factors
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.errors import ImpossibleEvidenceError, TooLargeError

# Finding the culprits among more observations than this would take too long.
_MOST_SUSPECTS = 300


class DiscreteEngine:
    """Exact answers. Names are the network's own, and `names=None` means every variable."""

    def __init__(self, net: Network) -> None:
        self.net = net
        nodes = [cast(DiscreteNode, net.node(name)) for name in net.dag.order]
        self.number = {node.name: number for number, node in enumerate(nodes)}
        self._solver = Solver(flatten(nodes), list(self.number), plain=True)
        self._open = open_question(len(nodes))
        self._nothing = self._open.dropped
        starts = self._solver.factors.state_starts
        self._cells = int(starts[-1])
        self._places = {name: np.arange(starts[number], starts[number + 1]) for name, number in self.number.items()}
        self._everything = self._layout(net.dag.nodes)

    def marginals(self, evidence: Evidence, names: Sequence[str] | None = None) -> Marginals:
        solver, question = self.pose(evidence, names)
        found = np.empty(self._cells)
        if solver.solve(question, found) == -math.inf:
            raise self.impossible(evidence)
        return Marginals(self.by_name(found, names))

    def log_probability(self, evidence: Evidence) -> float:
        solver, question = self.pose(evidence, ())
        return solver.solve(question, np.empty(self._cells)) + evidence.log_scale

    def joint(self, evidence: Evidence, names: Sequence[str]) -> Floats:
        """Give the probabilities flat, the last variable running fastest. They are the posterior of a table of ones."""
        solver, question = self.pose(evidence, ())
        ones = np.ones(math.prod(len(self._places[name]) for name in names))
        solver = _extended(solver, [[self.number[name] for name in names]], [ones])
        counts, last = np.zeros(len(solver.factors.tables)), len(solver.factors.table_starts) - 2
        if solver.solve(question, np.empty(self._cells), counts, last) == -math.inf:
            raise self.impossible(evidence)
        return counts[-len(ones) :].copy()

    def most_probable(self, evidence: Evidence, names: Sequence[str]) -> Explanation:
        from arcwise.inference.explanation import best_states

        solver, question = self.pose(evidence, names)
        states, found = best_states(solver, question._replace(maximised=question.wanted))
        if found == -math.inf:
            raise self.impossible(evidence)
        best = {name: self.net.states(name)[states[self.number[name]]] for name in names}
        return Explanation(best, min(found + evidence.log_scale - self.log_probability(evidence), 0.0))

    def pose(self, evidence: Evidence, names: Iterable[str] | None) -> tuple[Solver, Question]:
        """Give the question, and a solver whose factors include any likelihood evidence."""
        observed, number, solver = self._open.observed.copy(), self.number, self._solver
        for name, state in evidence.states.items():
            observed[number[name]] = state
        if evidence.weights:
            soft = sorted(evidence.weights)
            solver = _extended(solver, [[number[name]] for name in soft], [evidence.weights[name] for name in soft])
        wanted = self._open.wanted if names is None else self._mask(names)
        dropped = self._mask(evidence.forced) if evidence.forced else self._nothing
        return solver, Question(observed, wanted, dropped, self._nothing)

    def by_name(self, values: Floats, names: Sequence[str] | None) -> Posteriors:
        """Label an array that has an entry for each state."""
        listed, states, places = self._everything if names is None else self._layout(names)
        # Each inner zip takes its share of the one iterator, so that no Python code runs for each variable.
        shares = map(zip, states, repeat(iter(values[places].tolist())))
        return dict(zip(listed, map(dict, shares)))  # noqa: B905

    def impossible(self, evidence: Evidence) -> ImpossibleEvidenceError:
        """Name observations that cannot hold together, leaving out those that the proof does not need."""

        def is_contradictory(trial: Evidence) -> bool:
            solver, question = self.pose(trial, ())
            return solver.narrowed(question) is None

        proofs: list[Callable[[Evidence], bool]] = [is_contradictory] if is_contradictory(evidence) else []
        for proves in [*proofs, self.is_impossible]:
            suspects = sorted(evidence.observed)
            for name in suspects if len(suspects) <= _MOST_SUSPECTS else ():
                if proves(trial := evidence.without(name)):
                    evidence = trial
        return impossible_evidence(self.net, evidence)

    def is_impossible(self, evidence: Evidence) -> bool:
        """Whether exact inference is within its limits, and gives the evidence a probability of 0."""
        try:
            return self.log_probability(evidence) == -math.inf
        except TooLargeError:
            return False

    def _mask(self, names: Iterable[str]) -> Bools:
        mask = self._nothing.copy()
        for name in names:
            mask[self.number[name]] = True
        return mask

    def _layout(self, names: Sequence[str]) -> tuple[Sequence[str], list[tuple[str, ...]], Ints]:
        places = np.concatenate([np.empty(0, np.int64), *(self._places[name] for name in names)])
        return names, [self.net.states(name) for name in names], places


def _extended(solver: Solver, scopes: Sequence[Sequence[int]], tables: Sequence[Floats]) -> Solver:
    return Solver(with_factors(solver.factors, scopes, tables), solver.names, solver.order, plain=True)
