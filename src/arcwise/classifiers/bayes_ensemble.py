"""An average of diverse k-dependence networks, after ESKDB (Zhang, Petitjean and Buntine 2020).

As there, each member cuts the numbers in its own random way, ranks the columns at random with the informative ones
likelier to come first, and smooths each table toward the one with a parent fewer. Two things differ. Smoothing is an
m-estimate at each level, not a sampled Dirichlet process. And where ESKDB keeps or drops a column by leave-one-out
error, a member here gives it an exponent; see `arcwise.classifiers.exponents`.
"""

import numpy as np

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.bayes_text import aligned, class_line
from arcwise.classifiers.conditionals import (
    NO_PARENT,
    add_evidence,
    count_cells,
    lay_out,
    log_prior,
    log_tables,
    normalised,
)
from arcwise.classifiers.cutting import random_cuts, state_codes, state_counts
from arcwise.classifiers.dependence import Dependence
from arcwise.classifiers.exponents import Rows, fit_exponents
from arcwise.classifiers.features import Features
from arcwise.model.dataset import GAP
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import TooLargeError, check_number
from arcwise.runtime.limits import MAX_TABLE_CELLS
from arcwise.runtime.seeds import stream_key
from arcwise.runtime.tasks import row_blocks, run_tasks

MAX_MEMBERS = 1_000

_MOST_LINKED = 200
# The tables count every row. Parents and exponents are few, and this many rows settle them.
_SAMPLE_ROWS = 50_000
_BLOCK_CELLS = 2**18
_SCORE, _NOISE, _TEMP, _GEO, _CELLS = "auto", 0.5, 1.0, 1, 1.0


class BayesEnsemble(TableClassifier):
    """The geometric mean of the probabilities of several networks. A gap is a state of its own if training had any.

    Args:
        members: The number of networks.
        k: The most parents of a column, besides the class.
        backoff: Imaginary cases in each row of a table, spread as they are without the column's last parent.
    """

    def __init__(self, *, members: int = 20, k: int = 3, backoff: float = 5.0, seed: int = 0) -> None:
        self.members, self.k, self.backoff, self.seed = members, k, backoff, seed

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        check_number("members", self.members, least=1, whole=True)
        check_number("k", self.k, whole=True)
        check_number("backoff", self.backoff, least=0.01)
        least_cells = int(np.maximum(features.sizes, 2).sum()) * len(self.classes_) * self.members
        if self.members > MAX_MEMBERS or least_cells > 2 * MAX_TABLE_CELLS:
            raise TooLargeError(
                f"{self.members:,} members would need at least {least_cells:,} cells; the limits are {MAX_MEMBERS:,} "
                f"members and {2 * MAX_TABLE_CELLS:,} cells. Use fewer members, or merge rare classes or labels."
            )
        self.log_prior_ = log_prior(classes, weights, 1.0)
        cuts = random_cuts(features, classes, weights, self.members, self.seed)
        has_gaps = np.isnan(features.values).any(axis=0)

        def fit_member(number: int) -> dict[str, Array]:
            sizes = state_counts(features, cuts[number])
            gap_codes = np.where(has_gaps, sizes, GAP)
            rows = Rows(state_codes(features, cuts[number], gap_codes), classes, weights)
            return {"cuts": cuts[number], "gap_codes": gap_codes} | self._fit_network(rows, sizes + has_gaps, number)

        self.members_ = run_tasks(fit_member, range(self.members), "Fitting networks")

    def _fit_network(self, rows: Rows, sizes: Ints, number: int) -> dict[str, Array]:
        generator, class_count = np.random.default_rng(stream_key(self.seed, "member", number)), len(self.classes_)
        sample, most = rows, min(_SAMPLE_ROWS, MAX_TABLE_CELLS // 8 // class_count)
        if len(rows.classes) > most:
            kept = np.sort(generator.choice(len(rows.classes), most, replace=False))
            sample = Rows(rows.codes.take(kept, axis=1), rows.classes[kept], rows.weights[kept])
        dependence = Dependence(sample.codes, sizes, sample.classes, sample.weights, class_count, _MOST_LINKED)
        # Sorting by this draws the columns one by one, each with a chance in proportion to its relevance.
        priority = np.log(np.maximum(dependence.relevance, 1e-9)) + _TEMP * generator.gumbel(size=len(sizes))
        parents = dependence.by_column(self._grow_parents(dependence, priority[dependence.linked], generator))
        layout = lay_out(sizes, parents)
        counts = count_cells(layout, *rows, class_count)
        logs, held_out = (log_tables(layout, counts, 0.0, self.backoff, held_out=held) for held in (False, True))
        exponents = fit_exponents(layout, logs, held_out, self.log_prior_, sample, np.argsort(-priority))
        logs *= np.repeat(exponents, layout.starts[:, -1] - layout.starts[:, 0])[:, None]
        return {"sizes": sizes, "parents": parents, "exponents": exponents, "logs": logs}

    def _grow_parents(self, dependence: Dependence, priority: Floats, generator: np.random.Generator) -> Ints:
        """Give each column in turn the earlier one that adds most to its score, as blurred by noise, while any does."""
        children = np.arange(len(priority))
        parents = np.full((len(children), min(self.k, len(children))), NO_PARENT)
        for level in range(parents.shape[1]):
            gains = dependence.gains(children, parents[children, :level], _SCORE, MAX_TABLE_CELLS // 4 // self.members)
            gains[priority[children, None] >= priority] = -np.inf
            gains *= np.exp(_NOISE * generator.standard_normal(gains.shape))
            grows = gains.max(axis=1) > 0
            children = children[grows]
            parents[children, level] = gains.argmax(axis=1)[grows]
        return parents

    def _probabilities(self, features: Features) -> Floats:
        layouts = [lay_out(member["sizes"], member["parents"]) for member in self.members_]
        scores = np.zeros((len(features), len(self.classes_)))

        def add_members(block: tuple[int, int]) -> None:
            part = features.take(slice(*block))
            for member, layout in zip(self.members_, layouts, strict=True):
                codes = state_codes(part, member["cuts"], member["gap_codes"])
                add_evidence(layout, member["logs"], codes, scores[slice(*block)])

        run_tasks(add_members, row_blocks(len(features), max(1, _BLOCK_CELLS // features.shape[1])), "Predicting")
        return normalised(self.log_prior_ + scores / len(self.members_))

    def _describe(self) -> str:
        names = self.features_.names
        trust = np.mean([member["exponents"] for member in self.members_], axis=0)
        parents = np.hstack([member["parents"] for member in self.members_])
        rows = [["Column", "Mean exponent", "Commonest parents (members)"]]
        for column in np.argsort(-trust, kind="stable"):
            found, times = np.unique(parents[column][parents[column] != NO_PARENT], return_counts=True)
            commonest = (f"{names[found[at]]} ({times[at]})" for at in np.argsort(-times, kind="stable")[:3])
            rows.append([names[column], f"{trust[column]:.2f}", ", ".join(commonest) or "-"])
        heading = f"Bayes ensemble: {len(self.members_)} networks. A column with exponent 0 is not listened to."
        return "\n".join([heading, class_line(self.classes_, self.log_prior_), "", *aligned(rows)])
