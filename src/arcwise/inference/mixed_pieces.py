"""The continuous part of a network, cut into the pieces that the evidence leaves connected.

Two regressions are in one piece if they share an unobserved continuous variable. Once its discrete parents
are fixed, a piece is a Gaussian linear system. Integrating it gives the density of its observations, and
doing so for each combination of those parents gives an ordinary factor for the discrete junction tree.

A piece is solved in square-root form (Bierman 1977). The regressions of its unobserved variables, each
divided by its deviation, are a lower triangular system; those of its observed variables are rotated into
it. No covariance is ever inverted, so a nearly deterministic node does no harm.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.inference.factors import Factors, Question
from arcwise.inference.regressions import Regressions
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.kernel import subkernel

MAX_PIECE_VARIABLES = 3_000
"""Unobserved continuous variables in one piece."""

MAX_PIECE_CELLS = 2**22
"""Combinations of the unobserved discrete parents of all pieces together."""

MAX_PIECE_WORK = 2**31
"""Those combinations, each times the square of its piece's number of variables."""

END = -1
INTERCEPT, DEVIATION, SLOPES = range(3)
CELLS, EFFORT, HIDDEN, WORST = range(4)

_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2


class Pieces(NamedTuple):
    """One question's pieces, and scratch space. A piece is numbered as its first node. Most are (nodes,)."""

    values: Floats
    """The observations, or NaN."""
    wanted: Bools
    dropped: Bools
    """Whose own regression does not count, because the variable was set from outside."""
    piece: Ints
    """Each node's piece, or END if it does not matter."""
    following: Ints
    """The next node of the same piece, or END."""
    slot: Ints
    """Each unobserved variable's row and column in `system`, from 1 on; 0 for an observed one."""
    filled: Floats
    """The observations, and the means or draws of the others."""
    states: Ints
    """(discrete variables,): the combination at hand."""
    system: Floats
    """(slots, slots): a row times (1, unobserved values) is standard normal. Row 0 is scratch."""
    root: Floats
    """(slots, slots): the inverse of the system, and so a square root of the posterior covariance."""
    needs: Floats
    """CELLS and EFFORT in all, the most HIDDEN variables in a piece, and the WORST piece."""


def new_pieces(continuous: int, discrete: int) -> Pieces:
    slots = min(continuous, MAX_PIECE_VARIABLES) + 1
    values, filled = np.empty((2, continuous))
    wanted, dropped = np.zeros((2, continuous), np.bool_)
    piece, following, slot = np.zeros((3, continuous), np.int64)
    states, system, root = np.zeros(discrete, np.int64), np.empty((slots, slots)), np.empty((slots, slots))
    return Pieces(values, wanted, dropped, piece, following, slot, filled, states, system, root, np.zeros(4))


@subkernel
def find_pieces(model: Regressions, pieces: Pieces, tied: bool) -> None:
    """Join up the nodes that are observed, wanted or above those. With `tied`, all wanted ones share a piece."""
    piece, last_wanted = pieces.piece, END
    for node in range(len(piece)):
        matters = pieces.wanted[node] if math.isnan(pieces.values[node]) else not pieces.dropped[node]
        piece[node], pieces.following[node], pieces.filled[node] = node if matters else END, END, pieces.values[node]
    for node in range(len(piece) - 1, -1, -1):
        if piece[node] == END:
            continue
        for link in range(model.parent_starts[node], model.parent_starts[node + 1]):
            if math.isnan(pieces.values[model.parents[link]]):
                _join(piece, node, model.parents[link])
        if tied and pieces.wanted[node] and math.isnan(pieces.values[node]):
            _join(piece, node, max(node, last_wanted))
            last_wanted = node
    for node in range(len(piece)):
        if piece[node] != END:
            piece[node] = piece[piece[node]]
    for node in range(len(piece) - 1, -1, -1):
        if END != piece[node] != node:
            pieces.following[node], pieces.following[piece[node]] = pieces.following[piece[node]], node


@subkernel
def _join(piece: Ints, one: int, other: int) -> None:
    """Union-find in which every node points to an earlier one."""
    if piece[other] == END:
        piece[other] = other
    while piece[one] != one or piece[other] != other:
        piece[one], piece[other] = piece[piece[one]], piece[piece[other]]
        one, other = piece[one], piece[other]
    piece[max(one, other)] = min(one, other)


@subkernel
def lay_out(model: Regressions, pieces: Pieces, factors: Factors, question: Question) -> None:
    """Write the scopes of the last factors, one for each node, and work out `needs`.

    The factor of a piece's first node spans the piece's unobserved discrete parents. The rest span nothing.
    """
    first_factor, worst = len(factors.table_starts) - 1 - len(pieces.piece), 0.0
    pieces.needs[CELLS] = pieces.needs[EFFORT] = pieces.needs[HIDDEN] = 0.0
    for first in range(len(pieces.piece)):
        factor, node = first_factor + first, first if pieces.piece[first] == first else END
        start = stop = factors.scope_starts[factor]
        cells, hidden, members = 1.0, 0, 0
        while node != END:
            unseen = math.isnan(pieces.values[node])
            hidden, members = hidden + unseen, members + 1
            pieces.slot[node] = hidden if unseen else 0
            for link in range(model.switch_starts[node], model.switch_starts[node + 1]):
                parent = model.switches[link]
                new = question.observed[parent] < 0
                for place in range(start, stop):
                    new &= factors.scopes[place] != parent
                if new:
                    factors.scopes[stop], stop, cells = parent, stop + 1, cells * factors.sizes[parent]
            node = pieces.following[node]
        factors.scope_starts[factor + 1] = stop
        factors.table_starts[factor + 1] = factors.table_starts[factor] + int(min(cells, 2.0**40))
        effort = cells * members * (hidden + 1)
        if effort > worst:
            worst, pieces.needs[WORST] = effort, first
        pieces.needs[CELLS] += cells
        pieces.needs[EFFORT] += effort
        pieces.needs[HIDDEN] = max(pieces.needs[HIDDEN], hidden)


@subkernel
def choose_cell(factors: Factors, factor: int, cell: int, states: Ints) -> None:
    """Set the states of a factor's variables to those of one of its cells, counted from 0."""
    for link in range(factors.scope_starts[factor + 1] - 1, factors.scope_starts[factor] - 1, -1):
        variable = factors.scopes[link]
        states[variable], cell = cell % factors.sizes[variable], cell // factors.sizes[variable]


@subkernel
def combination(model: Regressions, states: Ints, node: int) -> int:
    found = 0
    for link in range(model.switch_starts[node], model.switch_starts[node + 1]):
        found = found * model.sizes[model.switches[link]] + states[model.switches[link]]
    return found


@subkernel
def first_term(model: Regressions, states: Ints, node: int) -> int:
    """Give the place in `terms` of a node's regression for these states."""
    width = SLOPES + model.parent_starts[node + 1] - model.parent_starts[node]
    return int(model.term_starts[node] + width * combination(model, states, node))


@subkernel
def solve_piece(model: Regressions, pieces: Pieces, first: int) -> float:
    """Fill in `system` for the states at hand, and give the log-density of the piece's observations."""
    system, node, hidden, log_density = pieces.system, first, 0, 0.0
    while node != END:
        row, at = pieces.slot[node], first_term(model, pieces.states, node)
        hidden, start, stop = max(hidden, row), model.parent_starts[node], model.parent_starts[node + 1]
        for column in range(hidden + 1):
            system[row, column] = 0.0
        precision, constant = 1.0 / model.terms[at + DEVIATION], -model.terms[at + INTERCEPT]
        for link in range(start, stop + 1):
            member = model.parents[link] if link < stop else node
            slope = 1.0 if member == node else -model.terms[at + SLOPES + link - start]
            if math.isnan(pieces.values[member]):
                system[row, pieces.slot[member]] = slope * precision
            else:
                constant += slope * pieces.values[member]
        system[row, 0] = constant * precision
        log_density += math.log(precision) - _LOG_ROOT_TWO_PI
        if row == 0:
            _rotate_in(system, hidden)
            log_density -= 0.5 * system[0, 0] ** 2
        node = pieces.following[node]
    for row in range(1, hidden + 1):
        log_density += _LOG_ROOT_TWO_PI - math.log(system[row, row])
    return -math.inf if math.isnan(log_density) else log_density


@subkernel
def _rotate_in(system: Floats, hidden: int) -> None:
    """Clear row 0 by Givens rotations, but for its constant, which is then the standardised surprise."""
    for row in range(hidden, 0, -1):
        if system[0, row] != 0.0:
            length = math.hypot(system[row, row], system[0, row])
            cosine, sine = system[row, row] / length, system[0, row] / length
            for column in range(row + 1):
                kept, new = system[row, column], system[0, column]
                system[row, column], system[0, column] = cosine * kept + sine * new, cosine * new - sine * kept


@subkernel
def fill_piece(pieces: Pieces, first: int, noise: Floats) -> int:
    """Write a solved piece's values for given `noise` (nodes,) to `filled`; zeros give means. Count them."""
    system, node, hidden = pieces.system, first, 0
    while node != END:
        row = pieces.slot[node]
        if row:
            rest = noise[node] - system[row, 0]
            for column in range(1, row):
                rest -= system[row, column] * system[0, column]
            hidden = row
            pieces.filled[node] = system[0, row] = rest / system[row, row]
        node = pieces.following[node]
    return hidden


@subkernel
def invert(pieces: Pieces, hidden: int) -> None:
    system, root = pieces.system, pieces.root
    for row in range(1, hidden + 1):
        for column in range(1, row):
            root[row, column] = 0.0
        root[row, row] = 1.0 / system[row, row]
        for earlier in range(1, row):
            share = system[row, earlier] * root[row, row]
            for column in range(1, earlier + 1 if share else 0):
                root[row, column] -= share * root[earlier, column]


@subkernel
def covariance(pieces: Pieces, one: int, other: int) -> float:
    """Give the covariance of two variables that are observed or in the piece last inverted."""
    if not (math.isnan(pieces.values[one]) and math.isnan(pieces.values[other])):
        return 0.0
    total, a, b = 0.0, pieces.slot[one], pieces.slot[other]
    for column in range(1, min(a, b) + 1):
        total += pieces.root[a, column] * pieces.root[b, column]
    return total
