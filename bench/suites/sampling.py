"""The speed of drawing rows, and of reading networks."""

import gzip
import tempfile
from pathlib import Path

import arcwise as aw
from bench.networks import FOLDER, network
from bench.peers import measure
from bench.tables import race

_DISCRETE = [("asia", 1_000), ("alarm", 1_000), ("alarm", 100_000), ("andes", 10_000)]
_GAUSSIAN = [("ecoli70", 100_000)]


def sampling(seed):
    """Rows drawn from a network that is already in memory."""
    tools = ["arcwise", "bnlearn", "pyagrum", "pybnesian"]
    race("Sampling, discrete", tools, (_sampling(name, rows, tools, seed) for name, rows in _DISCRETE))
    tools.remove("pyagrum")
    race("Sampling, Gaussian", tools, (_sampling(name, rows, tools, seed) for name, rows in _GAUSSIAN))


def reading(seed):
    """Large BIF files, as they are published."""
    tools = ["arcwise", "pyagrum"]
    race("Reading BIF", tools, (_reading(name, tools) for name in ("munin", "barley", "diabetes")))


def _sampling(name, rows, tools, seed):
    """bnlearn and pyAgrum read discrete networks as BIF. Otherwise a peer fits the true graph to sampled rows."""
    net, options = network(name), {"n": rows, "seed": seed}
    fitted = {"rows": aw.sample(net, 20_000, seed=seed), "arcs": ",".join(map(">".join, net.dag.arcs))}
    results = []
    for tool in tools:
        reads = tool == "arcwise" or (net.discrete and tool != "pybnesian")
        results.append(measure(tool, "sampling.draw", limit=15, **options, **({"net": net} if reads else fitted)))
    return f"{name}, {rows:,} rows", results


def _reading(name, tools):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.bif")
        path.write_bytes(gzip.decompress((FOLDER / f"{name}.bif.gz").read_bytes()))
        results = [measure(tool, "sampling.read", path=str(path), limit=20) for tool in tools]
    assert len({each["found"] for each in results if "found" in each}) == 1
    return name, results
