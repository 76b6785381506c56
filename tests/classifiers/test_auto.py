import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import f1_score

import arcwise as aw
from arcwise.classifiers.pooling import fit_pool, pool
from tests.classifiers.patients import NEW, TRAINING


def rare_class(rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, 1))
    chance = expit(1.5 * x[:, 0] - 3.5)
    return x, (rng.random(rows) < chance).astype(int), chance


def test_the_default_blend_learns_and_is_saved(tmp_path):
    aw.write_model(aw.train(TRAINING, "ill"), tmp_path / "model.skops")
    model = aw.read_model(tmp_path / "model.skops")
    assert model.score(NEW, NEW["ill"]) > 0.88
    assert "logistic" in str(model)


def test_the_pool_tempers_a_rash_model_and_drops_a_useless_one():
    _, y, chance = rare_class(20_000, 0)
    rash, noise = chance**1.5 / (chance**1.5 + (1 - chance) ** 1.5), np.random.default_rng(1).random(len(y))
    chances = np.array([np.column_stack([1 - each, each]) for each in (rash, noise)])
    weights, biases = fit_pool(chances, y, np.ones(len(y)))
    assert weights == pytest.approx([2 / 3, 0], abs=0.08)
    assert np.abs(pool(chances, weights, biases)[:, 1] - chance).mean() < 0.01


def test_repeated_columns_do_not_make_the_blend_rash():
    (x, y, _), (new, _, chance) = rare_class(3000, 0), rare_class(1000, 1)
    model = aw.make_model("auto(models=[naive-bayes])").fit(x.repeat(2, axis=1), y)
    assert np.abs(model.predict_proba(new.repeat(2, axis=1))[:, 1] - chance).mean() < 0.02


def test_the_threshold_serves_macro_f1_unless_told_otherwise():
    (x, y, _), (new, truth, _) = rare_class(3000, 0), rare_class(20_000, 1)
    tuned, plain = (aw.make_model(f"auto(models=logistic{more})").fit(x, y) for more in ("", ",metric=accuracy"))
    assert np.array_equal(plain.predict(new), tuned.predict_proba(new).argmax(axis=1))
    scores = [f1_score(truth, model.predict(new), average="macro") for model in (tuned, plain)]
    assert scores[0] > scores[1] + 0.04


def test_costs_set_the_threshold_of_any_model():
    model = aw.train(TRAINING, "ill", model="svm", costs={("yes", "no"): 9})
    assert np.array_equal(model.predict(NEW) == "yes", model.predict_proba(NEW)[:, 1] > 0.1)
    with pytest.raises(aw.OptionError, match="one of them"):
        aw.train(TRAINING, "ill", metric="mcc", costs={("yes", "no"): 9})


def test_a_class_of_one_row_is_kept():
    table = TRAINING.assign(ill=["odd", *TRAINING["ill"][1:]])
    model = aw.train(table, "ill", model="auto(models=[logistic,tan])")
    assert model.classes_.tolist() == ["no", "odd", "yes"]
    assert model.score(NEW, NEW["ill"]) > 0.85
