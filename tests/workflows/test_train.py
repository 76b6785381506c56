import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.workflows.labelled import labelled_table

X = np.arange(40) + 0.5


def table(y):
    return pd.DataFrame({"x": X, "y": y})


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ("a", 'only the class "a"'),
        (np.nan, "no class at all"),
        (X, "is continuous"),
        ([f"p{at}" for at in range(40)], "identifiers"),
    ],
)
def test_a_target_that_cannot_be_learned_is_explained(y, message):
    with pytest.raises(aw.DataError, match=message):
        aw.train(table(y), "y")


def test_an_unknown_target_lists_the_columns():
    with pytest.raises(aw.UnknownNameError, match='"x", "y"'):
        aw.train(table(X > 9), "z")


def test_rows_without_a_class_or_a_weight_are_left_out(caplog):
    found = labelled_table(table([None, 1, 0, 1] * 10).assign(n=[1, 0, 2, 3] * 10), "Y", weights="n")
    assert (found.target, found.features.names, found.rows[:3].tolist()) == ("y", ("x",), [2, 3, 6])
    assert (found.y[:2].tolist(), found.weights[:2].tolist()) == ([0, 1], [2, 3])
    assert "10 of 40 rows" in caplog.text


@pytest.mark.parametrize("y", [X > 20, (X > 20) * 7, np.where(X > 20, "hi", "lo"), pd.Categorical((X > 20) * 1)])
def test_predictions_compare_equal_to_the_users_column(y):
    assert (aw.train(table(y), "y", model="c45").predict(table(y)) == table(y)["y"]).all()


def test_many_numbered_classes_need_only_their_kind():
    rows = table(np.arange(40) // 2)
    with pytest.raises(aw.DataError, match="label"):
        aw.train(rows, "y")
    assert aw.train(rows, "y", model="knn(k=1)", kinds={"y": "label"}).score(rows, rows["y"]) == 1


def test_an_array_is_read_in_the_tables_column_order():
    rows = pd.DataFrame({"z": X, "y": X > 20, "a": X % 3})
    assert aw.train(rows, "y", model="c45").predict([[30, 1], [1, 30]]).tolist() == [True, False]
