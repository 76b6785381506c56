"""What TAN and k-dependence classifiers share: naive Bayes with some arcs between the columns."""

import numpy as np

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.bayes_text import arc_lines, class_line
from arcwise.classifiers.conditionals import (
    NO_PARENT,
    add_evidence,
    count_cells,
    lay_out,
    log_prior,
    log_tables,
    normalised,
)
from arcwise.classifiers.cutting import choose_cuts, state_codes, state_counts
from arcwise.classifiers.dependence import Dependence
from arcwise.classifiers.features import Features
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import check_number


class AugmentedBayes(TableClassifier):
    """A subclass says which parents each column has besides the class."""

    smoothing: float
    backoff: float
    discretise: str
    bins: int | None

    def _choose_parents(self, dependence: Dependence) -> Ints:
        """Give (linked, k): positions in `dependence.linked`, the strongest parent first, padded with NO_PARENT."""
        raise NotImplementedError

    @property
    def arcs_(self) -> list[tuple[str, str]]:
        """The pairs (parent, child) among the columns. The class is a parent of every column too."""
        names = self.features_.names
        return [
            (names[self.parents_[child, at]], names[child]) for child, at in np.argwhere(self.parents_ != NO_PARENT)
        ]

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_number("smoothing", self.smoothing)
        check_number("backoff", self.backoff)
        self.cuts_ = choose_cuts(features, classes, weights, self.discretise, self.bins)
        codes, self.sizes_ = state_codes(features, self.cuts_), state_counts(features, self.cuts_)
        dependence = Dependence(codes, self.sizes_, classes, weights, len(self.classes_))
        self.parents_ = dependence.by_column(self._choose_parents(dependence))
        layout = lay_out(self.sizes_, self.parents_)
        counts = count_cells(layout, codes, classes, weights, len(self.classes_))
        self.logs_ = log_tables(layout, counts, self.smoothing, self.backoff)
        self.log_prior_ = log_prior(classes, weights, self.smoothing)

    def _probabilities(self, features: Features) -> Floats:
        scores = np.tile(self.log_prior_, (len(features), 1))
        add_evidence(lay_out(self.sizes_, self.parents_), self.logs_, state_codes(features, self.cuts_), scores)
        return normalised(scores)

    def _describe(self) -> str:
        heading = f"{type(self).__name__}: each column depends on the class and on the parents shown."
        lines = arc_lines(self.features_, self.cuts_, self.parents_)
        return "\n".join([heading, class_line(self.classes_, self.log_prior_), "", *lines])
