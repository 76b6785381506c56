"""What a question gives back. Each is a dict that cannot be changed, and that says how it was found."""

import math
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn, Self, TypeVar

Value = TypeVar("Value")
Posteriors = dict[str, dict[str, float]]

METHODS = {
    "exact": "exact inference",
    "weighting": "likelihood weighting",
    "gibbs": "Gibbs sampling",
    "loopy": "loopy belief propagation",
}


class _Answer(dict[str, Value]):
    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("An answer cannot be changed; dict(answer) gives a copy that can.")

    __setitem__ = __delitem__ = __setattr__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild, (type(self), dict(self), vars(self))

    def _noting(self, **facts: object) -> Self:
        vars(self).update(facts)
        return self


def _rebuild(kind: type[_Answer[Any]], content: dict[str, Any], facts: dict[str, object]) -> _Answer[Any]:
    answer = dict.__new__(kind)
    dict.update(answer, content)
    return answer._noting(**facts)


class Marginals(_Answer[dict[str, float]]):
    """`result[variable][state]` is a probability. A continuous variable has a `"mean"` and an `"sd"` instead.

    `Marginals(posteriors)` is an exact answer, and `Marginals.estimated` makes any other.
    """

    method: str = "exact"
    standard_errors: Posteriors | None = None
    """Of a sampled answer, laid out like the answer itself."""
    effective_samples: float | None = None
    """Of a sampled answer: how many independent draws from the posterior it is worth."""
    converged: bool = True
    """False if the method's own checks failed, so that the answer may be far off."""

    @classmethod
    def estimated(
        cls,
        posteriors: Posteriors,
        method: str,
        *,
        standard_errors: Posteriors | None = None,
        effective_samples: float | None = None,
        converged: bool = True,
    ) -> "Marginals":
        return cls(posteriors)._noting(
            method=method, standard_errors=standard_errors, effective_samples=effective_samples, converged=converged
        )

    @property
    def approximate(self) -> bool:
        return self.method != "exact"

    @property
    def origin(self) -> str:
        """How the answer was found, in words."""
        if not self.approximate:
            return "exact"
        text = f"approximate, by {METHODS[self.method]}"
        if self.standard_errors is not None:
            largest = max((max(errors.values()) for errors in self.standard_errors.values()), default=0.0)
            text += f"; {self.effective_samples:,.0f} effective samples, standard errors up to {largest:.2g}"
        return text if self.converged else f"{text}; not converged"

    def __repr__(self) -> str:
        return f"<{self.origin}: {dict(self)}>" if self.approximate else repr(dict(self))


class Explanation(_Answer[Any]):
    """`result[variable]` is its state, or its value if it is continuous, in the most probable combination."""

    log_probability: float
    """Of that combination, given the evidence. With continuous variables in it, this is a density."""

    def __init__(self, states: Mapping[str, Any] | Iterable[tuple[str, Any]], log_probability: float) -> None:
        super().__init__(states)
        self._noting(log_probability=log_probability)

    @property
    def probability(self) -> float:
        return from_logarithm(self.log_probability)

    def __repr__(self) -> str:
        return f"<probability {self.probability:.4g}: {dict(self)}>"


def from_logarithm(logarithm: float) -> float:
    """A density can be too large for a float."""
    return math.exp(logarithm) if logarithm < math.log(sys.float_info.max) else math.inf
