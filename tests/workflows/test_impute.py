import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from tests.networks import sprinkler


def test_gaps_get_their_best_states_and_all_else_stays():
    rows = pd.DataFrame({"note": ["a", None], "wet": ["yes", "damp"], "rain": [None, "no"], "sprinkler": ["no", None]})
    rows.index = [7, 7]
    before, filled = rows.copy(), aw.impute(rows, sprinkler())
    pd.testing.assert_frame_equal(filled, rows.assign(rain=["yes", "no"], sprinkler="no"))
    pd.testing.assert_frame_equal(rows, before)
    pd.testing.assert_frame_equal(aw.impute(sprinkler(), rows), filled)


@pytest.mark.parametrize("continuous", ["discretise", "gaussian"])
def test_a_gap_among_numbers_becomes_a_number_near_the_truth(continuous):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2_000)
    full = pd.DataFrame({"x": x, "y": 10 * x + rng.normal(size=2_000), "alone": rng.normal(50, 5, 2_000)})
    rows = full.assign(y=full.y.mask(full.index % 5 == 0), alone=full.alone.mask(full.index % 7 == 0))
    filled = aw.impute(rows, aw.learn(rows, continuous=continuous))
    pd.testing.assert_frame_equal(filled.where(rows.notna()), rows)
    assert (filled.y - full.y)[rows.y.isna()].abs().mean() < 3
    assert filled.alone[rows.alone.isna()].between(49, 51).all()


@pytest.mark.parametrize(
    "column",
    [
        pd.Series([0.0, 1.0, 1.0] * 10),
        pd.Series([True, False, True] * 10, dtype="boolean"),
        pd.Series(np.arange(30) ** 2, dtype="Int64"),
        pd.Series(np.linspace(0, 1, 30), dtype="float32"),
        pd.Series([1, 2, 2] * 10, dtype="category"),
        pd.Series([f"{value:.1f}" for value in np.linspace(0, 9, 30)]),
        pd.Series(pd.date_range("2024-01-01", periods=30, tz="Europe/Athens")),
        pd.Series(pd.to_timedelta(np.arange(30) * 1.5, unit="h")),
    ],
)
def test_a_column_keeps_its_type_and_its_spelling(column):
    filled = aw.impute(pd.DataFrame({"c": column.mask(column.index == 4)}))["c"]
    assert filled.dtype == column.dtype
    assert filled[4] in column.tolist()


def test_an_interval_that_the_table_does_not_show_still_gives_a_number():
    net = aw.learn(pd.DataFrame({"age": [45.5, 50, 55, 20, 70], "b": list("xxxxx")}), cuts={"age": [40, 60]})
    assert aw.impute(pd.DataFrame({"age": [None], "b": ["x"]}), net)["age"].tolist() == [50]
