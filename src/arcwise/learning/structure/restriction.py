"""The first phase of the hybrid learners: tests narrow down each variable's possible parents."""

import numpy as np

from arcwise.learning.structure.skeleton import grow_neighbours, stable_skeleton, untested
from arcwise.learning.structure.subset_walk import prepare_testing
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import Constraints
from arcwise.runtime.arrays import Bools
from arcwise.runtime.errors import check_choice

RESTRICTIONS = ("mmpc", "hiton-pc", "pc")


def candidate_parents(dataset: Dataset, constraints: Constraints, *, restrict: str, alpha: float, test: str) -> Bools:
    """Give, as [child, parent], the required arcs and the allowed ones between variables that no test separates."""
    check_choice("restrict", restrict, RESTRICTIONS)
    testing = prepare_testing(dataset, alpha, test)
    if restrict == "pc":
        adjacent, _ = stable_skeleton(testing, constraints.required | constraints.required.T)
    else:
        count = testing.variables
        adjacent = grow_neighbours(testing, np.arange(count), untested(count), max_min=restrict == "mmpc")
    return (adjacent & constraints.allowed) | constraints.required
