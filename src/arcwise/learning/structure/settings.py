"""Everything that a user can choose about structure learning."""

from dataclasses import dataclass
from typing import Any

from arcwise.model.dag import DAG
from arcwise.model.knowledge import Knowledge
from arcwise.runtime.errors import OptionError, check_choice, check_number
from arcwise.stats.scorer import SCORES

METHODS = ("auto", "order", "hc", "tabu")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """See `arcwise.learn_structure` for the meaning of each."""

    method: str = "auto"
    score: str = "auto"
    knowledge: Knowledge | None = None
    ess: float = 1.0
    seed: int = 0
    start: DAG | None = None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        check_choice("score", self.score, ("auto", *SCORES))
        check_number("ess", self.ess)
        check_number("seed", self.seed, whole=True)
        if not isinstance(self.knowledge, Knowledge | None):
            raise OptionError(f"knowledge must be a Knowledge, not {type(self.knowledge).__name__}.")

    def record(self) -> dict[str, Any]:
        """Give the choices as values that JSON can hold."""
        record = {"method": self.method, "score": self.score, "ess": float(self.ess), "seed": int(self.seed)}
        return record if self.knowledge is None else record | {"knowledge": self.knowledge.record()}
