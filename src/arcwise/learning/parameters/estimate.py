"""Probability tables from counts."""

import math
from collections.abc import Sequence

import numpy as np

from arcwise.model.dag import DAG
from arcwise.model.dataset import Dataset
from arcwise.model.nodes import DiscreteNode, Node
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ModelError
from arcwise.runtime.limits import check_table_size
from arcwise.stats.family_tables import family_counts


def check_table_sizes(dag: DAG, dataset: Dataset) -> None:
    """Refuse a graph with a table that is too large or cannot exist, before any table is made."""
    for child, parents in enumerate(dataset.numbered(dag)):
        if dataset.numbers and dataset.sizes[child] and (numeric := [p for p in parents if p in dataset.numbers]):
            raise ModelError(
                f"The discrete {dataset.names[child]} cannot have the continuous parent {dataset.names[numeric[0]]}. "
                "Reverse the arc, or give that parent cut points."
            )
        check_table_size(dataset.names[child], [size for size in dataset.sizes[[*parents, child]] if size])


def estimate_nodes(dag: DAG, dataset: Dataset, ess: float) -> list[Node]:
    """Fit each node, in the graph's order, to rows without gaps."""
    nodes: list[Node] = []
    for name in dag.nodes:
        child, parents = dataset.number_of[name], [dataset.number_of[parent] for parent in dag.parents(name)]
        variable, given = dataset.variables[child], [dataset.variables[parent] for parent in parents]
        if variable.continuous:
            from arcwise.learning.parameters.gaussian import gaussian_node

            nodes.append(gaussian_node(variable, given, dataset))
        else:
            counts = family_counts(dataset, child, parents)
            nodes.append(node_from_counts(variable, given, counts + ess / counts.size))
    return nodes


def uniform_priors(dag: DAG, dataset: Dataset, ess: float) -> dict[str, Floats]:
    """Spread `ess` imaginary cases evenly over each table."""
    priors = {}
    for name in dag.nodes:
        shape = [int(dataset.sizes[dataset.number_of[member]]) for member in (*dag.parents(name), name)]
        priors[name] = np.full(shape, ess / math.prod(shape))
    return priors


def node_from_counts(variable: Variable, parents: Sequence[Variable], counts: Floats) -> DiscreteNode:
    """Give the table whose rows are in proportion to real and imaginary counts. A row of none is uniform."""
    support = counts.sum(axis=-1, keepdims=True)
    rows = np.divide(counts, support, out=np.full_like(counts, 1 / counts.shape[-1]), where=support > 0)
    return DiscreteNode(variable, parents, rows, support[..., 0])
