"""The formulas of the discrete scores.

Every score of a family with q parent combinations and r child states has the one form

    sum over cells of term(n_jk, a)  -  sum over parent combinations of term(n_j, r a)  -  penalty(q, r).

For the likelihood scores, term(n) is n ln n. For the Dirichlet scores it is ln Γ(a + n) − ln Γ(a), where a
is the imaginary count in each cell.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import subkernel

PENALISED, K2, BDEU, BDS, QNML = range(5)

LIKELIHOOD = 0.0
"""In place of an imaginary count, this selects the term n ln n."""

_TABLES = 256
_TABLE_LENGTH = 4096


class Rule(NamedTuple):
    """One score with its settings."""

    form: int
    ess: float
    per_parameter: float
    """What each free parameter costs, plus `per_parameter_log` times the log of the sample size."""
    per_parameter_log: float
    per_seen_cell: float
    """What each cell with a case in it costs, beyond the first for each combination of the parents."""
    copies: int
    """A count of this many rows is one case."""


class TermTables(NamedTuple):
    """One thread's look-up tables of terms, filled as far as they have been needed."""

    values: Floats
    """(tables, counts)"""
    imaginary: Floats
    """(tables,): the imaginary count that each table is for."""
    filled: Ints
    """(tables,)"""


def new_term_tables(rows: int) -> TermTables:
    values = np.empty((_TABLES, min(rows + 1, _TABLE_LENGTH)))
    return TermTables(values, np.zeros(_TABLES), np.zeros(_TABLES, np.int64))


@subkernel
def imaginary_count(rule: Rule, combinations: float, seen_combinations: float, states: float) -> float:
    """Give the Dirichlet prior's count in each cell, or LIKELIHOOD."""
    if rule.form == K2:
        return 1.0
    if rule.form == BDEU:
        return rule.ess / (combinations * states)
    if rule.form == BDS:  # Scutari 2016
        return rule.ess / (max(seen_combinations, 1.0) * states)
    return LIKELIHOOD


@subkernel
def penalty(rule: Rule, combinations: float, states: float, cases: float) -> float:
    if cases <= 0.0:
        return 0.0
    cost = (rule.per_parameter + rule.per_parameter_log * math.log(cases)) * combinations * (states - 1.0)
    if rule.form == QNML:
        cost += _regret(cases, combinations * states) - _regret(cases, combinations)
    return cost


@subkernel
def _regret(cases: float, cells: float) -> float:
    """Give the multinomial regret: exactly for small sizes, and otherwise approximated where bnlearn does."""
    if cells == 1.0:
        return 0.0
    if cases <= 1.0 or (cases <= 1000.0 and cells <= 100.0):  # Mononen and Myllymäki 2008
        total, part, step = 1.0, 1.0, 0.0
        while step < cases and part > 1e-17 * total:
            part *= (cases - step) * (cells - 1.0 + step) / (cases * (step + 1.0))
            total, step = total + part, step + 1.0
        return math.log(total)
    # Szpankowski's (1998) expansion for few cells, and Szpankowski and Weinberger's (2012) for many.
    half = 0.5 * cells
    gammas = math.sqrt(2.0) * cells * math.exp(math.lgamma(half) - math.lgamma(half - 0.5)) / 3.0
    few = (half - 0.5) * math.log(0.5 * cases) + 0.5 * math.log(math.pi) - math.lgamma(half)
    few += gammas / math.sqrt(cases)
    few += ((3.0 + cells * (cells - 2.0) * (2.0 * cells + 1.0)) / 36.0 - 0.5 * gammas**2) / cases
    ratio = cells / cases
    root = 0.5 + 0.5 * math.sqrt(1.0 + 4.0 / ratio)
    many = cases * (math.log(ratio) + (ratio + 2.0) * math.log(root) - 1.0 / root)
    return min(few, many - 0.5 * math.log(root + 2.0 / ratio))


@subkernel
def term(rule: Rule, cases: float, imaginary: float) -> float:
    if cases <= 0.0:
        return 0.0
    if imaginary == LIKELIHOOD:
        return cases * math.log(cases) - rule.per_seen_cell * min(cases, 1.0)
    return math.lgamma(imaginary + cases) - math.lgamma(imaginary)


@subkernel
def term_table(rule: Rule, tables: TermTables, imaginary: float, largest: float) -> int:
    """Give the number of a table that holds the terms of the counts up to `largest`, or up to its end."""
    which = np.int64((np.float64(imaginary).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(56))
    if tables.imaginary[which] != imaginary:
        tables.imaginary[which], tables.filled[which] = imaginary, 0
    values, copies = tables.values[which], rule.copies
    length = int(min(largest + 1.0, len(values)))
    for count in range(tables.filled[which], length):
        if imaginary == LIKELIHOOD or count < copies:
            values[count] = term(rule, count / copies, imaginary)
        else:
            values[count] = values[count - copies] + math.log(imaginary + (count - copies) / copies)
    tables.filled[which] = max(tables.filled[which], length)
    return int(which)


@subkernel
def look_up_term(rule: Rule, table: Floats, count: float, imaginary: float) -> float:
    whole = np.int64(count)
    return float(table[whole]) if whole < len(table) and whole == count else term(rule, count / rule.copies, imaginary)
