import itertools

import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.classifiers.version_space import CandidateElimination
from tests.classifiers.mixed_tables import LOANS, parted


def covers(hypothesis, row):
    return all(wanted in ("any", cell) for wanted, cell in zip(hypothesis, row, strict=True))


def test_the_loans_leave_one_hypothesis():
    model = CandidateElimination().fit(*parted(LOANS))
    assert model.general() == model.specific() == [{"debts": "any", "income": "high", "married": "yes"}]
    assert "G = {(any, high, yes)}" in str(model)


@pytest.mark.parametrize("seed", range(10))
def test_boundaries_and_votes_match_a_list_of_every_hypothesis(seed):
    rng = np.random.default_rng(seed)
    rows = [("p", "p", "q", "q"), ("q", "q", "p", "p"), *rng.choice(["p", "q", None], (3, 4), p=[0.5, 0.4, 0.1])]
    truth = [covers(("p", "any", "any", "any"), row) for row in rows]
    every = itertools.product(["any", "p", "q"], repeat=4)
    space = [each for each in every if [covers(each, row) for row in rows] == truth]
    model = CandidateElimination().fit(pd.DataFrame(map(list, rows), columns=list("abcd"), dtype="category"), truth)
    general = {each for each in space if sum(covers(other, each) for other in space) == 1}
    specific = {each for each in space if sum(covers(each, other) for other in space) == 1}
    assert sorted(tuple(each.values()) for each in model.general()) == sorted(general)
    assert {tuple(each.values()) for each in model.specific()} == specific
    new = list(itertools.product(["p", "q", None], repeat=4))
    expected = [np.mean(list({covers(each, row) for each in space})) for row in new]
    assert model.predict_proba(pd.DataFrame(new, columns=list("abcd")))[:, 1].tolist() == expected


def test_numbers_give_intervals():
    model = CandidateElimination().fit(pd.DataFrame({"x": [0.5, 1.5, 2.5, 3.5, 6.5]}), ["no", "no", "yes", "yes", "no"])
    assert (model.specific(), model.general()) == ([{"x": "[2.5, 3.5]"}], [{"x": "(1.5, 6.5)"}])
    assert model.predict_proba(pd.DataFrame({"x": [1, 2, 3, 7]}))[:, 1].tolist() == [0, 0.5, 1, 0]


def test_a_collapse_is_told(caplog):
    model = CandidateElimination(positive="bad").fit(*parted(LOANS))
    assert model.general() == model.specific() == []
    assert "collapsed" in caplog.text
    assert "collapsed" in str(model)
    np.testing.assert_allclose(model.predict_proba(LOANS), [[0.6, 0.4]] * 5)


def test_a_general_boundary_past_the_limit_is_an_error_but_rows_are_still_classified():
    rows, classes = np.vstack([np.zeros(24), np.eye(12).repeat(2, axis=1)]), [1] + [0] * 12
    model = CandidateElimination(limit=100).fit(rows, classes)
    with pytest.raises(aw.TooLargeError, match="past 100"):
        model.general()
    assert "past 100" in str(model)
    assert model.predict(rows).tolist() == classes


def test_each_of_three_classes_has_a_space():
    table = pd.DataFrame({"colour": ["red", "green", "blue"]})
    model = CandidateElimination().fit(table, ["stop", "go", "police"])
    assert model.general("go") == [{"colour": "green"}]
    with pytest.raises(aw.OptionError, match="police"):
        model.general()
