"""The speed and accuracy of the learners that test for independence."""

import arcwise as aw
from bench.networks import fresh_rows, network
from bench.peers import measure
from bench.tables import race

_TOOLS = ["arcwise", "bnlearn"]
_CASES = [("asia", 100), ("insurance", 100), ("insurance", 1_000), ("alarm", 20_000), ("andes", 5_000)]


def pc(seed):
    """PC-stable."""
    race("PC-stable", _TOOLS, _learn("pc", seed))


def mmhc(seed):
    """Max-min hill climbing with BIC."""
    race("MMHC", _TOOLS, _learn("mmhc", seed))


def rsmax2(seed):
    """HITON-PC, then hill climbing with BIC."""
    race("RSMAX2", _TOOLS, _learn("rsmax2", seed))


def _learn(method, seed):
    for name, count in _CASES:
        rows = fresh_rows(name, count, seed)
        results = [measure(tool, "structure.learn", rows=rows, method=method, limit=15) for tool in _TOOLS]
        distances = (_distance(result["found"], network(name)) if "found" in result else "?" for result in results)
        yield f"{name}, {count:,} (SHD {' against '.join(map(str, distances))})", results


def _distance(found, truth):
    """bnlearn lists an undirected edge as two arcs. A result that no DAG extends is compared as it stands."""
    links = set(map(tuple, found))
    edges = {link for link in links if link[::-1] in links}
    graph = aw.EquivalenceClass(truth.dag.nodes, links - edges, edges)
    try:
        return aw.shd(aw.extend_to_dag(graph), truth)
    except aw.ModelError:
        return aw.shd(graph, truth)
