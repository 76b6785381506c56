import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import arcwise as aw

VIEWS = [["link"], ["word"]]


def pages(rows, seed):
    """Each view tells the class by one of many labels, so a few labelled rows have seen only some."""
    rng = np.random.default_rng(seed)
    classes = np.arange(rows) % 2
    table = pd.DataFrame({name: 15 * classes + rng.integers(15, size=rows) for name in ("link", "word")})
    return table.map("t{}".format).astype("category"), classes


def test_unlabelled_rows_raise_the_accuracy():
    (table, classes), new = pages(1000, 0), pages(500, 1)
    y = np.where(np.arange(1000) < 6, classes, np.nan)
    alone, together = (aw.CoTraining(views=VIEWS, rounds=rounds).fit(table, y) for rounds in (0, 30))
    assert alone.score(*new) < 0.8
    assert together.score(*new) > 0.95
    assert together.transduction_[:6].tolist() == classes[:6].tolist()
    assert f"labelled {together.n_added_} more rows" in str(together)


@pytest.mark.parametrize("gap", [None, np.nan, "", pd.NA])
def test_any_empty_class_marks_an_unlabelled_row(gap):
    model = aw.CoTraining(views=[[0], [1]]).fit([[0, 0], [1, 1], [0.1, 0.1]], ["low", "high", gap])
    assert model.classes_[model.transduction_].tolist() == ["low", "high", "low"]


@pytest.mark.parametrize(
    ("views", "message"),
    [(["link", "word"], "two lists"), ([["link"], ["link", "word"]], "Both views"), ([["link"], ["wrd"]], "wrd")],
)
def test_bad_views_are_refused(views, message):
    with pytest.raises(aw.ArcwiseError, match=message):
        aw.CoTraining(views=views).fit(*pages(20, 0))


def test_some_row_must_be_labelled():
    with pytest.raises(aw.DataError, match="some labelled rows"):
        aw.CoTraining().fit(np.eye(2), [None, None])


def test_scikit_learns_estimator_checks_pass():
    results = check_estimator(aw.CoTraining(), on_skip=None, on_fail=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}
