"""From a table to the probability of each arc."""

import dataclasses
import functools
import json
from typing import Any, Unpack

import numpy as np

from arcwise import __version__
from arcwise.files.disk import PathLike
from arcwise.files.ensembles import read_ensemble, write_ensemble
from arcwise.learning.structure.directions import KnownDirections
from arcwise.learning.structure.settings import METHODS as LEARNERS
from arcwise.learning.structure.settings import SearchOptions, Settings
from arcwise.learning.structure.trust import settle_trust
from arcwise.model.dataset import Dataset
from arcwise.model.ensemble import Ensemble, Tallies
from arcwise.model.graph_sample import GraphSample
from arcwise.model.knowledge import Constraints, Knowledge
from arcwise.runtime.errors import OptionError, TooLargeError, check_choice, check_number, unknown_name
from arcwise.runtime.notices import notify
from arcwise.stats.encoding import TableOptions
from arcwise.workflows.confidence_result import Confidence
from arcwise.workflows.fit import encode_with_priors
from arcwise.workflows.learn import LearningOptions, table_record

METHODS = ("auto", "bootstrap", "mcmc", "exact")
MAX_REPLICATES, MAX_CHAINS = 100_000, 64

_GRAPHS = 4_000
_REPLICATES, _REPLICATES_WITH_GAPS = 200, 100
_MAX_PARENTS = 6
_EXACT_UP_TO = 14


def confidence(
    data: Any,
    *,
    method: str = "auto",
    score: str = "auto",
    knowledge: Knowledge | None = None,
    ess: float = 1.0,
    seed: int = 0,
    chains: int | None = None,
    replicates: int | None = None,
    learner: str | None = None,
    **options: Unpack[LearningOptions],
) -> Confidence:
    """Say how probable each arc, blanket and graph is, and average answers over the graphs.

    Args:
        method: exact, mcmc or bootstrap; auto takes the first of them that suits the table and the options.
        score: For exact and mcmc, auto is BDeu with a sparse prior. A named score has a uniform prior over graphs.
        chains: For mcmc; by default 4.
        replicates: For the bootstrap; by default 200, or 100 with gaps.
        learner: For the bootstrap, any method of `learn_structure`; by default hc.
        options: `TableOptions`, the learner's `SearchOptions`, and a `time_budget` in seconds for the whole run.

    >>> import arcwise as aw
    >>> result = aw.confidence(aw.example("asia"))
    >>> result.method, round(float(result.markov_blanket("dysp")["bronc"]), 2)
    ('exact', 1.0)
    """
    check_choice("method", method, METHODS)
    for name in options.keys() - LearningOptions.__annotations__.keys():
        known = [*confidence.__kwdefaults__, *LearningOptions.__annotations__]  # type: ignore[misc]
        raise OptionError(str(unknown_name(name, known, "option")))
    table: Any = {name: value for name, value in options.items() if name in TableOptions.__annotations__}
    search: Any = {name: value for name, value in options.items() if name in SearchOptions.__annotations__}
    method = _implied_method(method, {"chains": chains, "replicates": replicates, "learner": learner, **search})
    if learner is not None:
        check_choice("learner", learner, LEARNERS)
    settings = Settings(method=learner or "hc", score=score, knowledge=knowledge, ess=ess, seed=seed, **search)
    _check_together(settings)
    if score == "bge":
        table.setdefault("continuous", "gaussian")
    dataset = encode_with_priors(data, settings, table)
    # The result counts families later, by when the user may have changed their table.
    dataset = dataset.replace(numbers={number: values.copy() for number, values in dataset.numbers.items()})
    settings = settle_trust(dataset, settings)
    constraints = (settings.knowledge or Knowledge()).constraints(dataset.names)
    method, constraints, sample = _find_graphs(method, dataset, constraints, settings, chains or 4, replicates)
    provenance = _provenance(method, dataset, constraints, settings)
    if record := table_record(table):
        provenance["table"] = record
    return Confidence(_ensemble(dataset, constraints, settings, sample, provenance))


def write_confidence(result: Confidence, path: PathLike) -> None:
    """Save a result as ".json" or ".json.gz". The file holds graphs and each family's counts, and no rows."""
    if not isinstance(result, Confidence):
        raise OptionError(f"write_confidence takes a Confidence and then a path, not a {type(result).__name__}.")
    write_ensemble(result.ensemble, path)


def read_confidence(path: PathLike) -> Confidence:
    """Reopen a saved result, which answers everything as it did before."""
    return Confidence(read_ensemble(path))


def _implied_method(method: str, options: dict[str, Any]) -> str:
    """An option of one method chooses that method, and is an error with another."""
    for name, value in options.items():
        if value is None or (name == "time_budget" and method != "exact"):
            continue
        if name in ("chains", "replicates"):
            check_number(name, value, least=2 if name == "chains" else 1, whole=True)
            if value > (most := MAX_CHAINS if name == "chains" else MAX_REPLICATES):
                raise TooLargeError(f"{name} can be at most {most:,}, not {value:,}.")
        owner = "mcmc" if name in ("chains", "time_budget") else "bootstrap"
        if method not in ("auto", owner):
            raise OptionError(f'{name} does not apply to method="{method}"; it does to method="{owner}".')
        method = owner
    return method


def _check_together(settings: Settings) -> None:
    try:
        dataclasses.replace(settings, time_budget=None).check_together()
    except OptionError as error:
        raise OptionError(str(error).replace("method=", "learner=")) from None


def _find_graphs(
    method: str, dataset: Dataset, constraints: Constraints, settings: Settings, chains: int, replicates: int | None
) -> tuple[str, Constraints, GraphSample]:
    """Give the method that was used, the constraints that it obeyed, and its graphs."""
    if method == "auto" and not _has_posterior(dataset, settings):
        method = "bootstrap"
    if method == "bootstrap":
        from arcwise.learning.confidence.bootstrap import bootstrap

        count = replicates or (_REPLICATES_WITH_GAPS if dataset.has_gaps else _REPLICATES)
        return method, constraints, bootstrap(dataset, constraints, settings, count)
    if settings.knowledge is None or settings.knowledge.max_parents is None:
        most = max(_MAX_PARENTS, int(constraints.required.sum(axis=1).max()))
        constraints = constraints._replace(max_parents=min(constraints.max_parents, most))
    if method == "exact" or (method == "auto" and len(dataset.names) <= _EXACT_UP_TO and not dataset.has_gaps):
        from arcwise.learning.confidence.exact import exact_posterior

        try:
            unhurried = dataclasses.replace(settings, time_budget=None)
            return "exact", constraints, exact_posterior(dataset, constraints, unhurried, _GRAPHS)
        except TooLargeError:
            if method == "exact":
                raise
    from arcwise.learning.confidence.mcmc import sample_posterior

    return "mcmc", constraints, sample_posterior(dataset, constraints, settings, _GRAPHS, chains)


def _has_posterior(dataset: Dataset, settings: Settings) -> bool:
    """Whether the score stands for a marginal likelihood, and chains can run on this table."""
    from arcwise.learning.confidence.gap_draws import can_draw_gaps
    from arcwise.learning.confidence.mcmc import MAX_VARIABLES

    if settings.score in ("loglik", "aic") or len(dataset.names) > MAX_VARIABLES:
        return False
    return not dataset.has_gaps or can_draw_gaps(dataset, settings)


def _provenance(method: str, dataset: Dataset, constraints: Constraints, settings: Settings) -> dict[str, Any]:
    record = settings.record() | {"method": method, "arcwise": __version__, "rows": dataset.rows}
    record |= {"left_out": dict(dataset.left_out), "table_ess": None if settings.score == "k2" else settings.ess}
    if gaps := int(np.count_nonzero(dataset.codes < 0)):
        way = "structural EM in each replicate" if method == "bootstrap" else "drawing them along with the graph"
        notify(
            f"The table has {gaps:,} empty cells. Every row is used, by {way}; this takes them to be missing at random."
        )
    if method == "bootstrap":
        record["learner"] = settings.method
    else:
        record |= {"max_parents": constraints.max_parents, "prior": _prior_in_words(dataset, constraints, settings)}
    return dict(json.loads(json.dumps(record, default=lambda number: number.item())))


def _prior_in_words(dataset: Dataset, constraints: Constraints, settings: Settings) -> str:
    score, graphs = settings.score, "a uniform prior over graphs"
    if score == "auto":
        kinds = {"BDeu": dataset.sizes.any(), "BGe on standardised columns": dataset.numbers}
        score = f"{' and '.join(name for name, used in kinds.items() if used)} (ess {settings.ess:g})"
        graphs = f"prior odds of 2/{max(len(dataset.names) - 1, 2)} for each arc"
    given = "" if settings.knowledge is None else ", except where the knowledge says otherwise"
    return f"{score}, with {graphs} and a limit of {constraints.max_parents} on parents{given}"


def _ensemble(
    dataset: Dataset, constraints: Constraints, settings: Settings, sample: GraphSample, provenance: dict[str, Any]
) -> Ensemble:
    assert sample.arcs is not None
    sample.arcs.flags.writeable = sample.graphs.flags.writeable = False
    names, linked = dataset.names, sample.arcs + sample.arcs.T > 0
    known, settled = KnownDirections(dataset, constraints, settings.order), np.zeros_like(linked)
    for child, parent in np.argwhere(linked).tolist():
        settled[child, parent] = bool(known.order) or known.is_settled((names[parent], names[child]))
    usable = constraints.allowed & linked & ~((dataset.sizes > 0)[:, None] & (dataset.sizes == 0))
    count = functools.partial(_count_families, dataset, sample, provenance["table_ess"], settings)
    limits = constraints._replace(allowed=usable)
    return Ensemble(dataset.variables, dataset.column_order, sample, limits, settled, provenance, count)


def _count_families(dataset: Dataset, sample: GraphSample, ess: float | None, settings: Settings) -> Tallies:
    from arcwise.learning.confidence.members import count_families

    return count_families(dataset, sample, ess, settings)
