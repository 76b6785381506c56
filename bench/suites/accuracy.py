"""How near the default learner comes to the true graph."""

import statistics
from unittest import mock

import arcwise as aw
from arcwise.learning.structure import objective
from arcwise.stats import scorer
from bench.networks import CLASSIC, fresh_rows, network
from bench.peers import measure
from bench.tables import duration, heading, row

# The default was chosen on these networks and no others.
TUNED_ON = [
    "asia",
    "sachs",
    "child",
    "insurance",
    "alarm",
    "water",
    "barley",
    "hailfinder",
    "win95pts",
    "pathfinder",
    "random30-1",
    "dense30-1",
]
CASES = {
    "Networks that took no part in the choice": {
        "earthquake": [1_000], "survey": [500, 20_000], "mildew": [1_000, 20_000], "hepar2": [100, 2_000, 50_000],
        "random20-7": [100, 1_000, 10_000], "dense40-7": [1_000, 10_000, 100_000], "random60-7": [500, 5_000, 50_000],
        "random120-7": [5_000], "andes": [500, 5_000], "munin1": [2_000], "pigs": [1_000],
    },
    "Fresh samples from networks that did": {
        "asia": [100, 5_000], "child": [500, 5_000], "insurance": [100, 1_000, 20_000],
        "alarm": [1_000, 20_000, 500_000], "hailfinder": [10_000], "win95pts": [1_000, 10_000],
    },
}  # fmt: skip


def accuracy(seed):
    """The default against bnlearn's tabu search and pyAgrum's MIIC."""
    everything = []
    for title, cases in CASES.items():
        heading(f"{title}: SHD, and time", "Case", "True arcs", "arcwise", "bnlearn tabu", "pyAgrum MIIC")
        results = [_contest(name, count, seed) for name, counts in cases.items() for count in counts]
        _summarise("These cases", results)
        everything += results
    _summarise("All cases", everything)
    _summarise("Those with 5,000 rows or more", [result for result in everything if result[0] >= 5_000])


def _contest(name, count, seed):
    rows, truth = fresh_rows(name, count, seed), network(name).dag
    runs = [
        measure("arcwise", "structure.learn", rows=rows),
        measure("bnlearn", "structure.learn", rows=rows, method="tabu", score="bic", limit=600),
        measure("pyagrum", "structure.learn", rows=rows, method="miic", limit=10),
    ]
    for run in runs:
        run["shd"] = aw.shd(aw.DAG(truth.nodes, run["found"]), truth) if "found" in run else None
    cells = ["no result" if run["shd"] is None else f"{run['shd']}, {duration(run['seconds'])}" for run in runs]
    row(f"{name}, {count:,}", len(truth.arcs), *cells)
    return count, *runs


def _summarise(label, results):
    for place, peer in [(2, "tabu"), (3, "MIIC")]:
        pairs = [(result[1], result[place]) for result in results if result[place]["shd"] is not None]
        ours, theirs = (sum(pair[side]["shd"] for pair in pairs) for side in (0, 1))
        time = statistics.geometric_mean(one["seconds"] / other["seconds"] for one, other in pairs)
        print(f"\n{label}, against {peer}: total SHD {ours} to {theirs} ({ours / theirs:.2f}), time {time:.2f}.")


def optimum(seed):
    """The order search against the true graph's BIC, on 5,000 rows of every classic network."""
    heading("BIC of the order search above that of the true graph", "Network", "Lead")
    for name in CLASSIC:
        rows = fresh_rows(name, 5_000, seed)
        found = aw.learn_structure(rows, method="order", score="bic")
        row(name, f"{aw.score(found, rows, 'bic') - aw.score(network(name), rows, 'bic'):,.1f}")


def choice(seed):
    """The default beside its alternatives, on the networks that it was chosen on."""
    sizes = [100, 500, 2_000, 10_000]
    samples = {count: [(name, fresh_rows(name, count, seed)) for name in TUNED_ON] for count in sizes}
    heading("Total SHD over 12 networks", "Learner", *(f"{count:,} rows" for count in sizes), "All")

    def line(label, **options):
        totals = [
            sum(aw.shd(aw.learn_structure(rows, **options), network(name)) for name, rows in samples[count])
            for count in sizes
        ]
        row(label, *totals, sum(totals))

    line("order, auto (the default)")
    for method in ["tabu", "hc"]:
        line(f"{method}, auto", method=method)
    for score in ["bic", "qnml"]:
        line(f"order, {score}", score=score)
    line("tabu, bic", method="tabu", score="bic")
    with mock.patch.multiple(scorer, _AUTO_PER_PARAMETER=1.0, _AUTO_PER_SEEN_CELL=0.0):
        line("order, AIC's penalty with the default's prior")
    with mock.patch.multiple(objective, _ARC_COST_PER_LOG_VARIABLES=1.0, _ARC_COST_PER_LOG_CASES=0.0):
        line("order, auto, with ln p alone for an arc")
