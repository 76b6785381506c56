import json

import pytest

import arcwise as aw
from tests.networks import sprinkler


@pytest.fixture
def query(command):
    aw.write_network(sprinkler(), "lawn.json")
    return lambda line: command("query", "lawn.json", *line.split())


def test_the_table_and_the_json_give_the_same_answer(query):
    assert "yes    0.6471" in query("wet").out
    assert json.loads(query("wet --json").out) == {"wet": pytest.approx({"no": 0.3529, "yes": 0.6471})}


def test_every_kind_of_evidence_reaches_the_engine(query):
    line = "--do sprinkler=yes --given wet=yes --one-of rain=no --one-of rain=yes"
    found = query(f"{line} --likelihood cloudy=no:1 --likelihood cloudy=yes:3 --json")
    evidence = {"wet": "yes", "rain": ["no", "yes"], "cloudy": {"no": 1, "yes": 3}}
    assert json.loads(found.out) == aw.Inference(sprinkler()).marginals(evidence, {"sprinkler": "yes"})


def test_joint_best_and_evidence_probabilities(query):
    first = json.loads(query("cloudy rain --joint --json").out)[0]
    assert first == {"states": {"cloudy": "no", "rain": "no"}, "probability": pytest.approx(0.4)}
    assert "no      yes   0.1000" in query("cloudy rain --joint").out
    assert json.loads(query("rain --given cloudy=yes --most-probable --json").out)["states"] == {"rain": "yes"}
    assert "given the evidence: 0.8" in query("rain --given cloudy=yes --most-probable").out
    assert json.loads(query("--given wet=yes --probability --json").out)["probability"] == pytest.approx(0.6471)
    assert "0.6471" in query("--given wet=yes --probability").out


@pytest.mark.parametrize("method", ["weighting", "gibbs", "loopy"])
def test_an_approximate_answer_says_so(query, method):
    line, is_sampled = f"wet --method {method} --samples 5000 --seed 3", method != "loopy"
    table, plain, detailed = (query(line + flag) for flag in ("", " --json", " --details"))
    assert "Approximate" in table.out
    assert all("approximate" in each.err for each in (table, plain))
    assert ("Standard error" in table.out) == ("effective samples" in plain.err) == is_sampled
    details = json.loads(detailed.out)
    assert details["marginals"] == json.loads(plain.out)
    assert (details["method"], details["standard_errors"] is not None) == (method, is_sampled)


def test_continuous_variables_show_their_moments(command):
    nodes = {"k": {"a": 1}, "x": aw.gaussian(mean=1, sd=2), "y": aw.gaussian(mean=1, sd=0.5, slopes={"x": 3})}
    aw.write_network(aw.build_network(nodes), "line.json")
    assert command("query", "line.json", "--given", "x=2").out.split()[-3:] == ["y", "7", "0.5"]
    assert "36.25" in command("query", "line.json", "x", "y", "--joint").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rian", 'Did you mean "rain"'),
        ("--given rain=maybe", 'rain has no state "maybe"'),
        ("--do rain", "NAME=VALUE"),
        ("--likelihood rain=yes", "NAME=STATE:WEIGHT"),
        ("--given rain=no --one-of rain=yes", "two kinds"),
        ("--given wet=yes --given rain=no --given sprinkler=no", "impossible"),
        ("--joint --most-probable", "choose one"),
        ("--joint --method gibbs", "always exact"),
        ("wet --probability", "takes no VARIABLE"),
        ("--method guess", '"weighting"'),
    ],
)
def test_bad_questions_get_one_message(query, line, message):
    result = query(line)
    assert (result.status, result.out) == (2, "")
    assert message in result.err
