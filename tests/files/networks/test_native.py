import json
from pathlib import Path

import numpy as np
import pytest

import arcwise as aw
from arcwise.runtime.errors import FileError
from tests.files.networks.examples import lopsided, mixed
from tests.files.networks.samples import GAUSSIAN_JSON

VERSION_1 = Path(__file__).with_name("version_1.json")


def assert_identical(net, other):
    assert net.nodes == other.nodes
    assert net.dag.undecided == other.dag.undecided
    assert (net.provenance, net.positions) == (other.provenance, other.positions)


@pytest.mark.parametrize("make", [mixed, lopsided])
def test_everything_about_a_network_comes_back(make, written):
    assert_identical(aw.read_network(written(make(), ".json")), make())


def test_a_file_of_version_1_still_opens():
    assert_identical(aw.read_network(VERSION_1), mixed())


def test_numpy_values_in_the_provenance_are_saved_as_plain_ones(written):
    net = aw.Network(lopsided().nodes, provenance={"rows": np.int64(3), "scores": np.ones(2)})
    assert aw.read_network(written(net, ".json")).provenance == {"rows": 3, "scores": [1, 1]}


def test_provenance_that_json_cannot_hold_is_refused(written):
    with pytest.raises(FileError, match="provenance"):
        written(aw.Network(lopsided().nodes, provenance={"seen": {1, 2}}), ".json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda file: file.update(version=2), "version 2 .* Upgrade arcwise"),
        (lambda file: file.pop("format"), "JSON, but not a network"),
        (lambda file: file.update(provenance={"a": json.loads("[" * 200 + "]" * 200)}), "nested more than"),
        (lambda file: file["nodes"][1].update(suport=1), 'seen has the unknown key "suport"'),
        (lambda file: file["nodes"][1].update(probabilities=["0.5", "0.5"]), "as finite numbers"),
        (lambda file: file["nodes"][2].pop("variance"), 'dose needs "variance"'),
        (lambda file: file["nodes"].pop(), 'no variable "dose"'),
    ],
)
def test_a_faulty_file_is_refused(change, message, read):
    document = json.loads(VERSION_1.read_bytes())
    change(document)
    with pytest.raises(FileError, match=message):
        read(".json", json.dumps(document))


@pytest.mark.parametrize(
    ("text", "message"),
    [('{\n"a": }', "line 2: this is not valid JSON"), ('{"a": 1, "a": 2}', "more than once")],
)
def test_broken_json_is_refused(text, message, read):
    with pytest.raises(FileError, match=message):
        read(".json", text)


def test_the_linear_gaussian_layout_is_recognised(read):
    expected = aw.build_network({"x": aw.gaussian(mean=1, sd=2), "y": aw.gaussian(mean=1, slopes={"x": 3}, sd=0.5)})
    assert read(".json", GAUSSIAN_JSON) == expected
    with pytest.raises(FileError, match="disagree"):
        read(".json", GAUSSIAN_JSON.replace('["x", "y"]', '["y", "x"]'))
