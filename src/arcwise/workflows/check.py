"""How far a learned network rests on its prior: it is learned again with one thing varied at a time."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from arcwise.inference.rows import RowEngine
from arcwise.learning.structure.settings import Settings
from arcwise.learning.structure.trust_evidence import constraints_of
from arcwise.model.comparison import shd
from arcwise.model.dag import DAG
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network
from arcwise.model.separation import markov_blanket
from arcwise.model.spelling import find_name
from arcwise.runtime.errors import OptionError, check_number
from arcwise.runtime.notices import notify
from arcwise.runtime.progress import report_progress
from arcwise.workflows.learn import LearningOptions, learn_network, prepare

STATED, FLAT = "as stated", "flat prior"


@dataclass(frozen=True, eq=False, repr=False)
class PriorSensitivity:
    """The networks learned under several priors, each compared with the one learned as stated."""

    networks: dict[str, Network]
    """By variation."""
    summary: pd.DataFrame
    """A row for each variation: its links, those added and removed, the SHD, and how far the target moved."""
    arcs: pd.DataFrame
    """A row for each variation and arc: variation, parent, child, undecided."""
    blankets: pd.DataFrame
    """A row for each variation and member of the target's Markov blanket: variation, variable."""
    predictions: pd.DataFrame
    """A row for each variation, row and state of the target: variation, row, state, probability."""

    @property
    def network(self) -> Network:
        """The one learned as stated."""
        return self.networks[STATED]

    @property
    def unstable(self) -> pd.DataFrame:
        """The links that some variations lack: one, other, and the variations that are `with` and `without` them."""
        links = {name: _links(net.dag) for name, net in self.networks.items()}
        rows = [
            (*link, *([name for name in links if (link in links[name]) == there] for there in (True, False)))
            for link in sorted(set.union(*links.values()) - set.intersection(*links.values()))
        ]
        return pd.DataFrame(rows, columns=["one", "other", "with", "without"])

    def __repr__(self) -> str:
        return self.summary.to_string(index=False)

    def _repr_html_(self) -> str:
        return self.summary.to_html(index=False)


def prior_sensitivity(
    data: Any,
    *,
    predict: str | None = None,
    strengths: Sequence[float] = (0.25, 0.5, 2.0),
    sizes: Sequence[float] = (0.1, 10.0, 100.0),
    method: str = "auto",
    score: str = "auto",
    knowledge: Knowledge | None = None,
    ess: float = 1.0,
    seed: int = 0,
    **options: Unpack[LearningOptions],
) -> PriorSensitivity:
    """Learn as `learn` does, then under a flat prior and under weaker and stronger ones. Constraints always hold.

    Args:
        predict: The target: a variable whose Markov blanket, and predictions for the table's rows, are followed.
        strengths: Multiples of the trust in arc probabilities and reference graphs.
        sizes: Multiples of the virtual sample size: of the prior networks' rows if there are any, or else of `ess`.
    """
    for option, factors in (("strengths", strengths), ("sizes", sizes)):
        if not isinstance(factors, list | tuple | np.ndarray):
            raise OptionError(f"{option} is a list of multiples, such as [0.5, 2], not {factors!r}.")
        for factor in factors:
            check_number(f"Each of {option}", factor, above=True)
    chosen = {"method": method, "score": score, "knowledge": knowledge, "ess": ess, "seed": seed}
    dataset, settings, table = prepare(data, chosen, options)
    target = None if predict is None else find_name(predict, dataset.column_order)
    variations, networks = dict(_variations(settings, strengths, sizes)), {}
    for done, (name, varied) in enumerate(variations.items()):
        report_progress("Varying the prior", done, len(variations))
        networks[name] = learn_network(dataset, varied, table)
    return _compared(networks, dataset, target)


def _variations(
    settings: Settings, strengths: Sequence[float], sizes: Sequence[float]
) -> Iterator[tuple[str, Settings]]:
    knowledge = settings.knowledge or Knowledge()
    yield STATED, settings
    if settings.has_beliefs:
        flat = constraints_of(knowledge)
        yield FLAT, dataclasses.replace(settings, knowledge=flat, ess=settings.ess or float(settings.has_prior_network))
    if any(each.arc_priors or each.reference is not None for each in knowledge.beliefs().values()):
        for factor in strengths:
            # Trust weighs the virtual rows too, which are to stay as they are.
            yield (
                f"strength x{factor:g}",
                dataclasses.replace(settings, knowledge=_scaled(knowledge, factor, 1 / factor)),
            )
    for factor in sizes:
        if settings.has_prior_network:
            yield f"virtual rows x{factor:g}", dataclasses.replace(settings, knowledge=_scaled(knowledge, 1.0, factor))
        else:
            yield f"ess {settings.ess * factor:g}", dataclasses.replace(settings, ess=settings.ess * factor)


def _scaled(knowledge: Knowledge, trust: float, rows: float) -> Knowledge:
    believes = any(each is knowledge for each in knowledge.beliefs().values())
    return knowledge.replace(
        trust=float(knowledge.trust) * trust if believes else 1.0,
        virtual_rows=knowledge.virtual_rows and knowledge.virtual_rows * rows,
        sources={name: _scaled(source, trust, rows) for name, source in knowledge.sources.items()},
    )


def _compared(networks: dict[str, Network], dataset: Dataset, target: str | None) -> PriorSensitivity:
    stated, graphs = networks[STATED].dag, {name: net.dag for name, net in networks.items()}
    summary = pd.DataFrame(
        [
            (
                name,
                len(dag.arcs),
                len(_links(dag) - _links(stated)),
                len(_links(stated) - _links(dag)),
                shd(dag, stated),
            )
            for name, dag in graphs.items()
        ],
        columns=["variation", "links", "added", "removed", "shd"],
    )
    arcs = [(name, *arc, arc in dag.undecided) for name, dag in graphs.items() for arc in dag.arcs]
    blankets: dict[str, set[str]] = {}
    predictions = pd.DataFrame(columns=["variation", "row", "state", "probability"])
    if target is not None:
        blankets = {name: set(markov_blanket(dag, target)) for name, dag in graphs.items()}
        summary["blanket_changes"] = [len(members ^ blankets[STATED]) for members in blankets.values()]
    if target is not None and (states := networks[STATED].states(target)):
        found = np.array([RowEngine(net).predict(dataset, target) for net in networks.values()])
        shifts = np.abs(found - found[0]).max(axis=2)
        summary["mean_shift"] = np.average(shifts, axis=1, weights=dataset.weights)
        summary["largest_shift"] = shifts.max(axis=1)
        summary["flipped"] = np.average(found.argmax(axis=2) != found[0].argmax(axis=1), 1, dataset.weights)
        levels = [pd.Categorical(list(networks)), range(dataset.rows), pd.Categorical(states)]
        index = pd.MultiIndex.from_product(levels, names=["variation", "row", "state"])
        predictions = pd.DataFrame({"probability": found.ravel()}, index).reset_index()
    elif target is not None:
        notify(f'"{target}" is continuous, so its blanket is followed but not its predictions.')
    members = [(name, member) for name, some in blankets.items() for member in sorted(some)]
    return PriorSensitivity(
        networks,
        summary,
        pd.DataFrame(arcs, columns=["variation", "parent", "child", "undecided"]),
        pd.DataFrame(members, columns=["variation", "variable"]),
        predictions,
    )


def _links(dag: DAG) -> set[tuple[str, str]]:
    return {(min(arc), max(arc)) for arc in dag.arcs}
