import json
import math

import pandas as pd
import pytest

import arcwise as aw
from tests.networks import sprinkler

ROWS = aw.sample(sprinkler(), 1000)


def test_a_link_that_rests_on_the_prior_is_unstable():
    knowledge = aw.Knowledge(arc_priors={("cloudy", "wet"): 1 - 1e-12})
    found = aw.prior_sensitivity(ROWS, knowledge=knowledge, predict="wet")
    flat = found.summary.set_index("variation").loc["flat prior"]
    assert (flat["removed"], flat["blanket_changes"]) == (1, 1)
    assert flat["largest_shift"] > 0
    assert ("cloudy", "wet") in zip(found.unstable["one"], found.unstable["other"], strict=True)


def test_a_false_belief_and_a_false_denial_are_conflicts():
    denied = [("rain", "wet"), ("wet", "rain")]
    knowledge = aw.Knowledge(arc_priors={("cloudy", "wet"): 0.9, ("cloudy", "rain"): 0.9}, forbidden=denied)
    arcs = aw.prior_conflicts(aw.sample(sprinkler(), 20_000), knowledge).arcs.query("conflict")
    assert set(zip(arcs["parent"], arcs["child"], strict=True)) == {("cloudy", "wet"), *denied}


def test_only_the_wrong_table_row_conflicts():
    rain = aw.table(["no", "yes"], given="cloudy", rows={"no": [0.8, 0.2], "yes": [0.7, 0.3]})
    prior = aw.build_network({"cloudy": {"no": 0.5, "yes": 0.5}, "rain": rain})
    found = aw.prior_conflicts(ROWS, aw.Knowledge(network=prior, virtual_rows=10)).tables.query("conflict")
    assert found[["variable", "given", "state"]].to_numpy().tolist() == [["rain", "cloudy=yes", "yes"]]


def test_the_conflict_measure_compares_with_independent_cells():
    rows = pd.DataFrame({"cloudy": ["yes", "yes", None], "rain": ["yes", "no", "no"]})
    found = aw.surprising_cases(sprinkler(), rows)["conflict"]
    assert found.to_dict() == pytest.approx({1: math.log(0.25 / 0.1), 2: 0, 0: math.log(0.25 / 0.4)})


def test_the_command_merges_a_file_with_flags(command, tmp_path):
    aw.write_table(ROWS, "rows.csv")
    aw.write_knowledge(aw.Knowledge(network=sprinkler(), virtual_rows=10, trust=0.5), tmp_path / "k.toml")
    line = ["check", "rows.csv", "--knowledge", "k.toml", "--require", "cloudy->wet", "--target", "wet"]
    found = json.loads(command(*line, "--json").out)
    assert found["trust"] == {"prior": 0.5}
    assert sum((arc["parent"], arc["child"]) == ("cloudy", "wet") for arc in found["arcs"]) == len(found["summary"])
    assert "virtual rows x10" in command(*line).out
