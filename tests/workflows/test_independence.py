import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from tests.networks import sprinkler


@pytest.fixture(scope="module")
def labels():
    return aw.sample(sprinkler(), 3000, seed=2)


@pytest.fixture(scope="module")
def numbers():
    a, b, c, d, e = np.random.default_rng(1).normal(size=(5, 500))
    return pd.DataFrame({"a": a, "b": b + 1e6, "c": a + b + c, "d": a + b + c + d, "e": e})


@pytest.mark.parametrize(("test", "statistic"), [("g2", 843.99858), ("chi2", 712.57510)])
def test_sachs_has_bnlearns_statistics(shared_data, test, statistic):
    path = shared_data / "tables/sachs/sachs_interventional_discrete.tsv"
    result = aw.independence_test(path, "Plcg", "P38", ["PKA", "PKC"], test=test)
    assert (result.statistic, result.degrees_of_freedom) == (pytest.approx(statistic, rel=1e-7), 36)


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R with bnlearn")
def test_statistics_and_p_values_are_bnlearns(labels, numbers, tmp_path):
    script, ours = ["library(bnlearn)"], []
    for frame, test, theirs in [(labels, "g2", "mi"), (labels, "chi2", "x2"), (numbers, "fisher-z", "zf")]:
        frame.to_csv(tmp_path / test, index=False)
        for size in range(3):
            x, y, *given = frame.columns[: 2 + size]
            result = aw.independence_test(frame, x, y, given, test=test)
            ours += [result.statistic, result.p_value]
            script.append(
                f'r <- ci.test(read.csv("{test}", stringsAsFactors = TRUE)[1:{2 + size}], test = "{theirs}");'
                'cat(sprintf("%.15g", c(r$statistic, r$p.value)), "")'
            )
    done = subprocess.run(["Rscript", "-"], input="\n".join(script), cwd=tmp_path, capture_output=True, text=True)
    assert ours == pytest.approx(list(map(float, done.stdout.split())), rel=1e-6, abs=0)


def test_fishers_z_comes_from_the_correlation_of_residuals(numbers):
    design = np.column_stack([np.ones(500), numbers[["c", "e"]]])
    residuals = numbers[["a", "d"]] - design @ np.linalg.lstsq(design, numbers[["a", "d"]], rcond=None)[0]
    result = aw.independence_test(numbers, "a", "d", ["c", "e"], continuous="gaussian")
    assert result.statistic == pytest.approx(np.arctanh(residuals.corr().iloc[0, 1]) * np.sqrt(500 - 5))
    assert (result.test, result.degrees_of_freedom) == ("fisher-z", None)


@pytest.mark.parametrize("test", ["g2", "chi2", "fisher-z"])
def test_given_a_copy_of_itself_a_column_is_independent(numbers, test):
    frame = numbers.assign(copy=numbers["a"])
    assert aw.independence_test(frame, "a", "c", "copy", test=test).p_value == 1
    assert aw.independence_test(frame, "c", "a", "copy", test=test).p_value == 1
    assert aw.independence_test(frame, "a", "copy", test=test).p_value < 1e-100


@pytest.mark.parametrize("test", ["g2", "chi2", "fisher-z"])
def test_a_weight_stands_for_repeated_rows(labels, numbers, test):
    frame = numbers if test == "fisher-z" else labels
    weights, (x, y, given) = np.arange(len(frame)) % 4, frame.columns[:3]
    repeated = aw.independence_test(frame.loc[frame.index.repeat(weights)], x, y, given, test=test)
    weighted = aw.independence_test(frame, x, y, given, test=test, weights=weights)
    assert weighted.statistic == pytest.approx(repeated.statistic)


@pytest.mark.parametrize("test", ["g2", "fisher-z"])
def test_a_constant_column_is_independent(numbers, test):
    frame = numbers.assign(one=1, two=2.5)
    assert aw.independence_test(frame, "a", "one", "two", test=test).p_value == 1
    assert aw.independence_test(frame, "two", "one", test=test).p_value == 1


def test_only_gaps_in_the_tested_columns_cost_rows(labels, caplog):
    frame = labels.copy()
    frame.loc[:9, "rain"] = frame.loc[50:99, "wet"] = None
    result = aw.independence_test(frame, "rain", "sprinkler", "cloudy")
    assert (result.rows, result.rows_left_out) == (2990, 10)
    assert result.statistic == aw.independence_test(labels[10:], "rain", "sprinkler", "cloudy").statistic
    assert "Left out 10 of 3,000 rows" in caplog.text


@pytest.mark.parametrize(
    ("names", "options", "message"),
    [
        (("a", "a"), {}, "name each variable once"),
        (("a", "b", ["a"]), {}, "name each variable once"),
        (("a", "A"), {}, "name each variable once"),
        ((["a", "b"], "c"), {}, "one column's name"),
        (("a", "nope"), {}, 'no column "nope"'),
        (("a", "b"), {"test": "t"}, "choose from"),
        (("a", "kind"), {"continuous": "gaussian"}, 'continuous="discretise"'),
        (("a", "b"), {"continuous": "gaussian", "test": "g2"}, "fisher-z"),
        (("kind", "set"), {"test": "fisher-z"}, "g2"),
        (("a", "b"), {"interventions": "set"}, "experiments"),
    ],
)
def test_a_bad_question_says_what_would_work(numbers, names, options, message):
    frame = numbers.assign(kind=["u", "v"] * 250, set=["a", "none"] * 250)
    with pytest.raises(aw.ArcwiseError, match=message):
        aw.independence_test(frame, *names, **options)


def test_too_few_rows_are_refused_or_flagged(numbers, caplog):
    with pytest.raises(aw.DataError, match="more than 4 rows"):
        aw.independence_test(numbers[:4], "a", "b", "c", test="fisher-z")
    aw.independence_test(numbers[:60], "a", "b", ["c", "d"])
    assert "unreliable" in caplog.text
    assert "cut into intervals" in caplog.text


def test_a_blanket_has_neighbours_and_spouses(labels, numbers):
    found = aw.learn_blanket(labels, "rain", alpha=0.01)
    assert (found.neighbours, found.spouses) == (("cloudy", "wet"), ("sprinkler",))
    assert set(found) == aw.markov_blanket(sprinkler(), "rain")
    assert list(aw.learn_blanket(numbers, "a", test="fisher-z", alpha=0.01)) == ["c", "b"]
    assert len(aw.learn_blanket(numbers, "e", test="fisher-z", alpha=0.01)) == 0


def test_a_blanket_is_found_when_no_row_is_complete(labels):
    frame = labels.assign(odd=["u", None, "v", None] * 750, even=[None, "u", None, "v"] * 750)
    assert set(aw.learn_blanket(frame, "wet", alpha=0.001)) == {"rain", "sprinkler"}


@pytest.mark.parametrize("alpha", [0, 1, -1, "0.05", float("nan")])
def test_alpha_is_a_probability(labels, alpha):
    with pytest.raises(aw.OptionError, match="alpha"):
        aw.learn_blanket(labels, "wet", alpha=alpha)


def test_proportional_columns_are_named(numbers):
    with pytest.raises(aw.DataError, match='"twice" is a linear function of "a"'):
        aw.learn_blanket(numbers.assign(twice=2 * numbers["a"]), "c", test="fisher-z")


def test_the_commands_give_the_librarys_answers(labels, command):
    labels.to_csv("rows.csv", index=False)
    assert "sprinkler        spouse" in command("blanket", "rows.csv", "--target", "rain", "--alpha", 0.01).out
    found = json.loads(command("blanket", "rows.csv", "--target", "wet", "--json").out)
    assert found["neighbours"] == ["rain", "sprinkler"]
    assert command("blanket", "rows.csv").status == 2
    line = ["independence", "rows.csv", "cloudy", "wet", "--given", "rain,sprinkler"]
    expected = aw.independence_test(labels, "cloudy", "wet", ["rain", "sprinkler"])
    assert json.loads(command(*line, "--json").out)["p_value"] == pytest.approx(expected.p_value)
    assert command(*line).out.strip() == str(expected)
