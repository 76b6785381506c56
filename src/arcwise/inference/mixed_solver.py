"""Runs rows of evidence through a network with continuous variables: finds them room, or refuses them."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from arcwise.inference.domains import new_domains, observe
from arcwise.inference.exact import Solver
from arcwise.inference.factors import Question, flatten, with_factors
from arcwise.inference.junction_tree import build_tree, new_tree
from arcwise.inference.mixed_passes import BEST, DRAWS, EXPECTATIONS, JOINT, POSTERIORS, Results, Rows, Work, run_rows
from arcwise.inference.mixed_pieces import (
    CELLS,
    EFFORT,
    HIDDEN,
    MAX_PIECE_CELLS,
    MAX_PIECE_VARIABLES,
    MAX_PIECE_WORK,
    WORST,
    new_pieces,
)
from arcwise.inference.propagation import new_space
from arcwise.inference.regressions import flatten_regressions
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, GaussianNode
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import TooLargeError, quoted
from arcwise.runtime.progress import report_progress
from arcwise.runtime.tasks import row_blocks, run_tasks

_ROWS_PER_TASK = 8192
_SPARE_CELLS = 1024
# A row whose tree needs more work than this gets an elimination order of its own.
_WORTH_PLANNING = 1e5
# A junction tree needs a variable, so a purely Gaussian network gets one with a single state and no arcs.
_CONSTANT = DiscreteNode(Variable("\0", ("any",)), (), [1.0])


class Request(NamedTuple):
    """What to find out for each row. Variables go by name."""

    mode: int = POSTERIORS
    wanted: Sequence[str] = ()
    """Whose posteriors to give, or for BEST, whose states to maximise over."""
    dropped: Collection[str] = ()
    factors: Sequence[tuple[Sequence[str], Floats]] = ()
    """Further tables over discrete variables."""
    copies: int = 1
    key: int = 0
    centres: Floats = np.empty(0)
    most_cells: int = MAX_PIECE_CELLS


class Solution(NamedTuple):
    results: Results
    counts: list[Floats]
    """For JOINT and EXPECTATIONS, the flat posterior of each discrete node's family, then of each further table."""
    sums: list[Floats]
    """For EXPECTATIONS, each continuous node's part of `Work.sums`."""


class MixedSolver:
    """Serves any number of threads at once. Each kind of variable is numbered with parents first."""

    def __init__(self, net: Network) -> None:
        nodes = [net.node(name) for name in net.dag.order]
        self.discrete = [node for node in nodes if isinstance(node, DiscreteNode)] or [_CONSTANT]
        self.continuous = [node for node in nodes if isinstance(node, GaussianNode)]
        self.discrete_number = {node.name: number for number, node in enumerate(self.discrete)}
        self.continuous_number = {node.name: number for number, node in enumerate(self.continuous)}
        self._factors = flatten(self.discrete)
        numbers = self.discrete_number | self.continuous_number
        self._model = flatten_regressions(self.continuous, self._factors.sizes, numbers)
        squares = [node.variance.size * (len(node.continuous_parents) + 2) ** 2 for node in self.continuous]
        self._sum_starts = np.cumsum([0, *squares], dtype=np.int64)
        switches = [node for node in self.continuous if node.shape]
        scopes = [[self.discrete_number[parent.name] for parent in node.discrete_parents] for node in switches]
        married = with_factors(self._factors, scopes, [np.ones(node.shape) for node in switches])
        self._order = Solver(married, list(self.discrete_number)).order

    def solve(self, rows: Rows, request: Request, activity: str = "") -> Solution:
        """A row that is impossible gets a log-likelihood of minus infinity, and no other results."""
        count = len(rows.weights)
        results, blocks = self._new_results(count, request), row_blocks(count, _ROWS_PER_TASK)
        own = len(self.discrete) + len(request.factors)

        def run(block: tuple[int, int]) -> tuple[list[Floats], Floats]:
            work = self._run_block(rows, request, results, *block)
            starts = work.factors.table_starts[1 : own + 1]
            adds_up = request.mode in (JOINT, EXPECTATIONS)
            return np.split(work.counts[: starts[-1]].copy(), starts[:-1]) if adds_up else [], work.sums

        parts = run_tasks(run, blocks, activity) if len(blocks) > 1 else [run((0, count))]
        counts = [sum(tables[1:], tables[0]) for tables in zip(*(part[0] for part in parts), strict=True)]
        sums = np.sum([part[1] for part in parts], axis=0)
        return Solution(results, counts, np.split(sums, self._sum_starts[1:-1]) if len(sums) else [])

    def _run_block(self, rows: Rows, request: Request, results: Results, start: int, stop: int) -> Work:
        work, row = self._new_work(request), start
        while row < stop:
            reached = run_rows(self._model, rows, results, work, row, stop, _WORTH_PLANNING)
            if reached == row:
                work = self._with_room_for_pieces(work, request)
                solver = Solver(work.factors, list(self.discrete_number), work.tree.order)
                observe(work.factors, work.question, work.domains)
                tree, effort = work.tree, build_tree(work.factors, work.question, work.domains, work.tree, True)
                if effort > _WORTH_PLANNING:
                    tree = solver.best_tree(work.question)
                work = work._replace(space=solver.make_room(tree, work.space))
                reached = run_rows(self._model, rows, results, work._replace(tree=tree), row, row + 1, math.inf)
            row = reached
            if row < stop:
                report_progress("Passing messages", row - start, stop - start)
        return work

    def _with_room_for_pieces(self, work: Work, request: Request) -> Work:
        needs, factors = work.pieces.needs, work.factors
        own = len(self.discrete) + len(request.factors)
        if needs[HIDDEN] > MAX_PIECE_VARIABLES:
            raise TooLargeError(
                f"An exact answer ties together {needs[HIDDEN]:,.0f} unobserved continuous variables; "
                f"the limit is {MAX_PIECE_VARIABLES:,}. Ask about fewer variables, or observe more."
            )
        if needs[CELLS] > request.most_cells or needs[EFFORT] > MAX_PIECE_WORK:
            worst = int(needs[WORST])
            scope = factors.scopes[factors.scope_starts[own + worst] : factors.scope_starts[own + worst + 1]]
            piece = [self.continuous[node].name for node in np.flatnonzero(work.pieces.piece == worst)]
            raise TooLargeError(
                f"An exact answer about {quoted(piece, most=3)} is a mixture of {needs[CELLS]:.3g} Gaussians, one "
                f"for each combination of {quoted((self.discrete[each].name for each in scope), most=5)}; the limit "
                f"is {MAX_PIECE_CELLS:,}, and less for many variables. Observe some of those, or ask about fewer."
            )
        more = np.zeros(max(int(factors.table_starts[own] + needs[CELLS]) - len(factors.tables), 0))
        if not len(more):
            return work
        return work._replace(
            factors=factors._replace(tables=np.concatenate([factors.tables, more])),
            counts=np.concatenate([work.counts, more]),
        )

    def _new_work(self, request: Request) -> Work:
        scopes = [[self.discrete_number[name] for name in names] for names, _ in request.factors]
        continuous = len(self.continuous)
        factors = with_factors(self._factors, scopes, [table for _, table in request.factors])
        with np.errstate(divide="ignore"):
            factors = factors._replace(
                scopes=np.concatenate([factors.scopes, self._model.switches]),
                scope_starts=np.append(factors.scope_starts, np.full(continuous, factors.scope_starts[-1])),
                tables=np.concatenate([np.log(factors.tables), np.zeros(continuous + _SPARE_CELLS)]),
                table_starts=np.append(factors.table_starts, np.full(continuous, factors.table_starts[-1])),
            )
        pieces = new_pieces(continuous, len(self.discrete))
        wanted, dropped = np.zeros((2, len(self.discrete)), np.bool_)
        for numbers, marks in (
            (self.discrete_number, (wanted, dropped)),
            (self.continuous_number, (pieces.wanted, pieces.dropped)),
        ):
            for names, marked in zip((request.wanted, request.dropped), marks, strict=True):
                marked[[numbers[name] for name in names if name in numbers]] = True
        maximised = wanted & (request.mode == BEST)
        return Work(
            factors,
            Question(np.empty(len(wanted), np.int64), wanted, dropped, maximised),
            new_domains(factors),
            new_tree(factors, self._order[np.argsort(maximised[self._order], kind="stable")]),
            new_space(factors, _SPARE_CELLS, 8 * _SPARE_CELLS),
            pieces,
            np.zeros(len(factors.tables)),
            np.zeros(self._sum_starts[-1] if request.mode == EXPECTATIONS else 0),
            self._sum_starts,
            np.empty(factors.state_starts[-1]),
            np.zeros(continuous),
        )

    def _new_results(self, rows: int, request: Request) -> Results:
        """Posteriors of discrete variables come in the order of their numbers; continuous ones as listed."""
        copies, wanted = (request.copies, ()) if request.mode in (DRAWS, BEST) else (0, request.wanted)
        listed = np.array([self.continuous_number[name] for name in wanted if name in self.continuous_number], np.int64)
        numbers = [self.discrete_number[name] for name in wanted if name in self.discrete_number]
        return Results(
            request.mode,
            request.key,
            listed,
            request.centres,
            np.empty(rows),
            np.zeros((rows, self._factors.sizes[numbers].sum())),
            np.zeros((rows, len(listed))),
            np.zeros((rows, len(listed), len(listed) if request.mode == JOINT else 1)),
            np.zeros((len(self.discrete), copies, rows), np.int16),
            np.zeros((len(self.continuous), copies, rows)),
        )
