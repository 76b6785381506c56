"""Exact answers to single questions about Gaussian and conditional Gaussian networks.

The posterior of a continuous variable is a mixture of Gaussians; its mean and deviation here are exact.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from arcwise.inference.answers import Explanation, Posteriors
from arcwise.inference.evidence import Evidence, impossible_evidence
from arcwise.inference.mixed_passes import BEST, JOINT, Rows
from arcwise.inference.mixed_solver import MixedSolver, Request, Solution
from arcwise.model.network import Network
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import OptionError, TooLargeError, quoted
from arcwise.runtime.limits import MAX_TABLE_CELLS

# Past this many Gaussians, asking about one variable at a time pays: each needs its own ancestors only.
_SPLIT_ABOVE = 2**15


class MixedEngine:
    """Serves any number of threads at once. Names must be spelled as the network spells them.

    Impossible evidence is an error, except to `log_probability`.
    """

    def __init__(self, net: Network) -> None:
        self._net, self._solver = net, MixedSolver(net)

    def marginals(self, evidence: Evidence, variables: Sequence[str] | None = None) -> Posteriors:
        """Give state probabilities, or a "mean" and an "sd", for all variables or the given ones."""
        names = list(dict.fromkeys(self._net.dag.nodes if variables is None else variables))
        discrete, continuous = self._by_kind(names)
        try:
            found = self._marginals(evidence, discrete, continuous, most_cells=_SPLIT_ABOVE)
        except TooLargeError:
            found = self._marginals(evidence, discrete, [])
            for name in continuous:
                found |= self._marginals(evidence, [], [name])
        return {name: found[name] for name in names}

    def log_probability(self, evidence: Evidence) -> float:
        """Give the logarithm of the evidence's probability, which is a density in its continuous values."""
        return float(self._solve(evidence, Request()).results.log_likelihoods[0]) + evidence.log_scale

    def joint(self, evidence: Evidence, variables: Sequence[str]) -> Floats:
        """Give the posterior table of distinct discrete variables, with an axis for each."""
        self._check_kind(variables, continuous=False)
        shape = [len(self._net.states(name)) for name in variables]
        if math.prod(shape) > MAX_TABLE_CELLS:
            raise TooLargeError(
                f"The joint table of {quoted(variables, most=5)} has over {MAX_TABLE_CELLS:,} cells, the limit."
            )
        request = Request(JOINT, factors=[(variables, np.ones(shape))])
        return self._answer(evidence, request).counts[-1].reshape(shape)

    def moments(self, evidence: Evidence, variables: Sequence[str]) -> tuple[Floats, Floats]:
        """Give the posterior means and the covariance matrix of continuous variables."""
        self._check_kind(variables, continuous=True)
        results = self._answer(evidence, Request(JOINT, variables)).results
        return results.means[0], results.spreads[0] + np.tril(results.spreads[0], -1).T

    def families(self, evidence: Evidence) -> tuple[float, dict[str, Floats]]:
        """Give `log_probability`, and the flat posterior of each discrete node's family."""
        names = list(self._solver.discrete_number)
        results, counts, _ = self._solve(evidence, Request(JOINT, names))
        return float(results.log_likelihoods[0]) + evidence.log_scale, dict(zip(names, counts, strict=False))

    def most_probable(self, evidence: Evidence, variables: Sequence[str]) -> Explanation:
        """Give the best joint states of the discrete variables, with all else summed or integrated out.

        Continuous variables then take the peak of the weightiest Gaussian in their mixture. A narrow
        Gaussian of little weight may have a higher density, but which one does would depend on the units.
        """
        discrete, continuous = self._by_kind(variables)
        chosen = self._with_best_states(evidence, discrete)
        if continuous:
            involved = {*continuous, *evidence.values}
            involved |= self._net.dag.ancestors(*involved)
            gaussians = [node for node in self._solver.continuous if node.name in involved - evidence.forced]
            switches = list(dict.fromkeys(parent.name for node in gaussians for parent in node.discrete_parents))
            peaks = self._marginals(self._with_best_states(chosen, switches), [], continuous)
            chosen = chosen._replace(values={**chosen.values, **{name: peaks[name]["mean"] for name in continuous}})
        answer: dict[str, Any] = {
            name: chosen.values[name] if name in chosen.values else self._net.states(name)[chosen.states[name]]
            for name in variables
        }
        return Explanation(answer, self.log_probability(chosen) - self.log_probability(evidence))

    def _with_best_states(self, evidence: Evidence, names: list[str]) -> Evidence:
        states = self._answer(evidence, Request(BEST, names)).results.states
        best = {name: int(states[self._solver.discrete_number[name], 0, 0]) for name in names}
        return evidence._replace(states={**evidence.states, **best})

    def _marginals(self, evidence: Evidence, discrete: list[str], continuous: list[str], **limit: Any) -> Posteriors:
        results = self._answer(evidence, Request(wanted=discrete + continuous, **limit)).results
        probabilities = iter(results.probabilities[0].tolist())
        found = {name: {state: next(probabilities) for state in self._net.states(name)} for name in discrete}
        for name, mean, variance in zip(continuous, results.means[0], results.spreads[0, :, 0], strict=True):
            found[name] = {"mean": float(mean), "sd": math.sqrt(variance)}
        return found

    def _by_kind(self, names: Sequence[str]) -> tuple[list[str], list[str]]:
        numbers = self._solver.discrete_number
        discrete = sorted((name for name in names if name in numbers), key=numbers.__getitem__)
        return discrete, [name for name in names if name not in numbers]

    def _check_kind(self, names: Sequence[str], continuous: bool) -> None:
        if others := self._by_kind(names)[not continuous]:
            raise OptionError(
                f"A joint distribution is of discrete variables alone or continuous ones alone. Leave out "
                f"{quoted(others)}, or give the discrete ones as evidence."
            )

    def _answer(self, evidence: Evidence, request: Request) -> Solution:
        solution = self._solve(evidence, request)
        if solution.results.log_likelihoods[0] == -math.inf:
            for name in evidence.observed:
                if self.log_probability(evidence.without(name)) == -math.inf:
                    evidence = evidence.without(name)
            raise impossible_evidence(self._net, evidence)
        return solution

    def _solve(self, evidence: Evidence, request: Request) -> Solution:
        solver = self._solver
        states = np.array([evidence.states.get(name, -1) for name in solver.discrete_number], np.int16)
        values = np.array([evidence.values.get(name, math.nan) for name in solver.continuous_number], np.float64)
        soft = [([name], weights) for name, weights in evidence.weights.items()]
        row = Rows(states.reshape(-1, 1), values.reshape(-1, 1), np.ones(1), np.empty(0, np.int64))
        return solver.solve(row, request._replace(dropped=evidence.forced, factors=[*soft, *request.factors]))
