"""Measures what columns tell about the class, and about each other once the class is known."""

import numpy as np

from arcwise.classifiers.conditionals import NO_PARENT, count_cells, lay_out
from arcwise.model.dataset import GAP, Dataset
from arcwise.runtime.arrays import Codes, Floats, Ints
from arcwise.runtime.limits import MAX_TABLE_CELLS
from arcwise.stats.families import Scorer
from arcwise.stats.intervals import n_log_n
from arcwise.stats.scorer import make_scorer

MAX_LINKED = 1_000
"""Columns that may be or have a parent besides the class. The others depend on the class alone."""

MAX_LINKED_STATES = 256
"""States of one such column."""

_DIGITS = 9


class Dependence:
    """The measures of one encoded table. They are in nats for each case, and rounded so that ties are exact."""

    def __init__(
        self, codes: Codes, sizes: Ints, classes: Ints, weights: Floats, class_count: int, most: int = MAX_LINKED
    ) -> None:
        self._sizes, self._class_count, self._cases = sizes, class_count, float(weights.sum())
        layout = lay_out(sizes)
        counts, starts = count_cells(layout, codes, classes, weights, class_count), layout.starts[:, 0]
        by_state, by_class = counts.sum(axis=1), np.add.reduceat(counts, starts)
        within = np.add.reduceat(n_log_n(counts).sum(axis=1) - n_log_n(by_state), starts)
        overall = n_log_n(by_class).sum(axis=1) - n_log_n(by_class.sum(axis=1))
        self.relevance: Floats = ((within - overall) / self._cases).round(_DIGITS)
        """(columns,): mutual information with the class."""
        ranked = np.argsort(-self.relevance, kind="stable")
        ranked = ranked[(np.add.reduceat(by_state > 0, starts)[ranked] > 1) & (sizes[ranked] <= MAX_LINKED_STATES)]
        self.linked: Ints = ranked[sizes[ranked].cumsum() ** 2 * class_count <= 4 * MAX_TABLE_CELLS][:most]
        """The columns that may be or have parents, the most relevant first."""
        table = np.empty((len(self.linked) + 1, len(classes)), np.int16)
        table[:-1], table[-1] = codes[self.linked], classes
        # The scorer needs full rows. A gap counts as the commonest state of the row's class, which suggests no link.
        for place in np.flatnonzero(table.min(axis=1) == GAP):
            start, end = layout.starts[self.linked[place]]
            np.copyto(table[place], counts[start:end].argmax(axis=0)[classes], where=table[place] == GAP)
        all_sizes = np.append(sizes[self.linked], class_count)
        self._dataset = Dataset((), (), all_sizes, table, (), weights=None if (weights == 1).all() else weights)
        self._scorers: dict[str, Scorer] = {}

    def pairs(self, budget: int = MAX_TABLE_CELLS) -> Floats:
        """Give (linked, linked): mutual information given the class, or minus infinity for a table too large."""
        count = len(self.linked)
        return self.gains(np.arange(count), np.empty((count, 0), np.int64), "loglik", budget)

    def gains(self, children: Ints, parents: Ints, score: str, budget: int) -> Floats:
        """Give (children, linked): what each linked column would add to each child's score as one more parent.

        `children` and their (children, k) `parents` are positions in `linked`. A parent that would take a table past
        its share of `budget` cells gets minus infinity, as does one already in the family.
        """
        count, sizes, each = len(self.linked), self._dataset.sizes[:-1], np.arange(len(children))
        families = np.empty((len(children), parents.shape[1] + 3), np.int16)
        families[:, 0], families[:, 1], families[:, 2:-1] = children, parents.shape[1] + 1, np.sort(parents)
        families[:, -1] = count
        cells = sizes[children] * sizes[parents].prod(axis=1) * self._class_count
        allowed = np.zeros((count + 1, count + 1), np.bool_)
        allowed[children, :-1] = cells[:, None] * sizes <= budget // max(count, 1)
        scores = np.empty((len(children), count + 1))
        if len(children):
            if score not in self._scorers:
                self._scorers[score] = make_scorer(self._dataset, score)
            self._scorers[score].fill(families, allowed, scores)
        gains: Floats = ((scores[:, :-1] - scores[each, children, None]) / self._cases).round(_DIGITS)
        gains[each, children] = gains[each[:, None], parents] = -np.inf
        return gains

    def by_column(self, parents: Ints) -> Ints:
        """Translate (linked, k) parents, given as positions in `linked`, to (columns, k) column numbers."""
        translated = np.full((len(self._sizes), parents.shape[1]), NO_PARENT)
        translated[self.linked] = np.where(parents == NO_PARENT, NO_PARENT, self.linked[parents])
        return translated
