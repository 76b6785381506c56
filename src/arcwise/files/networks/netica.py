"""Netica's DNET-1 text format, read only.

`probs` runs through the parents in order, the first slowest, with the child fastest. Early versions leave
out the last probability of each row. A deterministic node has a `functable` of states instead.
"""

import bisect
import math
import re
from functools import partial

import numpy as np

from arcwise.files.networks.assembly import Assembly, Family, not_bayesian
from arcwise.files.networks.numerals import NUMBER, parse_count, parse_nested
from arcwise.files.networks.scanner import STRING, Scanner, list_items
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.model.variable import check_state_count
from arcwise.runtime.errors import ArcwiseError, FileError, quoted
from arcwise.runtime.notices import notify

_NODE = re.compile(r"\bnode\s++\w++\s*+\{")
_CENTER = re.compile(r"\bcenter\s*+=([^;]*+)")
_INNERMOST_LIST = re.compile(r"\(([^()]*+)\)")


def read(text: str) -> Network:
    scanner = Scanner(text, marks="{}(),;=")
    assembly = Assembly(scanner.line_of)
    scanner.expect("bnet")
    scanner.name()
    scanner.expect("{")
    constants, findings = [], []
    for token in scanner.until("}"):
        if token == "node":
            name, place = scanner.name(), scanner.start
            fields = _read_fields(scanner, name)
            if fields.get("kind") == "CONSTANT":
                constants.append(name)
                continue
            if {"evidence", "value", "likelihood"} & fields.keys():
                findings.append(name)
            try:
                _add_node(assembly, name, place, fields)
            except ArcwiseError as error:
                raise assembly.located(error, place) from None
        elif token != ";":
            skipped = re.sub(STRING, "", scanner.slice_to(";"), flags=re.DOTALL)
            if token != "define" and _NODE.search(skipped):
                raise scanner.error(f'the ";" after "{token}" is missing.')
    scanner.accept(";")
    if token := scanner.take():
        raise scanner.unexpected("the end of the file, after one network", token)
    net = assembly.network()
    if constants:
        notify(f"Left out Netica's constants and captions, which are not variables: {quoted(constants)}.")
    if findings:
        notify(f"Left out the findings saved for {quoted(findings)}. Give them as evidence in a query.")
    return net


def _read_fields(scanner: Scanner, name: str) -> dict[str, str]:
    if scanner.peek() == "(":
        raise scanner.error(f"{name} inherits from a node class. Have Netica save it with all its fields.")
    scanner.expect("{")
    fields: dict[str, str] = {}
    for key in scanner.until("}"):
        if key != ";":
            if key in fields and key in ("states", "parents", "probs", "functable"):
                raise scanner.error(f'"{key}" is given twice.')
            scanner.accept("=")
            fields.setdefault(key, scanner.slice_to(";").strip())
    return fields


def _add_node(assembly: Assembly, name: str, place: int, fields: dict[str, str]) -> None:
    kind = fields.get("kind", "NATURE")
    if kind in ("DECISION", "UTILITY"):
        raise not_bayesian(name, kind.lower())
    if kind != "NATURE":
        raise FileError(f"{name} is of the kind {kind}; a Bayesian network has only NATURE nodes.")
    if any(delay != "0" for delay in list_items(fields.get("delays", ""))):
        raise FileError(f"{name} has time delays, so this is a dynamic network. Have Netica expand it first.")
    declared = assembly.declare(name, place)
    levels = list_items(fields.get("levels", ""))
    declared.states = list_items(fields.get("states") or fields.get("statetitles", ""))
    if fields.get("discrete") == "FALSE":
        if not levels:
            raise FileError(f"{name} is continuous and has no levels. Discretise it in Netica first.")
        declared.set_intervals(levels, name_states=not declared.states)
    elif not declared.states:
        count = parse_count(fields.get("numstates", "0"))
        check_state_count(name, count)
        declared.states = levels or [f"state{number}" for number in range(count)]
    if center := _CENTER.search(fields.get("visual", "")):
        declared.set_position(center[1])
    assembly.define(name, list_items(fields.get("parents", "")), place, partial(_node, fields))


def _node(fields: dict[str, str], family: Family) -> DiscreteNode:
    if "probs" in fields:
        numbers = parse_nested(fields["probs"])
        rows, width = math.prod(family.shape), len(family.variable.states)
        if len(numbers) == rows * (width - 1) and len(_INNERMOST_LIST.findall(fields["probs"])) == rows:
            stated = numbers.reshape(rows, width - 1)
            numbers = np.column_stack([stated, np.maximum(1 - stated.sum(axis=1), 0)]).ravel()
        return family.tabulated(numbers)
    if "functable" in fields:
        levels = list_items(fields.get("levels", ""))
        values = {float(level): i for i, level in enumerate(levels) if NUMBER.fullmatch(level)}
        return family.determined([_state_of(item, family, values) for item in list_items(fields["functable"])])
    name = family.variable.name
    if "equation" in fields:
        raise FileError(f'{name} has an equation but no table. Use "Equation to Table" in Netica first.')
    raise FileError(f"{name} has no distribution.")


def _state_of(item: str, family: Family, values: dict[float, int]) -> str:
    """Give the state that an entry of a functable means: its name, `#position`, or a value."""
    states, cuts = family.variable.states, family.variable.cuts
    position = None
    if item.startswith("#"):
        position = parse_count(item[1:])
    elif NUMBER.fullmatch(item):
        position = values.get(float(item)) if cuts is None else bisect.bisect_left(cuts, float(item))
    return states[position] if position is not None and position < len(states) else item
