"""Gives parameters to some of an ensemble's graphs: first counts, which can be saved, and from those, networks."""

from collections.abc import Sequence

import numpy as np

from arcwise.inference.parameter_draws import drawn_node
from arcwise.inference.rows import RowEngine
from arcwise.learning.parameters.estimate import node_from_counts
from arcwise.learning.parameters.gaussian import Moments, family_moments, node_from_moments
from arcwise.learning.structure.settings import Settings
from arcwise.model.dag import DAG
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.ensemble import Ensemble, Tallies
from arcwise.model.graph_sample import GraphSample
from arcwise.model.network import Network
from arcwise.model.nodes import Node
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Array, Floats
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import stream_key
from arcwise.stats.family_tables import family_counts

MEMBERS, MEMBERS_WITH_GAPS = 500, 200
MAX_MEMBER_CELLS = 2**27
"""Cells of all the tables of all the members."""

_FEWEST_MEMBERS = 20
_WARM_UP = 20

Family = tuple[int, tuple[int, ...]]


def count_families(dataset: Dataset, sample: GraphSample, ess: float | None, settings: Settings) -> Tallies:
    """`ess` is spread over each table as its prior; with None, each cell gets 1."""
    members = np.linspace(0, len(sample.graphs), _member_count(dataset, sample), endpoint=False).astype(np.int64)
    graphs = sample.graphs[members]
    virtual = _virtual_counts(dataset, sample, graphs, settings)

    def sums(rows: Dataset, family: Family) -> Floats:
        return _sums(rows, family) + virtual.get(family, 0.0)

    if not dataset.has_gaps:
        used, places = np.unique(graphs, return_inverse=True)
        return Tallies(members, places.reshape(graphs.shape), tuple(sums(dataset, sample.families[at]) for at in used))
    # Data augmentation (Tanner and Wong 1987): parameters given the filled rows, then the gaps given those.
    rng = np.random.default_rng(stream_key(settings.seed, "completions"))
    filled, kept = _roughly_filled(dataset, rng), []
    for step, graph in enumerate([graphs[0]] * _WARM_UP + [*graphs]):
        report_progress("Filling gaps for each graph", step, _WARM_UP + len(graphs))
        families = [sample.families[place] for place in graph]
        nodes = [drawn_node(_node(dataset.variables, each, sums(filled, each), ess), rng) for each in families]
        filled = RowEngine(Network(nodes)).complete(dataset, 1, int(rng.integers(2**62)), exact=False)
        kept += [sums(filled, family) for family in families if step >= _WARM_UP]
    return Tallies(members, np.arange(graphs.size).reshape(graphs.shape), tuple(kept))


def member_networks(ensemble: Ensemble) -> list[Network]:
    """Give each member with its posterior mean tables. Members that are alike are one object."""
    (members, places, sums), sample = ensemble.tallies, ensemble.sample
    family_of = dict(zip(places.ravel().tolist(), sample.graphs[members].ravel().tolist(), strict=True))
    ess = ensemble.provenance["table_ess"]
    nodes = {at: _node(ensemble.variables, sample.families[family], sums[at], ess) for at, family in family_of.items()}
    rows = list(map(tuple, places[:, [ensemble.names.index(name) for name in ensemble.column_order]].tolist()))
    networks = {row: Network(nodes[at] for at in row) for row in set(rows)}
    return [networks[row] for row in rows]


def _member_count(dataset: Dataset, sample: GraphSample) -> int:
    sizes = np.maximum(dataset.sizes, 1.0)
    cells = np.array([sizes[[child, *parents]].prod() for child, parents in sample.families])
    affordable = int(MAX_MEMBER_CELLS / cells[sample.graphs].sum(axis=1).mean())
    if affordable < _FEWEST_MEMBERS:
        raise TooLargeError(
            f'The tables are too large to keep for many graphs: that of "'
            f'{dataset.names[sample.families[cells.argmax()][0]]}" has up to {cells.max():,.0f} cells. '
            "Set max_parents, or merge states."
        )
    return min(MEMBERS_WITH_GAPS if dataset.has_gaps else MEMBERS, affordable)


def _virtual_counts(dataset: Dataset, sample: GraphSample, graphs: Array, settings: Settings) -> dict[Family, Floats]:
    """Give the rows that any prior networks add to each family."""
    if settings.knowledge is None or not settings.has_prior_network:
        return {}
    from arcwise.learning.parameters.prior_counts import prior_counts

    names, virtual = dataset.names, dict[Family, Floats]()
    for graph in graphs:
        families = [sample.families[place] for place in graph]
        if not virtual.keys() >= set(families):
            dag = DAG(names, [(names[parent], names[child]) for child, parents in families for parent in parents])
            counts = prior_counts(dag, dataset, settings.knowledge, 0.0)
            virtual |= {family: counts[names[family[0]]].ravel() for family in families}
    return virtual


def _sums(dataset: Dataset, family: Family) -> Floats:
    child, parents = family
    if dataset.sizes[child]:
        return family_counts(dataset, child, parents).ravel()
    counts, means, products = family_moments(dataset.variables[child], [dataset.variables[p] for p in parents], dataset)
    return np.column_stack([counts, means, products.reshape(len(counts), -1)]).ravel()


def _node(variables: Sequence[Variable], family: Family, sums: Floats, ess: float | None) -> Node:
    child, parents = variables[family[0]], [variables[parent] for parent in family[1]]
    if not child.continuous:
        counts = sums + (1.0 if ess is None else ess / sums.size)
        return node_from_counts(child, parents, counts.reshape([len(each.states) for each in (*parents, child)]))
    width = 1 + sum(parent.continuous for parent in parents)
    counts, means, products = np.split(sums.reshape(-1, 1 + width + width * width), [1, 1 + width], axis=1)
    return node_from_moments(child, parents, Moments(counts[:, 0], means, products.reshape(-1, width, width)))


def _roughly_filled(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Fill each gap from another row of its column."""
    codes, numbers = dataset.codes.copy(), {number: values.copy() for number, values in dataset.numbers.items()}
    for number, column in enumerate(codes):
        empty = column == GAP
        donors = rng.choice(np.flatnonzero(~empty | empty.all()), empty.sum())
        column[empty] = np.maximum(column[donors], 0)
        if number in numbers:
            numbers[number][empty] = numbers[number][donors]
    return dataset.replace(codes=codes, numbers=numbers)
