import datetime
import math

import pytest

import arcwise as aw


def test_a_number_is_a_label_and_never_a_position():
    stage = aw.Variable("stage", ("3", "1", "2"))
    assert [stage.find(value) for value in (3, 3.0, "3.0", 0)] == [0, 0, 0, None]


def test_an_unknown_state_lists_the_known_ones():
    smoke = aw.Variable("smoke", ("yes", "no"))
    assert smoke.index("Yes ") == 0
    with pytest.raises(aw.UnknownNameError, match='smoke has no state "Yse"; its states are "yes", "no"'):
        smoke.index("Yse")


def test_intervals_take_numbers_and_their_own_labels():
    age = aw.Variable.from_cuts("age", [40, 65])
    assert [age.find(value) for value in (-math.inf, 40, "40.01", "(40, 65]", 66, math.nan)] == [0, 0, 1, 1, 2, None]


def test_dated_intervals_take_dates():
    day = aw.Variable.from_cuts("day", [86_400], dated=True)
    assert day.states == ("<=1970-01-02", ">1970-01-02")
    assert [day.find(value) for value in ("1970-01-02", datetime.date(1970, 1, 3), 5)] == [0, 1, None]


@pytest.mark.parametrize("arguments", [("",), ("x", ("a", "a")), ("x", "abc", (2, 1)), ("x", "ab", (1, 2))])
def test_a_variable_that_contradicts_itself_is_refused(arguments):
    with pytest.raises(aw.ModelError):
        aw.Variable(*arguments)
