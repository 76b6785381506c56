"""The moves of a Markov chain over DAGs. Each leaves the posterior as it is, with no bias from orders.

A pair move redraws the link between two variables: none, or an arc either way. These reach every DAG.

A block move takes the parents from a few related variables, and redraws all their families at once, exactly,
from among those that leave the graph acyclic (Goudie and Mukherjee 2016). New-edge reversal and Markov-blanket
resampling are special cases. Families are drawn from a menu, which is fixed while the chain runs; a variable
whose present family is not on it sits the move out, which keeps the move reversible.
"""

import math
from typing import NamedTuple

from arcwise.learning.confidence.dag_sums import (
    DagSums,
    accumulate,
    fill_rest,
    list_layer_chances,
    list_root_chances,
    log_add,
    pick_layer,
    pick_parents,
)
from arcwise.learning.structure.ancestry import Ancestry, can_reverse, leads_to, trace_ancestry
from arcwise.learning.structure.family_cache import (
    Cache,
    has_parent,
    is_ready,
    parent_at,
    parent_count,
    settle,
    toggled,
)
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.seeds import next_below, next_uniform

LARGEST_BLOCK = 7
STEP, KEPT = range(2)

_STEPS_PER_BLOCK = 64
_STEPS_PER_CALL = 200_000


class Menu(NamedTuple):
    """The families that block moves choose among, by variable, and heaviest first."""

    starts: Ints
    """(variables + 1,)"""
    families: Array
    """As in `arcwise.stats.families.family_rows`."""
    entries: Ints
    weights: Floats
    related: Ints
    """(variables, some): variables that are often adjacent to each, more often listed the more it is in doubt."""


class Walker(NamedTuple):
    entries: Ints
    """(variables,): the current graph."""
    stream: Ints
    counts: Ints
    """Steps taken, and graphs kept."""
    kept: Ints
    """(graphs, variables): the graph after every `spacing` steps."""
    spacing: int
    members: Ints
    """(2, LARGEST_BLOCK): scratch for a block's variables and their new families."""
    below: Ints
    """(variables,): scratch; which of the block each variable is, or descends from."""
    masks: Ints
    """(menu,): scratch; the same for each family's parents."""


@kernel
def walk(cache: Cache, walker: Walker, menu: Menu, ancestry: Ancestry, sums: DagSums) -> bool:
    settle(cache)
    entries, counts = walker.entries, walker.counts
    if counts[STEP] == 0:
        trace_ancestry(cache, entries, ancestry)
    for _ in range(_STEPS_PER_CALL):
        if counts[KEPT] == len(walker.kept):
            return True
        position = walker.stream[1]
        if counts[STEP] % _STEPS_PER_BLOCK == 0:
            outcome = _block_move(cache, walker, menu, ancestry, sums)
        else:
            outcome = _pair_move(cache, walker, menu, ancestry)
        if outcome < 0:
            walker.stream[1] = position
            return False
        if outcome > 0:
            trace_ancestry(cache, entries, ancestry)
        counts[STEP] += 1
        if counts[STEP] % walker.spacing == 0:
            for variable in range(len(entries)):
                walker.kept[counts[KEPT], variable] = entries[variable]
            counts[KEPT] += 1
    return False


@subkernel
def _pair_move(cache: Cache, walker: Walker, menu: Menu, ancestry: Ancestry) -> int:
    """Give 1 if the graph changed, 0 if not, and -1 if a score is lacking."""
    entries, stream = walker.entries, walker.stream
    one, other = next_below(stream, len(entries)), next_below(stream, len(entries))
    if next_below(stream, 4) == 0:
        other = menu.related[one, next_below(stream, menu.related.shape[1])]
    if has_parent(cache, entries[one], other):
        one, other = other, one
    linked = has_parent(cache, entries[other], one)
    # From the link's present state, toggle one -> other, or end up with other -> one.
    toggle = cache.gains[entries[other], one]
    turn = cache.gains[entries[one], other] + (toggle if linked else 0.0)
    top = max(0.0, toggle, turn)
    stay, toggle, turn = math.exp(-top), math.exp(toggle - top), math.exp(turn - top)
    chance = next_uniform(stream) * (stay + toggle + turn)
    for_one, for_other = entries[one], entries[other]
    if chance < toggle:
        if not linked and leads_to(ancestry, other, one):
            return 0
        for_other = toggled(cache, for_other, one)
    elif chance < toggle + turn:
        if not can_reverse(cache, ancestry, for_other, one):
            return 0
        for_one = toggled(cache, for_one, other)
        for_other = toggled(cache, for_other, one) if linked else for_other
    else:
        return 0
    if not (is_ready(cache, for_one) and is_ready(cache, for_other)):
        return -1
    entries[one], entries[other] = for_one, for_other
    return 1


@subkernel
def _block_move(cache: Cache, walker: Walker, menu: Menu, ancestry: Ancestry, sums: DagSums) -> int:
    members, drawn, stream = walker.members[0], walker.members[1], walker.stream
    nodes = _choose_block(walker, menu)
    for step in range(len(ancestry.order)):
        variable = ancestry.order[step]
        entry = walker.entries[variable]
        for index in range(0 if walker.below[variable] else parent_count(cache, entry)):
            walker.below[variable] |= walker.below[parent_at(cache, entry, index)]
    for node in range(nodes):
        _weigh_families(walker, menu, sums.within[node], members[node], nodes, node)
    for subset in range((1 << nodes) - 1, -1, -1):
        fill_rest(sums, nodes, subset)
    placed, latest = 0, 0
    while placed < (1 << nodes) - 1:
        count = list_root_chances(sums, nodes, placed)
        list_layer_chances(sums, nodes, placed, latest)
        layer = pick_layer(sums, count, next_uniform(stream))
        if layer == 0:
            return 0
        for node in range(nodes):
            if layer >> node & 1:
                first, stop = menu.starts[members[node]], menu.starts[members[node] + 1]
                masks, weights = walker.masks[first:stop], menu.weights[first:stop]
                drawn[node] = first + pick_parents(sums, node, placed, latest, masks, weights, next_uniform(stream))
        placed, latest = placed | layer, layer
    for node in range(nodes):
        walker.entries[members[node]] = menu.entries[drawn[node]]
    return 1


@subkernel
def _choose_block(walker: Walker, menu: Menu) -> int:
    """Grow a set along fixed links, so that the choice does not depend on the graph. Give its size."""
    members, below, stream = walker.members[0], walker.below, walker.stream
    for variable in range(len(below)):
        below[variable] = 0
    members[0], count = next_below(stream, len(below)), 1
    below[members[0]], size = 1, 2 + int((LARGEST_BLOCK - 1) * next_uniform(stream) ** 2)
    for _ in range(3 * size):
        other = menu.related[members[next_below(stream, count)], next_below(stream, menu.related.shape[1])]
        if count < size and not below[other]:
            members[count], below[other], count = other, 1, count + 1
    nodes = 0
    for index in range(count):
        variable, place = members[index], menu.starts[members[index]]
        while place < menu.starts[variable + 1] and menu.entries[place] != walker.entries[variable]:
            place += 1
        below[variable] = 0
        if place < menu.starts[variable + 1]:
            members[nodes], below[variable], nodes = variable, 1 << nodes, nodes + 1
    return nodes


@subkernel
def _weigh_families(walker: Walker, menu: Menu, within: Floats, variable: int, nodes: int, node: int) -> None:
    """Sum a variable's families by which of the block their parents descend from."""
    for subset in range(1 << nodes):
        within[subset] = -math.inf
    for place in range(menu.starts[variable], menu.starts[variable + 1]):
        mask = 0
        for index in range(menu.families[place, 1]):
            mask |= walker.below[as_int(menu.families[place, 2 + index])]
        walker.masks[place] = mask
        if not mask >> node & 1:
            within[mask] = log_add(within[mask], menu.weights[place])
    accumulate(within, nodes, node)
