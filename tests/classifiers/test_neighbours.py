import numpy as np
import pytest

from arcwise.classifiers.neighbours import Neighbours
from tests.classifiers.mixed_tables import random_table


def naive_squares(training, new):
    ranges = np.nanmax(training.values, axis=0) - np.nanmin(training.values, axis=0)
    apart = np.abs(new.values[:, None] - training.values)
    return (
        (np.nan_to_num(np.where(training.sizes > 0, np.sign(apart), apart / ranges), nan=1) ** 2).sum(axis=2).round(9)
    )


def naive_votes(squares, classes, weights, k):
    reach = np.sort(squares.repeat(weights.astype(int)))[k - 1]
    return np.bincount(classes, weights * (squares <= reach))


@pytest.mark.parametrize("k", [1, 5])
def test_votes_match_their_twin(k):
    (features, classes, weights), new = random_table(0), random_table(1)[0]
    votes = np.array([naive_votes(row, classes, weights, k) for row in naive_squares(features, new)]) + 0.1 / 3
    found = Neighbours(k=k).fit(features, classes, weights).predict_proba(new)
    np.testing.assert_allclose(found, votes / votes.sum(axis=1, keepdims=True))


def test_editing_drops_the_rows_that_are_outvoted():
    features, classes, _ = random_table(2)
    squares = naive_squares(features, features)
    votes = np.array([naive_votes(squares[row], classes, np.arange(80) != row, 3) for row in range(80)])
    expected = np.flatnonzero(votes[np.arange(80), classes] == votes.max(axis=1))
    assert Neighbours(reduce="edited").fit(features, classes).kept_.tolist() == expected.tolist()


def test_editing_never_drops_a_whole_class():
    assert 9 in Neighbours(reduce="edited").fit(np.arange(10.0)[:, None], [0] * 9 + [1]).kept_


@pytest.mark.parametrize("seed", range(3))
def test_condensed_and_reduced_sets_shrink_and_still_get_every_training_row_right(seed):
    features, classes, _ = random_table(seed, 200, gaps=0)
    condensed, reduced = (Neighbours(reduce=how).fit(features, classes) for how in ("condensed", "reduced"))
    assert set(reduced.kept_) < set(condensed.kept_) < set(range(200))
    assert condensed.score(features, classes) == reduced.score(features, classes) == 1


@pytest.mark.parametrize("reduce", ["none", "condensed", "edited", "reduced"])
def test_the_order_of_the_rows_is_no_matter(reduce):
    features, classes, _ = random_table(3)
    forward = Neighbours(reduce=reduce).fit(features, classes)
    backward = Neighbours(reduce=reduce).fit(features.take(slice(None, None, -1)), classes[::-1])
    np.testing.assert_allclose(forward.predict_proba(features), backward.predict_proba(features))


def test_copies_that_disagree_end_in_a_vote():
    model = Neighbours(reduce="reduced").fit([[0.0], [0.0], [0.0], [1.0]], ["a", "b", "b", "a"])
    assert model.predict([[0.0], [1.0]]).tolist() == ["b", "a"]
