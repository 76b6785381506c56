"""The result of a sensitivity analysis, and how it reads."""

import html
from dataclasses import dataclass

import pandas as pd

from arcwise.runtime.errors import check_number

_SHOWN_PARAMETERS = ["variable", "state", "given", "value", "derivative", "low", "high", "swing"]


@dataclass(frozen=True, eq=False, repr=False)
class Sensitivity:
    """Why a target has its posterior. Each table is ranked with the largest effect first.

    For a continuous target, `state` is None and every probability of the target is its mean instead.
    """

    target: str
    state: str | None
    prior: float
    posterior: float
    spread: float
    """How far each parameter was moved, each way."""
    relative: bool
    """Whether `spread` is a share of the parameter's distance from the nearer of 0 and 1."""
    notes: tuple[str, ...]
    """What the tables leave out, and why."""
    _observations: pd.DataFrame
    _information: pd.DataFrame
    _parameters: pd.DataFrame

    @property
    def observations(self) -> pd.DataFrame:
        """For each observation, the posterior `without` it, the `change` that adding it makes, and it `alone`."""
        return self._observations.copy()

    @property
    def information(self) -> pd.DataFrame:
        """Each unobserved variable's mutual information with the target, in `bits` and as a `share` of its entropy."""
        return self._information.copy()

    @property
    def parameters(self) -> pd.DataFrame:
        """For each table entry, the posterior's `derivative` and its `low`, `high` and `swing` over the spread.

        With the entry at t, the posterior is (a t + b) / (c t + d).
        """
        return self._parameters.copy()

    @property
    def headline(self) -> str:
        subject = f"The mean of {self.target}" if self.state is None else f"P({self.target}={self.state})"
        if self._observations.empty:
            return f"{subject} is {self.posterior:.4g}, with no evidence."
        return f"{subject} is {self.posterior:.4g} given the evidence, and {self.prior:.4g} without it."

    def sections(self, top: int = 10) -> dict[str, pd.DataFrame]:
        """Give the head of each table under its title, without mirror images and entries that change nothing."""
        check_number("top", top, least=1, whole=True)
        moving = self._parameters[self._parameters["derivative"] != 0]
        # The two entries in a row of a two-state variable are one parameter.
        moving = moving[~moving[["variable", "given", "swing"]].round({"swing": 12}).duplicated()]
        step = f"{100 * self.spread:g}% of its distance from 0 or 1" if self.relative else f"{self.spread:g}"
        tables = {
            "Which observation moved it most": self._observations,
            "What would tell most next": self._information,
            f"Which parameter matters most, moved each way by {step}": moving[_SHOWN_PARAMETERS],
        }
        return {title: table.head(top).copy() for title, table in tables.items() if len(table)}

    def __repr__(self) -> str:
        tables = [
            f"{title}\n{table.to_string(index=False, float_format='{:.4g}'.format, na_rep='')}"
            for title, table in self.sections().items()
        ]
        return "\n\n".join([self.headline, *tables, *self.notes])

    def _repr_html_(self) -> str:
        tables = [
            f"<h4>{title}</h4>{table.to_html(index=False, float_format='{:.4g}'.format, na_rep='')}"
            for title, table in self.sections().items()
        ]
        headline, *notes = (f"<p>{html.escape(text)}</p>" for text in (self.headline, *self.notes))
        return "".join([headline, *tables, *notes])
