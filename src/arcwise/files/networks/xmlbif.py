"""XMLBIF 0.3, and the JavaBayes dialect before it.

In 0.3 a DEFINITION's table has the child fastest and the first GIVEN slowest. The older PROBABILITY has the
child slowest, as in BIF.
"""

from functools import partial
from xml.etree.ElementTree import Element

from arcwise.files.networks import markup
from arcwise.files.networks.annotations import check_discrete, spell
from arcwise.files.networks.assembly import Assembly, Family, not_bayesian
from arcwise.files.networks.markup import add, error_at, line_of, text, texts
from arcwise.files.networks.numerals import parse_numbers, spell_rows
from arcwise.files.networks.rows import child_slowest
from arcwise.model.network import Network
from arcwise.model.nodes import DiscreteNode


def read(content: bytes) -> Network:
    root = markup.parse(content)
    if root.tag != "bif":
        hint = " It looks like GeNIe's XDSL: name it .xdsl." if root.tag == "smile" else ""
        raise error_at(root, f"XMLBIF starts with <BIF>, not <{root.tag}>.{hint}")
    networks = root.findall("network")
    if len(networks) != 1:
        raise error_at(root, f"the file must hold one <NETWORK>, but has {len(networks)}.")
    assembly = Assembly()
    for element in networks[0]:
        if element.tag == "variable":
            _declare(assembly, element)
        elif element.tag in ("definition", "probability"):
            early = element.tag == "probability" and root.get("version") != "0.3"
            build = partial(_node, element, early)
            assembly.define(text(element, "for"), texts(element, "given"), line_of(element), build)
        elif element.tag not in ("name", "property"):
            raise error_at(element, f"<{element.tag}> is not part of XMLBIF.")
    return assembly.network()


def write(net: Network) -> str:
    check_discrete(net, "XMLBIF")
    nodes = spell(net, "XMLBIF", name_allowed=markup.holds, state_allowed=markup.holds)
    root = Element("BIF", VERSION="0.3")
    network = add(root, "NETWORK")
    add(network, "NAME", "unknown")
    for node in nodes:
        variable = add(network, "VARIABLE", TYPE="nature")
        for tag, values in (("NAME", [node.name]), ("OUTCOME", node.states), ("PROPERTY", node.properties)):
            for value in values:
                add(variable, tag, value)
    for node in nodes:
        definition = add(network, "DEFINITION")
        add(definition, "FOR", node.name)
        for parent in node.parents:
            add(definition, "GIVEN", parent)
        add(definition, "TABLE", "".join(f"\n        {row}" for row in spell_rows(node.table)) + "\n      ")
    return markup.serialise(root)


def _declare(assembly: Assembly, element: Element) -> None:
    name = text(element, "name")
    kind = text(element, "type", element.get("type", "nature")).lower()
    if kind in ("decision", "utility"):
        raise error_at(element, not_bayesian(name, kind))
    if kind not in ("nature", "chance", "discrete"):
        raise error_at(element, f'{name} has the type "{kind}"; XMLBIF holds only discrete chance variables.')
    declared = assembly.declare(name, line_of(element))
    declared.states = texts(element, "outcome") + texts(element, "value")
    for remark in texts(element, "property"):
        declared.add_property(remark)


def _node(element: Element, early: bool, family: Family) -> DiscreteNode:
    for child in element:
        if child.tag not in ("for", "given", "table", "property"):
            raise error_at(child, f"{family.variable.name} is given by <{child.tag}>; it needs one whole <TABLE>.")
    numbers = parse_numbers(text(element, "table"))
    return family.tabulated(child_slowest(numbers, family) if early else numbers)
