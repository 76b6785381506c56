"""Scores of a continuous child, from sums of products.

The child is regressed on its continuous parents by the sweep operator (Goodnight 1979). Once those are swept
out, the residual sum of squares with any one parent more or less is a single step away.
"""

import math
from typing import NamedTuple

from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import subkernel

SINGULAR = 1e-11
"""A variable is a linear function of others if they leave less than this share of its sum of squares."""


class GaussianRule(NamedTuple):
    bayesian: bool
    """Whether the score is BGe, rather than a penalised likelihood."""
    standardised: bool
    """Whether each variable is scaled to a variance of 1, so that BGe does not depend on units."""
    ess: float
    per_parameter: float
    per_parameter_log: float
    """As in `arcwise.stats.discrete_scores.Rule`."""


@subkernel
def prior_scatter(rule: GaussianRule) -> float:
    """Give what BGe's Wishart prior adds to each sum of squares, at two degrees of freedom more than variables."""
    return rule.ess / (rule.ess + 1.0) if rule.bayesian else 0.0


@subkernel
def regression_constant(rule: GaussianRule, cases: float, regressors: int) -> float:
    """Give the part of a regression's score that depends on its size alone."""
    if rule.bayesian:  # Kuipers, Moffa and Heckerman 2014, with the prior mean at the sample's.
        shape = 0.5 * (regressors + 3.0)
        gammas = math.lgamma(0.5 * cases + shape) - math.lgamma(shape)
        spread = (regressors + 1.5) * math.log(prior_scatter(rule))
        return 0.5 * math.log(rule.ess / (cases + rule.ess)) + gammas - 0.5 * cases * math.log(math.pi) + spread
    # The variance is the unbiased one, as in bnlearn.
    freedom = cases - regressors - 1.0
    return -0.5 * (cases * math.log(2.0 * math.pi / freedom) + freedom) if freedom > 1e-9 else -math.inf


@subkernel
def regression_score(
    rule: GaussianRule, cases: float, regressors: int, residual: float, total: float, determinant: float
) -> float:
    """Give the rest, from the residual and total sums of squares and the regressors' log-determinant."""
    if not residual > SINGULAR * total:
        return -math.inf
    if rule.bayesian:
        return -0.5 * (determinant + (cases + regressors + 3.0) * math.log(residual))
    return -0.5 * cases * math.log(residual)


@subkernel
def sweep(products: Floats, columns: Ints, totals: Floats, residuals: Floats) -> float:
    """Sweep out all members but the last, and give their log-determinant, or NaN if they are collinear.

    `products` is (members, variables), where member i is variable `columns[i]`. Afterwards its last row holds
    the child's residual products with the other variables, and its slopes at the swept ones; a swept member
    has minus its inverse on the diagonal. `residuals` (variables,) gets what is left of each of `totals`.
    """
    for variable in range(len(residuals)):
        residuals[variable] = totals[variable]
    determinant = 0.0
    for member in range(len(columns) - 1):
        row, column = products[member], columns[member]
        pivot = row[column]
        if not pivot > SINGULAR * totals[column]:
            return math.nan
        determinant += math.log(pivot)
        for variable in range(len(residuals)):
            residuals[variable] -= row[variable] * row[variable] / pivot
        for other in range(len(columns)):
            if other != member:
                target, factor = products[other], products[other, column] / pivot
                for variable in range(len(residuals)):
                    target[variable] -= factor * row[variable]
                target[column] = factor
        for variable in range(len(residuals)):
            row[variable] /= pivot
        row[column] = -1.0 / pivot
    return determinant


@subkernel
def add_regressions(
    rule: GaussianRule,
    cases: float,
    products: Floats,
    columns: Ints,
    totals: Floats,
    residuals: Floats,
    out: Floats,
) -> None:
    """Add one group of rows' share to the scores of a family and its neighbours, laid out as by a scorer."""
    regressors, child = len(columns) - 1, columns[-1]
    determinant, cross = sweep(products, columns, totals, residuals), products[len(columns) - 1]
    if math.isnan(determinant):
        for variable in range(len(out)):
            out[variable] = -math.inf
        return
    residual, total = cross[child], totals[child]
    # The members' places are worked out below; a residual of zero would mark them as collinear.
    for member in range(len(columns)):
        residuals[columns[member]] = math.inf
    constant = regression_constant(rule, cases, regressors + 1)
    for variable in range(len(out)):
        spare = residuals[variable]
        if not spare > SINGULAR * totals[variable]:
            out[variable] = -math.inf
        elif spare < math.inf:
            wider = determinant + math.log(spare) if rule.bayesian else 0.0
            left = residual - cross[variable] * cross[variable] / spare
            out[variable] += constant + regression_score(rule, cases, regressors + 1, left, total, wider)
    for member in range(len(columns)):
        column, count, left, narrower = columns[member], regressors, residual, determinant
        if member < regressors:
            inverse = -products[member, column]
            count, left, narrower = count - 1, left + cross[column] ** 2 / inverse, narrower + math.log(inverse)
        out[column] += regression_constant(rule, cases, count)
        out[column] += regression_score(rule, cases, count, left, total, narrower)


@subkernel
def parameter_cost(rule: GaussianRule, cases: float) -> float:
    return rule.per_parameter + rule.per_parameter_log * math.log(cases) if cases > 0.0 else 0.0
