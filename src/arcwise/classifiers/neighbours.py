"""Nearest neighbours on a table of labels, numbers and gaps."""

import numpy as np

from arcwise.classifiers import prototypes
from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.conditions import as_cases
from arcwise.classifiers.distance import Memory, scaled, scales_of, votes_of
from arcwise.classifiers.features import Features
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import check_choice, check_number

_REDUCTIONS = {"condensed": prototypes.condensed, "edited": prototypes.edited, "reduced": prototypes.reduced}


class Neighbours(TableClassifier):
    """The nearest rows vote with their weights, until they hold `k` cases; rows that tie all vote.

    Args:
        k: By default 5; but 1 for "condensed" and "reduced", which keep only what one neighbour needs.
        reduce: Which training rows to keep: "none" keeps all, and "edited" drops those that look like noise.
            "condensed" keeps enough to get the training rows right, and "reduced" thins those further.
    """

    def __init__(self, *, k: int | None = None, reduce: str = "none") -> None:
        self.k = k
        self.reduce = reduce

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_choice("reduce", self.reduce, ["none", *_REDUCTIONS])
        self.k_ = (1 if self.reduce in ("condensed", "reduced") else 5) if self.k is None else self.k
        check_number("k", self.k_, least=1, whole=True)
        self.scales_, self.n_rows_ = scales_of(features.values, features.sizes), len(features)
        values, weights, rows = scaled(features.values, self.scales_), as_cases(weights), np.arange(len(features))
        if self.reduce != "none":
            rows, weights = _distinct_rows(values, classes, weights)
        memory = Memory(np.ascontiguousarray(values[rows].T), features.sizes, classes[rows], weights)
        if self.reduce != "none":
            kept = _REDUCTIONS[self.reduce](memory)
            memory, rows = prototypes.memory_of(memory, kept), rows[kept]
        self.memory_: list[Array] = list(memory)
        self.kept_ = np.sort(rows)

    def _probabilities(self, features: Features) -> Floats:
        votes = votes_of(Memory(*self.memory_), scaled(features.values, self.scales_), self.k_, len(self.classes_))
        # A small imaginary case, so that a few votes do not make a class impossible.
        votes += 0.1 / len(self.classes_)
        return votes / votes.sum(axis=1, keepdims=True)

    def _describe(self) -> str:
        counts = np.bincount(Memory(*self.memory_).classes, minlength=len(self.classes_))
        how = "" if self.reduce == "none" else f", {self.reduce} from {self.n_rows_:,}"
        lines = [f"The nearest {self.k_} of {len(self.kept_):,} rows{how}."]
        return "\n".join(
            [*lines, *(f"  {label}: {count:,}" for label, count in zip(self.classes_, counts, strict=True))]
        )


def _distinct_rows(values: Floats, classes: Ints, weights: Floats) -> tuple[Ints, Array]:
    """Merge copies of a row and sort the rest, so that what is kept does not depend on the order of the table."""
    keys = np.column_stack([np.nan_to_num(values, nan=-1), classes])
    _, rows, groups = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return rows, np.bincount(groups.ravel(), weights)
