"""Draws a fitted node's parameters from their posterior."""

import itertools
from collections.abc import Sequence

import numpy as np

from arcwise.model.nodes import DiscreteNode, GaussianNode, Node
from arcwise.runtime.arrays import Floats

# No drawn probability is 0, so that any evidence can be weighed.
_LEAST_LOGARITHM = -200.0
# With fewer degrees of freedom, a drawn variance has no mean.
_LEAST_FREEDOM = 3.0
_NO_SPREAD = 1e-12


def drawn_node(node: Node, rng: np.random.Generator) -> Node:
    """The node must have been fitted, so that it has its `support` or its `moments`."""
    return _drawn_table(node, rng) if isinstance(node, DiscreteNode) else _drawn_regression(node, rng)


def drawn_tables(counts: Sequence[Floats], rng: np.random.Generator) -> list[Floats]:
    """Draw every row of some tables from the Dirichlet distribution with its counts."""
    shapes = np.maximum(np.concatenate([table.ravel() for table in counts]), 1e-100)
    widths = np.repeat([table.shape[-1] for table in counts], [table.size // table.shape[-1] for table in counts])
    starts, ends = widths.cumsum() - widths, itertools.accumulate(table.size for table in counts)
    # A gamma variate of tiny shape underflows, so it is drawn as a logarithm.
    logs = np.log(rng.gamma(shapes + 1)) - rng.standard_exponential(len(shapes)) / shapes
    cells = np.exp(np.maximum(logs - np.maximum.reduceat(logs, starts).repeat(widths), _LEAST_LOGARITHM))
    cells /= np.add.reduceat(cells, starts).repeat(widths)
    return [cells[end - table.size : end].reshape(table.shape) for table, end in zip(counts, ends, strict=True)]


def _drawn_table(node: DiscreteNode, rng: np.random.Generator) -> DiscreteNode:
    assert node.support is not None
    return DiscreteNode(
        node.variable, node.parents, drawn_tables([node.probabilities * node.support[..., None]], rng)[0]
    )


def _drawn_regression(node: GaussianNode, rng: np.random.Generator) -> GaussianNode:
    """Under the reference prior, the variance is scaled inverse chi-square, and given it the rest is normal.

    A combination with too few rows for a regression of its own keeps the slopes that it has borrowed.
    """
    assert node.moments is not None
    inputs = len(node.continuous_parents)
    sums = node.moments.reshape(node.variance.size, -1)
    counts, centre = sums[:, 0], sums[:, 1 : 1 + inputs]
    freedom = np.maximum(counts - inputs - 1, _LEAST_FREEDOM)
    variance = node.variance.ravel() * freedom / rng.chisquare(freedom)
    products = sums[:, 2 + inputs :].reshape(-1, inputs + 1, inputs + 1)[:, :inputs, :inputs]
    lengths = np.sqrt(np.einsum("cii->ci", products))
    lengths[lengths == 0] = np.inf
    spreads, axes = np.linalg.eigh(products / lengths[:, :, None] / lengths[:, None, :])
    usable = (spreads > _NO_SPREAD) & (counts[:, None] >= inputs + 2)
    steps = rng.standard_normal(spreads.shape) * np.sqrt(variance[:, None] / np.where(usable, spreads, np.inf))
    tilts = np.einsum("cij,cj->ci", axes, steps) / lengths
    lifts = rng.standard_normal(len(counts)) * np.sqrt(variance / np.maximum(counts, 1)) - (tilts * centre).sum(axis=1)
    intercept, slopes = node.intercept.ravel() + lifts, node.slopes.ravel() + tilts.ravel()
    return GaussianNode(node.variable, node.parents, intercept, slopes, variance)
