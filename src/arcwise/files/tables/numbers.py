"""Numbers as people spell them: either decimal mark, grouped thousands, units and bounds such as >5000."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from arcwise.files.tables.cells import Mask, Reading, Texts, matches
from arcwise.runtime.errors import DataError


def _digits(mark: str, other: str) -> str:
    mark, group = re.escape(mark), f"[{other}'’ \u00a0\u202f\u2009]"
    # The third form is India's, where 1,00,000 is a hundred thousand.
    whole = rf"\d+|[1-9]\d{{0,2}}(?:{group}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    whole = whole if other == "," else whole.rpartition("|")[0]
    return rf"(?:(?:{whole})(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?"


_DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}
_CURRENCY = r"\p{Sc}|R\$|USD|EUR|GBP|CHF"
_PARTS = (
    r"^(?P<bound>[<>]=?|[≤≥])?\pZ*(?P<open>\()?(?P<sign>'?-|[+−–]|')?"
    rf"(?:(?P<currency>{_CURRENCY})\pZ*(?P<inner_sign>-)?)?"
    rf"(?P<digits>{_DIGITS['.']}|{_DIGITS[',']})(?P<last_sign>-)?"
    r"(?P<unit>\pZ*(?:[%‰]|\p{Sc}|°[CF]?)|\pZ[A-Za-zµμ][A-Za-zµμ/]{0,7})?(?P<close>\))?$"
)
_INFINITY = r"(?i)['+-]*inf(?:inity)?"


class Numbers(NamedTuple):
    """Spellings as numbers: NaN where one is no number, which are only bounds, and any unit on them."""

    values: NDArray[np.float64]
    bounded: Mask
    unit: str = ""


def plain_numbers(texts: Texts, reading: Reading) -> NDArray[np.float64] | None:
    """Read texts that are all numbers as a program writes them, or empty; otherwise give None."""
    if reading.gaps or _mark_before_three_digits(reading, ".") != ".":
        return None
    try:
        # A cast that fails costs far more than one that works, so a few cells go ahead.
        pc.cast(texts[:16], pa.float64())
        return np.asarray(pc.cast(texts, pa.float64()))
    except pa.ArrowInvalid:
        return None


def read_numbers(name: str, texts: Texts, reading: Reading) -> Numbers:
    """Read whichever of the trimmed texts are numbers.

    >>> read_numbers("dose", pa.array(["1.234,5", ">5.000", "many"]), Reading()).values.tolist()
    [1234.5, 5000.0, nan]
    """
    bounded = np.zeros(len(texts), bool)
    plain = plain_numbers(texts, reading)
    if plain is not None:
        return Numbers(plain, bounded)
    if (full_width := matches(texts, "[０-９．，－]+")).any():
        texts = pc.if_else(full_width, pc.utf8_normalize(texts, "NFKC"), texts)
    values = np.full(len(texts), np.nan)
    found = matches(texts, _PARTS)
    if not found.any():
        return Numbers(values, bounded)
    parts = pc.extract_regex(texts.filter(found), _PARTS)
    unit, has_unit = _common_unit(parts)
    bracketed = matches(parts.field("open"), ".")
    sound = has_unit & (bracketed == matches(parts.field("close"), "."))
    negative = bracketed
    for field in ("sign", "inner_sign", "last_sign"):
        negative = negative | matches(parts.field(field), "'?[-−–]")
    sizes = _sizes(name, parts.field("digits"), reading, strict=2 * int(sound.sum()) >= len(texts))
    values[found] = np.where(sound, np.where(negative, -sizes, sizes), np.nan)
    bounded[found] = matches(parts.field("bound"), ".+")
    infinite = matches(texts, _INFINITY)
    values[infinite] = np.where(matches(texts.filter(infinite), ".*-.*"), -np.inf, np.inf)
    return Numbers(values, bounded & ~np.isnan(values), unit)


def decimal_mark(texts: Texts) -> str | None:
    """Give the decimal mark that some of the texts prove and none of them contradicts."""
    point, comma = (matches(texts, f" *-?{_DIGITS[mark]} *") for mark in ".,")
    proves_point, proves_comma = (point & ~comma).any(), (comma & ~point).any()
    return None if proves_point == proves_comma else "." if proves_point else ","


def _common_unit(parts: Texts) -> tuple[str, Mask]:
    """Give the one unit on the numbers, and which are comparable. Under two units, those with one are not."""
    currency = parts.field("currency")
    units = pc.binary_join_element_wise(currency, parts.field("unit"), pa.scalar("", currency.type))
    distinct = {unit.strip() for unit in pc.unique(units).to_pylist()} - {""}
    if len(distinct) > 1:
        return "", matches(units, "")
    return "".join(distinct), np.ones(len(units), bool)


def _sizes(name: str, digits: Texts, reading: Reading, *, strict: bool) -> NDArray[np.float64]:
    point, comma = (_with_mark(digits, mark) for mark in ".,")
    if reading.decimal:
        return point if reading.decimal == "." else comma
    doubtful = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    mark = decimal_mark(digits)
    if mark is None and doubtful.any():
        example = min(digits.filter(doubtful).to_pylist())
        mark = _mark_before_three_digits(reading, "," if "," in example else ".")
        if strict and mark is not None and mark not in example:
            reading.tell(
                f'In the column "{name}", read "{example}" as thousands, since other columns have "{mark}" '
                "as their decimal mark. To change that, give decimal=."
            )
        if mark is None and strict:
            raise DataError(
                f'In the column "{name}", the mark in "{example}" may set off decimals or thousands. '
                'Say which mark is the decimal one, with decimal="." or decimal=",".'
            )
    first, second = (comma, point) if mark == "," else (point, comma)
    return np.where(np.isnan(first), second, first)


def _mark_before_three_digits(reading: Reading, seen: str) -> str | None:
    """Give the decimal mark to assume in 1.234 or 1,234 when the column itself does not tell."""
    usual = "." if seen == "." and reading.point_is_usual else None
    return reading.decimal or reading.likely_decimal or usual


def _with_mark(digits: Texts, mark: str) -> NDArray[np.float64]:
    fits = matches(digits, _DIGITS[mark])
    bare = pc.replace_substring_regex(digits.filter(fits), rf"[^\deE+\-{mark}]", "")
    sizes = np.full(len(digits), np.nan)
    sizes[fits] = pc.cast(pc.replace_substring(bare, ",", "."), pa.float64()).to_numpy()
    return sizes
