"""Answers one kind of question for every row of a dataset, in terms of numbered variables."""

import math
from collections.abc import Sequence

import numpy as np

from arcwise.inference.domains import new_domains
from arcwise.inference.exact import NO_COUNTS, Solver
from arcwise.inference.factors import Factors, Question, open_question
from arcwise.inference.junction_tree import WORK, new_tree
from arcwise.inference.propagation import Pass, new_space, propagate
from arcwise.inference.row_kernels import LIGHT_WORK, Batch, fill_row, load_row, solve_rows
from arcwise.model.dataset import GAP, Dataset
from arcwise.runtime.arrays import Codes, Floats, Ints
from arcwise.runtime.errors import DataError, ImpossibleEvidenceError, TooLargeError, quoted
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import stream_key
from arcwise.runtime.tasks import row_blocks, run_tasks

_LEAST_BLOCK, _MOST_BLOCKS = 1_000, 32
_MOST_COUNTED_CELLS = 2**25
# From about this many multiplications on, a Gibbs sampler is the quicker way to draw a row.
_SWEEP_ABOVE = 1e5
_ACTIVITY = "Working through rows"


class RowSolver:
    """The factors must be a network's tables and no others, and each dataset must have the same variables."""

    def __init__(self, factors: Factors, names: Sequence[str], order: Ints | None = None) -> None:
        self.factors, self.names = factors, names
        self._solver = Solver(factors, names, order)

    def with_tables(self, tables: Floats) -> "RowSolver":
        """Give the solver for other probabilities on the same graph."""
        return RowSolver(self.factors._replace(tables=tables), self.names, self._solver.order)

    def log_likelihood(self, dataset: Dataset) -> Floats:
        """(rows,): the log-probability of the observed cells; minus infinity if they are impossible."""
        batch = self._batch(dataset)
        self._run(batch)
        return batch.log_probabilities

    def posteriors(self, dataset: Dataset, target: int) -> Floats:
        """(rows, states): a variable's posterior given the row's other cells; NaN if those are impossible."""
        # Without zeros no row is impossible, and only the gaps that touch the target need any work.
        batch = self._batch(dataset)._replace(
            target=target,
            whole=bool(self._solver.has_zeros.any()),
            posteriors=np.full((dataset.rows, self.factors.sizes[target]), np.nan),
        )
        self._run(batch)
        return batch.posteriors

    def expected_counts(self, dataset: Dataset, most_work: float = math.inf) -> tuple[Floats, Floats]:
        """Give the weighted expected counts, laid out as the tables, and each row's log-likelihood.

        A row adds nothing to the table of a variable that is a gap with only gaps below it: it says nothing of
        that table, and counting it would only slow EM down. A row that needs over `most_work` is refused.
        """
        batch = self._batch(dataset)
        counts = self._run(batch, counted=True, most_work=most_work)
        return counts / dataset.copies, batch.log_probabilities

    def prior_counts(self) -> Floats:
        """Give the joint distribution of each family, laid out as the tables."""
        counts = np.zeros_like(self.factors.tables)
        self._solver.solve(open_question(len(self.names)), np.empty(self.factors.state_starts[-1]), counts)
        return counts

    def complete(self, dataset: Dataset, copies: int, seed: int, *, exact: bool = True) -> Dataset:
        """Stack copies of the rows, each with its gaps drawn from their joint posterior.

        Unless `exact`, a tangled row gets a Gibbs sampler, provided that no table holds a zero.
        """
        batch = self._batch(dataset, copies)._replace(key=stream_key(seed, "gaps") >> 1)
        sweeping = not exact and not self._solver.has_zeros.any()
        self._run(batch._replace(most_work=_SWEEP_ABOVE) if sweeping else batch, sweeping=sweeping)
        return _stacked(dataset, batch)

    def most_probable(self, dataset: Dataset) -> Dataset:
        """Fill each row's gaps with their most probable joint states."""
        batch = self._batch(dataset, 1)
        self._run(batch, maximised=True)
        return _stacked(dataset, batch)

    def _batch(self, dataset: Dataset, copies: int = 0) -> Batch:
        lines = np.array([dataset.number_of.get(name, -1) for name in self.names], np.int64)
        if len(lines) != len(dataset.names) or lines.min() < 0 or (dataset.sizes[lines] != self.factors.sizes).any():
            raise DataError(f"The rows are not encoded to the network's variables, {quoted(self.names)}.")
        rows, codes = dataset.rows, np.ascontiguousarray(dataset.codes)
        weights = np.ones(rows) if dataset.weights is None else np.array(dataset.weights, np.float64)
        set_lines: Codes = np.full(rows, -1, np.int16) if dataset.set_variable is None else dataset.set_variable.copy()
        filled = np.repeat(codes[:, None, :], copies, axis=1)
        results = np.empty(rows), np.empty((rows, 0)), filled
        return Batch(codes, lines, weights, set_lines, -1, True, LIGHT_WORK, 0, *results)

    def _run(
        self,
        batch: Batch,
        *,
        counted: bool = False,
        maximised: bool = False,
        sweeping: bool = False,
        most_work: float = math.inf,
    ) -> Floats:
        factors, variables, rows = self.factors, len(self.names), len(batch.weights)

        def run_block(block: tuple[int, int]) -> Floats:
            best = np.full(variables, maximised)
            question = Question(
                np.empty(variables, np.int64), best | (np.arange(variables) == batch.target), ~best, best
            )
            counts = np.zeros_like(factors.tables) if counted else NO_COUNTS
            job = Pass(False, 1.0, 0 if counted else variables, counts, np.empty(factors.state_starts[-1]))
            domains, tree = new_domains(factors), new_tree(factors, self._solver.order)
            space = new_space(factors, int(LIGHT_WORK), int(LIGHT_WORK))
            row, stop = block
            while row < stop:
                row = solve_rows(factors, question, domains, tree, space, job, batch, row, stop)
                report_progress(_ACTIVITY, row, rows)
            undone = block[0] + np.flatnonzero(np.isnan(batch.log_probabilities[block[0] : stop]))
            if sweeping and len(undone):
                from arcwise.inference.row_gibbs import sweep_rows

                sweep_rows(self._solver.logarithms, batch, undone)
                return counts
            for row in undone.tolist():
                load_row(batch, row, question)
                weighed = job._replace(weight=float(batch.weights[row]))
                batch.log_probabilities[row] = self._solve_heavy(batch, row, question, weighed, most_work)
                report_progress(_ACTIVITY, row, rows)
            return counts

        blocks = max(1, min(_MOST_BLOCKS, _MOST_COUNTED_CELLS // len(factors.tables))) if counted else _MOST_BLOCKS
        parts = run_tasks(run_block, row_blocks(rows, max(_LEAST_BLOCK, -(-rows // blocks))), _ACTIVITY)
        return sum(parts, np.zeros_like(factors.tables) if counted else NO_COUNTS)

    def _solve_heavy(self, batch: Batch, row: int, question: Question, job: Pass, most_work: float) -> float:
        """Solve a row that needs a tree of its own, or logarithms."""
        solver, factors = self._solver, self.factors
        if not len(job.counts) and not batch.filled.shape[1]:
            found = solver.solve(question, job.marginals)
            if batch.target >= 0 and found > -math.inf:
                start = factors.state_starts[batch.target]
                batch.posteriors[row] = job.marginals[start : start + batch.posteriors.shape[1]]
            return found
        domains = solver.narrowed(question)
        if domains is None:
            return -math.inf
        tree = solver.best_tree(question, domains)
        if tree.totals[WORK] > most_work:
            raise TooLargeError(f"Row {row + 1:,} has too many gaps, too closely linked, for an exact answer.")
        space = solver.make_room(tree, new_space(factors, 0, 0))
        if len(job.counts):
            return solver.run(question, domains, tree, space, job)
        for logarithmic in (False, True):
            tables = solver.logarithms if logarithmic else factors
            upward = job._replace(logarithmic=logarithmic)
            found = propagate(tables, question, domains, tree, space, upward, 0, len(self.names) + 1)
            if math.isfinite(found):
                fill_row(tables, question, domains, tree, space, batch, row, logarithmic)
                break
        return found


def _stacked(dataset: Dataset, batch: Batch) -> Dataset:
    copies = batch.filled.shape[1]
    stuck = np.flatnonzero(batch.log_probabilities == -math.inf)
    stuck = stuck[(dataset.codes[:, stuck] == GAP).any(axis=0)]
    if len(stuck):
        raise ImpossibleEvidenceError(
            f"The gaps of {spell_rows(stuck)} cannot be filled: the network gives the other cells a probability "
            "of 0. Correct them, or fit the network with ess above 0."
        )
    return dataset.replace(
        codes=batch.filled.reshape(len(batch.lines), -1),
        weights=None if dataset.weights is None else np.tile(dataset.weights, copies),
        set_variable=None if dataset.set_variable is None else np.tile(dataset.set_variable, copies),
        copies=dataset.copies * copies,
    )


def spell_rows(rows: Ints) -> str:
    """Name rows for a message, counting from 1.

    >>> spell_rows(np.array([0])), spell_rows(np.arange(7))
    ('row 1', 'rows 1, 2, 3, 4, 5 and 2 more')
    """
    more = f" and {len(rows) - 5:,} more" if len(rows) > 5 else ""
    return f"row{'s' * (len(rows) > 1)} {', '.join(str(row + 1) for row in rows[:5])}{more}"
