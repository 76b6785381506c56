"""What arc priors do to the structure that is learned, when the data set the trust in them."""

import numpy as np

import arcwise as aw
from bench.networks import fresh_rows, network
from bench.tables import heading, row

# The rule for trust was chosen on asia, child and insurance, so it is confirmed on others.
NETWORKS = ("sachs", "alarm", "water", "random30")


def priors(seed, repeats=5):
    """Mean SHD with no prior, and with true and scrambled arc priors under trust="auto"."""
    heading("Arc priors of 0.9: mean SHD", "Network", "Rows", "No prior", "True", "Scrambled")
    for name in NETWORKS:
        for count in (100, 300, 1_000):
            found = np.mean([_distances(name, count, seed + repeat) for repeat in range(repeats)], axis=0)
            row(name, f"{count:,}", *(f"{mean:.1f}" for mean in found))


def _distances(name, count, seed):
    truth, rows = network(name).dag, fresh_rows(name, count, seed)
    other = dict(zip(truth.nodes, np.random.default_rng([seed, 1]).permutation(truth.nodes).tolist(), strict=True))
    lists = [], truth.arcs, [(other[parent], other[child]) for parent, child in truth.arcs]
    beliefs = [aw.Knowledge(arc_priors=dict.fromkeys(arcs, 0.9), trust="auto") for arcs in lists]
    return [aw.shd(aw.learn_structure(rows, knowledge=knowledge), truth) for knowledge in beliefs]
