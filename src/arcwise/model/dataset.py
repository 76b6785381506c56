"""A table in the form that learning works on."""

import dataclasses
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from arcwise.model.dag import DAG
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Codes, Floats, Ints

if TYPE_CHECKING:
    import pandas as pd

GAP = -1
"""The code of an empty cell."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Encoded rows. Variables are numbered in order of name, so nothing can depend on column order."""

    names: tuple[str, ...]
    domains: "tuple[Variable | pd.CategoricalDtype, ...]"
    """Each variable, or the categories that it is made from when first asked for; searches never ask."""
    sizes: Ints
    """(variables,): the number of states; 0 for a continuous variable."""
    codes: Codes
    """(variables, rows): state positions. For a continuous variable, 0 unless the cell is a gap."""
    column_order: tuple[str, ...]
    """The names as the user's table had them, for display."""
    numbers: dict[int, Floats] = field(default_factory=dict)
    """The values of each continuous variable, by its number."""
    weights: Floats | None = None
    """(rows,): how many cases each row stands for."""
    set_variable: Codes | None = None
    """(rows,): the variable that an experiment set in each row, or -1."""
    copies: int = 1
    """How many rows stand for each case, when gaps have been filled in several times over."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The columns that are not variables, each with the reason."""

    @property
    def rows(self) -> int:
        return int(self.codes.shape[1])

    @cached_property
    def cases(self) -> float:
        """The sample size."""
        return (self.rows if self.weights is None else float(self.weights.sum())) / self.copies

    @cached_property
    def has_gaps(self) -> bool:
        return bool(self.codes.min() == GAP)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(
            domain if isinstance(domain, Variable) else Variable(name, tuple(domain.categories.tolist()))
            for name, domain in zip(self.names, self.domains, strict=True)
        )

    @cached_property
    def number_of(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def replace(self, **changes: Any) -> "Dataset":
        return dataclasses.replace(self, **changes)

    def take(self, rows: Ints) -> "Dataset":
        """Give some of the rows, any of which may be named more than once."""
        return self.replace(
            codes=self.codes.take(rows, axis=1),
            numbers={number: values[rows] for number, values in self.numbers.items()},
            weights=None if self.weights is None else self.weights[rows],
            set_variable=None if self.set_variable is None else self.set_variable[rows],
        )

    def numbered(self, dag: DAG) -> list[list[int]]:
        """Give each variable's parents in a graph over the same names, by number."""
        return [sorted(self.number_of[parent] for parent in dag.parents(name)) for name in self.names]
