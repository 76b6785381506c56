"""EM for networks with continuous variables (Lauritzen 1995). Its E-step is exact: nothing is sampled.

A node learns from the rows in which it or something below it is observed. The other rows say nothing about
it, and counting them would only slow the climb. Cells are taken to be missing at random.
"""

import math

import numpy as np

from arcwise.inference.mixed_rows import Expectations, MixedRows
from arcwise.learning.parameters.estimate import node_from_counts
from arcwise.learning.parameters.gaussian import Moments, family_moments, node_from_moments
from arcwise.model.dag import DAG
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, GaussianNode, Node
from arcwise.runtime.arrays import Floats
from arcwise.runtime.notices import notify
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import stream_key

_SETTLING_STEPS, _MOST_STEPS = 25, 500
# The change in log-likelihood, for each case and in all, at which the climb has ended.
_TOLERANCE, _LEAST_GAIN = 1e-7, 1e-4
_FALL = 1.0
# Centring a sum of squares leaves rounding error of about this share of it.
_ROUNDING = 1e-13
_JITTER = 0.5


def fit_mixed_with_gaps(dag: DAG, dataset: Dataset, ess: float, seed: int) -> list[Node]:
    """Fit each node, in the graph's order. The seed matters only if some variable is never observed."""
    nodes = [_first_guess(dag, dataset, name, seed) for name in dag.nodes]
    centres = {dataset.names[number]: _level(values)[0] for number, values in dataset.numbers.items()}
    before = -math.inf
    for step in range(_MOST_STEPS):
        expected = MixedRows(Network(nodes)).expectations(dataset, centres)
        gain = expected.log_likelihood - before
        # Where some rows fit exactly the likelihood has no peak: a variance shrinks until the pooled one takes
        # its place, and then shrinks again. The fall marks the round's soundest fit.
        if gain < -_FALL and step >= _SETTLING_STEPS:
            return nodes
        nodes = [_maximised(node, expected, centres, ess) for node in nodes]
        if abs(gain) < max(_TOLERANCE * dataset.cases, _LEAST_GAIN):
            return nodes
        before = expected.log_likelihood
        report_progress("Fitting to rows with gaps", step + 1)
    notify(f"EM was still moving after {_MOST_STEPS} steps: the rows say little about some parameters.")
    return nodes


def _maximised(node: Node, expected: Expectations, centres: dict[str, float], ess: float) -> Node:
    if isinstance(node, DiscreteNode):
        counts = expected.counts[node.name]
        return node_from_counts(node.variable, node.parents, counts + ess / counts.size)
    sums = expected.sums[node.name]
    counts = sums[:, 0, 0]
    if not counts.any():
        return node
    shifts = sums[:, 0, 1:] / np.where(counts > 0, counts, 1)[:, None]
    products = sums[:, 1:, 1:] - sums[:, 1:, :1] * shifts[:, None, :]
    varies = np.einsum("kii->ki", products) > _ROUNDING * np.einsum("kii->ki", sums[:, 1:, 1:])
    products *= varies[:, :, None] & varies[:, None, :]
    means = shifts + [centres[member.name] for member in (*node.continuous_parents, node.variable)]
    return node_from_moments(node.variable, node.parents, Moments(counts, means, products))


def _first_guess(dag: DAG, dataset: Dataset, name: str, seed: int) -> Node:
    """Start from the rows that show the whole family, if they are many; else from no dependence at all.

    Next to a variable that is never observed, that would be a saddle point, so there the start is random.
    """
    family = [dataset.number_of[member] for member in (*dag.parents(name), name)]
    *parents, variable = (dataset.variables[member] for member in family)
    shape = [len(parent.states) for parent in parents if parent.states]
    jitter = _JITTER * (dataset.codes[family] == GAP).all(axis=1).any()
    random = np.random.default_rng(stream_key(seed, "first guess", name))
    if not variable.continuous:
        counts = np.exp(jitter * random.standard_normal([*shape, len(variable.states)]))
        return node_from_counts(variable, parents, counts)
    moments = family_moments(variable, parents, dataset)
    if moments.counts.sum() > 2 * moments.means.shape[1] + 2:
        return node_from_moments(variable, parents, moments)
    mean, deviation = _level(dataset.numbers[family[-1]])
    levels = np.array([_level(dataset.numbers[member]) for member in family[:-1] if member in dataset.numbers])
    centres, scales = levels.reshape(-1, 2).T
    slopes = jitter * deviation / scales * random.standard_normal([*shape, len(scales)])
    intercept = mean - slopes @ centres + jitter * deviation * random.standard_normal(shape)
    return GaussianNode(variable, parents, intercept, slopes, np.full(shape, deviation**2))


def _level(values: Floats) -> tuple[float, float]:
    """Give a column's median and deviation; 0 and 1 stand in for what it cannot tell."""
    seen = values[~np.isnan(values)]
    return (float(np.median(seen)), float(seen.std()) or 1.0) if len(seen) else (0.0, 1.0)
