"""From a graph and a table to a network, and from a network and more rows to a better one."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack

import numpy as np

from arcwise import __version__
from arcwise.learning.parameters.estimate import check_table_sizes, estimate_nodes, node_from_counts, uniform_priors
from arcwise.learning.structure.settings import Settings
from arcwise.learning.structure.trust import settle_trust
from arcwise.model.dag import DAG
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.knowledge import OWN, Knowledge
from arcwise.model.network import Network, as_dag
from arcwise.model.nodes import DiscreteNode, Node
from arcwise.model.spelling import find_name
from arcwise.model.variable import Variable, check_state_count
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import DataError, ModelError, OptionError, check_number, quoted
from arcwise.runtime.notices import notify
from arcwise.stats.encoding import TableOptions, encode
from arcwise.stats.family_tables import family_counts

Hidden = Mapping[str, int | Sequence[Any]]

_UPDATE_COPIES = 20


def fit(
    dag: DAG | Network,
    data: Any,
    *,
    ess: float = 1.0,
    seed: int = 0,
    hidden: Hidden | None = None,
    knowledge: Knowledge | None = None,
    **table: Unpack[TableOptions],
) -> Network:
    """Estimate a graph's probability tables. Rows with gaps go through EM; none is dropped.

    Args:
        ess: The weight, in rows, of a prior that is even over each table. With 0, the fit is maximum likelihood.
        hidden: The nodes that have no column, each with its states or their number.
        knowledge: Its prior networks add their virtual rows to those of `ess`. Its other parts are about graphs.
        table: How columns become variables. By default, as they did when the graph was learned.
    """
    check_number("ess", ess)
    check_number("seed", seed, whole=True)
    graph = as_dag(dag)
    made = dag.provenance.get("structure", {}) if isinstance(dag, Network) else dag.provenance
    if isinstance(dag, Network):
        graph = DAG(graph.nodes, graph.arcs, undecided=graph.undecided, provenance=made)
    unseen = _hidden_variables(graph, hidden)
    options = table or made.get("table", {})
    settings = Settings(ess=ess, seed=seed, knowledge=table_priors(knowledge))
    dataset = encode_with_priors(data, settings, {**options, "only": [n for n in graph.nodes if n not in unseen]})
    prior = settle_trust(dataset, settings).knowledge
    dataset = _with_hidden(dataset, unseen) if unseen else dataset
    return fit_dataset(graph, dataset, ess=ess, seed=seed, hidden=[*unseen], knowledge=prior)


def table_priors(knowledge: Knowledge | None) -> Knowledge | None:
    """Keep the prior networks alone, for a job in which the graph is given."""
    if not isinstance(knowledge, Knowledge):
        return knowledge
    kept = {
        name: Knowledge(network=source.network, virtual_rows=source.virtual_rows, trust=source.trust)
        for name, source in knowledge.beliefs().items()
        if source.network is not None
    }
    if not kept:
        raise OptionError("The graph is given, so knowledge can add only a prior network, and it has none.")
    return kept.pop(OWN, Knowledge()).replace(sources=kept)


def encode_with_priors(data: Any, settings: Settings, table: Mapping[str, Any]) -> Dataset:
    """Encode a table, with the states and cut points of any prior network."""
    if settings.knowledge is None or not settings.has_prior_network:
        return encode(data, **table)
    from arcwise.learning.parameters.prior_counts import encode_as_prior

    return encode_as_prior(data, settings.knowledge, table)


def fit_dataset(
    dag: DAG, dataset: Dataset, *, ess: float, seed: int, hidden: Sequence[str] = (), knowledge: Knowledge | None = None
) -> Network:
    """Fit a graph to encoded rows with the same variables, and record how.

    `knowledge`, if given, has a prior network and settled trust.
    """
    check_table_sizes(dag, dataset)
    provenance = {
        "arcwise": __version__,
        "rows": dataset.rows,
        "ess": float(ess),
        "structure": dict(dag.provenance),
        "left_out": dict(dataset.left_out),
    }
    nodes: Sequence[Node]
    priors = None
    if knowledge is not None:
        from arcwise.learning.parameters.prior_counts import prior_counts, trusted_networks, with_prior_states

        dataset = with_prior_states(dataset, knowledge)
        priors = prior_counts(dag, dataset, knowledge, ess)
        provenance["virtual_rows"] = sum(rows for _, rows in trusted_networks(knowledge))
        provenance["trust"] = {name: source.trust for name, source in knowledge.beliefs().items()}
    if not dataset.has_gaps and priors is None:
        nodes = estimate_nodes(dag, dataset, ess)
    elif dataset.numbers:
        from arcwise.learning.parameters.gaussian_gaps import fit_mixed_with_gaps

        provenance["gaps"] = _told_gaps(dataset, hidden)
        nodes = fit_mixed_with_gaps(dag, dataset, ess, seed)
    else:
        priors = priors or uniform_priors(dag, dataset, ess)
        if dataset.has_gaps:
            counts, record = _counts_around_gaps(dag, dataset, priors, seed, hidden, hidden)
        else:
            counts, record = _added_counts(dag, dataset, priors), {}
        variables = dict(zip(dataset.names, dataset.variables, strict=True))
        nodes = [
            node_from_counts(variables[name], [variables[parent] for parent in dag.parents(name)], counts[name])
            for name in dag.nodes
        ]
        provenance |= record | ({"hidden": list(hidden)} if hidden else {})
    return Network(nodes, undecided=dag.undecided, provenance=provenance)


def update(
    net: Network,
    data: Any,
    *,
    prior_rows: float | None = None,
    seed: int = 0,
    weights: str | Sequence[float] | Floats | None = None,
    interventions: str | None = None,
) -> Network:
    """Give the network after it has seen more rows. Its graph, states and cut points stay as they are.

    Without gaps, the result is that of fitting the old and new rows together.

    Args:
        prior_rows: How many rows the present tables are worth. A fitted network knows that by itself.
    """
    from arcwise.stats.matching import encode_for

    if not isinstance(net, Network):
        raise ModelError(f"A Network is needed here, not {type(net).__name__}; `fit` makes one from a DAG.")
    check_number("seed", seed, whole=True)
    provenance, priors = net.provenance, _old_counts(net, prior_rows)
    hidden, variables = provenance.get("hidden", ()), [node.variable for node in net.nodes]
    dataset = encode_for(variables, data, optional=hidden, weights=weights, interventions=interventions)
    if not dataset.rows:
        raise DataError("The table has no rows.")
    record: dict[str, Any] = {}
    if dataset.has_gaps and net.discrete:
        counts, record = _counts_around_gaps(net.dag, dataset, priors, seed, hidden, ())
    else:
        if dataset.has_gaps:
            from arcwise.inference.rows import RowEngine

            record = {"gaps": _told_gaps(dataset, hidden)}
        whole = RowEngine(net).complete(dataset, _UPDATE_COPIES, seed) if dataset.has_gaps else dataset
        counts = _added_counts(net.dag, whole, priors)
    nodes: list[Node] = []
    for node in net.nodes:
        if isinstance(node, DiscreteNode):
            new = node_from_counts(node.variable, node.parents, counts[node.name])
            rows = np.where(counts[node.name].any(axis=-1, keepdims=True), new.probabilities, node.probabilities)
            nodes.append(DiscreteNode(node.variable, node.parents, rows, new.support))
        else:
            from arcwise.learning.parameters.gaussian import updated_gaussian_node

            nodes.append(updated_gaussian_node(node, whole))
    provenance["rows"] = provenance.get("rows", 0) + dataset.rows
    stated = {} if prior_rows is None else {"prior_rows": float(prior_rows)}
    provenance["updates"] = [*provenance.get("updates", ()), {"rows": dataset.rows, **stated, **record}]
    return Network(nodes, undecided=net.dag.undecided, provenance=provenance, positions=net.positions)


def _added_counts(dag: DAG, dataset: Dataset, priors: dict[str, Floats]) -> dict[str, Floats]:
    number = dataset.number_of
    return {
        name: prior + family_counts(dataset, number[name], [number[parent] for parent in dag.parents(name)])
        for name, prior in priors.items()
    }


def _old_counts(net: Network, prior_rows: float | None) -> dict[str, Floats]:
    """Give the counts that each table stands for."""
    nodes = [node for node in map(net.node, net.dag.order) if isinstance(node, DiscreteNode)]
    if prior_rows is None:
        known = {node.name: node.probabilities * node.support[..., None] for node in nodes if node.support is not None}
        if len(known) < len(nodes):
            unknown = quoted(node.name for node in nodes if node.name not in known)
            raise OptionError(
                f"The network does not say how many rows are behind {unknown}. "
                "Give prior_rows, the number of rows that its tables are worth."
            )
        return known
    from arcwise.inference.factors import flatten
    from arcwise.inference.row_solver import RowSolver

    check_number("prior_rows", prior_rows, above=True)
    if not net.discrete:
        raise OptionError("prior_rows applies only to a network without continuous variables.")
    factors = flatten(nodes)
    joints = np.split(RowSolver(factors, net.dag.order).prior_counts(), factors.table_starts[1:-1])
    return {
        node.name: prior_rows * joint.reshape(node.probabilities.shape)
        for node, joint in zip(nodes, joints, strict=True)
    }


def _counts_around_gaps(
    dag: DAG, dataset: Dataset, priors: dict[str, Floats], seed: int, hidden: Sequence[str], scattered: Sequence[str]
) -> tuple[dict[str, Floats], dict[str, Any]]:
    """Run EM, from random starts around the `scattered` variables. Give the counts, and what to record."""
    from arcwise.learning.parameters.em import expected_tables

    gaps = _told_gaps(dataset, hidden)
    counts, rounds, converged, exact = expected_tables(dag, dataset, priors, seed=seed, hidden=scattered)
    if not exact:
        notify(
            "Some rows have too many linked gaps for exact EM. They were drawn at random, so tables are approximate."
        )
    elif not converged:
        notify(f"EM was still moving after {rounds:,} rounds; the rows say little about some of the probabilities.")
    return counts, {"gaps": gaps, "em": {"rounds": rounds, "converged": converged, "exact": exact, "seed": int(seed)}}


def _told_gaps(dataset: Dataset, hidden: Sequence[str]) -> dict[str, int]:
    """Count the gaps of each column that has any, and say what becomes of them."""
    empty = dataset.codes == GAP
    empty[[dataset.number_of[name] for name in hidden]] = False
    gaps = {name: count for name, count in zip(dataset.names, empty.sum(axis=1).tolist(), strict=True) if count}
    if gaps:
        rows = np.count_nonzero(empty.any(axis=0))
        notify(
            f"{rows:,} of {dataset.rows:,} rows have gaps ({sum(gaps.values()):,} in all). "
            "Every row is used, through EM, which takes the cells to be missing at random."
        )
    return gaps


def _hidden_variables(dag: DAG, hidden: Hidden | None) -> dict[str, Variable]:
    if not isinstance(hidden, Mapping | None):
        raise OptionError(f'hidden maps nodes to their states or how many they have, as in {{"H": 2}}, not {hidden!r}.')
    variables = {}
    for given, states in (hidden or {}).items():
        name = find_name(given, dag.nodes, "node")
        is_list = isinstance(states, list | tuple)
        count: Any = len(states) if isinstance(states, list | tuple) else states
        check_number(f"The number of states of {name}", count, least=2, whole=True)
        check_state_count(name, count)
        variables[name] = Variable(name, tuple(states if is_list else range(count)))  # type: ignore[arg-type]
    if variables and len(variables) == len(dag.nodes):
        raise OptionError("Every node is hidden, so there is nothing to fit.")
    return variables


def _with_hidden(dataset: Dataset, hidden: dict[str, Variable]) -> Dataset:
    """Add a column of gaps for each hidden variable."""
    if dataset.numbers:
        raise OptionError('Hidden variables need a discrete network; leave out continuous="gaussian".')
    variables = dict(zip(dataset.names, dataset.variables, strict=True)) | hidden
    names = tuple(sorted(variables))
    moved = [names.index(name) for name in dataset.names]
    codes = np.full((len(names), dataset.rows), GAP, np.int16)
    codes[moved] = dataset.codes
    return dataset.replace(
        names=names,
        domains=tuple(variables[name] for name in names),
        sizes=np.array([len(variables[name].states) for name in names]),
        codes=codes,
        column_order=(*dataset.column_order, *hidden),
        set_variable=None if dataset.set_variable is None else np.array([*moved, -1], np.int16)[dataset.set_variable],
    )
