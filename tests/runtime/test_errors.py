import math

import pytest

import arcwise as aw
from arcwise.runtime.errors import check_number, unknown_name
from arcwise.runtime.limits import check_table_size


@pytest.mark.parametrize("value", [math.nan, math.inf, -1, 0, "1", None, True])
def test_only_numbers_in_range_pass(value):
    with pytest.raises(aw.OptionError, match="ess must be a number above 0"):
        check_number("ess", value, above=True)


def test_an_unknown_name_gets_the_nearest_as_a_hint():
    assert str(unknown_name("smok", ["lung", "smoke"])).endswith('"lung", "smoke". Did you mean "smoke"?')


def test_forty_binary_parents_are_refused_with_the_size():
    with pytest.raises(aw.TooLargeError, match=r'"x", with its 40 parents, would have 2,199,023,255,552 cells'):
        check_table_size("x", [2] * 41)
