import json
import math
import pickle

import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.model.nodes import DiscreteNode
from tests.networks import NO_YES, sprinkler


@pytest.fixture(scope="module")
def lawn():
    return aw.Inference(sprinkler())


def test_asia_gives_the_published_numbers():
    engine, evidence = aw.Inference(aw.example_network("asia")), {"smoke": "yes", "xray": "yes"}
    assert engine.marginals()["dysp"]["yes"] == pytest.approx(0.4359706, abs=1e-7)
    assert engine.marginals(evidence)["lung"]["yes"] == pytest.approx(0.645991, abs=1e-6)
    assert engine.probability(evidence) == pytest.approx(0.0758524, abs=1e-7)


def test_setting_the_sprinkler_moves_its_effects_but_not_its_causes(lawn):
    assert lawn.marginals()["wet"]["yes"] == pytest.approx(0.6471)
    assert lawn.marginals({"rain": "yes"}, {"sprinkler": "yes"})["wet"]["yes"] == pytest.approx(0.99)
    assert lawn.marginals(do={"sprinkler": "yes"})["cloudy"]["yes"] == pytest.approx(0.5)


def test_evidence_on_one_pair_leaves_an_unconnected_pair_alone():
    root, rows = {"no": 0.7, "yes": 0.3}, {"no": [0.8, 0.2], "yes": [0.1, 0.9]}
    children = {"B": aw.table(NO_YES, given="A", rows=rows), "D": aw.table(NO_YES, given="C", rows=rows)}
    net = aw.build_network({"A": root, "C": root, **children})
    assert aw.Inference(net).marginals({"D": "yes"})["B"]["yes"] == pytest.approx(0.41)


def test_the_best_state_alone_need_not_be_in_the_best_pair():
    rows = {0: [0.05 / 0.45, 0.4 / 0.45], 1: [0.3 / 0.55, 0.25 / 0.55]}
    engine = aw.Inference(aw.build_network({"A": {0: 0.45, 1: 0.55}, "B": aw.table([0, 1], given="A", rows=rows)}))
    assert engine.most_probable(["A"]) == {"A": "1"}
    assert engine.most_probable() == {"A": "0", "B": "1"}
    assert engine.most_probable().probability == pytest.approx(0.4)
    assert engine.joint(["B", "A"])["0", "1"] == pytest.approx(0.3)


def test_even_likelihoods_change_nothing_and_leave_no_trace():
    engine = aw.Inference(aw.build_network({"A": {"x": 0.8, "y": 0.2}}))
    assert engine.marginals({"A": {"x": 0.5, "y": 0.5}})["A"] == pytest.approx({"x": 0.8, "y": 0.2})
    assert engine.marginals({"A": {"x": 1, "y": 4}})["A"]["x"] == pytest.approx(0.5)
    assert engine.marginals()["A"] == pytest.approx({"x": 0.8, "y": 0.2})


@pytest.mark.parametrize("gap", [None, math.nan, np.float32("nan"), pd.NA, pd.NaT], ids=repr)
def test_a_gap_is_unobserved(lawn, gap):
    assert lawn.marginals({"rain": gap}) == lawn.marginals()


def test_a_row_of_a_table_is_evidence_and_names_forgive_case(lawn):
    assert lawn.marginals(pd.Series({"Rain": "YES", "wet": None})) == lawn.marginals({"rain": "yes"})


def test_numbers_mean_labels_or_intervals_and_never_positions():
    age, grade = aw.Variable.from_cuts("age", [40, 60]), aw.Variable("grade", ("3", "1", "0"))
    engine = aw.Inference(aw.Network(DiscreteNode(each, [], [0.2, 0.3, 0.5]) for each in (age, grade)))
    assert engine.probability({"age": 63, "grade": 0}) == pytest.approx(0.25)
    assert engine.probability({"age": [30, "(40, 60]"], "grade": np.array([3.0, 0.0])}) == pytest.approx(0.35)


@pytest.mark.parametrize(
    ("evidence", "do", "error", "message"),
    [
        ({"rian": "yes"}, None, aw.UnknownNameError, 'Did you mean "rain"'),
        ({"rain": "Yse"}, None, aw.UnknownNameError, 'rain has no state "Yse"'),
        ({"rain": ["yes", "x"]}, None, aw.UnknownNameError, 'rain has no state "x"'),
        ({"rain": []}, None, aw.ImpossibleEvidenceError, "every state of rain"),
        ({"rain": {"yes": 0.8}}, None, aw.OptionError, 'none for "no"'),
        ({"rain": {"yes": -1, "no": 1}}, None, aw.OptionError, "likelihood of rain=yes"),
        ({"rain": "yes", "RAIN": "no"}, None, aw.OptionError, "rain two different"),
        ({"rain": "yes"}, {"rain": "no"}, aw.OptionError, "rain two different"),
        (None, {"rain": NO_YES}, aw.OptionError, "single value"),
        (["rain"], None, aw.OptionError, "maps variables to states"),
        ({"wet": "yes", "rain": "no"}, {"sprinkler": "no"}, aw.ImpossibleEvidenceError, r"do\(sprinkler=no\)"),
    ],
)
def test_bad_evidence_is_named(lawn, evidence, do, error, message):
    with pytest.raises(error, match=message):
        lawn.marginals(evidence, do)


def test_evidence_in_the_place_of_names_is_refused(lawn):
    with pytest.raises(aw.OptionError, match="evidence="):
        lawn.most_probable({"wet": "yes"})


def test_answers_are_frozen_and_travel_as_json_or_pickles(lawn):
    answer, best = lawn.marginals(), lawn.most_probable()
    assert (answer.approximate, answer.method, answer.standard_errors) == (False, "exact", None)
    assert json.loads(json.dumps(answer)) == pickle.loads(pickle.dumps(answer)) == answer
    assert pickle.loads(pickle.dumps(best)).probability == best.probability
    with pytest.raises(TypeError, match="cannot be changed"):
        answer["wet"] = {}


def test_a_gaussian_network_gives_means_and_covariances():
    net = aw.build_network({"X": aw.gaussian(mean=1, sd=2), "Y": aw.gaussian(mean=1, sd=0.5, slopes={"X": 3})})
    engine = aw.Inference(net)
    assert engine.marginals()["Y"] == pytest.approx({"mean": 4, "sd": math.sqrt(36.25)})
    assert engine.covariance(["Y", "X"]).loc["Y"].to_dict() == pytest.approx({"Y": 36.25, "X": 12})
    assert engine.most_probable(do={"X": 2}) == pytest.approx({"X": 2, "Y": 7})
    assert engine.probability({"X": 1}) == pytest.approx(1 / math.sqrt(8 * math.pi))
    with pytest.raises(aw.OptionError, match="finite number"):
        engine.marginals({"X": "high"})
    with pytest.raises(aw.OptionError, match="discrete networks"):
        aw.Inference(net, method="gibbs")


def test_whole_tables_get_the_answers_of_single_questions(lawn):
    rows = pd.DataFrame({"wet": ["yes", None]})
    assert lawn.predict_proba(rows, "rain").loc[0].to_dict() == pytest.approx(lawn.marginals({"wet": "yes"})["rain"])
    assert lawn.log_likelihood(rows).tolist() == pytest.approx([math.log(0.6471), 0])
