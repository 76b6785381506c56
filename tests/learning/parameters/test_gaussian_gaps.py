import numpy as np
import pytest

import arcwise as aw
from arcwise.inference.mixed_rows import MixedRows
from arcwise.learning.parameters.gaussian import gaussian_node
from arcwise.learning.parameters.gaussian_gaps import fit_mixed_with_gaps
from arcwise.model.dataset import GAP
from tests.mixed_networks import random_mixed, sampled_dataset


def blanked(dataset, name, rows):
    at = dataset.number_of[name]
    dataset.codes[at, rows] = GAP
    if at in dataset.numbers:
        dataset.numbers[at][rows] = np.nan
    return dataset.replace()


def test_full_rows_give_the_plain_fit():
    net = random_mixed(2)
    dataset = sampled_dataset(net, 2_000)
    for node in fit_mixed_with_gaps(net.dag, dataset, 1.0, 0):
        if node.variable.continuous:
            plain = gaussian_node(node.variable, node.parents, dataset)
            assert node.moments == pytest.approx(plain.moments)


@pytest.mark.parametrize("seed", range(4))
def test_the_fit_is_at_least_as_likely_as_the_truth(seed):
    net = random_mixed(seed, seed, 4)
    dataset = sampled_dataset(net, 2_000, gaps=0.25, seed=seed)
    found = aw.Network(fit_mixed_with_gaps(net.dag, dataset, 0.0, 0))
    assert MixedRows(found).log_likelihood(dataset).sum() > MixedRows(net).log_likelihood(dataset).sum()


def test_gaps_that_depend_on_a_child_give_the_closed_form_answer():
    """With y complete, the likelihood factors as p(y) p(x | y), and each part is a plain fit (Anderson 1957)."""
    net = aw.build_network({"x": aw.gaussian(mean=1e6, sd=2), "y": aw.gaussian(slopes={"x": 1}, sd=1)})
    dataset = sampled_dataset(net, 4_000)
    x, y = dataset.numbers[0] - 1e6, dataset.numbers[1] - 1e6
    found = fit_mixed_with_gaps(net.dag, blanked(dataset, "x", y > 1), 1.0, 0)[0]
    slope, intercept = np.polyfit(y[y <= 1], x[y <= 1], 1)
    assert found.intercept - 1e6 == pytest.approx(intercept + slope * y.mean(), abs=3e-3)
    assert found.variance == pytest.approx((x - slope * y)[y <= 1].var() + slope**2 * y.var(), rel=3e-3)


def test_a_hidden_class_separates_two_clusters():
    reading = aw.gaussian(given="class", mean={"a": -3, "b": 3}, sd=1)
    net = aw.build_network({"class": {"a": 0.3, "b": 0.7}, "x": reading, "y": reading})
    dataset = blanked(sampled_dataset(net, 1_000), "class", slice(None))
    hidden, x, _ = fit_mixed_with_gaps(net.dag, dataset, 1.0, 0)
    assert sorted(hidden.probabilities) == pytest.approx([0.3, 0.7], abs=0.04)
    assert sorted(x.intercept) == pytest.approx([-3, 3], abs=0.2)


def test_a_multiple_is_named_despite_gaps():
    net = aw.build_network({"x": aw.gaussian(sd=1), "y": aw.gaussian(slopes={"x": 2}, sd=1e-30)})
    with pytest.raises(aw.DataError, match=r'"y".*"x"'):
        fit_mixed_with_gaps(net.dag, sampled_dataset(net, 100, gaps=0.2), 1.0, 0)


def test_a_group_that_fits_exactly_keeps_a_sound_variance(caplog):
    dose = aw.gaussian(given="treated", slopes={"x": 1}, sd={"no": 1e-30, "yes": 1})
    net = aw.build_network({"treated": {"no": 0.5, "yes": 0.5}, "x": aw.gaussian(sd=1), "y": dose})
    found = fit_mixed_with_gaps(net.dag, blanked(sampled_dataset(net, 200), "x", slice(10)), 1.0, 0)
    assert found[2].variance.min() > 1e-3
    assert "still moving" not in caplog.text
