"""Where the data contradict what was known or learned: arcs, rows of probability tables, and single cases."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd
from scipy.special import expit

from arcwise.inference.rows import RowEngine
from arcwise.learning.parameters.prior_counts import LEAST_COUNT, prior_networks, row_evidence
from arcwise.learning.structure.arc_priors import opinion_of, place_of
from arcwise.learning.structure.methods import find_structure
from arcwise.learning.structure.settings import Settings
from arcwise.learning.structure.structural_em import filled_rows
from arcwise.learning.structure.trust_evidence import local_bayes_factors
from arcwise.model.dag import DAG
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import OptionError
from arcwise.runtime.progress import report_progress
from arcwise.stats.encoding import TableOptions
from arcwise.stats.family_tables import family_counts
from arcwise.stats.matching import encode_for
from arcwise.stats.row_reading import as_rows
from arcwise.workflows.fit import encode_with_priors

STRONG = math.log(20)
"""The log Bayes factor from which evidence counts as a conflict."""

_ARC_COLUMNS = ["source", "parent", "child", "prior", "log_bayes_factor", "conflict"]
_TABLE_COLUMNS = ["source", "variable", "given", "cases", "state", "prior", "observed", "log_bayes_factor", "conflict"]


@dataclass(frozen=True, eq=False, repr=False)
class Conflicts:
    """Each claim beside the evidence. Conflicts come first, the strongest at the top."""

    arcs: pd.DataFrame
    """A source's prior for an arc, and the log Bayes factor in favour of a link between its ends."""
    tables: pd.DataFrame
    """A prior network's table row: the state that is furthest off, and the log Bayes factor against the row."""

    def __repr__(self) -> str:
        parts = []
        for noun, claims in (("arcs", self.arcs), ("table rows", self.tables)):
            found = claims[claims["conflict"]].drop(columns="conflict")
            parts.append(f"{len(found):,} of {len(claims):,} {noun} conflict with the data.")
            parts += [found.head(10).to_string(index=False)] if len(found) else []
        return "\n".join(parts)


def prior_conflicts(data: Any, knowledge: Knowledge, *, seed: int = 0, **table: Unpack[TableOptions]) -> Conflicts:
    """Hold what each source states, whatever its trust, against the rows."""
    if not isinstance(knowledge, Knowledge):
        raise OptionError(f"knowledge must be a Knowledge, not {type(knowledge).__name__}.")
    dataset = encode_with_priors(data, Settings(knowledge=knowledge, seed=seed), table)
    arcs = pd.DataFrame(_arc_claims(dataset, knowledge, seed), columns=_ARC_COLUMNS)
    rows = [
        (name, *claim)
        for name, (network, _) in prior_networks(knowledge).items()
        for node in network.nodes
        if isinstance(node, DiscreteNode) and {node.name, *network.dag.parents(node.name)} <= set(dataset.names)
        for claim in _table_claims(dataset, node)
    ]
    return Conflicts(_worst_first(arcs), _worst_first(pd.DataFrame(rows, columns=_TABLE_COLUMNS)))


def surprising_cases(net: Network, data: Any) -> pd.DataFrame:
    """Give each row's `log_likelihood` and `conflict`, with the table's index, the highest conflict first.

    The conflict measure (Jensen and others 1990) is the log of how much likelier the row's cells would be if they
    were independent. Above 0 they do not go together, as after a typing error; a case that is merely rare has a
    low likelihood and no conflict.
    """
    engine, table = RowEngine(net), as_rows(data)
    dataset = encode_for(engine.variables, table, optional=engine.hidden)
    together, apart = engine.row_log_likelihoods(dataset), np.zeros(dataset.rows)
    for number in range(len(dataset.names)):
        report_progress("Weighing cells of variable", number, len(dataset.names))
        values = dataset.numbers.get(number, dataset.codes[number])
        _, first, places = np.unique(values, return_index=True, return_inverse=True)
        distinct, is_kept = dataset.take(first), np.arange(len(dataset.names)) == number
        alone = distinct.replace(
            codes=np.where(is_kept[:, None], distinct.codes, np.int16(GAP)),
            numbers={at: np.where(is_kept[at], each, np.nan) for at, each in distinct.numbers.items()},
        )
        apart += engine.row_log_likelihoods(alone)[places]
    conflict = np.subtract(apart, together, out=np.full(dataset.rows, np.inf), where=together > -np.inf)
    cases = pd.DataFrame({"log_likelihood": together, "conflict": conflict}, table.frame.index)
    return cases.sort_values("conflict", ascending=False, kind="stable")


def _worst_first(claims: pd.DataFrame) -> pd.DataFrame:
    typed = claims.astype({"conflict": bool, "log_bayes_factor": float})
    strength = typed["log_bayes_factor"].abs().where(typed["conflict"], 0.0)
    return typed.iloc[np.argsort(-strength.to_numpy(), kind="stable")].reset_index(drop=True)


def _arc_claims(dataset: Dataset, knowledge: Knowledge, seed: int) -> list[tuple[Any, ...]]:
    stated = dict(_stated_priors(dataset, knowledge))
    dataset = filled_rows(dataset, seed) if dataset.has_gaps else dataset
    graph, names = find_structure(dataset, Settings(seed=seed)), dataset.names
    links, compelled = _link_factors(dataset, graph), set(graph.arcs) - graph.undecided
    claims = []
    for source, (priors, is_listed) in stated.items():
        # A reference graph and tiers speak of most pairs. Of their silent denials, only the learned arcs matter.
        shown = is_listed.copy()
        for child, some in enumerate(dataset.numbered(graph)):
            shown[child, some] |= priors[child, some] < 0.5
        for child, parent in np.argwhere(shown & np.isfinite(links)).tolist():
            arc, prior, factor = (names[parent], names[child]), priors[child, parent], links[child, parent]
            denied = prior + priors[parent, child] < 0.5 or (prior < 0.5 and arc in compelled)
            conflict = (prior > 0.5 and factor < -STRONG) or (denied and factor > STRONG)
            claims.append((source, *arc, prior, factor, conflict))
    return claims


def _stated_priors(dataset: Dataset, knowledge: Knowledge) -> Iterator[tuple[str, tuple[Floats, Any]]]:
    """Give each source's probabilities by [child, parent], NaN where it is silent, and the arcs that it names."""
    names, even = dataset.names, np.zeros((len(dataset.names),) * 2)
    allowed, required, _ = Knowledge(required=knowledge.required, forbidden=knowledge.forbidden).constraints(names)
    closed = ~(allowed & Knowledge(tiers=knowledge.tiers).constraints(names).allowed)
    yield "(constraints)", (np.select([required, closed], [1.0, 0.0], np.nan), required | ~allowed)
    for name, source in knowledge.beliefs().items():
        listed, _, penalties = opinion_of(source, dataset.number_of, even)
        priors = np.where(penalties != 0, expit(penalties), np.nan)
        for arc, probability in source.arc_priors.items():
            priors[place_of(arc, dataset.number_of)] = probability
        yield name, (priors, listed | (penalties > 0))


def _link_factors(dataset: Dataset, graph: DAG) -> Floats:
    """Give each pair's log Bayes factor: that of its arc, or of the better direction that closes no cycle."""
    factors, _ = local_bayes_factors(dataset, Settings(), dataset.numbered(graph), posterior=True)
    for child, name in enumerate(dataset.names):
        factors[child, [dataset.number_of[below] for below in graph.descendants(name)]] = -np.inf
    return np.maximum(factors, factors.T)


def _table_claims(dataset: Dataset, node: DiscreteNode) -> Iterator[tuple[Any, ...]]:
    """Weigh each stated row against one that could be anything, on the rows that show the whole family."""
    child, parents = dataset.number_of[node.name], [dataset.number_of[parent.name] for parent in node.parents]
    whole = dataset.take(np.flatnonzero((dataset.codes[[child, *parents]] != GAP).all(axis=0)))
    states = node.variable.states
    counts = family_counts(whole, child, parents).reshape(-1, len(states))
    stated = node.probabilities.reshape(counts.shape)
    against = row_evidence(counts, np.ones(counts.shape)) - (counts * np.log(stated.clip(LEAST_COUNT))).sum(axis=1)
    conditions = itertools.product(*([f"{parent.name}={state}" for state in parent.states] for parent in node.parents))
    for given, seen, prior, factor in zip(conditions, counts, stated, against.tolist(), strict=True):
        if cases := float(seen.sum()):
            at = int(np.argmax(seen / cases - prior))
            yield node.name, ", ".join(given), cases, states[at], prior[at], seen[at] / cases, factor, factor > STRONG
