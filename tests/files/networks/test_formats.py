"""What holds for every format."""

import gzip
import random
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import arcwise as aw
from arcwise.files.networks.formats import check_writable_suffix
from arcwise.runtime.errors import FileError
from tests.files.networks import samples
from tests.files.networks.examples import DISCRETE_SUFFIXES, from_numbers, lopsided, mixed, with_random_tables

every_suffix = pytest.mark.parametrize("suffix", DISCRETE_SUFFIXES)

AWKWARD = [
    "(0, 5]",
    "a b",
    "<5",
    "lt_5",
    "ναι",
    'say "no"',
    "a\\",
    "a//b",
    "/*",
    "50%",
    "#1",
    "a;b",
    "}",
    " a",
    "a\nb",
]
AWKWARD += [
    "table",
    "default",
    "property",
    "node",
    "007",
    "1",
    "-1",
    "a",
    "A",
    "&amp;",
    "a+b=c",
    "\r",
    "\0",
    "s_1",
]
labels = st.sampled_from(AWKWARD) | st.text(min_size=1, max_size=5)


@st.composite
def networks(draw):
    variables, parents = [], {}
    for position, name in enumerate(draw(st.lists(labels, min_size=1, max_size=4, unique=True))):
        if draw(st.booleans()):
            states = draw(st.lists(labels | st.just(""), min_size=1, max_size=3, unique=True))
            variables.append(aw.Variable(name, tuple(states)))
        else:
            cuts = sorted(draw(st.sets(st.integers(-(10**6), 10**6), max_size=2)))
            variables.append(aw.Variable.from_cuts(name, [cut / 7 for cut in cuts], dated=draw(st.booleans())))
        parents[position] = draw(st.permutations(range(position)))[: draw(st.integers(0, 3))]
    arcs = [(variables[a].name, variables[b].name) for b in parents for a in parents[b]]
    undecided = [arc for arc in arcs if draw(st.booleans())]
    return with_random_tables(variables, parents, draw(st.integers(0, 9)), undecided=undecided)


@settings(max_examples=50)
@given(net=networks())
def test_any_labels_cuts_and_open_arcs_survive_every_format(net, tmp_path_factory):
    folder = tmp_path_factory.mktemp("round")
    for suffix in DISCRETE_SUFFIXES:
        aw.write_network(net, folder / f"net{suffix}")
        assert aw.read_network(folder / f"net{suffix}") == net, suffix


@every_suffix
def test_children_may_come_before_their_parents(suffix, written):
    assert aw.read_network(written(lopsided(), suffix)) == lopsided()


@pytest.mark.parametrize("suffix", [".json", ".bif", ".xml", ".net", ".xdsl", ".dsc"])
def test_positions_survive(suffix, written):
    positions = {"child": (100, 300), "a": (60, 40), "b": (220, 90), "c": (-30, 170)}
    net = aw.Network(lopsided().nodes, positions=positions)
    assert aw.read_network(written(net, suffix)).positions == positions


@pytest.mark.parametrize("suffix", [".net", ".xdsl"])
def test_editors_get_nodes_apart_with_children_below(suffix, written):
    positions = aw.read_network(written(lopsided(), suffix)).positions
    assert len(set(positions.values())) == 4
    assert all(positions[parent][1] < positions[child][1] for parent, child in lopsided().dag.arcs)


@pytest.mark.parametrize("suffix", [".bif", ".xdsl", ".uai", ".net", ".dsc"])
def test_names_that_other_tools_will_see_changed_get_one_notice(suffix, written, caplog):
    written(from_numbers(), suffix)
    [notice] = caplog.messages
    assert "other tools will" in notice.lower()


def test_plain_names_get_no_notice(written, caplog):
    written(lopsided(), ".bif")
    assert not caplog.messages


def test_the_suffix_may_be_in_capitals_and_zipped(written):
    path = written(lopsided(), ".BIF.GZ")
    assert gzip.decompress(path.read_bytes()).startswith(b"network")
    assert aw.read_network(path) == lopsided()


@pytest.mark.parametrize("name", ["model.txt", "model", "model.dne", "model.gz"])
def test_an_unwritable_suffix_is_refused_with_the_choices(name):
    with pytest.raises(FileError, match=rf"Cannot write {name}.*\.json, \.bif"):
        check_writable_suffix(name)


@pytest.mark.parametrize("suffix", [".bif", ".xml", ".xdsl", ".dsc", ".uai"])
def test_a_refused_write_leaves_the_old_file(suffix, written):
    path = written(lopsided(), suffix)
    with pytest.raises(FileError, match='cannot hold continuous variables such as "στάθμη"'):
        aw.write_network(mixed(), path)
    assert aw.read_network(path) == lopsided()


def test_swapped_arguments_are_refused():
    with pytest.raises(aw.ArcwiseError, match="path"):
        aw.write_network("model.json", lopsided())


@every_suffix
def test_an_empty_file_is_refused(suffix, read):
    with pytest.raises(FileError, match=rf"model\{suffix}: it is empty"):
        read(suffix, " \n")


@every_suffix
@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: data.replace(b"\n", b"\r"),
        lambda data: b"\n\n" + data.replace(b"\n", b" \t\n\n"),
        bytes.rstrip,
    ],
    ids=["bom", "crlf", "cr", "spaces", "no-last-newline"],
)
def test_harmless_variation_reads_the_same(suffix, resave, written, read):
    assert read(suffix, resave(written(from_numbers(), suffix).read_bytes())) == from_numbers()


def test_json_loads_neither_pandas_nor_numba(written):
    code = (
        "import sys, arcwise as aw; aw.write_network(aw.read_network(sys.argv[1]), sys.argv[1]);"
        "print({'pandas', 'numba'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", code, written(mixed(), ".json")], capture_output=True, text=True)
    assert run.stdout == "set()\n"


SPLINTERS = [
    b"",
    b"0",
    b"-1",
    b"1e999",
    b"nan",
    b"9" * 30,
    b"null",
    b"[]",
    b"{}",
    b'""',
    b"\xff",
    b"\\",
    b"\n",
    b"/*",
]
SPLINTERS += [bytes([mark]) for mark in b'{}()[]<>";,|=:#%&']


def mutated(content, rng):
    pieces = re.findall(rb'"\w*"|[\w.]+|\s+|.', content)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(pieces) + 1)
        new = rng.choice([SPLINTERS, pieces or SPLINTERS])
        pieces[at : at + rng.choice([0, 1, 1, 1, 3, 20, len(pieces)])] = [rng.choice(new)]
    return b"".join(pieces)


def originals(written):
    yield from samples.ALL
    for suffix in DISCRETE_SUFFIXES:
        yield suffix, written(from_numbers(), suffix).read_text(encoding="utf-8")
    for suffix in (".json", ".net"):
        yield suffix, written(mixed(), suffix).read_text(encoding="utf-8")


def test_a_damaged_file_gives_a_network_or_a_refusal_that_names_it(written, read):
    rng = random.Random(0)
    refusals = []
    for suffix, text in originals(written):
        for _ in range(200):
            try:
                read(suffix, mutated(text.encode(), rng))
            except aw.ArcwiseError as error:
                refusals.append(str(error))
    assert refusals
    assert all("model." in message for message in refusals)


@pytest.mark.parametrize(
    ("suffix", "opening"),
    [(".bif", "variable a { property "), (".net", "node a { x = "), (".dne", "bnet a { x = "), (".json", "")],
)
@pytest.mark.parametrize("unit", ["(", "{", "[", '"\\', "/* ", "\n", "1"])
def test_endless_repetition_is_refused_promptly(suffix, opening, unit, read):
    with pytest.raises(aw.ArcwiseError):
        read(suffix, opening + unit * 100_000)
