"""XML in and out, for XMLBIF and XDSL. Elements know their line, and entities are never expanded."""

import re
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.parsers import expat

from arcwise.runtime.errors import FileError

MAX_NESTING = 100
"""Levels of elements."""

# XML wants its declaration first, and early JavaBayes wrote one in capitals, which XML forbids.
_LATE_DECLARATION = re.compile(rb"\A(?:\xef\xbb\xbf)?(\s*+)(?:(<\?xml\s[^>]*+>)|<\?XML\s[^>]*+>)")
_LINE = " line"


def parse(content: bytes) -> Element:
    """Give the root element, with every tag and attribute name in lower case."""
    builder = ElementTree.TreeBuilder()
    parser = expat.ParserCreate()
    depth = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        depth += 1
        if depth > MAX_NESTING:
            raise FileError(f"line {parser.CurrentLineNumber}: elements are nested over {MAX_NESTING} deep.")
        lowered = {key.lower(): value for key, value in attributes.items()}
        builder.start(tag.lower(), {**lowered, _LINE: str(parser.CurrentLineNumber)})

    def end(tag: str) -> None:
        nonlocal depth
        depth -= 1
        builder.end(tag.lower())

    def refuse_entity(name: str, *_: object) -> None:
        raise FileError(f'line {parser.CurrentLineNumber}: the XML entity "{name}" is not allowed in a network.')

    parser.buffer_text = True
    parser.specified_attributes = True
    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse_entity
    try:
        parser.Parse(_LATE_DECLARATION.sub(rb"\2\1", content), True)
    except expat.ExpatError as error:
        raise FileError(f"line {error.lineno}: this is not valid XML ({expat.ErrorString(error.code)}).") from None
    except (LookupError, ValueError) as error:
        raise FileError(f"line 1: its encoding cannot be read ({error}).") from None
    return builder.close()


def line_of(element: Element) -> int:
    return int(element.attrib[_LINE])


def error_at(element: Element, message: object) -> FileError:
    return FileError(f"line {line_of(element)}: {message}")


def texts(element: Element, tag: str) -> list[str]:
    """Give the text of each child with this tag."""
    return ["".join(child.itertext()).strip() for child in element.findall(tag)]


def text(element: Element, tag: str, default: str | None = None) -> str:
    """Give the text of the only child with this tag."""
    found = texts(element, tag) or ([] if default is None else [default])
    if len(found) != 1:
        raise error_at(element, f"<{element.tag}> needs one <{tag}>, but has {len(found)}.")
    return found[0]


def holds(label: str) -> bool:
    """Say whether a label comes back unchanged as the text of an element."""
    return bool(label) and label.isprintable() and label == label.strip()


def add(parent: Element, tag: str, content: str | None = None, /, **attributes: str) -> Element:
    child = ElementTree.SubElement(parent, tag, attributes)
    child.text = content
    return child


def serialise(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
