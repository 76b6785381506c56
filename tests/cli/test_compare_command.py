import json
from pathlib import Path

import pandas as pd
import pytest

import arcwise as aw

LINE = ["compare", "a.csv", "--target", "dysp", "--models", "lda,knn(k=3,weights=distance)"]


@pytest.fixture(autouse=True)
def tables(command):
    for seed, name in enumerate(["a.csv", "b.csv"]):
        aw.write_table(aw.example("asia", rows=200, seed=seed), name)


def test_the_table_ranks_the_models_and_details_add_the_confusion_matrices(command):
    done = command(*LINE, "--details", "--against", "majority", "--beta", 2, "--cost", "yes:no=3")
    assert done.status == 0
    for words in ("10-fold", "knn(k=3,weights=distance)", "Against majority", "Ranked by cost", "f2", "Actual"):
        assert words in done.out


def test_json_holds_the_librarys_figures(command):
    found = json.loads(command(*LINE, "--json", "--test", "b.csv", "--seed", 3).out)
    result = aw.compare("a.csv", "dysp", models=LINE[-1], test="b.csv", seed=3)
    summary = pd.DataFrame(found["summary"]).set_index("model").drop(columns="seconds")
    assert summary.to_dict() == result.summary.to_dict()
    assert found["confusion"]["lda"] == result.confusion("lda").to_numpy().tolist()


def test_the_summary_predictions_curves_and_plot_are_saved(command):
    files = ["-o", "s.csv", "--predictions", "p.csv", "--curves", "c.csv", "--plot", "roc.svg", "--chart", "roc"]
    assert command(*LINE, "--folds", 3, *files).status == 0
    rows = pd.read_csv("p.csv").query("model == 'lda'")
    assert rows["row"].tolist() == list(range(1, 201))
    assert rows["actual"].tolist() == pd.read_csv("a.csv")["dysp"].tolist()
    assert len(pd.read_csv("s.csv")) == 3
    assert pd.read_csv("c.csv")["tp_rate"].max() == 1
    assert "<svg" in Path("roc.svg").read_text()


def test_several_tables_give_wins_ties_and_losses(command):
    line = ["compare", "a.csv", "b.csv", "--target", "dysp", "--models", "lda", "--against", "majority"]
    assert "Losses" in command(*line).out
    assert json.loads(command(*line, "--json").out)["record"] == [{"model": "lda", "wins": 2, "ties": 0, "losses": 0}]


def test_the_status_is_an_error_only_if_no_model_but_the_baseline_works(command):
    broken = "logistic(solver=lbfgs,l1_ratio=0.5,dual=true)"
    some, none = (command(*LINE[:-1], models) for models in (f"lda,{broken}", broken))
    assert (some.status, none.status) == (0, 2)
    assert "failed" in some.out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--cost", "yes=3"], "TRUE:PREDICTED"),
        (["--cost", "yes:nope=3"], "nope"),
        (["--against", "tan"], 'no model "tan"'),
        (["--predictions", "a.csv"], "also the input"),
        (["--predictions", "p.csv", "-o", "p.csv"], "one name"),
        (["--plot", "a.bmp"], ".png"),
        (["b.csv", "--plot", "a.png"], "single table"),
        (["--folds", "-3"], "folds"),
    ],
)
def test_bad_flags_get_one_message_and_no_result(command, flags, words):
    done = command(*LINE, *flags)
    assert (done.status, done.out) == (2, "")
    assert words in done.err
