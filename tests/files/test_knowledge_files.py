import pytest

import arcwise as aw
from tests.networks import sprinkler


def test_every_part_survives_a_file_from_a_windows_editor(tmp_path):
    expert = aw.Knowledge(network=sprinkler(), virtual_rows=20, arc_priors={('é "x"', "b"): 1e-9}, trust="auto")
    graph = aw.DAG("abcd", [("a", "b"), ("b", "c")], undecided=[("a", "b")])
    knowledge = aw.Knowledge(
        required=[("a", "b")], tiers=list("abcde"), max_parents=2, reference=graph, sources={"Dr. A": expert}
    )
    path = tmp_path / "k.toml"
    aw.write_knowledge(knowledge, path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    found = aw.read_knowledge(path)
    assert (found, found.reference.undecided) == (knowledge, graph.undecided)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("requierd = []", 'Did you mean "required"'),
        ("required = [a -> b]", "go in quotes"),
        ("required = ['a b']", "PARENT->CHILD"),
        ("version = 2", "version is 2"),
        ("[arc_priors]\n'a -> b' = 90", "from 0 to 1"),
        ("[arc_priors]\ntrust = 1", "Move it above"),
        ("network = 'absent.bif'", "absent.bif"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    (tmp_path / "k.toml").write_text(text)
    with pytest.raises(aw.ArcwiseError, match=message):
        aw.read_knowledge(tmp_path / "k.toml")
