"""Networks and tables that many tests use."""

import numpy as np

import arcwise as aw
from arcwise.model.nodes import DiscreteNode

NO_YES = ["no", "yes"]


def sprinkler():
    wet = {("no", "no"): [1, 0], ("no", "yes"): [0.1, 0.9], ("yes", "no"): [0.1, 0.9], ("yes", "yes"): [0.01, 0.99]}
    return aw.build_network(
        {
            "cloudy": {"no": 0.5, "yes": 0.5},
            "sprinkler": aw.table(NO_YES, given="cloudy", rows={"no": [0.5, 0.5], "yes": [0.9, 0.1]}),
            "rain": aw.table(NO_YES, given="cloudy", rows={"no": [0.8, 0.2], "yes": [0.2, 0.8]}),
            "wet": aw.table(NO_YES, given=["sprinkler", "rain"], rows=wet),
        }
    )


def random_network(seed, size=6, *, states=(2, 4), most_parents=3, zeros=0.0):
    """A discrete network whose names and listing say nothing of its causal order. `zeros` is a share of cells."""
    rng = np.random.default_rng(seed)
    variables, nodes = [], []
    for label in rng.permutation(size):
        variable = aw.Variable(f"v{label}", tuple(f"s{at}" for at in range(rng.integers(states[0], states[1] + 1))))
        parents = [variables[at] for at in rng.permutation(len(variables))[: rng.integers(most_parents + 1)]]
        table = rng.dirichlet(np.full(len(variable.states), 0.7), [len(parent.states) for parent in parents])
        table[(rng.random(table.shape) < zeros) & (table < table.max(axis=-1, keepdims=True))] = 0
        nodes.append(DiscreteNode(variable, parents, table / table.sum(axis=-1, keepdims=True)))
        variables.append(variable)
    return aw.Network(nodes[at] for at in rng.permutation(size))


def full_joint(net, do=()):
    """The whole joint table, with an axis for each of `net.dag.nodes`, leaving out the tables of those in `do`."""
    axis = {name: at for at, name in enumerate(net.dag.nodes)}
    joint = np.ones([len(net.states(name)) for name in axis])
    for node in net.nodes:
        if node.name not in do:
            scope = [axis[parent.name] for parent in node.parents] + [axis[node.name]]
            joint = np.einsum(joint, list(axis.values()), node.probabilities, scope, list(axis.values()))
    return joint
