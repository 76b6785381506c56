"""Reads a model's name and options, as in "svm(kernel=poly,C=10)". Nothing in the text is ever evaluated."""

import math
import re
from contextlib import suppress

from arcwise.runtime.errors import OptionError

_SPEC = re.compile(r"\s*([\w-]+)\s*(?:\((.*)\))?\s*", re.DOTALL)
_WORDS = {"true": True, "false": False, "none": None}
_DEEPEST = 8


def split_specs(text: str) -> list[str]:
    """Split at the commas that are outside brackets.

    >>> split_specs("tan, svm(kernel=poly,C=2)")
    ['tan', 'svm(kernel=poly,C=2)']
    """
    parts, start, depth = [], 0, 0
    for at, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if not 0 <= depth <= _DEEPEST:
            break
        if character == "," and not depth:
            parts.append(text[start:at])
            start = at + 1
    if depth:
        raise OptionError(f'The brackets of "{text}" do not pair up; write a model as in svm(kernel=poly,C=10).')
    return [part.strip() for part in [*parts, text[start:]] if part.strip()]


def parse_spec(spec: str) -> tuple[str, dict[str, str]]:
    """Give a model's name, and the text of each option.

    >>> parse_spec("SVM(kernel=poly, C=10)")
    ('svm', {'kernel': 'poly', 'C': '10'})
    """
    found = _SPEC.fullmatch(spec)
    if found is None or len(split_specs(spec)) != 1:
        raise OptionError(f'"{spec}" is not one model; write a name and any options, as in svm(kernel=poly,C=10).')
    options: dict[str, str] = {}
    for item in split_specs(found[2] or ""):
        name, _, value = (part.strip() for part in item.partition("="))
        if not name or not value:
            raise OptionError(f'An option is NAME=VALUE, not "{item}" as in "{spec}".')
        if name in options:
            raise OptionError(f'"{spec}" gives {name} twice.')
        options[name] = value
    return found[1].lower().replace("_", "-"), options


def option_value(text: str) -> object:
    """Read a number, true, false, none, a list in brackets, or a word.

    >>> option_value("10"), option_value("1e-3"), option_value("[64,32]"), option_value("'poly'")
    (10, 0.001, (64, 32), 'poly')
    """
    if text[0] + text[-1] in ("[]", "()"):
        return tuple(map(option_value, split_specs(text[1:-1])))
    with suppress(ValueError):
        return int(text)
    with suppress(ValueError):
        if not math.isnan(float(text)):
            return float(text)
    return _WORDS.get(text.lower(), text.strip("'\""))
