"""Scores a continuous child, with a regression for each combination of its discrete parents' states.

A family's members are its continuous parents, then the child, then the constant 1. One pass sums, within each
group, the members' products with every continuous variable, and their products with each other within every
state of every discrete candidate.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.runtime.arrays import Array, Bools, Codes, Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.stats.gaussian_scores import (
    GaussianRule,
    add_regressions,
    parameter_cost,
    prior_scatter,
    regression_constant,
    regression_score,
    sweep,
)

MAX_GROUPS = 2**14
# Below this share of its uncentred size, a centred sum of squares is rounding error.
_CONSTANT = 1e-13


class Atoms(NamedTuple):
    """Rows, or sets of rows with the same labels. The columns are the continuous variables, centred, and then 1."""

    values: Floats
    """(atoms, columns): each row times the root of its weight. Empty if there are moments."""
    moments: Floats
    """(atoms, columns, columns): each set's sums of products. Empty if there are values."""
    codes: Codes
    """(atoms, discrete variables + 1): the labels, and last the variable that was set."""
    sizes: Ints
    """(variables,)"""
    place: Ints
    """(variables,): each one's column in `values`, or in `codes`."""
    continuous: Ints
    discrete: Ints


class Sums(NamedTuple):
    """One thread's scratch."""

    wide: Floats
    """(members + 3, columns): products with each member; squares; residuals; scores."""
    by_state: Floats
    """(all states, members²)"""
    pairs: Floats
    """(members²,): one atom's products of the members."""
    narrow: Floats
    """(members + 1, members): one state's centred products; their diagonal; residuals."""
    columns: Ints
    """(2, members): the members' columns; 0, 1, 2..."""
    splits: Ints
    """(discrete variables,): the candidates."""
    first: Ints
    """(MAX_GROUPS,): each group's first atom, or -1."""
    following: Ints
    """(atoms,): the next atom of the same group."""


def new_sums(atoms: Atoms, variables: int) -> Sums:
    """Make room for families of up to so many variables."""
    members = variables + 1
    return Sums(
        np.empty((members + 3, len(atoms.continuous) + 1)),
        np.empty((atoms.sizes.sum(), members * members)),
        np.empty(members * members),
        np.empty((members + 1, members)),
        np.array([range(members)] * 2),
        np.empty(len(atoms.discrete), np.int64),
        np.empty(MAX_GROUPS, np.int64),
        np.empty(len(atoms.codes), np.int64),
    )


@kernel
def score_families(
    rule: GaussianRule, atoms: Atoms, sums: Sums, families: Array, candidates: Bools, scores: Floats
) -> bool:
    """Score the families with a continuous child, as a scorer does. Give False if one has too many groups."""
    columns = sums.columns[0]
    for index in range(len(families)):
        child, parents, out = as_int(families[index, 0]), families[index, 2 : 2 + families[index, 1]], scores[index]
        if atoms.sizes[child]:
            continue
        members, groups, splits = 2, 1, 0
        for variable in range(len(out)):
            out[variable] = 0.0 if candidates[child, variable] or variable == child else -math.inf
        for position in range(len(parents)):
            parent = parents[position]
            groups, out[parent] = min(groups * max(atoms.sizes[parent], 1), MAX_GROUPS + 1), 0.0
            if not atoms.sizes[parent]:
                columns[members - 2], members = atoms.place[parent], members + 1
            else:
                out[parent] = -math.inf
        if groups > MAX_GROUPS:
            return False
        columns[members - 2], columns[members - 1] = atoms.place[child], len(atoms.continuous)
        for place in range(len(atoms.discrete)):
            variable = atoms.discrete[place]
            if groups * atoms.sizes[variable] > MAX_GROUPS:
                out[variable] = -math.inf
            if out[variable] == 0.0:
                sums.splits[splits], splits = variable, splits + 1
        toggles = sums.wide[members + 2]
        for position in range(-1, len(parents)):
            without = child if position < 0 else as_int(parents[position])
            if position >= 0 and not atoms.sizes[without]:
                continue
            wanted = sums.splits[: splits if position < 0 else 0]
            _score_groups(rule, atoms, sums, child, parents, without, columns[:members], wanted, out)
            for place in range(len(atoms.continuous) if position < 0 else 0):
                out[atoms.continuous[place]] += toggles[place]
            out[without] = toggles[atoms.place[child]]
    return True


@subkernel
def _score_groups(
    rule: GaussianRule,
    atoms: Atoms,
    sums: Sums,
    child: int,
    parents: Array,
    without: int,
    columns: Ints,
    splits: Ints,
    out: Floats,
) -> None:
    """Group by the discrete parents but `without`. Leave the continuous toggles in `wide`, and the splits in `out`."""
    members, width, all_cases = len(columns), len(atoms.continuous), 0.0
    plain, squares, toggles = sums.wide[members - 1], sums.wide[members], sums.wide[members + 2, :width]
    groups = _link_groups(atoms, sums, child, parents, without)
    for column in range(width):
        toggles[column] = 0.0
    for group in range(groups):
        if sums.first[group] < 0:
            continue
        _sum_group(atoms, sums, sums.first[group], columns, splits)
        cases = plain[width]
        shrunk = cases + rule.ess * rule.bayesian
        for member in range(members - 1):
            for column in range(width):
                sums.wide[member, column] -= plain[columns[member]] * plain[column] / shrunk
            sums.wide[member, columns[member]] += prior_scatter(rule)
        for column in range(width):
            centred = squares[column] - plain[column] ** 2 / shrunk + prior_scatter(rule)
            squares[column] = centred if centred > _CONSTANT * squares[column] else math.nan
        add_regressions(rule, cases, sums.wide, columns[:-1], squares, sums.wide[members + 1, :width], toggles)
        slot = 0
        for split in range(len(splits)):
            for _ in range(atoms.sizes[splits[split]]):
                out[splits[split]] += _score_state(rule, sums.by_state[slot], sums, members - 1)
                slot += 1
        all_cases += cases
    cost = groups * parameter_cost(rule, all_cases)
    for column in range(width):
        toggles[column] -= cost * (members + 1)
    for member in range(members - 1):
        toggles[columns[member]] += cost * (1 + (member < members - 2))
    for split in range(len(splits)):
        out[splits[split]] -= cost * members * atoms.sizes[splits[split]]


@subkernel
def _link_groups(atoms: Atoms, sums: Sums, child: int, parents: Array, without: int) -> int:
    """Chain together the atoms of each group, leaving out those in which the child was set."""
    groups, following = 1, sums.following
    for atom in range(len(following)):
        following[atom] = 0
    for position in range(len(parents)):
        size, place = atoms.sizes[parents[position]], atoms.place[parents[position]]
        if size and parents[position] != without:
            for atom in range(len(following)):
                following[atom] += groups * atoms.codes[atom, place]
            groups *= size
    for group in range(groups):
        sums.first[group] = -1
    for atom in range(len(following) - 1, -1, -1):
        if atoms.codes[atom, len(atoms.discrete)] != child:
            group = following[atom]
            following[atom], sums.first[group] = sums.first[group], atom
    return groups


@subkernel
def _sum_group(atoms: Atoms, sums: Sums, atom: int, columns: Ints, splits: Ints) -> None:
    members, squares, pairs = len(columns), sums.wide[len(columns)], sums.pairs[: len(columns) ** 2]
    for line in range(members + 1):
        for column in range(len(squares)):
            sums.wide[line, column] = 0.0
    for slot in range(len(sums.by_state) if len(splits) else 0):
        for cell in range(len(pairs)):
            sums.by_state[slot, cell] = 0.0
    is_row = len(atoms.values) > 0
    while atom >= 0:
        for one in range(members):
            source = atoms.values[atom] if is_row else atoms.moments[atom, columns[one]]
            line, factor = sums.wide[one], source[columns[one]] if is_row else 1.0
            for column in range(len(line)):
                line[column] += factor * source[column]
            for other in range(members if len(splits) else 0):
                pairs[one * members + other] = factor * source[columns[other]]
        for column in range(len(squares)):
            squares[column] += atoms.values[atom, column] ** 2 if is_row else atoms.moments[atom, column, column]
        first = 0
        for split in range(len(splits)):
            target = sums.by_state[first + atoms.codes[atom, atoms.place[splits[split]]]]
            for cell in range(len(pairs)):
                target[cell] += pairs[cell]
            first += atoms.sizes[splits[split]]
        atom = sums.following[atom]


@subkernel
def _score_state(rule: GaussianRule, products: Floats, sums: Sums, count: int) -> float:
    """Score the regression within one state of a candidate, from the products of `count` variables and 1."""
    plain, totals = products[count * (count + 1) :], sums.narrow[count]
    cases = plain[count]
    if cases == 0.0:
        return 0.0
    shrunk = cases + rule.ess * rule.bayesian
    for one in range(count):
        for other in range(count):
            sums.narrow[one, other] = products[one * (count + 1) + other] - plain[one] * plain[other] / shrunk
        totals[one] = sums.narrow[one, one] = sums.narrow[one, one] + prior_scatter(rule)
        if not totals[one] > _CONSTANT * products[one * (count + 2)]:
            return -math.inf
    determinant = sweep(sums.narrow, sums.columns[1, :count], totals, sums.narrow[count + 1, :count])
    if math.isnan(determinant):
        return -math.inf
    fit = regression_score(rule, cases, count - 1, sums.narrow[count - 1, count - 1], totals[count - 1], determinant)
    return regression_constant(rule, cases, count - 1) + fit
