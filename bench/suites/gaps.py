"""Tables in which a fifth of the cells, chosen at random, are empty."""

import numpy as np

import arcwise as aw
from bench.networks import fresh_rows, network
from bench.peers import measure
from bench.tables import heading, race, row

EMPTY_SHARE = 0.2
# pyAgrum's time is in proportion to the rows, so it is timed on this many and scaled.
LOOPED_ROWS = 2_000


def predict(seed):
    """The posterior of one variable in each of 100,000 rows with gaps."""
    cases = (_predict(name, 100_000, seed) for name in ("insurance", "alarm", "win95pts"))
    race(f"predict_proba; pyAgrum scaled up from {LOOPED_ROWS:,} rows", ["arcwise", "pyagrum"], cases)


def em(seed):
    """The tables of the true graph, by EM. arcwise must reach at least pyAgrum's log-likelihood."""
    cases = (_em(name, count, seed) for name, count in [("asia", 1_000), ("alarm", 500)])
    race("EM", ["arcwise", "pyagrum"], cases)


def structural_em(seed):
    """Structure from rows with gaps, by hill climbing with BIC."""
    tools, cases = ["arcwise", "bnlearn"], []
    for name, count in [("asia", 500), ("child", 500)]:
        rows = _with_gaps(fresh_rows(name, count, seed), seed)
        results = [measure(tool, "gaps.structure_em", rows=rows, limit=15) for tool in tools]
        truth = network(name).dag
        distances = [aw.shd(aw.DAG(truth.nodes, each["found"]), truth) if "found" in each else "?" for each in results]
        cases.append((f"{name}, {count:,} (SHD {distances[0]} and {distances[1]})", results))
    race("Structural EM", tools, cases)


def gap_recovery(seed):
    """The default learner's SHD from rows with gaps, beside that from the same rows in full."""
    heading("Mean SHD over three samples", "Case", "Full rows", "With gaps", "Ratio")
    cases = [("child", 1_000), ("insurance", 5_000), ("alarm", 2_000), ("hailfinder", 2_000), ("hepar2", 2_000)]
    means = []
    for name, count in [*cases, ("win95pts", 2_000), ("random40-7", 2_000)]:
        distances = []
        for sample in range(3 * seed, 3 * seed + 3):
            rows = fresh_rows(name, count, sample)
            tables = rows, _with_gaps(rows, sample)
            distances.append([aw.shd(aw.learn_structure(table), network(name).dag) for table in tables])
        full, gapped = np.mean(distances, axis=0)
        row(f"{name}, {count:,}", f"{full:.1f}", f"{gapped:.1f}", f"{gapped / full:.2f}" if full else "")
        means.append((full, gapped))
    full, gapped = np.sum(means, axis=0)
    row("Total", f"{full:.1f}", f"{gapped:.1f}", f"{gapped / full:.2f}")


def _with_gaps(rows, seed):
    return rows.mask(np.random.default_rng(seed).random(rows.shape) < EMPTY_SHARE)


def _predict(name, count, seed):
    net, rows = network(name), _with_gaps(fresh_rows(name, count, seed), seed)
    target = rows.columns[0]
    ours = measure("arcwise", "gaps.predict", rows=rows, net=net, target=target)
    theirs = measure("pyagrum", "gaps.predict", rows=rows[:LOOPED_ROWS], net=net, target=target)
    np.testing.assert_allclose(ours["found"], theirs["found"], atol=1e-5)
    return name, [ours, theirs | {"seconds": theirs["seconds"] * count / LOOPED_ROWS}]


def _em(name, count, seed):
    net, rows = network(name), _with_gaps(fresh_rows(name, count, seed), seed)
    ours, theirs = (measure(tool, "gaps.em", rows=rows, net=net, limit=12) for tool in ("arcwise", "pyagrum"))
    if "found" in theirs:
        assert ours["found"] >= theirs["found"] - 1e-3 * abs(theirs["found"]), (ours, theirs)
    return f"{name}, {count:,}", [ours, theirs]
