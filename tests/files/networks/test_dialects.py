"""What each of the other tools' formats means, and how a faulty file is refused."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import arcwise as aw
from arcwise.runtime.errors import FileError, TooLargeError
from tests.files.networks.examples import mixed
from tests.files.networks.samples import BIF, DSC, HUGIN, NETICA, UAI, XDSL, XMLBIF


def bif(block):
    return (
        "variable a { type discrete [ 2 ] { x, y }; }\n"
        "variable b { type discrete [ 3 ] { p, q, r }; }\n"
        "probability ( a ) { table 0.5, 0.5; }\n"
        f"probability ( b | a ) {{\n{block}\n}}\n"
    )


def many_parents(count, children=1):
    parents = [f"p{i}" for i in range(count)]
    blocks = [(name, "") for name in parents] + [(f"c{i}", f"| {', '.join(parents)}") for i in range(children)]
    return "".join(
        f"variable {name} {{ type discrete [ 2 ] {{ x, y }}; }} probability ( {name} {given} ) {{ default 1 0; }}\n"
        for name, given in blocks
    )


@pytest.mark.parametrize(
    "block",
    [
        "(x) 0.1, 0.2, 0.7;\n(y) 0.5, 0.5, 0;",
        "(y) 0.5, 0.5, 0;\n(x) 0.1, 0.2, 0.7;",
        '( "y" ) .5 5E-1 0 ;\n( x ) 0.1,\n 0.2 0.7;',
        "(x) 0.1,\n0.2, 0.7;\n(y) 0.5, 0.5,\n0;",
        "table 0.1 0.5 0.2 0.5 0.7 0;",
        "default 0.5 0.5 0; (x) 0.1 0.2 0.7;",
        "property note = (no semicolon)\n(x) 0.1 0.2 0.7; (y) 0.5 0.5 0;",
    ],
)
def test_bif_rows_in_any_order_or_form_give_the_same_table(block, read):
    assert read(".bif", bif(block)).node("b").probabilities.tolist() == [[0.1, 0.2, 0.7], [0.5, 0.5, 0]]


def test_bif_takes_quoted_and_bare_states_and_blocks_before_their_variables(read):
    net = read(".bif", BIF)
    assert net.states("wind") == ("calm", "a breeze", ">=8")
    assert net.node("wet").probabilities[..., 1].tolist() == [[0.1, 0.5, 0.5], [0.5, 0.7, 0.5]]
    assert net.positions == {"wind": (10, 20)}
    lines = BIF.splitlines(keepends=True)
    assert read(".bif", "".join(lines[4:] + lines[:4])) == net


def test_a_rounded_row_is_renormalised(read):
    net = read(".bif", bif("(x) 0.3333, 0.3333, 0.3333;\n(y) 1, 0, 0;"))
    assert_allclose(net.node("b").probabilities[0], 1 / 3, rtol=1e-15)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("(x) 1, 0, 0;\n(y) 0.3, 0.3, 0.3;", "line 4: The row for b given a=y sums to 0.9"),
        ("(x) 1, 0, 0;", "line 4: the row for b given a=y is missing"),
        ("(x) 1, 0, 0;\n(x) 1, 0, 0;", "line 6: the row for b given a=x is given twice"),
        ("(x) 1, 0, 0;\n(z) 1, 0, 0;", 'line 6: a has no state "z"'),
        ("(x) 1, 0;\n(y) 0, 1, 0, 0;", "line 5: the row for b given a=x needs 3 numbers, but has 2"),
        ("(x) 1, 0, 0;\n(y) 1, O, 0;", 'line 6: expected a number, not "O"'),
        ("(x) 1, 0, 0;\n(y) 1, nan, 0;", "finite"),
        ("(x) 1, 0, 0;\n(y) 1.5, -0.5, 0;", "a=y has a negative"),
        ("(x) 1, 0, 0;\n(y) 1, 0, 0", 'line 6: the ";" that should end this is missing'),
        ("table 1 1 0 0 0 0; (x) 0 1 0;", "both a whole table and single rows"),
    ],
)
def test_a_faulty_bif_row_is_named(block, message, read):
    with pytest.raises(FileError, match=f"model.bif: .*{message}"):
        read(".bif", bif(block))


@pytest.mark.parametrize(("parents", "children", "message"), [(40, 1, '"c0".*2,199,023,255,552'), (25, 3, "together")])
def test_vast_tables_are_refused_before_any_allocation(parents, children, message, read):
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match=message):
            read(".bif", many_parents(parents, children))
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


def test_foreign_bytes_are_harmless_in_a_comment_and_refused_in_a_name(read):
    assert read(".bif", b"// caf\xe9\n" + BIF.encode()) == read(".bif", BIF)
    with pytest.raises(FileError, match=r"line 3: .* not UTF-8"):
        read(".bif", BIF.encode().replace(b"calm", b"caf\xe9"))
    with pytest.raises(FileError, match="UTF-16"):
        read(".bif", BIF.encode("utf-16"))


def test_dsc_expands_a_noisy_max_with_its_leak(read):
    assert_allclose(read(".dsc", DSC).node("fever").probabilities[..., 0], [[0.9, 0.45], [0.18, 0.09]])


def test_hugin_reads_means_variances_and_numbered_states(read):
    net = read(".net", HUGIN)
    growth = net.node("growth")
    assert growth.intercept.tolist() == [1, -3]
    assert growth.slopes.tolist() == [[-0.2], [1]]
    assert growth.variance.tolist() == [0.25, 9]
    assert net.states("leaves") == ("2", "4")


def test_hugin_keeps_a_conditional_gaussian_network(written):
    back = aw.read_network(written(mixed(), ".net"))
    assert back.dag.undecided == mixed().dag.undecided
    for name in mixed().dag.nodes:
        assert back.variable(name) == mixed().variable(name)
        assert back.table(name).equals(mixed().table(name))


@pytest.mark.parametrize(("suffix", "text", "name"), [(".net", HUGIN, "size"), (".dne", NETICA, "flow")])
def test_intervals_take_numbers_and_include_their_lower_edge(suffix, text, name, read):
    variable = read(suffix, text).variable(name)
    assert variable.states[0] == "0 to 10"
    assert [variable.index(9.99), variable.index(10)] == [0, 1]


def test_netica_fills_in_last_probabilities_and_says_what_it_leaves_out(read, caplog):
    net = read(".dnet", NETICA)
    assert net.node("harm").probabilities.tolist() == [[1, 0, 0], [0.25, 0.5, 0.25]]
    assert np.array_equal(net.node("flood").probabilities, np.eye(2))
    assert net.positions == {"flood": (30, 40)}
    assert '"TITLE1"' in caplog.messages[0]
    assert 'findings saved for "flood"' in caplog.messages[1]


def test_xdsl_orders_noisy_rows_by_strength_and_reads_deterministic_nodes(read):
    net = read(".xdsl", XDSL)
    assert_allclose(net.node("b").probabilities[:, 0], [0.5, 0.9, 0.7])
    assert net.node("c").probabilities[..., 0].tolist() == [[1, 1, 0], [0, 0, 0]]


def test_early_xmlbif_has_the_child_slowest(read):
    assert read(".xml", XMLBIF).node("b").probabilities.tolist() == [[0.9, 0.1], [0.2, 0.8]]


def test_uai_has_the_child_last_and_fastest(read):
    net = read(".uai", UAI)
    assert net.dag.arcs == (("1", "0"),)
    assert net.node("0").probabilities.tolist() == [[0.1, 0.2, 0.7], [0.5, 0.5, 0]]


@pytest.mark.parametrize("doctype", ['[<!ENTITY e "x">]', '[<!ENTITY e SYSTEM "e.txt">]', 'SYSTEM "e.dtd"'])
def test_xml_entities_are_never_expanded(doctype, read):
    text = XMLBIF.replace("<BIF>", f"<!DOCTYPE BIF {doctype}><BIF>").replace(">x<", ">&e;<")
    with pytest.raises(FileError, match='entity "e" is not allowed'):
        read(".xml", text)


FAULTS = [
    (".bif", BIF, "lawn */", "lawn", "line 4: a comment is never closed"),
    (".dne", NETICA, "node harm", 'comment = "x" node harm', 'the ";" after "comment" is missing'),
    (".bif", BIF, "[3]", "[4]", "line 3: wind announces 4 states, but lists 3"),
    (".bif", BIF, "variable wet", "variable rain", "line 4: rain is declared twice"),
    (".bif", BIF, "( wind )", "( rain )", "line 6: rain is given two distributions"),
    (".bif", BIF, "| rain", "| rian", 'line 7: There is no variable "rian"'),
    (".bif", BIF, "probability ( wind )", "//", "line 3: wind has no distribution"),
    (".bif", BIF, "( rain ) { table", "( rain | wet ) { default", "cycle: rain -> wet -> rain"),
    (".dsc", DSC, "max", "plus", 'function "plus"'),
    (".dsc", DSC, "(0, 1)", "(1, 1)", "fever given flu=no, cold=yes is missing"),
    (".net", HUGIN, "discrete node", "decision", "line 3: size is a decision node.*influence diagram"),
    (".net", HUGIN, "sun + -3", "sun * sun", "line 10: .* not linear"),
    (".net", HUGIN, "data = ( 0.25 0.75 )", "model_data = (1)", "line 7: size is given by an expression"),
    (".net", HUGIN, "normal ( sun + -3, 9 )", "", "needs 2 normal distributions, but has 1"),
    (".dne", NETICA, "probs = (0.3, 0.7)", 'equation = "flow () = 1"', "line 4: flow has an equation"),
    (".dne", NETICA, "(flood);", "(flood); delays = ((1));", "dynamic network"),
    (".dne", NETICA, "#1", "#2", 'flood has no state "#2"'),
    (".xdsl", XDSL, "noisymax", "noisyadder", "line 3: b is a <noisyadder> node"),
    (".xdsl", XDSL, "1 2 0", "1 1 0", "each state of a once"),
    (".xdsl", XDSL, "</nodes>", "</nodes><dynamic/>", "dynamic network"),
    (".xdsl", XDSL, "</cpt>", "", "line 7: this is not valid XML"),
    (".xdsl", XDSL, "<nodes>", "<a>" * 200, "nested over 100 deep"),
    (".xml", XMLBIF, "discrete", "utility", "line 3: a is a utility node"),
    (".xml", XMLBIF, " 0.8", "", "line 6: b needs 4 probabilities, but has 3"),
    (".uai", UAI, "BAYES", "MARKOV", "Markov network"),
    (".uai", UAI, "0.4 0.6", "0.4", "line 12: the file ends before the 2 numbers"),
    (".uai", UAI, "0.4 0.6", "0.4 0.6 1", "expected the end of the file"),
]


@pytest.mark.parametrize(("suffix", "text", "old", "new", "message"), FAULTS, ids=[fault[-1] for fault in FAULTS])
def test_a_refusal_names_the_cause(suffix, text, old, new, message, read):
    with pytest.raises(FileError, match=message):
        read(suffix, text.replace(old, new))
