"""Turns beliefs about arcs into log prior odds. Arrays are indexed [child, parent].

Sources that give the same arc a probability are pooled by a weighted mean of their log odds (a logarithmic
opinion pool). A sum would turn two doubts into a belief wherever both doubt less than the score's own prior.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from arcwise.model.dag import Arc, spell_arcs
from arcwise.model.knowledge import Knowledge
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Bools, Floats
from arcwise.runtime.errors import ModelError, OptionError


class Opinion(NamedTuple):
    """How far one source, fully trusted, moves each arc's log odds."""

    listed: Bools
    """The arcs to which it gives a probability."""
    shifts: Floats
    """From those probabilities."""
    penalties: Floats
    """From its reference graph."""


def opinion_of(source: Knowledge, number: Mapping[str, int], base: Floats) -> Opinion:
    listed, shifts, penalties = np.zeros(base.shape, np.bool_), np.zeros(base.shape), np.zeros(base.shape)
    for arc, probability in source.arc_priors.items():
        place = place_of(arc, number)
        if listed[place] or place[0] == place[1]:
            raise ModelError(f"arc_priors has {spell_arcs([arc])} with one variable in two spellings; keep one.")
        listed[place] = True
        # Certainties are constraints, which need no odds.
        if 0 < probability < 1:
            shifts[place] = math.log(probability) - math.log1p(-probability) - base[place]
    if source.reference is not None:
        members = [number[find_name(name, number)] for name in source.reference.nodes]
        penalties[np.ix_(members, members)] = -source.reference_penalty
        for arc in (*source.reference.arcs, *((b, a) for a, b in source.reference.undecided)):
            penalties[place_of(arc, number)] = source.reference_penalty
    return Opinion(listed, shifts, penalties)


def pooled(opinions: Sequence[Opinion], trusts: Iterable[float]) -> Floats:
    """Give what one or more sources together add to each arc's log odds."""
    pairs = list(zip(opinions, trusts, strict=True))
    weights = np.array([trust * opinion.listed for opinion, trust in pairs])
    excess = np.maximum(weights.sum(axis=0) / np.maximum(weights.max(axis=0), 1.0), 1.0)
    return sum((trust * (each.shifts / excess + each.penalties) for each, trust in pairs), np.zeros(excess.shape))


def believed_terms(knowledge: Knowledge, number: Mapping[str, int], base: Floats) -> Floats:
    """Give each arc's log prior odds, from the score's own and from beliefs whose trust is settled."""
    sources = knowledge.beliefs().values()
    if not sources:
        return base
    return base + pooled([opinion_of(each, number, base) for each in sources], [float(each.trust) for each in sources])


def sparsity_term(expected_parents: float, variables: int) -> float:
    """Give the log odds of each arc under which a variable has about so many parents.

    With odds of r / variables, a large DAG has r parents for each variable up to r = 1. Beyond that, cycles
    rule out more and more graphs, and it has 1 + (r - 1 / r) / 2.
    """
    room = variables - 1 - 2 * expected_parents
    if room <= 0:
        raise OptionError(
            f"expected_parents must be below {(variables - 1) / 2:g}, the mean of a full graph on {variables} "
            f"variables, not {expected_parents:g}."
        )
    beyond = expected_parents - 1
    return math.log((expected_parents if beyond <= 0 else beyond + math.hypot(beyond, 1)) / room)


def place_of(arc: Arc, number: Mapping[str, int]) -> tuple[int, int]:
    """Give an arc's index, (child, parent)."""
    return number[find_name(arc[1], number)], number[find_name(arc[0], number)]
