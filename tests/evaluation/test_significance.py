import numpy as np
import pytest
from scipy import stats

from arcwise.evaluation.significance import corrected_t, effective_rows, pseudo_values, wilson_interval

GAPS = np.array([0.02, -0.01, 0.03, 0.04, 0.0, 0.01, 0.05, 0.02, -0.02, 0.03])


def test_without_overlap_the_test_is_students():
    plain = stats.ttest_1samp(GAPS, 0)
    assert corrected_t(GAPS, 0) == pytest.approx((GAPS.mean(), *plain.confidence_interval(), plain.pvalue))


def test_the_correction_shrinks_the_statistic_as_nadeau_and_bengio_give_it():
    statistic = stats.ttest_1samp(GAPS, 0).statistic / np.sqrt(1 + 10 / 9)
    assert corrected_t(np.append(GAPS, np.nan), 1 / 9).p_value == pytest.approx(2 * stats.t.sf(statistic, 9))


def test_equal_models_do_not_differ():
    assert corrected_t(np.zeros(10), 1 / 9) == (0, 0, 0, 1)


def test_the_pseudo_values_of_a_mean_are_the_values():
    np.testing.assert_allclose(pseudo_values(GAPS.mean(), (GAPS.sum() - GAPS) / 9), GAPS, atol=1e-12)


@pytest.mark.parametrize("right", [0, 7, 20])
def test_the_interval_is_wilsons(right):
    expected = stats.binomtest(right, 20).proportion_ci(0.9, "wilson")
    assert wilson_interval(right / 20, 20, 0.9) == pytest.approx(tuple(expected))


def test_rows_that_are_right_or_wrong_together_count_as_their_groups():
    groups = np.repeat(np.arange(20), 10)
    assert effective_rows(groups % 2.0, np.ones(200), groups) == pytest.approx(19)
    assert effective_rows(groups % 2.0, np.ones(200), None) == 200
