"""From a table to a graph, and to a network."""

import math
from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from arcwise.learning.parameters.estimate import check_table_sizes
from arcwise.learning.structure.methods import find_structure
from arcwise.learning.structure.objective import scorer_for
from arcwise.learning.structure.settings import SearchOptions, Settings
from arcwise.learning.structure.trust import settle_trust
from arcwise.model.dag import DAG
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network, as_dag
from arcwise.model.spelling import label_of
from arcwise.runtime.errors import OptionError, check_choice, unknown_name
from arcwise.stats.encoding import TableOptions, encode
from arcwise.stats.families import family_scores
from arcwise.stats.scorer import SCORES
from arcwise.workflows.fit import encode_with_priors, fit_dataset, table_priors


class LearningOptions(SearchOptions, TableOptions, total=False):
    """The further options of `learn` and `learn_structure`."""


def learn_structure(
    data: Any,
    *,
    method: str = "auto",
    score: str = "auto",
    knowledge: Knowledge | None = None,
    ess: float = 1.0,
    seed: int = 0,
    **options: Unpack[LearningOptions],
) -> DAG:
    """Learn a graph, with a node for every column but free text and identifiers.

    Rows with gaps go through structural EM. The result depends on neither the order of the columns nor the
    number of threads, unless a time budget stops the search.

    Args:
        data: A pandas, Polars or Arrow frame, or the path of a table.
        method: auto, order, hc, tabu, anneal, k2, ges, exact, chow-liu, pc, mmhc or rsmax2.
        score: auto, loglik, aic, bic, k2, bdeu, bds, qnml or bge.
        knowledge: Constraints to obey, and beliefs to weigh against the data.
        ess: The prior's weight in rows, for bdeu, bds and bge.
        options: See `SearchOptions` and `TableOptions`.
    """
    chosen = {"method": method, "score": score, "knowledge": knowledge, "ess": ess, "seed": seed}
    return learn_graph(*prepare(data, chosen, options))


def learn(
    data: Any,
    *,
    method: str = "auto",
    score: str = "auto",
    knowledge: Knowledge | None = None,
    ess: float = 1.0,
    seed: int = 0,
    **options: Unpack[LearningOptions],
) -> Network:
    """Learn a graph as `learn_structure` does, and estimate its parameters as `fit` does.

    >>> import arcwise as aw
    >>> net = aw.learn(aw.example("asia"))
    >>> net.dag.parents("dysp")
    ('bronc', 'either')
    """
    chosen = {"method": method, "score": score, "knowledge": knowledge, "ess": ess, "seed": seed}
    return learn_network(*prepare(data, chosen, options))


def score(
    dag: DAG | Network,
    data: Any,
    name: str,
    *,
    ess: float = 1.0,
    penalty: float = 1.0,
    knowledge: Knowledge | None = None,
    **table: Unpack[TableOptions],
) -> float:
    """Give a graph's score on a table: a natural logarithm on bnlearn's scale, where higher is better.

    `penalty` multiplies that of aic or bic. A Gaussian graph that the rows cannot fit scores minus infinity.
    The prior networks of `knowledge` turn bdeu into BDe; the prior of the graph itself is never included.
    """
    check_choice("score", name, SCORES)
    graph = as_dag(dag)
    made = dag.provenance.get("structure", {}) if isinstance(dag, Network) else dag.provenance
    options: Any = table or made.get("table", {})
    settings = Settings(score=name, ess=ess, penalty=penalty, knowledge=table_priors(knowledge))
    options = ({"continuous": "gaussian"} if name == "bge" else {}) | options | {"only": graph.nodes}
    dataset = encode_with_priors(data, settings, options)
    check_table_sizes(graph, dataset)
    scorer, parents = scorer_for(dataset, name, settle_trust(dataset, settings)), dataset.numbered(graph)
    if any(dataset.sizes[child] and not dataset.sizes[some].all() for child, some in enumerate(parents)):
        return -math.inf
    return float(family_scores(scorer, parents).sum())


def prepare(data: Any, chosen: dict[str, Any], options: Mapping[str, Any]) -> tuple[Dataset, Settings, dict[str, Any]]:
    """Check the arguments of `learn`. Give the encoded rows, the settings with trust settled, and the table options."""
    table: dict[str, Any] = {}
    for name, value in options.items():
        if name not in LearningOptions.__annotations__:
            raise OptionError(str(unknown_name(name, [*chosen, *LearningOptions.__annotations__], "option")))
        (table if name in TableOptions.__annotations__ else chosen)[name] = value
    if chosen["score"] == "bge":
        table.setdefault("continuous", "gaussian")
    settings = Settings(**chosen)
    settings.check_together()
    dataset = encode_with_priors(data, settings, table)
    return dataset, settle_trust(dataset, settings), table


def learn_network(dataset: Dataset, settings: Settings, table: Mapping[str, Any]) -> Network:
    dag, prior = learn_graph(dataset, settings, table), settings.knowledge if settings.has_prior_network else None
    return fit_dataset(dag, dataset, ess=settings.ess, seed=settings.seed, knowledge=prior)


def learn_graph(dataset: Dataset, settings: Settings, table: Mapping[str, Any]) -> DAG:
    if dataset.has_gaps:
        from arcwise.learning.structure.structural_em import structural_em

        dag = structural_em(dataset, settings)
    else:
        dag = find_structure(dataset, settings)
    if not (record := table_record(table) if table else None):
        return dag
    provenance = {**dag.provenance, "table": record}
    return DAG(dag.nodes, dag.arcs, undecided=dag.undecided, provenance=provenance)


def table_record(table: Mapping[str, Any]) -> dict[str, Any]:
    """Give the table options that `fit` should use again, as values that JSON can hold."""
    record: dict[str, Any] = {name: value for name, value in table.items() if isinstance(value, str | int | np.integer)}
    if table.get("kinds"):
        record["kinds"] = {label_of(name): str(kind) for name, kind in table["kinds"].items()}
    if table.get("cuts"):
        record["cuts"] = {label_of(name): [*map(label_of, np.atleast_1d(at))] for name, at in table["cuts"].items()}
    return {name: value for name, value in record.items() if value != encode.__kwdefaults__.get(name)}  # type: ignore[union-attr]
