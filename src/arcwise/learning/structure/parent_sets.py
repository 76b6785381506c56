"""Scores all of a variable's parent sets, a size at a time. Sets of variables are bit masks.

There are too many to cache, so they go to the scorer in batches. A set whose penalty alone is worse than the
score of one of its subsets cannot be the best, and nor can its supersets (de Campos and Ji 2011).
"""

import math
from collections import Counter

import numpy as np

from arcwise.learning.structure.family_cache import FamilyScores
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import row_blocks

MAX_WORK = 10**12
"""Processor cycles, by a pessimistic estimate: a few minutes."""

_WORK_PER_CALL = 200_000_000


def members_of(mask: int) -> list[int]:
    return [member for member in range(mask.bit_length()) if mask >> member & 1]


def check_enumerable(scores: FamilyScores, start: Ints, sizes: Ints, *, prune: bool, instead: str) -> None:
    """Refuse at once if scoring the parent sets would take too long. `instead` names what else would work."""
    by_size: Counter[int] = Counter()
    for child, required in enumerate(scores.parents(start)):
        # Sets are counted by their size and their parents' combinations of states.
        sets = Counter({(len(required), math.prod(sizes[required].tolist())): 1})
        for parent in np.flatnonzero(scores.constraints.allowed[child] & ~scores.constraints.required[child]):
            sets += Counter({(size + 1, cells * int(sizes[parent])): n for (size, cells), n in sets.items()})
        combinations = np.array([cells for _, cells in sets], np.float64)
        hopeful = _can_gain(
            scores, child, combinations, scores.cache.scores[start[child], 0] if prune else -np.inf, sizes
        )
        for ((size, cells), number), counts in zip(sets.items(), hopeful, strict=True):
            work = scores.scorer.work + 10 * size * cells * int(sizes[child])
            by_size[size] += int(counts) * number * work // (1 + size // 2)
    total = 0
    for size in range(scores.constraints.max_parents):
        total += by_size[size]
        if total > MAX_WORK:
            raise TooLargeError(
                f"It would take too long to score every set of more than {size} parents. "
                f"Set max_parents to {size} or less, or use {instead}."
            )


def _can_gain(scores: FamilyScores, child: int, combinations: Floats, best: Floats | float, sizes: Ints) -> Bools:
    """Whether a set with one more parent could beat `best`, and is small enough to be scored."""
    wider = combinations * sizes[scores.constraints.allowed[child]].min(initial=sizes.max())
    bonus = scores.cache.arc_terms[child].clip(0).sum()
    fits = wider * sizes[child] <= scores.scorer.max_cells
    return fits & (scores.scorer.ceiling(child, wider) + bonus > best)


def parent_sets(scores: FamilyScores, child: int, root: int, sizes: Ints, *, prune: bool) -> tuple[Ints, Floats]:
    """Give the sets that hold the parents of the entry `root`, best first, with their scores.

    With `prune`, give only those that beat all their subsets. `sizes` has each variable's states, or 1.
    """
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
            if not prune:
                below.fill(-np.inf)
            # A set is reached once only, from the set without its highest free member.
            rows, added = np.nonzero(is_free & (bits > (batch & ~required)))
            wider, values = batch[rows, 0] | bits[added], found[rows, added]
            better = values > below[rows] + scores.tolerance
            kept.append((wider[better], values[better]))
            combinations = np.where(members, sizes, 1.0).prod(axis=1)[rows] * sizes[added]
            values, is_possible = np.maximum(values, below[rows]), values > -np.inf
            go_on = is_possible & (added < variables[is_free].max(initial=0))
            go_on &= _can_gain(scores, child, combinations, values if prune else -np.inf, sizes)
            level.append((wider[go_on], values[go_on]))
            report_progress("Scoring parent sets of variable", child + 1, scores.variables)
        masks, best = (np.concatenate(parts) for parts in zip(*level, strict=True))
    masks, values = (np.concatenate(parts) for parts in zip(*kept, strict=True))
    order = np.argsort(-values, kind="stable")
    masks, values = masks[order], values[order]
    count = _drop_dominated(masks, values) if prune else len(masks)
    return masks[:count], values[:count]


@subkernel
def first_within(masks: Ints, start: int, stop: int, subset: int) -> int:
    """Give the place of the first set that lies within `subset`, or -1."""
    for place in range(start, stop):
        if not masks[place] & ~subset:
            return place
    return -1


@kernel
def _drop_dominated(masks: Ints, values: Floats) -> int:
    """Move to the front the sets that have no subset before them, and give their number."""
    kept = 0
    for place in range(len(masks)):
        if first_within(masks, 0, kept, masks[place]) < 0:
            masks[kept], values[kept] = masks[place], values[place]
            kept += 1
    return kept
