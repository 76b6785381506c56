"""How often each structural claim holds among an ensemble's graphs. Each is worked out when first asked for."""

from collections import Counter
from functools import cached_property

import numpy as np

from arcwise.model.arc_lists import ancestor_shares, undecided_arcs, with_ties_broken
from arcwise.model.dag import DAG
from arcwise.model.ensemble import ArcLists, Ensemble
from arcwise.runtime.arrays import Array, Bools, Floats

_UNTIED_GRAPHS = 2_000


class GraphFeatures:
    """Matrices are indexed [child, parent]. A ranking gives pairs of a value and its share, commonest first."""

    def __init__(self, ensemble: Ensemble) -> None:
        self.ensemble, self._lists = ensemble, ensemble.lists
        self._graphs, self._count = ensemble.sample.graphs.shape

    @cached_property
    def undecided(self) -> Bools:
        """For each arc of the ensemble's lists."""
        return undecided_arcs(self._lists, self.ensemble.settled)

    @cached_property
    def compelled(self) -> Floats:
        """Each arc's probability times the share of its sightings that are compelled, so that it is never more."""
        cells = self._lists.children.astype(np.int64) * self._count + self._lists.parents
        seen, fixed = (np.bincount(some, minlength=self._count**2) for some in (cells, cells[~self.undecided]))
        arcs = self.ensemble.arcs
        if self._is_bootstrap:
            return np.minimum(fixed.reshape(arcs.shape) / self._graphs, arcs)
        return np.where(self.ensemble.settled, arcs, arcs * (fixed / np.maximum(seen, 1)).reshape(arcs.shape))

    @cached_property
    def ancestors(self) -> Floats:
        shares = ancestor_shares(self._untied, self._count)
        return shares if self._is_bootstrap else np.maximum(shares, self.ensemble.arcs)

    def blanket(self, target: int) -> Floats:
        """Give each variable's chance of being a neighbour of the target, or failing that, a spouse."""
        adjacent, members = self._blankets(target)
        apart = self._graphs - adjacent.sum(axis=0)
        linked = self.ensemble.adjacencies[target]
        shares: Floats = linked + (1 - linked) * (members & ~adjacent).sum(axis=0) / np.maximum(apart, 1)
        return shares

    def blanket_sets(self, target: int, most: int) -> list[tuple[list[str], float]]:
        members, names = self._blankets(target)[1], self.ensemble.names
        ranking = _ranked([row.tobytes() for row in members], most)
        return [([names[at] for at in np.flatnonzero(members[graph])], share) for graph, share in ranking]

    def blanket_graphs(self, target: int, most: int) -> list[tuple[DAG, float]]:
        """Rank the sets of arcs into the target and its children, which are all that predicting it involves."""
        lists, names = self._untied, self.ensemble.names
        inside = self._around(lists, target)
        starts = np.append(0, inside.cumsum())[lists.starts]
        cells = lists.parents[inside].astype(np.int64) * self._count + lists.children[inside]
        parts = [np.sort(part) for part in np.split(cells, starts[1:-1])]
        found = []
        for graph, share in _ranked([part.tobytes() for part in parts], most):
            arcs = [(names[cell // self._count], names[cell % self._count]) for cell in parts[graph].tolist()]
            found.append((DAG(sorted({names[target]}.union(*arcs)), arcs), share))
        return found

    def classes(self, most: int) -> list[tuple[DAG, float]]:
        """Rank the equivalence classes, each given by one of its graphs."""
        lists = self._lists
        turned = self.undecided & (lists.parents > lists.children)
        tails, heads = np.where(turned, lists.children, lists.parents), np.where(turned, lists.parents, lists.children)
        cells = 2 * (tails.astype(np.int64) * self._count + heads) + self.undecided
        keys = [np.sort(part).tobytes() for part in np.split(cells, lists.starts[1:-1])]
        return [(self.graph(graph), share) for graph, share in _ranked(keys, most)]

    def graph(self, number: int) -> DAG:
        arcs, flags = self.ensemble.named_arcs(number), self.undecided[self._lists.of(number)]
        return DAG(self.ensemble.column_order, arcs, undecided=[arcs[at] for at in np.flatnonzero(flags)])

    @property
    def _is_bootstrap(self) -> bool:
        return bool(self.ensemble.provenance["method"] == "bootstrap")

    @cached_property
    def _untied(self) -> ArcLists:
        """A learner picks one of several equivalent graphs at will; a posterior already shares itself among them."""
        if not self._is_bootstrap:
            return self._lists
        copies = max(_UNTIED_GRAPHS // self._graphs, 1)
        return with_ties_broken(self._lists, self.undecided, self._count, copies, self.ensemble.provenance["seed"])

    def _around(self, lists: ArcLists, target: int) -> Bools:
        """Mark the arcs into the target and into its children."""
        owners, outgoing = lists.owners(), lists.parents == target
        heads = np.zeros((len(lists.starts) - 1, self._count), np.bool_)
        heads[:, target] = heads[owners[outgoing], lists.children[outgoing]] = True
        inside: Bools = heads[owners, lists.children]
        return inside

    def _blankets(self, target: int) -> tuple[Bools, Bools]:
        """Give, for each graph, the target's neighbours and its whole blanket."""
        lists = self._lists

        def ends(chosen: Array) -> Bools:
            marked, owners = np.zeros((self._graphs, self._count), np.bool_), lists.owners()[chosen]
            marked[owners, lists.parents[chosen]] = marked[owners, lists.children[chosen]] = True
            marked[:, target] = False
            return marked

        return ends((lists.parents == target) | (lists.children == target)), ends(self._around(lists, target))


def _ranked(keys: list[bytes], most: int) -> list[tuple[int, float]]:
    """Give the first place and the share of each of the commonest keys."""
    return [(keys.index(key), times / len(keys)) for key, times in Counter(keys).most_common(most)]
