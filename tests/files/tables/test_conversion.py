import numpy as np
import pandas as pd
import pytest

from arcwise.runtime.errors import DataError

MEASURED = [f"{number}.5" for number in range(30)]


def labels(series):
    return list(series.cat.categories)


def test_none_is_a_label(column):
    severity = column(["None", "Mild", "Severe"])
    assert labels(severity) == ["Mild", "None", "Severe"]
    assert severity.notna().all()


def test_spellings_of_a_word_merge_with_a_notice(column, caplog):
    assert column(["Yes", "yes ", "NO", "Yes"]).tolist() == ["Yes", "Yes", "NO", "Yes"]
    assert '"yes" as "Yes"' in caplog.text


def test_genotypes_stay_apart(column, caplog):
    assert labels(column(["AA", "Aa", "aa"])) == ["AA", "Aa", "aa"]
    assert not caplog.text


@pytest.mark.parametrize("cells", [["0", "1", ""], ["0.0", "1.0", ""], ["0", "1", "NA"], ["0", " 1", "?"]])
def test_a_gap_among_zeros_and_ones_leaves_two_labels(column, cells):
    flags = column(cells)
    assert labels(flags) == ["0", "1"]
    assert flags.isna().tolist() == [False, False, True]


def test_ten_integers_are_labels_and_eleven_are_numbers(column):
    assert labels(column(list(range(5, 15)) * 2)) == [str(number) for number in range(5, 15)]
    assert column(list(range(5, 16)) * 2).dtype == np.float64


@pytest.mark.parametrize("mark", ["n/a", "?", "#DIV/0!", "#N/A", "NULL", "-", "None"])
def test_a_mark_among_numbers_is_a_gap(column, caplog, mark):
    np.testing.assert_array_equal(column(["1.5", mark, "2.5"]), [1.5, np.nan, 2.5])
    assert mark in caplog.text


def test_na_among_words_is_a_label_until_listed_as_a_gap(column, caplog):
    assert labels(column(["EU", "NA"])) == ["EU", "NA"]
    assert "gaps=" in caplog.text
    assert labels(column(["EU", "NA"], gaps=["NA"])) == ["EU"]
    assert column([*MEASURED, -999], gaps=[-999]).isna().sum() == 1


def test_a_laboratory_bound_is_its_number(column, caplog):
    assert column(["3.5", "4.25", "7", ">5000", "< 0.6"]).tolist() == [3.5, 4.25, 7, 5000, 0.6]
    assert '">5000"' in caplog.text


@pytest.mark.parametrize(
    "cells",
    [
        ["<=3.5", ">3.5"],
        ["1", "2", "3", ">3"],
        ["1", "2", "None"],
        ["01", "02"],
        ["10%", "20%"],
        ["$5", "€5.5"],
    ],
)
def test_labels_that_resemble_numbers_keep_their_spelling(column, cells):
    assert column(cells).tolist() == cells


def test_a_stray_word_among_numbers_is_named(column, caplog):
    assert column([*MEASURED, "approx. 3"]).isna().sum() == 1
    assert "approx. 3" in caplog.text


def test_many_words_keep_a_column_from_being_numbers_with_a_notice(column, caplog):
    assert column([*MEASURED, *["refused"] * 9]).dtype != np.float64
    assert "refused" in caplog.text


def test_codes_keep_their_zeros_and_digits(column):
    for codes in ([f"{n:05}" for n in range(2130, 2160)], [str(10**17 + n) for n in range(30)]):
        assert column(codes).tolist() == codes


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,23,456.5", 123456.5),
        ("−2.5", -2.5),
        ("(2.5)", -2.5),
        ("-$2.50", -2.5),
        ("2,5 €", 2.5),
        ("2.5%", 2.5),
        ("2.5 mg/dL", 2.5),
        ("2,5E-1", 0.25),
        ("２．５", 2.5),
    ],
)
def test_spellings_of_numbers(column, cell, number):
    assert column([cell]).tolist() == [number]


def test_a_mark_that_may_be_either_is_refused_until_settled(column, read):
    with pytest.raises(DataError, match=r'"1,234".*decimal='):
        column(["1,234", "5,678"])
    with pytest.raises(DataError, match="decimal="):
        read("x;y\n1.234;a\n")
    assert column(["1,234", "5,678"], decimal=",").tolist() == [1.234, 5.678]
    assert column(["1,234", "5,6"]).tolist() == [1.234, 5.6]
    assert column(["1.234", "5.678"]).tolist() == [1.234, 5.678]


def test_other_columns_settle_the_mark_with_a_notice(read, caplog):
    assert read("x;y\n1.234;2,5\n")["x"].tolist() == ["1234"]
    assert "as thousands" in caplog.text


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        "2024/1/31",
        "31.01.2024",
        "1/31/24",
        "31-Jan-24",
        "January 31st, 2024",
        "Wed, 31 Jan 2024",
    ],
)
def test_spellings_of_dates(column, cell):
    assert column([cell]).tolist() == [pd.Timestamp("2024-01-31")]


@pytest.mark.parametrize("cell", ["2024-01-31 14:30", "1/31/2024 2:30 PM", "2024-01-31T16:30:00+02:00"])
def test_times_are_in_utc(column, cell):
    assert column([cell]).tolist() == [pd.Timestamp("2024-01-31 14:30")]


def test_the_order_of_day_and_month_is_never_guessed(column):
    with pytest.raises(DataError, match=r"01/02/2024.*day_first"):
        column(["01/02/2024", "03/04/2024"])
    with pytest.raises(DataError, match=r"13/02/2024.*02/13/2024"):
        column(["13/02/2024", "02/13/2024"])
    assert column(["01/02/2024"], day_first=False)[0].month == 1
    assert column(["01/02/2024", "13/02/2024"])[0].month == 2


def test_digits_are_dates_only_on_request(read, caplog):
    assert read("date\n45322.5\n")["date"].dtype == np.float64
    assert 'the kind "date"' in caplog.text
    dates = read("x\n45322\n20240131\n", kinds={"x": "date"})["x"]
    assert dates.tolist() == [pd.Timestamp("2024-01-31")] * 2


def test_a_kind_that_a_cell_cannot_have_names_the_cell(column):
    with pytest.raises(DataError, match='row 2 it has "many"'):
        column(["1", "many"], kinds={"x": "number"})
    with pytest.raises(DataError, match="-1 in row 2"):
        column(["1", "-1"], kinds={"x": "weight"})
