"""Answers averaged over networks, with credible intervals.

Evidence is one more case, so it weighs each network by the probability that the network gives it. The probability
of one case is linear in each row of each table, so the mean tables give a graph's answer without any draws. Only
the intervals need them: a graph, then its parameters, weighed in the same way.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np

from arcwise.inference.answers import Marginals
from arcwise.inference.engine import Inference
from arcwise.inference.evidence import Given
from arcwise.inference.parameter_draws import drawn_node
from arcwise.inference.rows import RowEngine
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.network import Network
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import ImpossibleEvidenceError, OptionError, check_number
from arcwise.runtime.notices import notify
from arcwise.runtime.progress import report_progress
from arcwise.runtime.seeds import stream_key
from arcwise.runtime.tasks import row_blocks

_FEW_DRAWS = 20
_BLOCK_CELLS = 2**22

Intervals = dict[str, dict[str, tuple[float, float]]]


class AveragedMarginals(Marginals):
    """`result[variable][state]` is the average, and `result.intervals[variable][state]` is (low, high)."""

    intervals: Intervals
    level: float
    effective_draws: float
    """How many equally weighted draws the intervals are worth, once the evidence has weighed them."""

    @property
    def origin(self) -> str:
        return "averaged over graphs"


class Average(RowEngine):
    """A mixture of fitted networks over the same variables. One that is listed twice counts twice."""

    def __init__(self, networks: Sequence[Network], seed: int) -> None:
        super().__init__(networks[0])
        self.networks, self._seed = networks, seed

    def marginals(
        self,
        evidence: Given | None,
        do: Given | None,
        variables: Iterable[str] | None,
        level: float,
    ) -> AveragedMarginals:
        _check_level(level)
        first = Inference(self.networks[0]).marginals(do=do, variables=variables)
        layout = {name: list(answer) for name, answer in first.items()}
        width = sum(map(len, layout.values()))

        def ask(net: Network) -> tuple[Floats, float]:
            engine = Inference(net)
            answer = engine.marginals(evidence, do, variables=layout)
            values = np.array([answer[name][key] for name, keys in layout.items() for key in keys])
            return values, engine.log_probability(evidence, do) if evidence else 0.0

        values, weights = _answers(self._distinct, ask, width)
        drawn, drawn_weights = _answers([(net, 1) for net in self._drawn], ask, width)
        bounds = map(tuple, _bounds(drawn, drawn_weights[:, None], level).T.tolist())
        result, start = {}, 0
        for name, keys in layout.items():
            mixed = _mixed(values[:, start : start + len(keys)], weights, self._net.variable(name).continuous)
            result[name], start = dict(zip(keys, mixed.tolist(), strict=True)), start + len(keys)
        intervals = {name: {key: next(bounds) for key in keys} for name, keys in layout.items()}
        effective = float(1 / (drawn_weights**2).sum())
        if effective < _FEW_DRAWS:
            notify(f"The evidence favours few of the draws (worth {effective:.0f}), so the intervals are rough.")
        return AveragedMarginals(result)._noting(intervals=intervals, level=level, effective_draws=effective)

    def predict(self, dataset: Dataset, target: str) -> Floats:
        continuous = self._net.variable(target).continuous
        blocks = self._over_rows(self._distinct, dataset, target)
        found = np.concatenate([_mixed(values, weights, continuous) for values, weights in blocks])
        if impossible := np.count_nonzero(np.isnan(found[:, 0])):
            notify(f"No prediction for {impossible:,} of the rows: every graph gives their evidence no chance.")
        return found

    def predict_bounds(self, dataset: Dataset, target: str, level: float) -> Floats:
        """Give (2, rows, columns): the low and the high end for each entry of `predict`."""
        _check_level(level)
        parts, rough = [], 0
        for values, weights in self._over_rows([(net, 1) for net in self._drawn], dataset, target):
            parts.append(_bounds(values, weights[..., None], level))
            rough += int(np.count_nonzero((weights**2).sum(axis=0) * _FEW_DRAWS > 1))
        if rough:
            notify(f"In {rough:,} of the rows the evidence favours few of the draws, so their intervals are rough.")
        return np.concatenate(parts, axis=1)

    def row_log_likelihoods(self, dataset: Dataset) -> Floats:
        total = np.full(dataset.rows, -np.inf)
        for net, times in self._distinct:
            total = np.logaddexp(
                total, RowEngine(net).row_log_likelihoods(dataset) + np.log(times / len(self.networks))
            )
        return total

    @cached_property
    def _distinct(self) -> list[tuple[Network, int]]:
        times = Counter(map(id, self.networks))
        return [(net, times[key]) for key, net in {id(net): net for net in self.networks}.items()]

    @cached_property
    def _drawn(self) -> list[Network]:
        rng, drawn = np.random.default_rng(stream_key(self._seed, "parameters")), []
        for net in self.networks:
            drawn.append(Network([drawn_node(node, rng) for node in net.nodes]))
            report_progress("Drawing parameters", len(drawn), len(self.networks))
        return drawn

    def _over_rows(
        self, networks: list[tuple[Network, int]], dataset: Dataset, target: str
    ) -> Iterable[tuple[Floats, Floats]]:
        """For each block of rows, give (networks, rows, columns) answers and (networks, rows) weights."""
        variable = self._net.variable(target)
        number, width = dataset.number_of[variable.name], len(variable.states) or 2
        for first, stop in row_blocks(dataset.rows, max(_BLOCK_CELLS // (len(networks) * width), 1)) or [(0, 0)]:
            rows = dataset.take(np.arange(first, stop))
            rows.codes[number] = GAP
            if variable.continuous:
                rows.numbers[number][:] = np.nan
            values, logs = np.zeros((len(networks), rows.rows, width)), np.empty((len(networks), rows.rows))
            for at, (net, times) in enumerate(networks):
                engine = RowEngine(net)
                logs[at] = engine.row_log_likelihoods(rows) + np.log(times)
                possible = np.flatnonzero(logs[at] > -np.inf)
                values[at, possible] = engine.predict(
                    rows if len(possible) == rows.rows else rows.take(possible), target
                )
                report_progress("Averaging over graphs", at + 1, len(networks))
            yield values, _shares(logs)


def _check_level(level: float) -> None:
    check_number("level", level, above=True)
    if level >= 1:
        raise OptionError(f"level is the probability within an interval, such as 0.95, not {level!r}.")


def _answers(
    networks: list[tuple[Network, int]], ask: Callable[[Network], tuple[Floats, float]], width: int
) -> tuple[Floats, Floats]:
    """Give each network's answer and weight. Evidence is impossible only if it is so in every one."""
    values, logs = np.zeros((len(networks), width)), np.full(len(networks), -np.inf)
    for at, (net, times) in enumerate(networks):
        with suppress(ImpossibleEvidenceError):
            values[at], logs[at] = ask(net)
            logs[at] += np.log(times)
        report_progress("Averaging over graphs", at + 1, len(networks))
    if logs.max() == -np.inf:
        ask(networks[0][0])
    return values, _shares(logs)


def _shares(logs: Floats) -> Floats:
    """Normalise along the first axis. Where all are minus infinity, that gives NaN."""
    with np.errstate(invalid="ignore"):
        weights = np.exp(logs - logs.max(axis=0))
    shares: Floats = weights / weights.sum(axis=0)
    return shares


def _mixed(values: Floats, weights: Floats, continuous: bool) -> Floats:
    """Average along the first axis. The last one holds probabilities, or else a mean and a deviation."""
    mixed: Floats = (weights[..., None] * values).sum(axis=0)
    if not continuous:
        return np.minimum(mixed, 1.0)
    mixed[..., 1] = np.sqrt((weights * (values[..., 1] ** 2 + (values[..., 0] - mixed[..., 0]) ** 2)).sum(axis=0))
    return mixed


def _bounds(values: Floats, weights: Floats, level: float) -> Floats:
    """Give the weighted quantiles along the first axis that leave equal tails."""
    order = values.argsort(axis=0)
    below = np.take_along_axis(np.broadcast_to(weights, values.shape), order, axis=0).cumsum(axis=0)
    ranks = np.array([(below < share).sum(axis=0) for share in ((1 - level) / 2, (1 + level) / 2)])
    places = np.take_along_axis(order, np.minimum(ranks, len(values) - 1), axis=0)
    return np.where(np.isnan(below[-1]), np.nan, np.take_along_axis(values, places, axis=0))
