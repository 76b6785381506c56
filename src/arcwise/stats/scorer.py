"""The seam between data and searches: a search knows only a scorer."""

from typing import Protocol

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Array, Bools, Floats
from arcwise.runtime.errors import check_choice, check_number
from arcwise.stats.discrete_scorer import DiscreteScorer
from arcwise.stats.discrete_scores import BDEU, BDS, K2, PENALISED, QNML, Rule

SCORES = ("loglik", "aic", "bic", "k2", "bdeu", "bds", "qnml")


class Scorer(Protocol):
    max_cells: int
    """The largest table that it will score."""
    work: int
    """Roughly the processor cycles that one family takes."""
    threads: int
    """How many families it can score at once."""

    def fill(self, families: Array, candidates: Bools, scores: Floats) -> None:
        """Score families, each with all the families that differ from it by one parent.

        A row of `families` holds a child, the number of its parents, and those parents in rising order.
        In the same row of `scores`, the child's place gets the family's own score, a parent's place the
        score without that parent, and any other place the score with that variable as one more parent.
        An addition that is not among `candidates[child]`, or is too large, gets minus infinity.
        """


def make_scorer(dataset: Dataset, name: str, *, ess: float = 1.0, penalty: float = 1.0) -> Scorer:
    check_choice("score", name, SCORES)
    check_number("ess", ess, above=name in ("bdeu", "bds"))
    form = {"k2": K2, "bdeu": BDEU, "bds": BDS, "qnml": QNML}.get(name, PENALISED)
    rule = Rule(form, float(ess), float(penalty) * (name == "aic"), 0.5 * penalty * (name == "bic"), dataset.copies)
    return DiscreteScorer(dataset, rule)
