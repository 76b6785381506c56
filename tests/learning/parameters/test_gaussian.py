import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.learning.parameters.gaussian import gaussian_node, updated_gaussian_node
from arcwise.stats.encoding import encode


def table(rows=90, seed=0):
    rng = np.random.default_rng(seed)
    group, x, z = rng.integers(3, size=rows), rng.normal(size=rows), rng.normal(size=rows)
    y = group + (1 + group) * x - z + rng.normal(size=rows)
    return pd.DataFrame({"g": pd.Categorical.from_codes(group, list("abc")), "x": x, "z": z, "y": y})


def encoded(frame, **options):
    return encode(frame, continuous="gaussian", kinds=dict.fromkeys("xyz", "number"), **options)


def fitted(dataset, parents="xgz"):
    dataset = encoded(dataset) if isinstance(dataset, pd.DataFrame) else dataset
    variables = dict(zip(dataset.names, dataset.variables, strict=True))
    return gaussian_node(variables["y"], [variables[name] for name in parents], dataset)


def assert_same(one, other, tolerance=1e-9):
    for part in ("intercept", "slopes", "variance"):
        assert getattr(one, part) == pytest.approx(getattr(other, part), rel=tolerance)


def test_each_combination_gets_least_squares_and_the_unbiased_variance():
    frame = table()
    node = fitted(frame)
    for at, (_, rows) in enumerate(frame.groupby("g", observed=True)):
        terms, (squares,), *_ = np.linalg.lstsq(np.c_[np.ones(len(rows)), rows.x, rows.z], rows.y)
        assert [node.intercept[at], *node.slopes[at]] == pytest.approx(terms)
        assert node.variance[at] == pytest.approx(squares / (len(rows) - 3))


def test_a_large_mean_costs_no_digits():
    frame = table()
    plain, shifted = fitted(frame), fitted(frame.assign(x=frame.x + 1e9, y=frame.y - 1e9))
    assert shifted.slopes == pytest.approx(plain.slopes, rel=1e-6)
    assert shifted.variance == pytest.approx(plain.variance, rel=1e-6)


def test_weights_copies_and_experiments_count_as_rows_do():
    dataset, rows = encoded(table()), np.arange(90)
    assert_same(fitted(dataset.replace(weights=1.0 + rows % 3)), fitted(dataset.take(rows.repeat(1 + rows % 3))))
    assert_same(fitted(dataset.take(np.tile(rows, 4)).replace(copies=4)), fitted(dataset))
    experiments = np.where(rows < 30, dataset.number_of["y"], dataset.number_of["x"]).astype(np.int16)
    assert_same(fitted(dataset.replace(set_variable=experiments)), fitted(dataset.take(rows[30:])))


@pytest.mark.parametrize("first", [1, 2, 5, 60, 90])
def test_updating_equals_fitting_all_rows(first):
    dataset = encoded(table())
    node = updated_gaussian_node(fitted(dataset.take(np.arange(first))), dataset.take(np.arange(first, 90)))
    assert_same(node, fitted(dataset))


def test_a_node_that_was_not_fitted_cannot_be_updated():
    with pytest.raises(aw.ModelError, match="y was not fitted"):
        updated_gaussian_node(aw.build_network({"y": aw.gaussian(sd=1)}).node("y"), encoded(table()))


def test_a_combination_with_few_rows_or_none_borrows_from_the_others():
    dataset = encoded(table())
    group = dataset.codes[dataset.number_of["g"]]
    dataset = dataset.take(np.append(np.flatnonzero(group == 0), np.flatnonzero(group == 1)[0]))
    node, overall = fitted(dataset), fitted(dataset, "xz")
    assert node.slopes[1] == pytest.approx(node.slopes[0])
    assert node.variance[1] == pytest.approx(node.variance[0])
    assert node.intercept[1] != pytest.approx(node.intercept[0])
    assert [node.intercept[2], node.variance[2]] == pytest.approx([float(overall.intercept), float(overall.variance)])


def test_constants_get_a_small_variance_and_no_slope():
    frame = table()
    dataset = encoded(frame)

    def constant(name):
        return dataset.replace(numbers=dataset.numbers | {dataset.number_of[name]: np.full(len(frame), 0.1)})

    node = fitted(constant("y"))
    assert (node.intercept.tolist(), node.slopes.any()) == ([0.1] * 3, False)
    assert 0 < node.variance.min() <= node.variance.max() < 1e-12
    assert not fitted(constant("x")).slopes[:, 0].any()
    node = fitted(frame.assign(y=frame.y.where(frame.g != "a", 0)))
    assert 1e-3 < node.variance[0] < node.variance[1] / 10


@pytest.mark.parametrize(
    ("column", "formula", "culprits"),
    [("y", "0.3 * z", '"y".* of "z",'), ("z", "7 * x + 1", '"z".* of "x",')],
)
def test_a_multiple_of_another_column_is_an_error_naming_both(column, formula, culprits):
    frame = table()
    with pytest.raises(aw.DataError, match=culprits):
        fitted(frame.assign(**{column: frame.eval(formula)}))


def test_an_exact_total_of_its_parents_gets_one_small_variance():
    frame = table()
    node = fitted(frame.assign(y=frame.x + frame.z))
    assert node.slopes == pytest.approx(np.ones((3, 2)))
    assert 0 < node.variance.min() == node.variance.max() < 1e-10
