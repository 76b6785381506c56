"""Draws continuous variables given their parents.

The noise comes from a ziggurat (Marsaglia and Tsang 2000). NumPy's generators cannot be entered at a given
row, which is what lets threads share the rows without changing them.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from arcwise.inference.forward import ROWS_AT_ONCE, locate
from arcwise.model.nodes import GaussianNode
from arcwise.runtime.arrays import Array, Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel
from arcwise.runtime.seeds import random_bits, uniform_at

_LAYERS, _TAIL = 256, 3.6541528853610088


class Regressions(NamedTuple):
    """Continuous nodes, numbered with parents first. Each array of starts has an entry more than there are nodes."""

    sizes: Ints
    """(discrete variables,): the number of states."""
    switches: Ints
    """The discrete parents."""
    switch_starts: Ints
    parents: Ints
    """The continuous parents."""
    parent_starts: Ints
    terms: Floats
    """For each node and combination of its switches: the intercept, the noise's deviation, and the slopes."""
    term_starts: Ints
    edges: Floats
    """(layers + 1,): the widths of the ziggurat's layers, from the bottom up."""


def flatten_regressions(nodes: Sequence[GaussianNode], sizes: Ints, number: Mapping[str, int]) -> Regressions:
    """`number` gives each variable's place among those of its own kind."""

    def joined(parts: Sequence[Array]) -> tuple[Array, Ints]:
        return np.concatenate(parts), np.cumsum([0, *map(len, parts)], dtype=np.int64)

    switches = [np.array([number[each.name] for each in node.discrete_parents], np.int64) for node in nodes]
    parents = [np.array([number[each.name] for each in node.continuous_parents], np.int64) for node in nodes]
    terms = [
        np.concatenate([node.intercept[..., None], np.sqrt(node.variance[..., None]), node.slopes], -1).ravel()
        for node in nodes
    ]
    return Regressions(sizes, *joined(switches), *joined(parents), *joined(terms), _layer_edges())


def _layer_edges() -> Floats:
    """All layers have one area. The lowest holds the tail too, and so counts as wider than it is."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    edges = [area / height, _TAIL]
    while len(edges) < _LAYERS:
        height += area / edges[-1]
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


@kernel
def draw_values(
    model: Regressions, key: int, start: int, stop: int, scratch: Array, codes: Array, values: Floats
) -> None:
    """Fill `values[:, start:stop]`, (nodes, rows), given the discrete variables' `codes`."""
    for first in range(start, stop, ROWS_AT_ONCE):
        count = min(ROWS_AT_ONCE, stop - first)
        for node in range(len(values)):
            switches = model.switches[model.switch_starts[node] : model.switch_starts[node + 1]]
            parents = model.parents[model.parent_starts[node] : model.parent_starts[node + 1]]
            terms, out, offsets = model.terms[model.term_starts[node] :], values[node, first:], scratch[:count]
            locate(model.sizes, switches, 2 + len(parents), codes, first, offsets)
            deviations = terms[1:]
            for row in range(count):
                noise = _normal(model.edges, random_bits(key, (node << 40) + first + row))
                out[row] = terms[offsets[row]] + deviations[offsets[row]] * noise
            for index in range(len(parents)):
                slopes, inputs = terms[2 + index :], values[parents[index], first:]
                if len(switches):
                    for row in range(count):
                        out[row] += slopes[offsets[row]] * inputs[row]
                else:
                    slope = slopes[0]
                    for row in range(count):
                        out[row] += slope * inputs[row]


@subkernel
def _normal(edges: Floats, bits: np.uint64) -> float:
    """The low bits pick a layer and the high ones a point in it. The rare further draws are keyed by those bits."""
    while True:
        key = as_int(bits)
        layer = key & (_LAYERS - 1)
        point = (key >> 11) * 2.0**-52 * edges[layer]
        if abs(point) < edges[layer + 1]:
            return float(point)
        if layer == 0:
            return math.copysign(_in_tail(key), point)
        low, high = math.exp(-0.5 * edges[layer] ** 2), math.exp(-0.5 * edges[layer + 1] ** 2)
        if low + uniform_at(key, layer) * (high - low) < math.exp(-0.5 * point**2):
            return float(point)
        bits = random_bits(key, layer + 1)


@subkernel
def _in_tail(key: int) -> float:
    position = as_int(0)
    while True:
        excess = -math.log(1.0 - uniform_at(key, position)) / _TAIL
        if excess**2 < -2.0 * math.log(1.0 - uniform_at(key, position + 1)):
            return _TAIL + excess
        position += 2
