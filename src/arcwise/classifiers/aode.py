"""Averaged one-dependence estimators (Webb, Boughton and Wang 2005)."""

import numpy as np

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.bayes_text import aligned, class_line, listed, state_names
from arcwise.classifiers.conditionals import (
    NO_PARENT,
    Layout,
    add_evidence,
    count_cells,
    lay_out,
    log_prior,
    log_tables,
    normalised,
)
from arcwise.classifiers.cutting import choose_cuts, state_codes, state_counts
from arcwise.classifiers.dependence import MAX_LINKED_STATES, Dependence
from arcwise.classifiers.features import Features
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.errors import check_number
from arcwise.runtime.progress import report_progress

MAX_CELLS = 2**25
"""Cells of all the networks together. Past it, only the columns that tell most about the class serve as parents."""


class AODE(TableClassifier):
    """The average of one network for each column, in which that column and the class are the parents of all others.

    A network abstains on a row in which its parent is a gap, or has a state with fewer than `min_count` training
    cases. If all abstain, naive Bayes answers. The other options are those of `TAN`.
    """

    def __init__(
        self,
        *,
        min_count: float = 1.0,
        smoothing: float = 0.25,
        backoff: float = 5.0,
        discretise: str = "mdl",
        bins: int | None = None,
    ) -> None:
        self.min_count, self.smoothing, self.backoff = min_count, smoothing, backoff
        self.discretise, self.bins = discretise, bins

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        for option in ("min_count", "smoothing", "backoff"):
            check_number(option, getattr(self, option))
        self.cuts_ = choose_cuts(features, classes, weights, self.discretise, self.bins)
        codes, self.sizes_ = state_codes(features, self.cuts_), state_counts(features, self.cuts_)
        class_count = len(self.classes_)
        linked = Dependence(codes, self.sizes_, classes, weights, class_count).linked
        cells = (self.sizes_[linked] + 1).cumsum() * self.sizes_.sum() * class_count
        self.parents_: list[int] = linked[cells <= MAX_CELLS].tolist()
        self.log_prior_ = log_prior(classes, weights, self.smoothing)
        self.logs_: list[Floats] = []
        self.frequent_: list[Bools] = []
        for parent in [*self.parents_, NO_PARENT]:
            report_progress("Counting pairs of columns", len(self.logs_), len(self.parents_) + 1)
            layout = self._layout(parent)
            counts = count_cells(layout, codes, classes, weights, class_count)
            self.logs_.append(log_tables(layout, counts, self.smoothing, self.backoff))
            if parent != NO_PARENT:
                frequent = counts[slice(*layout.starts[parent, :2])].sum(axis=1) >= self.min_count
                self.frequent_.append(np.append(frequent, False))  # The last entry is the one that a gap finds.

    def _layout(self, parent: int) -> Layout:
        is_child = (np.arange(len(self.sizes_)) != parent) & (self.sizes_ <= MAX_LINKED_STATES)
        return lay_out(self.sizes_, np.where(is_child, parent, NO_PARENT)[:, None])

    def _probabilities(self, features: Features) -> Floats:
        codes = state_codes(features, self.cuts_)

        def joint(parent: int, logs: Floats) -> Floats:
            scores = np.tile(self.log_prior_, (len(features), 1))
            add_evidence(self._layout(parent), logs, codes, scores)
            return scores

        total = np.full((len(features), len(self.classes_)), -np.inf)
        for parent, logs, frequent in zip(self.parents_, self.logs_, self.frequent_, strict=False):
            np.logaddexp(total, joint(parent, logs), out=total, where=frequent[codes[parent], None])
        return normalised(np.where(total > -np.inf, total, joint(NO_PARENT, self.logs_[-1])))

    def _describe(self) -> str:
        rows = [["Parent", "States"]]
        rows += [
            [self.features_.names[parent], listed(state_names(self.features_, self.cuts_, parent))]
            for parent in self.parents_
        ]
        heading = (
            f"AODE: {len(self.parents_)} networks, in each of which all columns depend on the class and one parent."
        )
        return "\n".join([heading, class_line(self.classes_, self.log_prior_), "", *aligned(rows)])
