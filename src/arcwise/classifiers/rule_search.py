"""The search for one rule, from general to specific, and the first rule of a list that covers each row."""

from typing import NamedTuple

from arcwise.classifiers.ranks import Ranks, between
from arcwise.classifiers.tree_splits import TIE, n_log_n
from arcwise.runtime.arrays import Floats, Ints
from arcwise.runtime.kernel import as_int, kernel, subkernel

RELATIONS = ("=", "<=", ">")
_EQUAL, _AT_MOST, _ABOVE = 0, 1, 2


class Search(NamedTuple):
    classes: Ints
    weights: Floats
    prior: Floats
    m: float
    """The weight of the prior; with 0 the m-estimate is the relative frequency."""
    by_entropy: bool
    least: float
    """The cases that a rule must cover."""
    sums: Floats
    """(levels and one for gaps, classes). It is all zeros between uses."""
    sides: Floats
    """(3, classes): the cases that meet a condition, for each relation."""
    known: Floats
    """The cases of each class that have a value."""


@subkernel
def _meets(cell: float, relation: int, value: float) -> bool:
    """A gap meets no condition."""
    return cell == value if relation == _EQUAL else cell <= value if relation == _AT_MOST else cell > value


@subkernel
def _quality(search: Search, side: int) -> tuple[float, float]:
    """Give the worth of a rule that covers one of `sides` and predicts its commonest class, and its cases."""
    cases, most, bits = 0.0, 0, 0.0
    for label in range(len(search.prior)):
        count = max(search.sides[side, label], 0.0)
        cases += count
        if count > search.sides[side, most]:
            most = label
        if search.by_entropy:
            bits += n_log_n(count)
    if search.by_entropy:
        return (bits - n_log_n(cases)) / cases, cases
    return (search.sides[side, most] + search.m * search.prior[most]) / (cases + search.m), cases


@kernel
def narrow_rule(values: Floats, ranks: Ranks, search: Search, rows: Ints) -> tuple[int, int, float, int]:
    """Find the condition that most improves the rule which covers `rows`; of equals, the one that covers most.

    Give its column, relation and value, and the number of rows that meet it, which are moved to the front.
    That number is 0 if no condition is an improvement.
    """
    sums, sides, known, labels = search.sums, search.sides, search.known, len(search.prior)
    for label in range(labels):
        sides[0, label] = 0.0
    for row in rows:
        sides[0, search.classes[row]] += search.weights[row]
    best, best_cases = _quality(search, as_int(0))
    best_column, best_relation, best_value = -1, 0, 0.0
    for column in range(len(ranks.sizes)):
        levels, is_label, last = ranks.distinct[column], ranks.sizes[column] > 0, -1
        for label in range(labels):
            known[label] = sides[_AT_MOST, label] = 0.0
        for row in rows:
            if ranks.codes[column, row] < levels:
                sums[ranks.codes[column, row], search.classes[row]] += search.weights[row]
                known[search.classes[row]] += search.weights[row]
        for level in range(levels):
            here = 0.0
            for label in range(labels):
                here += sums[level, label]
            if here == 0:
                continue
            for label in range(labels):
                sides[_EQUAL, label], sides[_ABOVE, label] = sums[level, label], known[label] - sides[_AT_MOST, label]
            for relation in range(len(RELATIONS)):
                if is_label != (relation == _EQUAL) or (not is_label and last < 0):
                    continue
                worth, cases = _quality(search, relation)
                is_wider = best_column >= 0 and worth > best - TIE and cases > best_cases * (1 + TIE)
                if cases >= search.least * (1 - TIE) and (worth > best + TIE or is_wider):
                    best, best_cases, best_column, best_relation = worth, cases, column, relation
                    best_value = ranks.levels[column, level]
                    if not is_label:
                        best_value = between(ranks.levels[column, last], best_value)
            for label in range(labels):
                sides[_AT_MOST, label] += sums[level, label]
                sums[level, label] = 0.0
            last = level
    kept = 0
    for at in range(len(rows) if best_column >= 0 else 0):
        if _meets(values[rows[at], best_column], best_relation, best_value):
            rows[at], rows[kept] = rows[kept], rows[at]
            kept += 1
    return best_column, best_relation, best_value, kept


@kernel
def first_rules(values: Floats, conditions: Floats, starts: Ints, found: Ints) -> None:
    """Rule r is `conditions[starts[r]:starts[r + 1]]`, each a column, a relation and a value. The last has none."""
    for row in range(len(values)):
        rule = at = 0
        while at < starts[rule + 1]:
            if _meets(values[row, int(conditions[at, 0])], int(conditions[at, 1]), conditions[at, 2]):
                at += 1
            else:
                rule += 1
                at = starts[rule]
        found[row] = rule
