"""Measures what columns tell about the class, and about each other once the class is known."""

import math

import numpy as np

from arcwise.classifiers.conditionals import NO_PARENT, Layout, count_cells, lay_out
from arcwise.model.dataset import GAP, Dataset
from arcwise.runtime.arrays import Bools, Codes, Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.limits import MAX_TABLE_CELLS
from arcwise.stats.families import Scorer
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
        counts = count_cells(layout, codes, classes, weights, class_count)
        information, seen = np.zeros(len(sizes)), np.zeros_like(sizes)
        _measure_columns(layout, counts, information, seen)
        self.relevance: Floats = (information / self._cases).round(_DIGITS)
        """(columns,): mutual information with the class."""
        ranked = np.argsort(-self.relevance, kind="stable")
        ranked = ranked[(seen[ranked] > 1) & (sizes[ranked] <= MAX_LINKED_STATES)]
        self.linked: Ints = ranked[sizes[ranked].cumsum() ** 2 * class_count <= 4 * MAX_TABLE_CELLS][:most]
        """The columns that may be or have parents, the most relevant first."""
        table = np.empty((len(self.linked) + 1, len(classes)), np.int16)
        _fill_rows(layout, counts, codes, self.linked, classes, np.empty(class_count, np.int64), table)
        all_sizes = np.append(sizes[self.linked], class_count)
        self._dataset = Dataset((), (), all_sizes, table, (), weights=None if (weights == 1).all() else weights)
        self._scorers: dict[str, Scorer] = {}

    def pairs(self, budget: int = MAX_TABLE_CELLS) -> Floats:
        """Give (linked, linked): mutual information given the class, or minus infinity for a table too large."""
        count = len(self.linked)
        return self.gains(np.arange(count), np.empty((count, 0), np.int64), "loglik", budget)

    def heaviest_tree(self) -> Ints:
        """Give each linked column's parent in the tree with the most information, which hangs from the first.

        The weights are symmetric, so Prim's algorithm serves. The general branching of `chow_liu` would take longer
        than all the rest of a fit to a small table.
        """
        parents = np.full(len(self.linked), NO_PARENT)
        _span(self.pairs(), np.full(len(parents), -np.inf), np.zeros(len(parents), np.bool_), parents)
        return parents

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


@kernel
def _measure_columns(layout: Layout, counts: Floats, information: Floats, seen: Ints) -> None:
    """Give each column its mutual information with the class, times its cases, and the number of states seen."""
    for column in range(len(seen)):
        table, total = counts[layout.starts[column, 0] : layout.starts[column, 1]], 0.0
        for state in range(len(table)):
            cases = 0.0
            for label in range(table.shape[1]):
                cases += table[state, label]
                information[column] += _n_log_n(table[state, label])
            information[column] -= _n_log_n(cases)
            seen[column] += cases > 0.0
            total += cases
        for label in range(table.shape[1]):
            cases = 0.0
            for state in range(len(table)):
                cases += table[state, label]
            information[column] -= _n_log_n(cases)
        information[column] += _n_log_n(total)


@subkernel
def _n_log_n(cases: float) -> float:
    return cases * math.log(cases) if cases > 0.0 else 0.0


@kernel
def _fill_rows(
    layout: Layout, counts: Floats, codes: Codes, linked: Ints, classes: Ints, modes: Ints, table: Codes
) -> None:
    """Copy the linked columns and then the classes into `table`, for a scorer, which needs full rows.

    A gap becomes the commonest state of the row's class, so that columns that go missing together do not seem linked.
    """
    for place, column in enumerate(linked):
        start = layout.starts[column, 0]
        for label in range(len(modes)):
            modes[label] = 0
            for state in range(layout.sizes[column]):
                if counts[start + state, label] > counts[start + modes[label], label]:
                    modes[label] = state
        for row in range(len(classes)):
            table[place, row] = modes[classes[row]] if codes[column, row] == GAP else codes[column, row]
    for row in range(len(classes)):
        table[len(linked), row] = classes[row]


@kernel
def _span(weights: Floats, best: Floats, joined: Bools, parents: Ints) -> None:
    """`best` is each node's heaviest edge into the tree. A node that has none when its turn comes starts another."""
    for _ in range(len(parents)):
        newest = -1
        for node in range(len(parents)):
            if not joined[node] and (newest < 0 or best[node] > best[newest]):
                newest = node
        joined[newest] = True
        for node in range(len(parents)):
            if not joined[node] and weights[node, newest] > best[node]:
                best[node], parents[node] = weights[node, newest], newest
