"""Structure from rows with gaps."""

from dataclasses import replace

from arcwise.inference.factors import flatten
from arcwise.inference.row_solver import RowSolver
from arcwise.learning.parameters.em import available_nodes
from arcwise.learning.parameters.estimate import estimate_nodes, uniform_priors
from arcwise.learning.structure.methods import find_structure
from arcwise.learning.structure.settings import Settings
from arcwise.model.dag import DAG
from arcwise.model.dataset import Dataset
from arcwise.runtime.seeds import stream_key


def structural_em(dataset: Dataset, settings: Settings) -> DAG:
    """Alternate between drawing the gaps from a network, and learning a network from the filled rows."""
    dag = DAG(dataset.names)
    nodes = available_nodes(dag, dataset, uniform_priors(dag, dataset, 1.0))
    for number in range(5):
        solver = RowSolver(flatten(nodes), dag.order)
        filled = solver.complete(dataset, 4, stream_key(settings.seed, "structure", number), exact=False)
        dag = find_structure(filled, settings)
        by_name = {node.name: node for node in estimate_nodes(dag, filled, 1.0)}
        nodes = [by_name[name] for name in dag.order]
    return dag
