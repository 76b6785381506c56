"""The probability of each arc."""

import itertools
import time

import numpy as np

import arcwise as aw
from arcwise.inference.parameter_draws import drawn_tables
from arcwise.model.nodes import DiscreteNode
from bench.networks import fresh_rows
from bench.peers import measure
from bench.tables import duration, heading, race, row


def bootstrap(seed):
    """200 replicates of hill climbing with BIC, beside boot.strength."""
    tools = ["arcwise", "bnlearn"]
    tables = {name: fresh_rows(name, 1_000, seed) for name in ("child", "alarm")}
    cases = (
        (f"{name}, 1,000", [measure(tool, "confidence.bootstrap", rows=rows, limit=40) for tool in tools])
        for name, rows in tables.items()
    )
    race("Bootstrap, 200 replicates", tools, cases)


def mcmc(seed):
    """The time of a run, and how far two seeds differ. The bootstrap suite times bnlearn on the same rows."""
    heading("MCMC", "Case", "Time", "Converged", "R-hat", "Largest difference in an adjacency")
    aw.confidence(fresh_rows("asia", 100, seed), method="mcmc")
    for name in ["alarm", "andes"]:
        rows, links = fresh_rows(name, 1_000, seed), []
        for run in (0, 1):
            start = time.perf_counter()
            result = aw.confidence(rows, method="mcmc", seed=run)
            seconds, facts = time.perf_counter() - start, result.diagnostics
            links.append(result.ensemble.adjacencies)
        apart = abs(links[0] - links[1]).max()
        row(f"{name}, 1,000", duration(seconds), facts["converged"], f"{facts['r_hat']:.3f}", f"{apart:.3f}")


def calibration(seed):
    """Arc probabilities on networks drawn from the default prior, and MCMC against the exact sums."""
    rng, names = np.random.default_rng(seed), [f"v{at}" for at in range(12)]
    claims, truths, apart = [], [], []
    for number in range(40):
        net = _from_prior(names, rng)
        rows = aw.sample(net, 200, seed=number)
        sampled, exact = (aw.confidence(rows, method=method).ensemble.sample.arcs for method in ("mcmc", "exact"))
        apart.append(abs(sampled - exact).max())
        claims += sampled.ravel().tolist()
        truths += [parent in net.dag.parents(child) for child in sorted(names) for parent in sorted(names)]
    heading("MCMC on 40 networks of 12 variables from the prior", "Claimed", "Arcs", "Mean claim", "Share true")
    edges = [0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 1.01]
    for low, high in itertools.pairwise(edges):
        inside = (np.array(claims) >= low) & (np.array(claims) < high)
        means = (f"{np.compress(inside, values).mean():.3f}" for values in (claims, truths))
        row(f"{low} to {min(high, 1)}", inside.sum(), *means)
    print(f"\nThe largest difference from an exact probability is {max(apart):.3f}.")


def _from_prior(names, rng):
    """Draw each pair's link on its own, until the graph is acyclic; then tables from the BDeu prior."""
    odds, pairs = 2 / (len(names) - 1), list(itertools.combinations(names, 2))
    while True:
        links = rng.choice(3, len(pairs), p=np.array([1, odds, odds]) / (1 + 2 * odds))
        try:
            dag = aw.DAG(
                names, [pair if link == 1 else pair[::-1] for pair, link in zip(pairs, links, strict=True) if link]
            )
        except aw.ModelError:
            continue
        if max(len(dag.parents(name)) for name in names) <= 6:
            break
    variables = {name: aw.Variable(name, ("a", "b")) for name in names}
    counts = [np.full([2] * (len(dag.parents(name)) + 1), 0.5 ** (len(dag.parents(name)) + 1)) for name in names]
    tables = zip(names, drawn_tables(counts, rng), strict=True)
    return aw.Network(
        DiscreteNode(variables[name], [variables[p] for p in dag.parents(name)], table) for name, table in tables
    )
