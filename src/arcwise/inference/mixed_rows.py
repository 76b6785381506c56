"""Exact answers for every row of a table, in a network with continuous variables."""

from typing import NamedTuple

import numpy as np

from arcwise.inference.mixed_passes import BEST, DRAWS, EXPECTATIONS, Results, Rows
from arcwise.inference.mixed_solver import MixedSolver, Request
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.network import Network
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ImpossibleEvidenceError
from arcwise.runtime.seeds import stream_key


class Expectations(NamedTuple):
    """Expected statistics of each node, from the rows in which it or something below it is observed."""

    log_likelihood: float
    counts: dict[str, Floats]
    """Shaped as each discrete node's table."""
    sums: dict[str, Floats]
    """(combinations, side, side): products of 1, the continuous parents and the variable, less their centres."""


class MixedRows:
    """Takes datasets that are encoded to the network's variables. A variable that one lacks is unobserved."""

    def __init__(self, net: Network) -> None:
        self._solver = MixedSolver(net)

    def predict(self, dataset: Dataset, target: str) -> Floats:
        """Give (rows, states) probabilities, or (rows, 2) means and deviations. An impossible row gets NaN.

        The target's own column is not used.
        """
        rows = self._rows(dataset)
        if target in self._solver.continuous_number:
            rows.values[self._solver.continuous_number[target]] = np.nan
        else:
            rows.states[self._solver.discrete_number[target]] = GAP
        results = self._solver.solve(rows, Request(wanted=[target]), "Predicting").results
        answer: Floats = np.hstack([results.probabilities, results.means, np.sqrt(results.spreads[:, :, 0])])
        answer[results.log_likelihoods == -np.inf] = np.nan
        return answer

    def log_likelihood(self, dataset: Dataset) -> Floats:
        """Give the log-density of what each row shows."""
        return self._solver.solve(self._rows(dataset), Request(), "Scoring rows").results.log_likelihoods

    def complete(self, dataset: Dataset, copies: int, seed: int) -> Dataset:
        """Stack `copies` of the whole table, each with its gaps drawn afresh from their joint posterior."""
        request = Request(DRAWS, copies=copies, key=stream_key(seed, "complete"))
        return self._filled(dataset, request)

    def most_probable(self, dataset: Dataset) -> Dataset:
        """Give discrete gaps their best joint states, and continuous gaps their means given those."""
        return self._filled(dataset, Request(BEST, list(self._solver.discrete_number)))

    def expectations(self, dataset: Dataset, centres: dict[str, float]) -> Expectations:
        """Take the E-step. `centres` holds a typical value of each continuous variable."""
        solver, rows = self._solver, self._rows(dataset)
        request = Request(EXPECTATIONS, centres=np.array([centres[name] for name in solver.continuous_number]))
        results, counts, flat = solver.solve(rows, request)
        _check_possible(results)
        sums = {}
        for node, part in zip(solver.continuous, flat, strict=True):
            side = len(node.continuous_parents) + 2
            lower = part.reshape(-1, side, side)
            sums[node.name] = lower + np.tril(lower, -1).transpose(0, 2, 1)
        tables = {
            node.name: table.reshape(node.probabilities.shape)
            for node, table in zip(solver.discrete, counts, strict=True)
        }
        return Expectations(float((results.log_likelihoods * rows.weights).sum()), tables, sums)

    def _filled(self, dataset: Dataset, request: Request) -> Dataset:
        solver = self._solver
        results = solver.solve(self._rows(dataset), request, "Filling gaps").results
        _check_possible(results)
        codes, numbers = np.zeros((len(dataset.names), request.copies * dataset.rows), np.int16), {}
        for number, name in enumerate(dataset.names):
            if name in solver.continuous_number:
                numbers[number] = results.values[solver.continuous_number[name]].ravel()
            else:
                codes[number] = results.states[solver.discrete_number[name]].ravel()
        return dataset.replace(
            codes=codes,
            numbers=numbers,
            weights=None if dataset.weights is None else np.tile(dataset.weights, request.copies),
            set_variable=None if dataset.set_variable is None else np.tile(dataset.set_variable, request.copies),
            copies=dataset.copies * request.copies,
        )

    def _rows(self, dataset: Dataset) -> Rows:
        solver = self._solver
        states = np.full((len(solver.discrete), dataset.rows), GAP, np.int16)
        values = np.full((len(solver.continuous), dataset.rows), np.nan)
        places = np.full(len(dataset.names) + 1, -1)
        for number, name in enumerate(dataset.names):
            if name in solver.continuous_number:
                values[solver.continuous_number[name]] = dataset.numbers[number]
                places[number] = len(states) + solver.continuous_number[name]
            else:
                states[solver.discrete_number[name]] = dataset.codes[number]
                places[number] = solver.discrete_number[name]
        weights = np.ones(dataset.rows) if dataset.weights is None else dataset.weights
        forced = places[:0] if dataset.set_variable is None else places[dataset.set_variable]
        return Rows(states, values, weights / dataset.copies, forced)


def _check_possible(results: Results) -> None:
    impossible = np.flatnonzero(results.log_likelihoods == -np.inf)
    if len(impossible):
        raise ImpossibleEvidenceError(
            f"The network gives row {impossible[0] + 1:,} a probability of 0, so its gaps cannot be filled. "
            "Correct the row, or fit the network with ess above 0."
        )
