"""Linear regressions from rows without gaps: one for each combination of a node's discrete parents.

Everything goes through moments: the count, the means and the centred sums of products. Those of two sets of
rows merge exactly (Chan, Golub and LeVeque 1979), and centring keeps a large mean from costing any digits.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arcwise.model.dataset import GAP, Dataset
from arcwise.model.nodes import GaussianNode
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import DataError, ModelError, quoted
from arcwise.runtime.limits import check_table_size
from arcwise.stats.family_tables import cell_numbers, informative_weights

# A share of the variance this small is rounding error in the sums of products.
_NOTHING_LEFT = 1e-13
# No deviation is below this share of its variable's scale, even for a constant or an exact total of others.
_LEAST_NOISE = 1e-6
_ENOUGH_FREEDOM = 1 - 1e-9
# Fewer rounded numbers than this can lie on a line by chance.
_ROWS_FOR_A_LINE = 5


class Moments(NamedTuple):
    """The continuous parents come first, and the variable itself last."""

    counts: Floats
    """(combinations,)"""
    means: Floats
    """(combinations, width)"""
    products: Floats
    """(combinations, width, width)"""


def gaussian_node(variable: Variable, parents: Sequence[Variable], dataset: Dataset) -> GaussianNode:
    """Fit by least squares, with the unbiased residual variance."""
    return node_from_moments(variable, parents, family_moments(variable, parents, dataset))


def updated_gaussian_node(node: GaussianNode, dataset: Dataset) -> GaussianNode:
    """Give the node that fitting its old rows and these together would give."""
    if node.moments is None:
        raise ModelError(f"{node.name} was not fitted to rows, so new rows cannot be weighed against it. Use `fit`.")
    width = len(node.continuous_parents) + 1
    flat = node.moments.reshape(-1, 1 + width + width * width)
    old = flat[:, 0], flat[:, 1 : 1 + width], flat[:, 1 + width :].reshape(-1, width, width)
    new = family_moments(node.variable, node.parents, dataset)
    both = Moments(*(np.stack(pair) for pair in zip(old, new, strict=True)))
    return node_from_moments(node.variable, node.parents, _merged(both))


def family_moments(variable: Variable, parents: Sequence[Variable], dataset: Dataset) -> Moments:
    """Sum up the rows that have no gap in the family, leaving out those in which an experiment set the child."""
    family = [dataset.number_of[member.name] for member in (*parents, variable)]
    if dataset.rows and dataset.has_gaps:
        dataset = dataset.take(np.flatnonzero((dataset.codes[family] != GAP).all(axis=0)))
    switches = [member for member in family if dataset.sizes[member]]
    columns = [dataset.numbers[member] for member in family if not dataset.sizes[member]]
    shape, width = dataset.sizes[switches].tolist(), len(columns)
    check_table_size(variable.name, (*shape, 1 + width + width * width))
    size, cells, weights = math.prod(shape), cell_numbers(dataset, switches), informative_weights(dataset, family[-1])
    if weights is not None:
        cells, columns, weights = cells[weights > 0], [column[weights > 0] for column in columns], weights[weights > 0]

    def total(values: Floats) -> Floats:
        return np.bincount(cells, values if weights is None else values * weights, size).astype(np.float64)

    counts, means, products = total(np.ones(len(cells))), np.zeros((size, width)), np.empty((size, width, width))
    for at, column in enumerate(columns):
        # Measuring from one of its own values leaves a constant column at exactly 0.
        means[cells, at] = column
        shifted = column - means[cells, at]
        shift = total(shifted) / np.where(counts > 0, counts, 1)
        means[:, at] += shift
        columns[at] = shifted - shift[cells]
        for other in range(at + 1):
            with np.errstate(over="ignore"):
                products[:, at, other] = products[:, other, at] = total(columns[at] * columns[other])
    moments = Moments(counts / dataset.copies, means, products / dataset.copies)
    _check_columns(
        [member.name for member in (*parents, variable) if member.continuous], moments, len(cells) // dataset.copies
    )
    return moments


def node_from_moments(variable: Variable, parents: Sequence[Variable], moments: Moments) -> GaussianNode:
    """Solve each combination's regression, or where its rows are too few, borrow from the other combinations.

    A combination with some rows keeps its own level, and takes the slopes and the variance that fit all
    combinations at once. One with no rows takes the regression that ignores the discrete parents.
    """
    counts, means, products = moments
    rows, centre, overall = _merged(moments)
    if not rows > 0:
        raise DataError(f'No row shows "{variable.name}" as it arises by itself, so it cannot be fitted.')
    scale = math.sqrt((products[:, -1, -1].sum() or overall[-1, -1]) / rows) or abs(centre[-1]) or 1.0
    slopes, residuals, ranks = _regress(np.concatenate([products, [products.sum(axis=0), overall]]))
    freedom = np.append(counts - 1, [np.maximum(counts - 1, 0).sum(), rows - 1]) - ranks
    solved = freedom >= _ENOUGH_FREEDOM
    variances = residuals / np.where(solved, freedom, 1)
    if not solved[-1]:
        slopes[-1], variances[-1] = 0, overall[-1, -1] / (rows - 1 if rows >= 2 else rows)
    if not solved[-2]:
        slopes[-2], variances[-2] = slopes[-1], variances[-1]
    source = np.where(solved[:-2], np.arange(len(counts)), np.where(counts > 0, -2, -1))
    # Rows that fit exactly are joined by one imaginary row with the pooled variance.
    variance = np.where(variances[source] > 0, variances[source], variances[-2] / np.maximum(freedom[:-2] + 1, 1))
    variance = np.maximum(variance, (_LEAST_NOISE * scale) ** 2)
    through = np.where(counts[:, None] > 0, means, centre)
    intercept = through[:, -1] - (slopes[source] * through[:, :-1]).sum(axis=1)
    packed = np.concatenate([counts[:, None], means, products.reshape(len(counts), -1)], axis=1)
    return GaussianNode(variable, parents, intercept, slopes[source].ravel(), variance, packed.ravel())


def _merged(parts: Moments) -> Moments:
    """Merge along the first axis."""
    counts = parts.counts.sum(axis=0)
    origin = np.take_along_axis(parts.means, parts.counts.argmax(axis=0)[None, ..., None], axis=0)[0]
    shares = parts.counts / np.where(counts > 0, counts, 1)
    means = origin + (shares[..., None] * (parts.means - origin)).sum(axis=0)
    apart = parts.means - means
    between = parts.counts[..., None, None] * apart[..., :, None] * apart[..., None, :]
    return Moments(counts, means, (parts.products + between).sum(axis=0))


def _regress(products: Floats) -> tuple[Floats, Floats, Floats]:
    """Give slopes, residual sums of squares and ranks by the sweep operator (Goodnight 1979).

    A parent that adds nothing to those before it gets a slope of 0.
    """
    swept, ranks = products.copy(), np.zeros(len(products))
    for at in range(products.shape[-1] - 1):
        useful = swept[:, at, at] > _NOTHING_LEFT * products[:, at, at]
        row = swept[:, at] / np.where(useful, swept[:, at, at], np.inf)[:, None]
        swept -= swept[:, :, at, None] * row[:, None, :]
        swept[:, at] = row
        ranks += useful
    residuals = swept[:, -1, -1]
    return swept[:, :-1, -1], np.where(residuals > _NOTHING_LEFT * products[:, -1, -1], residuals, 0), ranks


def _check_columns(names: list[str], moments: Moments, rows: int) -> None:
    """Refuse one quantity in two units. A total beside its parts is common and harmless, and passes."""
    if not np.isfinite(moments.products).all():
        raise DataError(f"The values of {quoted(names)} are too large to square. Use a larger unit.")
    products = _merged(moments).products
    lengths = np.sqrt(products.diagonal())
    alike = np.triu(np.abs(products) > (1 - _NOTHING_LEFT) * np.outer(lengths, lengths), 1)
    if rows >= _ROWS_FOR_A_LINE and alike.any():
        one, other = np.argwhere(alike)[0]
        raise DataError(
            f'The column "{names[other]}" is a multiple of "{names[one]}", give or take a constant, '
            "so they have no joint Gaussian density. Leave one of them out."
        )
