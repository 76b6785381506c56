"""The best graph there is, by dynamic programming over subsets of the variables (Silander and Myllymäki 2006).

First each variable's parent sets are scored, a size at a time, and only those that beat all their subsets are
kept. Then `best[S]`, the best score of the variables in S with parents in S, is built up a variable at a time.
Sets of variables are bit masks.
"""

import math
from collections import Counter

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.learning.structure.hill_climbing import hill_climb
from arcwise.runtime.arrays import Array, Bools, Floats, Ints
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import row_blocks

MAX_EXACT_VARIABLES = 26
MAX_EXACT_WORK = 10**12
"""Processor cycles, by a pessimistic estimate: a few minutes."""

_SUBSETS_PER_CALL = 2**15
_WORK_PER_CALL = 200_000_000


def exact_search(scores: FamilyScores, start: Ints, sizes: Ints) -> Ints:
    """`start` holds the required arcs, and `sizes` each variable's number of states, or 1."""
    count = scores.variables
    _check_work(scores, start, sizes)
    lists = [_parent_sets(scores, child, start[child], sizes) for child in range(count)]
    masks, values = (np.concatenate(parts) for parts in zip(*lists, strict=True))
    starts = np.cumsum([0] + [len(some) for some, _ in lists])
    floor = scores.total(hill_climb(scores, start, tabu_length=10)) - 10 * count * scores.tolerance
    best, last = np.full(2**count, -math.inf), np.empty(2**count, np.int8)
    best[0] = 0.0
    for first, stop in row_blocks(len(best), _SUBSETS_PER_CALL):
        _extend_subsets(masks, values, starts, floor, first, stop, best, last)
        report_progress("Searching subsets", stop, len(best))
    parents: list[list[int]] = [[] for _ in range(count)]
    subset = len(best) - 1
    while subset:
        child = int(last[subset])
        subset ^= 1 << child
        mask = next(mask for mask in lists[child][0].tolist() if not mask & ~subset)
        parents[child] = [parent for parent in range(count) if mask >> parent & 1]
    return scores.entries(parents)


def _check_work(scores: FamilyScores, start: Ints, sizes: Ints) -> None:
    if scores.variables > MAX_EXACT_VARIABLES:
        raise TooLargeError(
            f"Exact search takes at most {MAX_EXACT_VARIABLES} variables, and the table has {scores.variables}. "
            'Use method="order", which nearly always finds the same graph.'
        )
    by_size: Counter[int] = Counter()
    for child, required in enumerate(scores.parents(start)):
        # Sets are counted by their size and their parents' combinations of states.
        sets = Counter({(len(required), math.prod(sizes[required].tolist())): 1})
        for parent in np.flatnonzero(scores.constraints.allowed[child] & ~scores.constraints.required[child]):
            sets += Counter({(size + 1, cells * int(sizes[parent])): n for (size, cells), n in sets.items()})
        combinations = np.array([cells for _, cells in sets], np.float64)
        hopeful = _can_gain(scores, child, combinations, scores.cache.scores[start[child], 0], sizes)
        for ((size, cells), number), counts in zip(sets.items(), hopeful, strict=True):
            work = scores.scorer.work + 10 * size * cells * int(sizes[child])
            by_size[size] += int(counts) * number * work // (1 + size // 2)
    total = 0
    for size in range(scores.constraints.max_parents):
        total += by_size[size]
        if total > MAX_EXACT_WORK:
            raise TooLargeError(
                f"Exact search would take too long to score every set of more than {size} parents. "
                f'Set max_parents to {size} or less, or use method="order".'
            )


def _can_gain(scores: FamilyScores, child: int, combinations: Floats, best: Floats, sizes: Ints) -> Bools:
    """Whether a set with one more parent could beat `best`, and is small enough to be scored."""
    wider = combinations * sizes[scores.constraints.allowed[child]].min(initial=sizes.max())
    bonus = scores.cache.arc_terms[child].clip(0).sum()
    fits = wider * sizes[child] <= scores.scorer.max_cells
    return fits & (scores.scorer.ceiling(child, wider) + bonus > best)


def _parent_sets(scores: FamilyScores, child: int, root: int, sizes: Ints) -> tuple[Ints, Floats]:
    """Give the parent sets that beat all their subsets, best first, with their scores."""
    constraints, terms, variables = scores.constraints, scores.cache.arc_terms[child], np.arange(scores.variables)
    bits = 1 << variables
    required = int(bits[constraints.required[child]].sum())
    is_free = constraints.allowed[child] & ~constraints.required[child]
    masks, best = np.array([required]), scores.cache.scores[root, :1].copy()
    kept = [(masks, best)]
    step = max(_WORK_PER_CALL // max(scores.scorer.work, 10_000), 1) * scores.scorer.threads
    for size in range(required.bit_count(), constraints.max_parents):
        level = [(masks[:0], best[:0])]
        for first, stop in row_blocks(len(masks), step):
            batch = masks[first:stop, None]
            members = (batch & bits) > 0
            families = np.empty((len(batch), 2 + size), np.int16)
            families[:, :2], families[:, 2:] = (child, size), members.nonzero()[1].reshape(len(batch), size)
            found = np.empty(members.shape)
            scores.scorer.fill(families, constraints.allowed, found)
            found += (members * terms).sum(axis=1, keepdims=True) + np.where(members, -terms, terms)
            below = np.maximum(best[first:stop], np.where(members & is_free, found, -np.inf).max(axis=1))
            # A set is reached once only, from the set without its highest free member.
            rows, added = np.nonzero(is_free & (bits > (batch & ~required)))
            wider, values = batch[rows, 0] | bits[added], found[rows, added]
            better = values > below[rows] + scores.tolerance
            kept.append((wider[better], values[better]))
            combinations = np.where(members, sizes, 1.0).prod(axis=1)[rows] * sizes[added]
            values, is_possible = np.maximum(values, below[rows]), values > -np.inf
            go_on = is_possible & (added < variables[is_free].max(initial=0))
            go_on &= _can_gain(scores, child, combinations, values, sizes)
            level.append((wider[go_on], values[go_on]))
            report_progress("Scoring parent sets of variable", child + 1, scores.variables)
        masks, best = (np.concatenate(parts) for parts in zip(*level, strict=True))
    masks, values = (np.concatenate(parts) for parts in zip(*kept, strict=True))
    order = np.argsort(-values, kind="stable")
    masks, values = masks[order], values[order]
    count = _drop_dominated(masks, values)
    return masks[:count], values[:count]


@subkernel
def _first_within(masks: Ints, start: int, stop: int, subset: int) -> int:
    for place in range(start, stop):
        if not masks[place] & ~subset:
            return place
    return -1


@kernel
def _drop_dominated(masks: Ints, values: Floats) -> int:
    """Move to the front the sets that have no subset before them, and give their number."""
    kept = 0
    for place in range(len(masks)):
        if _first_within(masks, 0, kept, masks[place]) < 0:
            masks[kept], values[kept] = masks[place], values[place]
            kept += 1
    return kept


@kernel
def _extend_subsets(
    masks: Ints, values: Floats, starts: Ints, floor: float, first: int, stop: int, best: Floats, last: Array
) -> None:
    """Offer each subset, with one more variable, to the larger subsets. `last` gets the variable that won."""
    count = len(starts) - 1
    for subset in range(first, stop):
        if best[subset] == -math.inf:
            continue
        # The rest can do no better than their best parents each. One that has those already may as well go next.
        hope, low, high = best[subset], 0, count
        for child in range(count):
            if not subset >> child & 1:
                hope += values[starts[child]]
                if not masks[starts[child]] & ~subset:
                    low, high = child, child + 1
        for child in range(low, high if hope >= floor else low):
            wider = subset | 1 << child
            place = -1 if wider == subset else _first_within(masks, starts[child], starts[child + 1], subset)
            if place >= 0 and best[subset] + values[place] > best[wider]:
                best[wider], last[wider] = best[subset] + values[place], child
