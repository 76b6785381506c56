import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from arcwise.files.tables import write
from arcwise.files.tables.columns import typed_columns
from arcwise.files.tables.read import read_table
from arcwise.files.tables.write import table_text, write_table
from arcwise.runtime.errors import DataError, FileError

SUFFIXES = [".csv", ".tsv", ".csv.gz", ".parquet", ".jsonl"]
TEXTS = st.text("=+-@'\",;|\t\r\n aé1.", min_size=1, max_size=6)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_kind_reads_back(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(write, "_BATCH_CELLS", 8)
    frame = pd.DataFrame(
        {
            "=label": pd.Categorical(["a, b", None, "=1+1"]),
            "number": [-0.1, np.inf, np.nan],
            "date": np.array(["2024-01-31T10:30", "NaT", "2024-02-01"], "M8[us]"),
            "id": ["p1", "p2", "p3"],
        }
    )
    write_table(frame, tmp_path / f"out{suffix}")
    pd.testing.assert_frame_equal(read_table(tmp_path / f"out{suffix}"), frame)


@pytest.mark.parametrize(
    "labels",
    [
        ["None", "NA", "<=3.5", "(0, 5]", ">5", "TRUE"],
        ["<=3.5", ">3.5"],
        ["0", ">0"],
        ["0", "1", "NA"],
        ["0", "1", "?"],
        ["+", "-", "++"],
        ["-1", "0", "1"],
        ["TRUE", "FALSE"],
        ["a;b", "c;d"],
    ],
)
def test_labels_read_back_as_they_were(read, labels):
    assert read(table_text(pd.DataFrame({"x": pd.Categorical(labels)})))["x"].tolist() == labels


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TEXTS, st.lists(TEXTS, min_size=1, max_size=5), st.sampled_from(",\t"))
def test_text_is_never_a_formula_and_reads_back_unchanged(read, name, texts, separator):
    text = table_text(pd.DataFrame({name: texts, "other": "x"}), separator)
    for cell, _ in csv.reader(io.StringIO(text, newline=""), delimiter=separator):
        assert cell[0] not in "=+-@\t\r" or float(cell) <= 0
    assert read(text, kinds={name: "text"})[name].tolist() == texts


def test_parquet_keeps_unseen_labels_and_chosen_kinds(read, tmp_path):
    frame = read("w\n1\n2\n", kinds={"w": "weight"}).assign(x=pd.Categorical([1, 1], categories=[3, 1]))
    write_table(frame, tmp_path / "out.parquet")
    weight, x = typed_columns(tmp_path / "out.parquet")
    assert (weight.kind, list(x.values.categories)) == ("weight", ["3", "1"])
    assert list(frame["x"].cat.categories) == [3, 1]


def test_a_table_without_rows_is_its_header():
    assert table_text(pd.DataFrame({"a": pd.Categorical([]), "b": []})) == "a,b\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.parquet").write_text("old")
    with pytest.raises(DataError, match="Parquet"):
        write_table(pd.DataFrame({"x": [1, "a"]}), path)
    with pytest.raises(FileError, match="must end in"):
        write_table(pd.DataFrame({"x": [1]}), tmp_path / "out.doc")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
