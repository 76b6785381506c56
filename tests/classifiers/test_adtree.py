import numpy as np
import pytest
from scipy.special import expit

import arcwise as aw
from arcwise.classifiers.adtree import ADTree
from tests.classifiers.mixed_tables import LOANS, parted, random_table


def naive_scores(features, classes, weights, rounds):
    """Boost by trying every test under every prediction node, and give the training rows' summed scores."""
    labels = classes.max() + 1
    signs = np.where(classes[:, None] == np.arange(labels == 2, labels), 1, -1)
    scores, nodes = np.zeros(signs.shape), [np.ones(len(classes), bool)]

    def sums(rows):
        present = weights[:, None] * np.exp(-signs * scores) * rows[:, None]
        return (present * (signs > 0)).sum(axis=0), (present * (signs < 0)).sum(axis=0)

    def settle(rows):
        favour, against = sums(rows)
        scores[rows] += np.log((favour + 1) / (against + 1)) / 2

    def left(sides):
        within = sum(2 * np.sqrt((favour + 1) * (against + 1)).sum() for favour, against in map(sums, sides))
        return round(within + np.sum(sums(~(sides[0] | sides[1]))), 7)

    settle(nodes[0])
    for _ in range(rounds):
        tests = []
        for node in nodes:
            for cells, size in zip(features.values.T, features.sizes, strict=True):
                known = node & ~np.isnan(cells)
                holding = [known & (cells == level if size else cells <= level) for level in np.unique(cells[known])]
                tests += [(holds, known & ~holds) for holds in holding if (known & ~holds).any()]
        for side in min(tests, key=left):
            settle(side)
            nodes.append(side)
    return scores


@pytest.mark.parametrize(("seed", "labels"), [(0, 2), (1, 2), (2, 3), (3, 4)])
def test_boosting_matches_its_twin(seed, labels):
    features, classes, weights = random_table(seed, 50, labels=labels)
    chances = expit(2 * naive_scores(features, classes, weights, 5))
    expected = np.hstack([1 - chances, chances]) if labels == 2 else chances / chances.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(ADTree(rounds=5).fit(features, classes, weights).predict_proba(features), expected)


def test_tests_alternate_with_predictions():
    model = ADTree().fit(*random_table(0))
    nodes = model.tree_nodes()
    assert len(nodes) == model.n_nodes_
    assert len(nodes) - len({node.parent for node in nodes[1:]}) == model.n_leaves_
    assert all((node.column is None) != (nodes[node.parent].column is None) for node in nodes[1:])


def test_the_tree_is_printed_with_its_scores():
    assert "always: -0.144\n|   income = high: +" in str(ADTree(rounds=1).fit(*parted(LOANS)))


def test_constant_columns_leave_only_the_root():
    assert ADTree().fit(np.ones((4, 2)), [0, 1, 1, 1]).n_nodes_ == 1


def test_too_many_rounds_are_refused():
    with pytest.raises(aw.TooLargeError, match="fewer rounds"):
        ADTree(rounds=10**9).fit(*parted(LOANS))
