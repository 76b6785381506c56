import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import arcwise as aw
from tests.classifiers.patients import TRAINING


@pytest.fixture
def path(tmp_path):
    aw.write_model(aw.train(TRAINING, "ill", model="bagging(trees=2)"), tmp_path / "model.skops")
    return tmp_path / "model.skops"


def edit(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member].decode())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


def unchanged(rows):
    return rows


def test_a_file_of_the_first_format_still_loads():
    model = aw.read_model(Path(__file__).with_name("loans_format_1.skops"))
    assert model.predict(pd.DataFrame({"income": ["high", "low"], "married": "yes"})).tolist() == ["good", "bad"]


def test_a_type_outside_the_list_is_refused(path):
    edit(path, "schema.json", lambda text: text.replace("arcwise.classifiers.design", "elsewhere"))
    with pytest.raises(aw.FileError, match=r"elsewhere\.Design"):
        aw.read_model(path)


def test_a_model_that_holds_a_function_is_not_written(path):
    before = path.read_bytes()
    model = aw.train(TRAINING, "ill", model=make_pipeline(FunctionTransformer(unchanged), LogisticRegression()))
    with pytest.raises(aw.ModelError, match="unchanged"):
        aw.write_model(model, path)
    assert path.read_bytes() == before


def test_a_tree_that_points_outside_itself_is_refused(path):
    model = aw.read_model(path)
    model.estimator_.estimators_[0].tree_.children_left[0] = 10**6
    aw.write_model(model, path)
    with pytest.raises(aw.FileError, match="points outside"):
        aw.read_model(path)


def test_other_versions_are_named(path, caplog):
    edit(path, "arcwise.json", lambda text: json.dumps(json.loads(text) | {"scikit-learn": "0.1"}))
    aw.read_model(path)
    assert "scikit-learn 0.1" in caplog.text
    edit(path, "arcwise.json", lambda text: json.dumps({"format": 99}))
    with pytest.raises(aw.FileError, match="version 99"):
        aw.read_model(path)


def test_other_files_get_a_plain_message(path):
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(aw.FileError, match="damaged"):
        aw.read_model(path)
    skops.io.dump(LogisticRegression(), path)
    with pytest.raises(aw.FileError, match="did not write it"):
        aw.read_model(path)
    with pytest.raises(aw.ModelError, match="fitted"):
        aw.write_model(aw.make_model("tan"), path)
