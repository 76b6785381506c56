"""Each search against a slow twin, or against the optimum."""

import itertools

import numpy as np
import pytest

import arcwise as aw
from arcwise.learning.structure import family_cache
from arcwise.learning.structure.chow_liu import best_branching
from arcwise.stats.encoding import encode
from tests.naive_scores import best_score, family_score
from tests.networks import random_network


def rows_of(seed, size, rows=400, **options):
    return aw.sample(random_network(seed, size, **options), rows, seed=seed)


def neighbours(dag):
    for parent, child in itertools.permutations(dag.nodes, 2):
        arcs = set(dag.arcs) ^ {(parent, child)}
        for changed in [arcs] if (parent, child) in arcs else [arcs, arcs | {(child, parent)}]:
            try:
                yield aw.DAG(dag.nodes, changed)
            except aw.ModelError:
                continue


def some_knowledge(seed):
    a, b, c, d, e = (f"v{at}" for at in np.random.default_rng(seed).permutation(5))
    return aw.Knowledge(required=[(a, b)], forbidden=[(c, d)], tiers=[[e], [a, c]], max_parents=2)


@pytest.mark.parametrize("seed", range(3))
def test_hill_climbing_takes_the_steps_of_the_obvious_loop(seed):
    frame = rows_of(seed, 5)
    dataset = encode(frame)

    def score(dag):
        return sum(family_score(dataset, child, some, "k2") for child, some in enumerate(dataset.numbered(dag)))

    dag = aw.DAG(frame.columns)
    while score(best := max(neighbours(dag), key=score)) > score(dag):
        dag = best
    assert aw.learn_structure(frame, method="hc", score="k2") == dag


@pytest.mark.parametrize("method", ["hc", "tabu", "anneal"])
def test_no_single_move_improves_the_result(method):
    frame = rows_of(4, 7)
    dag = aw.learn_structure(frame, method=method, score="bic")
    assert max(aw.score(other, frame, "bic") for other in neighbours(dag)) <= aw.score(dag, frame, "bic") + 1e-6


@pytest.mark.parametrize("options", [{"method": "tabu"}, {"method": "anneal"}, {"method": "hc", "restarts": 10}])
def test_wider_searches_never_lose_to_hill_climbing_and_often_win(options):
    gains = []
    for seed in range(8):
        frame = rows_of(seed, 14, 2000)
        found = (aw.learn_structure(frame, score="bic", **chosen) for chosen in (options, {"method": "hc"}))
        gains.append(np.subtract(*(aw.score(dag, frame, "bic") for dag in found)))
    assert min(gains) > -1e-6
    assert sum(gain > 1 for gain in gains) >= 3


@pytest.mark.parametrize("name", ["bic", "bdeu", "k2", "qnml", "aic"])
@pytest.mark.parametrize("seed", range(4))
def test_exact_search_equals_brute_force(name, seed):
    frame, knowledge = rows_of(seed, 5, 150, states=(2, 2 if name == "qnml" else 3)), some_knowledge(seed)
    knowledge = knowledge if seed % 2 else aw.Knowledge()
    dataset, dag = encode(frame), aw.learn_structure(frame, method="exact", score=name, knowledge=knowledge)
    assert aw.score(dag, frame, name) == pytest.approx(best_score(dataset, name, knowledge.constraints(dataset.names)))


@pytest.mark.parametrize(("name", "labels"), [("bge", 0), ("bic", 0), ("bic", 2)])
def test_exact_search_equals_brute_force_with_continuous_variables(name, labels):
    rng = np.random.default_rng(labels)
    frame = rows_of(1, 5, 120, states=(2, 2))
    for column in frame.columns[labels:]:
        frame[column] = frame[column].cat.codes + rng.normal(0, 0.4, len(frame))
    dataset = encode(frame, continuous="gaussian")
    dag = aw.learn_structure(frame, method="exact", score=name, continuous="gaussian")
    expected = best_score(dataset, name, aw.Knowledge().constraints(dataset.names))
    assert aw.score(dag, frame, name) == pytest.approx(expected)


def test_the_order_search_nearly_always_finds_the_optimum():
    shortfalls = []
    for seed in range(30):
        frame = rows_of(seed, 10, 600)
        found = (aw.learn_structure(frame, method=method, score="bic") for method in ("exact", "order"))
        shortfalls.append(np.subtract(*(aw.score(dag, frame, "bic") for dag in found)))
    assert min(shortfalls) > -1e-6
    assert sum(shortfall > 1e-6 for shortfall in shortfalls) <= 1


def test_exact_search_refuses_what_is_too_large_and_says_what_would_work():
    with pytest.raises(aw.TooLargeError, match=r'at most 26 variables.*"order"'):
        aw.learn_structure(rows_of(0, 30), method="exact")
    with pytest.raises(aw.TooLargeError, match=r"Set max_parents to \d+"):
        aw.learn_structure(rows_of(0, 25), method="exact", score="bdeu")


@pytest.mark.parametrize("seed", range(20))
def test_the_best_branching_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    weights = np.where(rng.random((6, 6)) < 0.2, -np.inf, rng.normal(size=(6, 6)))
    weights[:, 5] = rng.normal(-1, 1, 6)

    def weight(parents):
        ends = np.arange(6)
        for _ in range(5):
            ends = np.array([*parents, 5])[ends]
        return weights[range(5), parents].sum() if (ends == 5).all() else -np.inf

    choices = [
        [parent for parent in range(6) if parent != child and weights[child, parent] > -np.inf] for child in range(5)
    ]
    assert weight(best_branching(weights.copy())) == pytest.approx(max(map(weight, itertools.product(*choices))))


def test_chow_liu_is_the_spanning_tree_of_most_likelihood():
    frame = rows_of(3, 8)
    tree = aw.learn_structure(frame, method="chow-liu")
    best = aw.learn_structure(frame, method="exact", score="loglik", knowledge=aw.Knowledge(max_parents=1))
    assert len(tree.arcs) == len(tree.undecided) == 7
    assert aw.score(tree, frame, "loglik") == pytest.approx(aw.score(best, frame, "loglik"))


@pytest.mark.parametrize("seed", range(3))
def test_k2_adds_the_best_earlier_parent_while_it_helps(seed):
    frame = rows_of(seed, 7)
    dataset, order = encode(frame), list(frame.columns)
    dag = aw.learn_structure(frame, method="k2", order=order)
    for at, name in enumerate(order):
        child, parents = dataset.number_of[name], set()
        while True:
            options = [parents, *(parents | {dataset.number_of[earlier]} for earlier in order[:at])]
            best = max(options, key=lambda some, child=child: family_score(dataset, child, sorted(some), "k2"))
            if best == parents:
                break
            parents = best
        assert sorted(parents) == dataset.numbered(dag)[child]
    assert not dag.undecided


@pytest.mark.parametrize("seed", range(8))
def test_equivalence_search_finds_the_true_class_of_a_large_gaussian_sample(seed):
    rng, dag = np.random.default_rng(seed), random_network(seed, 8, most_parents=2).dag
    slopes = {name: {parent: rng.uniform(0.4, 0.9) for parent in dag.parents(name)} for name in dag.nodes}
    net = aw.build_network({name: aw.gaussian(mean=0, sd=1, slopes=some) for name, some in slopes.items()})
    found = aw.learn_structure(aw.sample(net, 100_000), method="ges", score="bic", continuous="gaussian")
    assert aw.shd(found, dag) == 0


def test_a_start_graph_is_refined_rather_than_replaced():
    truth = aw.example_network("asia").dag
    start = aw.DAG(truth.nodes, [*truth.arcs[:-1], ("smoke", "xray")])
    assert aw.learn_structure(aw.example("asia", rows=100_000), method="hc", score="bic", start=start) == truth


def test_a_search_that_outgrows_its_memory_is_refused(monkeypatch):
    monkeypatch.setattr(family_cache, "MAX_CACHE_BYTES", 20_000)
    with pytest.raises(aw.TooLargeError, match="max_parents"):
        aw.learn_structure(rows_of(0, 20, states=(2, 2)), method="hc", score="loglik")


@pytest.mark.parametrize("name", ["insurance", "alarm", "hailfinder", "win95pts", "pigs"])
def test_the_order_search_scores_at_least_as_high_as_the_true_graph(shared_data, name):
    net = aw.read_network(shared_data / f"networks/{name}.bif")
    frame = aw.sample(net, 5000)
    found = aw.learn_structure(frame, method="order", score="bic")
    assert aw.score(found, frame, "bic") >= aw.score(net, frame, "bic") - 1e-6
