"""The format of the UAI inference competitions: only counts and tables, with no names.

A function's scope lists the parents and then the child, and the last variable of the scope runs fastest.
"""

import re
from functools import partial

from arcwise.files.networks.annotations import check_discrete, read_remarks, respell, write_remarks
from arcwise.files.networks.assembly import AGRUM_ORDER, Assembly, Family
from arcwise.files.networks.numerals import parse_count, parse_numbers, spell_rows
from arcwise.files.networks.scanner import Scanner
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode
from arcwise.model.variable import check_state_count
from arcwise.runtime.errors import FileError
from arcwise.runtime.notices import notify

_AGRUM_SCOPE = re.compile(r"^\d[\d ]*\d   # \S", re.MULTILINE)


def read(text: str) -> Network:
    scanner = Scanner(text, marks=",", comments=r"#[^\n]*+")
    kind = scanner.take()
    if kind.upper() == "MARKOV":
        raise scanner.error("this is a Markov network (MARKOV), whose links have no direction, not a Bayesian one.")
    if kind.upper() != "BAYES":
        raise scanner.unexpected('"BAYES"', kind)
    assembly = Assembly(scanner.line_of)
    remarks = read_remarks(text, "#")
    labels: dict[int, list[str]] = {}
    for name in map(str, range(_count(scanner))):
        count = _count(scanner)
        check_state_count(name, count)
        if count not in labels:
            labels[count] = list(map(str, range(count)))
        declared = assembly.declare(name, scanner.start)
        declared.states, declared.annotation = labels[count], remarks.get(name, "")
    scopes = [[str(_count(scanner)) for _ in range(_count(scanner))] for _ in range(_count(scanner))]
    # aGrUM signs no file, but names the variable after every scope in just this way.
    if any(len(scope) > 2 for scope in scopes) and len(_AGRUM_SCOPE.findall(text)) == len(scopes):
        raise scanner.error(AGRUM_ORDER)
    for scope in scopes:
        count = _count(scanner)
        if not scope:
            raise scanner.error("this table belongs to no variable.")
        place = scanner.start
        # No file is long enough for a count past its own length, which a pattern could not hold.
        numbers = scanner.match(re.compile(rf"(?:\s++\S++){{{min(count, len(text))}}}+"))
        if not numbers:
            raise scanner.error(f"the file ends before the {count:,} numbers of this table.")
        assembly.define(scope[-1], scope[:-1], place, partial(_node, numbers[0]))
    if token := scanner.take():
        raise scanner.unexpected("the end of the file", token)
    return assembly.network()


def write(net: Network) -> str:
    check_discrete(net, "UAI")
    names = {name: str(number) for number, name in enumerate(net.dag.nodes)}
    states = {name: {state: str(i) for i, state in enumerate(net.states(name))} for name in names}
    nodes = respell(net, names, states)
    lines = ["BAYES", str(len(nodes)), " ".join(str(len(node.states)) for node in nodes), str(len(nodes))]
    lines += [" ".join([str(len(node.parents) + 1), *node.parents, node.name]) for node in nodes]
    for node in nodes:
        lines += ["", str(node.table.size), *spell_rows(node.table)]
    if remarks := write_remarks(nodes, "#"):
        notify(
            "UAI has no names: other tools will see variables and states numbered from 0, in the network's "
            "order. arcwise reads the names back from comments at the end of the file."
        )
    return "\n".join(lines) + "\n" + remarks


def _count(scanner: Scanner) -> int:
    token = scanner.take()
    try:
        return parse_count(token)
    except FileError:
        raise scanner.unexpected("a whole number", token) from None


def _node(numbers: str, family: Family) -> DiscreteNode:
    return family.tabulated(parse_numbers(numbers))
