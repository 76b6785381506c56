import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.classifiers import tree_growing
from arcwise.classifiers.c45 import C45
from arcwise.classifiers.id3 import ID3
from arcwise.classifiers.tree_nodes import depth_first
from arcwise.runtime.progress import watching
from tests.classifiers import naive_trees
from tests.classifiers.mixed_tables import LOANS, parted, random_table


def assert_same(model, twin, seed):
    new = random_table(seed + 1000)[0]
    assert model.n_nodes_ == naive_trees.size(twin)
    expected = [naive_trees.probabilities(twin, row) for row in new.values]
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-9)


@pytest.mark.parametrize("kind", [ID3, C45])
def test_the_weather_tree_is_the_textbook_one(kind, shared_data):
    model = kind().fit(*parted(aw.read_table(shared_data / "tables/weka/weather.nominal.arff")))
    tests = {node.condition: node.column for node in model.tree_nodes() if node.column}
    assert tests == {"": "outlook", "outlook = sunny": "humidity", "outlook = rainy": "windy"}
    assert (model.n_leaves_, model.n_nodes_) == (5, 8)
    assert "outlook = sunny\n|   humidity = high: no (3)" in str(model)


def test_c45_cuts_at_a_value_of_the_data(shared_data):
    model = C45().fit(
        *parted(aw.read_table(shared_data / "tables/weka/weather.numeric.arff", kinds={"humidity": "number"}))
    )
    assert "humidity <= 75: yes (2)" in str(model)


def test_id3_splits_the_loans_on_income():
    assert ID3().fit(*parted(LOANS)).tree_nodes()[0].column == "income"


def test_id3_learns_exclusive_or_although_the_first_split_gains_nothing():
    table = pd.DataFrame({"a": list("ppqq"), "b": list("pqpq")})
    assert ID3().fit(table, [0, 1, 1, 0]).predict(table).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("seed", range(4))
def test_id3_matches_its_twin(seed):
    features, classes, weights = random_table(seed, 40)
    twin = naive_trees.Learner(features, classes, by_ratio=False).grow(weights)
    assert_same(ID3().fit(features, classes, weights), twin, seed)


def test_c45_matches_its_twin_grown_pruned_and_raised():
    raised = 0
    for seed in range(8):
        features, classes, weights = random_table(seed, gaps=seed % 3 / 10)
        weights = weights if seed % 2 else np.ones(len(weights))
        twin = naive_trees.Learner(features, classes, by_ratio=True)
        full = twin.grow(weights)
        assert_same(C45(prune=False).fit(features, classes, weights), full, seed)
        for raising in (False, True):
            assert_same(C45(raising=raising).fit(features, classes, weights), twin.prune(full, weights, raising), seed)
        raised += twin.raised
    assert raised


def test_a_tree_may_be_deeper_than_the_recursion_limit():
    x, y = np.arange(1500.0)[:, None], np.arange(1500) % 2
    model = ID3().fit(x, y)
    assert max(depth for depth, _ in depth_first(model.tree_nodes())) > 1000
    assert model.score(x, y) == 1


def test_a_large_tree_pauses_to_report_and_loses_no_weight():
    features, classes, weights = random_table(0, 150_000, gaps=0.2)
    reports = set()
    with watching(lambda activity, *_: reports.add(activity)):
        nodes = C45().fit(features, classes, weights).tree_nodes()
    assert reports == {"Growing a tree", "Pruning a tree"}
    leaves = [node.values for node in nodes if node.column is None]
    np.testing.assert_allclose(np.sum(leaves, axis=0), np.bincount(classes, weights))


def test_weights_that_are_shares_of_a_whole_still_grow_a_tree():
    features, classes, _ = random_table(0, 64)
    assert str(C45().fit(features, classes, np.full(64, 1 / 64))) == str(C45().fit(features, classes))


def test_adjacent_floats_and_huge_ones_are_told_apart():
    x = np.array([[-1.7e308], [1 + 2**-52], [1 + 2**-51], [1.7e308]])
    assert ID3().fit(x, [0, 1, 0, 1]).predict(x).tolist() == [0, 1, 0, 1]


def test_a_date_is_printed_as_a_date():
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=20)})
    assert "day <= 2024-01-10: 0 (10)" in str(C45().fit(table, np.arange(20) // 10))


def test_a_tree_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(tree_growing, "MAX_TREE_CELLS", 1000)
    with pytest.raises(aw.TooLargeError, match="min_rows"):
        ID3().fit(*random_table(0, 2000))


@pytest.mark.parametrize("options", [{"confidence": 0.6}, {"confidence": 0}, {"min_rows": 0}, {"prune": "no"}])
def test_a_bad_option_is_named(options):
    with pytest.raises(aw.OptionError, match=next(iter(options))):
        C45(**options).fit(*parted(LOANS))
