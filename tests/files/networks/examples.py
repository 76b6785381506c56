"""Networks that several test files share."""

import numpy as np

from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, GaussianNode
from arcwise.model.variable import Variable

DISCRETE_SUFFIXES = [".json", ".bif", ".xmlbif", ".net", ".xdsl", ".dsc", ".uai"]


def with_random_tables(variables, parents, seed=0, **options):
    """`parents` maps a variable's position to the positions of its parents."""
    rng = np.random.default_rng(seed)
    nodes = []
    for position, variable in enumerate(variables):
        given = [variables[i] for i in parents.get(position, ())]
        shape = [len(parent.states) for parent in given]
        nodes.append(DiscreteNode(variable, given, rng.dirichlet(np.ones(len(variable.states)), shape)))
    return Network(nodes, **options)


def lopsided():
    """Unequal state counts, and a child listed before its shuffled parents, show any mixed-up axis."""
    variables = [
        Variable("child", ("low", "mid", "high")),
        Variable("a", ("no", "yes")),
        Variable("b", ("w", "x", "y", "z")),
        Variable("c", ("0", "1", "2")),
    ]
    return with_random_tables(variables, {0: (2, 3, 1), 3: (1,)})


def from_numbers():
    """What learning from a numeric table gives: intervals, column headings for names, and an open arc."""
    variables = [
        Variable.from_cuts("age", [40, 62.5]),
        Variable.from_cuts("CA 19-9 (%)", [-1.5, 1e-05, 7]),
        Variable("outcome", ("a b", "καλά")),
    ]
    return with_random_tables(variables, {1: (0,), 2: (1, 0)}, undecided=[("age", "CA 19-9 (%)")])


def mixed():
    """Every field that a network can have."""
    seen = Variable.from_cuts("seen", [86400], dated=True)
    dose, level = Variable("dose"), Variable("στάθμη")
    moments = np.arange(14).reshape(2, 7) / 3
    nodes = [
        GaussianNode(level, [dose, seen], [0.1, -2e-300], [[1 / 3], [-4e20]], [0.5, 2], moments),
        DiscreteNode(seen, [], [1 / 3, 2 / 3], 12.5),
        GaussianNode(dose, [], 1, [], 4),
    ]
    return Network(
        nodes,
        undecided=[("dose", "στάθμη")],
        provenance={"method": "order", "rows": 12, "options": {"ess": 1.0, "tiers": [["dose"], None]}},
        positions={"dose": (10.25, 20), "seen": (200, 20)},
    )
