"""A Bayesian network: a graph with a distribution at each node."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from arcwise.model.dag import DAG
from arcwise.model.nodes import DiscreteNode, Node
from arcwise.model.spelling import find_name
from arcwise.model.variable import Variable
from arcwise.runtime.errors import ModelError

if TYPE_CHECKING:
    import pandas as pd


class Network:
    """An immutable Bayesian network.

    `undecided` is as in `DAG`. `provenance` says how the network was made, in values that JSON can hold.
    `positions` places nodes in a drawing, as (x, y) in pixels with y running downwards.
    """

    def __init__(
        self,
        nodes: Iterable[Node],
        *,
        undecided: Iterable[Sequence[str]] = (),
        provenance: Mapping[str, Any] | None = None,
        positions: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        listed = list(nodes)
        if not listed:
            raise ModelError("A network needs at least one variable.")
        arcs = [
            (parent.name, node.name) for node in sorted(listed, key=lambda node: node.name) for parent in node.parents
        ]
        self._dag = DAG([node.name for node in listed], arcs, undecided=undecided)
        self._nodes = {node.name: node for node in listed}
        self._provenance = copy.deepcopy(dict(provenance or {}))
        self._positions = {self.node(name).name: (float(x), float(y)) for name, (x, y) in (positions or {}).items()}
        if not np.isfinite(list(self._positions.values())).all():
            raise ModelError("The positions of nodes must be finite numbers.")
        for node in listed:
            if len(self._dag.parents(node.name)) < len(node.parents):
                raise ModelError(f"{node.name} lists one of its parents more than once.")
            for parent in node.parents:
                if parent != self._nodes[parent.name].variable:
                    raise ModelError(f"{node.name} expects other states of {parent.name} than it has.")

    @property
    def dag(self) -> DAG:
        return self._dag

    @property
    def nodes(self) -> tuple[Node, ...]:
        """Each variable's distribution, in the order of `dag.nodes`."""
        return tuple(self._nodes.values())

    @property
    def provenance(self) -> dict[str, Any]:
        """How the network was made."""
        return copy.deepcopy(self._provenance)

    @property
    def positions(self) -> dict[str, tuple[float, float]]:
        return dict(self._positions)

    @property
    def discrete(self) -> bool:
        """Whether no variable is continuous."""
        return all(isinstance(node, DiscreteNode) for node in self._nodes.values())

    def node(self, name: str) -> Node:
        return self._nodes[find_name(name, self._nodes)]

    def variable(self, name: str) -> Variable:
        return self.node(name).variable

    def states(self, name: str) -> tuple[str, ...]:
        return self.variable(name).states

    def table(self, name: str) -> "pd.DataFrame":
        """Give a node's parameters, with a row for each combination of its discrete parents' states.

        A discrete node has a column for each state. A continuous one has its intercept, a slope for each
        continuous parent, and the variance of its noise.
        """
        import pandas as pd

        node = self.node(name)
        levels = {parent.name: parent.states for parent in node.discrete_parents}
        index: pd.Index[Any] = pd.RangeIndex(1)
        if levels:
            index = pd.MultiIndex.from_product(list(levels.values()), names=list(levels))
        if len(levels) == 1:
            index = index.get_level_values(0)
        if isinstance(node, DiscreteNode):
            values, columns = node.probabilities, list(node.variable.states)
        else:
            values = np.concatenate([node.intercept[..., None], node.slopes, node.variance[..., None]], -1)
            columns = ["(intercept)", *(parent.name for parent in node.continuous_parents), "(variance)"]
        rows = values.reshape(len(index), -1)
        return pd.DataFrame(rows, index=index, columns=pd.Index(columns, name=node.name), copy=True)

    def __eq__(self, other: object) -> bool:
        """Equal networks have the same distributions and undecided arcs, however they were made."""
        return (
            isinstance(other, Network) and self._nodes == other._nodes and self._dag.undecided == other._dag.undecided
        )

    def __hash__(self) -> int:
        return hash(self._dag)

    def __repr__(self) -> str:
        return f"<Network of {len(self._nodes)} variables and {len(self._dag.arcs)} arcs>"


def as_dag(graph: DAG | Network) -> DAG:
    """Accept a network wherever only its graph is needed."""
    if not isinstance(graph, DAG | Network):
        raise ModelError(f"A DAG or a Network is needed here, not {type(graph).__name__}.")
    return graph.dag if isinstance(graph, Network) else graph
