"""The most probable states of some variables, with the rest summed out (Dechter 1999).

The maximised variables are eliminated last. The upward messages then say how good each state of such a
variable is, given those eliminated after it, so the best states can be read off in reverse order.
"""

import math

import numpy as np

from arcwise.inference.domains import Domains
from arcwise.inference.exact import NO_COUNTS, Solver
from arcwise.inference.factors import Factors, Question
from arcwise.inference.junction_tree import NONE, Tree
from arcwise.inference.propagation import Pass, new_space
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel


def best_states(solver: Solver, question: Question) -> tuple[Ints, float]:
    """Give a state for each maximised or observed variable, and their log-probability with the evidence."""
    factors = solver.factors
    places = np.zeros_like(factors.sizes)
    domains = solver.narrowed(question)
    if domains is None:
        return places, -math.inf
    tree = solver.best_tree(question, domains)
    space = solver.make_room(tree, new_space(factors, 0, 0))
    for logarithmic in (False, True):
        job = Pass(logarithmic, 1.0, len(tree.relevant), NO_COUNTS, np.empty(len(domains.states)))
        found = solver.run_once(question, domains, tree, space, job)
        if not math.isnan(found):
            break
    if found > -math.inf:
        used = solver.logarithms if logarithmic else factors
        _trace_back(used, domains, tree, question.maximised, space.up, logarithmic, places)
    return domains.states[factors.state_starts[:-1] + places], found


@kernel
def _trace_back(
    factors: Factors, domains: Domains, tree: Tree, maximised: Bools, up: Floats, logarithmic: bool, places: Ints
) -> None:
    """Fill in `places`, (variables,): where in its domain each maximised variable's best state is."""
    for step in range(len(tree.order) - 1, -1, -1):
        clique = tree.order[step]
        if not maximised[clique]:
            continue
        best, best_place = -math.inf, 0
        for place in range(domains.sizes[clique]):
            places[clique] = place
            total, source = 0.0 if logarithmic else 1.0, tree.first_input[clique]
            while source != NONE:
                value = _input_value(factors, domains, tree, up, places, source)
                total, source = total + value if logarithmic else total * value, tree.next_input[source]
            if total > best:
                best, best_place = total, place
        places[clique] = best_place


@subkernel
def _input_value(factors: Factors, domains: Domains, tree: Tree, up: Floats, places: Ints, source: int) -> float:
    cell, child = 0, source - len(tree.relevant)
    if child >= 0:
        for index in range(1, tree.widths[child]):
            member = tree.members[child, index]
            cell = cell * domains.sizes[member] + places[member]
        return up[tree.message_starts[child] + cell]
    for link in range(factors.scope_starts[source], factors.scope_starts[source + 1]):
        variable = factors.scopes[link]
        cell = cell * factors.sizes[variable] + domains.states[factors.state_starts[variable] + places[variable]]
    return factors.tables[factors.table_starts[source] + cell]
