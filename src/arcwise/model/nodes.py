"""One variable's distribution given its parents."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ModelError
from arcwise.runtime.limits import check_table_size

# A row may miss a sum of 1 by as much as rounding its entries to two or three digits explains.
_ROUNDING = 0.0201
# A row this near to 1 is left alone, so that saving and loading changes no bit.
_EXACT = 1e-12


@dataclass(frozen=True, eq=False)
class _Family:
    variable: Variable
    parents: tuple[Variable, ...]

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def discrete_parents(self) -> tuple[Variable, ...]:
        return tuple(parent for parent in self.parents if not parent.continuous)

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of states of each discrete parent."""
        return tuple(len(parent.states) for parent in self.discrete_parents)

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return False
        pairs = [(getattr(self, field.name), getattr(other, field.name)) for field in fields(self)]
        return all(np.array_equal(a, b) if isinstance(a, np.ndarray) else a == b for a, b in pairs)

    def __hash__(self) -> int:
        return hash((self.variable, self.parents))

    def _set(self, **values: Any) -> None:
        for field, value in values.items():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False
            object.__setattr__(self, field, value)

    def _array(self, what: str, values: ArrayLike, shape: tuple[int, ...]) -> Floats:
        """Copy numbers, flat or nested with the last axis running fastest, into the given shape."""
        try:
            array = np.array(values, dtype=np.float64, order="C")
        except (TypeError, ValueError) as error:
            raise ModelError(f"The {what} of {self.name} are not a table of numbers: {error}") from None
        needed = int(np.prod(shape))
        if array.size != needed:
            raise ModelError(f"{self.name} needs {needed:,} {what}, but has {array.size:,}.")
        if array.ndim > 1 and shape and array.shape not in (shape, (needed // max(shape[-1], 1), shape[-1])):
            raise ModelError(f"The {what} of {self.name} must have the shape {shape}, not {array.shape}.")
        if not np.isfinite(array).all():
            raise ModelError(f"The {what} of {self.name} must all be finite numbers.")
        return array.reshape(shape)

    def _spell_row(self, row: int) -> str:
        positions = np.unravel_index(row, self.shape)
        given = zip(self.discrete_parents, positions, strict=True)
        condition = ", ".join(f"{parent.name}={parent.states[position]}" for parent, position in given)
        return f"{self.name} given {condition}" if condition else self.name


@dataclass(frozen=True, eq=False, init=False)
class DiscreteNode(_Family):
    """A probability table, with an axis for each parent in order and a last one for the variable.

    `support` has an axis for each parent: the number of cases, real and imaginary, behind each row of a
    fitted table. It is what lets new rows be weighed against old ones.
    """

    probabilities: Floats
    support: Floats | None

    def __init__(
        self,
        variable: Variable,
        parents: Sequence[Variable],
        probabilities: ArrayLike,
        support: ArrayLike | None = None,
    ) -> None:
        self._set(variable=variable, parents=tuple(parents))
        if variable.continuous:
            raise ModelError(f"{self.name} has a probability table, so it needs at least one state.")
        for parent in parents:
            if parent.continuous:
                raise ModelError(f"The discrete {self.name} cannot have the continuous parent {parent.name}.")
        shape = (*self.shape, len(variable.states))
        check_table_size(self.name, shape)
        table = self._array("probabilities", probabilities, shape)
        self._normalise(table.reshape(-1, shape[-1]))
        cases = None if support is None else self._array("case counts", support, self.shape)
        if cases is not None and (cases < 0).any():
            raise ModelError(f"The case counts of {self.name} cannot be negative.")
        self._set(probabilities=table, support=cases)

    def _normalise(self, rows: Floats) -> None:
        if rows.min() < 0:
            row = int(rows.min(axis=1).argmin())
            raise ModelError(f"The row for {self._spell_row(row)} has a negative probability.")
        sums = rows.sum(axis=1)
        misses = np.abs(sums - 1)
        worst = int(misses.argmax())
        if misses[worst] > _ROUNDING:
            raise ModelError(f"The row for {self._spell_row(worst)} sums to {sums[worst]:.6g}, not 1.")
        if misses[worst] > _EXACT:
            rows /= np.where(misses > _EXACT, sums, 1.0)[:, None]


@dataclass(frozen=True, eq=False, init=False)
class GaussianNode(_Family):
    """A linear regression on the continuous parents, with normal noise.

    There is one for each combination of the discrete parents' states: every array has an axis for each
    discrete parent in order, and `slopes` has a last one for the continuous parents. In a fitted node,
    `moments` holds the sums behind each regression, so that new rows can be added: the row count, then
    the means of the continuous parents and the variable, then their centred sums of products.
    """

    intercept: Floats
    slopes: Floats
    variance: Floats
    moments: Floats | None

    def __init__(
        self,
        variable: Variable,
        parents: Sequence[Variable],
        intercept: ArrayLike,
        slopes: ArrayLike,
        variance: ArrayLike,
        moments: ArrayLike | None = None,
    ) -> None:
        self._set(variable=variable, parents=tuple(parents))
        if not variable.continuous:
            raise ModelError(f"{self.name} has states, so it needs a probability table.")
        width = len(self.continuous_parents) + 1
        check_table_size(self.name, (*self.shape, width + 1))
        sums = (*self.shape, 1 + width + width * width)
        self._set(
            intercept=self._array("intercepts", intercept, self.shape),
            slopes=self._array("slopes", slopes, (*self.shape, width - 1)),
            variance=self._array("variances", variance, self.shape),
            moments=None if moments is None else self._array("moments", moments, sums),
        )
        if self.variance.min() <= 0:
            row = self._spell_row(int(self.variance.argmin()))
            raise ModelError(f"The variance of {row} must be above 0, not {self.variance.min():g}.")

    @property
    def continuous_parents(self) -> tuple[Variable, ...]:
        return tuple(parent for parent in self.parents if parent.continuous)


Node = DiscreteNode | GaussianNode
