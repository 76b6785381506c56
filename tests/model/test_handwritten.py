import pytest
from numpy.testing import assert_allclose

import arcwise as aw
from arcwise.runtime.errors import TooLargeError

ROOTS = {"a": {"no": 0.7, "yes": 0.3}, "b": {0: 0.5, 1: 0.25, 2: 0.25}, "x": aw.gaussian(mean=1, sd=2)}


def child(definition):
    return aw.build_network({"c": definition, **ROOTS}).node("c")


def test_rows_are_placed_by_their_labels_in_any_order():
    rows = {(2, "no"): {"t": 1}, (0, "yes"): [0.9, 0.1]}
    node = child(aw.table(["f", "t"], given=["b", "a"], rows=rows, default=[0.5, 0.5]))
    assert [parent.name for parent in node.parents] == ["b", "a"]
    assert node.probabilities[..., 1].tolist() == [[0.5, 0.1], [0.5, 0.5], [1, 0.5]]


def test_a_root_is_a_mapping_and_numbers_are_labels():
    node = child({3: 0.25, 1: 0.75})
    assert node.variable.states == ("3", "1")
    assert node.probabilities.tolist() == [0.25, 0.75]


def test_noisy_or_multiplies_the_chances_of_failing():
    node = child(aw.noisy_or({("a", "yes"): 0.8, ("b", 1): 0.5, ("b", 2): 0.9}, leak=0.1))
    assert_allclose(node.probabilities[..., 0], [[0.9, 0.45, 0.09], [0.18, 0.09, 0.018]])


def test_noisy_max_takes_the_higher_level():
    causes = {("a", "yes"): [0, 0.5, 0.5], ("b", 2): {"none": 0.5, "high": 0.5}}
    node = child(aw.noisy_max(["none", "low", "high"], causes))
    assert node.probabilities[0, 0].tolist() == [1, 0, 0]
    assert node.probabilities[1, 2].tolist() == [0, 0.25, 0.75]


def test_a_gaussian_has_a_regression_for_each_discrete_state():
    slopes = {"x": {"yes": 3, "no": -1}, "y": 7}
    definition = aw.gaussian(given="a", mean={"no": 0, "yes": 5}, slopes=slopes, sd=0.5)
    node = aw.build_network({"c": definition, "y": aw.gaussian(sd=1), **ROOTS}).node("c")
    assert node.intercept.tolist() == [0, 5]
    assert node.slopes.tolist() == [[-1, 7], [3, 7]]
    assert node.variance.tolist() == [0.25, 0.25]


def given_a(rows):
    return aw.table(["f", "t"], given="a", rows=rows)


@pytest.mark.parametrize(
    ("define", "message"),
    [
        (lambda: given_a({"no": [1, 0]}), "c given a=yes is missing"),
        (lambda: given_a({"no": [1, 0], ("no",): [0, 1]}), "c given a=no is given twice"),
        (lambda: given_a({"maybe": [1, 0]}), 'a has no state "maybe"'),
        (lambda: given_a({0: [1, 0], 1: [1, 0]}), 'a has no state "0"'),
        (lambda: given_a({("no", "no"): [1, 0]}), 'a state of each parent: "a"'),
        (lambda: given_a({"no": 0.5}), 'c given a=no needs a probability for each of "f", "t"'),
        (lambda: given_a({"no": [1, 0], "yes": [0.5, 0.4]}), "c given a=yes sums to 0.9"),
        (lambda: given_a({"no": ["1", 0]}), "Expected a number"),
        (lambda: given_a([[1, 0], [0, 1]]), "must be a mapping"),
        (lambda: aw.table(["f", "t"], given="z", default=[1, 0]), 'no variable "z"'),
        (lambda: aw.table(["f", "t"], given="c", default=[1, 0]), "cycle"),
        (lambda: aw.table(["f", "t"], given="x", default=[1, 0]), "continuous x"),
        (lambda: aw.table("ft", default=[1, 0]), "States are a list"),
        (lambda: aw.noisy_or({"a": 0.5}), r"pair \(parent, state\)"),
        (lambda: aw.noisy_or({("a", "yes"): 1.5}), "from 0 to 1"),
        (lambda: aw.noisy_or({}, states=[1, 2, 3]), "use noisy_max"),
        (lambda: aw.gaussian(sd=-1), "sd of c must be above 0"),
        (lambda: aw.gaussian(sd=1, given="x"), "belongs in the `slopes`"),
        (lambda: aw.gaussian(sd=1, slopes={"a": 1}), "belongs in the `given`"),
        (lambda: [0.5, 0.5], "c must be defined by"),
    ],
)
def test_a_mistake_is_named(define, message):
    with pytest.raises(aw.ArcwiseError, match=message):
        child(define())


def test_forty_parents_are_refused_before_their_rows_are_listed():
    roots = {f"p{i}": {"no": 0.5, "yes": 0.5} for i in range(40)}
    with pytest.raises(TooLargeError, match='"c", with its 40 parents'):
        aw.build_network({**roots, "c": aw.table(["f", "t"], given=list(roots), default=[1, 0])})
