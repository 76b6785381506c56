import numpy as np
import pytest
from scipy.stats import entropy

import arcwise as aw
from arcwise.classifiers.rules import RuleList
from tests.classifiers.mixed_tables import LOANS, parted, random_table


def naive_covers(features, classes, weights, criterion):
    """Give the rows that each rule is the first to cover."""
    prior, m = np.bincount(classes, weights) / weights.sum(), 10 * (criterion == "m-estimate")

    def worth(rows):
        counts = np.bincount(classes, weights * rows)
        estimate = (counts.max() + m * prior[counts.argmax()]) / (counts.sum() + m)
        return round(-entropy(counts, base=2) if criterion == "entropy" else estimate, 9)

    def narrowings(rows):
        for cells, size in zip(features.values.T, features.sizes, strict=True):
            levels = np.unique(cells[rows & ~np.isnan(cells)])
            for level in levels if size else levels[:-1]:
                yield from (rows & side for side in ([cells == level] if size else [cells <= level, cells > level]))

    left = np.ones(len(classes), bool)
    while left.any():
        rows = left
        while better := [each for each in narrowings(rows) if worth(each) > worth(rows)]:
            rows = max(better, key=lambda each: (worth(each), weights[each].sum()))
        yield rows
        left = left & ~rows


@pytest.mark.parametrize("criterion", ["m-estimate", "entropy", "frequency"])
@pytest.mark.parametrize("seed", range(2))
def test_covering_matches_its_twin(criterion, seed):
    features, classes, weights = random_table(seed, 30)
    model = RuleList(criterion=criterion).fit(features, classes, weights)
    for rule, rows in zip(model.rules(), naive_covers(features, classes, weights, criterion), strict=True):
        assert rule.counts == tuple(np.bincount(classes, weights * rows))
        assert set(model.predict(features.take(rows))) == {int(rule.label)}


def test_the_loans_are_printed_as_a_list():
    assert str(RuleList().fit(*parted(LOANS))).splitlines() == [
        "if income = low: bad (2)",
        "else if married = no: bad (1)",
        "else: good (2)",
    ]


def test_every_rule_but_the_last_covers_enough_rows():
    rules = RuleList(min_rows=8).fit(*random_table(0)).rules()
    assert min(sum(rule.counts) for rule in rules[:-1]) >= 8
    assert rules[-1].conditions == ()


def test_an_unknown_criterion_is_refused():
    with pytest.raises(aw.OptionError, match="m-estimate"):
        RuleList(criterion="gini").fit(*parted(LOANS))
