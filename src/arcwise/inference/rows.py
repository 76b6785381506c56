"""Applies a network to whole tables, in which each row may have gaps of its own."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arcwise.inference.factors import flatten
from arcwise.inference.row_solver import RowSolver, spell_rows
from arcwise.model.dataset import Dataset
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ModelError, check_number
from arcwise.runtime.notices import notify
from arcwise.stats.matching import encode_for
from arcwise.stats.row_reading import as_rows

if TYPE_CHECKING:
    from arcwise.inference.mixed_rows import MixedRows


class RowEngine:
    """Build it once and use it from any number of threads. Datasets come from `encode_for(engine.variables, ...)`."""

    def __init__(self, net: Network) -> None:
        if not isinstance(net, Network):
            raise ModelError(f"A Network is needed here, not {type(net).__name__}; `fit` makes one from a DAG.")
        self._net = net
        self.variables = tuple(node.variable for node in net.nodes)
        self.hidden: tuple[str, ...] = tuple(net.provenance.get("hidden", ()))
        """The variables for which no column is expected."""
        self._engine: RowSolver | MixedRows
        if net.discrete:
            nodes = [node for node in map(net.node, net.dag.order) if isinstance(node, DiscreteNode)]
            self._engine = RowSolver(flatten(nodes), net.dag.order)
        else:
            from arcwise.inference import mixed_rows

            self._engine = mixed_rows.MixedRows(net)

    def predict_proba(self, rows: Any, target: str) -> pd.DataFrame:
        """Give the target's posterior in each row: a column for each state, and the index of `rows`.

        An empty cell is unobserved, and the target's own column is not looked at. A row that the network
        finds impossible gets NaN, with a notice. A continuous target gets its mean and standard deviation.
        """
        variable, table = self._net.variable(target), as_rows(rows)
        dataset = encode_for(self.variables, table, ignore=[variable.name], optional=self.hidden)
        found = self.predict(dataset, variable.name)
        return pd.DataFrame(found, index=table.frame.index, columns=list(variable.states or ("mean", "sd")), copy=False)

    def log_likelihood(self, rows: Any) -> "pd.Series[float]":
        """Give the natural logarithm of the probability of each row's filled cells; minus infinity if it is 0."""
        table = as_rows(rows)
        dataset = encode_for(self.variables, table, optional=self.hidden)
        return pd.Series(self.row_log_likelihoods(dataset), index=table.frame.index, name="log_likelihood")

    def predict(self, dataset: Dataset, target: str) -> Floats:
        """`predict_proba` for encoded rows."""
        name = self._net.variable(target).name
        if isinstance(self._engine, RowSolver):
            found = self._engine.posteriors(dataset, self._engine.names.index(name))
        else:
            found = self._engine.predict(dataset, name)
        if len(impossible := np.flatnonzero(np.isnan(found[:, 0]))):
            notify(f"No prediction for {spell_rows(impossible)}: the network gives the evidence a probability of 0.")
        return found

    def row_log_likelihoods(self, dataset: Dataset) -> Floats:
        """`log_likelihood` for encoded rows."""
        return self._engine.log_likelihood(dataset)

    def complete(self, dataset: Dataset, copies: int = 1, seed: int = 0, *, exact: bool = True) -> Dataset:
        """Stack copies of the rows with their gaps drawn from the posterior; see `RowSolver.complete`."""
        check_number("copies", copies, least=1, whole=True)
        if isinstance(self._engine, RowSolver):
            return self._engine.complete(dataset, copies, seed, exact=exact)
        return self._engine.complete(dataset, copies, seed)

    def most_probable(self, dataset: Dataset) -> Dataset:
        """Fill each row's gaps with their most probable joint values."""
        return self._engine.most_probable(dataset)
