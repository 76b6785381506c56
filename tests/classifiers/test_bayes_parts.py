"""The pieces that the Bayesian classifiers share, each against a slow and obvious twin."""

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.metrics import mutual_info_score

from arcwise.classifiers import exponents
from arcwise.classifiers.conditionals import add_evidence, count_cells, lay_out, log_tables
from arcwise.classifiers.cutting import MAX_INTERVALS, choose_cuts, random_cuts, state_codes
from arcwise.classifiers.dependence import Dependence
from arcwise.classifiers.features import numeric_features
from arcwise.stats.discretise import interval_codes
from arcwise.stats.mdl import mdl_cuts

SIZES = np.array([2, 3, 4, 2])
PARENTS = np.array([[-1, -1], [0, -1], [1, 0], [2, 1]])


def coded_rows(seed, rows=60, gaps=0.0):
    random = np.random.default_rng(seed)
    classes = np.arange(rows) % 3
    codes = (classes * (random.random((4, rows)) < 0.5) + random.integers(2, size=(4, rows))) % SIZES[:, None]
    codes[random.random(codes.shape) < gaps] = -1
    return codes.astype(np.int16), classes, random.integers(1, 4, rows).astype(float)


def slow_log_probability(codes, classes, weights, column, row, label, smoothing, backoff):
    if row[column] < 0:
        return 0.0
    matching, estimate = (classes == label) & (codes[column] >= 0), 1 / SIZES[column]
    for parent in [None, *PARENTS[column]]:
        if parent is not None:
            if parent < 0 or row[parent] < 0:
                break
            matching = matching & (codes[parent] == row[parent])
        count = weights[matching & (codes[column] == row[column])].sum()
        total = weights[matching].sum() + smoothing * SIZES[column] + backoff
        estimate = (count + smoothing + backoff * estimate) / total
    return np.log(estimate)


@pytest.mark.parametrize(("smoothing", "backoff"), [(1, 0), (0, 3), (0.25, 5)])
def test_tables_equal_counting_by_hand(smoothing, backoff):
    codes, classes, weights = coded_rows(0, gaps=0.2)
    layout, scores = lay_out(SIZES, PARENTS), np.zeros((60, 3))
    logs = log_tables(layout, count_cells(layout, codes, classes, weights, 3), smoothing, backoff)
    add_evidence(layout, logs, codes, scores)
    for (row, label), score in np.ndenumerate(scores):
        question = codes[:, row], label, smoothing, backoff
        assert score == pytest.approx(
            sum(slow_log_probability(codes, classes, weights, c, *question) for c in range(4))
        )


def test_exponents_maximise_the_likelihood_of_rows_left_out(monkeypatch):
    codes, classes, weights = coded_rows(1)
    evidence = np.empty((60, 3, 4))
    for row, label, column in np.ndindex(evidence.shape):
        others = weights - (np.arange(60) == row)
        evidence[row, label, column] = slow_log_probability(codes, classes, others, column, codes[:, row], label, 0, 2)

    def loss(powers):
        prior = exponents._PULL / 2 * ((powers - exponents._USUAL) ** 2).sum()
        return prior - weights @ log_softmax(evidence @ powers, axis=1)[np.arange(60), classes]

    monkeypatch.setattr(exponents, "_PASSES", 30)
    layout, beliefs = lay_out(SIZES, PARENTS), np.full((60, 3), 1 / 3)
    counts = count_cells(layout, codes, classes, weights, 3)
    tables = [log_tables(layout, counts, 0, 2, held_out=held) for held in (False, True)]
    found = exponents.fit_exponents(layout, *tables, beliefs, exponents.Rows(codes, classes, weights), np.arange(4))
    assert found == pytest.approx(minimize(loss, np.zeros(4), bounds=[(0, 1)] * 4).x, abs=1e-3)
    assert beliefs == pytest.approx(softmax(evidence @ found, axis=1))


def test_dependence_is_mutual_information():
    codes, classes, _ = coded_rows(2, rows=300)
    dependence = Dependence(codes, SIZES, classes, np.ones(300), 3)
    assert dependence.relevance == pytest.approx([mutual_info_score(column, classes) for column in codes], abs=1e-8)
    for (one, other), found in np.ndenumerate(dependence.pairs()):
        pair = codes[dependence.linked[[one, other]]]
        within = np.mean([mutual_info_score(*pair[:, classes == label]) for label in range(3)])
        assert found == (-np.inf if one == other else pytest.approx(within, abs=1e-8))


@pytest.mark.parametrize("seed", range(12))
def test_mdl_cuts_part_the_rows_as_the_discretiser_of_tables_does(seed):
    random = np.random.default_rng(seed)
    classes, weights = random.integers(4, size=400), random.uniform(0.5, 2, 400) ** (seed % 2)
    values = (classes[:, None] * [0, 0.5, 1, 3] + random.normal(size=(400, 4))).round(seed % 3)
    values[random.random(values.shape) < 0.1] = np.nan
    features = numeric_features(values)
    codes = state_codes(features, choose_cuts(features, classes, weights, "mdl", None))
    for found, column in zip(codes, values.T, strict=True):
        assert (found == interval_codes(column, mdl_cuts(column, classes, weights))).all()


def test_a_long_column_is_cut_near_the_true_place_and_never_too_finely():
    values = np.arange(50_000.0)
    features, weights = numeric_features(values[:, None]), np.ones(len(values))
    assert choose_cuts(features, (values > 12_345).astype(int), weights, "mdl", None)[0] == pytest.approx(
        12_345, abs=50
    )
    cuts = choose_cuts(features, (values // 490).astype(int), weights, "mdl", None)[0]
    assert len(cuts) == MAX_INTERVALS - 1
    assert np.diff([0, *cuts, len(values)]).max() < 2_000


def test_random_cuts_rise_differ_and_follow_the_seed():
    values = np.random.default_rng(0).normal(size=(200, 3))
    given = numeric_features(values), (values.sum(axis=1) > 0).astype(int), np.ones(200), 8
    cuts = random_cuts(*given, seed=0)
    assert ((cuts[..., :-1] < cuts[..., 1:]) | np.isinf(cuts[..., 1:])).all()
    assert len({draw.tobytes() for draw in cuts}) == 8
    assert np.array_equal(cuts, random_cuts(*given, seed=0))
    assert not np.array_equal(cuts, random_cuts(*given, seed=1))
