"""Chooses the order in which variables are eliminated, which decides how large the cliques are."""

import math
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from arcwise.inference.factors import Factors, Question, mark_relevant
from arcwise.runtime.arrays import Bools, Ints, Words
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.seeds import uniform_at

# A variable with more neighbours than this could not be eliminated anyway, so its fill is not worked out.
_MANY_NEIGHBOURS = 40
_INDEX_BITS = 24
_HOPELESS = 2**36
_DONE = 2**62


class _Graph(NamedTuple):
    adjacent: Words
    """(variables, words): the moral graph of the variables still to go."""
    sizes: Ints
    keys: Ints
    """(variables,): how costly each variable is to eliminate next, with its number in the low bits."""
    late: Bools
    """(variables,): those that must come after all others."""
    near: Ints
    """(2, variables): scratch."""
    stale: Words
    """(words,): scratch."""


def elimination_order(factors: Factors, question: Question, sizes: Ints, attempt: int) -> Ints:
    """Give a greedy order of all variables, for domains of the given sizes, with the maximised ones last.

    No one rule is best on every graph. Each `attempt` uses the next of three, and after those adds noise.
    """
    count = len(sizes)
    words = (count + 63) // 64
    graph = _Graph(
        np.zeros((count, words), np.uint64),
        sizes,
        np.empty(count, np.int64),
        question.maximised,
        np.empty((2, count), np.int64),
        np.zeros(words, np.uint64),
    )
    order = np.empty(count, np.int64)
    _order(factors, question, np.empty(len(factors.table_starts), np.bool_), graph, attempt, order)
    return order


@kernel
def _order(factors: Factors, question: Question, relevant: Bools, graph: _Graph, attempt: int, order: Ints) -> None:
    mark_relevant(factors, question, relevant)
    for factor in range(len(factors.table_starts) - 1):
        if relevant[factor]:
            _join(graph, factors.scopes[factors.scope_starts[factor] : factors.scope_starts[factor + 1]])
    done = 0
    for variable in range(len(order)):
        graph.keys[variable] = _DONE
        if relevant[variable] and graph.sizes[variable] > 1:
            _set_bit(graph.stale, variable)
        else:
            order[done] = variable
            done += 1
    near = graph.near[0]
    for step in range(done, len(order)):
        for index in range(_list_bits(graph.stale, near)):
            graph.keys[near[index]] = _key(graph, near[index], attempt)
        least = _DONE
        for variable in range(len(order)):
            least = min(least, graph.keys[variable])
        chosen = order[step] = least & (2**_INDEX_BITS - 1)
        graph.keys[chosen] = _DONE
        neighbours = near[: _list_bits(graph.adjacent[chosen], near)]
        for index in range(len(neighbours)):
            graph.adjacent[neighbours[index], chosen >> 6] ^= np.uint64(1) << np.uint64(chosen & 63)
        _mark_stale(graph, chosen, neighbours, _join(graph, neighbours))


@subkernel
def _mark_stale(graph: _Graph, chosen: int, neighbours: Ints, filled: bool) -> None:
    """The neighbours' keys are out of date, and after a fill so are those of variables next to two of them."""
    for word in range(len(graph.stale)):
        once, twice = np.uint64(0), graph.adjacent[chosen, word]
        for index in range(len(neighbours) if filled else 0):
            twice |= once & graph.adjacent[neighbours[index], word]
            once |= graph.adjacent[neighbours[index], word]
        graph.stale[word] = twice


@subkernel
def _key(graph: _Graph, variable: int, attempt: int) -> int:
    near = graph.near[1]
    count = _list_bits(graph.adjacent[variable], near)
    cost = _HOPELESS + count
    if count <= _MANY_NEIGHBOURS:
        fill, weighted_fill, cells = 0.0, 0.0, float(graph.sizes[variable])
        for index in range(count):
            one = near[index]
            cells *= graph.sizes[one]
            for earlier in range(index):
                if not _has_bit(graph.adjacent[one], near[earlier]):
                    fill += 1.0
                    weighted_fill += graph.sizes[one] * graph.sizes[near[earlier]]
        cost = 0
        if fill > 0.0:
            measure = (weighted_fill, cells, fill)[attempt % 3]
            noise = 0.7 * uniform_at(attempt, variable * 64 + count) if attempt >= 3 else 0.0
            cost = int(2**20 * (1.0 + math.log(measure) + 1e-3 * math.log(cells) + noise))
    return int((cost + 2 * _HOPELESS * graph.late[variable]) << _INDEX_BITS | variable)


@subkernel
def _join(graph: _Graph, members: Ints) -> bool:
    """Make the members that have a choice of states adjacent, and say whether any were not."""
    added = False
    for first in range(len(members)):
        for second in range(first):
            one, other = members[first], members[second]
            if graph.sizes[one] > 1 and graph.sizes[other] > 1 and not _has_bit(graph.adjacent[one], other):
                _set_bit(graph.adjacent[one], other)
                _set_bit(graph.adjacent[other], one)
                added = True
    return added


@subkernel
def _list_bits(words: Words, out: Ints) -> int:
    count = 0
    for index in range(len(words)):
        word = words[index]
        while word:
            out[count] = 64 * index + np.int64(trailing_zeros(word))
            count += 1
            word &= word - np.uint64(1)
    return count


@subkernel
def _has_bit(words: Words, bit: int) -> bool:
    return bool((words[bit >> 6] >> np.uint64(bit & 63)) & np.uint64(1))


@subkernel
def _set_bit(words: Words, bit: int) -> None:
    words[bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
