"""What a search maximises: a score, a prior over graphs, and the arcs that are open to it."""

import math
import time

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.learning.structure.settings import Settings
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import Constraints
from arcwise.runtime.errors import OptionError
from arcwise.stats.scorer import make_scorer

# The score that a method is named after, which "auto" means for it on discrete variables.
_OWN_SCORES = {"k2": "k2", "chow-liu": "loglik"}


def make_objective(dataset: Dataset, constraints: Constraints, settings: Settings) -> FamilyScores:
    deadline = math.inf if settings.time_budget is None else time.monotonic() + settings.time_budget
    count, name, penalty, arc_cost = len(dataset.names), settings.score, settings.penalty, 0.0
    if name == "auto" and settings.search in _OWN_SCORES and not (dataset.numbers and settings.search == "k2"):
        name = _OWN_SCORES[settings.search]
    elif name == "auto":
        name, penalty, arc_cost = "bic", 0.5, math.log(count)
    elif settings.search == "ges" and name in ("k2", "bds"):
        raise OptionError(
            f"ges needs a score that is the same for equivalent graphs, which {name} is not. "
            'Use bic, bdeu or qnml, or method="order".'
        )
    scorer = make_scorer(dataset, name, ess=settings.ess, penalty=penalty)
    tolerance = 1e-9 + 1e-12 * dataset.cases * math.log(dataset.cases + 1)
    arc_terms = np.full((count, count), -arc_cost)
    return FamilyScores(scorer, _usable_arcs(dataset, constraints), arc_terms, tolerance, deadline)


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
