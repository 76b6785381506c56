"""How a posterior depends on each entry of each probability table, from two propagations in all.

When one entry t moves and the rest of its row keep their proportions, the probability of any event is a
straight line in t, so a posterior is a ratio of two lines (Castillo, Gutiérrez and Hadi 1997). The lines'
slopes are the posteriors of the entry's family divided by the entry (Kjærulff and van der Gaag 2000), and
one propagation gives those for all families: one is run with the target in its state, and one with it not.

An entry of 0 cannot be divided by. It is lifted to a number so small that no sum notices, whose own share
of the posterior can still be read off.
"""

import itertools
import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from arcwise.inference.discrete import DiscreteEngine
from arcwise.inference.evidence import Evidence
from arcwise.inference.propagation import Pass, new_space
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode, Node
from arcwise.runtime.arrays import Floats

COLUMNS = ["variable", "state", "given", "value", "derivative", "low", "high", "swing", "a", "b", "c", "d"]

_LIFT = 2.0**-400
# A share of the evidence's probability below this is only what the lift added.
_NOTHING = 1e-100
# Below this log-probability, a lifted entry's share could underflow in plain numbers.
_NEEDS_LOGARITHMS = -300.0
_ROUNDING = 1e-12

Families = tuple[float, dict[str, Floats]]
"""The log-probability of some evidence, and given it, the flat posterior of each discrete node's family."""


def parameter_table(
    net: Network, evidence: Evidence, log_probability: float, target: str, state: int, spread: float, relative: bool
) -> pd.DataFrame:
    """Give a row for each entry of each discrete node's table, those with the widest swing first."""
    involved = {target, *evidence.observed}
    involved |= net.dag.ancestors(*involved)
    inside = np.arange(len(net.states(target))) == state
    events = [
        evidence._replace(weights={**evidence.weights, target: side * evidence.weights.get(target, 1.0)})
        for side in (inside, ~inside)
    ]
    for lift in (_LIFT, 0.0):
        part = Network(_lifted(node, lift) for node in net.nodes if node.name in involved)
        sides = list(map(_family_finder(part, log_probability - evidence.log_scale), events))
        shares = [math.exp(min(found - log_probability, 1.0)) for found, _ in sides]
        # Overwhelming evidence for an impossible state can magnify even the lift. Then zeros get no answer.
        if abs(sum(shares) - 1) < 1e-9:
            break
    nodes = [node for node in net.nodes if isinstance(node, DiscreteNode)]
    ends = []
    for node in nodes:
        if node.name in involved:
            joints = [share * families[node.name] for share, (_, families) in zip(shares, sides, strict=True)]
            ends.append(np.concatenate([_line_ends(node.probabilities, joint, lift) for joint in joints]))
        else:
            ends.append(np.repeat(shares, 2)[:, None] * np.ones(node.probabilities.size))
    values = np.concatenate([node.probabilities.ravel() for node in nodes])
    reach = spread * (np.minimum(values, 1 - values) if relative else 1.0)
    table = pd.DataFrame(_labels(nodes) | _curves(values, reach, shares[0], np.concatenate(ends, axis=1)))
    # Rounding lets equal swings keep the network's own order.
    order = np.lexsort([-table["derivative"].abs().round(12), -table["swing"].round(12)])
    return table.take(order).reset_index(drop=True)


def _lifted(node: Node, lift: float) -> Node:
    if isinstance(node, DiscreteNode) and not node.probabilities.all():
        return DiscreteNode(node.variable, node.parents, np.where(node.probabilities > 0, node.probabilities, lift))
    return node


def _family_finder(net: Network, log_probability: float) -> Callable[[Evidence], Families]:
    if not net.discrete:
        from arcwise.inference.mixed import MixedEngine

        return MixedEngine(net).families
    engine = DiscreteEngine(net)

    def find(evidence: Evidence) -> Families:
        solver, question = engine.pose(evidence, net.dag.nodes)
        factors, counts = solver.factors, np.zeros(len(solver.factors.tables))
        job = Pass(log_probability < _NEEDS_LOGARITHMS, 1.0, 0, counts, np.empty(factors.state_starts[-1]))
        if job.logarithmic and (domains := solver.narrowed(question)) is not None:
            tree = solver.best_tree(question, domains)
            found = solver.run(question, domains, tree, solver.make_room(tree, new_space(factors, 0, 0)), job)
        else:
            found = solver.solve(question, job.marginals, counts)
        tables = np.split(counts, factors.table_starts[1:-1])
        return found + evidence.log_scale, dict(zip(engine.number, tables, strict=False))

    return find


def _line_ends(table: Floats, joint: Floats, lift: float) -> Floats:
    """Give an event's probability with each entry at 0 and at 1, as (2, entries).

    `joint` is the probability of the event together with each of the table's cells.
    """
    states = table.shape[-1]
    table, joint = table.reshape(-1, states), joint.reshape(-1, states)
    if states == 1:
        return np.full((2, table.size), joint.sum())
    other_rows, other_entries = _all_but_each(joint.sum(axis=1))[:, None], _all_but_each(table)
    with np.errstate(invalid="ignore"):
        slopes = joint / np.where(table > 0, table, lift)
    # Beside an entry of 1 there are no proportions to keep, so the others share equally.
    others = _all_but_each(slopes) / (states - 1)
    np.divide(_all_but_each(np.where(table > 0, joint, 0)), other_entries, out=others, where=other_entries > 0)
    return np.stack([other_rows + others, other_rows + slopes]).reshape(2, -1)


def _all_but_each(values: Floats) -> Floats:
    """Sum along the last axis, leaving each place out in turn. Subtracting it from the total would lose digits."""
    sums = np.zeros_like(values)
    sums[..., 1:] += values[..., :-1].cumsum(axis=-1)
    sums[..., :-1] += values[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    return sums


def _curves(values: Floats, reach: Floats | float, posterior: float, ends: Floats) -> dict[str, Floats]:
    """`ends` has the probabilities of the state at 0 and at 1, then those of the other states."""
    yes_0, yes_1, no_0, no_1 = np.where(ends < _NOTHING, 0.0, ends)
    rising, falling = yes_1 * no_0, yes_0 * no_1
    # An entry at which the evidence is impossible has a flat curve too, so the limit there is the posterior.
    flat = np.abs(rising - falling) <= _ROUNDING * (rising + falling)

    def posterior_at(entry: Floats) -> Floats:
        yes, no = yes_0 * (1 - entry) + yes_1 * entry, no_0 * (1 - entry) + no_1 * entry
        return np.divide(yes, yes + no, out=np.full_like(yes, posterior), where=~flat)

    below, above = posterior_at(np.maximum(values - reach, 0)), posterior_at(np.minimum(values + reach, 1))
    return {
        "value": values,
        "derivative": np.where(flat, 0.0, rising - falling),
        "low": np.minimum(below, above),
        "high": np.maximum(below, above),
        "swing": np.abs(above - below),
        "a": yes_1 - yes_0,
        "b": yes_0,
        "c": (yes_1 + no_1) - (yes_0 + no_0),
        "d": yes_0 + no_0,
    }


def _labels(nodes: list[DiscreteNode]) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {"variable": [], "state": [], "given": []}
    for node in nodes:
        conditions = [[f"{parent.name}={state}" for state in parent.states] for parent in node.parents]
        rows = list(map(", ".join, itertools.product(*conditions)))
        labels["variable"] += [node.name] * node.probabilities.size
        labels["state"] += node.variable.states * len(rows)
        labels["given"] += [row for row in rows for _ in node.variable.states]
    return labels
