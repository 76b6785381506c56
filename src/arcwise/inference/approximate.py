"""Marginals for networks that are too large for exact inference."""

import math
from collections.abc import Sequence

import numpy as np

from arcwise.inference.answers import METHODS, Marginals
from arcwise.inference.discrete import DiscreteEngine
from arcwise.inference.estimate import Estimate
from arcwise.inference.evidence import Evidence
from arcwise.inference.gibbs import CHAINS, run_chains
from arcwise.inference.loopy import pass_beliefs
from arcwise.inference.weighting import weigh
from arcwise.inference.witness import Constraints
from arcwise.runtime.errors import ImpossibleEvidenceError, OptionError, TooLargeError, quoted
from arcwise.runtime.notices import notify
from arcwise.runtime.seeds import stream_key


def estimate_marginals(
    engine: DiscreteEngine, evidence: Evidence, names: Sequence[str] | None, method: str, samples: int, seed: int
) -> Marginals:
    """Run one of the approximate methods, and say so if its own checks fail."""
    found = _estimate(engine, evidence, names, method, samples, seed)
    if found is None:
        raise OptionError(
            f"The evidence {_spell(engine, evidence)} is possible, but so rare that {METHODS[method]} found no case "
            'of it. Draw more samples, or try method="loopy".'
        )
    if found.doubt:
        notify(f"This answer by {METHODS[method]} may be far off. {found.doubt}")
    return Marginals.estimated(
        engine.by_name(found.marginals, names),
        method,
        standard_errors=None if found.errors is None else engine.by_name(found.errors, names),
        effective_samples=found.effective_samples,
        converged=not found.doubt,
    )


def _estimate(
    engine: DiscreteEngine, evidence: Evidence, names: Sequence[str] | None, method: str, samples: int, seed: int
) -> Estimate | None:
    solver, question = engine.pose(evidence, names)
    domains = solver.narrowed(question)
    if domains is None:
        raise engine.impossible(evidence)
    constraints, rng = Constraints(solver, question, domains), np.random.default_rng(stream_key(seed, "starts"))
    witness = constraints.find_states(rng)
    if witness is None:
        _prove_possible(engine, evidence)
    if method == "weighting":
        return weigh(solver, question, samples, seed)
    if method == "loopy":
        return pass_beliefs(solver.factors, question, domains)
    if witness is None:
        return None
    others = [constraints.find_states(rng) for _ in range(CHAINS - 1)]
    starts = [witness, *(witness if other is None else other for other in others)]
    return run_chains(solver, question, constraints, starts, samples, seed)


def _prove_possible(engine: DiscreteEngine, evidence: Evidence) -> None:
    """An approximate method would give numbers even for impossible evidence."""
    try:
        if engine.log_probability(evidence) == -math.inf:
            raise engine.impossible(evidence)
    except TooLargeError:
        raise ImpossibleEvidenceError(
            f"The evidence {_spell(engine, evidence)} may be impossible: a search found no states that agree with "
            "it, and the network is too large to prove either. Check it, or observe less."
        ) from None


def _spell(engine: DiscreteEngine, evidence: Evidence) -> str:
    return quoted(evidence.spell(engine.net, name) for name in evidence.observed)
