import itertools
import math

import numpy as np
import pytest

import arcwise as aw
from arcwise.learning.structure.arc_priors import believed_terms
from arcwise.learning.structure.bde import BDeScorer
from arcwise.model.nodes import DiscreteNode
from arcwise.stats.encoding import encode
from arcwise.stats.families import family_rows
from tests.networks import full_joint, random_network, sprinkler

NET = random_network(3, 14)
ROWS = aw.sample(NET, 200)
PAIR = aw.sample(sprinkler(), 500)[["cloudy", "rain"]]


def terms(knowledge):
    return believed_terms(knowledge, {"a": 0, "b": 1}, np.full((2, 2), -5.0))


def test_trust_scales_log_odds_about_the_base():
    found = terms(aw.Knowledge(arc_priors={("a", "b"): 0.9}, trust=0.5))
    assert (found[1, 0], found[0, 1]) == pytest.approx((-5 + (math.log(9) + 5) / 2, -5))


def test_two_doubts_do_not_add_up_to_a_belief():
    doubt = aw.Knowledge(arc_priors={("a", "b"): 0.1})
    assert terms(aw.Knowledge(sources={"one": doubt, "two": doubt}))[1, 0] == pytest.approx(-math.log(9))


def test_a_reference_graph_charges_each_difference():
    found = terms(aw.Knowledge(reference=aw.DAG("ab", [("a", "b")]), reference_penalty=3))
    assert (found[1, 0], found[0, 1]) == (-2, -8)


@pytest.mark.parametrize("method", ["auto", "hc", "ges", "exact", "mmhc"])
@pytest.mark.parametrize("arc", [("cloudy", "rain"), ("rain", "cloudy")])
def test_only_a_certainty_settles_a_tie(method, arc):
    for probability, undecided in ((0.99, {arc}), (1, set())):
        dag = aw.learn_structure(PAIR, method=method, knowledge=aw.Knowledge(arc_priors={arc: probability}))
        assert (dag.arcs, dag.undecided) == ((arc,), undecided)


def test_pc_refuses_beliefs():
    with pytest.raises(aw.OptionError, match="cannot obey"):
        aw.learn(PAIR, method="pc", knowledge=aw.Knowledge(expected_parents=1))


def test_more_expected_parents_give_more_arcs():
    few, many = (aw.learn_structure(ROWS, knowledge=aw.Knowledge(expected_parents=k)) for k in (0.01, 5))
    assert len(few.arcs) < len(many.arcs)


@pytest.mark.parametrize("gaps", [0, 0.05])
def test_the_data_trust_a_true_source_and_ignore_a_scrambled_one(gaps):
    rng = np.random.default_rng(0)
    other = dict(zip(NET.dag.nodes, rng.permutation(NET.dag.nodes).tolist(), strict=True))
    lists = {"true": NET.dag.arcs, "scrambled": [(other[a], other[b]) for a, b in NET.dag.arcs]}
    sources = {name: aw.Knowledge(arc_priors=dict.fromkeys(arcs, 1), trust="auto") for name, arcs in lists.items()}
    dag = aw.learn_structure(ROWS.mask(rng.random(ROWS.shape) < gaps), knowledge=aw.Knowledge(sources=sources))
    assert dag.provenance["trust"]["true"] > dag.provenance["trust"]["scrambled"] == 0


def test_bde_follows_its_definition_for_every_neighbour_of_a_family():
    prior = random_network(5, 5)
    dataset = encode(aw.sample(prior, 80))
    joint = full_joint(prior).transpose([prior.dag.nodes.index(name) for name in dataset.names])

    def by_definition(child, parents):
        members = [*parents, child]
        imaginary = 7 * np.einsum(joint, range(5), members).reshape(-1, dataset.sizes[child])
        counts, total = np.zeros_like(imaginary), 0.0
        for cell in np.ravel_multi_index(dataset.codes[members], dataset.sizes[members]):
            row, state = divmod(cell, dataset.sizes[child])
            total += math.log((imaginary + counts)[row, state] / (imaginary + counts)[row].sum())
            counts[row, state] += 1
        return total

    scorer, found = BDeScorer(dataset, aw.Knowledge(network=prior, virtual_rows=7), 0.0), np.empty((1, 5))
    for child, *parents in [(2,), *itertools.permutations(range(4), 3)]:
        scorer.fill(family_rows([child], [parents]), ~np.eye(5, dtype=bool), found)
        assert found[0] == pytest.approx([by_definition(child, ({*parents} ^ {at}) - {child}) for at in range(5)])


def test_an_even_prior_network_gives_bdeu():
    variables = [node.variable for node in NET.nodes]
    even = aw.Network(DiscreteNode(each, (), [1 / len(each.states)] * len(each.states)) for each in variables)
    found = aw.score(NET.dag, ROWS, "bdeu", ess=0, knowledge=aw.Knowledge(network=even, virtual_rows=9))
    assert found == pytest.approx(aw.score(NET.dag, ROWS, "bdeu", ess=9))


def test_tables_add_virtual_rows_even_for_a_state_that_no_row_shows():
    rows = PAIR[PAIR["cloudy"] == "yes"].head(30).astype(str)
    net = aw.fit(aw.DAG(rows.columns), rows, ess=0, knowledge=aw.Knowledge(network=sprinkler(), virtual_rows=10))
    assert net.table("cloudy")["no"].item() == pytest.approx(5 / 40)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_a_true_prior_network_earns_trust(gaps):
    rows = aw.sample(sprinkler(), 300)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < gaps)
    net = aw.learn(rows, knowledge=aw.Knowledge(network=sprinkler(), virtual_rows=100, trust="auto"))
    assert net.provenance["trust"]["prior"] > 0


def test_a_label_that_the_prior_network_lacks_is_named():
    with pytest.raises(aw.DataError, match="drizzle"):
        aw.learn(
            PAIR.astype(str).replace("yes", "drizzle"), knowledge=aw.Knowledge(network=sprinkler(), virtual_rows=1)
        )


def test_confidence_follows_the_prior_odds_of_a_tie():
    knowledge = aw.Knowledge(
        arc_priors={("cloudy", "rain"): 0.75, ("rain", "cloudy"): 0.5}, network=sprinkler(), virtual_rows=5
    )
    arcs = aw.confidence(PAIR, method="exact", knowledge=knowledge).arcs.set_index("parent")
    assert arcs["probability"]["cloudy"] == pytest.approx(0.75)
