"""The true networks that rows are drawn from."""

import functools
import os
import re
from pathlib import Path

import numpy as np

import arcwise as aw
from arcwise.model.nodes import DiscreteNode, GaussianNode

FOLDER = Path(os.environ.get("ARCWISE_NETWORKS", Path(__file__).resolve().parents[2] / "shared/data/networks"))
CLASSIC = [
    "cancer",
    "earthquake",
    "survey",
    "asia",
    "sachs",
    "child",
    "insurance",
    "water",
    "mildew",
    "alarm",
    "barley",
    "hailfinder",
    "hepar2",
    "win95pts",
    "pathfinder",
    "munin1",
    "andes",
    "diabetes",
    "pigs",
    "link",
    "munin",
]


@functools.cache
def network(name):
    """Read a classic network, or make `random40`, `dense40` or `gaussian40`, each with an optional `-seed`."""
    if match := re.fullmatch(r"(random|dense|gaussian)(\d+)(?:-(\d+))?", name):
        return _random_network(match[1], int(match[2]), int(match[3] or 0))
    found = [*FOLDER.glob(f"{name}.bif*"), *FOLDER.glob(f"gaussian/{name}.json")]
    if not found:
        raise SystemExit(f"There is no network {name} in {FOLDER}. Set ARCWISE_NETWORKS to a folder that has it.")
    return aw.read_network(found[0])


def fresh_rows(name, rows, seed):
    """Draw rows, and shuffle the columns so that their order gives nothing away."""
    frame = aw.sample(network(name), rows, seed=seed)
    return frame[np.random.default_rng(seed).permutation(frame.columns)].copy()


def _random_network(kind, size, seed):
    """Names are shuffled against the causal order. Tables have 2 to 4 states and Dirichlet rows."""
    rng = np.random.default_rng([size, seed, len(kind)])
    mean_parents, concentration = (2.2, 1.0) if kind == "dense" else (1.5, 0.5)
    variables, nodes = [], []
    for label in rng.permutation(size):
        count = min(rng.poisson(mean_parents), 4, len(variables))
        parents = [variables[at] for at in rng.permutation(len(variables))[:count]]
        if kind == "gaussian":
            variable = aw.Variable(f"v{label}")
            slopes = rng.uniform(0.3, 1.0, count) * rng.choice([-1, 1], count)
            nodes.append(GaussianNode(variable, parents, rng.normal(), slopes, rng.uniform(0.5, 2.0)))
        else:
            variable = aw.Variable(f"v{label}", tuple("abcd"[: rng.integers(2, 5)]))
            shape = [len(parent.states) for parent in parents]
            table = rng.dirichlet(np.full(len(variable.states), concentration), shape)
            nodes.append(DiscreteNode(variable, parents, table))
        variables.append(variable)
    return aw.Network(nodes)
