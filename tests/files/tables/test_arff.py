import pandas as pd
import pytest

from arcwise.files.tables import arff
from arcwise.files.tables.columns import typed_columns
from arcwise.files.tables.read import read_table
from arcwise.runtime.errors import FileError, TooLargeError

HEADER = "% a comment\n@RELATION r\n@attribute 'the colour' {red, '?', blue}\n@attribute weight REAL\n@data\n"


def test_labels_keep_their_declared_order_seen_or_not(read):
    assert list(read(HEADER + "blue,1.5\n", ".arff")["the colour"].cat.categories) == ["red", "?", "blue"]


def test_only_a_bare_question_mark_is_a_gap(read):
    assert read(HEADER + "'?',1\n?,2 % why\n", ".arff")["the colour"].cat.codes.tolist() == [1, -1]


def test_a_sparse_row_omits_the_first_label_and_zero(read):
    frame = read(HEADER + "{1 2.5}\n{0 blue}\n{}\n", ".arff")
    assert frame.to_numpy().tolist() == [["red", 2.5], ["blue", 0], ["red", 0]]


def test_instance_weights_get_a_column_of_their_own(read):
    frame = read(HEADER + "red,1.5,{2}\n{1 2.5},{3}\nblue,3\n", ".arff")
    assert frame["instance weight"].tolist() == [2, 3, 1]
    assert [column.kind for column in typed_columns(frame)] == ["label", "number", "weight"]


def test_strings_are_text_with_their_escapes_undone(read):
    frame = read("@attribute s string\n@data\n" + r"'it\'s\t\101, {50%}\\'" + '\n"b"\n', ".arff")
    assert frame["s"].tolist() == ["it's\tA, {50%}\\", "b"]
    assert typed_columns(frame)[0].kind == "text"


@pytest.mark.parametrize(
    ("pattern", "cell"),
    [
        ("", "2001-04-03T14:05:00"),
        ('"dd/MM/yy HH:mm"', "'03/04/01 14:05'"),
        ("\"EEE, d MMM yyyy 'at' h:mm a\"", "'Tue, 3 Apr 2001 at 2:05 PM'"),
        ("yyyyMMddHHmmss.SSSZ", "20010403160500.000+0200"),
    ],
)
def test_dates_follow_their_java_pattern(read, pattern, cell):
    frame = read(f"@attribute d date {pattern}\n@data\n{cell}\n?\n", ".arff")
    assert frame["d"].tolist() == [pd.Timestamp("2001-04-03 14:05"), pd.NaT]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("green,1", "not among the labels"),
        ("red,heavy", "not a number"),
        ("red", "1 values for 2"),
        ("'red,1", "quote"),
        ("{1 2, 0 red}", "indices rise"),
        ("{2 1}", "indices rise"),
        ("{0 red", "sparse row"),
        ("red,1,{x}", "weight"),
    ],
)
def test_a_bad_row_is_named_by_line(read, row, cause):
    with pytest.raises(FileError, match=f"line 6 .*{cause}"):
        read(HEADER + row, ".arff")


def test_a_sparse_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(arff, "MAX_ARFF_CELLS", 3)
    with pytest.raises(TooLargeError):
        read(HEADER + "{}\n{}\n", ".arff")


def test_the_public_files_open_except_the_relational_one(shared_data):
    paths = {path.name: path for path in shared_data.rglob("*.arff*")}
    with pytest.raises(FileError, match="relational attribute"):
        read_table(paths.pop("relational.arff"))
    shapes = {name: read_table(path).shape for name, path in paths.items()}
    assert len(shapes) == 22
    assert shapes["supermarket.arff.gz"] == (4627, 217)
    assert shapes["sparse_20news.arff"] == (1702, 501)
    assert shapes["ReutersCorn-train.arff.gz"] == (1554, 2)
