import warnings
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier

import arcwise as aw
from arcwise.classifiers.majority import Majority
from arcwise.workflows.compare import DEFAULT_MODELS


def patients(rows=200, seed=0, share=0.4):
    random = np.random.default_rng(seed)
    ill = random.random(rows) < share
    return pd.DataFrame(
        {
            "marker": np.where(random.random(rows) < 0.05, np.nan, random.normal(1.5 * ill)),
            "noise": random.normal(size=rows),
            "cough": np.where(random.random(rows) < 0.3 + 0.4 * ill, "often", "never"),
            "ward": random.integers(25, size=rows),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(100, size=rows), "D"),
            "ill": np.where(ill, "yes", "no"),
        }
    )


def quick(table, **options):
    return aw.compare(table, "ill", **{"models": ["lda"], "folds": 10} | options)


class Spy(Majority):
    """Records what it is given to learn from."""

    shown: ClassVar[list] = []

    def _fit(self, features, classes, weights):
        self.shown.append((features.names, features.values.tobytes(), classes.tobytes(), weights.tobytes()))
        super()._fit(features, classes, weights)


class Broken(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("out of order")


class Fussy(DummyClassifier):
    def fit(self, X, y, sample_weight=None):
        warnings.warn("not converged", stacklevel=1)
        return super().fit(X, y)


def test_the_default_models_are_ranked_above_the_baseline():
    result = aw.compare(patients(), "ill", folds=3)
    summary = result.summary
    assert set(summary.index) == {*DEFAULT_MODELS, "majority"}
    assert summary["accuracy"].is_monotonic_decreasing
    assert summary.index[-1] == "majority"
    assert summary.notna().all().all()
    assert result.notes == ()
    assert "boosting" in repr(result)
    assert "<table" in result._repr_html_()


def test_random_labels_score_at_chance():
    table = patients(600).assign(ill=np.random.default_rng(5).permutation(["yes", "no"] * 300))
    summary = quick(table, models=["knn(k=1)", "c45", "tan", "logistic(select=2)"], folds=5).summary
    assert summary[["accuracy", "roc_auc"]].sub(0.5).abs().max().max() < 0.07


def test_results_depend_on_the_seed_but_not_on_threads_or_column_order(monkeypatch):
    table, options = patients(), {"models": ["forest(trees=3)", "lda"], "folds": 4}
    monkeypatch.setenv("ARCWISE_THREADS", "1")
    first = quick(table, **options)
    monkeypatch.setenv("ARCWISE_THREADS", "3")
    second = quick(table.iloc[:, ::-1], **options)
    pd.testing.assert_frame_equal(first.predictions, second.predictions, check_exact=True)
    pd.testing.assert_frame_equal(first.summary, second.summary, check_exact=True)
    assert not first.summary.equals(quick(table, seed=1, **options).summary)


@pytest.mark.parametrize("split", [{"time": "day", "test_share": 0.3}, {"groups": "ward", "test_share": 0.3}])
def test_the_tested_rows_cannot_change_a_model_or_its_threshold(split):
    table = patients(share=0.25)
    options = {"models": ["naive-bayes", "tan", "c45", "logistic(pca=2)", "knn"], "tune": "macro_f1", **split}
    before = quick(table, **options).predictions
    tested = before["row"].unique()
    changed, kept = tested[::2], tested[1::2]
    table.loc[changed, ["marker", "noise", "cough"]] = [1e6, np.nan, "always"]
    table.loc[tested, "ill"] = "yes"
    after = quick(table, **options).predictions
    before, after = (each[each["row"].isin(kept)].set_index(["model", "row"]).sort_index() for each in (before, after))
    pd.testing.assert_frame_equal(before.drop(columns="actual"), after.drop(columns="actual"))


def test_a_fold_is_shown_nothing_of_its_tested_rows_nor_the_group_column():
    def shown(table):
        Spy.shown.clear()
        return quick(table, models=[Spy()], folds=4, groups="ward").predictions, set(Spy.shown)

    table = patients()
    predictions, before = shown(table)
    table.loc[predictions.query("fold == 2")["row"].unique(), "marker"] = 99.0
    assert len(before & shown(table)[1]) == 1
    assert {names for names, *_ in before} == {("cough", "day", "marker", "noise")}


@pytest.mark.parametrize(
    ("options", "tested", "words"),
    [
        ({"repeats": 3, "folds": 4}, 180, "3 repeats of stratified 4-fold"),
        ({"folds": "loo"}, 60, "leave-one-out"),
        ({"folds": 500}, 60, "leave-one-out"),
        ({"folds": "loo", "groups": "ward"}, 60, 'each "ward" whole'),
        ({"test_share": 0.25}, 15, "hold-out of 25%"),
        ({"test_share": 0.25, "repeats": 2}, 30, "2 repeats"),
        ({"folds": "training"}, 60, "optimistic"),
        ({"time": "noise", "folds": 3}, 45, "3 forward steps"),
    ],
)
def test_each_split_tests_its_rows_and_says_what_it_is(options, tested, words):
    result = quick(patients(60), **options)
    rows = result.predictions.query("model == 'lda'")
    assert len(rows) == tested
    assert words in result.headline
    assert result.summary.loc["lda", "accuracy"] == pytest.approx((rows["actual"] == rows["predicted"]).mean())
    assert result.significance()["p_value"].isna().all() == (words == "optimistic")


def test_a_test_table_is_matched_by_name_and_may_hold_a_new_class():
    train, test = patients(), patients(50, seed=1)
    plain = quick(train, test=test)
    assert plain.summary.equals(
        quick(train, test=test.iloc[:, ::-1].assign(extra=1, ill=test["ill"].str.upper())).summary
    )
    test.loc[:4, "ill"], test.loc[5, "ill"], test.loc[6, "cough"] = "unsure", None, "at night"
    result = quick(train, test=test, costs={("yes", "no"): 9})
    assert result.classes == ("no", "yes", "unsure")
    assert result.confusion().sum(axis=1)["unsure"] == 5
    assert result.confusion().sum()["unsure"] == 0
    assert result.confusion().sum().sum() == 49
    assert "unsure" in result.notes[0]
    with pytest.raises(aw.DataError, match='no column "marker"'):
        quick(train, test=test.drop(columns="marker"))


def test_weights_count_as_copies_of_rows():
    train, test = patients(), patients(50, seed=1)
    counts = np.arange(50) % 3
    weighted = quick(train.assign(n=1), test=test.assign(n=counts), weights="n").summary
    copied = quick(train, test=test.loc[test.index.repeat(counts)]).summary
    pd.testing.assert_frame_equal(
        *(each.drop(columns=["accuracy_low", "accuracy_high"]) for each in (weighted, copied))
    )


def test_costs_choose_the_threshold_and_the_ranking():
    result = quick(patients(), costs={("yes", "no"): 4})
    rows = result.predictions
    assert ((rows["predicted"] == "yes") == (rows["p(yes)"] > 0.2)).all()
    cells = result.confusion("lda")
    assert result.summary.loc["lda", "cost"] == (4 * cells.loc["yes", "no"] + cells.loc["no", "yes"]) / 200
    assert result.models[0] == "lda"
    assert result.significance("majority").loc["lda", "verdict"] == "better"


def test_tuning_finds_more_of_a_rare_class():
    table = patients(800, share=0.06)
    plain, tuned = (quick(table, folds=4, tune=tune).per_class("lda") for tune in (None, "balanced_accuracy"))
    assert tuned.loc["yes", "recall"] > plain.loc["yes", "recall"] + 0.2


def test_estimators_join_under_their_own_or_given_names_and_are_left_unfitted():
    trees = [DecisionTreeClassifier(max_depth=depth) for depth in (1, 2)]
    names = quick(patients(), models=trees, folds=2).models
    assert set(names) == {"DecisionTreeClassifier", "DecisionTreeClassifier 2", "majority"}
    assert "stump" in quick(patients(), models={"stump": trees[0]}, folds=2).models
    assert not hasattr(trees[0], "tree_")


def test_one_models_failure_or_warning_is_told_once_and_loses_nothing(caplog):
    result = quick(patients(), models=[Broken(), "lda", Fussy()])
    assert result.failures == {"Broken": "RuntimeError: out of order"}
    assert result.summary.loc["Broken"].isna().all()
    assert result.summary.loc["lda"].equals(quick(patients()).summary.loc["lda"])
    assert caplog.messages == ["Fussy warned: not converged", "Broken failed: RuntimeError: out of order"]
    with pytest.raises(aw.OptionError, match="out of order"):
        result.confusion("Broken")


def test_a_notice_from_every_fold_is_told_once(caplog):
    quick(patients()[["cough", "ill"]], models=["candidate-elimination"])
    assert sum("collapsed" in message for message in caplog.messages) == 1


def test_a_class_of_one_row_is_a_mistake_with_a_note():
    table = patients()
    table.loc[0, "ill"], table.loc[1, "ill"] = "maybe", None
    result = quick(table)
    assert result.per_class("lda").loc["maybe", ["support", "recall"]].tolist() == [1, 0]
    assert ['"maybe"' in note for note in result.notes] == [True, True]
    assert 1 not in set(result.predictions["row"])
    assert result.summary.notna().all().all()


@pytest.mark.parametrize("kind", ["label", "number", "gap"])
def test_a_column_that_gives_the_label_away_is_named(kind):
    table = patients()
    ill = table["ill"] == "yes"
    leaks = {"label": ill.astype(str), "number": 20 * ill + table["noise"], "gap": table["noise"].where(ill)}
    table["drug"] = leaks[kind]
    assert 'away: "drug".' in quick(table).notes[0]
    assert quick(table, ignore=["drug"]).notes == ()


def test_duplicates_across_folds_are_pointed_out_unless_grouped_or_natural():
    table = pd.concat([patients(60).assign(case=range(60))] * 30, ignore_index=True)
    (note,) = quick(table).notes
    assert note.startswith("100% of the tested rows have a duplicate")
    assert quick(table, groups="case").notes == ()
    assert aw.compare(aw.example("asia", rows=500), "dysp", models="lda").notes == ()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"target": "il"}, 'Did you mean "ill"'),
        ({"target": "marker"}, "continuous"),
        ({"data": patients().assign(ill="no")}, "only the class"),
        ({"models": ["tann"]}, "tann"),
        ({"models": []}, "no models"),
        ({"models": {"majority": "lda"}}, "baseline"),
        ({"repeats": 10**9}, "the limit is"),
        ({"folds": 1}, "at least 2"),
        ({"folds": "all"}, '"loo"'),
        ({"test_share": 34}, "between 0 and 1"),
        ({"test_share": 0.3, "folds": 5}, "both a test share and a number of folds"),
        ({"folds": "loo", "repeats": 2}, "both leave-one-out and repeats"),
        ({"groups": "ward", "time": "day"}, "both groups and a split by time"),
        ({"groups": "ill"}, "both the target"),
        ({"groups": "marker"}, "is empty in row"),
        ({"time": "cough"}, "dates, numbers or ordered labels"),
        ({"test": patients().assign(ill="1")}, "none of the classes"),
        ({"metric": "cost"}, "give the costs"),
        ({"metric": "auc"}, "roc_auc"),
        ({"costs": {("yes", "no"): 2}, "tune": "mcc"}, "only one"),
        ({"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_input_gets_a_clear_message(options, words):
    with pytest.raises(aw.ArcwiseError, match=words):
        aw.compare(**{"data": patients(), "target": "ill", "models": ["lda"]} | options)


def test_wins_ties_and_losses_are_counted_over_tables():
    tables = {"clear": patients(400), "also": patients(400, seed=1), "noise": patients()[["noise", "ill"]]}
    results = aw.compare_tables(tables, "ill", models=["lda", Broken()])
    assert results.record("majority").loc["lda"].tolist() == [2, 1, 0]
    assert results.summary.index.tolist() == ["lda", "majority", "Broken"]
    assert results.summary.loc["majority", ["wins", "ties", "losses"]].tolist() == [0, 1, 2]
    assert "mean_rank" in repr(results)
    with pytest.raises(aw.UnknownNameError, match=r'^noise: There is no column "cough"'):
        aw.compare_tables(tables, "cough")
