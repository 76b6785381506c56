import pytest

import arcwise as aw


def test_tiers_and_forbidden_arcs_mask_parents():
    knowledge = aw.Knowledge(tiers=["A", ["b"]], forbidden=[("c", "b")], required=[("a", "c")], max_parents=9)
    constraints = knowledge.constraints("abc")
    assert constraints.allowed.tolist() == [[False, False, True], [True, False, False], [True, True, False]]
    assert (constraints.required.sum(), constraints.required[2, 0], constraints.max_parents) == (1, True, 2)


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, '"a -> b" cannot be both'),
        ({"required": [("a", "b")], "forbidden": [("A", "b")]}, '"a -> b" cannot be both'),
        ({"required": [("b", "a")], "tiers": ["a", "b"]}, '"b -> a" runs from a later tier'),
        ({"required": [("a", "b"), ("b", "a")]}, "a -> b -> a"),
        ({"required": [("a", "c"), ("b", "c")], "max_parents": 1}, "max_parents is 1"),
        ({"tiers": ["a", "a"]}, "more than one tier"),
        ({"forbidden": [("a", "z")]}, 'no variable "z"'),
    ],
)
def test_a_contradiction_names_the_arcs(parts, message):
    with pytest.raises(aw.ArcwiseError, match=message):
        aw.Knowledge(**parts).constraints(["a", "b", "c"])
