"""The speed of answers."""

import os

import numpy as np

import arcwise as aw
from bench.networks import CLASSIC, network
from bench.peers import measure
from bench.tables import race


def marginals(seed):
    """All marginals, with a random fifth of the nodes observed."""
    tools = ["arcwise", "pyagrum"]
    race("All marginals, mean time of a question", tools, (_marginals(name, seed) for name in CLASSIC))


def _marginals(name, seed):
    net, rng = network(name), np.random.default_rng(seed)
    names = net.dag.nodes
    small = sum(node.probabilities.size for node in net.nodes) < 4_000
    rows = aw.sample(net, 201 if small else 31, seed=seed).apply(lambda column: column.cat.codes)
    cases = [
        {names[at]: int(row[at]) for at in rng.choice(len(names), round(len(names) / 5), replace=False)}
        for row in rows.to_numpy()
    ]
    # Some questions take pyAgrum minutes. Only those before the one that it is stopped in count, for both.
    pairs = []
    for threads in {1, os.cpu_count()}:
        theirs = measure("pyagrum", "inference.marginals", net=net, cases=cases, threads=threads, limit=12)
        if "found" in theirs:
            done, posteriors = theirs["found"]
            ours = measure("arcwise", "inference.marginals", net=net, cases=cases[: done + 1])
            for variable, posterior in posteriors.items():
                np.testing.assert_allclose(ours["found"][1][variable], posterior, atol=1e-5)
            pairs.append([ours, theirs])
    if not pairs:
        return _marginals(name, seed + 1)
    return name, min(pairs, key=lambda pair: pair[1]["seconds"] / pair[0]["seconds"])
