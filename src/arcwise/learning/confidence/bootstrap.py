"""Learns a graph from each of many resampled tables (Friedman, Goldszmidt and Wyner 1999)."""

import dataclasses
import math
import time

import numpy as np

from arcwise.learning.structure.methods import find_structure
from arcwise.learning.structure.settings import Settings
from arcwise.model.dag import DAG
from arcwise.model.dataset import Dataset
from arcwise.model.graph_sample import GraphSample
from arcwise.model.knowledge import Constraints
from arcwise.runtime.notices import notify
from arcwise.runtime.seeds import stream_key
from arcwise.runtime.tasks import run_tasks

_LEAST_WITHIN_A_BUDGET = 10
# Repeated rows are counted as integers, which beats weights until there are this many times more of them.
_MOST_REPEATS = 4


def bootstrap(dataset: Dataset, constraints: Constraints, settings: Settings, replicates: int) -> GraphSample:
    """`settings.method` is the learner. A time budget bounds the whole run, not each search."""
    deadline = time.monotonic() + (settings.time_budget or math.inf)

    def learn(number: int) -> DAG | None:
        if number >= _LEAST_WITHIN_A_BUDGET and time.monotonic() > deadline:
            return None
        seed = stream_key(settings.seed, "replicate", number)
        rng = np.random.default_rng(seed)
        rows = _renumbered(resample(dataset, rng), rng)
        own = dataclasses.replace(settings, seed=seed, time_budget=None)
        if not rows.has_gaps:
            return find_structure(rows, own)
        from arcwise.learning.structure.structural_em import structural_em

        return structural_em(rows, own)

    dags = [dag for dag in run_tasks(learn, range(replicates), "Bootstrapping") if dag is not None]
    if len(dags) < replicates:
        notify(f"The time budget allowed {len(dags):,} of the {replicates:,} replicates.")
    return _gathered(dataset, constraints, dags)


def resample(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Draw with replacement. Whole weights count cases, which are drawn singly; other weights go with their rows."""
    weights = dataset.weights
    if weights is None or (weights != weights.round()).any() or weights.sum() > 2**53:
        return dataset.take(rng.integers(dataset.rows, size=dataset.rows))
    times = rng.multinomial(int(weights.sum()), weights / weights.sum())
    if times.sum() > _MOST_REPEATS * dataset.rows:
        return dataset.replace(weights=times.astype(np.float64))
    return dataset.replace(weights=None).take(np.repeat(np.arange(dataset.rows), times))


def _renumbered(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Searches break ties by number. Were that the same each time, they would all fall into the same local optimum."""
    order = rng.permutation(len(dataset.names))
    old, new, setting = order.tolist(), np.argsort(order), dataset.set_variable
    return dataset.replace(
        names=tuple(dataset.names[number] for number in old),
        domains=tuple(dataset.domains[number] for number in old),
        sizes=dataset.sizes[order],
        codes=dataset.codes[order],
        numbers={at: dataset.numbers[number] for at, number in enumerate(old) if number in dataset.numbers},
        set_variable=None if setting is None else np.append(new, -1).astype(np.int16)[setting],
    )


def _gathered(dataset: Dataset, constraints: Constraints, dags: list[DAG]) -> GraphSample:
    """An undecided arc counts half each way."""
    places: dict[tuple[int, tuple[int, ...]], int] = {}
    graphs = [
        [places.setdefault((child, tuple(parents)), len(places)) for child, parents in enumerate(dataset.numbered(dag))]
        for dag in dags
    ]
    arcs, number = np.zeros(constraints.allowed.shape), dataset.number_of
    for (child, parents), times in zip(places, np.bincount(np.ravel(graphs)).tolist(), strict=True):
        for parent in parents:
            arcs[child, parent] += times
    for dag in dags:
        for tail, head in dag.undecided:
            if constraints.allowed[number[tail], number[head]]:
                arcs[number[head], number[tail]] -= 0.5
                arcs[number[tail], number[head]] += 0.5
    arcs /= len(dags)
    error = math.sqrt(max((shares * (1 - shares)).max() for shares in (arcs, arcs + arcs.T)) / len(dags))
    diagnostics = {"replicates": len(dags), "standard_error": error}
    return GraphSample(tuple(places), np.array(graphs, np.int32), arcs, diagnostics)
