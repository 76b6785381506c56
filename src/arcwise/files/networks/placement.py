"""Places for nodes, for the editors that would otherwise draw them all on one spot."""

import statistics
from collections import defaultdict

from arcwise.model.network import Network

_MARGIN, _COLUMN, _ROW = 80.0, 140.0, 100.0


def place_nodes(net: Network) -> dict[str, tuple[float, float]]:
    """Give every node its own position, or else one in layers, with each child below its parents."""
    dag, positions = net.dag, net.positions
    top = max((y + _ROW for _, y in positions.values()), default=_MARGIN)
    depths: dict[str, int] = {}
    layers = defaultdict(list)
    for name in dag.order:
        if name not in positions:
            depths[name] = 1 + max((depths.get(parent, -1) for parent in dag.parents(name)), default=-1)
            layers[depths[name]].append(name)
    widest = max(map(len, layers.values()), default=0)

    def middle_of_parents(name: str) -> float:
        return statistics.median([positions[parent][0] for parent in dag.parents(name) if parent in positions] or [0])

    for depth, layer in sorted(layers.items()):
        for column, name in enumerate(sorted(layer, key=middle_of_parents)):
            positions[name] = _MARGIN + _COLUMN * (column + (widest - len(layer)) / 2), top + _ROW * depth
    return positions
