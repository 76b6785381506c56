import pytest

import arcwise as aw


def test_asia_has_its_published_probabilities():
    engine = aw.Inference(aw.example_network("asia"))
    assert engine.marginals()["dysp"]["yes"] == pytest.approx(0.4359706)
    assert engine.probability({"smoke": "yes", "xray": "yes"}) == pytest.approx(0.0758524)


def test_breast_cancer_is_the_real_table():
    assert aw.example("breast-cancer")["diagnosis"].value_counts().to_dict() == {"benign": 357, "malignant": 212}
    with pytest.raises(aw.OptionError, match="real table"):
        aw.example("breast-cancer", rows=10)
