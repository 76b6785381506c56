import gzip
import io
from contextlib import suppress

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from arcwise.files.tables.columns import typed_columns
from arcwise.files.tables.read import read_table
from arcwise.runtime.errors import ArcwiseError, DataError, FileError, OptionError

CLEAN = "city,dose,stage\nZürich,1.5,1\nSão Paulo,2.25,2\nZürich,,1\nKöln,4,3\n"
HEADER, BODY = CLEAN.split("\n", 1)
ROWS = [
    ["city", "dose", "stage"],
    ["Zürich", 1.5, 1],
    ["São Paulo", "2.25\t", 2],
    ["Zürich", "#N/A", 1],
    ["Köln", 4, 3],
]

SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "spaces": CLEAN.replace(",", ", "),
    "spaces and quotes": CLEAN.replace(",1.5,", ', "1.5", '),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "cp1252": CLEAN.encode("cp1252"),
    "zero bytes": CLEAN.replace("Köln", "Köln\0"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "title": "Trial of 2024\n" + CLEAN,
    "title with a comma": "Trial, second arm\n\n" + CLEAN,
    "padded title": "Trial,,\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("Köln", ",,\n  \n\nKöln") + ",,\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "separator after rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "units": f"{HEADER}\n,mg,grade\n{BODY}",
    "header again": CLEAN.replace("Köln", HEADER + "\nKöln"),
    "totals": CLEAN + "Total,7.75,7\n",
    "totals without a word": CLEAN + ",7.75,\n",
    "note": CLEAN + ",,\nSource: the clinic,,\n",
    "decimals on integers": CLEAN.replace(",1\n", ",1.0\n"),
}


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_columns_have_the_promised_dtypes_and_can_be_changed(read):
    frame = read("a,b,c,id\nx,0.5,2024-01-31,p\ny,1.5,2024-02-01,q\nx,2,2024-02-02,r\n")
    assert [str(dtype) for dtype in frame.dtypes] == ["category", "float64", "datetime64[us]", "str"]
    frame.iloc[0] = frame.iloc[1]
    assert frame.iloc[0].equals(frame.iloc[1])


@pytest.mark.parametrize("form", SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(read, form):
    pd.testing.assert_frame_equal(read(SAVED[form]), read(CLEAN))


def test_zipped_and_space_separated_files_open(read):
    pd.testing.assert_frame_equal(read(gzip.compress(CLEAN.encode()), ".CSV.gz"), read(CLEAN))
    assert read(' a   b\n 1.5 "x  y" \n', ".txt").iloc[0].tolist() == [1.5, "x  y"]


def test_a_guessed_encoding_is_named_and_a_given_one_obeyed(read, caplog):
    assert read("city\nΑθήνα\nΠάτρα\n".encode("cp1253"))["city"][0] == "Αθήνα"
    assert "cp1253" in caplog.text
    assert read("city\nGyőr\n".encode("cp1250"), encoding="cp1250")["city"][0] == "Győr"


def test_total_is_kept_where_it_is_a_label(read):
    assert len(read("surgery,days\nPartial,3\nPartial,4\nNone,9\nTotal,5\n")) == 4


def test_an_unnamed_column_gets_a_name(read):
    assert list(read(",a,b\nx,y,z\nu,v,w\n")) == ["column 1", "a", "b"]


def test_the_header_can_be_chosen_or_absent(read, caplog):
    assert list(read("p,q\na,b\nx,y\n", header=2)) == ["a", "b"]
    assert read("1.5,2\n3.5,4\n", header=False).shape == (2, 2)
    read("1.5,2\n3.5,4\n")
    assert "header=False" in caplog.text


def test_quotes_in_a_tsv_file_are_plain_unless_they_pair_up(read):
    assert read('a\tb\nx\t"Hi\ny\t"No" he said\n', ".tsv")["b"].tolist() == ['"Hi', '"No" he said']


@pytest.mark.parametrize(
    ("content", "suffix", "cause"),
    [
        ("", ".csv", "is empty"),
        ("a,b\n", ".csv", "no rows"),
        ("a,b\n,\n", ".csv", "no rows"),
        ("a,b,a\n1,2,3\n", ".csv", 'named "a"'),
        ('a,b\n"x\ny",2\n\n3\n4,5\n', ".csv", "Line 5 .* 1 cell where the header has 2"),
        ("a,b\n1,2,3\n4,5,6\n", ".csv", "Line 2 .* 3 cells"),
        ("x\n1,5\n2,5\n", ".csv", "Line 2 .* separator="),
        ('a,b\n1,"x\n2,y\n', ".csv", "line 2 .* quote"),
        ('a,b\n1,2\n3,"x\n', ".csv", "line 3 .* quote"),
        ('{"a": 1}\n{"a": }\n', ".jsonl", "Line 2"),
        ('{"a": 1, "a": 2}\n', ".jsonl", 'named "a"'),
        ('[{"a": 1}]', ".jsonl", "array"),
        (CLEAN, ".xlsx", "as a workbook"),
        (CLEAN, ".parquet", "as Parquet"),
        (CLEAN, ".csv.gz", "Cannot read"),
        (CLEAN, ".doc", "format"),
    ],
)
def test_a_broken_file_gets_a_message_with_the_cause(read, content, suffix, cause):
    with pytest.raises((DataError, FileError), match=cause):
        read(content, suffix)


@pytest.mark.parametrize(
    "option",
    [{"sheet": 1}, {"separator": "::"}, {"decimal": ";"}, {"header": 0}, {"day_first": 1}, {"encoding": "x"}],
)
def test_a_bad_option_is_named(read, option):
    with pytest.raises(OptionError, match=next(iter(option))):
        read(CLEAN, **option)


def test_a_workbook_gives_the_result_of_its_csv(read):
    rows = [["Trial"], [], *ROWS, ["Total", 7.75]]
    book = workbook(Notes=[["Read me"]], Data=[[None, *row] for row in rows])
    pd.testing.assert_frame_equal(read(book, ".xlsx"), read(CLEAN))


def test_several_tables_in_a_workbook_need_a_choice(read):
    book = workbook(First=ROWS, Second=ROWS[:3])
    with pytest.raises(DataError, match=r'"First", "Second".*sheet='):
        read(book, ".xlsx")
    assert len(read(book, ".xlsx", sheet="second")) == len(read(book, ".xlsx", sheet=3)) == 2


def test_a_true_number_in_a_workbook_is_never_thousands(read):
    assert read(workbook(Data=[["x"], [1.234], ["2,5"]]), ".xlsx")["x"].tolist() == [1.234, 2.5]


def test_json_lines_may_lack_keys_and_nest(read):
    frame = read('{"a": 1.5, "b": ["x"]}\n\n{"a": "n/a", "c": true}\n', ".jsonl")
    np.testing.assert_array_equal(frame["a"], [1.5, np.nan])
    assert (frame["b"][0], frame["c"][1]) == ('["x"]', "True")


PIECES = [
    *",;\t\"\n\r '{}[]:%?-.ax1é\0",
    "2.5",
    "1/2/24",
    "Total",
    "@attribute a ",
    "date",
    "real",
    "\n@data\n",
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from([".csv", ".txt", ".arff", ".jsonl"]))
def test_any_text_gives_a_table_or_our_own_error(read, pieces, suffix):
    with suppress(ArcwiseError):
        assert len(read("".join(pieces), suffix))


def test_the_ovarian_workbook_equals_its_csv(shared_data):
    frame = read_table(shared_data / "tables/ovarian_soochow.xlsx")
    pd.testing.assert_frame_equal(frame, read_table(shared_data / "tables/ovarian_soochow.csv"))
    others = {column.name: column.kind for column in typed_columns(frame) if column.kind != "number"}
    assert others == {"SUBJECT_ID": "identifier", "TYPE": "label", "Menopause": "label"}


def test_the_recalls_open_as_they_are(shared_data):
    frame = read_table(shared_data / "recalls/computer_related_recalls_2006_2011.csv.gz")
    kinds = {column.name: column.kind for column in typed_columns(frame)}
    assert len(frame) == 1210
    assert frame["Fault_Class"].value_counts()["Software"] == 778
    assert [kinds[name] for name in ("Date", "Reason_Recall", "Quantity_Short")] == ["date", "text", "number"]


def test_a_cell_merged_down_a_column_fills_its_rows(read):
    book = openpyxl.load_workbook(io.BytesIO(workbook(Data=ROWS)))
    book["Data"].merge_cells("A2:A3")
    book.save(file := io.BytesIO())
    assert read(file.getvalue(), ".xlsx")["city"].tolist() == ["Zürich", "Zürich", "Zürich", "Köln"]


def test_a_long_file_is_typed_by_all_its_rows_with_notices_in_order(read, caplog):
    rows = "".join(f"{row}.5,{row % 2},yes\n" for row in range(30_000))
    frame = read(f"a,b,c\n{rows}n/a,0.5,YES\n")
    assert [str(dtype) for dtype in frame.dtypes] == ["float64", "float64", "category"]
    assert [message.split('"')[1] for message in caplog.messages] == ["a", "c"]
