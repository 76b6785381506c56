"""The compiled loop over rows. Each row gets a junction tree over its own gaps, which is nearly always tiny."""

import math
from typing import NamedTuple

from arcwise.inference.domains import Domains, observe
from arcwise.inference.factors import Factors, Question
from arcwise.inference.junction_tree import NONE, Tree, build_tree
from arcwise.inference.propagation import Pass, Space, propagate
from arcwise.runtime.arrays import Codes, Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.seeds import uniform_at

LIGHT_WORK = 1e6
"""The most multiplications for a row in the loop. A heavier one repays a search for its own elimination order."""

_WORK_PER_CALL = 5e7
_WORK_PER_VARIABLE = 50


class Batch(NamedTuple):
    """Rows, and the arrays for what is found out about them. Those that are not wanted are empty."""

    codes: Codes
    """(variables, rows), as in a dataset."""
    lines: Ints
    """(variables,): the line of `codes` and `filled` for each of the factors' variables."""
    weights: Floats
    """(rows,)"""
    set_lines: Codes
    """(rows,): the line of the variable that an experiment set, or -1."""
    target: int
    """The variable whose posterior is wanted, or -1. Its own cell is not evidence."""
    whole: bool
    """Whether evidence with no bearing on the target counts too."""
    most_work: float
    """The loop leaves heavier rows undone. It is at most LIGHT_WORK, which the scratch space is made for."""
    key: int
    log_probabilities: Floats
    """(rows,): NaN for a row that the loop left undone."""
    posteriors: Floats
    """(rows, the target's states)"""
    filled: Codes
    """(variables, copies, rows): starts as copies of `codes`."""


@kernel
def solve_rows(
    factors: Factors,
    question: Question,
    domains: Domains,
    tree: Tree,
    space: Space,
    job: Pass,
    batch: Batch,
    first: int,
    stop: int,
) -> int:
    """Work through rows for a while, and give the number of the next one."""
    variables, spent = len(factors.sizes), 0.0
    steps = 2 * variables + 1 if batch.target >= 0 or len(job.counts) else variables + 1
    for row in range(first, stop):
        if spent > _WORK_PER_CALL:
            return row
        load_row(batch, row, question)
        observe(factors, question, domains)
        work = build_tree(factors, question, domains, tree, batch.whole)
        spent += min(work, batch.most_work) + _WORK_PER_VARIABLE * variables
        found = math.nan
        if work <= batch.most_work:
            weighed = Pass(job.logarithmic, batch.weights[row], job.counted_from, job.counts, job.marginals)
            found = propagate(factors, question, domains, tree, space, weighed, as_int(0), steps)
        batch.log_probabilities[row] = found
        if math.isfinite(found):
            for state in range(batch.posteriors.shape[1]):
                batch.posteriors[row, state] = job.marginals[factors.state_starts[batch.target] + state]
            if batch.filled.shape[1]:
                fill_row(factors, question, domains, tree, space, batch, row, job.logarithmic)
    return stop


@kernel
def load_row(batch: Batch, row: int, question: Question) -> None:
    """Make a row the question's evidence."""
    for variable in range(len(batch.lines)):
        line = batch.lines[variable]
        question.observed[variable] = -1 if variable == batch.target else batch.codes[line, row]
        question.dropped[variable] = line == batch.set_lines[row]


@kernel
def fill_row(
    factors: Factors,
    question: Question,
    domains: Domains,
    tree: Tree,
    space: Space,
    batch: Batch,
    row: int,
    logarithmic: bool,
) -> None:
    """After the upward pass, settle each gap given those eliminated later: by a draw, or at its best if maximised."""
    variables, copies = len(factors.sizes), batch.filled.shape[1]
    # The pass is over, so its scratch is free to hold each variable's place in its domain.
    places = space.sources
    for copy in range(copies):
        position = (row * copies + copy) * variables
        for variable in range(variables):
            places[variable] = 0
        for step in range(variables - 1, -1, -1):
            clique = tree.order[step]
            if tree.widths[clique]:
                chances = space.block[: domains.sizes[clique]]
                for place in range(len(chances)):
                    places[clique] = place
                    chances[place] = _product(factors, domains, tree, space, clique, logarithmic)
                best = _largest(chances)
                highest = chances[best]
                for place in range(len(chances) if logarithmic else 0):
                    chances[place] = math.exp(chances[place] - highest)
                maximised = question.maximised[clique]
                places[clique] = best if maximised else pick(chances, uniform_at(batch.key, position + clique))
        for variable in range(variables):
            if question.observed[variable] >= 0:
                continue
            state = domains.states[factors.state_starts[variable] + places[variable]]
            if not tree.widths[variable] and domains.sizes[variable] > 1:
                # Nothing is observed below it, so its own table is its posterior.
                start = row_start(factors, batch.lines, batch.filled[:, copy, row], variable)
                chances = space.block[: factors.sizes[variable]]
                for place in range(len(chances)):
                    value = factors.tables[start + place]
                    chances[place] = math.exp(value) if logarithmic else value
                state = pick(chances, uniform_at(batch.key, position + variable))
            batch.filled[batch.lines[variable], copy, row] = state


@subkernel
def row_start(factors: Factors, lines: Ints, states: Codes, variable: int) -> int:
    """Give the place in `tables` of a variable's distribution for its parents' `states`, which are listed by line."""
    cell = 0
    for link in range(factors.scope_starts[variable], factors.scope_starts[variable + 1] - 1):
        cell = cell * factors.sizes[factors.scopes[link]] + states[lines[factors.scopes[link]]]
    return int(factors.table_starts[variable] + cell * factors.sizes[variable])


@subkernel
def pick(chances: Floats, uniform: float) -> int:
    """Choose a place in proportion to its chance. Rounding never yields one whose chance is 0."""
    total, chosen = 0.0, 0
    for place in range(len(chances)):
        total += chances[place]
    left = uniform * total
    for place in range(len(chances)):
        if chances[place] > 0.0 and left >= 0.0:
            chosen = place
        left -= chances[place]
    return chosen


@subkernel
def _largest(values: Floats) -> int:
    best = 0
    for place in range(1, len(values)):
        if values[place] > values[best]:
            best = place
    return best


@subkernel
def _product(factors: Factors, domains: Domains, tree: Tree, space: Space, clique: int, logarithmic: bool) -> float:
    """Multiply a clique's inputs at the places in `space.sources`."""
    places, count = space.sources, len(tree.relevant)
    product, source = 0.0 if logarithmic else 1.0, tree.first_input[clique]
    while source != NONE:
        cell = 0
        if source < count:
            for link in range(factors.scope_starts[source], factors.scope_starts[source + 1]):
                member = factors.scopes[link]
                cell = cell * factors.sizes[member] + domains.states[factors.state_starts[member] + places[member]]
            value = factors.tables[factors.table_starts[source] + cell]
        else:
            for axis in range(1, tree.widths[source - count]):
                member = tree.members[source - count, axis]
                cell = cell * domains.sizes[member] + places[member]
            value = space.up[tree.message_starts[source - count] + cell]
        product = product + value if logarithmic else product * value
        source = tree.next_input[source]
    return product
