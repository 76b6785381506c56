"""Imaginary counts from prior networks (Heckerman, Geiger and Chickering 1995).

A cell of any family gets its probability in the prior network times the rows that the network is worth.
Several networks add up, and `ess` rows are spread evenly on top, so that the data can overrule a zero.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import gammaln

from arcwise.inference.engine import Inference
from arcwise.model.dag import DAG
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import DataError, ModelError, OptionError, quoted
from arcwise.runtime.notices import notify
from arcwise.stats.encoding import encode
from arcwise.stats.family_tables import family_counts

LEAST_COUNT = 1e-10
"""Stands in for an imaginary count of 0 in a score, which a single row would otherwise make minus infinity."""


def prior_networks(knowledge: Knowledge) -> dict[str, tuple[Network, float]]:
    """Give each source's prior network, with the rows that it is worth when fully trusted."""
    sources = knowledge.beliefs().items()
    return {name: (each.network, each.virtual_rows or 0.0) for name, each in sources if each.network is not None}


def trusted_networks(knowledge: Knowledge) -> list[tuple[Network, float]]:
    """Give the prior networks with the rows that they are worth, once trust is settled."""
    sources = knowledge.beliefs()
    return [(net, rows * float(sources[name].trust)) for name, (net, rows) in prior_networks(knowledge).items()]


def encode_as_prior(data: object, knowledge: Knowledge, table: Mapping[str, Any]) -> Dataset:
    """Encode a table with the prior networks' states and cut points, and say where the two do not overlap."""
    dataset, stated = encode(data, **table), _stated_variables(knowledge)
    cuts = {
        own.name: theirs.cuts
        for own in dataset.variables
        if (theirs := stated.get(own.name)) and own.cuts is not None and theirs.cuts and not theirs.dated
    }
    if cuts:
        dataset = encode(data, **{**table, "cuts": cuts | dict(table.get("cuts") or {})})
    dataset = with_prior_states(dataset, knowledge)
    if unused := [name for name in stated if name not in dataset.number_of]:
        notify(f"The prior network's {quoted(unused)} matches no column, and is summed out.")
    if unstated := [name for name in dataset.column_order if name not in stated]:
        notify(f"The prior network lacks {quoted(unstated)}; taken as even, and independent of the rest.")
    return dataset


def with_prior_states(dataset: Dataset, knowledge: Knowledge) -> Dataset:
    """Recode the rows to the prior networks' variables, which may have states that no row shows."""
    if dataset.numbers:
        raise OptionError('A prior network needs discrete variables; leave out continuous="gaussian".')
    stated = _stated_variables(knowledge)
    if stated.keys().isdisjoint(dataset.names):
        raise DataError(f"No column is named after a variable of the prior network, which has {quoted(stated)}.")
    variables = tuple(stated.get(own.name, own) for own in dataset.variables)
    if variables == dataset.variables:
        return dataset
    codes = np.empty_like(dataset.codes)
    for number, (own, theirs) in enumerate(zip(dataset.variables, variables, strict=True)):
        codes[number] = _state_map(own, theirs, dataset.codes[number])[dataset.codes[number]]
    return dataset.replace(domains=variables, sizes=np.array([len(each.states) for each in variables]), codes=codes)


def covering(network: Network, variables: Sequence[Variable]) -> Network:
    """Add the variables that a network lacks, as even and independent."""
    lacking = [each for each in variables if each.name not in network.dag.nodes]
    even = [DiscreteNode(each, (), np.full(len(each.states), 1 / len(each.states))) for each in lacking]
    return Network([*network.nodes, *even]) if even else network


def prior_counts(dag: DAG, dataset: Dataset, knowledge: Knowledge, ess: float) -> dict[str, Floats]:
    """Give each table's imaginary counts. The dataset has the prior networks' states."""
    networks = trusted_networks(knowledge)
    families = [[*dag.parents(name), name] for name in dag.nodes]
    joints = [_joints(network, dataset, families) for network, _ in networks]
    return dict(zip(dag.nodes, _mixed(joints, [rows for _, rows in networks], ess), strict=True))


def graph_evidence(
    dataset: Dataset, knowledge: Knowledge, parents: list[list[int]], ess: float
) -> Callable[[Mapping[str, float]], float]:
    """Give a graph's BDe score as a function of each source's trust."""
    dataset, networks = with_prior_states(dataset, knowledge), prior_networks(knowledge)
    families = [[dataset.names[member] for member in (*some, child)] for child, some in enumerate(parents)]
    joints = [_joints(network, dataset, families) for network, _ in networks.values()]
    counts = [family_counts(dataset, child, some) for child, some in enumerate(parents)]

    def evidence(trusts: Mapping[str, float]) -> float:
        priors = _mixed(joints, [trusts[name] * rows for name, (_, rows) in networks.items()], ess)
        return sum(float(row_evidence(*pair).sum()) for pair in zip(counts, priors, strict=True))

    return evidence


def row_evidence(counts: Floats, imaginary: Floats, axis: int = -1) -> Floats:
    """Give the log marginal likelihood of each row of a table whose child runs along `axis`."""
    imaginary = np.maximum(imaginary, LEAST_COUNT)
    totals = imaginary.sum(axis)
    cells = (gammaln(imaginary + counts) - gammaln(imaginary)).sum(axis)
    evidence: Floats = cells + gammaln(totals) - gammaln(totals + counts.sum(axis))
    return evidence


def _joints(network: Network, dataset: Dataset, families: list[list[str]]) -> list[Floats]:
    engine = Inference(covering(network, dataset.variables))
    shapes = [dataset.sizes[[dataset.number_of[name] for name in family]] for family in families]
    joints = [np.asarray(engine.joint(family), np.float64) for family in families]
    return [joint.reshape(shape) for joint, shape in zip(joints, shapes, strict=True)]


def _mixed(joints: list[list[Floats]], rows: list[float], ess: float) -> list[Floats]:
    summed = [np.asarray(np.tensordot(rows, tables, 1), np.float64) for tables in zip(*joints, strict=True)]
    return [table + ess / table.size for table in summed]


def _stated_variables(knowledge: Knowledge) -> dict[str, Variable]:
    stated: dict[str, Variable] = {}
    for network, _ in prior_networks(knowledge).values():
        for node in network.nodes:
            if stated.setdefault(node.name, node.variable) != node.variable:
                raise ModelError(f'The prior networks must list the same states of "{node.name}", in the same order.')
    return stated


def _state_map(own: Variable, theirs: Variable, codes: Any) -> Any:
    """Give the position of each of a column's states among the prior network's, and last that of a gap."""
    if own.cuts is not None and own.states != theirs.states:
        raise DataError(
            f'"{own.name}" is cut into {quoted(own.states)}, but the prior network has {quoted(theirs.states)}. '
            "Give the column the network's cut points, or its labels."
        )
    places = [theirs.find(state) for state in own.states]
    if strays := [own.states[at] for at, place in enumerate(places) if place is None and (codes == at).any()]:
        raise DataError(
            f'The column "{own.name}" holds {quoted(strays)}, but its states in the prior network are '
            f"{quoted(theirs.states)}. Rename the labels, or add them to the network."
        )
    return np.array([*(place or 0 for place in places), GAP], np.int16)
