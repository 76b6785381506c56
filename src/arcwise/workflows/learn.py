"""From a table to a graph, and to a network."""

from typing import Any, Unpack

from arcwise import __version__
from arcwise.learning.parameters.estimate import check_table_sizes, estimate_nodes
from arcwise.learning.structure.graph_score import family_scores
from arcwise.learning.structure.methods import find_structure
from arcwise.learning.structure.settings import Settings
from arcwise.model.dag import DAG
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network, as_dag
from arcwise.runtime.errors import check_number
from arcwise.stats.encoding import TableOptions, encode
from arcwise.stats.scorer import make_scorer


def learn_structure(
    data: Any,
    *,
    method: str = "auto",
    score: str = "auto",
    knowledge: Knowledge | None = None,
    ess: float = 1.0,
    seed: int = 0,
    **table: Unpack[TableOptions],
) -> DAG:
    """Learn a graph with a node for every column but free text and identifiers."""
    settings = Settings(method=method, score=score, knowledge=knowledge, ess=ess, seed=seed)
    return find_structure(encode(data, **table), settings)


def learn(
    data: Any,
    *,
    method: str = "auto",
    score: str = "auto",
    knowledge: Knowledge | None = None,
    ess: float = 1.0,
    seed: int = 0,
    **table: Unpack[TableOptions],
) -> Network:
    """Learn a graph and fit it."""
    settings = Settings(method=method, score=score, knowledge=knowledge, ess=ess, seed=seed)
    dataset = encode(data, **table)
    return _fit(find_structure(dataset, settings), dataset, ess)


def fit(dag: DAG | Network, data: Any, *, ess: float = 1.0, **table: Unpack[TableOptions]) -> Network:
    """Estimate a graph's probability tables."""
    check_number("ess", ess)
    graph = as_dag(dag)
    return _fit(graph, encode(data, only=graph.nodes, **table), ess)


def score(dag: DAG | Network, data: Any, name: str, *, ess: float = 1.0, **table: Unpack[TableOptions]) -> float:
    """Give a graph's score on a table: a natural logarithm, and higher is better."""
    graph = as_dag(dag)
    dataset = encode(data, only=graph.nodes, **table)
    check_table_sizes(graph, dataset)
    return float(family_scores(make_scorer(dataset, name, ess=ess), dataset.numbered(graph)).sum())


def _fit(dag: DAG, dataset: Dataset, ess: float) -> Network:
    check_table_sizes(dag, dataset)
    provenance = {
        "arcwise": __version__,
        "rows": dataset.rows,
        "ess": float(ess),
        "structure": dict(dag.provenance),
    }
    return Network(estimate_nodes(dag, dataset, ess), undecided=dag.undecided, provenance=provenance)
