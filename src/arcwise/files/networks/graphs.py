"""Graphs to and from NetworkX."""

from typing import Any

from arcwise.model.dag import DAG
from arcwise.model.network import Network
from arcwise.model.spelling import label_of
from arcwise.runtime.errors import ArcwiseError, ModelError, OptionError


def to_networkx(model: DAG | Network) -> Any:
    """Give a `networkx.DiGraph`. Each edge has `undecided`, and each node of a network has its `states`."""
    if not isinstance(model, DAG | Network):
        raise OptionError(f"to_networkx takes a DAG or a Network, not a {type(model).__name__}.")
    dag = model.dag if isinstance(model, Network) else model
    graph = _networkx().DiGraph()
    for name in dag.nodes:
        graph.add_node(name, **({"states": model.states(name)} if isinstance(model, Network) else {}))
    graph.add_edges_from((*arc, {"undecided": arc in dag.undecided}) for arc in dag.arcs)
    return graph


def from_networkx(graph: Any) -> DAG:
    """Make a DAG of a `networkx.DiGraph`. Nodes are named by their text, and `undecided` edges stay so."""
    if not isinstance(graph, _networkx().DiGraph):
        raise ModelError(f"from_networkx takes a directed graph, a DiGraph, not a {type(graph).__name__}.")
    # A graph lists its edges by parent. Taking them by child keeps the order of each node's parents.
    edges = [((label_of(a), label_of(b)), mark) for a, b, mark in graph.in_edges(data="undecided")]
    undecided = [arc for arc, mark in edges if mark]
    return DAG(map(label_of, graph.nodes), [arc for arc, _ in edges], undecided=undecided)


def _networkx() -> Any:
    try:
        import networkx
    except ImportError:
        raise ArcwiseError('This needs NetworkX. In the arcwise checkout, run: pip install ".[networkx]"') from None
    return networkx
