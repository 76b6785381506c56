"""Draws rows from a network, parents before children."""

import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from arcwise.inference.factors import Factors, flatten
from arcwise.inference.forward import ROWS_AT_ONCE, draw_variable, new_scratch, thresholds_of
from arcwise.inference.regressions import draw_values, flatten_regressions
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, GaussianNode
from arcwise.runtime.arrays import Array, Floats
from arcwise.runtime.errors import ModelError, TooLargeError, check_number
from arcwise.runtime.kernel import kernel
from arcwise.runtime.limits import MAX_SAMPLE_CELLS
from arcwise.runtime.seeds import stream_key
from arcwise.runtime.tasks import row_blocks, run_tasks

if TYPE_CHECKING:
    import pandas as pd

_CELLS_PER_TASK = 2**18


def sample(net: Network, n: int, *, seed: int = 0) -> "pd.DataFrame":
    """Draw `n` independent rows. Discrete variables come as categoricals, continuous ones as floats.

    A larger sample with the same seed starts with the rows of a smaller one.
    """
    sampler = _sampler_of(net)
    return sampler.framer.frame(*sampler.draw(n, seed))


def draw_rows(net: Network, n: int, seed: int) -> dict[str, Array]:
    """Give each variable's state positions, or its values if it is continuous."""
    sampler = _sampler_of(net)
    codes, values = sampler.draw(n, seed)
    return dict(zip(sampler.names, [*codes, *values], strict=True))


class _Sampler:
    """A network laid out for drawing: its discrete variables, then its continuous ones."""

    def __init__(self, net: Network) -> None:
        nodes = [net.node(name) for name in net.dag.order]
        discrete = [node for node in nodes if isinstance(node, DiscreteNode)]
        continuous = [node for node in nodes if isinstance(node, GaussianNode)]
        self.names = [node.name for node in (*discrete, *continuous)]
        self._listed, self._states = net.dag.nodes, [node.variable.states for node in discrete]
        factors = flatten(discrete)
        self._thresholds = thresholds_of(factors) if discrete else None
        number = {node.name: at for kind in (discrete, continuous) for at, node in enumerate(kind)}
        self._regressions = flatten_regressions(continuous, factors.sizes, number) if continuous else None
        self._code_type = np.int8 if factors.sizes.max(initial=0) < 127 else np.int16

    @cached_property
    def framer(self) -> "_Framer":
        return _Framer(self._listed, self.names, self._states)

    def draw(self, n: int, seed: int) -> tuple[Array, Floats]:
        """Give the state positions and the values, each with a row for a variable."""
        check_number("n", n, whole=True)
        rows, width = int(n), len(self.names)
        if rows * width > MAX_SAMPLE_CELLS:
            raise TooLargeError(
                f"{n:,} rows of {width} variables are more than {MAX_SAMPLE_CELLS:,} cells, the limit. "
                "Draw several smaller samples with different seeds."
            )
        state_key, value_key = stream_key(seed, "sample"), stream_key(seed, "sample", "values")
        codes = np.empty((len(self._states), rows), self._code_type)
        values = np.empty((width - len(codes), rows))

        def draw(block: tuple[int, int]) -> None:
            offsets, chances = new_scratch()
            if self._thresholds is not None:
                _draw_states(self._thresholds, state_key, *block, offsets, chances, codes)
            if self._regressions is not None:
                draw_values(self._regressions, value_key, *block, offsets, codes, values)

        rows_per_task = max(_CELLS_PER_TASK // width, ROWS_AT_ONCE)
        if rows <= rows_per_task:
            draw((0, rows))
        else:
            run_tasks(draw, row_blocks(rows, rows_per_task), "Sampling")
        return codes, values


class _Framer:
    """Wraps drawn arrays as a DataFrame, whose own constructor would take longer than drawing thousands of rows."""

    def __init__(self, columns: Sequence[str], drawn: Sequence[str], states: Sequence[tuple[str, ...]]) -> None:
        import pandas as pd
        from pandas.api.internals import create_dataframe_from_blocks  # type: ignore[import-not-found, unused-ignore]

        self._assemble, self._label, self._rows = create_dataframe_from_blocks, pd.Categorical.from_codes, pd.RangeIndex
        self._columns = pd.Index(columns)
        places = self._columns.get_indexer(pd.Index(drawn))
        dtypes = {each: pd.CategoricalDtype(list(each)) for each in set(states)}
        self._discrete = [(dtypes[each], places[at : at + 1]) for at, each in enumerate(states)]
        self._continuous = places[len(states) :]

    def frame(self, codes: Array, values: Floats) -> "pd.DataFrame":
        blocks: list[tuple[object, Array]] = [
            (self._label(codes[at], dtype=dtype, validate=False), place.copy())
            for at, (dtype, place) in enumerate(self._discrete)
        ]
        if len(values):
            blocks.append((values, self._continuous.copy()))
        return self._assemble(blocks, index=self._rows(codes.shape[1]), columns=self._columns.view())


_samplers: dict[int, _Sampler] = {}


def _sampler_of(net: Network) -> _Sampler:
    """Laying a network out takes longer than a small sample, so it is kept for as long as the network lives."""
    if not isinstance(net, Network):
        raise ModelError(f"Sampling needs a Network, not {type(net).__name__}; `fit` makes one from a DAG.")
    # The key is the identity, because equal networks may list their variables in different orders.
    if id(net) not in _samplers:
        _samplers[id(net)] = _Sampler(net)
        weakref.finalize(net, _samplers.pop, id(net), None)
    return _samplers[id(net)]


@kernel
def _draw_states(
    thresholds: Factors, key: int, start: int, stop: int, offsets: Array, chances: Floats, codes: Array
) -> None:
    """Fill `codes[:, start:stop]`, (variables, rows)."""
    for first in range(start, stop, ROWS_AT_ONCE):
        rows = offsets[: min(ROWS_AT_ONCE, stop - first)]
        for variable in range(len(codes)):
            draw_variable(thresholds, variable, key, first, codes, first, rows, chances)
