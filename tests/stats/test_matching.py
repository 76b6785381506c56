import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.stats.matching import encode_for
from arcwise.stats.row_reading import read_rows

GRADE = aw.Variable("grade", ("1", "3", "None"))
AGE = aw.Variable.from_cuts("age", [40, 62.5])


def codes(variable, values):
    return encode_for([variable], pd.DataFrame({variable.name: values})).codes[0].tolist()


@pytest.mark.parametrize("values", [["3", "1", None], [3, 1, None], [3.0, 1.0, np.nan], ["3.0", 1, " "]])
@pytest.mark.parametrize("dtype", [None, object, "category"])
def test_a_label_is_the_same_however_it_is_stored(values, dtype):
    assert codes(GRADE, pd.Series(values, dtype=dtype)) == [1, 0, -1]


def test_numbers_and_the_labels_of_intervals_find_their_interval():
    assert codes(AGE, [40, 40.1, 1e9, None]) == [0, 1, 2, -1]
    assert codes(AGE, [">62.5", "62.5", "<=40", "NA", 70]) == [2, 1, 0, -1, 2]


def test_dates_find_their_interval():
    seen = aw.Variable.from_cuts("seen", [1.7e9], dated=True)
    days = ["2020-01-31", "2025-01-31", None]
    assert codes(seen, days) == codes(seen, pd.to_datetime(days)) == [0, 1, -1]


def test_new_labels_are_gaps_with_one_notice(caplog):
    dataset = encode_for([GRADE, AGE], pd.DataFrame({"grade": ["2", "2", "None"], "age": ["old", "1", "2"]}))
    assert dataset.codes.tolist() == [[-1, 0, 0], [-1, -1, 2]]
    assert len(caplog.records) == 1
    assert '"2" in grade' in caplog.text


def test_columns_are_matched_by_name_and_a_missing_one_is_unobserved(caplog):
    dataset = encode_for([GRADE, AGE, aw.Variable("dose")], pd.DataFrame({"x": [[]], " Age": [50], "dose": ["2.5"]}))
    assert dataset.codes.tolist() == [[1], [0], [-1]]
    assert dataset.numbers[1].tolist() == [2.5]
    assert 'no column for "grade"' in caplog.text


def test_a_column_serves_one_variable_only():
    lower, upper = aw.Variable("a", ("x",)), aw.Variable("A", ("x",))
    assert encode_for([lower, upper], pd.DataFrame({"a": ["x"]})).codes.tolist() == [[-1], [0]]


def test_no_matching_column_is_an_error():
    with pytest.raises(aw.DataError, match="no column for any"):
        encode_for([GRADE], pd.DataFrame({"x": [1]}))


def test_a_file_keeps_its_rows_of_gaps_and_its_spellings(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_bytes(b'id;age;junk\r\n007;40,5;01/02/2024\r\n;;\r\n008;12,25;"a\r\n;;\r\nb"\r\n;;\r\n')
    assert encode_for([AGE], path).codes.tolist() == [[1, -1, 0, -1]]
    frame = read_rows(path).frame
    assert frame["id"].fillna("").tolist() == ["007", "", "008", ""]
    assert frame["junk"][2] == "a\r\n;;\r\nb"


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet", "jsonl"])
def test_every_written_format_keeps_an_empty_row(tmp_path, suffix):
    aw.write_table(pd.DataFrame({"age": [70, None, 1]}), tmp_path / f"rows.{suffix}")
    assert encode_for([AGE], tmp_path / f"rows.{suffix}").codes.tolist() == [[2, -1, 0]]
