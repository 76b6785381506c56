import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.learning.structure import subset_walk
from arcwise.learning.structure.blanket import find_blanket
from arcwise.learning.structure.pc import pc_from_tests, pc_stable
from arcwise.learning.structure.restriction import RESTRICTIONS, candidate_parents
from arcwise.learning.structure.skeleton import grow_neighbours, untested
from arcwise.model.equivalence import reversible_arcs
from arcwise.stats.encoding import encode
from arcwise.stats.independence import make_tester
from tests.networks import random_network, sprinkler
from tests.small_graphs import all_dags, skeleton

GRAPHS = [*all_dags()[::3], *(random_network(seed, 5 + seed % 10).dag for seed in range(100))]


def oracle(dag):
    """Tests on the exact correlations of a linear model, so that they answer as d-separation does."""
    names, rng = sorted(dag.nodes), np.random.default_rng(0)
    slopes = np.zeros((len(names), len(names)))
    for parent, child in dag.arcs:
        slopes[names.index(child), names.index(parent)] = rng.uniform(0.5, 1)
    effects = np.linalg.inv(np.eye(len(names)) - slopes)
    effects /= np.linalg.norm(effects, axis=1, keepdims=True)
    tester = make_tester(
        encode(pd.DataFrame(effects, columns=names), kinds=dict.fromkeys(names, "number"), continuous="gaussian"),
        "fisher-z",
    )
    return names, subset_walk.Testing(tester._replace(correlations=effects @ effects.T, cases=1e20), 0.05)


def named(names, parents, open_arcs):
    arcs = [(names[parent], child) for child, some in zip(names, parents, strict=True) for parent in some]
    return aw.DAG(names, arcs, undecided=[(names[parent], names[child]) for parent, child in open_arcs])


def test_with_an_oracle_pc_finds_the_class():
    for truth in GRAPHS:
        names, testing = oracle(truth)
        found = named(names, *pc_from_tests(testing, aw.Knowledge().constraints(names)))
        assert aw.shd(found, truth) == 0
        assert found.undecided == set(reversible_arcs(found))


def test_with_an_oracle_true_knowledge_settles_what_follows_from_it():
    for truth in GRAPHS[-60:]:
        names, testing = oracle(truth)
        knowledge = aw.Knowledge(required=truth.arcs[:1], forbidden=[arc[::-1] for arc in truth.arcs[-1:]])
        found = named(names, *pc_from_tests(testing, knowledge.constraints(names)))
        known = {*truth.arcs[:1], *truth.arcs[-1:]}
        assert aw.shd(found, truth) == 0
        assert skeleton(found.undecided) == skeleton(reversible_arcs(truth, known.__contains__))


@pytest.mark.parametrize("max_min", [True, False])
def test_with_an_oracle_local_searches_find_the_adjacencies(max_min):
    for truth in GRAPHS:
        names, testing = oracle(truth)
        adjacent = grow_neighbours(testing, np.arange(len(names)), untested(len(names)), max_min=max_min)
        assert skeleton((names[x], names[y]) for x, y in np.argwhere(adjacent)) == skeleton(truth.arcs)


def test_with_an_oracle_every_blanket_is_found():
    for truth in GRAPHS:
        names, testing = oracle(truth)
        for target, name in enumerate(names):
            neighbours, spouses = find_blanket(testing, target)
            assert sorted(names[at] for at in neighbours + spouses) == sorted(aw.markov_blanket(truth, name))


def test_a_hub_does_not_take_exponential_time(caplog):
    leaves = [f"leaf{number}" for number in range(28)]
    truth = aw.DAG(["hub", *leaves], [("hub", leaf) for leaf in leaves])
    names, testing = oracle(truth)
    assert aw.shd(named(names, *pc_from_tests(testing, aw.Knowledge().constraints(names))), truth) == 0
    assert find_blanket(testing, 0) == (list(range(1, 29)), [])
    assert caplog.text.count("only their smaller conditioning sets") == 1


def test_plenty_of_rows_give_the_true_graph():
    dataset = encode(aw.sample(sprinkler(), 20_000))
    constraints = aw.Knowledge().constraints(dataset.names)
    assert aw.shd(named(dataset.names, *pc_stable(dataset, constraints, alpha=0.01, test="auto")), sprinkler()) == 0
    for restrict in RESTRICTIONS:
        kept = candidate_parents(dataset, constraints, restrict=restrict, alpha=0.01, test="chi2")
        assert skeleton(np.array(dataset.names)[np.argwhere(kept)]) == skeleton(sprinkler().dag.arcs)


def test_a_cycle_that_no_dag_fits_is_repaired_and_left_open():
    precision = np.eye(4) + 0.4 * (np.roll(np.eye(4), 1, axis=0) + np.roll(np.eye(4), -1, axis=0))
    covariance = np.linalg.inv(precision)
    names, testing = oracle(aw.DAG("abcd"))
    testing.tester = testing.tester._replace(correlations=covariance / covariance[0, 0])
    found = named(names, *pc_from_tests(testing, aw.Knowledge().constraints(names)))
    assert skeleton(found.arcs) == skeleton(found.undecided) == skeleton(["ab", "bc", "cd", "da"])


@pytest.mark.parametrize("seed", range(30))
def test_knowledge_is_obeyed_whatever_the_tests_say(seed):
    rng = np.random.default_rng(seed)
    dataset = encode(aw.sample(random_network(seed, 10), 400, seed=seed))
    order = rng.permutation(dataset.names).tolist()
    required = [(order[0], order[5]), (order[5], order[7])]
    forbidden = {tuple(rng.choice(order, 2, replace=False).tolist()) for _ in range(40)} - set(required)
    knowledge = aw.Knowledge(
        required=required, forbidden=forbidden, tiers=[order[:2], order[6:8]], max_parents=1 + seed % 3
    )
    constraints = knowledge.constraints(dataset.names)
    parents, open_arcs = pc_stable(dataset, constraints, alpha=0.4, test="g2")
    found = named(dataset.names, parents, open_arcs)
    assert set(required) <= set(found.arcs) - found.undecided
    assert all(constraints.allowed[child, some].all() for child, some in enumerate(parents))
    assert max(map(len, parents)) <= knowledge.max_parents
    kept = candidate_parents(dataset, constraints, restrict=RESTRICTIONS[seed % 3], alpha=0.05, test="g2")
    assert (constraints.required <= kept).all()
    assert (kept <= constraints.allowed).all()


def test_threads_change_nothing(monkeypatch):
    dataset = encode(aw.sample(random_network(3, 25), 40_000))
    constraints, results = aw.Knowledge().constraints(dataset.names), []
    for threads in ("1", "3"):
        monkeypatch.setenv("ARCWISE_THREADS", threads)
        kept = candidate_parents(dataset, constraints, restrict="mmpc", alpha=0.05, test="g2")
        results.append((pc_stable(dataset, constraints, alpha=0.05, test="g2"), kept.tolist()))
    assert results[0] == results[1]
