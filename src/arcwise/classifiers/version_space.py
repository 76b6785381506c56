"""Candidate elimination (Mitchell 1982, "Generalization as search").

A hypothesis is a conjunction: for each column anything, one label, or an interval. S, the most specific one that
covers the positive rows, is their bounding box. G, the most general ones that cover no negative row, can be
exponentially many. A row is classified without G (Hirsh 1992): some hypothesis covers it exactly if the box, grown
to hold it, still holds no negative row. So G is listed only when it is asked for.
"""

from typing import Any

import numpy as np

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.conditions import value_text
from arcwise.classifiers.features import Features
from arcwise.classifiers.hypotheses import general_boundary, vote_on_rows
from arcwise.model.spelling import find_name, label_of
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.errors import OptionError, TooLargeError, check_number, quoted
from arcwise.runtime.notices import notify
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import row_blocks

ANY = "any"
_WORK = 50_000_000

Hypothesis = dict[str, str]
"""For each column "any", a label, or an interval such as "[1, 4]" or "(2.5, inf)". Only "any" admits a gap."""


class CandidateElimination(TableClassifier):
    """All the conjunctions that agree with every training row.

    A row has probability 1 if all of them cover it, 0 if none does, and one half if they disagree. If none is left,
    the space has collapsed: a notice says so, S and G are empty, and every row gets the shares of the classes.

    Args:
        positive: The class that the conjunctions describe. By default it is the later of two in sorted order, such
            as "yes"; with more classes, each has its own space.
        limit: The most hypotheses that G may hold while it is listed.
    """

    def __init__(self, *, positive: object = None, limit: int = 1000) -> None:
        self.positive = positive
        self.limit = limit

    def specific(self, label: object = None) -> list[Hypothesis]:
        """Give S: one hypothesis, or none after a collapse. Name the class if several have a space."""
        space = self._space(label)
        if self.collapsed_[space]:
            return []
        lows, highs = self.boxes_[space]
        return [self._spelled(lows, highs, ~np.isnan(lows), "[]")]

    def general(self, label: object = None) -> list[Hypothesis]:
        """Give G. It is an error if G grows past the limit."""
        space = self._space(label)
        if self.collapsed_[space]:
            return []
        box, is_label = self.boxes_[space], self.features_.sizes > 0
        return [
            self._spelled(np.where(is_label, box[0], lows), -negated_highs, asked > 0, "()")
            for asked, lows, negated_highs in general_boundary(box, self._negatives(space), is_label, self.limit)
        ]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True
        return tags

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_number("limit", self.limit, least=1, whole=True)
        labels = self._labels()
        if self.positive is None:
            self.concepts_ = np.arange(len(labels) == 2, len(labels))
        else:
            self.concepts_ = np.array([labels.index(find_name(label_of(self.positive), labels, "label"))])
        self.rows_, self.row_classes_ = features.values.copy(), classes
        self.prior_ = np.bincount(classes, weights) / weights.sum()
        self.boxes_ = np.array([_box(features, classes == concept) for concept in self.concepts_])
        self.collapsed_ = np.array([_inside(box, self._negatives(at)).any() for at, box in enumerate(self.boxes_)])
        if self.collapsed_.any():
            lost = quoted(labels[concept] for concept in self.concepts_[self.collapsed_])
            notify(f'The version space of {lost} has collapsed: no conjunction fits every row. Try the model "rules".')

    def _probabilities(self, features: Features) -> Floats:
        votes = np.tile(self.prior_, (len(features), 1))
        for space in np.flatnonzero(~self.collapsed_).tolist():
            negatives, found = self._negatives(space), np.empty(len(features))
            for start, stop in row_blocks(len(features), _WORK // negatives.size + 1):
                report_progress("Predicting", start, len(features))
                vote_on_rows(
                    self.boxes_[space], negatives, features.sizes, features.values[start:stop], found[start:stop]
                )
            votes[:, self.concepts_[space]] = found
        others = np.setdiff1d(np.arange(len(self.prior_)), self.concepts_)
        votes[:, others] = (1 - votes[:, self.concepts_[:1]]) * self.prior_[others] / self.prior_[others].sum()
        votes[~votes.any(axis=1)] = self.prior_
        return votes / votes.sum(axis=1, keepdims=True)

    def _describe(self) -> str:
        lines = []
        for space, concept in enumerate(self.concepts_):
            label = self._labels()[concept]
            lines.append(f"The version space of {label}, over ({', '.join(self.features_.names)}):")
            if self.collapsed_[space]:
                lines.append("  It has collapsed: no conjunction fits every row.")
                continue
            lines.append(f"  S = {_set_text(self.specific(label))}")
            try:
                lines.append(f"  G = {_set_text(self.general(label))}")
            except TooLargeError as error:
                lines.append(f"  {error}")
        return "\n".join(lines)

    def _labels(self) -> list[str]:
        return [label_of(label) for label in self.classes_]

    def _negatives(self, space: int) -> Floats:
        return self.rows_[self.row_classes_ != self.concepts_[space]]

    def _space(self, label: object) -> int:
        if len(self.classes_) == 1:
            raise OptionError(f'Only the class "{self.classes_[0]}" was seen, so no version space was built.')
        described = [self._labels()[concept] for concept in self.concepts_]
        if label is None and len(described) == 1:
            return 0
        if label is None or label_of(label) not in described:
            raise OptionError(f"Name a class that has a version space: {quoted(described)}.")
        return described.index(label_of(label))

    def _spelled(self, lows: Floats, highs: Floats, asked: Bools, brackets: str) -> Hypothesis:
        features, hypothesis = self.features_, dict.fromkeys(self.features_.names, ANY)
        for column in np.flatnonzero(asked).tolist():
            if features.sizes[column]:
                text = value_text(features, column, lows[column])
            else:
                ends = [
                    str(end) if np.isinf(end) else value_text(features, column, end)
                    for end in (lows[column], highs[column])
                ]
                text = brackets[0] + ", ".join(ends) + brackets[1]
            hypothesis[features.names[column]] = text
        return hypothesis


def _box(features: Features, positive: Bools) -> Floats:
    """Give the lows and highs of the positive rows. They are NaN where anything goes: after a gap, or two labels."""
    rows = features.values[positive]
    box = np.array([rows.min(axis=0), rows.max(axis=0)])
    box[:, (features.sizes > 0) & (box[0] != box[1])] = np.nan
    return box


def _inside(box: Floats, rows: Floats) -> Bools:
    return np.asarray((np.isnan(box[0]) | ((box[0] <= rows) & (rows <= box[1]))).all(axis=1))


def _set_text(hypotheses: list[Hypothesis]) -> str:
    return "{" + ",\n       ".join(f"({', '.join(each.values())})" for each in hypotheses) + "}"
