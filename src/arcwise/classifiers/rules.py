"""Ordered lists of rules, learned by sequential covering (Clark and Niblett 1989; Mitchell 1997, chapter 10)."""

from dataclasses import dataclass

import numpy as np

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.conditions import as_cases, condition_text, cover_text
from arcwise.classifiers.features import Features
from arcwise.classifiers.ranks import Ranks, ranks_of
from arcwise.classifiers.rule_search import RELATIONS, Search, first_rules, narrow_rule
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import check_choice, check_number
from arcwise.runtime.progress import report_progress

_CRITERIA = ("m-estimate", "entropy", "frequency")


@dataclass(frozen=True)
class Rule:
    conditions: tuple[str, ...]
    """All must hold. The last rule of a list has none."""
    label: str
    counts: tuple[float, ...]
    """For each class, the training cases that this rule is the first to cover."""


class RuleList(TableClassifier):
    """Rules that are tried in order. Each is the best that a greedy search finds among the rows still uncovered.

    Args:
        criterion: What makes a rule good: the "m-estimate" of its accuracy, low "entropy", or the relative
            "frequency" of its class.
        m: For the m-estimate, how many imaginary cases in the shares of the whole table join those of a rule.
        min_rows: The cases that a rule must cover.
    """

    def __init__(self, *, criterion: str = "m-estimate", m: float = 10.0, min_rows: float = 1) -> None:
        self.criterion = criterion
        self.m = m
        self.min_rows = min_rows

    def rules(self) -> tuple[Rule, ...]:
        """Give the list as data."""
        if len(self.classes_) == 1:
            return (Rule((), str(self.classes_[0]), (1.0,)),)
        texts = [
            condition_text(self.features_, int(column), RELATIONS[int(relation)], value)
            for column, relation, value in self.conditions_
        ]
        return tuple(
            Rule(tuple(texts[start:stop]), str(self.classes_[counts.argmax()]), tuple(counts.tolist()))
            for start, stop, counts in zip(self.starts_[:-1], self.starts_[1:], self.counts_, strict=True)
        )

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_choice("criterion", self.criterion, _CRITERIA)
        check_number("m", self.m)
        check_number("min_rows", self.min_rows, above=True)
        weights, labels, ranks = as_cases(weights), len(self.classes_), ranks_of(features.values, features.sizes)
        search = Search(
            classes,
            weights,
            np.bincount(classes, weights) / weights.sum(),
            float(self.m) if self.criterion == "m-estimate" else 0.0,
            self.criterion == "entropy",
            float(self.min_rows),
            np.zeros((int(ranks.distinct.max()), labels)),
            np.empty((len(RELATIONS), labels)),
            np.empty(labels),
        )
        conditions: list[tuple[int, int, float]] = []
        left, starts, counts = np.arange(len(features)), [0], []
        while len(left):
            report_progress("Covering rows with rules", len(features) - len(left), len(features))
            rule, covered = _learn_rule(features.values, ranks, search, left)
            counts.append(np.bincount(classes[left[:covered]], weights[left[:covered]], labels))
            conditions += rule
            starts.append(len(conditions))
            left = left[covered:]
        self.conditions_ = np.array(conditions, float).reshape(-1, 3)
        self.starts_, self.counts_ = np.array(starts, np.int64), np.array(counts)

    def _probabilities(self, features: Features) -> Floats:
        found = np.empty(len(features), np.int64)
        first_rules(features.values, self.conditions_, self.starts_, found)
        smoothed = self.counts_ + 1 / len(self.classes_)
        return (smoothed / smoothed.sum(axis=1, keepdims=True))[found]

    def _describe(self) -> str:
        lines: list[str] = []
        for rule in self.rules():
            test = f"if {' and '.join(rule.conditions)}" if rule.conditions else "" if lines else "always"
            lines.append(
                f"{'else ' * bool(lines)}{test}".strip() + f": {rule.label} {cover_text(np.array(rule.counts))}"
            )
        return "\n".join(lines)


def _learn_rule(values: Floats, ranks: Ranks, search: Search, rows: Ints) -> tuple[list[tuple[int, int, float]], int]:
    """Give a rule's conditions and the number of rows that it covers, which are moved to the front.

    A rule with a condition never covers every row, so the list ends with one that has none.
    """
    bounds: dict[tuple[int, int], float] = {}
    covered = len(rows)
    while True:
        column, relation, value, kept = narrow_rule(values, ranks, search, rows[:covered])
        if not 0 < kept < covered:
            return [(*test, value) for test, value in bounds.items()], covered
        # A later bound on the same side of a number is the tighter one.
        bounds[column, relation], covered = value, kept
