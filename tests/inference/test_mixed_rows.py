import numpy as np
import pytest

import arcwise as aw
from arcwise.inference.evidence import Evidence
from arcwise.inference.mixed_rows import MixedRows
from tests.mixed_networks import enumerated, random_mixed, sampled_dataset


def row_evidence(dataset, row, leave_out=None):
    seen = [at for at, name in enumerate(dataset.names) if dataset.codes[at, row] >= 0 and name != leave_out]
    forced = [] if dataset.set_variable is None else [at for at in seen if at == dataset.set_variable[row]]
    return Evidence(
        {dataset.names[at]: dataset.codes[at, row] for at in seen if dataset.sizes[at]},
        {dataset.names[at]: dataset.numbers[at][row] for at in seen if not dataset.sizes[at]},
        {},
        frozenset(dataset.names[at] for at in forced),
    )


@pytest.mark.parametrize("seed", range(8))
def test_each_row_agrees_with_enumeration(seed):
    net = random_mixed(seed, seed % 4, 4)
    dataset, engine = sampled_dataset(net, 8, gaps=0.5, seed=seed), MixedRows(net)
    if seed % 2:
        dataset = dataset.replace(set_variable=np.arange(8, dtype=np.int16) % len(dataset.names) - 1)
    scores, best = engine.log_likelihood(dataset), engine.most_probable(dataset)
    for row in range(dataset.rows):
        truth = enumerated(net, row_evidence(dataset, row))
        assert scores[row] == pytest.approx(truth.log_probability)
        cell = tuple(best.codes[dataset.number_of[name], row] for name in truth.discrete)
        assert truth.table[cell] == pytest.approx(truth.table.max())
        values = [best.numbers[dataset.number_of[name]][row] for name in truth.continuous]
        assert values == pytest.approx(truth.means[cell])
    for target in truth.discrete[:1] + truth.continuous[:1]:
        for row, found in enumerate(engine.predict(dataset, target)):
            truth = enumerated(net, row_evidence(dataset, row, target))
            if net.states(target):
                assert found == pytest.approx(np.einsum(truth.table, range(truth.table.ndim), [0]))
            else:
                assert found == pytest.approx([truth.mean[0], truth.covariance[0, 0] ** 0.5])


@pytest.mark.parametrize("seed", range(6))
def test_completions_follow_the_joint_posterior(seed):
    net, copies = random_mixed(seed, 3, 4), 20_000
    dataset = sampled_dataset(net, 2, gaps=0.7, seed=seed)
    filled = MixedRows(net).complete(dataset, copies, seed)
    assert (filled.copies, filled.cases, filled.has_gaps) == (copies, 2, False)
    truth = enumerated(net, row_evidence(dataset, 1))
    table = np.zeros(truth.table.shape)
    np.add.at(table, tuple(filled.codes[dataset.number_of[name], 1::2] for name in truth.discrete), 1 / copies)
    assert table == pytest.approx(truth.table, abs=0.015)
    values = np.array([filled.numbers[dataset.number_of[name]][1::2] for name in truth.continuous])
    scale = np.sqrt(abs(truth.covariance.diagonal())) + 1e-6
    assert (abs(values.mean(axis=1) - truth.mean) < 0.04 * scale).all()
    assert (abs(np.cov(values) - truth.covariance) < 0.1 * np.outer(scale, scale)).all()


def test_completions_depend_on_the_seed_but_not_on_threads(monkeypatch):
    net = random_mixed(1)
    dataset, found = sampled_dataset(net, 9_000, gaps=0.3), []
    for threads, seed in [("1", 0), ("3", 0), ("3", 1)]:
        monkeypatch.setenv("ARCWISE_THREADS", threads)
        found.append(MixedRows(net).complete(dataset, 1, seed).numbers[0])
    assert np.array_equal(found[0], found[1])
    assert not np.array_equal(found[0], found[2])


def test_an_impossible_row_has_no_prediction_and_cannot_be_filled():
    net = aw.build_network({"a": {"no": 1, "yes": 0}, "x": aw.gaussian(sd=1)})
    dataset = sampled_dataset(net, 3)
    dataset.codes[0, 1] = 1
    assert np.isnan(MixedRows(net).predict(dataset, "x")).any(axis=1).tolist() == [False, True, False]
    with pytest.raises(aw.ImpossibleEvidenceError, match="row 2"):
        MixedRows(net).complete(dataset, 1, 0)


def test_no_rows_give_no_answers():
    net = random_mixed(0)
    assert MixedRows(net).predict(sampled_dataset(net, 0), "a0").shape == (0, 2)
