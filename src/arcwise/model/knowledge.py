"""What is known about a graph before any data is seen."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from arcwise.model.dag import DAG, Arc, as_arc, spell_arcs
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Bools
from arcwise.runtime.errors import ModelError, check_number
from arcwise.runtime.limits import MAX_PARENTS


class Constraints(NamedTuple):
    """Knowledge in terms of numbered variables. The arrays are indexed [child, parent]."""

    allowed: Bools
    required: Bools
    max_parents: int


@dataclass(frozen=True, init=False)
class Knowledge:
    """Constraints that every learner obeys.

    `required` and `forbidden` are pairs (parent, child). `tiers` lists groups of variables from earliest
    to latest: no arc may run from a later tier to an earlier one. A variable in no tier is free.

    >>> Knowledge(tiers=[["age", "sex"], ["smoke"]], forbidden=[("age", "sex")]).tiers
    (('age', 'sex'), ('smoke',))
    """

    required: tuple[Arc, ...]
    forbidden: tuple[Arc, ...]
    tiers: tuple[tuple[str, ...], ...]
    max_parents: int | None

    def __init__(
        self,
        *,
        required: Iterable[Sequence[str]] | None = None,
        forbidden: Iterable[Sequence[str]] | None = None,
        tiers: Iterable[Iterable[str]] | None = None,
        max_parents: int | None = None,
    ) -> None:
        if max_parents is not None:
            check_number("max_parents", max_parents, whole=True)
        groups = tuple((tier,) if isinstance(tier, str) else tuple(tier) for tier in tiers or ())
        object.__setattr__(self, "required", tuple(dict.fromkeys(map(as_arc, required or ()))))
        object.__setattr__(self, "forbidden", tuple(dict.fromkeys(map(as_arc, forbidden or ()))))
        object.__setattr__(self, "tiers", groups)
        object.__setattr__(self, "max_parents", None if max_parents is None else int(max_parents))
        self._check_consistent()

    def constraints(self, names: Sequence[str]) -> Constraints:
        """Translate to numbers, where `names` are the table's variables in their numbered order."""
        count = len(names)
        allowed, required = ~np.eye(count, dtype=np.bool_), np.zeros((count, count), np.bool_)
        if self.required or self.forbidden or self.tiers:
            number = {name: position for position, name in enumerate(names)}
            spelled = self._spelled_as(number)
            for parent, child in spelled.required:
                required[number[child], number[parent]] = True
            for parent, child in spelled.forbidden:
                allowed[number[child], number[parent]] = False
            earlier: list[int] = []
            for tier in spelled.tiers:
                members = [number[name] for name in tier]
                allowed[np.ix_(earlier, members)] = False
                earlier += members
        limit = min(count - 1, MAX_PARENTS, count if self.max_parents is None else self.max_parents)
        return Constraints(allowed, required, limit)

    def record(self) -> dict[str, Any]:
        """Give the parts that are set, as values that JSON can hold."""
        lists = {part: [list(item) for item in getattr(self, part)] for part in ("required", "forbidden", "tiers")}
        limit = {} if self.max_parents is None else {"max_parents": self.max_parents}
        return {part: items for part, items in lists.items() if items} | limit

    def _spelled_as(self, known: dict[str, int]) -> "Knowledge":
        """Respell every name as the table does. Building anew finds contradictions that spelling hid."""
        return Knowledge(
            required=[[find_name(name, known) for name in arc] for arc in self.required],
            forbidden=[[find_name(name, known) for name in arc] for arc in self.forbidden],
            tiers=[[find_name(name, known) for name in tier] for tier in self.tiers],
            max_parents=self.max_parents,
        )

    def _check_consistent(self) -> None:
        level: dict[str, int] = {}
        for position, tier in enumerate(self.tiers):
            for name in tier:
                if level.setdefault(name, position) != position:
                    raise ModelError(f'"{name}" is in more than one tier.')
        if both := sorted(set(self.required) & set(self.forbidden)):
            raise ModelError(f"{spell_arcs(both)} cannot be both required and forbidden.")
        backwards = [(a, b) for a, b in self.required if a in level and b in level and level[a] > level[b]]
        if backwards:
            raise ModelError(f"The required {spell_arcs(backwards)} runs from a later tier to an earlier one.")
        try:
            graph = DAG({name for arc in self.required for name in arc}, self.required)
        except ModelError as cycle:
            raise ModelError(f"The required arcs cannot all hold. {cycle}") from None
        for child in graph.order:
            arcs = [(parent, child) for parent in graph.parents(child)]
            if self.max_parents is not None and len(arcs) > self.max_parents:
                raise ModelError(f"{spell_arcs(arcs)} are required, but max_parents is {self.max_parents}.")
