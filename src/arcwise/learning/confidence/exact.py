"""Exact arc probabilities, and independent draws from the posterior, for up to about twenty variables."""

import itertools
import math

import numpy as np

from arcwise.learning.confidence.dag_sums import (
    NEGLIGIBLE,
    DagSums,
    accumulate,
    fill_rest,
    list_layer_chances,
    list_root_chances,
    list_terms,
    new_dag_sums,
    newer_share,
    pick_layer,
    pick_parents,
    sign_of,
)
from arcwise.learning.structure.objective import make_objective
from arcwise.learning.structure.parent_sets import check_enumerable, members_of, parent_sets
from arcwise.learning.structure.searches import start_graph
from arcwise.learning.structure.settings import Settings
from arcwise.model.dataset import Dataset
from arcwise.model.graph_sample import GraphSample
from arcwise.model.knowledge import Constraints
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import DataError, TooLargeError
from arcwise.runtime.kernel import kernel
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import stream_key
from arcwise.runtime.tasks import row_blocks

MAX_VARIABLES = 20

_TERMS_PER_CALL = 2**24
_DRAWS_PER_CALL = 64


def exact_posterior(dataset: Dataset, constraints: Constraints, settings: Settings, graphs: int) -> GraphSample:
    """Give the exact probability of each arc, with so many graphs for every other question."""
    count, instead = len(dataset.names), 'method="mcmc"'
    if dataset.has_gaps:
        gappy = dataset.names[int(dataset.codes.min(axis=1).argmin())]
        raise DataError(f'Exact probabilities need full rows, and "{gappy}" has empty cells. Use {instead}.')
    if count > MAX_VARIABLES:
        raise TooLargeError(
            f"Exact probabilities take at most {MAX_VARIABLES} variables, and the table has {count}. Use {instead}."
        )
    scores, sizes = make_objective(dataset, constraints, settings, posterior=True), np.maximum(dataset.sizes, 1)
    start = start_graph(scores, dataset, None)
    check_enumerable(scores, start, sizes, prune=False, instead=instead)
    lists = [parent_sets(scores, child, start[child], sizes, prune=False) for child in range(count)]
    sums = new_dag_sums(count)
    sums.within.fill(-math.inf)
    for child, (masks, weights) in enumerate(lists):
        weights -= weights[0]
        sums.within[child, masks] = weights
        _accumulate(sums, child)
    flows, arcs = np.zeros(2**count), np.zeros((count, count))
    flows[0] = 1.0
    spans = _spans(count)
    for done, (first, stop) in enumerate([*spans[::-1], *spans]):
        _sweep(sums, done >= len(spans), first, stop, flows, arcs)
        report_progress("Summing over graphs", done + 1, 2 * len(spans))
    picks = _draw(sums, lists, graphs, settings.seed)
    families: list[tuple[int, tuple[int, ...]]] = []
    for child, (masks, _) in enumerate(lists):
        used, places = np.unique(picks[:, child], return_inverse=True)
        picks[:, child] = len(families) + places
        families += [(child, tuple(members_of(mask))) for mask in masks[used].tolist()]
    arcs = np.where(constraints.required, 1.0, arcs.clip(0.0, 1.0))
    return GraphSample(tuple(families), picks.astype(np.int32), arcs)


def _spans(count: int) -> list[tuple[int, int]]:
    """Split the subsets into runs of about equal work."""
    work = (1 << (count - np.bitwise_count(np.arange(2**count)).astype(np.int64))).cumsum() // _TERMS_PER_CALL
    edges = [0, *(np.flatnonzero(np.diff(work)) + 1).tolist(), 2**count]
    return list(itertools.pairwise(edges))


def _draw(sums: DagSums, lists: list[tuple[Ints, Floats]], graphs: int, seed: int) -> Ints:
    """Give each drawn graph's place in each variable's list. Graphs at the same stage share their sums."""
    count, rng = len(lists), np.random.default_rng(stream_key(seed, "exact"))
    masks, weights = (np.concatenate(parts) for parts in zip(*lists, strict=True))
    starts = np.cumsum([0] + [len(some) for some, _ in lists])
    stages, picks = np.zeros((graphs, 2), np.int64), np.full((graphs, count), -1)
    for layer in range(count):
        waiting = np.lexsort(stages.T[::-1])
        waiting = waiting[(stages[waiting, 0] < 2**count - 1) & ((stages[waiting, 1] > 0) | (layer == 0))]
        chances, known = rng.random((graphs, count + 1)), np.array([-1, -1, 0])
        for first, stop in row_blocks(len(waiting), _DRAWS_PER_CALL):
            _add_layers(sums, masks, weights, starts, waiting[first:stop], chances, known, stages, picks)
            report_progress("Drawing graphs, layer", layer + 1)
    return picks[(picks >= 0).all(axis=1)]


@kernel
def _accumulate(sums: DagSums, node: int) -> None:
    accumulate(sums.within[node], len(sums.within), node)


@kernel
def _sweep(sums: DagSums, forwards: bool, first: int, stop: int, flows: Floats, arcs: Floats) -> None:
    """Backwards, fill in `rest`. Forwards, share out each set's chance of being closed under parents.

    The forward pass is the derivative of the backward one: what flows through a node's weight within a set
    is split among its arcs as that weight is.
    """
    nodes, terms = len(arcs), sums.terms
    for step in range(first, stop):
        if not forwards:
            fill_rest(sums, nodes, first + stop - 1 - step)
            continue
        if not flows[step] > 1e-18:
            continue
        count, terms[0] = list_terms(sums, nodes, step), 0.0
        for index in range(1, count):
            share = terms[index] - sums.rest[step]
            terms[index] = sign_of(index) * flows[step] * math.exp(share) if share > NEGLIGIBLE else 0.0
            flows[step | sums.subsets[index]] += terms[index]
        for child in range(nodes - 1, -1, -1):
            if step >> child & 1:
                continue
            count, through = count // 2, 0.0
            for index in range(count):
                through += terms[count + index]
                terms[index] += terms[count + index]
            for parent in range(nodes):
                if step >> parent & 1:
                    arcs[child, parent] += through * newer_share(sums, child, step, 1 << parent)


@kernel
def _add_layers(
    sums: DagSums,
    masks: Ints,
    weights: Floats,
    starts: Ints,
    waiting: Ints,
    chances: Floats,
    known: Ints,
    stages: Ints,
    picks: Ints,
) -> None:
    """A stage is the placed nodes and the latest layer. `known` has the stage that `sums` is for, and its size."""
    nodes = len(sums.within)
    for index in range(len(waiting)):
        graph = waiting[index]
        placed, latest = stages[graph, 0], stages[graph, 1]
        if placed != known[0]:
            known[0], known[1], known[2] = placed, -1, list_root_chances(sums, nodes, placed)
        if latest != known[1]:
            known[1] = latest
            list_layer_chances(sums, nodes, placed, latest)
        layer = pick_layer(sums, known[2], chances[graph, nodes])
        for node in range(nodes):
            if layer >> node & 1:
                own_masks, own_weights = masks[starts[node] : starts[node + 1]], weights[starts[node] :]
                picks[graph, node] = pick_parents(
                    sums, node, placed, latest, own_masks, own_weights, chances[graph, node]
                )
        stages[graph, 0], stages[graph, 1] = placed | layer, layer
