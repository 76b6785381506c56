"""An average of diverse k-dependence networks, after ESKDB (Zhang, Petitjean and Buntine 2020).

As there, each member cuts the numbers in its own random way, ranks the columns at random with the informative ones
likelier to come first, and smooths each table toward the one with a parent fewer. Three things differ. Smoothing is
an m-estimate at each level, not a sampled Dirichlet process. Where ESKDB keeps or drops a column by leave-one-out
error, a member here gives it an exponent; see `arcwise.classifiers.exponents`. And members come in teams, in which
each sets its exponents to mend what those before it get wrong.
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
_TEAM = 5
# The share of a team's evidence that is kept when a member joins it, which leaves the newcomer something to say.
_KEPT = 0.85
_NOISE = 0.5


class BayesEnsemble(TableClassifier):
    """A weighted geometric mean of several networks. A gap is a state of its own if training had any.

    Args:
        members: The number of networks.
        k: The most parents of a column, besides the class.
        backoff: Imaginary cases in each row of a table, spread as they are without the column's last parent.
    """

    def __init__(self, *, members: int = 20, k: int = 4, backoff: float = 5.0, seed: int = 0) -> None:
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

        def fit_team(block: tuple[int, int]) -> list[dict[str, Array]]:
            generator = np.random.default_rng(stream_key(self.seed, "team", block[0]))
            sample = _sample(len(classes), len(self.classes_), generator)
            evidence = np.zeros((len(classes[sample]), len(self.classes_)))
            team = []
            for number in range(*block):
                sizes = state_counts(features, cuts[number])
                gap_codes = np.where(has_gaps, sizes, GAP)
                rows = Rows(state_codes(features, cuts[number], gap_codes), classes, weights)
                beliefs = normalised(self.log_prior_ + _KEPT * evidence)
                member = self._fit_network(rows, sample, sizes + has_gaps, beliefs, generator)
                evidence = np.log(beliefs) - self.log_prior_
                member["exponents"] *= _KEPT ** (block[1] - 1 - number) * (block[1] - block[0]) / self.members
                member["logs"] *= np.repeat(member["exponents"], member.pop("cells"))[:, None]
                team.append(member | {"cuts": cuts[number], "gap_codes": gap_codes})
            return team

        teams = run_tasks(fit_team, row_blocks(self.members, _TEAM), "Fitting networks")
        self.members_ = [member for team in teams for member in team]

    def _fit_network(
        self, rows: Rows, sample: Ints | slice, sizes: Ints, beliefs: Floats, generator: np.random.Generator
    ) -> dict[str, Array]:
        """Fit one member, and add what it says to the `beliefs` about the sample's rows."""
        class_count = len(self.classes_)
        some = Rows(np.ascontiguousarray(rows.codes[:, sample]), rows.classes[sample], rows.weights[sample])
        dependence = Dependence(some.codes, sizes, some.classes, some.weights, class_count, _MOST_LINKED)
        # Sorting by this draws the columns one by one, each with a chance in proportion to its relevance.
        priority = np.log(np.maximum(dependence.relevance, 1e-9)) + generator.gumbel(size=len(sizes))
        budget = MAX_TABLE_CELLS // 4 // self.members
        parents = _grow_parents(dependence, priority[dependence.linked], self.k, budget, generator)
        layout = lay_out(sizes, dependence.by_column(parents))
        counts = count_cells(layout, *rows, class_count)
        logs, held_out = (log_tables(layout, counts, 0.0, self.backoff, held_out=held) for held in (False, True))
        exponents = fit_exponents(layout, logs, held_out, beliefs, some, np.argsort(-priority))
        cells = layout.starts[:, -1] - layout.starts[:, 0]
        return {"sizes": sizes, "parents": layout.parents, "exponents": exponents, "logs": logs, "cells": cells}

    def _probabilities(self, features: Features) -> Floats:
        layouts = [lay_out(member["sizes"], member["parents"]) for member in self.members_]
        scores = np.zeros((len(features), len(self.classes_)))

        def add_members(block: tuple[int, int]) -> None:
            part = features.take(slice(*block))
            for member, layout in zip(self.members_, layouts, strict=True):
                codes = state_codes(part, member["cuts"], member["gap_codes"])
                add_evidence(layout, member["logs"], codes, scores[slice(*block)])

        run_tasks(add_members, row_blocks(len(features), max(1, _BLOCK_CELLS // features.shape[1])), "Predicting")
        return normalised(self.log_prior_ + scores)

    def _describe(self) -> str:
        names = self.features_.names
        trust = np.sum([member["exponents"] for member in self.members_], axis=0)
        parents = np.hstack([member["parents"] for member in self.members_])
        rows = [["Column", "Exponent", "Commonest parents (members)"]]
        for column in np.argsort(-trust, kind="stable"):
            found, times = np.unique(parents[column][parents[column] != NO_PARENT], return_counts=True)
            commonest = (f"{names[found[at]]} ({times[at]})" for at in np.argsort(-times, kind="stable")[:3])
            rows.append([names[column], f"{trust[column]:.2f}", ", ".join(commonest) or "-"])
        heading = f"Bayes ensemble: {len(self.members_)} networks. A column with exponent 0 is not listened to."
        return "\n".join([heading, class_line(self.classes_, self.log_prior_), "", *aligned(rows)])


def _sample(rows: int, class_count: int, generator: np.random.Generator) -> Ints | slice:
    most = min(_SAMPLE_ROWS, MAX_TABLE_CELLS // 8 // class_count)
    return np.sort(generator.choice(rows, most, replace=False)) if rows > most else slice(None)


def _grow_parents(
    dependence: Dependence, priority: Floats, k: int, budget: int, generator: np.random.Generator
) -> Ints:
    """Give each column, up to `k` times, the earlier one that adds most to its score, as blurred by noise."""
    children = np.arange(len(priority))
    parents = np.full((len(children), min(k, len(children))), NO_PARENT)
    for level in range(parents.shape[1]):
        gains = dependence.gains(children, parents[children, :level], "auto", budget)
        gains[priority[children, None] >= priority] = -np.inf
        gains *= np.exp(_NOISE * generator.standard_normal(gains.shape))
        grows = gains.max(axis=1) > 0
        children = children[grows]
        parents[children, level] = gains.argmax(axis=1)[grows]
    return parents
