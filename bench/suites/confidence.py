"""The probability of each arc."""

import time

import arcwise as aw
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
    for name, options in [("alarm", {}), ("andes", {"time_budget": 12})]:
        rows, links = fresh_rows(name, 1_000, seed), []
        for run in (0, 1):
            start = time.perf_counter()
            result = aw.confidence(rows, method="mcmc", seed=run, **options)
            seconds, facts = time.perf_counter() - start, result.diagnostics
            links.append(result.ensemble.adjacencies)
        apart = abs(links[0] - links[1]).max()
        row(f"{name}, 1,000", duration(seconds), facts["converged"], f"{facts['r_hat']:.3f}", f"{apart:.3f}")
