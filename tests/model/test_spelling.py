import pytest

import arcwise as aw
from arcwise.model.spelling import find_name, spelling_key


@pytest.mark.parametrize(
    ("labels", "count"), [(["Yes", "yes ", "NO", "no"], 2), (["AA", "Aa", "aa"], 3), (["caf\u00e9", "cafe\u0301"], 1)]
)
def test_spellings_of_a_word_merge_and_codes_do_not(labels, count):
    assert len(set(map(spelling_key, labels))) == count


def test_a_name_may_differ_in_case_unless_that_is_ambiguous():
    assert (find_name(" AGE", ["age"]), find_name("Age", ["age", "Age"])) == ("age", "Age")
    with pytest.raises(aw.UnknownNameError):
        find_name("AGE", ["age", "Age"])
