import itertools
import math
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arcwise as aw
from arcwise.stats.discretise import interval_codes
from arcwise.stats.encoding import encode
from arcwise.stats.hartemink import surviving_cuts
from arcwise.stats.intervals import cut_after, distinct_values, quantile_cuts
from arcwise.stats.mdl import mdl_cuts

WAYS = [{}, {"discretise": "width"}, {"discretise": "hartemink"}, {"discretise": "mdl", "target": "class"}]
each_way = pytest.mark.parametrize("way", WAYS, ids=lambda way: way.get("discretise", "quantile"))


def cut(values, **options):
    """Give a lone column's variable, and the rows in each of its intervals."""
    dataset = encode(pd.DataFrame({"x": values}), **options)
    codes = dataset.codes[0]
    return dataset.variables[0], np.bincount(codes[codes >= 0], minlength=dataset.sizes[0]).tolist()


def cuts_of(data, **options):
    return {each.name: each.cuts for each in encode(data, **options).variables if each.cuts is not None}


def related(rows=300, gaps=0.0):
    rng = np.random.default_rng(1)
    hidden = rng.normal(size=rows)
    frame = pd.DataFrame({name: hidden + rng.normal(size=rows) * noise for name, noise in [("a", 0.3), ("b", 0.6)]})
    frame["c"] = np.abs(hidden) + rng.normal(size=rows) * 0.3
    frame["class"] = pd.Categorical(np.digitize(hidden, [-0.5, 0.8]))
    return frame.mask(rng.random(frame.shape) < gaps)


@pytest.mark.parametrize(("rows", "bins"), [(600, 3), (2_400, 4), (24_000, 5)])
def test_more_rows_get_more_intervals_of_equal_counts(rows, bins):
    assert cut(np.random.default_rng(0).normal(size=rows))[1] == [rows // bins] * bins


@pytest.mark.parametrize("others", [np.arange(10) + 0.5, -np.arange(10) - 0.5, np.arange(10) - 4.5])
def test_a_dominant_value_gets_an_interval_of_its_own(others):
    variable, counts = cut([0.0] * 90 + others.tolist())
    assert counts[variable.index(0)] == 90
    assert len(counts) == 3
    assert min(counts) > 0


@given(st.lists(st.floats(allow_nan=False) | st.sampled_from([0.0, 1.0]), min_size=1, max_size=40), st.integers(2, 6))
def test_quantiles_leave_no_interval_empty_at_any_magnitude(numbers, bins):
    values = np.array(numbers)
    cuts = quantile_cuts(*distinct_values(values, None), bins)
    assert len(cuts) == min(bins, len(set(numbers))) - 1
    assert np.isfinite(cuts).all()
    assert np.bincount(interval_codes(values, cuts), minlength=len(cuts) + 1).min() > 0


@pytest.mark.parametrize(("low", "high", "point"), [(1.23, 1.87, 1.6), (38, 44, 40), (1e308, 1.79e308, 1e308)])
def test_a_cut_is_a_round_number(low, high, point):
    assert cut_after(np.array([low, high]), 0) == point


@each_way
@pytest.mark.parametrize("scale", [1e-300, 1e300])
def test_scale_does_not_change_the_intervals(way, scale):
    frame = related()
    scaled = frame.assign(a=frame["a"] * scale)
    assert np.array_equal(encode(scaled, **way).codes, encode(frame, **way).codes)


@each_way
def test_infinities_fall_in_the_outer_intervals(way):
    frame = related()
    frame.loc[:1, "a"] = [-np.inf, np.inf]
    dataset = encode(frame, **way)
    assert dataset.codes[0, :2].tolist() == [0, dataset.sizes[0] - 1]


@each_way
def test_a_constant_column_has_one_state(way):
    assert encode(related().assign(a=2.5), **way).sizes[0] == 1


@each_way
def test_weights_equal_repeated_rows(way):
    frame = related(gaps=0.1)
    times = np.random.default_rng(2).integers(0, 4, len(frame))
    assert cuts_of(frame, weights=times, **way) == cuts_of(frame.loc[frame.index.repeat(times)], **way)


@each_way
def test_the_order_of_rows_and_columns_changes_nothing(way):
    frame = related(gaps=0.1).assign(w=np.random.default_rng(3).uniform(0.1, 2, 300))
    shuffled = frame.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert cuts_of(shuffled, weights="w", **way) == cuts_of(frame, weights="w", **way)


@each_way
def test_gaps_stay_gaps(way):
    frame = related(gaps=0.2)
    assert np.array_equal(encode(frame, **way).codes == -1, frame.isna().to_numpy().T)


def test_width_divides_the_range_evenly():
    assert cut([0.1, 0.15, 0.2, 0.5], discretise="width", bins=4)[0].cuts == (0.2, 0.3, 0.4)


def test_given_cuts_are_sorted_and_closed_on_the_right():
    variable, counts = cut([1, 2, 3, 4, 4], cuts={"X": [3, 1, math.inf]})
    assert (variable.states, counts) == (("<=1", "(1, 3]", ">3"), [1, 2, 2])


def test_many_given_cuts_place_numbers_as_few_do():
    assert cut([*np.arange(40.0), np.nan], cuts={"x": range(1, 39, 2)})[1] == [2] * 20


@pytest.mark.parametrize("method", ["quantile", "width", "hartemink"])
@pytest.mark.parametrize("step", ["D", "1003h"])
def test_dates_are_cut_at_midnight(method, step):
    variable, counts = cut(pd.date_range("1969-12-01", periods=90, freq=step), discretise=method)
    assert sum(counts) == 90
    assert "T" not in "".join(variable.states)
    assert (variable.index("1900-01-01"), variable.index("2100-01-01")) == (0, 2)


def test_dates_take_given_cuts():
    assert cut(pd.date_range("2024-01-01", periods=5), cuts={"x": ["2024-01-02"]})[1] == [2, 3]
    with pytest.raises(aw.OptionError, match="is not a date"):
        cut(pd.date_range("2024-01-01", periods=5), cuts={"x": [2024]})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"discretise": "kmeans"}, "hartemink"),
        ({"discretise": "mdl"}, "target"),
        ({"discretise": "mdl", "target": "a"}, "must hold labels"),
        ({"discretise": "mdl", "target": "clas"}, 'Did you mean "class"'),
        ({"discretise": "mdl", "target": "class", "bins": 3}, "takes no bins"),
        ({"target": "class"}, "only with"),
        ({"bins": 1}, "at least 2"),
        ({"bins": 10**6}, "limit"),
        ({"continuous": "gaussian", "bins": 3}, "uncut"),
        ({"continuous": "gaussian", "discretise": "width"}, "uncut"),
        ({"cuts": [1, 2]}, "must map"),
        ({"cuts": {"a": ["low"]}}, '"low"'),
        ({"cuts": {"a": [math.nan]}}, '"nan"'),
        ({"cuts": {"a": [1]}, "kinds": {"a": "label"}}, "numbers or dates"),
    ],
)
def test_an_option_that_does_not_apply_is_refused(options, message):
    with pytest.raises(aw.ArcwiseError, match=message):
        encode(related(), **options)


def entropy(*columns):
    shares = np.unique(np.array(columns), axis=1, return_counts=True)[1] / len(columns[0])
    return -(shares * np.log2(shares)).sum()


def slow_hartemink(codes, joining, bins):
    def information(one, other):
        both = (one >= 0) & (other >= 0)
        return both.sum() * (entropy(one[both]) + entropy(other[both]) - entropy(one[both], other[both]))

    codes, kept = list(codes), [list(range(column.max())) for column in codes[:joining]]
    for _, at in itertools.product(range(len(kept[0]) + 1 - bins), range(joining)):
        choices = [codes[at] - (codes[at] > edge) for edge in range(len(kept[at]))]
        others = codes[:at] + codes[at + 1 :]
        best = np.argmax([sum(information(choice, other) for other in others) for choice in choices])
        codes[at] = choices[best]
        del kept[at][best]
    return kept


def test_hartemink_equals_its_slow_twin_with_gaps_and_labels():
    codes = list(encode(related(gaps=0.1), bins=8).codes)
    assert surviving_cuts(codes, [8, 8, 8, 3], 3, 3, None) == slow_hartemink(codes, 3, 3)


def test_hartemink_finds_the_threshold_that_a_label_follows():
    values = np.arange(200.0) + 0.5
    assert cuts_of(pd.DataFrame({"x": values, "y": values > 30}), discretise="hartemink", bins=2) == {"x": (30,)}


def test_hartemink_refuses_a_table_too_wide_for_memory():
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 600)))
    with pytest.raises(aw.TooLargeError, match="quantile"):
        encode(wide, discretise="hartemink")


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with bnlearn")
def test_hartemink_equals_bnlearn(tmp_path):
    frame = related(400)[["a", "b", "c"]]
    frame.to_csv(tmp_path / "in.csv", index=False)
    script = (
        'cut <- bnlearn::discretize(read.csv("in.csv"), "hartemink", breaks = 3, ibreaks = 20, idisc = "quantile");'
        'write.csv(sapply(cut, as.integer) - 1, "out.csv", row.names = FALSE)'
    )
    subprocess.run(["Rscript", "-e", script], cwd=tmp_path, check=True, timeout=60)
    assert np.array_equal(encode(frame, discretise="hartemink").codes.T, pd.read_csv(tmp_path / "out.csv"))


def slow_mdl(values, classes):
    def left_over(point):
        return sum(side.mean() * entropy(classes[side]) for side in (values <= point, values > point))

    if len(set(values)) < 2:
        return []
    point = min(np.unique(values)[:-1], key=lambda each: round(left_over(each), 9))
    sides = [values <= point, values > point]
    whole, left, right = (len(set(part)) * entropy(part) for part in (classes, *(classes[side] for side in sides)))
    cost = math.log2(len(values) - 1) + math.log2(3 ** len(set(classes)) - 2) - whole + left + right
    if entropy(classes) - left_over(point) <= cost / len(values):
        return []
    return sorted([point, *(each for side in sides for each in slow_mdl(values[side], classes[side]))])


@pytest.mark.parametrize("seed", range(6))
def test_mdl_equals_its_slow_twin(seed):
    rng = np.random.default_rng(seed)
    classes = rng.integers(2 + seed % 3, size=150)
    values = np.round(3 * classes + rng.normal(size=150) * (1 + seed / 2))
    ours, slow = mdl_cuts(values, classes, None), slow_mdl(values, classes)
    assert np.array_equal(interval_codes(values, ours), interval_codes(values, slow))


def test_mdl_parts_iris_as_weka_does(shared_data):
    weka = {
        "petallength": [2.45, 4.75],
        "petalwidth": [0.8, 1.75],
        "sepallength": [5.55, 6.15],
        "sepalwidth": [2.95, 3.35],
    }
    iris = shared_data / "tables/weka/iris.arff"
    assert np.array_equal(encode(iris, discretise="mdl", target="class").codes, encode(iris, cuts=weka).codes)


def test_mdl_says_when_it_leaves_a_column_whole(caplog):
    frame = related().assign(noise=np.random.default_rng(5).normal(size=300))
    assert cuts_of(frame, discretise="mdl", target="class")["noise"] == ()
    assert 'No cut of "noise"' in caplog.text
