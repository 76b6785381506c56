import dataclasses

import numpy as np
import pytest

import arcwise as aw
from arcwise.inference.evidence import read_evidence
from arcwise.model.nodes import DiscreteNode
from tests.mixed_networks import enumerated, random_mixed
from tests.networks import NO_YES, full_joint, random_network, sprinkler


def posterior_table(net, evidence):
    """Over the discrete variables, or None if the evidence is impossible."""
    known = read_evidence(net, evidence)
    if not net.discrete:
        truth = enumerated(net, known)
        return truth.table if truth.log_probability > -np.inf else None
    joint = full_joint(net)
    for at, name in enumerate(net.dag.nodes):
        weights = known.weights.get(name, np.ones(joint.shape[at]))
        weights = np.eye(len(weights))[known.states[name]] if name in known.states else weights
        joint = np.einsum(joint, range(joint.ndim), weights, [at], range(joint.ndim))
    return joint / joint.sum() if joint.any() else None


def first_state(net, evidence):
    """The posterior of the first discrete variable's first state."""
    table = posterior_table(net, evidence)
    return None if table is None else table[0].sum()


def with_entry(net, row, value):
    node = net.node(row.variable)
    case = tuple(
        parent.index(part.split("=")[1]) for parent, part in zip(node.parents, row.given.split(", "), strict=False)
    )
    table, state = node.probabilities.copy(), node.variable.index(row.state)
    others = np.delete(table[case], state)
    others = others if others.any() else np.ones(len(others))
    table[case] = np.insert(others / others.sum() * (1 - value), state, value)
    return aw.Network(DiscreteNode(node.variable, node.parents, table) if each is node else each for each in net.nodes)


def question(seed):
    zeros = 0.4 * (seed % 2)
    net = random_mixed(seed, 3, 2, zeros) if seed > 11 else random_network(seed, 5, states=(2, 3), zeros=zeros)
    target = next(name for name in net.dag.nodes if net.states(name))
    row = aw.sample(net, 1, seed=seed).iloc[0].drop(target)
    evidence = dict(row.iloc[:2])
    if seed % 3 == 0 and net.states(row.index[2]):
        evidence[row.index[2]] = {state: 2.0 + at for at, state in enumerate(net.states(row.index[2]))}
    return net, target, evidence


@pytest.mark.parametrize("seed", range(16))
def test_each_parameter_agrees_with_changing_it(seed):
    net, target, evidence = question(seed)
    result = aw.sensitivity(net, target, evidence, state="s0", spread=0.2)
    table = result.parameters
    assert result.posterior == pytest.approx(first_state(net, evidence))
    assert len(table) == sum(node.probabilities.size for node in net.nodes if node.variable.states)
    assert table["swing"].round(12).is_monotonic_decreasing
    for row in table.itertuples():
        ends = [first_state(with_entry(net, row, np.clip(row.value + step, 0, 1)), evidence) for step in (-0.2, 0.2)]
        ends = [result.posterior if end is None else end for end in ends]
        assert [row.low, row.high] == pytest.approx(sorted(ends), abs=1e-10)
        middle = first_state(with_entry(net, row, 0.37), evidence)
        assert (row.a * 0.37 + row.b) / (row.c * 0.37 + row.d) == pytest.approx(middle, abs=1e-10)
        slope = (row.a * row.d - row.b * row.c) / (row.c * row.value + row.d) ** 2
        assert row.derivative == pytest.approx(slope, abs=1e-8)


@pytest.mark.parametrize("seed", range(16))
def test_observations_and_information_agree_with_the_full_joint(seed):
    net, target, evidence = question(seed)
    result = aw.sensitivity(net, target, evidence, state="s0")
    assert sorted(result.observations["variable"]) == sorted(evidence)
    for row in result.observations.itertuples():
        without = first_state(net, {name: value for name, value in evidence.items() if name != row.variable})
        alone = first_state(net, {row.variable: evidence[row.variable]})
        assert [row.without, row.change, row.alone] == pytest.approx([without, result.posterior - without, alone])

    def entropy(*axes):
        chances = np.einsum(table, range(table.ndim), axes)
        return -chances[chances > 0] @ np.log2(chances[chances > 0])

    table, discrete = posterior_table(net, evidence), [name for name in net.dag.nodes if net.states(name)]
    for row in result.information.itertuples():
        at = discrete.index(row.variable)
        assert row.bits == pytest.approx(entropy(0) + entropy(at) - entropy(0, at), abs=1e-10)
        assert row.share * entropy(0) == pytest.approx(row.bits, abs=1e-10)


def witnesses(count, prior, rows):
    children = {f"w{at}": aw.table(NO_YES, given="class", rows=rows[at % len(rows)]) for at in range(count)}
    return aw.build_network({"class": prior, **children}), dict.fromkeys(children, "yes")


def test_zeros_keep_their_derivatives_under_very_unlikely_evidence():
    net, evidence = witnesses(100, {"no": 1, "yes": 0}, [{"no": [0.99, 0.01], "yes": [0.99, 0.01]}])
    best = aw.sensitivity(net, "class", evidence, state="yes").parameters.iloc[0]
    assert (best["variable"], abs(best["derivative"]), best["high"]) == ("class", pytest.approx(1), pytest.approx(0.1))


def test_overwhelming_evidence_for_an_impossible_state_does_not_spoil_the_rest():
    net, evidence = witnesses(30, {"no": 1, "yes": 0}, [{"no": [1 - 1e-6, 1e-6], "yes": [0.5, 0.5]}])
    result = aw.sensitivity(net, "class", evidence, state="yes")
    assert (result.posterior, result.parameters["high"].max()) == (0, 0)
    assert "entries of 0 and 1" in result.notes[0]


def test_a_relative_spread_leaves_zeros_alone():
    table = aw.sensitivity(sprinkler(), "rain", {"wet": "yes"}, relative=True).parameters
    zero = table[table["value"] == 0].iloc[0]
    assert (zero["swing"], zero["derivative"] < 0) == (0, True)


def test_a_gaussian_target_gets_shifts_of_its_mean_and_shares_of_its_variance():
    nodes = {"x": aw.gaussian(sd=2), "z": aw.gaussian(sd=1), "y": aw.gaussian(slopes={"x": 3, "z": 1}, sd=1)}
    result = aw.sensitivity(aw.build_network(nodes), "y", {"x": 2})
    assert (result.state, result.posterior, result.observations["change"][0]) == (None, *[pytest.approx(6)] * 2)
    assert result.information.iloc[0].tolist() == ["z", pytest.approx(0.5), pytest.approx(0.5)]
    assert result.parameters.empty
    assert "y is continuous" in repr(result)


def test_the_result_is_frozen_and_reads_well():
    result = aw.sensitivity(sprinkler(), "rain", {"wet": "yes"})
    assert repr(result).startswith("P(rain=yes) is 0.7079 given the evidence, and 0.5 without it.")
    assert result._repr_html_().count("<table") == 3
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.posterior = 0
    del result.parameters["swing"]
    assert "swing" in result.parameters


def test_a_lone_variable_with_one_state_has_nothing_to_rank():
    assert aw.sensitivity(aw.build_network({"x": {"only": 1}}), "x").sections() == {}


@pytest.mark.parametrize(
    ("evidence", "options", "message"),
    [
        ({"rain": "yes"}, {}, "cannot be observed"),
        ({}, {"state": "maybe"}, 'no state "maybe"'),
        ({}, {"spread": 10}, "at most 1"),
        ({}, {"spread": 0}, "above 0"),
    ],
)
def test_bad_input_is_named(evidence, options, message):
    with pytest.raises(aw.ArcwiseError, match=message):
        aw.sensitivity(sprinkler(), "rain", evidence, **options)


def test_impossible_evidence_is_an_error():
    with pytest.raises(aw.ImpossibleEvidenceError, match="wet=yes"):
        aw.sensitivity(sprinkler(), "cloudy", {"wet": "yes", "rain": "no", "sprinkler": "no"})
