"""Noisy-MAX, of which noisy-OR is the case with two states (Díez 1993).

Each parent acts alone to bring the child to some level, a leak stands for all other causes, and the child
takes the highest level reached. The chance that it stays at or below a level is therefore a product.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from arcwise.model.nodes import DiscreteNode
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Floats
from arcwise.runtime.limits import check_table_size


def noisy_max_node(
    variable: Variable,
    parents: Sequence[Variable],
    effects: Sequence[ArrayLike],
    leak: ArrayLike,
    *,
    highest_first: bool = False,
) -> DiscreteNode:
    """Expand a noisy-MAX into a full table.

    `effects` has a table for each parent, with a row for each of its states: the distribution of the child
    if that parent were the only cause, without even the leak. `leak` is the distribution when no parent
    acts. The child's states run from its lowest level to its highest, unless `highest_first`.

    >>> fever, flu = Variable("fever", ("no", "yes")), Variable("flu", ("no", "yes"))
    >>> noisy_max_node(fever, [flu], [[[1, 0], [0.5, 0.5]]], [0.5, 0.5]).probabilities.tolist()
    [[0.5, 0.5], [0.25, 0.75]]
    """
    check_table_size(variable.name, [len(member.states) for member in (*parents, variable)])
    levels = slice(None, None, -1 if highest_first else 1)

    def at_or_below(given: Sequence[Variable], rows: ArrayLike) -> Floats:
        return DiscreteNode(variable, given, rows).probabilities[..., levels].cumsum(axis=-1)

    product = at_or_below([], leak)
    for parent, effect in zip(parents, effects, strict=True):
        product = product[..., None, :] * at_or_below([parent], effect)
    return DiscreteNode(variable, parents, np.diff(product, prepend=0.0)[..., levels])
