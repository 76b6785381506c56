from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arcwise.files.tables.columns import as_frame, typed_columns
from arcwise.files.tables.frames import arrays_of
from arcwise.model.column import Kind
from arcwise.runtime.errors import DataError, OptionError, UnknownNameError


def typed(values, name="x", **options):
    return typed_columns(pd.DataFrame({name: values}), **options)[0]


def kinds_of(data):
    return {column.name: column.kind for column in typed_columns(data)}


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("n", range(1, 31), Kind.IDENTIFIER),
        ("SUBJECT_ID", [3, 90, 17, 4], Kind.IDENTIFIER),
        ("code", [f"Z-{number}" for number in range(30)], Kind.IDENTIFIER),
        ("clinic_id", [1, 2, 3] * 10, Kind.LABEL),
        ("platelets", range(100, 400, 7), Kind.NUMBER),
        ("year", range(1990, 2025), Kind.NUMBER),
        ("weight", [61.5, 80.0], Kind.NUMBER),
        ("colour", ["red", "green", "blue"], Kind.LABEL),
        ("note", [f"the pump stopped after {hours} hours of use" for hours in range(5)], Kind.TEXT),
        ("flag", [True, False], Kind.LABEL),
        ("flag", pd.array([True, None], "boolean"), Kind.LABEL),
        ("dose", ["1.5", "2.5\t"], Kind.NUMBER),
        ("dose", [Decimal("1.5"), None], Kind.NUMBER),
        ("dose", [1.5, "n/a", 2], Kind.NUMBER),
        ("dose", pd.array([1.5, None], "double[pyarrow]"), Kind.NUMBER),
        ("dose", pd.arrays.SparseArray([0, 1.5]), Kind.NUMBER),
        ("stay", pd.to_timedelta([1.5, 2], unit="s"), Kind.NUMBER),
        ("seen", [date(2024, 1, 31), None], Kind.DATE),
        ("seen", pd.date_range("2024", periods=2, tz="CET"), Kind.DATE),
        ("tags", [["a"], ["b", "c"]], Kind.LABEL),
        ("nothing", [None, None], Kind.LABEL),
        ("nothing", [np.nan, np.nan], Kind.LABEL),
    ],
)
def test_kinds_are_guessed(name, values, kind):
    assert typed(values, name).kind is kind


@pytest.mark.parametrize("dtype", ["float64", "float32", "Int8", "object", "int64[pyarrow]"])
def test_a_gap_does_not_put_decimals_on_labels(dtype):
    values = typed(pd.Series([1, 0, None], dtype=dtype)).values
    assert list(values.categories) == ["0", "1"]
    assert values.codes.tolist() == [1, 0, -1]


@given(st.sampled_from(["i1", "u1", "i8", "u8"]), st.data())
def test_integer_labels_have_small_codes_and_their_own_values(dtype, data):
    limits = np.iinfo(dtype)
    numbers = data.draw(st.lists(st.integers(limits.min, limits.max), min_size=1, max_size=10))
    values = typed(np.array(numbers, dtype)).values
    assert list(values) == [str(number) for number in numbers]
    assert list(values.categories) == [str(number) for number in sorted(set(numbers))]
    assert values.codes.dtype == np.int8


@given(st.lists(st.sampled_from(["Yes", "yes", "YES ", "no", "2", "10", "2.5", "NA", ""]), min_size=1), st.data())
def test_typing_does_not_depend_on_the_order_of_rows(cells, data):
    order = data.draw(st.permutations(range(len(cells))))
    straight, shuffled = typed(cells), typed([cells[row] for row in order])
    pd.testing.assert_series_equal(pd.Series(straight.values[order]), pd.Series(shuffled.values))


def test_a_categorical_keeps_its_categories():
    values = typed(pd.Categorical([2.5, 1], categories=[7, 2.5, 1])).values
    assert list(values.categories) == [7, 2.5, 1]
    assert typed(pd.Categorical(["1", "2"]), kinds={"x": "number"}).values.tolist() == [1, 2]


def test_floats_and_categoricals_are_not_copied():
    frame = pd.DataFrame({"x": [0.5, 1.5], "y": pd.Categorical(["a", "b"])})
    x, y = typed_columns(frame)
    assert np.shares_memory(x.values, frame["x"].to_numpy())
    assert np.shares_memory(y.values.codes, frame["y"].array.codes)


def test_the_private_way_to_arrays_agrees_with_the_public_one():
    frame = pd.DataFrame({"a": [1, 2], "b": pd.Categorical(["u", "v"]), "c": [3, 4], "d": ["s", None]})
    frame = frame[["c", "d", "b", "a"]]
    for name, values in zip(frame, arrays_of(frame), strict=True):
        pd.testing.assert_series_equal(pd.Series(values, name=name), frame[name])


def test_the_frame_is_left_as_it_was():
    frame = pd.DataFrame({0: ["Yes", "yes "], 1: [1, 2]})
    before = frame.copy()
    assert list(kinds_of(frame)) == list(as_frame(frame)) == ["0", "1"]
    pd.testing.assert_frame_equal(frame, before)
    assert not frame.attrs


def test_only_picks_columns_and_ignores_the_faults_of_others(tmp_path):
    frame = pd.DataFrame({"Age": [1.5], "seen": ["01/02/2024"], "sex": ["f"]})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    for data in (pd.concat([frame, frame["seen"]], axis=1), tmp_path / "rows.csv"):
        assert [column.name for column in typed_columns(data, only=["SEX", "age"])] == ["sex", "Age"]
        with pytest.raises(UnknownNameError):
            typed_columns(data, only=["height"])


def test_polars_and_arrow_frames_are_typed_alike():
    polars = pl.DataFrame(
        {
            "plain": pl.Series(["b", "a", None], dtype=pl.Categorical),
            "level": pl.Series(["low", "low", "high"], dtype=pl.Enum(["low", "mid", "high"])),
            "flag": [0, 1, None],
            "word": ["y", "x", "y"],
        }
    )
    for data in (polars, pa.table(polars)):
        found = [list(column.values.categories) for column in typed_columns(data)]
        assert found == [["a", "b"], ["low", "mid", "high"], ["0", "1"], ["x", "y"]]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([[1, 2]], "not list"),
        (pd.Series([1]), "not Series"),
        (pd.DataFrame(), "no columns"),
        (pd.DataFrame({"a": []}), "no rows"),
        (pd.DataFrame([[1, 2]], columns=[1, "1"]), 'named "1"'),
    ],
)
def test_what_is_no_table_is_refused(data, cause):
    for call in (as_frame, typed_columns):
        with pytest.raises(DataError, match=cause):
            call(data)


def test_a_mistyped_kind_or_column_is_refused():
    with pytest.raises(OptionError, match="numeric"):
        typed([1], kinds={"x": "numeric"})
    with pytest.raises(UnknownNameError):
        typed([1], kinds={"y": "number"})


def test_a_frame_remembers_only_the_kinds_that_would_be_lost(read):
    kinds = {"a": "number", "b": Kind.TEXT, "c": "weight", "d": "number", "e": "label"}
    frame = read("a,b,c,d,e\n1,x,2,0.5,0.5\n2,y,3,1.5,1.5\n", kinds=kinds)
    assert kinds_of(frame) == kinds_of(frame.iloc[:1]) == kinds
    assert list(frame.attrs["arcwise_kinds"]) == ["a", "b", "c"]
    changed = frame.drop(columns="b").rename(columns={"c": "z"}).astype({"a": "category"})
    assert kinds_of(changed) == {"a": "label", "z": "label", "d": "number", "e": "label"}
