import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import arcwise as aw
from arcwise.stats.encoding import encode
from arcwise.stats.independence import make_tester, new_bench, run_tests
from arcwise.stats.independence_statistics import log_tail
from tests.networks import random_network


def slow_statistic(frame, x, y, given, test):
    tables = {}
    for row in frame[[x, y, *given]].dropna().itertuples(index=False):
        tables.setdefault(row[2:], []).append(row[:2])
    total = 0.0
    for pairs in tables.values():
        counts = stats.contingency.crosstab(*zip(*pairs, strict=True)).count
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
        seen = counts > 0
        terms = 2 * counts[seen] * np.log(counts[seen] / expected[seen]), (counts - expected) ** 2 / expected
        total += terms[test == "chi2"].sum()
    return total


def test_the_tail_is_scipys():
    for freedom, ratio in itertools.product(
        [1, 2, 3, 4, 7, 36, 101, 1001, 40000], [1e-4, 0.3, 0.99, 1, 1.1, 3, 33, 120]
    ):
        expected = stats.chi2.logsf(ratio * freedom, freedom)
        if expected > -700:
            assert log_tail(float(ratio * freedom), float(freedom)) == pytest.approx(expected, rel=1e-9, abs=1e-9)


def test_the_tail_still_ranks_what_underflows():
    assert log_tail(1e6, 1.0) == pytest.approx(math.log(2) + stats.norm.logsf(1e3), rel=1e-12)


@pytest.mark.parametrize("test", ["g2", "chi2"])
@pytest.mark.parametrize("gaps", [0, 0.15])
@pytest.mark.parametrize("rows", [40, 1500])
def test_one_count_tests_every_other_variable(test, gaps, rows):
    frame = aw.sample(random_network(rows, 7), rows, seed=1)
    frame = frame.mask(np.random.default_rng(0).random(frame.shape) < gaps)
    dataset = encode(frame)
    tester = make_tester(dataset, test)
    bench, names = new_bench(tester, 2), dataset.names
    for size, count in itertools.product(range(3), (1, 4)):
        given, others = np.arange(1, 1 + size), np.arange(3, 3 + count)
        run_tests(tester, bench, 0, given, others)
        for place, y in enumerate(others):
            expected = slow_statistic(frame, names[0], names[y], [names[at] for at in given], test)
            freedom = (dataset.sizes[0] - 1) * (dataset.sizes[y] - 1) * dataset.sizes[given].prod()
            assert bench.statistics[place] == pytest.approx(expected, abs=1e-9)
            assert bench.log_p[place] == pytest.approx(stats.chi2.logsf(expected, freedom), abs=1e-8)


@pytest.mark.parametrize("rows", [256, 1001])
def test_bitsets_give_the_same_statistics_as_the_family_count(rows):
    dataset = encode(aw.sample(random_network(5, 8, zeros=0.3), rows))
    rng, found = np.random.default_rng(0), []
    questions = [(rng.permutation(8), size) for size in range(3) for _ in range(10)]
    for many in (True, False):
        tester = make_tester(dataset, "g2", many=many)
        bench = new_bench(tester, 2)
        found.append([])
        for order, size in questions:
            run_tests(tester, bench, order[0], order[3 : 3 + size], order[1:3])
            found[-1] += bench.statistics[:2].tolist()
    assert found[0] == found[1]


def test_copies_of_a_row_count_as_one_case():
    dataset = encode(aw.sample(random_network(0, 3), 200))
    found = []
    for each in (dataset, dataset.take(np.tile(np.arange(200), 3)).replace(copies=3)):
        tester = make_tester(each, "g2")
        bench = new_bench(tester, 1)
        run_tests(tester, bench, 0, np.array([1]), np.array([2]))
        found.append(bench.statistics[0])
    assert found[0] == pytest.approx(found[1])


def test_a_conditioning_set_of_any_size_is_counted_in_batches():
    rng = np.random.default_rng(0)
    given = pd.DataFrame(rng.integers(0, 3, (400, 70))[rng.integers(0, 400, 2000)]).add_prefix("z")
    frame = given.assign(x=pd.Categorical(rng.integers(0, 90, 2000)), y=pd.Categorical(rng.integers(0, 99, 2000)))
    result = aw.independence_test(frame, "x", "y", given.columns)
    assert result.statistic == pytest.approx(slow_statistic(frame, "x", "y", given.columns, "g2"))
    assert (result.degrees_of_freedom, result.p_value) == (89 * 98 * 3**70, 1.0)
