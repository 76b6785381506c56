import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from arcwise.evaluation import splits

numbered = st.lists(st.integers(0, 7), min_size=2, max_size=60).map(lambda x: np.unique(x, return_inverse=True)[1])
several = numbered.filter(np.any)
shares = st.floats(0.01, 0.99)


@given(numbered, st.integers(2, 10), st.integers(0, 5))
def test_stratified_folds_test_each_row_once_and_spread_each_class(classes, count, seed):
    folds = splits.cross_validation(splits.stratified_places(classes, count, seed))
    assert len(folds) == min(count, len(classes))
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(classes)))
    assert all(sorted([*fold.train, *fold.test]) == list(range(len(classes))) for fold in folds)
    assert np.ptp([np.bincount(classes[fold.test], minlength=8) for fold in folds], axis=0).max() <= 1


@given(several, st.integers(2, 10), shares)
def test_a_group_is_never_on_both_sides(groups, count, share):
    classes = np.arange(len(groups)) % 3
    folds = splits.cross_validation(splits.grouped_places(classes, groups, count, 0))
    assert len(folds) == min(count, groups.max() + 1)
    for fold in [*folds, splits.percentage_split(classes, groups, share, 0)]:
        assert min(len(fold.train), len(fold.test)) > 0
        assert not set(groups[fold.train]) & set(groups[fold.test])


@given(several, st.integers(1, 10), shares)
def test_a_split_by_time_learns_only_from_the_past(moments, count, share):
    folds = splits.time_folds(moments, count)
    assert 1 <= len(folds) <= count
    for fold in [*folds, splits.time_split(moments, share)]:
        assert moments[fold.train].max() < moments[fold.test].min()


def test_a_percentage_split_keeps_the_classes_shares_and_changes_with_the_repeat():
    classes = np.repeat([0, 1], [90, 10])
    first, second = (splits.percentage_split(classes, None, 0.3, 0, repeat).test for repeat in (0, 1))
    assert np.bincount(classes[first]).tolist() == [27, 3]
    assert set(first) != set(second)
