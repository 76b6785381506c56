"""What a search maximises: a score, a prior over graphs, and the arcs that are open to it."""

import math
import time

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.learning.structure.settings import Settings
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import Constraints, Knowledge
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import OptionError
from arcwise.stats.families import Scorer
from arcwise.stats.scorer import check_full_rows, make_scorer

# The score that a method is named after, which "auto" means for it on discrete variables.
_OWN_SCORES = {"k2": "k2", "chow-liu": "loglik"}
_ARC_COST_PER_LOG_VARIABLES, _ARC_COST_PER_LOG_CASES = 1.5, 0.4


def make_objective(
    dataset: Dataset, constraints: Constraints, settings: Settings, *, posterior: bool = False
) -> FamilyScores:
    """With `posterior`, the scores are to be read as log-probabilities, which changes what "auto" means."""
    deadline = math.inf if settings.time_budget is None else time.monotonic() + settings.time_budget
    name, arc_term = _score_and_arc_term(dataset, settings, posterior)
    scorer = scorer_for(dataset, name, settings)
    tolerance = 1e-9 + 1e-12 * dataset.cases * math.log(dataset.cases + 1)
    arc_terms = np.full(constraints.allowed.shape, arc_term)
    if name == "auto" and dataset.numbers:
        # BGe is a marginal likelihood, so unlike the light discrete penalty it needs no help to be consistent.
        arc_terms[list(dataset.numbers)] = -math.log(len(arc_terms))
    if settings.has_beliefs:
        arc_terms = _believed_terms(dataset, settings, arc_terms, is_sparse=arc_term != 0)
    return FamilyScores(scorer, _usable_arcs(dataset, constraints), arc_terms, tolerance, deadline)


def scorer_for(dataset: Dataset, name: str, settings: Settings) -> Scorer:
    """A prior network turns BDeu into BDe."""
    if settings.knowledge is None or not settings.has_prior_network:
        return make_scorer(dataset, name, ess=settings.ess, penalty=settings.penalty)
    from arcwise.learning.structure.bde import BDeScorer

    check_full_rows(dataset)
    return BDeScorer(dataset, settings.knowledge, settings.ess)


def _believed_terms(dataset: Dataset, settings: Settings, base: Floats, *, is_sparse: bool) -> Floats:
    from arcwise.learning.structure.arc_priors import believed_terms, sparsity_term

    knowledge, count = settings.knowledge or Knowledge(), len(base)
    if knowledge.expected_parents is not None:
        # What the default score charges an arc beyond the sparse prior makes up for its light penalty, and stays.
        base = base + sparsity_term(knowledge.expected_parents, count) - is_sparse * _sparse_term(count)
    return believed_terms(knowledge, dataset.number_of, base)


def _sparse_term(count: int) -> float:
    return -math.log(max(count - 1, 2) / 2)


def _score_and_arc_term(dataset: Dataset, settings: Settings, posterior: bool) -> tuple[str, float]:
    """Give the score to use, and the log prior odds of each arc. A named score has even odds."""
    name, count = settings.score, len(dataset.names)
    if settings.search == "ges" and name in ("k2", "bds"):
        raise OptionError(
            f"ges needs a score that is the same for equivalent graphs, which {name} is not. "
            'Use bic, bdeu or qnml, or method="order".'
        )
    if name != "auto":
        return name, 0.0
    if posterior or settings.has_prior_network:
        return "posterior", _sparse_term(count)
    if settings.search in _OWN_SCORES and not (dataset.numbers and settings.search == "k2"):
        return _OWN_SCORES[settings.search], 0.0
    return name, -_ARC_COST_PER_LOG_VARIABLES * math.log(count) - _ARC_COST_PER_LOG_CASES * math.log1p(dataset.cases)


def _usable_arcs(dataset: Dataset, constraints: Constraints) -> Constraints:
    """Close the arcs of constant variables, and those from a continuous variable to a discrete one."""
    sizes = dataset.sizes
    if sizes.min() > 1:
        return constraints
    impossible = (sizes > 0)[:, None] & (sizes == 0)
    for child, parent in np.argwhere(impossible & constraints.required):
        raise OptionError(
            f'The required arc "{dataset.names[parent]} -> {dataset.names[child]}" runs from a continuous variable '
            "to a discrete one, which a conditional-Gaussian network cannot hold. Give the parent cut points."
        )
    idle = (sizes == 1)[:, None] | (sizes == 1)
    return constraints._replace(allowed=constraints.allowed & ~(impossible | idle) | constraints.required)
