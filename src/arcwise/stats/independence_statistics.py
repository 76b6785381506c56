"""The statistics of the tests of conditional independence, and their p-values.

G² and χ² compare the counts of x against y, within each combination of the given variables, with the counts
that independence predicts. Fisher's z is a partial correlation, scaled to be standard normal. G², χ² and the
square of z all follow a χ² distribution when x and y are independent.
"""

import math

from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import kernel, subkernel
from arcwise.stats.counting import PackedRows, Tally

G2, CHI2, FISHER_Z = range(3)

NO_VARIANCE = 1e-11
"""A smaller share of a variable's variance than this is rounding error."""

_PRECISION = 1e-14
# From here on the asymptotic series of the tail reaches full precision before it diverges.
_FAR_TAIL = 50.0


@kernel
def log_tail(statistic: float, freedom: float) -> float:
    """Give the log of the χ² distribution's upper tail, for whole degrees of freedom. It never underflows.

    This is the incomplete gamma function, by series 6.5.29 and 6.5.32 of Abramowitz and Stegun.
    """
    if statistic <= 0.0 or freedom <= 0.0:
        return 0.0
    if statistic == math.inf:
        return -math.inf
    half, shape, total, term = statistic / 2, freedom / 2, 0.0, 1.0
    if freedom == 1.0 and half <= _FAR_TAIL:
        return math.log(math.erfc(math.sqrt(half)))
    lead = (shape - 1.0) * math.log(half) - half - math.lgamma(shape)
    if half < shape:
        while term > _PRECISION * total:
            term *= half / shape
            total += term
            shape += 1.0
        return math.log1p(-math.exp(lead) * total)
    while abs(term) > _PRECISION * total and (shape > 0.5 or half > _FAR_TAIL):
        total += term
        shape -= 1.0
        term *= shape / half
    if shape == 0.5 and half <= _FAR_TAIL:
        return math.log(math.exp(lead) * total + math.erfc(math.sqrt(half)))
    return lead + math.log(total)


@subkernel
def stratum_statistic(
    form: int, packed: PackedRows, tally: Tally, first: int, x_states: int, y: int, y_states: int, margins: Floats
) -> float:
    """Give the share of G² or χ² that comes from the cells `first` to `first + x_states` of a tally.

    `margins` is scratch, (2, most states).
    """
    low, total, seen = packed.first_bit[y], 0.0, 0
    for state in range(y_states):
        margins[1, state] = 0.0
    for x_state in range(x_states):
        slot, cases = tally.slot[first + x_state], 0.0
        if slot >= 0:
            for state in range(y_states):
                count = float(tally.sums[slot, low + state])
                margins[1, state] += count
                cases += count
        margins[0, x_state] = cases
        total += cases
        seen += cases > 0.0
    statistic = 0.0
    for x_state in range(x_states if seen > 1 else 0):
        if margins[0, x_state] > 0.0:
            slot = tally.slot[first + x_state]
            for state in range(y_states):
                # Both are scaled by the total, so that counts which match exactly give exactly 0.
                observed, expected = tally.sums[slot, low + state] * total, margins[0, x_state] * margins[1, state]
                if form == G2 and observed > 0.0:
                    statistic += 2.0 * observed * math.log(observed / expected)
                elif form == CHI2 and expected > 0.0:
                    statistic += (observed - expected) ** 2 / expected
    return statistic / total if statistic > 0.0 else 0.0


@subkernel
def regress(correlations: Floats, factor: Floats, given: Ints, variable: int, row: int) -> float:
    """Give the share of a variable's variance that `given` leaves unexplained.

    The first rows of `factor` hold the Cholesky factor of `given`; the variable's own goes in `row`.
    A given variable that the earlier ones determine has 0 on the diagonal, and is passed over.
    """
    left = correlations[variable, variable]
    for position in range(len(given)):
        value = correlations[variable, given[position]]
        for earlier in range(position):
            value -= factor[row, earlier] * factor[position, earlier]
        value = value / factor[position, position] if factor[position, position] > 0.0 else 0.0
        factor[row, position] = value
        left -= value * value
    return left if left > NO_VARIANCE else 0.0


@subkernel
def fisher_z(covariance: float, x_variance: float, y_variance: float, spare_cases: float) -> float:
    """Give z from what is left of two variables. One that the given variables determine is independent of all."""
    if x_variance == 0.0 or y_variance == 0.0 or spare_cases <= 0.0:
        return 0.0
    correlation = covariance / math.sqrt(x_variance * y_variance)
    if 1.0 - correlation * correlation <= NO_VARIANCE:
        return math.copysign(math.inf, correlation)
    return math.atanh(correlation) * math.sqrt(spare_cases)
