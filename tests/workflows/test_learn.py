"""What every learner promises."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import arcwise as aw
from arcwise.learning.structure import methods
from arcwise.learning.structure.settings import METHODS, RESTRICTIONS, SEARCHES
from tests.networks import random_network

LEARNERS = [
    *({"method": method} for method in METHODS),
    {"method": "tabu", "restarts": 3},
    *({"method": "rsmax2", "restrict": restrict, "maximise": "order"} for restrict in RESTRICTIONS),
    *({"method": "rsmax2", "maximise": search} for search in SEARCHES),
]
every_learner = pytest.mark.parametrize("options", LEARNERS, ids=lambda options: "-".join(map(str, options.values())))


@pytest.fixture(scope="module")
def asia():
    return aw.example("asia", rows=3000)


def chain(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    a = rng.normal(size=rows)
    b = a + rng.normal(size=rows)
    return pd.DataFrame({"a": a, "b": b, "c": b + rng.normal(size=rows)})


@every_learner
def test_column_order_row_order_and_threads_change_nothing(options, monkeypatch):
    frame = aw.sample(random_network(5, 9), 1500)
    monkeypatch.setenv("ARCWISE_THREADS", "1")
    one = aw.learn(frame, **options)
    monkeypatch.setenv("ARCWISE_THREADS", "3")
    other = aw.learn(frame.iloc[::-1, ::-1], **options)
    assert one.dag.arcs
    assert one == other
    assert one.dag.arcs == other.dag.arcs
    assert other.dag.nodes == tuple(frame.columns[::-1])


@every_learner
def test_knowledge_that_opposes_the_data_is_obeyed(options, asia):
    tiers = [["dysp", "xray"], ["either"], ["lung", "smoke"]]
    knowledge = aw.Knowledge(
        required=[("xray", "asia")], forbidden=[("smoke", "bronc"), ("bronc", "smoke")], tiers=tiers, max_parents=2
    )
    dag = aw.learn_structure(asia, knowledge=knowledge, **options)
    level = {name: at for at, tier in enumerate(tiers) for name in tier}
    assert ("xray", "asia") in set(dag.arcs) - dag.undecided
    assert not set(knowledge.forbidden) & set(dag.arcs)
    assert all(level[a] <= level[b] for a, b in dag.arcs if a in level and b in level)
    assert max(len(dag.parents(name)) for name in dag.nodes) <= 2
    assert len(dag.arcs) > 2


@every_learner
def test_constant_and_lone_columns_are_isolated_nodes(options, asia):
    net = aw.learn(asia.assign(site="north", dose=2.5), **options)
    assert len(net.states("site")) == len(net.states("dose")) == 1
    assert not {"site", "dose"} & {name for arc in net.dag.arcs for name in arc}
    assert aw.learn_structure(asia[["smoke"]], **options) == aw.DAG(["smoke"])
    assert len(aw.learn(asia[:1], **options).dag.nodes) == 8


@pytest.mark.parametrize("method", METHODS)
def test_a_gaussian_chain_is_found_and_left_undirected(method):
    dag = aw.learn_structure(chain(), method=method, continuous="gaussian")
    assert str(aw.equivalence_class(dag)) == "a -- b\nb -- c"
    assert dag.undecided == set(dag.arcs)


def test_a_constant_column_among_gaussian_ones_is_an_isolated_node():
    net = aw.learn(chain().assign(dose=2.5, site=1), score="bge")
    assert len(net.states("dose")) == 1
    assert len(net.dag.arcs) == 2


def test_the_direction_that_a_mixed_model_forces_is_not_a_claim():
    frame = chain().assign(a=lambda rows: np.where(rows["a"] > 0, "high", "low"))[["a", "b"]]
    dag = aw.learn_structure(frame, continuous="gaussian")
    assert set(dag.arcs) == dag.undecided == {("a", "b")}
    with pytest.raises(aw.OptionError, match="b -> a"):
        aw.learn_structure(frame, continuous="gaussian", knowledge=aw.Knowledge(required=[("b", "a")]))


def test_tiers_settle_directions_and_what_follows_from_them():
    dag = aw.learn_structure(chain(), continuous="gaussian", knowledge=aw.Knowledge(tiers=[["c"], ["b"]]))
    assert set(dag.arcs) == {("c", "b"), ("b", "a")}
    assert not dag.undecided


@pytest.mark.parametrize("continuous", ["discretise", "gaussian"])
@pytest.mark.parametrize("names", [("a", "b"), ("b", "a")])
def test_an_experiment_settles_the_direction(continuous, names):
    frame = chain(3000)[["a", "b"]].assign(set=None)
    frame.loc[:999, "b"] = np.random.default_rng(1).normal(0, 2, 1000)
    frame.loc[:999, "set"] = names[1]
    dag = aw.learn_structure(frame.set_axis([*names, "set"], axis=1), interventions="set", continuous=continuous)
    assert dag.arcs == (names,)
    assert not dag.undecided


def test_the_sachs_experiments_bring_the_graph_nearer_the_accepted_one(shared_data):
    frame = aw.read_table(shared_data / "tables/sachs/sachs_interventional_discrete.tsv")
    accepted = set(aw.read_network(shared_data / "networks/sachs.bif").dag.arcs)
    informed, blind = aw.learn_structure(frame, interventions="INT"), aw.learn_structure(frame.drop(columns="INT"))
    assert len(accepted & (set(informed.arcs) - informed.undecided)) > len(
        accepted & (set(blind.arcs) - blind.undecided)
    )


@pytest.mark.parametrize("method", ["auto", "hc", "ges"])
def test_weights_stand_for_repeated_rows(method, asia):
    counted = asia.value_counts().rename("count").reset_index()
    assert aw.learn(counted, weights="count", method=method) == aw.learn(asia, method=method)


def test_every_kind_of_frame_and_a_path_give_the_same_graph(asia, tmp_path):
    aw.write_table(asia, tmp_path / "asia.csv")
    sources = [tmp_path / "asia.csv", pl.from_pandas(asia), pa.Table.from_pandas(asia), asia.astype(str)]
    assert {aw.learn_structure(source) for source in sources} == {aw.learn_structure(asia)}


def test_a_time_budget_that_has_run_out_still_gives_a_graph_that_obeys(asia):
    dag = aw.learn_structure(asia, time_budget=1e-9, knowledge=aw.Knowledge(required=[("asia", "dysp")]))
    assert ("asia", "dysp") in dag.arcs
    assert len(dag.arcs) < len(aw.learn_structure(asia, time_budget=600).arcs)


def test_fit_cuts_numbers_as_the_graph_was_learned(tmp_path):
    options = {"bins": 2, "cuts": {"a": [0, 1.5]}, "seed": 0}
    net = aw.learn(chain(), **options)
    aw.write_network(net, tmp_path / "net.json")
    assert net.states("a") == ("<=0", "(0, 1.5]", ">1.5")
    assert aw.fit(aw.learn_structure(chain(), **options), chain()) == net
    assert aw.fit(aw.read_network(tmp_path / "net.json"), chain()) == net


def test_a_learned_graph_can_be_pickled(asia):
    dag = aw.learn_structure(asia)
    assert pickle.loads(pickle.dumps(dag)).undecided == dag.undecided


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "greedy"}, 'choose from "auto"'),
        ({"method": "ges", "score": "k2"}, "Use bic, bdeu or qnml"),
        ({"method": "pc", "score": "bic"}, "score does not apply"),
        ({"method": "hc", "alpha": 0.01}, '"pc", "mmhc"'),
        ({"method": "k2", "order": ["asia"]}, "every variable once"),
        ({"restart": 3}, 'Did you mean "restarts"'),
        ({"seed": -1}, "seed must be"),
        ({"knowledge": aw.Knowledge(required=[("smoke", "lungs")])}, 'Did you mean "lung"'),
        ({"method": "chow-liu", "knowledge": aw.Knowledge(required=[("tub", "dysp"), ("lung", "dysp")])}, "one parent"),
        (
            {
                "start": aw.DAG(["tub", "lung"], [("tub", "lung")]),
                "knowledge": aw.Knowledge(required=[("lung", "tub")]),
            },
            "contradicts",
        ),
    ],
)
def test_options_that_do_not_work_say_what_would(options, message, asia):
    with pytest.raises(aw.ArcwiseError, match=message):
        aw.learn_structure(asia, **options)


def test_on_a_long_table_the_default_finds_an_arc_that_its_sample_is_too_small_to_show(monkeypatch):
    monkeypatch.setattr(methods, "LONG_TABLE", 2_000)
    rows, truth = aw.example("asia", rows=200_000), aw.example_network("asia").dag
    dag = aw.learn_structure(rows)
    assert aw.shd(dag, truth) == 0
    assert "start" not in dag.provenance
    assert dag == aw.learn_structure(rows.iloc[:, ::-1])
