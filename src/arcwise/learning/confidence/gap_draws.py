"""Redraws a table's empty cells given a graph, as one step of a Markov chain (data augmentation)."""

import numpy as np

from arcwise.inference.rows import RowEngine
from arcwise.learning.parameters.estimate import node_from_counts
from arcwise.learning.structure.settings import Settings
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.network import Network
from arcwise.runtime.errors import OptionError
from arcwise.stats.family_tables import family_counts


class GapDraws:
    """Draws the tables from their posterior given the filled rows, and then the gaps given the tables."""

    def __init__(self, dataset: Dataset, settings: Settings, seed: int) -> None:
        if dataset.numbers or dataset.weights is not None or settings.score not in ("auto", "bdeu", "k2"):
            raise OptionError(
                "To sample empty cells, mcmc needs discrete variables, unweighted rows, and the score auto, bdeu "
                'or k2. Otherwise use method="bootstrap".'
            )
        self._dataset, self._settings, self._rng = dataset, settings, np.random.default_rng(seed)
        codes = dataset.codes.copy()
        for column in codes:
            seen, empty = column[column != GAP], column == GAP
            column[empty] = self._rng.choice(seen, empty.sum()) if len(seen) else 0
        self.filled = dataset.replace(codes=codes)

    def redraw(self, parents: list[list[int]]) -> Dataset:
        variables, nodes = self._dataset.variables, []
        for child, some in enumerate(parents):
            counts = family_counts(self.filled, child, some)
            counts += 1.0 if self._settings.score == "k2" else self._settings.ess / counts.size
            # A gamma variate of tiny shape underflows, so it is drawn as a logarithm.
            logs = np.log(self._rng.gamma(counts + 1)) - self._rng.standard_exponential(counts.shape) / counts
            table = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), -200))
            nodes.append(node_from_counts(variables[child], [variables[parent] for parent in some], table))
        self.filled = RowEngine(Network(nodes)).complete(self._dataset, 1, int(self._rng.integers(2**62)))
        return self.filled
