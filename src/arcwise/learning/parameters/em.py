"""Probability tables from rows with gaps, by expectation-maximisation (Dempster, Laird and Rubin 1977).

Each round counts what the gaps are expected to hold under the present tables, and makes new tables from
those counts. Rounds are sped up by SQUAREM (Varadhan and Roland 2008), which jumps ahead along the path of
two of them. All tables lie end to end in one array, as inference has them.
"""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from arcwise.inference.factors import flatten
from arcwise.inference.row_solver import RowSolver
from arcwise.learning.parameters.estimate import node_from_counts
from arcwise.model.dag import DAG
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.nodes import DiscreteNode
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import stream_key
from arcwise.stats.family_tables import family_counts

MAX_ROUNDS = 1_000
"""Passes over the rows, from the best start."""

_TOLERANCE = 1e-7
_HIDDEN_STARTS, _TRIAL_ROUNDS = 10, 20
_SAMPLED_ROUNDS, _SAMPLED_COPIES = 12, 4
# Past this many multiplications for one row, the rounds that EM needs would take hours.
_MOST_ROW_WORK = 2e7


class Estimate(NamedTuple):
    counts: dict[str, Floats]
    """Each table's expected and prior counts."""
    rounds: int
    converged: bool
    exact: bool
    """False if some rows were too tangled for exact inference, so that their gaps were drawn at random."""


class _Point(NamedTuple):
    """One round."""

    objective: float
    """The log-likelihood and log-prior of the tables that went in."""
    counts: Floats
    tables: Floats
    """Those that came out."""


def expected_tables(
    dag: DAG, dataset: Dataset, priors: Mapping[str, Floats], *, seed: int = 0, hidden: Collection[str] = ()
) -> Estimate:
    """Run EM from prior counts for each table. With `hidden` variables, the best of several starts is kept."""
    problem = _Problem(dag, dataset, priors)
    try:
        start = problem.start
        if hidden:
            trials = [
                _climb(problem, problem.scattered(hidden, stream_key(seed, "hidden", trial)), _TRIAL_ROUNDS)[0]
                for trial in range(_HIDDEN_STARTS)
            ]
            start = max(trials, key=lambda point: point.objective).tables
        problem.rounds = 0
        point, converged = _climb(problem, start, MAX_ROUNDS)
        return Estimate(problem.split(point.counts), problem.rounds, converged, True)
    except TooLargeError:
        start = problem.scattered(hidden, stream_key(seed, "hidden", 0))
        return Estimate(problem.split(_sampled_counts(problem, start, seed)), _SAMPLED_ROUNDS, False, False)


def available_nodes(dag: DAG, dataset: Dataset, priors: Mapping[str, Floats]) -> list[DiscreteNode]:
    """Fit each table, parents first, to the rows in which its family is whole. No probability is 0."""
    nodes = []
    for name in dag.order:
        family = [dataset.number_of[member] for member in (*dag.parents(name), name)]
        *parents, child = (dataset.variables[member] for member in family)
        whole = dataset.codes[family].min(axis=0) > GAP
        weights = whole * (1.0 if dataset.weights is None else dataset.weights)
        present = dataset.replace(
            codes=np.maximum(dataset.codes[family], 0),
            sizes=dataset.sizes[family],
            weights=weights if dataset.set_variable is None else weights * (dataset.set_variable != family[-1]),
            set_variable=None,
        )
        counts = family_counts(present, len(parents), range(len(parents)))
        nodes.append(node_from_counts(child, parents, counts + priors[name] + 0.5 / counts.shape[-1]))
    return nodes


class _Problem:
    def __init__(self, dag: DAG, dataset: Dataset, priors: Mapping[str, Floats]) -> None:
        self.dag, self.dataset, self.rounds = dag, dataset, 0
        self.nodes = available_nodes(dag, dataset, priors)
        self.solver = RowSolver(flatten(self.nodes), dag.order)
        factors = self.solver.factors
        self.start = factors.tables
        self.prior = np.concatenate([priors[name].ravel() for name in dag.order])
        self._widths = np.repeat(factors.sizes, np.diff(factors.table_starts) // factors.sizes)
        self._row_starts = self._widths.cumsum() - self._widths
        has_gap = dataset.codes.min(axis=0) == GAP
        self._open = _merged(dataset.take(np.flatnonzero(has_gap)))
        self._weights = np.asarray(self._open.weights)
        self._settled = self.prior + self.count(dataset.take(np.flatnonzero(~has_gap)))

    def count(self, whole: Dataset) -> Floats:
        number = whole.number_of
        families = ((number[name], [number[parent] for parent in self.dag.parents(name)]) for name in self.dag.order)
        return np.concatenate([family_counts(whole, child, parents).ravel() for child, parents in families])

    def step(self, tables: Floats) -> _Point:
        self.rounds += 1
        report_progress("Estimating tables around the gaps", self.rounds)
        counts, likelihoods = self.solver.with_tables(tables).expected_counts(self._open, _MOST_ROW_WORK)
        counted = self._settled > 0
        with np.errstate(divide="ignore"):
            objective = (self._settled[counted] * np.log(tables[counted])).sum()
        objective += (likelihoods * self._weights).sum() / self.dataset.copies
        counts += self._settled
        return _Point(float(objective), counts, self.normalised(counts))

    def normalised(self, counts: Floats) -> Floats:
        totals = np.repeat(np.add.reduceat(counts, self._row_starts), self._widths)
        tables: Floats = np.divide(counts, totals, out=np.repeat(1 / self._widths, self._widths), where=totals > 0)
        return tables

    def scattered(self, hidden: Collection[str], key: int) -> Floats:
        """Give a start that is random around hidden variables. From even tables, their states would stay alike."""
        rng = np.random.default_rng(key)
        tables = []
        for node in self.nodes:
            is_near = any(member.name in hidden for member in (*node.parents, node.variable))
            shape = node.probabilities.shape
            tables.append((node.probabilities * (rng.gamma(2.0, size=shape) if is_near else 1.0)).ravel())
        return self.normalised(np.concatenate(tables))

    def split(self, counts: Floats) -> dict[str, Floats]:
        parts = np.split(counts, self.solver.factors.table_starts[1:-1])
        return {node.name: part.reshape(node.probabilities.shape) for node, part in zip(self.nodes, parts, strict=True)}


def _climb(problem: _Problem, start: Floats, rounds: int) -> tuple[_Point, bool]:
    """Take rounds until no count moves by more than a tiny share of the cases."""
    stop, longest, tables = problem.rounds + rounds, 4.0, start
    point = problem.step(tables)
    while problem.rounds < stop:
        after = problem.step(point.tables)
        if np.abs(after.counts - point.counts).max() <= _TOLERANCE * problem.dataset.cases:
            return after, True
        # Jumping among square roots keeps every probability from going below 0.
        first, second, third = np.sqrt(tables), np.sqrt(point.tables), np.sqrt(after.tables)
        move, bend = second - first, third - 2 * second + first
        # Rows of a table that few cases reach wander the most, and must not set the length for the rest.
        weight = after.counts / np.maximum(after.tables, 1e-300)
        length = math.sqrt((weight * move**2).sum() / max((weight * bend**2).sum(), 1e-300))
        length = min(max(length, 1.0), longest)
        tables = problem.normalised((first + 2 * length * move + length**2 * bend) ** 2)
        point = problem.step(tables)
        if point.objective >= after.objective:
            longest *= 4 if length == longest else 1
        else:
            longest, tables = max(2.0, length / 4), after.tables
            point = problem.step(tables)
    return point, False


def _sampled_counts(problem: _Problem, tables: Floats, seed: int) -> Floats:
    """Stochastic EM (Celeux and Diebolt 1985): draw the gaps, and average the counts of the later rounds."""
    kept, total = _SAMPLED_ROUNDS // 2, np.zeros_like(tables)
    for number in range(_SAMPLED_ROUNDS):
        report_progress("Estimating tables around the gaps", number, _SAMPLED_ROUNDS)
        solver = problem.solver.with_tables(tables)
        drawn = solver.complete(problem.dataset, _SAMPLED_COPIES, stream_key(seed, "round", number), exact=False)
        counts = problem.prior + problem.count(drawn)
        tables = problem.normalised(counts + 1e-3)
        total += counts * (number >= _SAMPLED_ROUNDS - kept)
    return total / kept


def _merged(dataset: Dataset) -> Dataset:
    """Keep one of each distinct row, with the weight of them all."""
    lines = dataset.codes if dataset.set_variable is None else np.vstack([dataset.codes, dataset.set_variable])
    records = np.ascontiguousarray(lines.T).view(f"V{lines.itemsize * len(lines)}").ravel()
    _, firsts, groups = np.unique(records, return_index=True, return_inverse=True)
    return dataset.take(firsts).replace(weights=np.bincount(groups, dataset.weights).astype(np.float64))
