import json

import pytest

import arcwise as aw
from tests.networks import sprinkler


@pytest.fixture
def explain(command):
    aw.write_network(sprinkler(), "model.json")
    return lambda *arguments: command("sensitivity", "model.json", *arguments)


def test_three_tables_follow_the_posterior(explain):
    headline, *tables = explain("rain=no", "--given", "wet=yes", "--top", 2).out.strip().split("\n\n")
    assert headline.startswith("P(rain=no) is 0.2921")
    assert [len(table.splitlines()) for table in tables] == [3, 4, 4]


def test_json_holds_the_whole_result(explain):
    found = json.loads(explain("rain", "--given", "wet=yes", "--spread", 0.05, "--json").out)
    result = aw.sensitivity(sprinkler(), "rain", {"wet": "yes"}, spread=0.05)
    assert (found["state"], found["posterior"]) == ("yes", result.posterior)
    assert found["parameters"] == result.parameters.to_dict("records")
    assert len(json.loads(explain("rain", "--json", "--top", 1).out)["information"]) == 1


@pytest.mark.parametrize("arguments", [["rian"], ["rain=maybe"], ["rain", "--top", 0], ["rain", "--given", "rain=no"]])
def test_bad_input_gets_one_plain_message(explain, arguments):
    ending = explain(*arguments)
    assert (ending.status, ending.out, ending.err.count("\n")) == (2, "", 1)
