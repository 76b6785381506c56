import json

import numpy as np
import pandas as pd
import pytest

import arcwise as aw


def doses():
    dose = np.arange(41) + 0.5
    effect = np.where(dose < 5, "none", np.where(dose > 36, "cure", None))
    return pd.DataFrame({"id": [f"p{row}" for row in range(41)], "dose": dose, "effect": effect})


@pytest.mark.parametrize("strategy", ["margin", "entropy", "least-confident"])
def test_the_rows_at_the_boundary_come_first(strategy):
    rows = aw.rows_to_label(doses(), "effect", count=3, strategy=strategy)
    assert rows.iloc[0][["row", "id"]].tolist() == [21, "p20"]
    assert rows["uncertainty"].iloc[0] == pytest.approx(1, abs=1e-3)
    assert sorted(rows.index) == [19, 20, 21]


def test_copies_of_a_row_come_last():
    table = pd.concat([doses(), doses().iloc[[20] * 5]])
    assert aw.rows_to_label(table, "effect", count=5, ignore=["id"])["dose"].is_unique


def test_without_two_classes_rows_are_drawn_by_the_seed(caplog):
    first, again, other = (aw.rows_to_label(doses().assign(effect=None), "effect", seed=seed) for seed in (0, 0, 1))
    assert first["row"].tolist() == again["row"].tolist() != other["row"].tolist()
    assert "at random" in caplog.text


def test_a_table_with_nothing_to_label_is_refused():
    with pytest.raises(aw.DataError, match="Every row has a class"):
        aw.rows_to_label(doses().dropna(), "effect")


def test_the_command_prints_and_saves_the_rows(command):
    doses().to_csv("doses.csv", index=False)
    asking = ["suggest", "doses.csv", "--target", "effect", "-n", 1]
    assert "p20" in command(*asking).out.splitlines()[1]
    assert json.loads(command(*asking, "--json", "-o", "next.csv").out)[0]["row"] == 21
    assert pd.read_csv("next.csv")["id"].tolist() == ["p20"]
    assert command(*asking, "--strategy", "guess").status == 2
