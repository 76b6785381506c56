"""Draws rows from a network, parents before children."""

from typing import TYPE_CHECKING

import numpy as np

from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, GaussianNode
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.errors import TooLargeError, check_number
from arcwise.runtime.kernel import kernel
from arcwise.runtime.limits import MAX_SAMPLE_CELLS
from arcwise.runtime.seeds import random_bits, stream_key
from arcwise.runtime.tasks import row_blocks, run_tasks

if TYPE_CHECKING:
    import pandas as pd

_CELLS_PER_TASK = 2**20
_ROWS_AT_ONCE = 1024
# Up to this many states, comparing with every threshold beats a binary search.
_FEW_STATES = 6
_SCALE = 2.0**53


def sample(net: Network, n: int, *, seed: int = 0) -> "pd.DataFrame":
    """Draw `n` independent rows. Discrete variables come as categoricals, continuous ones as floats.

    A larger sample with the same seed starts with the rows of a smaller one.
    """
    import pandas as pd

    drawn = draw_rows(net, n, seed)
    discrete = [node.variable for node in net.nodes if not node.variable.continuous]
    dtypes = {states: pd.CategoricalDtype(list(states)) for states in {each.states for each in discrete}}
    columns: dict[str, object] = {name: drawn[name] for name in net.dag.nodes}
    for each in discrete:
        columns[each.name] = pd.Categorical.from_codes(drawn[each.name], dtype=dtypes[each.states], validate=False)
    return pd.DataFrame(columns, copy=False)


def draw_rows(net: Network, n: int, seed: int) -> dict[str, Array]:
    """Give each variable's state positions, or its values if it is continuous."""
    check_number("n", n, whole=True)
    if n * len(net.dag.nodes) > MAX_SAMPLE_CELLS:
        raise TooLargeError(
            f"{n:,} rows of {len(net.dag.nodes)} variables are more than {MAX_SAMPLE_CELLS:,} cells, the limit. "
            "Draw several smaller samples with different seeds."
        )
    nodes = [net.node(name) for name in net.dag.order]
    drawn = _draw_discrete([node for node in nodes if isinstance(node, DiscreteNode)], int(n), seed)
    for node in nodes:
        if isinstance(node, GaussianNode):
            drawn[node.name] = _draw_continuous(node, drawn, int(n), seed)
    return drawn


def _draw_discrete(nodes: list[DiscreteNode], rows: int, seed: int) -> dict[str, Array]:
    if not nodes:
        return {}
    number = {node.name: position for position, node in enumerate(nodes)}
    sizes = np.array([len(node.variable.states) for node in nodes])
    parents = np.array([number[parent.name] for node in nodes for parent in node.parents], np.int64)
    parent_starts = np.cumsum([0] + [len(node.parents) for node in nodes])
    table_starts = np.cumsum([0] + [node.probabilities.size for node in nodes])
    thresholds = np.concatenate([node.probabilities.ravel() for node in nodes])
    _accumulate(thresholds, table_starts, sizes)
    codes = np.empty((len(nodes), rows), np.int8 if sizes.max() < 127 else np.int16)
    key = stream_key(seed, "sample")

    def draw(block: tuple[int, int]) -> None:
        scratch = np.empty(_ROWS_AT_ONCE, np.uint32), np.empty(_ROWS_AT_ONCE)
        _draw(sizes, parents, parent_starts, thresholds, table_starts, key, *block, *scratch, codes)

    run_tasks(draw, row_blocks(rows, max(_CELLS_PER_TASK // len(nodes), _ROWS_AT_ONCE)), "Sampling")
    return dict(zip(number, codes, strict=True))


def _draw_continuous(node: GaussianNode, drawn: dict[str, Array], rows: int, seed: int) -> Floats:
    case = tuple(drawn[parent.name] for parent in node.discrete_parents)
    values = np.random.default_rng(stream_key(seed, "sample", node.name)).standard_normal(rows)
    values *= np.sqrt(node.variance)[case]
    values += node.intercept[case]
    for position, parent in enumerate(node.continuous_parents):
        values += node.slopes[..., position][case] * drawn[parent.name]
    return values


@kernel
def _accumulate(tables: Floats, table_starts: Ints, sizes: Ints) -> None:
    """Turn each row into running sums that end at exactly the scale, so no impossible state is drawn."""
    for node in range(len(sizes)):
        for first in range(table_starts[node], table_starts[node + 1], sizes[node]):
            last = first + sizes[node] - 1
            for cell in range(first, last):
                tables[cell + 1] += tables[cell]
            for cell in range(first, last + 1):
                tables[cell] = tables[cell] / tables[last] * _SCALE


@kernel
def _draw(
    sizes: Ints,
    parents: Ints,
    parent_starts: Ints,
    thresholds: Floats,
    table_starts: Ints,
    key: int,
    start: int,
    stop: int,
    offsets: Array,
    chances: Floats,
    codes: Array,
) -> None:
    """Fill `codes[:, start:stop]`, (nodes, rows). A cell's random number depends on its place alone."""
    for first in range(start, stop, _ROWS_AT_ONCE):
        count = min(_ROWS_AT_ONCE, stop - first)
        for node in range(len(sizes)):
            size, table, out = (
                sizes[node],
                thresholds[table_starts[node] :],
                codes[node, first : first + count],
            )
            for row in range(count):
                offsets[row] = out[row] = 0
                chances[row] = np.int64(random_bits(key, (node << 40) + first + row) >> np.uint64(11))
            stride = np.uint32(size)
            for link in range(parent_starts[node + 1] - 1, parent_starts[node] - 1, -1):
                states = codes[parents[link], first : first + count]
                for row in range(count):
                    offsets[row] += np.uint32(states[row]) * stride
                stride = np.uint32(stride * sizes[parents[link]])
            if size <= _FEW_STATES:
                for state in range(size - 1):
                    limits = table[state:]
                    for row in range(count):
                        out[row] += limits[offsets[row]] <= chances[row]
                continue
            while size > 1:
                half = size // 2
                limits = table[half - 1 :]
                for row in range(count):
                    advance = half * (limits[offsets[row]] <= chances[row])
                    offsets[row] += advance
                    out[row] += advance
                size -= half
