"""Which directions in a learned graph rest on more than a tie."""

from collections.abc import Sequence

import numpy as np

from arcwise.model.dag import DAG, Arc
from arcwise.model.dataset import Dataset
from arcwise.model.equivalence import reversible_arcs
from arcwise.model.knowledge import Constraints
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Bools
from arcwise.runtime.errors import ModelError, OptionError, quoted


class KnownDirections:
    """What settles a direction besides the v-structures: knowledge, a given order, or an experiment.

    That a conditional-Gaussian network has no arc from a number to a label is a limit of the model, and
    settles nothing. Nor does a belief: it picks the direction that is drawn, but the data could never correct
    it. This object outlives the search, so it keeps no rows.
    """

    def __init__(self, dataset: Dataset, constraints: Constraints, order: Sequence[str] | None) -> None:
        self._number, self._constraints = dataset.number_of, constraints
        self.order = None if order is None else self._numbered(order)
        self._set: set[int] = set()
        self.leaning: Bools | None = None
        """(child, parent): the pairs whose two directions have different prior odds."""
        if dataset.set_variable is not None:
            self._set = set(np.unique(dataset.set_variable).tolist())

    def is_constrained(self, arc: Arc) -> bool:
        """Whether the reverse of this arc is ruled out, or would score differently."""
        leans = self.leaning is not None and self.leaning[self._number[arc[1]], self._number[arc[0]]]
        return bool(leans) or self.is_settled(arc)

    def is_settled(self, arc: Arc) -> bool:
        """Whether a constraint or an experiment tells this arc from its reverse."""
        parent, child = self._number[arc[0]], self._number[arc[1]]
        allowed, required, _ = self._constraints
        return bool(required[child, parent] or not allowed[parent, child] or {parent, child} & self._set)

    def undecided(self, dag: DAG) -> list[Arc]:
        return [] if self.order else reversible_arcs(dag, self.is_settled)

    def _numbered(self, order: Sequence[str]) -> list[int]:
        numbers = [self._number[find_name(name, self._number)] for name in order]
        if odd := [name for name, number in self._number.items() if numbers.count(number) != 1]:
            raise OptionError(f"order must list every variable once, which it does not for {quoted(odd)}.")
        position, names = np.argsort(numbers), list(self._number)
        for child, parent in np.argwhere(self._constraints.required & (position[:, None] < position)):
            raise ModelError(f'The required arc "{names[parent]} -> {names[child]}" goes against the given order.')
        return numbers
