"""The BDe score: a marginal likelihood whose imaginary counts come from prior networks.

To score all of a family's extensions at once, it needs the prior's joint distribution of the family with each
other variable. One propagation gives that for one cell of the family. A cell in which some member has its last
state follows by subtraction from a smaller family, so a family of binary variables costs a single propagation.
"""

import functools
import math

import numpy as np

from arcwise.inference.exact import Solver
from arcwise.inference.factors import flatten, open_question
from arcwise.learning.parameters.prior_counts import covering, row_evidence, trusted_networks, with_prior_states
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Array, Bools, Floats
from arcwise.runtime.errors import TooLargeError
from arcwise.runtime.kernel import kernel
from arcwise.stats.counting import PackedRows, Tally, count_family, new_tally, pack_rows

MAX_CELLS = 2**12
"""Cells of a table that a search with a prior network may try."""

_KEPT_CELLS = 2**23


class PriorJoints:
    """A prior network's joint distributions, for a table's numbered variables. Threads may share it."""

    def __init__(self, network: Network, variables: tuple[Variable, ...]) -> None:
        whole = covering(network, variables)
        nodes = [node for node in map(whole.node, whole.dag.order) if isinstance(node, DiscreteNode)]
        self._solver = Solver(flatten(nodes), whole.dag.order, plain=True)
        self._places = np.array([whole.dag.order.index(each.name) for each in variables])
        starts = self._solver.factors.state_starts.tolist()
        self._columns = np.concatenate([*(np.arange(starts[at], starts[at + 1]) for at in self._places), starts[-1:]])
        self._known: dict[tuple[int, ...], Floats] = {}
        self._cells = 0

    def extended(self, members: tuple[int, ...]) -> Floats:
        """Give an axis for each member, in rising order, and a last one over the states of all the variables.

        That last axis ends with the probability of the cell alone. The members' own stretches of it mean nothing.
        """
        table = self._known.get(members)
        if table is None:
            table = self._propagated(members)
            for axis in range(len(members)):
                along = np.moveaxis(table, axis, 0)
                along[-1] = self.extended(members[:axis] + members[axis + 1 :]) - along[:-1].sum(axis=0)
            if self._cells > _KEPT_CELLS:
                self._known, self._cells = {}, 0
            self._known[members] = table
            self._cells += table.size
        return table

    def _propagated(self, members: tuple[int, ...]) -> Floats:
        factors, places = self._solver.factors, self._places[list(members)]
        question, marginals = open_question(len(factors.sizes)), np.zeros(factors.state_starts[-1] + 1)
        question.wanted[places], marginals[-1] = False, 1.0
        table = np.zeros((*factors.sizes[places], len(self._columns)))
        for cell in np.ndindex(*(factors.sizes[places] - 1)):
            question.observed[places] = cell
            if probability := math.exp(self._solver.solve(question, marginals)):
                table[cell] = probability * marginals[self._columns]
        return table


# Replicates and chains score other rows under the same prior.
_shared_joints = functools.lru_cache(maxsize=2)(PriorJoints)


class BDeScorer:
    """The scorer of discrete rows without gaps; see `arcwise.stats.families.Scorer`."""

    max_cells, work, threads = MAX_CELLS, 1_000_000, 1

    def __init__(self, dataset: Dataset, knowledge: Knowledge, ess: float) -> None:
        dataset = with_prior_states(dataset, knowledge)
        self._priors = [(_shared_joints(net, dataset.variables), rows) for net, rows in trusted_networks(knowledge)]
        self._ess, self._copies, self._names = ess, dataset.copies, dataset.names
        self._packed, self._sizes = pack_rows(dataset), dataset.sizes
        self._tally = new_tally(self._packed, 1)
        self._starts = self._sizes.cumsum() - self._sizes
        self._bits = np.repeat(self._packed.first_bit - self._starts, self._sizes) + np.arange(self._sizes.sum())
        self._shares = np.append(1 / np.repeat(self._sizes, self._sizes), 1.0)

    def fill(self, families: Array, candidates: Bools, scores: Floats) -> None:
        for family, out in zip(families, scores, strict=True):
            child, parents = int(family[0]), family[2 : 2 + family[1]]
            # As in the tally, the child runs fastest and then the first parent.
            members = [*parents[::-1].tolist(), child]
            shape = self._sizes[members].tolist()
            cells, states = math.prod(shape), shape[-1]
            if cells > 4 * MAX_CELLS:
                raise TooLargeError(
                    f'The table of "{self._names[child]}" has {cells:,} cells, too many to score with a prior '
                    "network. Give it fewer parents."
                )
            counts, sums, seen = self._counted(child, parents, cells)
            imaginary = self._imaginary(members, cells)
            by_state = row_evidence(sums, imaginary.reshape(-1, states, len(self._shares))[seen, :, :-1], 1).sum(axis=0)
            wanted = candidates[child] & (cells * self._sizes <= self.max_cells)
            out[:] = np.where(wanted, np.add.reduceat(by_state, self._starts), -np.inf)
            counts, own = counts.reshape(shape), imaginary[..., -1]
            out[child] = row_evidence(counts, own).sum()
            for axis, parent in enumerate(members[:-1]):
                out[parent] = row_evidence(counts.sum(axis), own.sum(axis)).sum()

    def ceiling(self, child: int, combinations: Floats) -> Floats:
        """A marginal likelihood of discrete rows is at most 1."""
        return np.zeros(len(combinations))

    def _counted(self, child: int, parents: Array, cells: int) -> tuple[Floats, Floats, Bools]:
        """Give the family's counts, its extensions' for the parent combinations that occur, and which those are."""
        if cells >= len(self._tally.counts):
            self._tally = new_tally(self._packed, 2 * cells)
        tally = self._tally
        _count(self._packed, tally, child, parents, cells)
        slots = tally.slot[:cells].reshape(-1, self._sizes[child])
        seen = slots.max(axis=1) >= 0
        slots = slots[seen, :, None]
        sums = np.where(slots >= 0, tally.sums[slots, self._bits], 0)
        return tally.counts[:cells] / self._copies, sums / self._copies, seen

    def _imaginary(self, members: list[int], cells: int) -> Floats:
        rising = sorted(members)
        table = sum(rows * joints.extended(tuple(rising)) for joints, rows in self._priors)
        return np.transpose(table + self._ess / cells * self._shares, [*map(rising.index, members), len(members)])


@kernel
def _count(packed: PackedRows, tally: Tally, child: int, parents: Array, cells: int) -> None:
    count_family(packed, tally, child, parents, cells)
