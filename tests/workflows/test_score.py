import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from tests.networks import random_network

PROTEINS = ["Raf", "Mek", "Plcg", "PIP2", "PIP3", "Erk", "Akt", "PKA", "PKC", "P38", "Jnk"]
SIGNALS = aw.DAG(
    PROTEINS, [arc.split("-") for arc in ["Raf-Mek", "PKA-Mek", "PKC-Mek", "PKC-PKA", "PKA-Erk", "Erk-Akt", "PKA-Akt"]]
)


@pytest.mark.parametrize(
    ("name", "ess", "expected"),
    [
        ("loglik", 1, -44874.04395),
        ("aic", 1, -44972.04395),
        ("bic", 1, -45295.15751),
        ("k2", 1, -45174.93622),
        ("bdeu", 1, -45200.47537),
        ("bdeu", 10, -45137.39962),
        ("bds", 1, -45197.40689),
        ("qnml", 1, -45158.34911),
    ],
)
def test_discrete_scores_are_those_of_bnlearn(shared_data, name, ess, expected):
    path = shared_data / "tables/sachs/sachs_interventional_discrete.tsv"
    assert aw.score(SIGNALS, path, name, ess=ess) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("loglik", -47136.03450), ("aic", -47165.03450), ("bic", -47233.89151), ("bge", -47424.71835)],
)
def test_gaussian_scores_are_those_of_bnlearn(shared_data, name, expected):
    frame = aw.read_table(shared_data / "tables/sachs/sachs_observational.csv").set_axis(PROTEINS, axis="columns")
    assert aw.score(SIGNALS, frame, name, continuous="gaussian") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("rows", [200, 1500])
def test_bnlearn_agrees_on_fresh_tables(tmp_path, rows):
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(bnlearn)"], capture_output=True).returncode
    ):
        pytest.skip("R with bnlearn is not installed")
    net, rng = random_network(rows, 7, states=(2, 5)), np.random.default_rng(rows)
    frame = aw.sample(net, rows).apply(lambda column: column.cat.remove_unused_categories())
    frame["g"] = pd.Categorical(rng.choice(["p", "q", "r"], rows))
    frame["x"] = rng.normal(size=rows)
    frame["y"] = frame["x"] * frame["g"].cat.codes + rng.normal(size=rows)
    frame.to_csv(tmp_path / "rows.csv", index=False)
    mixed = aw.DAG(frame.columns, [*net.dag.arcs, ("g", "y"), ("x", "y")])
    cases = [(net.dag, name, name.replace("bdeu", "bde"), {}) for name in ["bic", "k2", "bdeu", "bds", "qnml"]]
    cases += [(mixed, name, f"{name}-cg", {"continuous": "gaussian"}) for name in ["loglik", "aic", "bic"]]
    script = ["library(bnlearn)", 'rows <- read.csv("rows.csv", stringsAsFactors = TRUE)']
    for dag, _, theirs, _ in cases:
        model = "".join(f"[{node}|{':'.join(dag.parents(node))}]" for node in dag.nodes).replace("|]", "]")
        script.append(
            f'g <- model2network("{model}"); cat(sprintf("%.9f ", score(g, rows[nodes(g)], type = "{theirs}")))'
        )
    (tmp_path / "score.R").write_text("\n".join(script))
    printed = subprocess.run(["Rscript", "score.R"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    ours = [aw.score(dag, frame, name, **options) for dag, name, _, options in cases]
    np.testing.assert_allclose(ours, [float(number) for number in printed.split()], rtol=1e-9)


def test_the_penalty_scales_from_none_to_twice():
    frame, dag = aw.example("asia", rows=300), aw.example_network("asia").dag
    fit, once, twice = (aw.score(dag, frame, "bic", penalty=penalty) for penalty in (0, 1, 2))
    assert fit == pytest.approx(aw.score(dag, frame, "loglik"))
    assert fit - once == pytest.approx(once - twice) == pytest.approx(18 * np.log(300) / 2)


def test_a_node_with_forty_parents_is_refused():
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(30, 41))).add_prefix("v")
    with pytest.raises(aw.TooLargeError, match=r'"v40".*2,199,023,255,552'):
        aw.score(aw.DAG(frame.columns, [(name, "v40") for name in frame.columns[:-1]]), frame, "bic")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("bde", {}, "choose from"),
        ("auto", {}, "choose from"),
        ("bge", {}, "for labels use bdeu"),
        ("bdeu", {"ess": 0}, "above 0"),
        ("k2", {"penalty": 2}, "does not apply"),
    ],
)
def test_a_score_that_does_not_suit_says_what_would(name, options, message):
    with pytest.raises(aw.OptionError, match=message):
        aw.score(aw.example_network("asia"), aw.example("asia", rows=50), name, **options)
