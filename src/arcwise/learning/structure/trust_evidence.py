"""The evidence for each trust weight (empirical Bayes), around a graph learned without the beliefs.

Given the rest of that graph, each pair of variables is unlinked or linked one way or the other, and the scorer
gives the Bayes factors between these three. Their mean under a prior is the evidence for that prior. The overall
density is fitted as well, so a source earns trust only by telling pairs apart, and never by its level alone.
A prior network's evidence is the graph's BDe score.

Too much trust costs more than too little, so a source is ignored unless the evidence for it is strong, and its
weight is the lowest that wins most of that evidence.
"""

import dataclasses
from collections.abc import Callable, Mapping

import numpy as np

from arcwise.learning.structure.arc_priors import Opinion, opinion_of, pooled
from arcwise.learning.structure.methods import find_structure
from arcwise.learning.structure.objective import make_objective
from arcwise.learning.structure.settings import Settings
from arcwise.model.dataset import Dataset
from arcwise.model.knowledge import OWN, Knowledge
from arcwise.runtime.arrays import Floats

_TRUSTS = (0.0, 0.001, 0.003, 0.01, 0.03, *(step / 10 for step in range(1, 11)))
# In natural logarithms. A source that knows nothing passes this about once in a hundred times.
_LEAST_GAIN = 3.0
_SHARE = 0.99
_DOUBT = 0.001
_LARGEST_FACTOR = 30.0
_BISECTIONS = 18

Evidence = Callable[[Mapping[str, float]], float]


def supported_trusts(dataset: Dataset, settings: Settings, knowledge: Knowledge) -> dict[str, float]:
    """Give the weight of each source whose trust is "auto"."""
    sources = knowledge.beliefs()
    free = [name for name, source in sources.items() if source.trust == "auto"]
    softened = with_trusts(knowledge, dict.fromkeys(free, 0.0))
    if dataset.has_gaps:
        from arcwise.learning.structure.structural_em import filled_rows

        dataset = filled_rows(dataset, settings.seed)
    flat = constraints_of(knowledge)
    plain = Settings(score=settings.score, ess=settings.ess or 1.0, penalty=settings.penalty, knowledge=flat)
    parents = dataset.numbered(find_structure(dataset, dataclasses.replace(plain, seed=settings.seed)))
    parts = [_arc_evidence(dataset, plain, softened, parents)]
    if any(sources[name].network is not None for name in free):
        parts.append(_table_evidence(dataset, plain.ess, softened, parents))
    trusts = {name: float(source.trust) for name, source in softened.beliefs().items()}
    # Sources that repeat each other share their credit, which takes a second round.
    for name in sorted(free) * min(len(free), 2):
        evidence = np.array([sum(part(trusts | {name: trust}) for part in parts) for trust in _TRUSTS])
        gains = evidence - evidence[0]
        is_useful = gains.max() > _LEAST_GAIN
        trusts[name] = _TRUSTS[int(np.argmax(gains >= _SHARE * gains.max()))] if is_useful else 0.0
    return {name: trusts[name] for name in free}


def constraints_of(knowledge: Knowledge) -> Knowledge:
    """Leave out the beliefs."""
    return Knowledge(
        required=knowledge.required,
        forbidden=knowledge.forbidden,
        tiers=knowledge.tiers,
        max_parents=knowledge.max_parents,
    )


def with_trusts(knowledge: Knowledge, trusts: Mapping[str, float]) -> Knowledge:
    """Fix the weights of the named sources. Those that were "auto" stay short of certainty."""

    def changes(name: str, source: Knowledge) -> dict[str, object]:
        if name not in trusts:
            return {}
        doubt = _DOUBT if source.trust == "auto" else 0.0
        priors = {arc: abs(given - doubt) if given in (0, 1) else given for arc, given in source.arc_priors.items()}
        return {"trust": trusts[name], "arc_priors": priors}

    sources = {name: source.replace(**changes(name, source)) for name, source in knowledge.sources.items()}
    return knowledge.replace(sources=sources, **changes(OWN, knowledge))


def local_bayes_factors(
    dataset: Dataset, settings: Settings, parents: list[list[int]], *, posterior: bool = False
) -> tuple[Floats, Floats]:
    """Give each arc's log Bayes factor given the child's other parents, and its log prior odds.

    Both are indexed [child, parent]. An arc that cannot be scored has minus infinity.
    """
    scores = make_objective(dataset, Knowledge().constraints(dataset.names), settings, posterior=posterior)
    entries = scores.entries(parents)
    factors = scores.cache.gains[entries]
    for child, some in enumerate(parents):
        factors[child, some] *= -1
    return factors - scores.cache.arc_terms, scores.cache.arc_terms


def _arc_evidence(dataset: Dataset, plain: Settings, knowledge: Knowledge, parents: list[list[int]]) -> Evidence:
    factors, base = local_bayes_factors(dataset, plain, parents)
    allowed, required, _ = knowledge.constraints(dataset.names)
    is_open = allowed & ~required & ~required.T & (factors > -np.inf)
    one, other = np.nonzero(np.triu(is_open | is_open.T))
    pairs = np.array([one, other]), np.array([other, one])
    sources = knowledge.beliefs()
    opinions = [
        Opinion(*(part[pairs] for part in opinion_of(each, dataset.number_of, base))) for each in sources.values()
    ]
    # A pair's direction is so tied to its neighbours' that the factors can vouch only for the link itself.
    links = np.exp(np.minimum((factors + base)[pairs].max(axis=0), _LARGEST_FACTOR))
    linked = links / (1 + links)
    closed = np.where(is_open[pairs], 0.0, -np.inf)

    def evidence(trusts: Mapping[str, float]) -> float:
        if not len(linked):
            return 0.0
        shifts = pooled(opinions, [trusts[name] for name in sources]) + closed
        return _log_evidence(linked, np.logaddexp(shifts[0], shifts[1]))

    return evidence


def _log_evidence(linked: Floats, odds: Floats) -> float:
    """Give the expected log probability of the links, at the density that suits them best."""
    low, high = -odds.max() - _LARGEST_FACTOR, -odds.min() + _LARGEST_FACTOR
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        too_dense = (1 + np.tanh((odds + middle) / 2)).sum() > 2 * linked.sum()
        low, high = (low, middle) if too_dense else (middle, high)
    return float((linked * (odds + low) - np.logaddexp(0, odds + low)).sum())


def _table_evidence(dataset: Dataset, ess: float, knowledge: Knowledge, parents: list[list[int]]) -> Evidence:
    from arcwise.learning.parameters.prior_counts import graph_evidence

    return graph_evidence(dataset, knowledge, parents, ess)
