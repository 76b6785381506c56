"""The public engine: checks a question, and hands it to the solver that suits the network."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from arcwise.inference.answers import METHODS, Explanation, Marginals, from_logarithm
from arcwise.inference.discrete import DiscreteEngine
from arcwise.inference.evidence import Evidence, Given, read_evidence
from arcwise.inference.identification import check_effects
from arcwise.model.network import Network
from arcwise.runtime.errors import ModelError, OptionError, TooLargeError, check_choice, check_number, quoted

if TYPE_CHECKING:
    import pandas as pd

    from arcwise.inference.mixed import MixedEngine
    from arcwise.inference.rows import RowEngine

MAX_JOINT_CELLS = 2**24
"""Combinations of states in a joint distribution."""

Names = Iterable[str]


class Inference:
    """Answers questions about a network. Build it once and ask often, from any number of threads.

    `evidence` maps each variable to a state or a number, to a set of states, or to a likelihood for each state.
    `do` maps variables to the values that they are set to from outside.

    `method` says how `marginals` are found: "exact", or for a discrete network that is too large for that,
    "weighting" or "gibbs", which draw `samples` rows, or "loopy". All other questions are answered exactly.
    """

    def __init__(self, net: Network, *, method: str = "exact", samples: int = 100_000, seed: int = 0) -> None:
        if not isinstance(net, Network):
            raise ModelError(f"Inference needs a Network, not {type(net).__name__}; `fit` makes one from a DAG.")
        check_choice("method", method, METHODS)
        check_number("samples", samples, least=1, whole=True)
        check_number("seed", seed, whole=True)
        self._net, self._is_discrete = net, net.discrete
        self._method, self._samples, self._seed = method, int(samples), seed
        if method != "exact" and not self._is_discrete:
            raise OptionError(
                f'method="{method}" is for discrete networks, and this one has continuous variables. '
                'Use method="exact".'
            )

    def marginals(
        self, evidence: Given | None = None, do: Given | None = None, *, variables: Names | None = None
    ) -> Marginals:
        """Give `result[variable][state]` for every variable, or only for `variables`, which can be faster."""
        known = read_evidence(self._net, evidence, do)
        names = None if variables is None else self._names(variables)
        if known.forced:
            check_effects(self._net.dag, known, self._net.dag.nodes if names is None else names, jointly=False)
        if not self._is_discrete:
            return Marginals(self._mixed.marginals(known, names))
        if self._method != "exact":
            from arcwise.inference.approximate import estimate_marginals

            return estimate_marginals(self._discrete, known, names, self._method, self._samples, self._seed)
        try:
            return self._discrete.marginals(known, names)
        except TooLargeError as error:
            others = 'method="weighting", method="gibbs" or method="loopy"'
            raise TooLargeError(f"{error} For an approximate answer, give {others}.") from None

    def probability(self, evidence: Given | None, do: Given | None = None) -> float:
        """Give the probability of the evidence, which is 0 if it is impossible, and a density if it is continuous."""
        return from_logarithm(self.log_probability(evidence, do))

    def log_probability(self, evidence: Given | None, do: Given | None = None) -> float:
        """Give the natural logarithm of `probability`, which does not underflow however much is observed."""
        known = read_evidence(self._net, evidence, do)
        if known.forced:
            check_effects(self._net.dag, known.without(*known.observed), known.observed, jointly=True)
        return self._exact.log_probability(known)

    def joint(self, variables: Names, evidence: Given | None = None, do: Given | None = None) -> "pd.Series[float]":
        """Give the probability of each combination of some discrete variables' states."""
        import pandas as pd

        known, names = self._together(variables, evidence, do)
        states = [self._net.states(name) for name in names]
        if continuous := [name for name, own in zip(names, states, strict=True) if not own]:
            raise OptionError(
                f"A joint table is of discrete variables. Leave out {quoted(continuous)}, "
                "or ask for the covariance of continuous variables alone."
            )
        if math.prod(map(len, states)) > MAX_JOINT_CELLS:
            raise TooLargeError(
                f"The joint table of {quoted(names, most=5)} would have over {MAX_JOINT_CELLS:,} cells, the limit. "
                "Ask about fewer variables."
            )
        values = self._exact.joint(known, names).ravel()
        index = pd.MultiIndex.from_product(states, names=names)
        return pd.Series(values, index=index if len(names) > 1 else index.get_level_values(0), name="probability")

    def covariance(self, variables: Names, evidence: Given | None = None, do: Given | None = None) -> "pd.DataFrame":
        """Give the covariance matrix of some continuous variables. `marginals` gives their means."""
        import pandas as pd

        known, names = self._together(variables, evidence, do)
        if discrete := [name for name in names if self._net.states(name)]:
            raise OptionError(f"A covariance is of continuous variables. Leave out {quoted(discrete)}.")
        return pd.DataFrame(self._mixed.moments(known, names)[1], index=names, columns=names)

    def most_probable(
        self, variables: Names | None = None, evidence: Given | None = None, do: Given | None = None
    ) -> Explanation:
        """Give the best combination of states of `variables`, with the rest summed out; by default, of all."""
        if hasattr(variables, "items"):
            raise OptionError("most_probable takes names first; give the observations as evidence={...}.")
        known, names = self._together(self._net.dag.nodes if variables is None else variables, evidence, do)
        return self._exact.most_probable(known, names)

    def predict_proba(self, rows: Any, target: str) -> "pd.DataFrame":
        """Give the target's posterior in each row of a table, a column for each state. An empty cell is unobserved."""
        return self._rows.predict_proba(rows, target)

    def log_likelihood(self, rows: Any) -> "pd.Series[float]":
        """Give the natural logarithm of the probability of each row's filled cells."""
        return self._rows.log_likelihood(rows)

    def __repr__(self) -> str:
        return f"<Inference over {len(self._net.dag.nodes)} variables: {METHODS[self._method]}>"

    def _names(self, variables: Names) -> list[str]:
        listed = [variables] if isinstance(variables, str) or not isinstance(variables, Iterable) else variables
        # A set has no order of its own, and the answer's must not vary between runs.
        listed = sorted(listed, key=str) if isinstance(listed, set | frozenset) else listed
        return list(dict.fromkeys(self._net.node(name).name for name in listed))

    def _together(self, variables: Names, evidence: Given | None, do: Given | None) -> tuple[Evidence, list[str]]:
        known, names = read_evidence(self._net, evidence, do), self._names(variables)
        if not names:
            raise OptionError("Name at least one variable to ask about.")
        check_effects(self._net.dag, known, names, jointly=True)
        return known, names

    @property
    def _exact(self) -> "DiscreteEngine | MixedEngine":
        return self._discrete if self._is_discrete else self._mixed

    @cached_property
    def _discrete(self) -> DiscreteEngine:
        return DiscreteEngine(self._net)

    @cached_property
    def _mixed(self) -> "MixedEngine":
        from arcwise.inference.mixed import MixedEngine

        return MixedEngine(self._net)

    @cached_property
    def _rows(self) -> "RowEngine":
        from arcwise.inference.rows import RowEngine

        return RowEngine(self._net)
