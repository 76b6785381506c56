"""The probability block that BIF and DSC share: a row of numbers for each combination of parent states.

    probability ( wet | rain, sprinkler ) {
      (yes, no) 0.9, 0.1;
      default 0.5, 0.5;
    }

BIF names the states in a row's key. DSC gives their positions, and puts a colon after the key.
"""

import itertools
import math
import re
from collections.abc import Sequence

import numpy as np

from arcwise.files.networks.assembly import Assembly, Declaration, Family
from arcwise.files.networks.numerals import parse_numbers, spell_rows
from arcwise.files.networks.scanner import STRING, Scanner, unquote
from arcwise.model.handwritten import spell_condition
from arcwise.model.nodes import DiscreteNode
from arcwise.model.noisy import noisy_max_node
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import FileError, quoted

Key = tuple[int, ...]

# Old exports leave out the semicolon, so the next property or the end of the block ends one too.
_PROPERTY = re.compile(rf'((?:{STRING}|[^";{{}}\n]++|\{{[^{{}}]*+\}}|\n\s*+(?!property|type|table|default|\())*+);?')
_TYPE = re.compile(r"[\s:=]*+discrete\s*+\[\s*+([0-9]{1,18})\s*+\][\s=]*+\{")
_PLAIN_STATES = re.compile(r'([^"{}();|]*+)\}')
_KEYWORDS = {"(", "table", "default", "property", "function"}


class RowReader:
    """Reads the probability blocks of one file."""

    def __init__(self, scanner: Scanner, assembly: Assembly, *, by_position: bool) -> None:
        self.saw_functions = False
        self._assembly = assembly
        self._scanner = scanner
        self._by_position = by_position
        self._orders: dict[tuple[tuple[str, ...], ...], dict[str, int]] = {}

    def add_block(self) -> None:
        """Take a block from just after its keyword. Its body is read once all states are declared."""
        scanner = self._scanner
        place = scanner.start
        child, parents = scanner.family()
        scanner.expect("{")
        body = scanner.slice_to("}")
        start = scanner.start
        self.saw_functions |= "property function" in body
        self._assembly.define(child, parents, place, lambda family: self._node(family, body, start))

    def _node(self, family: Family, body: str, start: int) -> DiscreteNode:
        states = [declared.states or () for declared in family.spelled[:-1]]
        labels = tuple(tuple(map(str, range(len(own))) if self._by_position else own) for own in states)
        table = self._in_bulk(body, labels, len(family.variable.states))
        if table is not None:
            return family.tabulated(table)
        self._scanner.position = start
        return self._by_statement(family, labels)

    def _in_bulk(self, body: str, labels: tuple[tuple[str, ...], ...], width: int) -> Floats | None:
        """Read a block that is just one plain row for each combination, or give None."""
        pieces = body.replace(") :" if self._by_position else ")", ";").split(";")
        count = math.prod(map(len, labels))
        if not labels or len(pieces) != 2 * count + 1 or pieces.pop().strip():
            return None
        if labels not in self._orders:
            keys = map("({}".format, map(", ".join, itertools.product(*labels)))
            self._orders[labels] = dict(zip(keys, itertools.count()))
        try:
            places = list(map(self._orders[labels].__getitem__, map(str.strip, pieces[::2])))
            # Large networks repeat a few rows many times, and converting digits is most of the work.
            distinct: dict[str, int] = {}
            kinds = [distinct.setdefault(row, len(distinct)) for row in pieces[1::2]]
            if not all(map(str.strip, distinct)):
                return None
            delimiter = "," if "," in pieces[1] else None
            rows = np.loadtxt(list(distinct), delimiter=delimiter, comments=None, ndmin=2)
        except (KeyError, ValueError):
            return None
        chosen = np.full(count, -1)
        chosen[places] = kinds
        return rows[chosen] if rows.shape == (len(distinct), width) and chosen.min() >= 0 else None

    def _by_statement(self, family: Family, labels: Sequence[Sequence[str]]) -> DiscreteNode:
        scanner, name, width = self._scanner, family.variable.name, len(family.variable.states)
        positions = [{label: position for position, label in enumerate(own)} for own in labels]
        rows: dict[Key, Floats] = {}
        whole: dict[str, Floats] = {}
        function = ""
        for token in scanner.until("}"):
            if token == "(":
                key = self._key(family, positions)
                if key in rows:
                    raise scanner.error(f"{_spell_row(family, key)} is given twice.")
                rows[key] = self._numbers(width, _spell_row(family, key))
            elif token in ("property", "function"):
                words = re.findall(r"\w+", take_property(scanner))
                if token == "function" or words[:1] == ["function"]:
                    function = "".join(words[-1:]).lower()
            else:
                if token not in _KEYWORDS:
                    token, scanner.position = "table", scanner.start
                if token in whole:
                    raise scanner.error(f"{name} has a second {token}.")
                count = width * (math.prod(family.shape) if token == "table" else 1)
                whole[token] = self._numbers(count, f"the {token} of {name}")
        if "table" in whole:
            if rows:
                raise FileError(f"{name} has both a whole table and single rows.")
            return family.tabulated(child_slowest(whole["table"], family))
        # With one parent a noisy-MAX lists every row, and the leak still adds to each cause.
        if function and (len(rows) < math.prod(family.shape) or len(labels) == 1):
            return _noisy_max(family, rows, function)
        return _from_rows(family, rows, whole.get("default"))

    def _key(self, family: Family, positions: list[dict[str, int]]) -> Key:
        scanner = self._scanner
        given = scanner.names(")")
        if len(given) != len(positions):
            name = family.variable.name
            raise scanner.error(f"{name} has {len(positions)} parents, but this row names {len(given)} states.")
        for parent, known, label in zip(family.parents, positions, given, strict=True):
            if label not in known:
                raise scanner.error(f'{parent.name} has no state "{label}"; its states are {quoted(known)}.')
        return tuple(known[label] for known, label in zip(positions, given, strict=True))

    def _numbers(self, count: int, what: str) -> Floats:
        scanner = self._scanner
        if self._by_position and not scanner.accept(":"):
            scanner.accept("=")
        text = scanner.slice_to(";")
        try:
            numbers = parse_numbers(text)
        except FileError as error:
            raise scanner.error(str(error)) from None
        if len(numbers) != count:
            raise scanner.error(f"{what} needs {count:,} numbers, but has {len(numbers):,}.")
        return numbers


def read_states(scanner: Scanner, declared: Declaration) -> None:
    """Take `discrete [ 2 ] { yes, no }`, from just after the keyword `type`."""
    if declared.states or not (kind := scanner.match(_TYPE)):
        raise scanner.error(f'{declared.name} needs one type, like "discrete [ 2 ] {{ yes, no }}".')
    plain = scanner.match(_PLAIN_STATES)
    declared.states = plain[1].replace(",", " ").split() if plain else scanner.names("}")
    if len(declared.states) != int(kind[1]):
        raise scanner.error(f"{declared.name} announces {kind[1]} states, but lists {len(declared.states)}.")


def take_property(scanner: Scanner) -> str:
    """Take the free text of a property, from just after its keyword."""
    match = scanner.match(_PROPERTY)
    assert match
    text = match[1].strip()
    return unquote(text) if re.fullmatch(STRING, text) else text


def child_slowest(numbers: Floats, family: Family) -> Floats:
    """Reorder a table as JavaBayes lists it: the child slowest, then the parents with the last fastest."""
    width = len(family.variable.states)
    return numbers.reshape(width, -1).T.ravel() if len(numbers) % width == 0 else numbers


def _from_rows(family: Family, rows: dict[Key, Floats], default: Floats | None) -> DiscreteNode:
    """Make a node from single rows, with the default wherever one is missing."""
    if default is None and len(rows) < math.prod(family.shape):
        key = next(key for key in itertools.product(*map(range, family.shape)) if key not in rows)
        raise FileError(f"{_spell_row(family, key)} is missing.")
    table = np.empty((*family.shape, len(family.variable.states)))
    if default is not None:
        table[...] = default
    for key, row in rows.items():
        table[key] = row
    return family.tabulated(table)


def write_block(name: str, parents: Sequence[str], keys: Sequence[Sequence[str]], table: Floats, *, colon: bool) -> str:
    """Write a probability block, given the words that stand for each parent's states."""
    rows = spell_rows(table, ", ")
    if not parents:
        return f"probability ( {name} ) {{\n  {'' if colon else 'table '}{rows[0]};\n}}\n"
    heads = map(", ".join, itertools.product(*keys))
    after = " :" if colon else ""
    lines = "".join(f"  ({head}){after} {row};\n" for head, row in zip(heads, rows, strict=True))
    return f"probability ( {name} | {', '.join(parents)} ) {{\n{lines}}}\n"


def _noisy_max(family: Family, rows: dict[Key, Floats], function: str) -> DiscreteNode:
    """Expand Microsoft's `function max`: a leak row, and a row for each cause acting alone."""
    name = family.variable.name
    if function != "max":
        raise FileError(f'{name} combines its parents by the function "{function}"; only "max" is known.')
    none = (0,) * len(family.shape)
    alone = [[(*none[:i], state, *none[i + 1 :]) for state in range(1, n)] for i, n in enumerate(family.shape)]
    needed = {none}.union(*alone)
    if odd := needed.symmetric_difference(rows):
        fault = "is missing" if min(odd) in needed else "has more than one cause, which a noisy-MAX cannot"
        raise FileError(f"{_spell_row(family, min(odd))} {fault}.")
    no_effect = np.eye(1, len(family.variable.states))[0]
    effects = [[no_effect, *(rows[key] for key in keys)] for keys in alone]
    return noisy_max_node(family.variable, family.parents, effects, rows[none])


def _spell_row(family: Family, key: Key) -> str:
    return f"the row for {family.variable.name}{spell_condition(family.parents, key)}"
