"""A decision tree as flat arrays, and the walk of rows down it."""

from typing import NamedTuple

import numpy as np

from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel

GAP = -1


class Tree(NamedTuple):
    """Node 0 is the root. A node's children are adjacent, and come after it."""

    column: Ints
    cut: Floats
    """A number goes to the first child if it is at most this. NaN at a test of labels, which has a child for each."""
    first: Ints
    branches: Ints
    """0 at a leaf, where the three fields above mean nothing."""
    counts: Floats
    """(nodes, classes): the training cases that reach each node."""


def blank_tree(nodes: int, classes: int) -> Tree:
    column, first, branches = np.zeros((3, nodes), np.int64)
    return Tree(column, np.zeros(nodes), first, branches, np.zeros((nodes, classes)))


@subkernel
def branch_of(value: float, cut: float) -> int:
    if np.isnan(value):
        return GAP
    return int(value) if np.isnan(cut) else int(value > cut)


@subkernel
def cases_at(counts: Floats, node: int) -> float:
    total = 0.0
    for label in range(counts.shape[1]):
        total += counts[node, label]
    return total


@subkernel
def errors_at(counts: Floats, node: int) -> float:
    most = 0.0
    for label in range(counts.shape[1]):
        most = max(most, counts[node, label])
    return cases_at(counts, node) - most


@subkernel
def copy_node(source: Tree, node: int, target: Tree, place: int) -> None:
    target.column[place], target.cut[place] = source.column[node], source.cut[node]
    target.first[place], target.branches[place] = source.first[node], source.branches[node]
    for label in range(source.counts.shape[1]):
        target.counts[place, label] = source.counts[node, label]


@kernel
def walk_rows(tree: Tree, values: Floats, waiting: Ints, shares: Floats, probabilities: Floats) -> None:
    """Add up each row's leaves. `waiting` and `shares` have a place for each node.

    A row with a gap goes down every branch, in the shares that training cases did. One whose branch is empty takes
    the classes of the node above it.
    """
    column, cut, first, branches, counts = tree
    for row in range(len(values)):
        waiting[0], shares[0], top = 0, 1.0, 1
        while top:
            top -= 1
            node, share = waiting[top], shares[top]
            ends = branches[node] == 0
            if not ends:
                branch = branch_of(values[row, column[node]], cut[node])
                if not 0 <= branch < branches[node]:
                    for child in range(first[node], first[node] + branches[node]):
                        if cases_at(counts, child) > 0:
                            waiting[top], shares[top] = child, share * cases_at(counts, child) / cases_at(counts, node)
                            top += 1
                elif cases_at(counts, first[node] + branch) > 0:
                    waiting[top] = first[node] + branch
                    top += 1
                else:
                    ends = True
            if ends:
                cases = cases_at(counts, node)
                for label in range(counts.shape[1]):
                    probabilities[row, label] += min(share * counts[node, label] / cases, 1 - probabilities[row, label])
