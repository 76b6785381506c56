"""What is known about a network before any data is seen."""

import dataclasses
import numbers
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from arcwise.model.dag import DAG, Arc, as_arc, spell_arcs
from arcwise.model.network import Network, as_dag
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Bools
from arcwise.runtime.errors import ModelError, OptionError, check_number, quoted
from arcwise.runtime.limits import MAX_PARENTS

Trust = float | Literal["auto"]

OWN = "prior"
"""The name of the beliefs that a Knowledge states itself, outside its `sources`."""


class Constraints(NamedTuple):
    """Knowledge in terms of numbered variables. The arrays are indexed [child, parent]."""

    allowed: Bools
    required: Bools
    max_parents: int


@dataclass(frozen=True, init=False, repr=False)
class Knowledge:
    """Constraints that every learner obeys, and beliefs that the data can overrule.

    Args:
        required: Pairs (parent, child) that must be arcs.
        forbidden: Pairs that must not be.
        tiers: Groups of variables from earliest to latest: no arc may run from a later tier to an earlier one.
            A variable in no tier is free.
        arc_priors: The probability of each listed (parent, child); other pairs keep the score's own prior.
            Under a fixed trust above 0, a probability of 0 forbids the arc and one of 1 requires it.
        trust: Scales the log odds of `arc_priors` about the score's own prior, `reference_penalty` and
            `virtual_rows`. With "auto", the data set it between 0 and 1.
        reference: A graph. Each arc that it has and the result lacks, or the reverse, costs `reference_penalty`.
        expected_parents: About how many parents a variable has. It replaces the score's own prior.
        network: A prior network, worth `virtual_rows` rows, for the BDe score and the probability tables.
        sources: Further Knowledge by name, each with its own trust. Their constraints join these.

    >>> Knowledge(tiers=[["age", "sex"], ["smoke"]], forbidden=[("age", "sex")]).tiers
    (('age', 'sex'), ('smoke',))
    """

    required: tuple[Arc, ...]
    forbidden: tuple[Arc, ...]
    tiers: tuple[tuple[str, ...], ...]
    max_parents: int | None
    arc_priors: Mapping[Arc, float] = field(hash=False)
    trust: Trust
    reference: DAG | None
    reference_penalty: float
    expected_parents: float | None
    network: Network | None
    virtual_rows: float | None
    sources: Mapping[str, "Knowledge"] = field(hash=False)

    def __init__(
        self,
        *,
        required: Iterable[Sequence[str]] | None = None,
        forbidden: Iterable[Sequence[str]] | None = None,
        tiers: Iterable[Iterable[str]] | None = None,
        max_parents: int | None = None,
        arc_priors: Mapping[Arc, float] | None = None,
        trust: Trust = 1.0,
        reference: DAG | Network | None = None,
        reference_penalty: float = 2.0,
        expected_parents: float | None = None,
        network: Network | None = None,
        virtual_rows: float | None = None,
        sources: Mapping[str, "Knowledge"] | None = None,
    ) -> None:
        _check_numbers(max_parents, trust, reference_penalty, expected_parents)
        _check_network(network, virtual_rows)
        named = _checked_sources(sources)
        others = named.values()
        groups = tuple((tier,) if isinstance(tier, str) else tuple(tier) for tier in tiers or ())
        limits = [int(most) for most in (max_parents, *(each.max_parents for each in others)) if most is not None]
        expected = expected_parents and float(expected_parents)
        vars(self).update(
            required=_distinct_arcs(required, *(each.required for each in others)),
            forbidden=_distinct_arcs(forbidden, *(each.forbidden for each in others)),
            tiers=_agreed("tiers", groups, *(each.tiers for each in others)),
            max_parents=min(limits, default=None),
            arc_priors=_checked_priors(arc_priors),
            trust=trust if trust == "auto" else float(trust),
            reference=None if reference is None else as_dag(reference),
            reference_penalty=float(reference_penalty),
            expected_parents=_agreed("expected_parents", expected, *(each.expected_parents for each in others)),
            network=network,
            virtual_rows=virtual_rows and float(virtual_rows),
            sources=named,
        )
        if self.trust != 1 and named and OWN not in self.beliefs():
            raise OptionError("trust does not reach into sources; give each source its own.")
        self._check_consistent()

    def replace(self, **changes: Any) -> "Knowledge":
        """Give a copy with some parts changed."""
        return dataclasses.replace(self, **changes)

    def beliefs(self) -> dict[str, "Knowledge"]:
        """Give, by name, whatever has a trust weight: this object's own beliefs as "prior", and its sources'."""
        return {
            name: each
            for name, each in {OWN: self, **self.sources}.items()
            if each.arc_priors or each.reference is not None or each.network is not None
        }

    def constraints(self, names: Sequence[str]) -> Constraints:
        """Translate to numbers, where `names` are the table's variables in their numbered order."""
        count = len(names)
        allowed, required = ~np.eye(count, dtype=np.bool_), np.zeros((count, count), np.bool_)
        if self.required or self.forbidden or self.tiers or self.arc_priors or self.sources:
            number = {name: position for position, name in enumerate(names)}
            spelled = self._spelled_as(number)
            for parent, child in spelled.required:
                required[number[child], number[parent]] = True
            for parent, child in spelled.forbidden:
                allowed[number[child], number[parent]] = False
            earlier: list[int] = []
            for tier in spelled.tiers:
                members = [number[name] for name in tier]
                allowed[np.ix_(earlier, members)] = False
                earlier += members
        limit = min(count - 1, MAX_PARENTS, count if self.max_parents is None else self.max_parents)
        return Constraints(allowed, required, limit)

    def record(self) -> dict[str, Any]:
        """Give the parts that are set, as values that JSON can hold. A network is known by its arcs."""
        record: dict[str, Any] = {
            part: [list(item) for item in getattr(self, part)] for part in ("required", "forbidden", "tiers")
        }
        record["arc_priors"] = [[*arc, probability] for arc, probability in self.arc_priors.items()]
        record["sources"] = {name: each.record() for name, each in self.sources.items()}
        record = {part: items for part, items in record.items() if items}
        for part in ("max_parents", "expected_parents"):
            if getattr(self, part) is not None:
                record[part] = getattr(self, part)
        for part, weight in (("reference", "reference_penalty"), ("network", "virtual_rows")):
            if getattr(self, part) is not None:
                record |= {part: [list(arc) for arc in as_dag(getattr(self, part)).arcs], weight: getattr(self, weight)}
        return record | ({"trust": self.trust} if OWN in self.beliefs() else {})

    def __repr__(self) -> str:
        parts = {part: getattr(self, part) for part in self.record()}
        if len(self.arc_priors) > 8:
            parts["arc_priors"] = f"<{len(self.arc_priors):,} arcs>"
        return f"Knowledge({', '.join(f'{part}={value}' for part, value in parts.items())})"

    def _with_certain(self, stated: tuple[Arc, ...], probability: float) -> list[Arc]:
        """Add to some constraints the arcs of probability 0 or 1, which no fixed trust above 0 softens."""
        firm = [each for each in self.beliefs().values() if each.trust not in (0, "auto")]
        return [*stated, *(arc for each in firm for arc, given in each.arc_priors.items() if given == probability)]

    def _spelled_as(self, known: dict[str, int]) -> "Knowledge":
        """Respell every name as the table does. Building anew finds contradictions that spelling hid."""
        return Knowledge(
            required=[[find_name(name, known) for name in arc] for arc in self._with_certain(self.required, 1)],
            forbidden=[[find_name(name, known) for name in arc] for arc in self._with_certain(self.forbidden, 0)],
            tiers=[[find_name(name, known) for name in tier] for tier in self.tiers],
            max_parents=self.max_parents,
        )

    def _check_consistent(self) -> None:
        level: dict[str, int] = {}
        for position, tier in enumerate(self.tiers):
            for name in tier:
                if level.setdefault(name, position) != position:
                    raise ModelError(f'"{name}" is in more than one tier.')
        required = self._with_certain(self.required, 1)
        if both := sorted(set(required) & set(self._with_certain(self.forbidden, 0))):
            raise ModelError(f"{spell_arcs(both)} cannot be both required and forbidden.")
        backwards = [(a, b) for a, b in required if a in level and b in level and level[a] > level[b]]
        if backwards:
            raise ModelError(f"The required {spell_arcs(backwards)} runs from a later tier to an earlier one.")
        try:
            graph = DAG({name for arc in required for name in arc}, required)
        except ModelError as cycle:
            raise ModelError(f"The required arcs cannot all hold. {cycle}") from None
        for child in graph.order:
            arcs = [(parent, child) for parent in graph.parents(child)]
            if self.max_parents is not None and len(arcs) > self.max_parents:
                raise ModelError(f"{spell_arcs(arcs)} are required, but max_parents is {self.max_parents}.")


def _distinct_arcs(*lists: Iterable[Sequence[str]] | None) -> tuple[Arc, ...]:
    return tuple(dict.fromkeys(as_arc(arc) for arcs in lists for arc in arcs or ()))


def _agreed(part: str, own: Any, *others: Any) -> Any:
    stated = {value for value in (own, *others) if value}
    if len(stated) > 1:
        raise ModelError(f"The sources give different {part}: {quoted(sorted(stated))}. State them once.")
    return stated.pop() if stated else own


def _check_numbers(max_parents: object, trust: object, reference_penalty: object, expected_parents: object) -> None:
    if max_parents is not None:
        check_number("max_parents", max_parents, whole=True)
    if not (isinstance(trust, str) and trust == "auto"):
        check_number('trust, unless it is "auto",', trust)
    check_number("reference_penalty", reference_penalty)
    if expected_parents is not None:
        check_number("expected_parents", expected_parents, above=True)


def _check_network(network: object, virtual_rows: object) -> None:
    if network is None and virtual_rows is None:
        return
    if not isinstance(network, Network):
        raise OptionError(f"network must be the Network that virtual_rows weighs, not {type(network).__name__}.")
    if not network.discrete:
        raise OptionError("A prior network must be discrete. Give its graph as the reference instead.")
    check_number("virtual_rows, the number of rows that the prior network is worth,", virtual_rows, above=True)


def _checked_priors(arc_priors: Any) -> dict[Arc, float]:
    if arc_priors is None:
        return {}
    if not hasattr(arc_priors, "items"):
        raise OptionError(f"arc_priors maps pairs (parent, child) to probabilities, not {type(arc_priors).__name__}.")
    priors = {}
    for pair, given in arc_priors.items():
        arc = as_arc(pair)
        if not isinstance(given, numbers.Real) or not 0 <= float(given) <= 1:
            raise OptionError(f"The probability of {spell_arcs([arc])} must be a number from 0 to 1, not {given!r}.")
        if arc[0] == arc[1]:
            raise ModelError(f"{spell_arcs([arc])} links a variable to itself, so it can have no probability.")
        priors[arc] = float(given)
    return priors


def _checked_sources(sources: object) -> dict[str, Knowledge]:
    if sources is None:
        return {}
    if not isinstance(sources, Mapping):
        raise OptionError(f"sources maps names to Knowledge, not {type(sources).__name__}.")
    for name, source in sources.items():
        if not isinstance(name, str) or name in ("", OWN):
            raise OptionError(f'A source needs a name, which is any text but "{OWN}"; it cannot be {name!r}.')
        if not isinstance(source, Knowledge) or source.sources:
            raise OptionError(f'The source "{name}" must be a Knowledge without sources of its own.')
    return dict(sources)
