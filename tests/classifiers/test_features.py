import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import arcwise as aw
from arcwise.classifiers import design
from arcwise.classifiers.design import fit_design
from arcwise.classifiers.features import features_like, features_of
from arcwise.files.tables.columns import typed_columns
from tests.classifiers.patients import NEW, TRAINING

nan = np.nan


def typed(**columns):
    return features_of(typed_columns(pd.DataFrame(columns)))


def test_columns_are_sorted_and_labels_become_codes():
    features = typed(b=["y", None, "x"], a=[0.5, 1.5, nan], seen=pd.to_datetime(["1970-01-02", None, "1970-01-01"]))
    assert (features.names, features.states, features.dates) == (("a", "b", "seen"), ((), ("x", "y"), ()), ("seen",))
    np.testing.assert_array_equal(features.values, [[0.5, 1, 86_400], [1.5, nan, nan], [nan, 0, 0]])


def test_new_rows_are_matched_by_name_and_read_from_text(caplog):
    known = typed(a=[0.5, 1.5], b=["yes", "no"], c=[1, 2], d=["u", "v"])
    new = features_like(known, pd.DataFrame({"c": [2.0, nan], "B": ["Yes ", "no"], "a": ["7", ""], "other": 1}))
    np.testing.assert_array_equal(new.values, [[7, 1, 1, nan], [nan, 0, nan, nan]])
    assert caplog.messages == ['The table has no column for "d"; taken as empty cells.']


def test_bad_columns_are_named():
    known = typed(a=[0.5, 1.5])
    with pytest.raises(aw.DataError, match='"a" is infinite in row 2'):
        typed(a=[0.5, np.inf])
    with pytest.raises(aw.DataError, match='"a" is infinite in row 1'):
        features_like(known, pd.DataFrame({"a": [np.inf]}))
    with pytest.raises(aw.DataError, match="none of the model's columns"):
        features_like(known, pd.DataFrame({"b": [1]}))


def test_a_label_outside_the_training_rows_is_a_gap_however_the_table_was_typed():
    whole = typed(a=["x", "y", "x", "y", "z", None])
    model = aw.make_model("logistic").fit(whole.take(slice(4)), list("pqpq"))
    unseen, gap = model.predict_proba(whole.take(slice(4, 6)))
    assert unseen.tolist() == gap.tolist() == model.predict_proba(pd.DataFrame({"a": ["z"]}))[0].tolist()


def test_the_matrix_has_indicators_grades_and_filled_gaps():
    features = typed(g=[1, 2, 4, 1], n=[0.5, nan, 1.5, 1.0], s=["a", "b", "b", "b"])
    found = fit_design(features, np.ones(4), scale=False)
    assert found.names == ("n", "n is empty", "g=1", "g=2", "g=4", "g", "s=b")
    assert found.matrix(features)[1].tolist() == [1, 1, 0, 1, 0, 2, 1]
    empty = features_like(features, pd.DataFrame({"g": [None], "n": None, "s": None}))
    assert found.matrix(empty).tolist() == [[1, 1, 0.5, 0.25, 0.25, 2, 0.75]]


def test_weights_scale_as_repeated_rows_do():
    features, weights = features_of(typed_columns(TRAINING)), np.arange(300) % 3 + 1
    weighed = fit_design(features, weights.astype(float), scale=True)
    repeated = fit_design(features.take(np.repeat(np.arange(300), weights)), np.ones(600), scale=True)
    assert weighed.matrix(features) == pytest.approx(repeated.matrix(features))


def test_rare_labels_are_pooled_when_memory_is_short(monkeypatch, caplog):
    monkeypatch.setattr(design, "MAX_INDICATOR_CELLS", 100)
    features = typed(town=pd.Categorical([f"t{at}" for at in range(40)] + ["t39"] * 5))
    names = fit_design(features, np.ones(45), scale=True).names
    assert len(names) == 16
    assert "town=t39" in names
    assert '"town"' in caplog.text


def test_scikit_learns_own_tools_drive_a_model_on_a_raw_table():
    search = GridSearchCV(aw.make_model("logistic"), {"estimator__C": [1e-6, 1]}, cv=2)
    assert search.fit(TRAINING.drop(columns="ill"), TRAINING["ill"]).best_params_ == {"estimator__C": 1}
    assert search.score(NEW, NEW["ill"]) > 0.85


def test_no_rows_give_no_predictions():
    assert aw.train(TRAINING, "ill", model="lda").predict(NEW[:0]).shape == (0,)
