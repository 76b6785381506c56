"""Blocks of numbers as text, converted in bulk."""

import math
import re

import numpy as np

from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import FileError

UNSIGNED = r"(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?+"
NUMBER = re.compile(rf"[-+]?{UNSIGNED}")


def parse_numbers(text: str) -> Floats:
    """Read finite numbers that are separated by spaces or commas."""
    words = text.replace(",", " ").split()
    try:
        numbers = np.array(words, dtype=np.float64)
        # Python also takes "1_0" and "nan" for numbers.
        if "_" not in text and np.isfinite(numbers).all():
            return numbers
    except ValueError:
        pass
    culprit = next(word for word in words if not NUMBER.fullmatch(word) or math.isinf(float(word)))
    raise FileError(f'expected a number, not "{culprit[:40]}".')


def parse_nested(text: str) -> Floats:
    """Read numbers whose parentheses only help the eye."""
    return parse_numbers(text.replace("(", " ").replace(")", " "))


def parse_count(word: str) -> int:
    """Read a count or an index."""
    if not re.fullmatch(r"[0-9]{1,18}", word):
        raise FileError(f'expected a whole number, not "{word[:40]}".')
    return int(word)


def spell_rows(table: Floats, separator: str = " ") -> list[str]:
    """Spell each row of a table, with as many digits as it takes to read back the same bits."""
    return [separator.join(map(repr, row)) for row in table.reshape(-1, table.shape[-1]).tolist()]
