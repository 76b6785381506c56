"""The errors that arcwise raises on purpose, and the wording that they share."""

import difflib
import math
import numbers
from collections.abc import Collection, Iterable
from typing import cast


class ArcwiseError(Exception):
    """The root of every error raised on purpose. Its message names the cause and is fit to show a user."""


class FileError(ArcwiseError):
    """A file cannot be read or written, or is not what its name says."""


class DataError(ArcwiseError):
    """A table's content does not suit the job."""


class ModelError(ArcwiseError):
    """A graph, a network or prior knowledge contradicts itself."""


class OptionError(ArcwiseError):
    """An option has a value that is not allowed, or two options do not go together."""


class UnknownNameError(ArcwiseError):
    """No variable, column or state has this name."""


class ImpossibleEvidenceError(ArcwiseError):
    """The network gives the evidence a probability of zero."""


class TooLargeError(ArcwiseError):
    """The job is past one of the stated limits."""


def quoted(names: Iterable[object], most: int = 12) -> str:
    """List names for a message, cutting a long list short.

    >>> quoted(["a", "b", "c"], most=2)
    '"a", "b" and 1 more'
    """
    listed = list(names)
    shown = ", ".join(f'"{name}"' for name in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most:,} more"


def unknown_name(name: object, known: Collection[str], noun: str = "variable") -> UnknownNameError:
    """Make the error for a name that is not among the known ones, with the nearest as a hint."""
    nearest = difflib.get_close_matches(str(name), known, n=1)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    return UnknownNameError(f'There is no {noun} "{name}"; the {noun}s are {quoted(known)}.{hint}')


def check_choice(option: str, value: object, allowed: Collection[str]) -> None:
    """Refuse a value that is not one of an option's choices."""
    if not isinstance(value, str) or value not in allowed:
        raise OptionError(f'{option} cannot be "{value}"; choose from {quoted(allowed, most=30)}.')


def check_number(option: str, value: object, *, least: float = 0, above: bool = False, whole: bool = False) -> None:
    """Refuse anything but a finite number from `least` up, or with `above`, strictly over it."""
    is_number = isinstance(value, numbers.Integral if whole else numbers.Real) and not isinstance(value, bool)
    size = float(cast(float, value)) if is_number else math.nan
    if not least <= size < math.inf or (above and size == least):
        bound = f"above {least:g}" if above else f"of at least {least:g}"
        raise OptionError(f"{option} must be a {'whole ' * whole}number {bound}, not {value!r}.")
