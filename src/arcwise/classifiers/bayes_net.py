"""A classifier that learns a whole Bayesian network, in which the class is one variable among the others."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.bayes_text import aligned
from arcwise.classifiers.cutting import choose_cuts, state_codes
from arcwise.classifiers.features import Features
from arcwise.inference.rows import RowEngine
from arcwise.learning.parameters.em import expected_tables
from arcwise.learning.parameters.estimate import check_table_sizes, node_from_counts, uniform_priors
from arcwise.learning.structure.methods import find_structure
from arcwise.learning.structure.settings import SearchOptions, Settings
from arcwise.learning.structure.structural_em import structural_em
from arcwise.model.dag import DAG
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network
from arcwise.model.spelling import label_of
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.errors import DataError, OptionError, check_number, unknown_name
from arcwise.stats.family_tables import family_counts
from arcwise.stats.intervals import cut_after, distinct_values


class BayesNet(TableClassifier):
    """Learns a graph as `arcwise.learn` does, and predicts by exact inference, summing over a row's gaps.

    Args:
        method: The structure learner.
        scoring: Its score. The name `score` is taken by scikit-learn's method.
        knowledge: Arcs to require or forbid, tiers, and a limit on parents.
        search: Further options of the learner; see `SearchOptions`.
        ess: The weight, in rows, of the prior of each table, and of bdeu and bds.
        discretise: How numbers are cut: "mdl" or "quantile".
        bins: The number of intervals, for "quantile".
        target: The class's name in the network and in `knowledge`. By default that of `y`, or else "class".
    """

    def __init__(
        self,
        *,
        method: str = "auto",
        scoring: str = "auto",
        knowledge: Knowledge | None = None,
        search: Mapping[str, Any] | None = None,
        ess: float = 1.0,
        discretise: str = "mdl",
        bins: int | None = None,
        target: str | None = None,
        seed: int = 0,
    ) -> None:
        self.method, self.scoring, self.knowledge, self.search = method, scoring, knowledge, search
        self.ess, self.discretise, self.bins, self.target, self.seed = ess, discretise, bins, target, seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from rows and their classes, noting the name of `y` if it has one."""
        name = getattr(y, "name", None)
        self.target_ = self.target or (name if isinstance(name, str) and name else "class")
        return super().fit(X, y, sample_weight)

    def __getstate__(self) -> dict[str, Any]:
        """Keep knowledge as plain values, which a saved model may hold."""
        state = dict(super().__getstate__())
        if isinstance(self.knowledge, Knowledge):
            state["knowledge"] = {part.name: getattr(self.knowledge, part.name) for part in fields(Knowledge)}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if isinstance(self.knowledge, dict):
            self.knowledge = Knowledge(**self.knowledge)

    @property
    def network_(self) -> Network:
        """The fitted network over the columns and the class, to question, draw or save like any other."""
        if len(self.classes_) == 1:
            raise DataError(f'No network was learned, because every row has the class "{self.classes_[0]}".')
        variables = self._variables()
        nodes = [
            node_from_counts(variables[name], [variables[parent] for parent in parents], counts)
            for name, (parents, counts) in self.families_.items()
        ]
        return Network(nodes, undecided=self.undecided_, provenance={"ess": float(self.ess)})

    def _fit(self, features: Features, classes: Ints, weights: Floats) -> None:
        settings = self._settings()
        if self.target in features.names:
            raise OptionError(f'target names the class, so it cannot be "{self.target}", which is another column.')
        while self.target_ in features.names:
            self.target_ += "_"
        self.cuts_ = choose_cuts(features, classes, weights, self.discretise, self.bins)
        for column in np.flatnonzero((self.cuts_ < np.inf).any(axis=1)):
            # The cuts become the names of states, so each moves to the roundest number that parts the same rows.
            distinct, points = distinct_values(features.values[:, column], None)[0], self.cuts_[column]
            places = np.searchsorted(distinct, points[points < np.inf], "right") - 1
            points[: len(places)] = [cut_after(distinct, place) for place in places]
        dataset = replace(self._dataset(features, classes), weights=None if (weights == 1).all() else weights)
        dag = (structural_em if dataset.has_gaps else find_structure)(dataset, settings)
        counts = self._counts(dag, dataset)
        self.families_ = {name: (list(dag.parents(name)), counts[name]) for name in dag.nodes}
        self.undecided_ = sorted(dag.undecided)

    def _settings(self) -> Settings:
        check_number("ess", self.ess, above=True)
        if not isinstance(self.search, Mapping | None):
            raise OptionError(f'search maps options to values, as in {{"restarts": 5}}, not {self.search!r}.')
        search = dict(self.search or {})
        for option in search.keys() - SearchOptions.__annotations__.keys():
            raise OptionError(str(unknown_name(option, list(SearchOptions.__annotations__), "search option")))
        settings = Settings(
            method=self.method, score=self.scoring, knowledge=self.knowledge, ess=self.ess, seed=self.seed, **search
        )
        settings.check_together()
        return settings

    def _counts(self, dag: DAG, dataset: Dataset) -> dict[str, Floats]:
        check_table_sizes(dag, dataset)
        priors, number = uniform_priors(dag, dataset, self.ess), dataset.number_of
        if dataset.has_gaps:
            return expected_tables(dag, dataset, priors, seed=self.seed).counts
        return {
            name: prior + family_counts(dataset, number[name], [number[parent] for parent in dag.parents(name)])
            for name, prior in priors.items()
        }

    def _variables(self) -> dict[str, Variable]:
        features = self.features_
        variables = {
            name: Variable(name, states)
            if states
            else Variable.from_cuts(name, cuts[cuts < np.inf], dated=name in features.dates)
            for name, states, cuts in zip(features.names, features.states, self.cuts_, strict=True)
        }
        return variables | {self.target_: Variable(self.target_, tuple(map(label_of, self.classes_.tolist())))}

    def _dataset(self, features: Features, classes: Ints) -> Dataset:
        variables = self._variables()
        given = tuple(variables)
        order = sorted(range(len(given)), key=given.__getitem__)
        codes = np.vstack([state_codes(features, self.cuts_), classes.astype(np.int16)])[order]
        domains = tuple(variables[given[at]] for at in order)
        sizes = np.array([len(variable.states) for variable in domains])
        return Dataset(tuple(variable.name for variable in domains), domains, sizes, codes, given)

    def _probabilities(self, features: Features) -> Floats:
        return RowEngine(self.network_).predict(self._dataset(features, np.full(len(features), GAP)), self.target_)

    def _describe(self) -> str:
        parents = {name: some for name, (some, _) in self.families_.items()}
        near = {member for name, some in parents.items() if self.target_ in (name, *some) for member in (name, *some)}
        rows = [["Variable", "Parents", "In the class's Markov blanket"]]
        for name, some in parents.items():
            role = "(the class)" if name == self.target_ else "yes" if name in near else "no"
            rows.append([name, ", ".join(some) or "-", role])
        arcs = sum(map(len, parents.values()))
        return "\n".join([f"Bayesian network: {len(parents)} variables and {arcs} arcs.", "", *aligned(rows)])
