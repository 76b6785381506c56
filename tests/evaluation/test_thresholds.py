import numpy as np
import pytest
from sklearn.metrics import f1_score

import arcwise as aw
from arcwise.evaluation.thresholds import choose_offsets, cost_matrix, decide


def calibrated(prior, rows=3000, seed=0):
    random = np.random.default_rng(seed)
    probabilities = random.dirichlet(4 * np.array(prior), rows)
    return probabilities, (random.random((rows, 1)) > probabilities.cumsum(axis=1)[:, :-1]).sum(axis=1)


def test_unsmoothed_threshold_is_as_good_as_any_that_trial_finds():
    probabilities, classes = calibrated([0.9, 0.1], 400)
    weights = np.random.default_rng(1).random(400)

    def value(offsets):
        return f1_score(classes, decide(probabilities, offsets), average="macro", sample_weight=weights)

    best = max(value([0, offset]) for offset in np.arange(-3, 3, 0.1))
    assert value(choose_offsets(probabilities, classes, weights, smoothing=0)) >= best - 1e-12


@pytest.mark.parametrize("prior", [[0.93, 0.07], [0.85, 0.1, 0.05]])
def test_offsets_raise_macro_f1_on_new_rows(prior):
    offsets = choose_offsets(*calibrated(prior))
    probabilities, classes = calibrated(prior, 20_000, seed=1)
    plain, tuned = (f1_score(classes, decide(probabilities, each), average="macro") for each in (None, offsets))
    assert tuned > plain + 0.02


def test_perfect_predictions_are_left_alone():
    assert not choose_offsets(np.eye(3)[[0, 1, 2, 0]], [0, 1, 2, 0], metric="mcc").any()


def test_costs_put_the_threshold_at_their_ratio():
    costs = cost_matrix({("ill", "well"): 4}, ["well", "ill"])
    assert decide([[0.81, 0.19], [0.79, 0.21]], costs=costs).tolist() == [0, 1]


@pytest.mark.parametrize("costs", [{("a", "c"): 1}, {"a": 2}, {("a", "b"): -1}, [[0, 1]], "high"])
def test_bad_costs_are_refused(costs):
    with pytest.raises(aw.ArcwiseError):
        cost_matrix(costs, ["a", "b"])
