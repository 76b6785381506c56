"""Samples the posterior over graphs with several chains, in rounds that double until the chains agree.

Between rounds, the menu of the block moves is rebuilt from what all chains have visited. Within a round nothing
adapts, and only the last round is reported, so the earlier ones are its warm-up.
"""

import itertools
import time
from typing import Any

import numpy as np

from arcwise.learning.confidence.chain import Chain, Families
from arcwise.learning.confidence.convergence import BATCHES, Agreement, agreement
from arcwise.learning.structure.settings import Settings
from arcwise.model.dataset import Dataset
from arcwise.model.graph_sample import GraphSample
from arcwise.model.knowledge import Constraints
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.notices import notify
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import run_tasks

MAX_VARIABLES = 1_000

_R_HAT = 1.05
_STANDARD_ERRORS = (0.005, 0.01, 0.015), (0.01, 0.025, 0.04)
"""To reach without gaps and with them, for up to 8 variables, up to 20, and more."""
_FIRST_GRAPHS, _MOST_GRAPHS = 250, 8_000
_MOST_STEPS = 25_000_000
"""For one chain in one round, unless there is a time budget."""
_MENU, _MENU_WITH_GAPS = 300, 30
_RELATED = 64
# A family that would gain more than this by losing a parent is seldom drawn, whatever the rest of the graph.
_WASTEFUL = 3.0
_TRACE_POINTS = 200


def sample_posterior(
    dataset: Dataset, constraints: Constraints, settings: Settings, graphs: int, chains: int = 4
) -> GraphSample:
    """Give the probability of each arc, with at most so many graphs for every other question."""
    count = len(dataset.names)
    if count > MAX_VARIABLES:
        raise TooLargeError(
            f'mcmc takes at most {MAX_VARIABLES:,} variables, and the table has {count:,}. Use method="bootstrap".'
        )
    began = time.monotonic()
    goal = _STANDARD_ERRORS[dataset.has_gaps][(count > 8) + (count > 20)]
    runners = run_tasks(lambda number: Chain(dataset, constraints, settings, number), range(chains), "Starting chains")
    menu = _Visits(count, _MENU_WITH_GAPS if dataset.has_gaps else _MENU)
    for runner in runners:
        tried, waste = runner.tried()
        menu.add(tried[waste < _WASTEFUL], 0.1 / (1 + np.exp(waste[waste < _WASTEFUL])))
    length, spacing = _FIRST_GRAPHS, 64 * (1 + count // 8) + count * count // 16
    # What drawing the gaps and scoring the menu afresh costs, before each graph that is kept.
    steps_per_redraw = 2_000 + count * (200 + dataset.rows // 4) if dataset.has_gaps else 0
    for done in itertools.count(1):
        round_began, plan = time.monotonic(), (*menu.choose(), length, spacing)
        runs = run_tasks(lambda runner, plan=plan: runner.run(*plan), runners, f"Running chains, round {done}")  # type: ignore[misc]
        rows, drawn, traces = _merge(runs)
        pairs, shares = _arc_shares(rows, drawn)
        verdict = agreement(np.concatenate([shares, _adjacencies(pairs, shares)], axis=-1), drawn[..., 0].size)
        converged = bool(done > 1 and verdict.r_hat < _R_HAT and verdict.standard_error < goal)
        now = time.monotonic()
        if settings.time_budget is None:
            spent = done > 1 and 2 * length * (spacing + steps_per_redraw) > _MOST_STEPS
        else:
            spent = now - began + 2 * (now - round_began) > settings.time_budget
        if converged or spent:
            break
        menu.add(rows, np.bincount(drawn.ravel(), minlength=len(rows)))
        report_progress("Running chains, round", done)
        is_long = 2 * length > _MOST_GRAPHS and not dataset.has_gaps
        length, spacing = (length, 2 * spacing) if is_long else (2 * length, spacing)
    arcs = np.zeros((count, count))
    arcs[pairs[:, 0], pairs[:, 1]] = shares.mean(axis=(0, 1))
    diagnostics = _diagnostics(verdict, converged, [dataset.names[end] for end in pairs[verdict.worst % len(pairs)]])
    diagnostics |= {
        "chains": chains,
        "rounds": done,
        "traces": traces[:, :: -(-traces.shape[1] // _TRACE_POINTS)].tolist(),
    }
    every = drawn.reshape(-1, count)
    used, places = np.unique(
        every[np.linspace(0, len(every) - 1, min(graphs, len(every))).astype(int)], return_inverse=True
    )
    families = tuple((row[0], tuple(row[2 : 2 + row[1]])) for row in rows[used].tolist())
    return GraphSample(families, places.reshape(-1, count).astype(np.int32), arcs, diagnostics)


class _Visits:
    """How often each family has been met, from which come the menu and the links that blocks grow along."""

    def __init__(self, variables: int, size: int) -> None:
        self._variables, self._size = variables, size
        self._rows: Array | None = None
        self._visits: Array = np.empty(0)

    def add(self, rows: Array, visits: Array) -> None:
        self._rows, places = _distinct(rows if self._rows is None else np.concatenate([self._rows, rows]))
        self._visits = np.bincount(places, np.concatenate([self._visits, visits]), len(self._rows))

    def choose(self) -> tuple[Array, Ints]:
        rows = self._rows
        assert rows is not None
        # Small families are what a variable falls back on when its arcs turn round.
        merit = self._visits + 0.5 ** rows[:, 1] * (self._visits.max() * 1e-3)
        order = np.lexsort((-merit, rows[:, 0]))
        ranks = np.arange(len(rows)) - np.searchsorted(rows[order, 0], rows[order, 0])
        owners, children, parents = _links(rows)
        closeness = np.zeros((self._variables, self._variables))
        np.add.at(closeness, (children, parents), self._visits[owners])
        running = np.sqrt(closeness + closeness.T).cumsum(axis=1)
        marks = (np.arange(_RELATED) + 0.5) / _RELATED
        related = np.array([np.searchsorted(sums, marks * sums[-1]) for sums in running])
        return rows[order[ranks < self._size]], related


def _distinct(rows: Array) -> tuple[Array, Ints]:
    """Give the distinct rows in a fixed order, and each row's place among them."""
    order = np.lexsort(rows.T[::-1])
    is_new = np.concatenate([[True], (np.diff(rows[order], axis=0) != 0).any(axis=1)])
    places = np.empty(len(rows), np.int64)
    places[order] = is_new.cumsum() - 1
    return rows[order[is_new]], places


def _links(rows: Array) -> tuple[Ints, Ints, Ints]:
    """List every arc of some families: the family's place, the child and the parent."""
    owners, positions = np.nonzero(np.arange(rows.shape[1] - 2) < rows[:, 1:2])
    return owners, rows[owners, 0].astype(np.int64), rows[owners, 2 + positions].astype(np.int64)


def _merge(runs: list[tuple[Families, Ints]]) -> tuple[Array, Ints, Floats]:
    """Give the distinct families, the (chains, graphs, variables) places among them, and each graph's score."""
    rows, places = _distinct(np.concatenate([families.rows for families, _ in runs]))
    offsets = np.cumsum([0] + [len(families.rows) for families, _ in runs[:-1]])
    drawn = np.array([places[kept + offset] for (_, kept), offset in zip(runs, offsets, strict=True)])
    return rows, drawn, np.array([families.scores[kept].sum(axis=1) for families, kept in runs])


def _arc_shares(rows: Array, drawn: Ints) -> tuple[Ints, Floats]:
    """List as (child, parent) the arcs that were seen, each beside its reverse, with their share in each batch."""
    count = drawn.shape[-1]
    owners, children, parents = _links(rows)
    unordered = np.minimum(children, parents) * count + np.maximum(children, parents)
    seen, places = np.unique(np.append(unordered, 0), return_inverse=True)
    pairs = np.stack([seen // count, seen % count, seen % count, seen // count], axis=1).reshape(-1, 2)
    columns = 2 * places[:-1] + (children > parents)
    batches = drawn.reshape(len(drawn) * BATCHES, -1)
    totals = [np.bincount(columns, np.bincount(batch, minlength=len(rows))[owners], len(pairs)) for batch in batches]
    return pairs, np.reshape(totals, (len(drawn), BATCHES, -1)) / (drawn.shape[1] // BATCHES)


def _adjacencies(pairs: Ints, shares: Floats) -> Floats:
    """Give each arc's share plus that of its reverse."""
    return shares + shares[..., np.arange(len(pairs)) ^ 1]


def _diagnostics(verdict: Agreement, converged: bool, worst: list[str]) -> dict[str, Any]:
    if not converged:
        notify(
            f"The chains did not agree closely enough: R-hat is {verdict.r_hat:.2f}, and the link between "
            f'"{worst[0]}" and "{worst[1]}" has a standard error of {verdict.standard_error:.2f}. Treat the '
            "probabilities as rough, or give a time_budget so that the chains can run for longer."
        )
    return {
        "converged": converged,
        "r_hat": verdict.r_hat,
        "effective_samples": verdict.effective_samples,
        "standard_error": verdict.standard_error,
    }
