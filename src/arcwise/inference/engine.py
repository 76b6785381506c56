"""The public engine: names outside, numbers inside."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from arcwise.inference.exact import Solver
from arcwise.inference.factors import Question, flatten, open_question
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.model.spelling import find_name
from arcwise.runtime.errors import ImpossibleEvidenceError, ModelError, OptionError

Evidence = Mapping[str, Any]

# Finding the culprits among more observations than this would take too long.
_MOST_SUSPECTS = 300


class Inference:
    """Answers questions about a network. Build it once and ask often, from any number of threads.

    Evidence maps variables to states. A variable that was cut into intervals also takes a plain number.
    """

    def __init__(self, net: Network) -> None:
        if not isinstance(net, Network):
            raise ModelError(f"Inference needs a Network, not {type(net).__name__}; `fit` makes one from a DAG.")
        nodes = [node for node in map(net.node, net.dag.order) if isinstance(node, DiscreteNode)]
        self._variables = [node.variable for node in nodes]
        self._number = {node.name: number for number, node in enumerate(nodes)}
        self._solver = Solver(flatten(nodes), list(self._number))
        self._open = open_question(len(nodes))
        self._nothing = np.zeros(len(nodes), np.bool_)
        starts = self._solver.factors.state_starts.tolist()
        self._states = starts[-1]
        self._layout = {
            name: (net.states(name), slice(starts[self._number[name]], starts[self._number[name] + 1]))
            for name in net.dag.nodes
        }

    def marginals(
        self, evidence: Evidence | None = None, *, variables: Iterable[str] | None = None
    ) -> dict[str, dict[str, float]]:
        """Give `result[variable][state]` for every variable, or only for `variables`, which can be faster."""
        layout, wanted = self._layout, self._open.wanted
        if variables is not None:
            names = [find_name(name, layout) for name in ([variables] if isinstance(variables, str) else variables)]
            layout, wanted = {name: layout[name] for name in names}, self._nothing.copy()
            wanted[[self._number[name] for name in names]] = True
        question, marginals = self._question(evidence, wanted), np.empty(self._states)
        if self._solver.solve(question, marginals) == -math.inf:
            raise self._impossible(question)
        values = marginals.tolist()
        return {name: dict(zip(states, values[part])) for name, (states, part) in layout.items()}  # noqa: B905

    def probability(self, evidence: Evidence) -> float:
        """Give the probability of the evidence, which is 0 if it is impossible."""
        return math.exp(self.log_probability(evidence))

    def log_probability(self, evidence: Evidence) -> float:
        """Give the natural logarithm of `probability`, which does not underflow however much is observed."""
        return self._solver.solve(self._question(evidence, self._nothing), np.empty(self._states))

    def _question(self, evidence: Evidence | None, wanted: Any) -> Question:
        observed = self._open.observed.copy()
        if evidence is not None and not hasattr(evidence, "items"):
            raise OptionError(f'Evidence maps variables to states, as in {{"smoke": "yes"}}, not {evidence!r}.')
        for name, value in () if evidence is None else evidence.items():
            number = self._number.get(name)
            if number is None:
                number = self._number[find_name(name, self._layout)]
            state = self._variables[number].index(value)
            if observed[number] not in (-1, state):
                raise OptionError(f"The evidence gives {self._variables[number].name} two different states.")
            observed[number] = state
        return Question(observed, wanted, self._nothing, self._nothing)

    def _impossible(self, question: Question) -> ImpossibleEvidenceError:
        """Name observations that cannot hold together, none of which could be left out."""
        trial = question._replace(observed=question.observed.copy(), wanted=self._nothing)
        suspects = np.flatnonzero(trial.observed >= 0)
        for number in suspects if len(suspects) <= _MOST_SUSPECTS else ():
            trial.observed[number] = -1
            if self._solver.solve(trial, np.empty(self._states)) > -math.inf:
                trial.observed[number] = question.observed[number]
        culprits = [(self._variables[number], state) for number, state in enumerate(trial.observed) if state >= 0]
        spelled = ", ".join(f"{variable.name}={variable.states[state]}" for variable, state in culprits)
        return ImpossibleEvidenceError(f"The evidence is impossible: the network gives {spelled} a probability of 0.")
