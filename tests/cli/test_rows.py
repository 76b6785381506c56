import json
from pathlib import Path

import pandas as pd
import pytest

import arcwise as aw
from tests.networks import sprinkler


@pytest.fixture
def run(command):
    aw.write_network(sprinkler(), "net.json")
    Path("rows.csv").write_text("id,cloudy,sprinkler,rain\n007,,yes,yes\n,,,\n009,no,no,no\n")
    return command


def test_predict_keeps_identifiers_and_finds_the_missing_variable(run):
    assert run("predict", "net.json", "rows.csv", "-o", "out.csv").status == 0
    found = pd.read_csv("out.csv", dtype={"id": str})
    assert found.columns.tolist() == ["id", "prediction", "P(wet=no)", "P(wet=yes)"]
    assert found["id"].fillna("").tolist() == ["007", "", "009"]
    assert found["prediction"].tolist() == ["yes", "yes", "no"]
    assert found["P(wet=yes)"].tolist() == pytest.approx([0.99, 0.6471, 0])


def test_predict_gives_log_likelihoods(run):
    found = json.loads(run("predict", "net.json", "rows.csv", "--log-likelihood", "--keep", "rain", "--json").out)
    assert found[2] == {"rain": "no", "log_likelihood": pytest.approx(-1.609438)}


def test_predict_asks_for_a_target_when_it_cannot_tell(run):
    result = run("predict", "net.json", "rows.csv", "--only", "id,rain")
    assert result.status == 2
    assert "--target" in result.err


def test_impute_changes_only_the_gaps(run):
    lines = run("impute", "net.json", "rows.csv").out.splitlines()
    assert lines[1:] == ["007,no,yes,yes", ",yes,no,yes", "009,no,no,no"]


def test_impute_learns_a_network_when_given_none(run):
    Path("rows.csv").write_text("a,b\n" + "x,1\ny,2\n" * 20 + "y,\n")
    assert run("impute", "rows.csv").out.splitlines()[-1] == "y,2"


def test_update_takes_a_stated_weight(run):
    assert "--prior-rows" in run("update", "net.json", "rows.csv").err
    assert run("update", "net.json", "rows.csv", "--prior-rows", 9, "--only", "cloudy", "-o", "new.json").status == 0
    assert aw.read_network("new.json").table("cloudy")["no"].item() == pytest.approx(0.55)


def test_the_chance_of_ovarian_cancer_rises_with_age_and_ca125(command, shared_data):
    assert command("learn", shared_data / "tables/ovarian_soochow.xlsx", "-o", "model.json").status == 0
    assert aw.read_network("model.json").provenance["rows"] == 349

    def cancer(age, menopause, marker):
        given = [f"--given=Age={age}", f"--given=Menopause={menopause}", f"--given=CA125={marker}"]
        return json.loads(command("query", "model.json", "TYPE", *given, "--json").out)["TYPE"]["0"]

    assert cancer(65, 1, 900) > 0.7 > 0.3 > cancer(30, 0, 15)
