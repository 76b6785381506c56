import json
from pathlib import Path

import pandas as pd
import pytest

from tests.classifiers.patients import TRAINING


@pytest.fixture
def run(command):
    TRAINING.to_csv("old.csv", index=False)
    Path("new.csv").write_text("smoke,id,age,grade,seen\ndaily,007,80,1,2021-01-01\n,,,,\nnever,009,30,2,\n")
    return command


def test_a_model_is_printed_saved_and_applied(run):
    trained = run("train", "old.csv", "--target", "ill", "--model", "c45", "-o", "model.skops")
    assert trained.status == 0
    assert "smoke = daily" in trained.out
    assert run("predict", "model.skops", "new.csv", "-o", "out.csv").status == 0
    found = pd.read_csv("out.csv", dtype={"id": str}).fillna("")
    assert found.columns.tolist() == ["id", "prediction", "P(ill=no)", "P(ill=yes)"]
    assert found["id"].tolist() == ["007", "", "009"]
    assert found["prediction"].tolist()[::2] == ["yes", "no"]
    for option in (["--target", "age"], ["--log-likelihood"]):
        assert run("predict", "model.skops", "new.csv", *option).status == 2


def test_costs_and_json(run):
    options = ["--model", "logistic", "--cost", "yes:no=5", "--ignore", "seen", "--json"]
    found = json.loads(run("train", "old.csv", "--target", "ill", *options).out)
    assert (found["classes"], found["columns"]) == (["no", "yes"], ["age", "smoke", "grade"])
    assert "least expected cost" in found["text"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--target", "age"], '--kind "age=label"'),
        (["--target", "ill", "-o", "model.json"], ".skops"),
        (["--target", "ill", "--model", "svm(c=1)"], '"C"'),
    ],
)
def test_bad_input_gets_one_message(run, options, message):
    result = run("train", "old.csv", *options)
    assert result.status == 2
    assert message in result.err
