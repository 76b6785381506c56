"""Whether several chains agree about every arc and every adjacency."""

from typing import NamedTuple

import numpy as np

from arcwise.runtime.arrays import Floats

BATCHES = 10
"""Each chain's graphs are averaged in this many consecutive runs."""


class Agreement(NamedTuple):
    """The worst of each measure over all the features."""

    r_hat: float
    effective_samples: float
    standard_error: float
    worst: int
    """The feature with the largest standard error."""


def agreement(shares: Floats, graphs: int) -> Agreement:
    """Judge yes-or-no features from their shares, (chains, BATCHES, features), among so many graphs in all.

    R-hat is that of Gelman and Rubin, on half chains. The standard error is the larger of those from the
    batches' means and from the half chains' means, so a slow drift cannot hide in it.
    """
    batches = shares.reshape(-1, shares.shape[-1])
    halves = batches.reshape(2 * len(shares), BATCHES // 2, -1).mean(axis=1)
    mean, between = halves.mean(axis=0), halves.var(axis=0, ddof=1)
    within = np.maximum((halves * (1 - halves)).mean(axis=0), 1 / graphs)
    variance = np.maximum(batches.var(axis=0, ddof=1) / len(batches), between / len(halves))
    # A feature that is nearly always or never there has no sample size worth the name.
    doubtful = (mean > 0.05) & (mean < 0.95) & (variance > 0)
    samples = (mean * (1 - mean))[doubtful] / variance[doubtful]
    r_hat = np.sqrt(1 + between / within).max()
    return Agreement(
        float(r_hat), float(samples.min(initial=graphs)), float(variance.max() ** 0.5), int(variance.argmax())
    )
