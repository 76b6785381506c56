import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.stats.encoding import encode


@pytest.fixture
def small():
    return pd.DataFrame({"smoke": ["no", "yes", "no", None], "dose": [0.5, 1.5, 2.5, 3.5], "n": [2, 0, 1, 3]})


def test_variables_are_numbered_by_name(small):
    dataset = encode(small)
    assert (dataset.names, dataset.column_order) == (("dose", "n", "smoke"), ("smoke", "dose", "n"))
    assert dataset.codes[1:].tolist() == [[2, 0, 1, 3], [0, 1, 0, -1]]


def test_a_gap_does_not_respell_integer_labels():
    dataset = encode(pd.DataFrame({"flag": [0, 1, None, 1]}))
    assert (dataset.variables[0].states, dataset.codes.tolist()) == (("0", "1"), [[0, 1, -1, 1]])


def test_declared_labels_are_states_even_if_unseen():
    assert encode(pd.DataFrame({"x": pd.Categorical(["b"], ["c", "b"])})).variables[0].states == ("c", "b")


def test_text_identifiers_and_empty_columns_are_left_out_with_a_notice(small, caplog):
    frame = small.assign(id=[7, 8, 9, 11], note=list("abcd"), blank=np.nan)
    dataset = encode(frame, kinds={"note": "text"})
    assert dataset.left_out == {"id": "an identifier", "note": "free text", "blank": "empty"}
    assert all(f'"{name}"' in caplog.text for name in dataset.left_out)
    with pytest.raises(aw.DataError, match='"id" is an identifier'):
        encode(frame, only=["id"])
    with pytest.raises(aw.DataError, match="No column holds"):
        encode(frame[["id", "blank"]])


def test_a_constant_column_is_an_isolated_node_with_one_state():
    net = aw.learn(aw.example("asia", rows=200).assign(site="A", level=1.5))
    for name in ("site", "level"):
        assert len(net.states(name)) == 1
        assert not any(name in arc for arc in net.dag.arcs)


def test_chosen_columns_keep_the_callers_spelling(small):
    dataset = encode(small, only=["Smoke", "DOSE"], cuts={"dose": [2]})
    assert dataset.names == ("DOSE", "Smoke")
    assert dataset.variables[0].cuts == (2,)


def test_gaussian_keeps_numbers_unless_they_have_cuts(small):
    dataset = encode(small, continuous="gaussian", cuts={"n": [1]})
    assert dataset.sizes.tolist() == [0, 2, 2]
    assert dataset.numbers[0].tolist() == [0.5, 1.5, 2.5, 3.5]
    with pytest.raises(aw.DataError, match='"dose" holds an infinite'):
        encode(small.assign(dose=[0.5, 1, 2, np.inf]), continuous="gaussian")


def test_too_many_labels_are_refused():
    with pytest.raises(aw.TooLargeError, match="code has 40,000 states"):
        encode(pd.DataFrame({"code": pd.Categorical(range(40_000))}))


def test_a_column_of_weights_is_no_variable_and_drops_rows_of_weight_zero(small):
    for options in ({"weights": "N"}, {"kinds": {"n": "weight"}}):
        dataset = encode(small, **options)
        assert (dataset.names, dataset.weights.tolist(), dataset.cases) == (("dose", "smoke"), [2, 1, 3], 6)
    with pytest.raises(aw.DataError, match="weights, so it cannot be a variable"):
        encode(small, only=["n"], kinds={"n": "weight"})


def test_weighted_rows_learn_what_repeated_rows_do():
    rows = aw.example("asia", rows=2_000)
    merged = rows.value_counts().reset_index(name="times")
    assert aw.learn(merged, weights="times", method="hc", score="bic") == aw.learn(rows, method="hc", score="bic")


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1, 2], "2 weights for 4"),
        ([1, -1, 1, 1], "Row 2"),
        ([1, 1, np.nan, 1], "Row 3"),
        ([0] * 4, "Every row"),
        (list("abcd"), "must be"),
    ],
)
def test_bad_weights_are_refused(small, weights, message):
    with pytest.raises(aw.DataError, match=message):
        encode(small, weights=weights)


def test_an_intervention_is_a_name_or_a_position(small):
    dataset = encode(small.assign(done=["Dose", "none", "1", None]), interventions="done")
    assert dataset.set_variable.tolist() == [0, -1, 2, -1]
    with pytest.raises(aw.DataError, match='"done" must name the column'):
        encode(small.assign(done=["dose", "9", "0", "0"]), interventions="done")


def test_the_sachs_experiments_name_five_proteins(shared_data):
    frame = aw.read_table(shared_data / "tables/sachs/sachs_interventional_discrete.tsv")
    dataset = encode(frame, interventions="INT")
    counts = pd.Series([(*dataset.names, "none")[at] for at in dataset.set_variable]).value_counts().to_dict()
    assert counts == {"none": 1800, "PKC": 1200, "Mek": 600, "PIP2": 600, "Akt": 600, "PKA": 600}
