"""Scores a discrete family together with every family that differs from it by one parent."""

import math
from typing import NamedTuple

import numpy as np

from arcwise.model.dataset import Dataset
from arcwise.runtime.arrays import Array, Bools, Floats
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.limits import MAX_STATES, MAX_TABLE_CELLS
from arcwise.runtime.tasks import run_tasks, thread_count
from arcwise.stats.counting import PackedRows, Tally, count_family, max_search_cells, new_tally, pack_rows
from arcwise.stats.discrete_scores import (
    BDS,
    LIKELIHOOD,
    PENALISED,
    QNML,
    Rule,
    TermTables,
    imaginary_count,
    look_up_term,
    new_term_tables,
    penalty,
    term_table,
)

HOPELESS = 100.0
"""An addition that is sure to lose more than this is not scored."""

_FIRST_CELLS = 512
# Waking a thread takes about as long as summing this many words.
_THREAD_WORDS = 400_000


class Scratch(NamedTuple):
    reduced: Floats
    """(cells,): the family's table with one parent summed out."""
    by_column: Floats
    """(64 * words,): each state's share of the score."""
    largest: Floats
    """(slots,): the total of each row of the tally's sums, which bounds its entries."""
    imaginary: Floats
    """(variables,): the imaginary count for each extension, in the order of the bits."""


class DiscreteScorer:
    """The scorer of discrete rows without gaps; see `arcwise.stats.families.Scorer`."""

    def __init__(self, dataset: Dataset, rule: Rule) -> None:
        self._packed = pack_rows(dataset)
        self._rule, self._cases = rule, float(dataset.cases)
        self.max_cells = max_search_cells(self._packed)
        self.work = dataset.rows * (self._packed.bits.shape[1] + 4) + 1024 * self._packed.bits.shape[1]
        self.threads = thread_count()
        self._spaces: dict[int, tuple[Tally, TermTables, Scratch]] = {}

    def fill(self, families: Array, candidates: Bools, scores: Floats) -> None:
        if self.threads == 1 or len(families) == 1 or len(families) * self.work < _THREAD_WORDS:
            self._fill_share(0, families, candidates, scores)
            return
        shares = min(self.threads, len(families))
        edges = [len(families) * share // shares for share in range(shares + 1)]

        def fill_share(share: int) -> None:
            part = slice(edges[share], edges[share + 1])
            self._fill_share(share, families[part], candidates, scores[part])

        run_tasks(fill_share, range(shares))

    def ceiling(self, child: int, combinations: Floats) -> Floats:
        """No family's fit is above 0, so its score is at most minus its penalty."""
        bounds, set_variable = np.empty(len(combinations)), self._packed.set_variable
        cases = 0.0 if child in set_variable else self._cases
        _ceilings(self._rule, combinations, float(self._packed.sizes[child]), cases, bounds)
        return bounds

    def _fill_share(self, share: int, families: Array, candidates: Bools, scores: Floats) -> None:
        space = self._spaces.get(share) or self._make_space(share, _FIRST_CELLS)
        while cells := _fill(self._packed, self._rule, *space, self.max_cells, families, candidates, scores):
            if cells > MAX_TABLE_CELLS:
                raise TooLargeError(f"A table of more than {MAX_TABLE_CELLS:,} cells cannot be scored.")
            space = self._make_space(share, cells + min(cells, self.max_cells))

    def _make_space(self, share: int, cells: int) -> tuple[Tally, TermTables, Scratch]:
        tally = new_tally(self._packed, cells)
        slots, columns = tally.sums.shape
        scratch = Scratch(np.empty(cells), np.empty(columns), np.empty(slots), np.empty(len(self._packed.sizes)))
        self._spaces[share] = tally, new_term_tables(len(self._packed.bits)), scratch
        return self._spaces[share]


@kernel
def _fill(
    packed: PackedRows,
    rule: Rule,
    tally: Tally,
    tables: TermTables,
    scratch: Scratch,
    max_cells: int,
    families: Array,
    candidates: Bools,
    scores: Floats,
) -> int:
    """Score the families and give 0, or if the tally is too small, give the cells that it needs."""
    needed = 0
    for index in range(len(families)):
        needed = max(needed, _cell_count(packed, families[index]))
    if needed >= len(tally.counts):
        return needed
    for index in range(len(families)):
        family, out = families[index], scores[index]
        child, parents, cells = family[0], family[2 : 2 + family[1]], _cell_count(packed, family)
        states = packed.sizes[child]
        slots = count_family(packed, tally, child, parents, cells)
        _sum_out(tally.counts, 1, 1, scratch.reduced[:cells])
        own = _score_table(rule, tables, scratch.reduced[:cells], states)
        cases = 0.0
        for cell in range(cells):
            cases += tally.counts[cell] / rule.copies
        most = min(max_cells // cells, _most_affordable(rule, own, cells // states, states, cases))
        width = _width_up_to(packed, most)
        used = _add_margins(tally, scratch.largest, slots, cells, states, width, rule.form in (PENALISED, QNML))
        _choose_extensions(packed, rule, tally, scratch, slots, used, cells, states, most, candidates[child])
        _score_extensions(packed, rule, tally, tables, scratch, slots, used, cells // states, states, cases, out)
        out[child], stride = own, states
        for position in range(len(parents)):
            size = packed.sizes[parents[position]]
            reduced = scratch.reduced[: cells // size]
            _sum_out(tally.counts, stride, size, reduced)
            out[parents[position]] = _score_table(rule, tables, reduced, states)
            stride *= size
    return 0


@kernel
def _ceilings(rule: Rule, combinations: Floats, states: float, cases: float, bounds: Floats) -> None:
    for index in range(len(bounds)):
        bounds[index] = -penalty(rule, combinations[index], states, cases)


@subkernel
def _cell_count(packed: PackedRows, family: Array) -> int:
    cells = packed.sizes[family[0]]
    for position in range(family[1]):
        cells = min(cells * packed.sizes[family[2 + position]], MAX_TABLE_CELLS + 1)
    return int(cells)


@subkernel
def _most_affordable(rule: Rule, own: float, combinations: int, states: int, cases: float) -> int:
    """Give the most states of a new parent whose penalty alone does not put it far below the family's score."""
    cost = penalty(rule, float(combinations), float(states), cases) if rule.form == PENALISED else 0.0
    return int(min((HOPELESS - own) / cost, MAX_STATES)) if cost > 0.0 else MAX_STATES


@subkernel
def _width_up_to(packed: PackedRows, states: int) -> int:
    """Give the number of bits of the variables with at most so many states, which come first."""
    width = 0
    for variable in range(len(packed.sizes)):
        width += packed.sizes[variable] * (packed.sizes[variable] <= states)
    return width


@subkernel
def _add_margins(
    tally: Tally, largest: Floats, slots: int, cells: int, states: int, width: int, likelihood: bool
) -> int:
    """After the cells' sums, put their total for each parent combination seen. Give the slots in use."""
    for slot in range(slots):
        largest[slot] = 0.0
    used = slots
    for first in range(0, cells, states):
        seen, total = 0, 0.0
        for cell in range(first, first + states):
            seen += tally.slot[cell] >= 0
        # In a likelihood, the terms of a lone cell and of its margin cancel.
        if seen <= likelihood:
            continue
        margin = tally.sums[used, :width]
        for column in range(len(margin)):
            margin[column] = 0
        for cell in range(first, first + states):
            if tally.slot[cell] >= 0:
                sums = tally.sums[tally.slot[cell]]
                for column in range(len(margin)):
                    margin[column] += sums[column]
                largest[tally.slot[cell]] = tally.counts[cell]
                total += tally.counts[cell]
        largest[used] = total
        used += 1
    return used


@subkernel
def _choose_extensions(
    packed: PackedRows,
    rule: Rule,
    tally: Tally,
    scratch: Scratch,
    slots: int,
    used: int,
    cells: int,
    states: int,
    most_states: int,
    candidates: Bools,
) -> None:
    """Give each extension its imaginary count, or -1 if it is not wanted or has too many states."""
    for place in range(len(packed.layout)):
        variable = packed.layout[place]
        size, seen = packed.sizes[variable], 0
        if not candidates[variable] or size > most_states:
            scratch.imaginary[place] = -1.0
            continue
        if rule.form == BDS:
            for slot in range(slots, used):
                for state in range(size):
                    seen += tally.sums[slot, packed.first_bit[variable] + state] > 0
        scratch.imaginary[place] = imaginary_count(rule, float(cells // states * size), float(seen), float(states))


@subkernel
def _score_extensions(
    packed: PackedRows,
    rule: Rule,
    tally: Tally,
    tables: TermTables,
    scratch: Scratch,
    slots: int,
    used: int,
    combinations: int,
    states: int,
    cases: float,
    out: Floats,
) -> None:
    """Neighbours in the layout that have the same imaginary count share a table, and are summed together."""
    largest = 0.0
    for slot in range(slots, used):
        largest = max(largest, scratch.largest[slot])
    start, count = 0, len(packed.layout)
    while start < count:
        imaginary, stop, common = scratch.imaginary[start], start + 1, 0.0
        # A lone unwanted variable, such as the child, costs less to sum than to step around.
        while stop < count and scratch.imaginary[min(stop + (scratch.imaginary[stop] < 0), count - 1)] == imaginary:
            stop += 1
        last = packed.layout[stop - 1]
        low, high = packed.first_bit[packed.layout[start]], packed.first_bit[last] + packed.sizes[last]
        if imaginary >= LIKELIHOOD:
            shares = scratch.by_column[low:high]
            for column in range(len(shares)):
                shares[column] = 0.0
            for is_margin in range(2):
                prior = imaginary * states if is_margin else imaginary
                table = tables.values[term_table(rule, tables, prior, largest)]
                for slot in range(slots if is_margin else 0, used if is_margin else slots):
                    sums, bound = tally.sums[slot, low:high], scratch.largest[slot]
                    if bound == 1.0 and len(packed.weights) == 0:
                        common += table[1]  # A lone row has one state of every variable.
                    elif bound > 0.0:
                        direct = bound < len(table) and len(packed.weights) == 0
                        _add_terms(rule, shares, sums, table, direct, prior)
                for column in range(len(shares)):
                    shares[column] = -shares[column]
                common = -common
        size, cost = 0, 0.0
        for place in range(start, stop):
            variable = packed.layout[place]
            if scratch.imaginary[place] < 0:
                out[variable] = -math.inf
                continue
            if packed.sizes[variable] != size:
                size = packed.sizes[variable]
                cost = penalty(rule, float(combinations * size), float(states), cases)
            total = common - cost
            shares = scratch.by_column[packed.first_bit[variable] :]
            for state in range(size):
                total += shares[state]
            out[variable] = total
        start = stop


@subkernel
def _add_terms(rule: Rule, shares: Floats, sums: Array, table: Floats, direct: bool, imaginary: float) -> None:
    if direct:
        for column in range(len(shares)):
            shares[column] += table[np.uint32(sums[column])]
    else:
        for column in range(len(shares)):
            shares[column] += look_up_term(rule, table, float(sums[column]), imaginary)


@subkernel
def _sum_out(counts: Floats, stride: int, size: int, reduced: Floats) -> None:
    """Sum a table over the axis that has the given stride and size."""
    for outer in range(len(reduced) // stride):
        for inner in range(stride):
            total = 0.0
            for state in range(size):
                total += counts[(outer * size + state) * stride + inner]
            reduced[outer * stride + inner] = total


@subkernel
def _score_table(rule: Rule, tables: TermTables, counts: Floats, states: int) -> float:
    """Score one table of counts, in which the child runs fastest. The table is used up."""
    combinations, seen, rows, largest = len(counts) // states, 0, 0.0, 0.0
    for first in range(0, len(counts), states):
        total = 0.0
        for cell in range(first, first + states):
            total += counts[cell]
        seen += total > 0.0
        rows += total
        largest = max(largest, total)
    imaginary = imaginary_count(rule, float(combinations), float(seen), float(states))
    score = -penalty(rule, float(combinations), float(states), rows / rule.copies)
    table = tables.values[term_table(rule, tables, imaginary, largest)]
    for combination in range(combinations):
        total = 0.0
        for cell in range(combination * states, (combination + 1) * states):
            total += counts[cell]
            score += look_up_term(rule, table, counts[cell], imaginary)
        counts[combination] = total
    table = tables.values[term_table(rule, tables, imaginary * states, largest)]
    for combination in range(combinations):
        score -= look_up_term(rule, table, counts[combination], imaginary * states)
    return score
