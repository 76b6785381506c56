import numpy as np
import pandas as pd
import pytest

import arcwise as aw
from arcwise.stats.discrete_scorer import HOPELESS
from arcwise.stats.encoding import encode
from arcwise.stats.families import family_rows
from arcwise.stats.scorer import make_scorer
from tests.naive_scores import family_score

DISCRETE = ["loglik", "aic", "bic", "k2", "bdeu", "bds", "auto"]


def table(seed, rows, sizes, numbers=0):
    """Skewed, related columns. Each label has one more declared state than it uses, if it has over two."""
    rng = np.random.default_rng(seed)
    hidden = rng.normal(size=rows)
    columns = {f"x{at}": 1e3 * at + hidden * rng.normal() + rng.normal(size=rows) for at in range(numbers)}
    for at, size in enumerate(sizes):
        codes = np.minimum(np.abs(hidden + rng.normal(size=rows)) * size / 3, size - 1 - (size > 2)).astype(int)
        columns[f"{'az'[at % 2]}{at}"] = pd.Categorical.from_codes(codes, [f"s{state}" for state in range(size)])
    return pd.DataFrame(columns)


def assert_matches_definition(dataset, name, seed, most_parents=3, **options):
    rng, count = np.random.default_rng(seed), len(dataset.names)
    children, parents = [], []
    for child in rng.choice(count, 4):
        others = [v for v in rng.permutation(count) if v != child and (dataset.sizes[v] or not dataset.sizes[child])]
        some = sorted(others[: rng.integers(most_parents + 1)])
        if np.isfinite(family_score(dataset, child, some, name, **options)):
            children.append(child)
            parents.append(some)
    assert children
    candidates = (rng.random((count, count)) < 0.8) & ~np.eye(count, dtype=bool)
    scores = np.full((len(children), count), np.nan)
    make_scorer(dataset, name, **options).fill(family_rows(children, parents), candidates, scores)
    for child, some, found in zip(children, parents, scores, strict=True):
        expected = [
            family_score(dataset, child, sorted(set(some) ^ {other} - {child}), name, **options)
            if other == child or other in some or candidates[child, other]
            else -np.inf
            for other in range(count)
        ]
        skipped = (found == -np.inf) & (np.array(expected) < expected[child] - HOPELESS)
        skipped[some] = False
        np.testing.assert_allclose(found, np.where(skipped, -np.inf, expected), rtol=1e-8, atol=1e-7)


@pytest.mark.parametrize("name", DISCRETE)
@pytest.mark.parametrize(
    ("rows", "sizes"),
    [(1, [2, 3, 2]), (300, [2, 1, 3, 5, 2, 2]), (20_000, [2, 2, 3, 4, 2]), (700, [70, 3, 130, 2]), (400, [3] * 50)],
    ids=["one row", "small", "many chunks", "many states", "many words"],
)
def test_a_family_and_its_neighbours_match_the_definition(name, rows, sizes):
    assert_matches_definition(encode(table(rows, rows, sizes)), name, rows, 2 if max(sizes) > 9 else 3, ess=3.0)


@pytest.mark.parametrize("seed", range(3))
def test_qnml_matches_the_exact_regret_on_small_tables(seed):
    assert_matches_definition(encode(table(seed, 150, [2, 3, 2, 2, 2])), "qnml", seed)


@pytest.mark.parametrize("kind", ["weights", "experiments", "both", "copies"])
@pytest.mark.parametrize(
    ("name", "sizes", "numbers"),
    [
        ("bic", [2, 3, 4, 2], 0),
        ("bds", [2, 3, 4, 2], 0),
        ("bic", [], 5),
        ("bge", [], 5),
        ("aic", [2, 3, 2], 3),
        ("auto", [2, 3], 3),
    ],
)
def test_weighted_experimental_and_copied_rows_match_the_definition(kind, name, sizes, numbers):
    rng, rows = np.random.default_rng(1), 9_000
    dataset = encode(table(2, rows, sizes, numbers), continuous="gaussian")
    if kind in ("weights", "both"):
        dataset = dataset.replace(weights=rng.gamma(2.0, size=rows))
    if kind in ("experiments", "both"):
        dataset = dataset.replace(set_variable=rng.integers(-1, 3, rows).astype(np.int16))
    assert_matches_definition(dataset.replace(copies=4) if kind == "copies" else dataset, name, 3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("name", "sizes", "rows"),
    [
        ("loglik", [], 40),
        ("bge", [], 40),
        ("bic", [], 40),
        ("bic", [2, 3, 2, 4], 90),
        ("auto", [2, 3, 2, 4], 50),
        ("auto", [], 9),
    ],
)
def test_continuous_and_mixed_families_match_the_definition(seed, name, sizes, rows):
    dataset = encode(table(seed, rows, sizes, 5), continuous="gaussian")
    assert_matches_definition(dataset, name, seed, ess=2.0, penalty=0.7 if name == "bic" else 1.0)


def test_threads_change_no_bit(monkeypatch):
    dataset = encode(table(0, 60_000, [3] * 40))
    families = family_rows(range(40), [[(child + 1) % 40] for child in range(40)])
    results = []
    for threads in ("1", "3"):
        monkeypatch.setenv("ARCWISE_THREADS", threads)
        results.append(np.empty((40, 40)))
        make_scorer(dataset, "bdeu").fill(families, ~np.eye(40, dtype=bool), results[-1])
    np.testing.assert_array_equal(*results)


def test_a_multiple_of_another_column_is_an_error_naming_both():
    frame = table(0, 50, [], 3).assign(twice=lambda rows: 7 - 2 * rows["x1"])
    with pytest.raises(aw.DataError, match=r'"x1".*"twice"|"twice".*"x1"'):
        aw.learn(frame, continuous="gaussian")


def test_a_sum_of_two_columns_is_never_regressed_on_both():
    frame = table(0, 200, [], 2).assign(total=lambda rows: rows["x0"] + rows["x1"])
    dag = aw.learn_structure(frame, continuous="gaussian", score="bic")
    assert len(dag.arcs) == 2
    assert np.isfinite(aw.score(dag, frame, "bic"))
