"""A discrete network as flat arrays, and a question about it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from arcwise.model.nodes import DiscreteNode
from arcwise.runtime.arrays import Bools, Floats, Ints
from arcwise.runtime.kernel import subkernel

UNOBSERVED = -1


class Factors(NamedTuple):
    """Tables whose product is the joint distribution. No entry is above 1.

    Variables are numbered with parents first. Factor v is the table of variable v, which comes last in its
    scope; any further factors carry soft evidence. In each table the last variable runs fastest.
    """

    sizes: Ints
    """(variables,): the number of states."""
    state_starts: Ints
    """(variables + 1,): each variable's place in an array with an entry for each state."""
    scopes: Ints
    scope_starts: Ints
    """(factors + 1,)"""
    tables: Floats
    table_starts: Ints
    """(factors + 1,)"""


class Question(NamedTuple):
    observed: Ints
    """(variables,): each variable's state, or UNOBSERVED."""
    wanted: Bools
    """(variables,): whose posteriors are asked for."""
    dropped: Bools
    """(variables,): whose own table does not count, because the variable was set from outside."""
    maximised: Bools
    """(variables,): those whose best state is sought, rather than summed over. They are wanted too."""


def flatten(nodes: Sequence[DiscreteNode]) -> Factors:
    """Lay out nodes that are listed with parents first."""
    number = {node.name: position for position, node in enumerate(nodes)}
    scopes = [[*(number[parent.name] for parent in node.parents), number[node.name]] for node in nodes]
    return flatten_tables(scopes, [node.probabilities for node in nodes])


def flatten_tables(scopes: Sequence[Sequence[int]], tables: Sequence[Floats]) -> Factors:
    """Lay out each variable's table, given with its scope."""
    sizes, none = np.array([table.shape[-1] for table in tables], np.int64), np.zeros(1, np.int64)
    empty = Factors(sizes, np.concatenate([none, sizes.cumsum()]), none[:0], none, np.empty(0), none)
    return with_factors(empty, scopes, tables)


def with_factors(factors: Factors, scopes: Sequence[Sequence[int]], tables: Sequence[Floats]) -> Factors:
    """Give a copy with more factors at its end."""

    def extended(starts: Ints, lengths: list[int]) -> Ints:
        return np.concatenate([starts, starts[-1] + np.cumsum(lengths, dtype=np.int64)])

    return factors._replace(
        scopes=np.concatenate([factors.scopes, np.array([v for scope in scopes for v in scope], np.int64)]),
        scope_starts=extended(factors.scope_starts, [len(scope) for scope in scopes]),
        tables=np.concatenate([factors.tables, *(table.ravel() for table in tables)]),
        table_starts=extended(factors.table_starts, [table.size for table in tables]),
    )


def open_question(variables: int) -> Question:
    """Make the question that asks for every marginal, with nothing observed."""
    none = np.zeros(variables, np.bool_)
    return Question(np.full(variables, UNOBSERVED), ~none, none, none.copy())


@subkernel
def mark_relevant(factors: Factors, question: Question, relevant: Bools) -> None:
    """Mark the factors that matter. The table of a variable with nothing observed or wanted below it sums to 1."""
    variables = len(factors.sizes)
    for factor in range(len(factors.table_starts) - 1):
        relevant[factor] = factor >= variables or question.wanted[factor] or question.observed[factor] >= 0
    for factor in range(len(factors.table_starts) - 2, -1, -1):
        if factor < variables and question.dropped[factor]:
            relevant[factor] = False
        if relevant[factor]:
            for link in range(factors.scope_starts[factor], factors.scope_starts[factor + 1]):
                relevant[factors.scopes[link]] = True
