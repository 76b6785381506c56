"""The kernel that takes rows of evidence through a network with continuous variables, one row at a time.

For each row, the pieces become factors, the discrete junction tree is run over them, and its posteriors go
back to weigh the pieces' Gaussians. All of it is in logarithms: a value far from every mean has a density
that no float can hold, and yet the ratios of such densities decide the answer.
"""

import math
from typing import NamedTuple

from arcwise.inference.domains import Domains, observe
from arcwise.inference.factors import Factors, Question
from arcwise.inference.junction_tree import MESSAGE_CELLS, NONE, OFFSETS, Tree, build_tree
from arcwise.inference.mixed_pieces import (
    CELLS,
    DEVIATION,
    EFFORT,
    END,
    HIDDEN,
    INTERCEPT,
    MAX_PIECE_WORK,
    SLOPES,
    Pieces,
    choose_cell,
    combination,
    covariance,
    fill_piece,
    find_pieces,
    first_term,
    invert,
    lay_out,
    solve_piece,
)
from arcwise.inference.propagation import Pass, Space, propagate
from arcwise.inference.regressions import Regressions
from arcwise.runtime.arrays import Codes, Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.seeds import uniform_at

POSTERIORS, JOINT, EXPECTATIONS, DRAWS, BEST = range(5)

_WORK_PER_CALL = 5e6


class Rows(NamedTuple):
    states: Codes
    """(discrete variables, rows): -1 where unobserved."""
    values: Floats
    """(continuous variables, rows): NaN where unobserved."""
    weights: Floats
    """(rows,)"""
    forced: Ints
    """(rows,): the variable that an experiment set, counting the continuous after the discrete, or -1.

    If it is empty, what the question and the pieces mark as dropped holds for all rows.
    """


class Results(NamedTuple):
    """What a run is for, and where its findings go. Arrays that the mode does not use are empty."""

    mode: int
    key: int
    """Of the random stream."""
    listed: Ints
    """The wanted continuous variables."""
    centres: Floats
    """(continuous variables,): what `sums` measures from."""
    log_likelihoods: Floats
    """(rows,)"""
    probabilities: Floats
    """(rows, states of the wanted discrete variables)"""
    means: Floats
    """(rows, listed)"""
    spreads: Floats
    """(rows, listed, 1): variances. For JOINT, (rows, listed, listed): covariances, below the diagonal."""
    states: Codes
    """(discrete variables, copies, rows)"""
    values: Floats
    """(continuous variables, copies, rows)"""


class Work(NamedTuple):
    """One thread's working memory."""

    factors: Factors
    """Logarithms. There is a last one for each continuous variable, and room for them in the arrays."""
    question: Question
    domains: Domains
    tree: Tree
    space: Space
    pieces: Pieces
    counts: Floats
    """Laid out as the factors' tables. Those of the network's own factors add up over rows."""
    sums: Floats
    """For each node and combination, the lower half of a square: the expected products of 1 and the family."""
    sum_starts: Ints
    marginals: Floats
    """(all states,)"""
    noise: Floats
    """(continuous variables,)"""


@kernel
def run_rows(model: Regressions, rows: Rows, results: Results, work: Work, start: int, stop: int, most: float) -> int:
    """Give the first row not done. If that is `start`, it needs more room, or a tree of more than `most` work."""
    factors, question, tree, space, pieces = work.factors, work.question, work.tree, work.space, work.pieces
    variables, own, spent = len(factors.sizes), len(factors.table_starts) - 1 - len(pieces.piece), 0.0
    mode, spare = results.mode, len(factors.tables) - factors.table_starts[own]
    counted_from = 0 if JOINT <= mode <= EXPECTATIONS else own if len(results.listed) else len(tree.relevant)
    counts = work.counts[: len(work.counts) if counted_from < len(tree.relevant) else 0]
    # A literal True has a type of its own, for which the kernels below would be compiled again.
    yes = start < stop
    for row in range(start, stop):
        _load(rows, row, work)
        find_pieces(model, pieces, mode == JOINT)
        lay_out(model, pieces, factors, question)
        needs = pieces.needs
        if needs[CELLS] > spare or needs[EFFORT] > MAX_PIECE_WORK or needs[HIDDEN] >= len(pieces.system):
            return row
        observe(factors, question, work.domains)
        effort = build_tree(factors, question, work.domains, tree, yes)
        if effort > most or tree.totals[MESSAGE_CELLS] > len(space.up) or tree.totals[OFFSETS] > len(space.offsets):
            return row
        _write_factors(model, work, own)
        weight = rows.weights[row] if mode == EXPECTATIONS else 1.0
        job = Pass(yes, weight, counted_from, counts, work.marginals)
        steps = variables + 1 if mode >= DRAWS else 2 * variables + 1
        found = propagate(factors, question, work.domains, tree, space, job, as_int(0), steps)
        results.log_likelihoods[row] = found
        if found > -math.inf and mode < DRAWS:
            _collect(model, results, work, row, own)
        for copy in range(results.states.shape[1] if found > -math.inf else 0):
            place = ((copy << 32) + row) * (variables + 2 * len(pieces.piece))
            _choose_states(results, work, place)
            _choose_values(model, results, work, place + variables)
            for variable in range(variables):
                results.states[variable, copy, row] = pieces.states[variable]
            for node in range(len(pieces.piece)):
                results.values[node, copy, row] = pieces.filled[node]
        spent += effort + (needs[EFFORT] + variables) * (1 + results.states.shape[1])
        if spent > _WORK_PER_CALL:
            return row + 1
    return stop


@subkernel
def _load(rows: Rows, row: int, work: Work) -> None:
    variables = len(rows.states)
    for variable in range(variables):
        state = work.question.observed[variable] = rows.states[variable, row]
        work.pieces.states[variable] = max(state, 0)
    for node in range(len(rows.values)):
        work.pieces.values[node] = rows.values[node, row]
    if len(rows.forced):
        forced = rows.forced[row]
        for variable in range(variables):
            work.question.dropped[variable] = variable == forced and rows.states[variable, row] >= 0
        for node in range(len(rows.values)):
            work.pieces.dropped[node] = variables + node == forced


@subkernel
def _write_factors(model: Regressions, work: Work, own: int) -> None:
    factors, pieces = work.factors, work.pieces
    for first in range(len(pieces.piece)):
        start = factors.table_starts[own + first]
        for cell in range(start, factors.table_starts[own + first + 1]):
            choose_cell(factors, own + first, cell - start, pieces.states)
            work.counts[cell] = 0.0
            factors.tables[cell] = solve_piece(model, pieces, first) if pieces.piece[first] == first else 0.0


@subkernel
def _collect(model: Regressions, results: Results, work: Work, row: int, own: int) -> None:
    """Hand over the discrete posteriors, and mix each piece's Gaussians by the posterior of its factor."""
    factors, pieces, column = work.factors, work.pieces, 0
    for variable in range(len(factors.sizes)):
        for state in range(factors.sizes[variable] if work.question.wanted[variable] else 0):
            results.probabilities[row, column] = work.marginals[factors.state_starts[variable] + state]
            column += 1
    for first in range(len(pieces.piece)):
        node, needed = first if pieces.piece[first] == first else END, False
        while node != END:
            needed |= results.mode == EXPECTATIONS or (pieces.wanted[node] and pieces.slot[node] > 0)
            node = pieces.following[node]
        start, total = factors.table_starts[own + first], 0.0
        for cell in range(start, factors.table_starts[own + first + 1] if needed else start):
            weight = work.counts[cell]
            if weight > 0.0:
                total += weight
                choose_cell(factors, own + first, cell - start, pieces.states)
                solve_piece(model, pieces, first)
                invert(pieces, fill_piece(pieces, first, work.noise))
                if results.mode == EXPECTATIONS:
                    _add_products(model, results, work, first, weight)
                else:
                    _mix(results, pieces, row, first, weight, weight / total)
    for index in range(len(results.listed)):
        if not math.isnan(pieces.values[results.listed[index]]):
            results.means[row, index] = pieces.values[results.listed[index]]


@subkernel
def _mix(results: Results, pieces: Pieces, row: int, first: int, weight: float, share: float) -> None:
    """Add one Gaussian, which is `share` of the weight so far, to running moments (West 1979)."""
    listed, joint = results.listed, results.mode == JOINT
    for index in range(len(listed) - 1, -1, -1):
        node = listed[index]
        if pieces.piece[node] != first or pieces.slot[node] == 0:
            continue
        apart = pieces.filled[node] - results.means[row, index]
        for other in range(0 if joint else index, index + 1):
            if math.isnan(pieces.values[listed[other]]):
                between = (1.0 - share) * apart * (pieces.filled[listed[other]] - results.means[row, other])
                within = covariance(pieces, node, listed[other])
                results.spreads[row, index, other if joint else 0] += weight * (within + between)
        results.means[row, index] += share * apart


@subkernel
def _add_products(model: Regressions, results: Results, work: Work, first: int, weight: float) -> None:
    pieces, node = work.pieces, first
    while node != END:
        parents = model.parents[model.parent_starts[node] : model.parent_starts[node + 1]]
        side = len(parents) + 2
        start = work.sum_starts[node] + side * side * combination(model, pieces.states, node)
        work.sums[start] += weight
        for row in range(len(parents) + 1):
            one, line = parents[row] if row < len(parents) else node, start + (row + 1) * side
            apart = pieces.filled[one] - results.centres[one]
            work.sums[line] += weight * apart
            for column in range(row + 1):
                other = parents[column] if column < len(parents) else node
                product = apart * (pieces.filled[other] - results.centres[other])
                work.sums[line + column + 1] += weight * (product + covariance(pieces, one, other))
        node = pieces.following[node]


@subkernel
def _choose_states(results: Results, work: Work, place: int) -> None:
    """Go back down the tree, and then forward through the variables that it left out."""
    factors, tree, states = work.factors, work.tree, work.pieces.states
    variables = len(factors.sizes)
    for step in range(2 * variables):
        in_tree = step < variables
        variable = tree.order[variables - 1 - step] if in_tree else step - variables
        if work.question.observed[variable] >= 0 or (tree.widths[variable] > 0) != in_tree:
            continue
        scores, best = work.marginals[: factors.sizes[variable]], 0
        for state in range(len(scores)):
            states[variable], scores[state] = state, 0.0
            source = tree.first_input[variable] if in_tree else variable
            while source != NONE:
                scores[state] += _input_at_states(work, source)
                source = tree.next_input[source] if in_tree else NONE
            best = state if scores[state] > scores[best] else best
        if results.mode == DRAWS:
            top, total = scores[best], 0.0
            for state in range(len(scores)):
                total = scores[state] = total + math.exp(scores[state] - top)
            chance, best = total * uniform_at(results.key, place + variable), 0
            while best < len(scores) - 1 and scores[best] <= chance:
                best += 1
        states[variable] = best


@subkernel
def _input_at_states(work: Work, source: int) -> float:
    factors, tree, cell = work.factors, work.tree, 0
    child = source - len(tree.relevant)
    if child < 0:
        scope = factors.scopes[factors.scope_starts[source] : factors.scope_starts[source + 1]]
    else:
        scope = tree.members[child, 1 : tree.widths[child]]
    for axis in range(len(scope)):
        cell = cell * factors.sizes[scope[axis]] + work.pieces.states[scope[axis]]
    if child < 0:
        return float(factors.tables[factors.table_starts[source] + cell])
    return float(work.space.up[tree.message_starts[child] + cell])


@subkernel
def _choose_values(model: Regressions, results: Results, work: Work, place: int) -> None:
    """Fill the pieces, and then the variables with nothing observed below them."""
    pieces = work.pieces
    for node in range(len(pieces.piece)):
        if results.mode == DRAWS and math.isnan(pieces.values[node]):
            radius = math.sqrt(-2.0 * math.log(1.0 - uniform_at(results.key, place + 2 * node)))
            work.noise[node] = radius * math.cos(2.0 * math.pi * uniform_at(results.key, place + 2 * node + 1))
    for node in range(len(pieces.piece)):
        if pieces.piece[node] == node and math.isnan(pieces.values[node]):
            solve_piece(model, pieces, node)
            fill_piece(pieces, node, work.noise)
    for node in range(len(pieces.piece)):
        if pieces.piece[node] == END and math.isnan(pieces.values[node]):
            at, start = first_term(model, pieces.states, node), model.parent_starts[node]
            value = model.terms[at + INTERCEPT] + model.terms[at + DEVIATION] * work.noise[node]
            for link in range(start, model.parent_starts[node + 1]):
                value += model.terms[at + SLOPES + link - start] * pieces.filled[model.parents[link]]
            pieces.filled[node] = value
