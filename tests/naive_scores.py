"""Slow, obvious twins of the scores, straight from their definitions."""

import functools
import itertools
import math

import numpy as np
from scipy import stats
from scipy.special import gammaln, multigammaln, xlogy

from arcwise.stats import scorer


def family_score(dataset, child, parents, name, ess=1.0, penalty=1.0):
    weights = (np.ones(dataset.rows) if dataset.weights is None else dataset.weights.copy()) / dataset.copies
    if dataset.set_variable is not None:
        weights[dataset.set_variable == child] = 0
    cost = penalty * {"aic": 1.0, "bic": math.log(weights.sum()) / 2}.get(name, 0.0)
    if dataset.sizes[child] == 0 and name in ("bge", "auto"):
        labels, numbers = [p for p in parents if dataset.sizes[p]], [p for p in parents if not dataset.sizes[p]]
        prior = (1.0, True) if name == "auto" else (ess, False)
        groups = itertools.product(*(range(dataset.sizes[label]) for label in labels))
        shares = (weights * (states == dataset.codes[labels].T).all(axis=1) for states in groups)
        return sum(_bge(dataset, [*numbers, child], w, *prior) - _bge(dataset, numbers, w, *prior) for w in shares)
    if dataset.sizes[child] == 0:
        return _regressions(dataset, child, parents, weights, cost)
    if not dataset.sizes[list(parents)].all():
        return -math.inf
    counts = np.zeros(dataset.sizes[[*parents, child]])
    np.add.at(counts, tuple(dataset.codes[[*parents, child]]), weights)
    counts = counts.reshape(-1, counts.shape[-1])
    (q, r), totals = counts.shape, counts.sum(axis=1)
    if name in ("k2", "bdeu", "bds"):
        a = {"k2": 1.0, "bdeu": ess / (q * r), "bds": ess / (np.count_nonzero(totals) * r)}[name]
        return (gammaln(a + counts) - gammaln(a)).sum() - (gammaln(r * a + totals) - gammaln(r * a)).sum()
    fit = xlogy(counts, counts).sum() - xlogy(totals, totals).sum()
    if name == "auto":
        seen = np.minimum(counts, 1).sum() - np.minimum(totals, 1).sum()
        return fit - scorer._AUTO_PER_PARAMETER * q * (r - 1) - scorer._AUTO_PER_SEEN_CELL * seen
    if name == "qnml":
        return fit - regret(round(totals.sum()), q * r) + regret(round(totals.sum()), q)
    return fit - cost * q * (r - 1)


@functools.cache
def regret(n, k):
    """The log of the sum of maximum likelihoods over all samples, by Kontkanen and Myllymäki's recurrence."""
    heads = np.arange(n + 1)
    sums = [1.0, stats.binom.pmf(heads, n, heads / n).sum()]
    for size in range(3, k + 1):
        sums.append(sums[-1] + n / (size - 2) * sums[-2])
    return math.log(sums[k - 1])


def _regressions(dataset, child, parents, weights, cost):
    labels = [parent for parent in parents if dataset.sizes[parent]]
    design = np.column_stack([np.ones(dataset.rows), *(dataset.numbers[p] for p in parents if p not in labels)])
    score = 0.0
    for states in itertools.product(*(range(dataset.sizes[label]) for label in labels)):
        score -= cost * (design.shape[1] + 1)
        w = weights * (states == dataset.codes[labels].T).all(axis=1)
        if not w.any():
            continue
        if min(w.sum(), np.count_nonzero(w)) <= design.shape[1]:
            return -math.inf
        y, root = dataset.numbers[child], np.sqrt(w)
        residuals = y - design @ np.linalg.lstsq(design * root[:, None], y * root)[0]
        deviation = math.sqrt(w @ residuals**2 / (w.sum() - design.shape[1]))
        score += w @ stats.norm.logpdf(residuals, scale=deviation)
    return score


def _bge(dataset, members, weights, ess, standardised):
    """The marginal likelihood of some columns under the normal-Wishart prior."""
    size, n, t = len(members), weights.sum(), ess / (ess + 1)
    if not size or not n:
        return 0.0
    values = np.array([dataset.numbers[member] for member in members])
    values -= np.average(values, 1, dataset.weights, keepdims=True)
    values /= np.average(values**2, 1, dataset.weights, keepdims=True) ** 0.5 if standardised else 1
    mean = np.average(values, 1, weights)
    scatter = n * np.atleast_2d(np.cov(values, aweights=weights, ddof=0)) + t * np.eye(size)
    scatter += n * ess / (n + ess) * np.outer(mean, mean)
    freedom = size + 2
    return (
        size / 2 * (math.log(ess / (n + ess)) - n * math.log(math.pi))
        + multigammaln((n + freedom) / 2, size)
        - multigammaln(freedom / 2, size)
        + freedom / 2 * size * math.log(t)
        - (n + freedom) / 2 * np.linalg.slogdet(scatter)[1]
    )


def best_score(dataset, name, constraints):
    """The best score of any DAG, by trying every order and every set of earlier parents."""
    count = len(dataset.names)

    @functools.cache
    def best(child, earlier):
        subsets = (s for size in range(constraints.max_parents + 1) for s in itertools.combinations(earlier, size))
        required = set(np.flatnonzero(constraints.required[child]))
        valid = (s for s in subsets if required <= set(s) and constraints.allowed[child, list(s)].all())
        return max((score(child, subset) for subset in valid), default=-math.inf)

    score = functools.cache(lambda child, parents: family_score(dataset, child, parents, name))
    orders = itertools.permutations(range(count))
    return max(sum(best(order[at], tuple(sorted(order[:at]))) for at in range(count)) for order in orders)
