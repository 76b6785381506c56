"""C4.5's error-based pruning, with subtree raising (Quinlan 1993, chapter 4).

From the leaves up, each subtree is compared with a leaf and with its own largest branch, by a pessimistic estimate
of the errors on the rows that reach it. The recursion is an explicit stack of visits. The rows stay in one array,
where each visit owns a stretch, and a row with a gap is lent to each branch in turn with a part of its weight.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from arcwise.classifiers.tree_arrays import GAP, Tree, blank_tree, branch_of, cases_at, copy_node, errors_at
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.progress import report_progress

_WORK = 10_000_000
_SLACK = 0.1
"""The smaller tree wins unless it is expected to make this many more errors."""

_NEW = -1
_VISIT = np.dtype(
    [
        ("node", np.int64),
        ("start", np.int64),
        ("stop", np.int64),
        ("prunes", np.int64),  # 0 within a trial of the largest branch, which changes nothing.
        ("step", np.int64),  # The branch being visited; one past the last during the trial.
        ("lent", np.int64),  # Where the rows of that branch start and stop.
        ("lent_stop", np.int64),
        ("share", np.float64),
        ("known", np.float64),
        ("errors", np.float64),
    ]
)


class _Rows(NamedTuple):
    values: Floats
    classes: Ints
    order: Ints
    weights: Floats
    """By row, like `values` and `classes`."""
    counts: Floats
    """(1, classes), scratch."""


class _Pessimism(NamedTuple):
    confidence: float
    deviations: float
    raises: bool


def prune_tree(
    tree: Tree, nodes: int, values: Floats, classes: Ints, weights: Floats, confidence: float | None, raises: bool
) -> None:
    """Drop, in place, the splits that mend no training error; with a confidence, those that mend too few."""
    _collapse(tree, np.empty(nodes))
    if confidence is None:
        return
    rows = _Rows(values, classes, np.arange(len(values)), weights.copy(), np.empty((1, tree.counts.shape[1])))
    pessimism = _Pessimism(float(confidence), -NormalDist().inv_cdf(confidence), bool(raises))
    visits = np.zeros(nodes + 1, _VISIT)
    visits[0] = (0, 0, len(values), 1, _NEW, 0, 0, 0, 0, 0)
    depth = 1
    while depth := _prune(tree, rows, pessimism, visits, depth):
        report_progress("Pruning a tree", int(visits[0]["lent"]), len(values))


def compact_tree(tree: Tree, nodes: int) -> list[np.ndarray]:
    """Give the fields of a tree that holds only the nodes which can be reached."""
    compact = blank_tree(nodes, tree.counts.shape[1])
    kept = _copy_reachable(tree, compact)
    return [field[:kept].copy() for field in compact]


@kernel
def _copy_reachable(tree: Tree, compact: Tree) -> int:
    node, kept = 0, 1
    copy_node(tree, node, compact, node)
    while node < kept:
        first, compact.first[node] = compact.first[node], kept
        for branch in range(compact.branches[node]):
            copy_node(tree, first + branch, compact, kept)
            kept += 1
        node += 1
    return kept


@kernel
def _collapse(tree: Tree, errors: Floats) -> None:
    for node in range(len(errors) - 1, -1, -1):
        errors[node], below = errors_at(tree.counts, node), 0.0
        for branch in range(tree.branches[node]):
            below += errors[tree.first[node] + branch]
        if tree.branches[node] and below < errors[node] - 1e-3:
            errors[node] = below
        else:
            tree.branches[node] = 0


@subkernel
def _expected_errors(counts: Floats, node: int, pessimism: _Pessimism) -> float:
    """Give a leaf's cases times the upper confidence limit of its error rate.

    The limit is exact for no errors, Wilson's with a continuity correction from one error up, and linear between.
    """
    cases, errors = cases_at(counts, node), errors_at(counts, node)
    if cases <= 0:
        return 0.0
    wrong, square = max(errors, 1.0) + 0.5, pessimism.deviations**2
    if wrong >= cases:
        limit = max(cases, wrong - 0.5)
    else:
        margin = pessimism.deviations * math.sqrt(wrong * (1 - wrong / cases) + square / 4)
        limit = cases * (wrong + square / 2 + margin) / (cases + square)
    if errors >= 1:
        return limit
    return (1 - errors) * cases * (1 - pessimism.confidence ** (1 / cases)) + errors * limit


@kernel
def _prune(tree: Tree, rows: _Rows, pessimism: _Pessimism, visits: np.ndarray, depth: int) -> int:
    """Carry on with the first `depth` visits, and give how many are open when it is time to report."""
    work = 0
    while depth:
        visit = visits[depth - 1]
        node, branches = visit.node, tree.branches[visit.node]
        if visit.step == _NEW:
            if work > _WORK:
                return depth
            work += (visit.stop - visit.start) * (1 + branches)
            _enter(tree, rows, visit)
            if not branches:
                visit.errors = _expected_errors(rows.counts, as_int(0), pessimism)
        elif visit.step < branches:
            visit.errors += visits[depth].errors
            _take_back(tree, rows, visit)
        visit.step += 1
        below = visits[depth]
        if visit.step < branches:
            _lend(tree, rows, visit)
            below.node, below.start, below.stop = tree.first[node] + visit.step, visit.lent, visit.lent_stop
            below.prunes, below.step = visit.prunes, _NEW
            depth += 1
        elif not (branches and visit.prunes):
            depth -= 1
        else:
            largest = _largest_child(tree, node)
            tries_raising = pessimism.raises and tree.branches[largest] > 0
            if tries_raising and visit.step == branches:
                below.node, below.start, below.stop = largest, visit.start, visit.stop
                below.prunes, below.step = 0, _NEW
                depth += 1
                continue
            as_leaf = _expected_errors(tree.counts, node, pessimism)
            as_branch = below.errors if tries_raising else np.inf
            if as_leaf <= min(visit.errors, as_branch) + _SLACK:
                tree.branches[node], visit.errors = 0, as_leaf
            elif as_branch <= visit.errors + _SLACK:
                copy_node(tree, largest, tree, node)
                visit.step = _NEW
                continue
            depth -= 1
    return 0


@subkernel
def _largest_child(tree: Tree, node: int) -> int:
    largest = tree.first[node]
    for child in range(largest + 1, largest + tree.branches[node]):
        if cases_at(tree.counts, child) >= cases_at(tree.counts, largest) * (1 - 1e-9):
            largest = child
    return largest


@subkernel
def _enter(tree: Tree, rows: _Rows, visit: np.record) -> None:
    """Count the classes of a visit's rows. They differ from the node's own once a subtree has been raised."""
    node = visit.node
    for label in range(rows.counts.shape[1]):
        rows.counts[0, label] = 0.0
    visit.known, visit.errors, visit.lent = 0.0, 0.0, visit.start
    for at in range(visit.start, visit.stop):
        row = rows.order[at]
        rows.counts[0, rows.classes[row]] += rows.weights[row]
        if tree.branches[node] and not np.isnan(rows.values[row, tree.column[node]]):
            visit.known += rows.weights[row]
    if visit.prunes:
        for label in range(rows.counts.shape[1]):
            tree.counts[node, label] = rows.counts[0, label]


@subkernel
def _lend(tree: Tree, rows: _Rows, visit: np.record) -> None:
    """Move the rows of the next branch, and then those with gaps, to the front of the rows not yet visited."""
    column, cut, order = tree.column[visit.node], tree.cut[visit.node], rows.order
    end, weight = visit.lent, 0.0
    for at in range(visit.lent, visit.stop):
        row = order[at]
        if branch_of(rows.values[row, column], cut) == visit.step:
            weight += rows.weights[row]
            order[at], order[end] = order[end], row
            end += 1
    if weight > 0:
        visit.share = weight / visit.known
        for at in range(end, visit.stop):
            row = order[at]
            if branch_of(rows.values[row, column], cut) == GAP:
                rows.weights[row] *= visit.share
                order[at], order[end] = order[end], row
                end += 1
    visit.lent_stop = end


@subkernel
def _take_back(tree: Tree, rows: _Rows, visit: np.record) -> None:
    """Give the rows with gaps their weight back, and leave them among the rows not yet visited."""
    order = rows.order
    for at in range(visit.lent, visit.lent_stop):
        row = order[at]
        if np.isnan(rows.values[row, tree.column[visit.node]]):
            rows.weights[row] /= visit.share
        else:
            order[at], order[visit.lent] = order[visit.lent], row
            visit.lent += 1
