"""A variable: its name, its states, and how a value that a person gives maps to one of them."""

import bisect
import itertools
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

from arcwise.model.spelling import label_of, spelling_key
from arcwise.runtime.errors import ModelError, TooLargeError, UnknownNameError, quoted
from arcwise.runtime.limits import MAX_STATES

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Variable:
    """A discrete variable, or a continuous one if it has no states.

    With `cuts`, state i stands for the numbers above cut i-1 up to and including cut i; the first and
    last intervals are unbounded. With `dated`, those numbers are seconds since 1970 (UTC).
    """

    name: str
    states: tuple[str, ...] = ()
    cuts: tuple[float, ...] | None = None
    dated: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise ModelError(f"A variable's name must be text that is not empty, not {self.name!r}.")
        object.__setattr__(self, "states", tuple(map(label_of, self.states)))
        check_state_count(self.name, len(self.states))
        if len(set(self.states)) < len(self.states):
            twice = [state for state, times in Counter(self.states).items() if times > 1]
            raise ModelError(f"{self.name} lists the state {quoted(twice)} more than once.")
        if self.cuts is not None:
            cuts = tuple(map(float, self.cuts))
            object.__setattr__(self, "cuts", cuts)
            if not all(a < b for a, b in itertools.pairwise((-math.inf, *cuts, math.inf))):
                raise ModelError(f"The cut points of {self.name} must be finite and rising, not {cuts}.")
            if len(cuts) + 1 != len(self.states):
                raise ModelError(f"{self.name} has {len(self.states)} states but {len(cuts)} cut points.")

    @classmethod
    def from_cuts(cls, name: str, cuts: Iterable[float], *, dated: bool = False) -> "Variable":
        """Make the variable whose states are the intervals between cut points.

        >>> Variable.from_cuts("age", [40, 62.5]).states
        ('<=40', '(40, 62.5]', '>62.5')
        """
        points = tuple(map(float, cuts))
        edges = [_date_label(point) if dated else label_of(point) for point in points]
        inner = [f"({low}, {high}]" for low, high in itertools.pairwise(edges)]
        states = (f"<={edges[0]}", *inner, f">{edges[-1]}") if edges else ("any",)
        return cls(name, states, points, dated)

    @property
    def continuous(self) -> bool:
        return not self.states

    def find(self, value: object) -> int | None:
        """Give the position of the state that a value means, or None. A number is never a position."""
        label = label_of(value)
        exact = self._positions.get(label)
        if exact is not None:
            return exact
        number = self.number(value)
        if self.cuts is not None and number is not None:
            return bisect.bisect_left(self.cuts, number)
        alike = self._spellings.get(spelling_key(label) if number is None else number, [])
        return alike[0] if len(alike) == 1 else None

    def index(self, value: object) -> int:
        """Like `find`, but a value that means no state is an error."""
        position = self.find(value)
        if position is None:
            example = "a date such as 2024-01-31" if self.dated else "a number"
            also = "" if self.cuts is None else f" It also takes {example}."
            raise UnknownNameError(f'{self.name} has no state "{value}"; its states are {quoted(self.states)}.{also}')
        return position

    def number(self, value: object) -> float | None:
        """Place a value on this variable's scale, or give None if it is no number (or no date)."""
        return seconds_of(value) if self.dated else _number_of(label_of(value))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {state: position for position, state in enumerate(self.states)}

    @cached_property
    def _spellings(self) -> dict[str | float, list[int]]:
        spellings: dict[str | float, list[int]] = {}
        for position, state in enumerate(self.states):
            number = _number_of(state)
            spellings.setdefault(spelling_key(state) if number is None else number, []).append(position)
        return spellings


def check_state_count(name: str, count: int) -> None:
    """Refuse a variable with more states than the limit."""
    if count > MAX_STATES:
        raise TooLargeError(
            f"{name} has {count:,} states; the limit is {MAX_STATES:,}. Merge rare labels, or give the "
            'column the kind "identifier" to leave it out.'
        )


def seconds_of(value: object) -> float | None:
    """Give a date, or its ISO spelling, in seconds since 1970. A time without a zone counts as UTC."""
    try:
        moment = datetime.fromisoformat(str(value).strip())
    except ValueError:
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH).total_seconds()


def _number_of(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return None if math.isnan(number) or "_" in text else number


def _date_label(seconds: float) -> str:
    moment = (_EPOCH + timedelta(seconds=seconds)).replace(tzinfo=None)
    return moment.isoformat().removesuffix("T00:00:00")
