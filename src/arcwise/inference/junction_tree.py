"""Builds the junction tree for one question, with the evidence already absorbed.

Eliminating a variable multiplies the tables that hold it, and sums it out. The variables of that product
are its clique, and the result is a message to the clique of the next of them to be eliminated. Building
this tree takes a few steps for each variable, far less than a tree that ignores the evidence would waste.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.inference.domains import Domains
from arcwise.inference.factors import Factors, Question, mark_relevant
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel

NONE = -1
BLOCK_CELLS = 8192
"""A clique is never held whole, but worked through in blocks of at most this size."""

MAX_WIDTH = 40
"""More variables than this make a clique that is far past any limit."""

WORK, LARGEST, LARGEST_AT, MESSAGE_CELLS, OFFSETS = range(5)


class Tree(NamedTuple):
    """Cliques are numbered as the variables that they eliminate.

    A clique's inputs are factors, and the messages of its children: input `factors + v` is that of clique v.
    """

    order: Ints
    """(variables,): the elimination order."""
    rank: Ints
    """(variables,): each variable's place in it."""
    members: Ints
    """(variables, MAX_WIDTH + 1): each clique's variables in order of rank. All but the first are its separator."""
    widths: Ints
    """(variables,): how many members there are; 0 for a variable that needs no clique."""
    first_input: Ints
    """(variables + 1,): the last list holds the factors with all their variables fixed."""
    next_input: Ints
    """(factors + variables,)"""
    message_starts: Ints
    """(variables,)"""
    relevant: Bools
    """(factors,)"""
    asked: Bools
    """(variables,): whether the clique or one below it has a wanted variable."""
    totals: Floats
    """Multiplications in all; the cells of the largest clique and its number; scratch space needed."""


def new_tree(factors: Factors, order: Ints) -> Tree:
    variables, count = len(factors.sizes), len(factors.table_starts) - 1
    rank, widths, starts = np.empty((3, variables), np.int64)
    rank[order] = np.arange(variables)
    return Tree(
        order,
        rank,
        np.empty((variables, MAX_WIDTH + 1), np.int64),
        widths,
        np.empty(variables + 1, np.int64),
        np.empty(count + variables, np.int64),
        starts,
        np.empty(count, np.bool_),
        np.empty(variables, np.bool_),
        np.empty(5),
    )


@kernel
def build_tree(factors: Factors, question: Question, domains: Domains, tree: Tree, whole: bool) -> float:
    """Fill in the tree for its order, and give the work that it needs, which may be infinite.

    Unless `whole`, parts of the network that the evidence cuts off from all wanted variables are left out.
    """
    count = len(tree.relevant)
    _place_factors(factors, question, domains, tree)
    for step in range(len(tree.order)):
        clique = tree.order[step]
        tree.widths[clique] = 0
        source = tree.first_input[clique]
        while source != NONE:
            if source < count:
                scope = factors.scopes[factors.scope_starts[source] : factors.scope_starts[source + 1]]
            else:
                scope = tree.members[source - count, 1 : tree.widths[source - count]]
            for axis in range(len(scope)):
                if domains.sizes[scope[axis]] > 1 and not _add_member(tree, clique, scope[axis]):
                    tree.totals[WORK], tree.totals[LARGEST], tree.totals[LARGEST_AT] = (
                        math.inf,
                        math.inf,
                        clique,
                    )
                    return math.inf
            source = tree.next_input[source]
        if tree.widths[clique] > 1:
            parent = tree.members[clique, 1]
            tree.next_input[count + clique], tree.first_input[parent] = (
                tree.first_input[parent],
                count + clique,
            )
            tree.asked[parent] |= tree.asked[clique]
    for step in range(-1 if whole else len(tree.order) - 1, -1, -1):
        clique = tree.order[step]
        if tree.widths[clique] == 1 and not tree.asked[clique]:
            tree.widths[clique] = 0
        if tree.widths[clique] > 1 and tree.widths[tree.members[clique, 1]] == 0:
            tree.widths[clique] = 0
    _add_up(domains, tree)
    return float(tree.totals[WORK])


@subkernel
def _place_factors(factors: Factors, question: Question, domains: Domains, tree: Tree) -> None:
    """Give each relevant factor to the clique of the first of its free variables."""
    mark_relevant(factors, question, tree.relevant)
    variables = len(tree.order)
    for variable in range(variables):
        tree.first_input[variable] = NONE
        tree.asked[variable] = question.wanted[variable]
    tree.first_input[variables] = NONE
    for factor in range(len(tree.relevant)):
        if tree.relevant[factor]:
            home, rank = variables, variables
            for link in range(factors.scope_starts[factor], factors.scope_starts[factor + 1]):
                variable = factors.scopes[link]
                if domains.sizes[variable] > 1 and tree.rank[variable] < rank:
                    home, rank = variable, tree.rank[variable]
            tree.next_input[factor], tree.first_input[home] = tree.first_input[home], factor


@subkernel
def _add_member(tree: Tree, clique: int, variable: int) -> bool:
    members, width = tree.members[clique], tree.widths[clique]
    place = width
    while place > 0 and tree.rank[members[place - 1]] > tree.rank[variable]:
        place -= 1
    if place == 0 or members[place - 1] != variable:
        for moved in range(width, place, -1):
            members[moved] = members[moved - 1]
        members[place] = variable
        tree.widths[clique] += 1
    return bool(tree.widths[clique] <= MAX_WIDTH)


@subkernel
def _add_up(domains: Domains, tree: Tree) -> None:
    work, largest, largest_at, messages, offsets = 0.0, 0.0, 0, 0.0, 0.0
    for clique in range(len(tree.order)):
        if tree.widths[clique] == 0:
            continue
        separator = 1.0
        for index in range(1, tree.widths[clique]):
            separator *= domains.sizes[tree.members[clique, index]]
        cells, inputs, source = separator * domains.sizes[clique], 0, tree.first_input[clique]
        while source != NONE:
            inputs, source = inputs + 1, tree.next_input[source]
        tree.message_starts[clique] = int(min(messages, 2.0**60))
        messages += separator
        work += cells * (inputs + 1)
        offsets = max(offsets, inputs * min(cells, max(BLOCK_CELLS, domains.sizes[clique])))
        if cells > largest:
            largest, largest_at = cells, clique
    totals = tree.totals
    totals[WORK], totals[LARGEST], totals[LARGEST_AT] = work, largest, largest_at
    totals[MESSAGE_CELLS], totals[OFFSETS] = messages, offsets
