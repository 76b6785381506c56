"""Graphs drawn from a posterior, or learned from resampled rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from arcwise.runtime.arrays import Array, Floats


@dataclass(frozen=True, eq=False)
class GraphSample:
    """Equally weighted graphs over numbered variables. They share most families, so each is stored once."""

    families: tuple[tuple[int, tuple[int, ...]], ...]
    """Each distinct child with its parents, in rising order."""
    graphs: Array
    """(graphs, variables): each variable's place in `families`."""
    arcs: Floats | None = None
    """[child, parent]: the probability of each arc, where that is known better than these graphs show."""
    diagnostics: Mapping[str, Any] = field(default_factory=dict)
    """Values that JSON can hold."""
