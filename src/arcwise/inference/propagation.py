"""Passes messages up the junction tree and back down.

On the way up, each clique multiplies its inputs and sums out its own variable. On the way down it forms
the same product again, scales it by its separator's posterior, and so has its own posterior. Only messages
are stored. A clique is worked through a block at a time: the block spans the clique's own variable, which
runs slowest, and its last few members; a list of offsets for each input maps the block into that input.

No factor exceeds 1, so nothing overflows, and whatever underflows is negligible unless the evidence itself
is nearly as small as a float can be. Only then is the work done again in logarithms.
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.inference.domains import Domains
from arcwise.inference.factors import Factors, Question
from arcwise.inference.junction_tree import BLOCK_CELLS, MAX_WIDTH, NONE, Tree
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel

_TOO_SMALL = 1e-250
_BASE = MAX_WIDTH + 1
# Small blocks stay in the fastest cache, but loops along a short tail spend their time on starting.
_SMALL_BLOCK, _SHORT_TAIL = 1024, 8


class Space(NamedTuple):
    """One thread's working memory."""

    up: Floats
    """(message cells,)"""
    down: Floats
    """(message cells,): each separator's posterior."""
    offsets: Array
    """(inputs * block cells,)"""
    strides: Ints
    """(inputs, MAX_WIDTH + 2): each input's stride along each member, and the offset of its fixed variables."""
    sources: Ints
    """(inputs,)"""
    digits: Ints
    """(MAX_WIDTH + 1,): which block this is, as a place in each outer member's domain."""
    block: Floats


class Pass(NamedTuple):
    """What a propagation does besides sending messages."""

    logarithmic: bool
    """Whether the factors' tables, and so the upward messages, are logarithms."""
    weight: float
    counted_from: int
    """The posteriors of the factors from this one on are added to `counts`, times `weight`."""
    counts: Floats
    """Laid out as the factors' tables; empty if no factor is counted."""
    marginals: Floats
    """(all states,): gets the posterior of each wanted variable."""


def new_space(factors: Factors, message_cells: int, offsets: int) -> Space:
    inputs = len(factors.table_starts) + len(factors.sizes)
    return Space(
        np.empty(message_cells),
        np.empty(message_cells),
        np.empty(offsets, np.uint32),
        np.empty((inputs, MAX_WIDTH + 2), np.int64),
        np.empty(inputs, np.int64),
        np.empty(MAX_WIDTH + 1, np.int64),
        np.empty(max(BLOCK_CELLS, int(factors.sizes.max()))),
    )


@kernel
def propagate(
    factors: Factors,
    question: Question,
    domains: Domains,
    tree: Tree,
    space: Space,
    job: Pass,
    first: int,
    stop: int,
) -> float:
    """Take some of the steps: one upward for each variable, one to add up, and one downward for each variable.

    If the middle step is among them, give the log-probability of the evidence, or NaN if it needs
    logarithms. In that case, and if the evidence is impossible, the downward steps are not taken.
    """
    variables, log_probability = len(tree.order), 0.0
    for step in range(first, stop):
        if step == variables:
            log_probability = _add_up(factors, domains, tree, space, job)
            if not math.isfinite(log_probability):
                break
            _start_down(factors, question, domains, tree, space, job)
            continue
        clique = tree.order[min(step, 2 * variables - step)]
        if tree.widths[clique] and (step < variables or tree.asked[clique] or len(job.counts)):
            _visit(factors, question, domains, tree, space, job, clique, step < variables)
    return log_probability


@subkernel
def _visit(
    factors: Factors,
    question: Question,
    domains: Domains,
    tree: Tree,
    space: Space,
    job: Pass,
    clique: int,
    up: bool,
) -> None:
    members, size, count = (
        tree.members[clique, : tree.widths[clique]],
        domains.sizes[clique],
        len(tree.relevant),
    )
    inner, tail, blocks = len(members), 1, 1
    while inner > 1:
        if size * tail * domains.sizes[members[inner - 1]] > (BLOCK_CELLS if tail < _SHORT_TAIL else _SMALL_BLOCK):
            break
        inner -= 1
        tail *= domains.sizes[members[inner]]
    for axis in range(1, inner):
        space.digits[axis] = 0
        blocks *= domains.sizes[members[axis]]
    block = space.block[: size * tail]
    inputs = _map_inputs(factors, domains, tree, space, members, inner, len(block))
    for number in range(blocks):
        start = tree.message_starts[clique] + number * tail
        _multiply(factors.tables, space, inputs, count, block, job.logarithmic)
        message, posterior = space.up[start : start + tail], space.down[start : start + tail]
        if up:
            _eliminate(block, message, posterior, question.maximised[clique], job.logarithmic)
        else:
            _condition(block, message, posterior, job.logarithmic)
            _hand_down(factors, question, domains, tree, space, job, clique, inputs, block)
        axis = inner - 1
        while axis > 0 and not _advance(factors, domains, space, inputs, count, members[axis], axis):
            axis -= 1


@subkernel
def _map_inputs(
    factors: Factors, domains: Domains, tree: Tree, space: Space, members: Ints, inner: int, cells: int
) -> int:
    """List a clique's inputs, each with its strides and the offsets of the first block. Give their number."""
    inputs, source, count = 0, tree.first_input[members[0]], len(tree.relevant)
    while source != NONE:
        is_factor, strides = source < count, space.strides[inputs]
        space.sources[inputs] = source
        if is_factor:
            scope = factors.scopes[factors.scope_starts[source] : factors.scope_starts[source + 1]]
            base = factors.table_starts[source]
        else:
            scope = tree.members[source - count, 1 : tree.widths[source - count]]
            base = tree.message_starts[source - count]
        for axis in range(len(members)):
            strides[axis] = 0
        stride = 1
        for position in range(len(scope) - 1, -1, -1):
            variable = scope[position]
            for axis in range(len(members)):
                if members[axis] == variable:
                    strides[axis] = stride
            base += stride * _coordinate(factors, domains, is_factor, variable, 0)
            stride *= factors.sizes[variable] if is_factor else domains.sizes[variable]
        strides[_BASE] = base
        offsets, filled = space.offsets[inputs * cells :], 1
        offsets[0] = 0
        for position in range(len(members) - 1, inner - 2, -1):
            axis = position if position >= inner else 0
            variable = members[axis]
            origin = _coordinate(factors, domains, is_factor, variable, 0)
            for place in range(1, domains.sizes[variable]):
                shift = np.uint32(strides[axis] * (_coordinate(factors, domains, is_factor, variable, place) - origin))
                copy = offsets[place * filled :]
                for cell in range(filled):
                    copy[cell] = offsets[cell] + shift
            filled *= domains.sizes[variable]
        inputs, source = inputs + 1, tree.next_input[source]
    return inputs


@subkernel
def _coordinate(factors: Factors, domains: Domains, is_factor: bool, variable: int, place: int) -> int:
    """A factor has an entry for every state, but a message only for those in the domain."""
    return domains.states[factors.state_starts[variable] + place] if is_factor else place


@subkernel
def _advance(
    factors: Factors, domains: Domains, space: Space, inputs: int, count: int, variable: int, axis: int
) -> bool:
    """Move one outer member on to its next state. Give False if it came round to its first."""
    before = space.digits[axis]
    after = space.digits[axis] = before + 1 if before + 1 < domains.sizes[variable] else 0
    states = domains.states[factors.state_starts[variable] :]
    for index in range(inputs):
        moved = states[after] - states[before] if space.sources[index] < count else after - before
        space.strides[index, _BASE] += moved * space.strides[index, axis]
    return bool(after > 0)


@subkernel
def _multiply(tables: Floats, space: Space, inputs: int, count: int, block: Floats, logarithmic: bool) -> None:
    """Form a block of the product. Plain numbers go two inputs at a time, which halves the passes over it."""
    cells, index = len(block), 0
    for cell in range(cells if logarithmic else 0):
        block[cell] = 0.0
    while index < inputs:
        alone = logarithmic or (inputs - index) % 2 == 1
        last = index if alone else index + 1
        one = (tables if space.sources[index] < count else space.up)[space.strides[index, _BASE] :]
        two = (tables if space.sources[last] < count else space.up)[space.strides[last, _BASE] :]
        at_one, at_two = space.offsets[index * cells :], space.offsets[last * cells :]
        if logarithmic:
            for cell in range(cells):
                block[cell] += one[at_one[cell]]
        elif alone:
            for cell in range(cells):
                block[cell] = one[at_one[cell]]
        elif index == 0:
            for cell in range(cells):
                block[cell] = one[at_one[cell]] * two[at_two[cell]]
        else:
            for cell in range(cells):
                block[cell] *= one[at_one[cell]] * two[at_two[cell]]
        index = last + 1


@subkernel
def _eliminate(block: Floats, message: Floats, posterior: Floats, maximise: bool, logarithmic: bool) -> None:
    """Sum or maximise a block over its slowest axis, and clear the posterior for the way down."""
    tail = len(message)
    for cell in range(tail):
        message[cell], posterior[cell] = block[cell], 0.0
    for first in range(tail, len(block), tail):
        slab = block[first:]
        if maximise or logarithmic:
            for cell in range(tail):
                high, low = max(message[cell], slab[cell]), min(message[cell], slab[cell])
                message[cell] = high if maximise or low == -math.inf else high + math.log1p(math.exp(low - high))
        else:
            for cell in range(tail):
                message[cell] += slab[cell]


@subkernel
def _condition(block: Floats, message: Floats, posterior: Floats, logarithmic: bool) -> None:
    """Turn a block of the product into the clique's posterior. The separator's is used up."""
    tail = len(message)
    for cell in range(0 if logarithmic else tail):
        posterior[cell] = posterior[cell] / message[cell] if message[cell] > 0.0 else 0.0
    for first in range(0, len(block), tail):
        slab = block[first:]
        if logarithmic:
            for cell in range(tail):
                slab[cell] = math.exp(slab[cell] - message[cell]) * posterior[cell] if posterior[cell] else 0.0
        else:
            for cell in range(tail):
                slab[cell] *= posterior[cell]


@subkernel
def _hand_down(
    factors: Factors,
    question: Question,
    domains: Domains,
    tree: Tree,
    space: Space,
    job: Pass,
    clique: int,
    inputs: int,
    block: Floats,
) -> None:
    """Add a block of a clique's posterior to its variable's, its children's and its counted factors'."""
    start, size, count = factors.state_starts[clique], domains.sizes[clique], len(tree.relevant)
    tail = len(block) // size
    for place in range(size if question.wanted[clique] else 0):
        job.marginals[start + domains.states[start + place]] += _total(block, place * tail, tail)
    for index in range(inputs):
        source, base = space.sources[index], space.strides[index, _BASE]
        if source < job.counted_from or (source >= count and not (tree.asked[source - count] or len(job.counts))):
            continue
        target, weight = (job.counts[base:], job.weight) if source < count else (space.down[base:], 1.0)
        offsets, run = space.offsets[index * len(block) :], 1
        while run < tail and offsets[run] == 0:
            run += 1
        if run < 4:
            for cell in range(len(block)):
                target[offsets[cell]] += weight * block[cell]
            continue
        # The input lacks the last members, so whole runs of cells go to one place, and each add would wait there.
        first = 0
        while first < len(block):
            target[offsets[first]] += weight * _total(block, first, run)
            first += run


@subkernel
def _total(values: Floats, first: int, count: int) -> float:
    """Four running sums, so that each add need not wait for the last. Unsigned places need no check for a wrap."""
    a = b = c = d = 0.0
    whole = first + (count & ~3)
    while first < whole:
        a, b = a + values[np.uint64(first)], b + values[np.uint64(first + 1)]
        c, d = c + values[np.uint64(first + 2)], d + values[np.uint64(first + 3)]
        first += 4
    for cell in range(count & 3):
        a += values[np.uint64(whole + cell)]
    return (a + b) + (c + d)


@subkernel
def fixed_cell(factors: Factors, domains: Domains, factor: int) -> int:
    """Give the place in `tables` that the first state in each of a factor's domains picks out."""
    cell = 0
    for link in range(factors.scope_starts[factor], factors.scope_starts[factor + 1]):
        variable = factors.scopes[link]
        cell = cell * factors.sizes[variable] + domains.states[factors.state_starts[variable]]
    return factors.table_starts[factor] + cell


@subkernel
def _add_up(factors: Factors, domains: Domains, tree: Tree, space: Space, job: Pass) -> float:
    """Multiply the fixed factors and the roots' totals, taking a logarithm only when the product runs low."""
    logarithm, product, clique, source = 0.0, 1.0, 0, tree.first_input[len(tree.order)]
    while clique < len(tree.order):
        if source != NONE:
            value, source = factors.tables[fixed_cell(factors, domains, source)], tree.next_input[source]
        else:
            clique += 1
            if tree.widths[clique - 1] != 1:
                continue
            value = space.up[tree.message_starts[clique - 1]]
            if value < _TOO_SMALL and not job.logarithmic:
                return math.nan
        if job.logarithmic:
            logarithm += value
        elif product * value < _TOO_SMALL:
            logarithm, product = logarithm + math.log(product) + math.log(value), 1.0
        else:
            product *= value
    return logarithm + math.log(product)


@subkernel
def _start_down(factors: Factors, question: Question, domains: Domains, tree: Tree, space: Space, job: Pass) -> None:
    for variable in range(len(tree.order)):
        if tree.widths[variable] == 1:
            space.down[tree.message_starts[variable]] = 1.0
        if question.wanted[variable]:
            start = factors.state_starts[variable]
            for state in range(start, factors.state_starts[variable + 1]):
                job.marginals[state] = 0.0
            job.marginals[start + domains.states[start]] = domains.sizes[variable] == 1
    source = tree.first_input[len(tree.order)] if len(job.counts) else NONE
    while source != NONE:
        if source >= job.counted_from:
            job.counts[fixed_cell(factors, domains, source)] += job.weight
        source = tree.next_input[source]
