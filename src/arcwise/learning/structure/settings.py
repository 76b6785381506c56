"""Everything that a user can choose about structure learning."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from arcwise.model.dag import DAG
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network, as_dag
from arcwise.runtime.errors import OptionError, check_choice, check_number, quoted
from arcwise.stats.scorer import SCORES

LOCAL_SEARCHES = ("auto", "order", "hc", "tabu", "anneal")
SEARCHES = (*LOCAL_SEARCHES, "k2", "ges", "exact", "chow-liu")
METHODS = (*SEARCHES, "pc", "mmhc", "rsmax2")
RESTRICTIONS = ("hiton-pc", "mmpc", "pc", "sparse-candidate")

# The searches that each option applies to. The hybrids count as their maximising search too.
_APPLIES = {
    "start": (*LOCAL_SEARCHES, "ges"),
    "restarts": LOCAL_SEARCHES,
    "time_budget": LOCAL_SEARCHES,
    "tabu_length": ("tabu",),
    "order": ("k2",),
    "alpha": ("pc", "mmhc", "rsmax2"),
    "test": ("pc", "mmhc", "rsmax2"),
    "restrict": ("rsmax2",),
    "maximise": ("rsmax2",),
    "candidates": ("rsmax2",),
    "score": SEARCHES,
    "penalty": SEARCHES,
}


class SearchOptions(TypedDict, total=False):
    """The options of particular learners. One that does not apply to the chosen method is an error."""

    penalty: float
    """Multiplies the complexity penalty of aic or bic."""
    start: DAG | Network | None
    """A graph to refine, in place of the empty one."""
    restarts: int
    """How many times to shake the best graph and search again."""
    time_budget: float | None
    """Seconds after which to give the best graph so far. The order search looks harder while time remains."""
    tabu_length: int
    """How many graphs tabu search remembers, and how many moves without a gain end it."""
    order: Sequence[str] | None
    """For k2: all the variables, causes first. By default, the tiers' order and otherwise hill climbing's."""
    alpha: float
    """The level of independence tests."""
    test: str
    """The independence test: "g2", "chi2" or "fisher-z"."""
    restrict: str
    """For rsmax2: "hiton-pc", "mmpc", "pc" or "sparse-candidate"."""
    maximise: str
    """For rsmax2: the search among the candidates."""
    candidates: int
    """For sparse-candidate: how many candidate parents each variable has at a time."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The arguments of `arcwise.learn_structure`, each checked on its own."""

    method: str = "auto"
    score: str = "auto"
    knowledge: Knowledge | None = None
    ess: float = 1.0
    seed: int = 0
    penalty: float = 1.0
    start: DAG | Network | None = None
    restarts: int = 0
    time_budget: float | None = None
    tabu_length: int = 10
    order: Sequence[str] | None = None
    alpha: float = 0.05
    test: str = "auto"
    restrict: str = "hiton-pc"
    maximise: str = "hc"
    candidates: int = 8
    settle_only: bool = False
    """Not an argument: `start` has been through the wide search already."""

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("score", self.score, ("auto", *SCORES))
        if not isinstance(self.knowledge, Knowledge | None):
            raise OptionError(f"knowledge must be a Knowledge, not {type(self.knowledge).__name__}.")
        for option, value in self.chosen().items():
            if option in ("ess", "penalty", "time_budget", "alpha"):
                check_number(option, value, above=option in ("time_budget", "alpha"))
            elif option in ("seed", "restarts", "tabu_length", "candidates"):
                check_number(option, value, least=option in ("tabu_length", "candidates"), whole=True)
            elif option in ("restrict", "maximise"):
                check_choice(option, value, RESTRICTIONS if option == "restrict" else SEARCHES)
        if self.alpha >= 1 or self.tabu_length > 100_000:
            raise OptionError("alpha must be below 1." if self.alpha >= 1 else "tabu_length can be at most 100,000.")
        if self.method == "pc" and self.has_beliefs:
            raise OptionError(
                "pc tests independence and has no score, so it cannot obey arc_priors, a reference graph, "
                'expected_parents or a prior network. Use method="order" or "mmhc", or constraints alone.'
            )
        if self.has_prior_network and (self.score not in ("auto", "bdeu") or self.penalty != 1):
            raise OptionError(
                'A prior network gives the BDe score, which needs score="auto" or score="bdeu", and no penalty. '
                "To use it for the probability tables alone, give it to fit."
            )
        if self.order is not None:
            object.__setattr__(self, "order", tuple([self.order] if isinstance(self.order, str) else self.order))

    @property
    def search(self) -> str:
        """The method, or the maximising phase of a hybrid."""
        return {"mmhc": "hc", "rsmax2": self.maximise}.get(self.method, self.method)

    @property
    def has_beliefs(self) -> bool:
        """Whether the knowledge goes beyond constraints."""
        return self.knowledge is not None and bool(self.knowledge.expected_parents or self.knowledge.beliefs())

    @property
    def has_prior_network(self) -> bool:
        return self.knowledge is not None and any(each.network for each in self.knowledge.beliefs().values())

    def chosen(self) -> dict[str, Any]:
        """Give the options that are not at their defaults."""
        values = ((name, getattr(self, name), default) for name, default in _DEFAULTS.items())
        return {
            name: value
            for name, value, default in values
            if value is not default and (default is None or value != default)
        }

    def check_together(self) -> None:
        """Refuse an option that the method would ignore."""
        for option in self.chosen():
            methods = _APPLIES.get(option, METHODS)
            if self.method not in methods and self.search not in methods:
                raise OptionError(f'{option} does not apply to method="{self.method}"; it does to {quoted(methods)}.')

    def record(self) -> dict[str, Any]:
        """Give the choices as values that JSON can hold."""
        record = {"method": self.method, "score": self.score, "ess": self.ess, "seed": self.seed} | self.chosen()
        if self.knowledge is not None:
            record["knowledge"] = self.knowledge.record()
            if beliefs := self.knowledge.beliefs():
                record["trust"] = {name: source.trust for name, source in beliefs.items()}
        if self.start is not None:
            record["start"] = [list(arc) for arc in as_dag(self.start).arcs]
        if self.order is not None:
            record["order"] = list(map(str, self.order))
        return record


_DEFAULTS = {field.name: field.default for field in dataclasses.fields(Settings)}
