"""Pools several models' probabilities into one calibrated set.

The pool is softmax(sum of w[m] * log p[m] + b), with weights of 0 or more. It is fitted to predictions for rows that
the models had not seen, by log loss. One model's weight is an inverse temperature (Guo et al. 2017); with two classes
that is Platt scaling. A Gaussian prior draws the weights toward equal shares, so that a few rows cannot upset them.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from arcwise.classifiers.native_threads import native_threads
from arcwise.runtime.arrays import Floats, Ints

_FLOOR = 1e-3
_SHARE_PRECISION = 100.0
_TOTAL_PRECISION = 1.0
_BIAS_PRECISION = 4.0


def pool(chances: Floats, weights: Floats, biases: Floats) -> Floats:
    """Give (rows, classes) from `chances` of (models, rows, classes)."""
    return softmax(np.einsum("m,mrc->rc", weights, _logs(chances)) + biases, axis=1)


def fit_pool(chances: Floats, classes: Ints, cases: Floats) -> tuple[Floats, Floats]:
    """Give each model's weight, and each class's bias."""
    logs, (models, rows, count) = _logs(chances), chances.shape
    truth = np.arange(rows), classes

    def loss(point: Floats) -> tuple[float, Floats]:
        weights, biases = point[:models], point[models:]
        pooled = log_softmax(np.einsum("m,mrc->rc", weights, logs) + biases, axis=1)
        excess = np.exp(pooled)
        excess[truth] -= 1
        excess *= cases[:, None]
        uneven, total = weights - weights.mean(), weights.sum() - 1
        prior = _SHARE_PRECISION * uneven @ uneven + _TOTAL_PRECISION * total**2 + _BIAS_PRECISION * biases @ biases
        by_weight = np.einsum("mrc,rc->m", logs, excess) + _SHARE_PRECISION * uneven + _TOTAL_PRECISION * total
        slope = np.concatenate([by_weight, excess.sum(axis=0) + _BIAS_PRECISION * biases])
        return prior / 2 - (cases * pooled[truth]).sum(), slope

    start = np.concatenate([np.full(models, 1 / models), np.zeros(count)])
    bounds = [(0, None)] * models + [(None, None)] * count
    with native_threads(len(start)):
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best[:models], best[models:]


def _logs(chances: Floats) -> Floats:
    """A forest's probability of 0 only says that no tree voted so; it must not veto the other models."""
    return np.log(chances + _FLOOR)
