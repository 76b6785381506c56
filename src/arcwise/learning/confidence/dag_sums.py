"""Sums over all DAGs on a few nodes, and exact draws from them, where a DAG weighs the product of its families.

Sets of nodes are bit masks. Suppose that the nodes in U have their parents, all within U. Every way to finish
has some nodes whose parents all lie in U, so by inclusion and exclusion over sets T of these (Tian and He 2009)

    rest(U) = sum over T of (-1)^(|T|+1) * product over v in T of within(v, U) * rest(U + T).

No term exceeds the total, so the signs cost no more than rounding. A DAG is drawn a layer at a time: first its
roots, then the nodes whose parents are all roots, and so on (Talvitie, Vuoksenmaa and Koivisto 2019).
"""

import math
from typing import NamedTuple

import numpy as np

from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import subkernel

NEGLIGIBLE = -37.0
"""The log of a share that is lost to rounding."""


class DagSums(NamedTuple):
    """Weights are logarithms. The last three arrays are scratch, indexed by subsets of the nodes not yet placed."""

    within: Floats
    """(nodes, 2^nodes): the weight of each node's parent sets within each set."""
    rest: Floats
    """(2^nodes,): the weight of all ways to give parents to the nodes outside each set."""
    terms: Floats
    subsets: Ints
    """The set that each index stands for."""
    running: Floats


def new_dag_sums(nodes: int) -> DagSums:
    size = 2**nodes
    return DagSums(np.empty((nodes, size)), np.empty(size), np.empty(size), np.empty(size, np.int64), np.empty(size))


@subkernel
def log_add(one: float, other: float) -> float:
    high, gap = max(one, other), -abs(one - other)
    return high + math.log(1.0 + math.exp(gap)) if gap > NEGLIGIBLE else high


@subkernel
def accumulate(weights: Floats, nodes: int, node: int) -> None:
    """Turn a node's weight for each exact set of parents into its weight for the parent sets within each set."""
    for other in range(nodes):
        for subset in range(1 << nodes if other != node else 0):
            if subset >> other & 1 and not subset >> node & 1:
                weights[subset] = log_add(weights[subset], weights[subset ^ 1 << other])


@subkernel
def list_terms(sums: DagSums, nodes: int, placed: int) -> int:
    """Put the log of each T's term, unsigned, in `terms`, and give the number of sets T."""
    terms, subsets, count = sums.terms, sums.subsets, 1
    terms[0], subsets[0] = 0.0, 0
    for node in range(nodes):
        if not placed >> node & 1:
            weight, more_terms, more_subsets = sums.within[node, placed], terms[count:], subsets[count:]
            for index in range(count):
                more_terms[index], more_subsets[index] = terms[index] + weight, subsets[index] | 1 << node
            count *= 2
    for index in range(1, count):
        terms[index] += sums.rest[np.uint64(placed | subsets[index])]
    return count


@subkernel
def sign_of(subset: int) -> float:
    """Give 1 for a set of odd size, and -1 for an even one."""
    subset ^= subset >> 16
    subset ^= subset >> 8
    subset ^= subset >> 4
    return 2.0 * (0x6996 >> (subset & 15) & 1) - 1.0


@subkernel
def fill_rest(sums: DagSums, nodes: int, placed: int) -> None:
    """Work out `rest[placed]`, given that of every larger set."""
    count, top, total = list_terms(sums, nodes, placed), -math.inf, 0.0
    for index in range(1, count):
        top = max(top, sums.terms[index])
    for index in range(1, count):
        if sums.terms[index] - top > NEGLIGIBLE:
            total += sign_of(index) * math.exp(sums.terms[index] - top)
    sums.rest[placed] = top + math.log(total) if count > 1 else 0.0


@subkernel
def list_root_chances(sums: DagSums, nodes: int, placed: int) -> int:
    """Put in `terms` the chance that just the nodes of each T have all their parents placed."""
    count, terms = list_terms(sums, nodes, placed), sums.terms
    for index in range(1, count):
        share = terms[index] - sums.rest[placed]
        terms[index] = math.exp(share) if share > NEGLIGIBLE else 0.0
    bit = 1
    while bit < count:
        for first in range(0, count, 2 * bit):
            for index in range(first, first + bit):
                terms[index] -= terms[index + bit]
        bit *= 2
    return count


@subkernel
def newer_share(sums: DagSums, node: int, placed: int, latest: int) -> float:
    """Give the share of a node's weight within `placed` that has a parent among `latest`; all of it for a root."""
    if sums.within[node, placed] == -math.inf:
        return 0.0
    return 1.0 - math.exp(sums.within[node, placed ^ latest] - sums.within[node, placed]) if placed else 1.0


@subkernel
def list_layer_chances(sums: DagSums, nodes: int, placed: int, latest: int) -> None:
    """After `list_root_chances`, put in `running` the running sums of the next layer's chances."""
    running, count = sums.running, 1
    running[0] = 1.0
    for node in range(nodes):
        if not placed >> node & 1:
            share, more = newer_share(sums, node, placed, latest), running[count:]
            for index in range(count):
                more[index] = running[index] * share
            count *= 2
    running[0] = 0.0
    for index in range(1, count):
        running[index] = running[index - 1] + running[index] * max(sums.terms[index], 0.0)


@subkernel
def pick_layer(sums: DagSums, count: int, chance: float) -> int:
    """Draw the next layer. It is empty only if rounding had led to a state that has no way on."""
    low, high, goal = 0, count - 1, chance * sums.running[count - 1]
    if not sums.running[high] > 0.0:
        return 0
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if sums.running[middle] > goal else (middle, high)
    return sums.subsets[high]


@subkernel
def pick_parents(
    sums: DagSums, node: int, placed: int, latest: int, masks: Ints, weights: Floats, chance: float
) -> int:
    """Draw one of a node's parent sets, which are listed heaviest first, that fits the node's layer."""
    left, choice = chance * newer_share(sums, node, placed, latest), -1
    for index in range(len(masks)):
        if not masks[index] & ~placed and (masks[index] & latest or not placed):
            left, choice = left - math.exp(weights[index] - sums.within[node, placed]), index
            if left < 0.0:
                break
    return choice
