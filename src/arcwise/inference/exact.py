"""Exact answers in terms of numbered variables: chooses a junction tree for each question, and runs it."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from arcwise.inference.domains import Domains, narrow, new_domains, observe
from arcwise.inference.factors import Factors, Question, open_question
from arcwise.inference.junction_tree import (
    LARGEST,
    LARGEST_AT,
    MESSAGE_CELLS,
    OFFSETS,
    WORK,
    Tree,
    build_tree,
    new_tree,
)
from arcwise.inference.propagation import Pass, Space, new_space, propagate
from arcwise.inference.triangulate import elimination_order
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.errors import TooLargeError, quoted
from arcwise.runtime.limits import MAX_CLIQUE_CELLS, MAX_MESSAGE_CELLS
from arcwise.runtime.progress import report_progress
from arcwise.runtime.unchecked import unchecked

# Planning is measured against the multiplications that it could save.
_WORK_PER_ORDER, _WORK_PER_VARIABLE = 100_000, 1_500
_MOST_ORDERS = 24
_SPLIT_ABOVE = 50_000_000
_INTERRUPTIBLE_ABOVE = 100_000_000
_KEPT_MESSAGE_CELLS = 2**23

NO_COUNTS: Floats = np.empty(0)

_UNCHECKED = unchecked(observe), unchecked(build_tree), unchecked(propagate)


class Solver:
    """Answers questions about one set of factors, from any number of threads at once.

    `plain` is a promise that every array will be contiguous, writable and of its stated type, which spares a check.
    """

    def __init__(
        self, factors: Factors, names: Sequence[str], order: Ints | None = None, *, plain: bool = False
    ) -> None:
        self.factors, self.names = factors, names
        self._observe, self._build_tree, self._propagate = _UNCHECKED if plain else (observe, build_tree, propagate)
        self._order_work = _WORK_PER_ORDER + _WORK_PER_VARIABLE * len(names)
        self._idle: list[tuple[Domains, Tree, Space]] = []
        self.order = self.best_tree(open_question(len(names)), eagerness=8).order if order is None else order
        """The elimination order that is tried first."""

    @cached_property
    def logarithms(self) -> Factors:
        with np.errstate(divide="ignore"):
            return self.factors._replace(tables=np.log(self.factors.tables))

    @cached_property
    def has_zeros(self) -> Bools:
        """(factors,)"""
        smallest: Floats = np.minimum.reduceat(self.factors.tables, self.factors.table_starts[:-1])
        return smallest == 0

    def solve(self, question: Question, marginals: Floats, counts: Floats = NO_COUNTS, counted_from: int = 0) -> float:
        """Fill in the wanted marginals and any counts (see `Pass`), and give the evidence's log-probability."""
        try:
            domains, usual, space = self._idle.pop()
        except IndexError:
            domains, usual = new_domains(self.factors), new_tree(self.factors, self.order)
            space = new_space(self.factors, 0, 0)
        job = Pass(False, 1.0, counted_from if len(counts) else len(usual.relevant), counts, marginals)
        self._observe(self.factors, question, domains)
        work = self._build_tree(self.factors, question, domains, usual, True)
        # Narrowing reads each table about once.
        if work > self._order_work / 4 + 2 * len(self.factors.tables) and self.has_zeros.any():
            if not narrow(self.factors, question, self.has_zeros, domains):
                return -math.inf
            work = self._build_tree(self.factors, question, domains, usual, True)
        tree = usual if work <= self._order_work else self._improve(question, domains, usual, True)
        if tree.totals[WORK] > _SPLIT_ABOVE and not len(counts):
            parts = list(self._split(question, domains, tree, True))
        else:
            parts = [(question, tree)]
        log_probability = 0.0
        for number, (part, tree) in enumerate(parts):
            space = self.make_room(tree, space)
            found = self.run(part, domains, tree, space, job)
            log_probability = log_probability if number else found
            if found == -math.inf:
                break
        if len(space.up) <= _KEPT_MESSAGE_CELLS:
            self._idle.append((domains, usual, space))
        return log_probability

    def narrowed(self, question: Question) -> Domains | None:
        """Give the states that the evidence and the tables' zeros leave, or None if a variable has none."""
        domains = new_domains(self.factors)
        observe(self.factors, question, domains)
        possible = not self.has_zeros.any() or narrow(self.factors, question, self.has_zeros, domains)
        return domains if possible else None

    def best_tree(self, question: Question, domains: Domains | None = None, eagerness: int = 1) -> Tree:
        """Give a tree made for this question alone."""
        if domains is None:
            domains = new_domains(self.factors)
            observe(self.factors, question, domains)
        return self._improve(question, domains, None, True, eagerness)

    def make_room(self, tree: Tree, space: Space) -> Space:
        """Give a space that the tree fits in, or refuse a tree that is past the limits."""
        totals = tree.totals.tolist()
        if not _within_limits(tree):
            raise self._too_large(tree)
        if totals[MESSAGE_CELLS] <= len(space.up) and totals[OFFSETS] <= len(space.offsets):
            return space
        messages = max(min(int(1.5 * totals[MESSAGE_CELLS]), MAX_MESSAGE_CELLS), len(space.up))
        return new_space(self.factors, messages, max(int(1.5 * totals[OFFSETS]), len(space.offsets)))

    def run(self, question: Question, domains: Domains, tree: Tree, space: Space, job: Pass) -> float:
        """Propagate in plain numbers, and again in logarithms if those prove too small."""
        found = self.run_once(question, domains, tree, space, job)
        if math.isnan(found):
            return self.run_once(question, domains, tree, space, job._replace(logarithmic=True))
        return found

    def run_once(self, question: Question, domains: Domains, tree: Tree, space: Space, job: Pass) -> float:
        """Propagate as `job` says. The result is NaN if plain numbers are too small."""
        factors, variables = self.logarithms if job.logarithmic else self.factors, len(self.names)
        steps = variables + 1 if np.count_nonzero(question.maximised) else 2 * variables + 1
        if tree.totals[WORK] < _INTERRUPTIBLE_ABOVE:
            found = self._propagate(factors, question, domains, tree, space, job, 0, steps)
        else:
            found = 0.0
            for step in range(steps):
                found += self._propagate(factors, question, domains, tree, space, job, step, step + 1)
                if not math.isfinite(found):
                    break
                report_progress("Passing messages", step, steps)
        return found

    def _improve(
        self, question: Question, domains: Domains, best: Tree | None, whole: bool, eagerness: int = 1
    ) -> Tree:
        """Try more elimination orders for as long as that costs little beside the work itself."""
        for attempt in range(_MOST_ORDERS):
            if best is not None and eagerness * best.totals[WORK] <= self._order_work * (1 + 3 * attempt):
                break
            # No other order will rescue a tree that is this far past the limits.
            if best is not None and attempt >= 3 and best.totals[LARGEST] > 1e3 * MAX_CLIQUE_CELLS:
                break
            tree = new_tree(self.factors, elimination_order(self.factors, question, domains.sizes, attempt))
            work = self._build_tree(self.factors, question, domains, tree, whole)
            if best is None or work < best.totals[WORK]:
                best = tree
        assert best is not None
        return best

    def _split(self, question: Question, domains: Domains, tree: Tree, whole: bool) -> Iterator[tuple[Question, Tree]]:
        """Answer for some of the wanted variables at a time, where that is less work or the only way.

        Each part needs only its own ancestors and the evidence's, which may be far less tangled.
        """
        wanted = np.flatnonzero(question.wanted)
        if tree.totals[WORK] > _SPLIT_ABOVE and len(wanted) > 1:
            halves = []
            for half, is_whole in zip(np.array_split(wanted, 2)[::-1], (whole, False), strict=True):
                part = question._replace(wanted=np.isin(np.arange(len(self.names)), half))
                halves.append((part, self._improve(part, domains, None, is_whole), is_whole))
            if not _within_limits(tree) or sum(half[1].totals[WORK] for half in halves) < tree.totals[WORK]:
                for part, smaller, is_whole in halves:
                    yield from self._split(part, domains, smaller, is_whole)
                return
        if not _within_limits(tree):
            raise self._too_large(tree)
        yield question, tree

    def _too_large(self, tree: Tree) -> TooLargeError:
        clique, cells = int(tree.totals[LARGEST_AT]), tree.totals[LARGEST]
        members = quoted([self.names[member] for member in tree.members[clique, : tree.widths[clique]]], most=5)
        if math.isinf(cells):
            size = f"of over 10^12 cells, and the limit is {MAX_CLIQUE_CELLS:,}"
        elif cells > MAX_CLIQUE_CELLS:
            size = f"of {cells:,.0f} cells, and the limit is {MAX_CLIQUE_CELLS:,}"
        else:
            size = f"with {tree.totals[MESSAGE_CELLS]:,.0f} cells of messages, and the limit is {MAX_MESSAGE_CELLS:,}"
        return TooLargeError(
            f"An exact answer needs a clique over {members} {size}. "
            "Ask about fewer variables, observe more, or learn the network with max_parents."
        )


def _within_limits(tree: Tree) -> bool:
    return bool(tree.totals[LARGEST] <= MAX_CLIQUE_CELLS and tree.totals[MESSAGE_CELLS] <= MAX_MESSAGE_CELLS)
