"""Everything that is kept of a table once its plausible graphs have been found. It holds no rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from arcwise.model.graph_sample import GraphSample
from arcwise.model.knowledge import Constraints
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Array, Bools, Floats, Ints


class Tallies(NamedTuple):
    """What the rows say about each family of some of the graphs, the members, which answer queries."""

    members: Ints
    """(members,): each one's place among the graphs."""
    places: Array
    """(members, variables): each family's place in `sums`. With gaps, every member has its own."""
    sums: tuple[Floats, ...]
    """Flat. For a discrete child its counts, and for a continuous one the `moments` of its node."""


class ArcLists(NamedTuple):
    """The arcs of many graphs, end to end, each graph's in order of child."""

    starts: Ints
    """(graphs + 1,)"""
    parents: Array
    children: Array

    def of(self, graph: int) -> slice:
        return slice(self.starts[graph], self.starts[graph + 1])

    def owners(self) -> Array:
        """Give each arc's graph."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), np.diff(self.starts))


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Variables are numbered in order of name, and matrices are indexed [child, parent].

    `constraints` and `settled` mean something only for the pairs that may be linked.
    """

    variables: tuple[Variable, ...]
    column_order: tuple[str, ...]
    sample: GraphSample
    constraints: Constraints
    settled: Bools
    """Whether knowledge, a given order or an experiment tells an arc from its reverse."""
    provenance: Mapping[str, Any]
    count_families: Callable[[], Tallies]
    """Called when a query or a file first needs the tallies."""

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def tallies(self) -> Tallies:
        return self.count_families()

    @property
    def arcs(self) -> Floats:
        assert self.sample.arcs is not None
        return self.sample.arcs

    @cached_property
    def adjacencies(self) -> Floats:
        return np.minimum(self.arcs + self.arcs.T, 1.0)

    @cached_property
    def lists(self) -> ArcLists:
        families, graphs = self.sample.families, self.sample.graphs
        sizes = np.array([len(parents) for _, parents in families])
        padded = np.full((len(families), sizes.max()), -1, np.int16)
        padded[np.arange(sizes.max()) < sizes[:, None]] = [parent for _, parents in families for parent in parents]
        counts, parents = sizes[graphs], padded[graphs]
        children = np.repeat(np.tile(np.arange(graphs.shape[1], dtype=np.int16), len(graphs)), counts.ravel())
        return ArcLists(np.append(0, counts.sum(axis=1).cumsum()), parents[parents >= 0], children)

    def named_arcs(self, graph: int) -> list[tuple[str, str]]:
        families = (self.sample.families[place] for place in self.sample.graphs[graph].tolist())
        return [(self.names[parent], self.names[child]) for child, parents in families for parent in parents]
