"""Runs the structure learner that the user named."""

import functools
import math

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.learning.structure.hill_climbing import hill_climb
from arcwise.learning.structure.order_search import order_search
from arcwise.learning.structure.settings import Settings
from arcwise.model.dag import DAG, Arc
from arcwise.model.dataset import Dataset
from arcwise.model.equivalence import reversible_arcs
from arcwise.model.knowledge import Constraints, Knowledge
from arcwise.stats.scorer import make_scorer


def find_structure(dataset: Dataset, settings: Settings) -> DAG:
    count = len(dataset.names)
    constraints = (settings.knowledge or Knowledge()).constraints(dataset.names)
    scorer = make_scorer(dataset, "bic" if settings.score == "auto" else settings.score, ess=settings.ess)
    tolerance = 1e-9 + 1e-12 * dataset.cases * math.log(dataset.cases + 1)
    scores = FamilyScores(scorer, constraints, np.zeros((count, count)), tolerance)
    required = [np.flatnonzero(row).tolist() for row in constraints.required] if constraints.required.any() else []
    start = required if settings.start is None else dataset.numbered(settings.start)
    found = hill_climb(scores, scores.entries(start), tabu_length=10 * (settings.method == "tabu"))
    if settings.method in ("auto", "order"):
        found = order_search(scores, found, seed=settings.seed, patience=6 * count)
    names = dataset.names
    arcs = [
        (names[parent], name) for name, parents in zip(names, scores.parents(found), strict=True) for parent in parents
    ]
    undecided = functools.partial(_undecided, dataset.number_of, constraints)
    return DAG(dataset.column_order, arcs, undecided=undecided, provenance=settings.record())


def _undecided(number: dict[str, int], constraints: Constraints, dag: DAG) -> list[Arc]:
    def is_known(arc: Arc) -> bool:
        parent, child = number[arc[0]], number[arc[1]]
        return bool(constraints.required[child, parent] or not constraints.allowed[parent, child])

    return reversible_arcs(dag, is_known)
