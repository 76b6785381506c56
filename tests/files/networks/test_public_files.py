"""Files that other tools wrote load with the right numbers, or are refused for the right reason."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import arcwise as aw

REFUSED = {
    "cost_of_testing.dne": "Test is a decision node",
    "pinball_influence_diagram.xdsl": "influence diagram",
    "gaussian_equations.xdsl": "A is an equation node",
    "Promedus_34.uai": "Markov network",
    "grid3x3.uai": "Markov network",
}


@pytest.fixture
def load(shared_data):
    return lambda name: aw.read_network(shared_data / name)


def first_state_chances(net):
    """The marginal of each variable's first state, from the full joint table."""
    axes = {name: axis for axis, name in enumerate(net.dag.nodes)}
    factors = [(node.probabilities, [axes[v.name] for v in (*node.parents, node.variable)]) for node in net.nodes]
    return sorted(np.einsum(*(part for factor in factors for part in factor), [axis])[0] for axis in axes.values())


def assert_same_tables(net, other, atol):
    assert net.dag == other.dag
    for node in net.nodes:
        axes = [other.dag.parents(node.name).index(parent.name) for parent in node.parents]
        assert node.variable == other.variable(node.name)
        assert_allclose(node.probabilities, other.node(node.name).probabilities.transpose(*axes, -1), atol=atol)


def test_every_bayesian_network_loads_and_the_rest_are_refused(shared_data):
    paths = [path for path in (shared_data / "formats").glob("*/*") if path.suffix not in (".evid", ".MAR")]
    assert len(paths) >= 32
    for path in paths:
        if path.name in REFUSED:
            with pytest.raises(aw.ArcwiseError, match=rf"{path.name}: line \d+: .*{REFUSED[path.name]}"):
                aw.read_network(path)
        else:
            assert aw.read_network(path).dag.arcs


@pytest.mark.parametrize(
    "name",
    [
        "bif/javabayes_asia.bif",
        "bif/table_form_asia.bif",
        "dsc/asia.dsc",
        "hugin/asia.net",
        "hugin/bnlearn_asia.net",
        "netica/asia.dne",
        "uai/ChestClinic.uai",
        "xmlbif/javabayes_asia.xml",
        "xmlbif/javabayes_asia_old_dialect.xml",
    ],
)
def test_asia_has_the_published_marginals_in_every_dialect(name, load):
    chances = first_state_chances(load(f"formats/{name}"))
    dyspnoea = chances.pop(5)
    assert_allclose(chances, [0.01, 0.0104, 0.055, 0.064828, 0.11029004, 0.45, 0.5])
    assert dyspnoea == pytest.approx(0.4359706)


@pytest.mark.parametrize(
    ("name", "twin", "atol"),
    [
        ("formats/dsc/alarm.dsc", "networks/alarm.bif", 1e-6),
        ("formats/dsc/sachs.dsc", "networks/sachs.bif", 1e-6),
        ("formats/xdsl/hepar2.xdsl", "networks/hepar2.bif", 1e-6),
        ("formats/xdsl/cancer_noisyor.xdsl", "formats/xdsl/cancer_noisyor_cpt.xdsl", 1e-14),
        ("formats/xmlbif/javabayes_dog_problem.xml", "formats/bif/javabayes_dog_problem.bif", 0),
    ],
)
def test_one_network_in_two_files_has_the_same_tables(name, twin, atol, load):
    assert_same_tables(load(name), load(twin), atol)


def test_genie_noisy_max_follows_the_order_of_strengths(load):
    table = load("formats/xdsl/cancer_noisymax.xdsl").node("LungCancer").probabilities
    assert_allclose(table[2, 1, 1, 1], [0.005, 0.015, 0.98])
    assert table[2, 1, 1, 2, 2] == pytest.approx(0.65 * 0.98)
    assert table[0, 0, 1, 0, 0] == pytest.approx(1 - 0.77 * 0.75 * 0.96 * 0.995)


def test_carpo_expands_its_noisy_nodes_and_names_the_one_without_numbers(load, caplog):
    table = load("formats/bif/carpo.bif").node("N5").probabilities
    assert_allclose(table[..., 0], [[0.25, 0.125], [0.125, 0.0625]])
    [notice] = caplog.messages
    assert '"N117"' in notice


def test_hugin_conditional_gaussian_rows_follow_the_discrete_parents(load):
    node = load("formats/hugin/clg_amidst.net").node("I")
    assert (node.intercept[0, 1], *node.slopes[0, 1], node.variance[0, 1]) == (-0.1, -0.5, 0.2, 0.36)
    assert (node.intercept[2, 1], *node.slopes[2, 1], node.variance[2, 1]) == (0, 0, 0.3, 0.0625)


def test_netica_rows_follow_the_parent(load):
    assert_allclose(load("formats/netica/irt5.dne").node("Item_2").probabilities[3], [0.4378, 0.5622])


@pytest.mark.parametrize(
    ("name", "nodes", "arcs"),
    [
        ("child.bif", 20, 25),
        ("water.bif", 32, 66),
        ("barley.bif.gz", 48, 84),
        ("diabetes.bif.gz", 413, 602),
        ("munin.bif.gz", 1041, 1397),
        ("gaussian/arth150.json", 107, 150),
        ("gaussian/ecoli70.json", 46, 70),
    ],
)
def test_classic_networks_have_their_published_size(name, nodes, arcs, load):
    dag = load(f"networks/{name}").dag
    assert (len(dag.nodes), len(dag.arcs)) == (nodes, arcs)


def test_reading_rows_in_bulk_agrees_with_reading_them_one_by_one(shared_data, read):
    text = (shared_data / "networks/hailfinder.bif").read_text()
    assert read(".bif", text) == read(".bif", text.replace(") {", ") { property slow;"))
