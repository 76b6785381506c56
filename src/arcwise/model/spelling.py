"""When two values are the same label, and two names the same name."""

import unicodedata
from collections.abc import Collection

import numpy as np

from arcwise.runtime.errors import unknown_name


def label_of(value: object) -> str:
    """Spell a value as a state. A whole number has no decimal point, however it is stored.

    >>> label_of(3), label_of(3.0), label_of(2.5), label_of("3.0")
    ('3', '3', '2.5', '3.0')
    """
    if isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 1e21:
        return str(int(value))
    return str(value)


def spelling_key(label: str) -> str:
    """Give the key that all spellings of one label share.

    Letter case and stray spaces make no difference to a word. They do to a code of one or two
    letters, such as the genotypes AA, Aa and aa, with the exception of "no".

    >>> spelling_key("Yes ") == spelling_key("yes"), spelling_key("AA") == spelling_key("aa")
    (True, False)
    """
    tidy = _tidy(label)
    folded = tidy.casefold()
    return folded if folded == "no" or sum(map(str.isalpha, tidy)) > 2 else tidy


def find_name(name: object, known: Collection[str], noun: str = "variable") -> str:
    """Give the known name that is meant: the same one, or the only one that differs in case or spaces."""
    text = label_of(name)
    if text in known:
        return text
    key = _tidy(text).casefold()
    alike = [other for other in known if _tidy(other).casefold() == key]
    if len(alike) != 1:
        raise unknown_name(name, known, noun)
    return alike[0]


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
