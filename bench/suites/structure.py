"""The speed of structure learners."""

from bench.networks import fresh_rows
from bench.peers import measure
from bench.tables import race


def hc(seed):
    """Hill climbing with BIC."""
    cases = [
        ("insurance", 2_000), ("child", 5_000), ("random30", 3_000), ("alarm", 20_000), ("hailfinder", 10_000),
        ("hepar2", 10_000), ("win95pts", 10_000), ("dense50", 50_000), ("random120", 10_000), ("andes", 5_000),
        ("alarm", 500_000), ("pigs", 5_000),
    ]  # fmt: skip
    tools = ["arcwise", "bnlearn", "pyagrum", "pybnesian"]
    race("Hill climbing with BIC", tools, _learn(tools, cases, seed, method="hc", score="bic", limit=30))


def _learn(tools, cases, seed, **options):
    for name, count in cases:
        rows = fresh_rows(name, count, seed)
        yield f"{name}, {count:,}", [measure(tool, "structure.learn", rows=rows, **options) for tool in tools]


def tabu(seed):
    """Tabu search with BIC."""
    cases = [("asia", 500), ("insurance", 1_000), ("alarm", 20_000), ("random60", 5_000), ("hepar2", 10_000)]
    tools = ["arcwise", "bnlearn"]
    race("Tabu search with BIC", tools, _learn(tools, cases, seed, method="tabu", score="bic"))


def gaussian(seed):
    """Hill climbing with the Gaussian BIC."""
    cases = [("gaussian20", 500), ("ecoli70", 1_000), ("magic-niab", 50_000), ("magic-irri", 5_000), ("arth150", 2_000)]
    tools = ["arcwise", "bnlearn", "pybnesian"]
    options = {"method": "hc", "score": "bic", "continuous": "gaussian"}
    race("Gaussian hill climbing with BIC", tools, _learn(tools, cases, seed, **options))
