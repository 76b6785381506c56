"""One repeat of a study: draw a sample, let every learner at it, and measure the graphs."""

import dataclasses
import threading
import time

import numpy as np

from arcwise.inference.sampling import draw_rows
from arcwise.learning.parameters.estimate import estimate_nodes
from arcwise.learning.structure.methods import find_structure
from arcwise.learning.structure.settings import Settings
from arcwise.model.comparison import compare_graphs
from arcwise.model.dag import DAG
from arcwise.model.dataset import Dataset
from arcwise.model.equivalence import equivalence_class
from arcwise.model.network import Network
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Codes, Floats, Ints
from arcwise.runtime.errors import ArcwiseError
from arcwise.runtime.seeds import stream_key
from arcwise.stats.held_out import held_out_log_likelihoods
from arcwise.stats.scorer import make_scorer

MEASURES = ("shd", "f1", "bde", "loglik", "seconds")

_WARM_UP_ROWS, _WARM_UP_VARIABLES = 200, 6

Family = tuple[int, tuple[int, ...]]
"""A child and its parents, by the true network's numbers."""


class Trials:
    """A true network, with what all its repeats share. Repeats may run on several threads at once."""

    def __init__(self, net: Network, learners: list[Settings], fresh_rows: int, ess: float, seed: int) -> None:
        self._net, self._learners, self._ess, self._seed = net, learners, ess, seed
        self._fresh = _draw(net, fresh_rows, stream_key(seed, "fresh rows"))
        self._fresh_scores: dict[Family, float] = {}
        self._scoring = threading.Lock()
        count = len(net.nodes)
        # A network of both kinds has no marginal likelihood here.
        name = {0: "bdeu", count: "bge"}.get(len(self._fresh.numbers))
        self._scorer = None if name is None else make_scorer(self._fresh, name, ess=ess)
        # This finds a learner that does not suit the network before the long work, and keeps compiling off the clock.
        few = np.argsort(self._fresh.sizes)[np.linspace(0, count - 1, min(count, _WARM_UP_VARIABLES)).astype(int)]
        small = _renumbered(_draw(net, _WARM_UP_ROWS, seed), few)
        for settings in learners:
            _learn(small, settings)

    def run(self, rows: int, repeat: int) -> Floats:
        """Give (learners, measures) for one sample, which depends on the seed, its size and its number alone."""
        key = stream_key(self._seed, "study", rows, repeat)
        sample = _draw(self._net, rows, key)
        # Searches break ties by name, and a network's own names may favour the truth.
        order = np.random.default_rng(key).permutation(len(sample.names))
        disguised = _renumbered(sample, order)
        found, seconds = [], []
        for settings in self._learners:
            seeded = dataclasses.replace(settings, seed=key)
            start = time.thread_time()
            found.append(_learn(disguised, seeded))
            seconds.append(time.thread_time() - start)
        graphs = {dag.arcs: dag for dag in found}
        aliases = [disguised.names[place] for place in order.argsort().tolist()]
        measured = dict(zip(graphs, self._measure(list(graphs.values()), aliases, sample), strict=True))
        return np.array([(*measured[dag.arcs], taken) for dag, taken in zip(found, seconds, strict=True)])

    def _measure(self, dags: list[DAG], aliases: list[str], sample: Dataset) -> list[tuple[float, ...]]:
        """Measure graphs in which the sample's variables go by `aliases`. A family that they share is measured once."""
        number = {alias: position for position, alias in enumerate(aliases)}
        graphs = [[tuple(sorted([number[each] for each in dag.parents(alias)])) for alias in aliases] for dag in dags]
        places: dict[Family, int] = {}
        members = np.array([[places.setdefault(each, len(places)) for each in enumerate(graph)] for graph in graphs])
        scores = self._scores_on_fresh_rows(list(places))[members].sum(axis=1)
        if sample.numbers:
            fits = np.array([self._predict(graph, sample) for graph in graphs])
        else:
            fits = held_out_log_likelihoods(sample, self._fresh, _packed(list(places)), self._ess)[members].sum(axis=1)
        alias_of = dict(zip(sample.names, aliases, strict=True))
        truth = equivalence_class(DAG(aliases, [(alias_of[a], alias_of[b]) for a, b in self._net.dag.arcs]))
        comparisons = [compare_graphs(dag, truth) for dag in dags]
        return [(each.shd, each.f1, score, fit) for each, score, fit in zip(comparisons, scores, fits, strict=True)]

    def _scores_on_fresh_rows(self, families: list[Family]) -> Floats:
        if self._scorer is None:
            return np.full(len(families), np.nan)
        with self._scoring:
            if new := [family for family in families if family not in self._fresh_scores]:
                count, packed = len(self._fresh.names), _packed(new)
                scores = np.empty((len(new), count))
                self._scorer.fill(packed, np.zeros((count, count), np.bool_), scores)
                self._fresh_scores.update(zip(new, scores[np.arange(len(new)), packed[:, 0]].tolist(), strict=True))
        return np.array([self._fresh_scores[family] for family in families])

    def _predict(self, graph: list[tuple[int, ...]], sample: Dataset) -> float:
        """Give the fresh rows' log-likelihood under a graph with continuous variables."""
        from arcwise.inference.rows import RowEngine

        names = sample.names
        dag = DAG(names, [(names[parent], name) for name, some in zip(names, graph, strict=True) for parent in some])
        return float(RowEngine(Network(estimate_nodes(dag, sample, self._ess))).row_log_likelihoods(self._fresh).sum())


def _learn(disguised: Dataset, settings: Settings) -> DAG:
    try:
        return find_structure(disguised, settings)
    except ArcwiseError as error:
        message = str(error)
        for alias in disguised.names:
            message = message.replace(alias, alias.partition(" ")[2])
        raise type(error)(f'The method "{settings.method}" failed. {message}') from None


def _draw(net: Network, rows: int, seed: int) -> Dataset:
    drawn, names = draw_rows(net, rows, seed), tuple(sorted(net.dag.nodes))
    variables = tuple(map(net.variable, names))
    codes, numbers = np.zeros((len(names), rows), np.int16), {}
    for number, variable in enumerate(variables):
        if variable.continuous:
            numbers[number] = drawn[variable.name]
        else:
            codes[number] = drawn[variable.name]
    return Dataset(names, variables, np.array([len(each.states) for each in variables]), codes, names, numbers)


def _renumbered(dataset: Dataset, order: Ints) -> Dataset:
    """Give the variables that `order` lists. Each name gets its new number in front, so that they sort so."""
    old = order.tolist()
    names = tuple(f"{new:05} {dataset.names[number]}" for new, number in enumerate(old))
    domains = tuple(Variable(name, dataset.variables[number].states) for name, number in zip(names, old, strict=True))
    numbers = {new: dataset.numbers[number] for new, number in enumerate(old) if number in dataset.numbers}
    return Dataset(names, domains, dataset.sizes[order], dataset.codes[order], names, numbers)


def _packed(families: list[Family]) -> Codes:
    """Lay families out as scorers take them."""
    width = max(len(parents) for _, parents in families)
    padding = [(0,) * (width - count) for count in range(width + 1)]
    return np.array([(child, len(some), *some, *padding[len(some)]) for child, some in families], np.int16)
