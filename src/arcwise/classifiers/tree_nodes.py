"""A fitted tree as plain data, to print or to draw."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TreeNode:
    """One node in a tuple of them, where the root is first and a parent comes before its children."""

    parent: int | None
    condition: str
    """What leads here from the parent, such as "outlook = sunny". It is empty where nothing is asked."""
    column: str | None
    """The column that is tested here, if any."""
    values: tuple[float, ...]
    """For each class: the training cases in a decision tree, or the score added in an alternating one."""
    label: str | None
    """The class that the values favour."""


def depth_first(nodes: Sequence[TreeNode]) -> Iterator[tuple[int, TreeNode]]:
    """Give each node with its depth, in the order of an outline."""
    children: list[list[int]] = [[] for _ in nodes]
    for place, node in enumerate(nodes):
        if node.parent is not None:
            children[node.parent].append(place)
    waiting = [(0, 0)]
    while waiting:
        depth, place = waiting.pop()
        yield depth, nodes[place]
        waiting.extend((depth + 1, child) for child in reversed(children[place]))
