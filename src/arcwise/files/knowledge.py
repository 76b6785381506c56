"""Knowledge as a TOML file that a person can edit. Its keys are the arguments of `Knowledge`."""

import dataclasses
import json
import re
import tomllib
from pathlib import Path
from typing import Any

from arcwise.files.disk import PathLike, read_bytes, replacing
from arcwise.files.networks.formats import read_network, write_network
from arcwise.model.dag import DAG, Arc
from arcwise.model.knowledge import Knowledge
from arcwise.model.network import Network
from arcwise.runtime.errors import ArcwiseError, FileError, OptionError, unknown_name

VERSION = 1

_KEYS = tuple(field.name for field in dataclasses.fields(Knowledge))
_ARROW, _EDGE = re.compile("->|→"), " -- "


def read_knowledge(path: PathLike) -> Knowledge:
    """Read constraints and beliefs from a TOML file. The paths of networks in it are relative to the file."""
    try:
        content = tomllib.loads(read_bytes(path).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise FileError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise FileError(
            f"Cannot read {path} as TOML: {error}. Names and arcs go in quotes, as in required = ['a -> b']."
        ) from None
    if (version := content.pop("version", VERSION)) != VERSION:
        raise FileError(f"Cannot read {path}: its version is {version!r}, and this release reads version {VERSION}.")
    try:
        return _knowledge(content, Path(path).parent)
    except ArcwiseError as error:
        raise type(error)(f"In {path}: {error}") from None


def write_knowledge(knowledge: Knowledge, path: PathLike) -> None:
    """Write what `read_knowledge` reads. Beside `name.toml`, prior networks go to `name.network-1.json` and so on."""
    if not isinstance(knowledge, Knowledge):
        raise OptionError(f"write_knowledge takes a Knowledge and then a path, not {type(knowledge).__name__}.")
    networks: dict[str, Network] = {}
    lines = [f"version = {VERSION}", *_lines(knowledge, "", Path(path).stem, networks)]
    for name, source in knowledge.sources.items():
        table = f"sources.{_value(name)}"
        lines += ["", f"[{table}]", *_lines(source, f"{table}.", Path(path).stem, networks)]
    with replacing(path) as file:
        file.write("\n".join([*lines, ""]).encode())
        for name, network in networks.items():
            write_network(network, Path(path).with_name(name))


def read_arc(text: object, where: str) -> Arc:
    """Split "parent -> child".

    >>> read_arc("smoke->lung cancer", "required")
    ('smoke', 'lung cancer')
    """
    ends = [end.strip() for end in _ARROW.split(text)] if isinstance(text, str) else []
    if len(ends) != 2 or not all(ends):
        raise OptionError(f"{where} takes 'PARENT->CHILD', in quotes, not \"{text}\".")
    return ends[0], ends[1]


def _knowledge(content: dict[str, Any], folder: Path) -> Knowledge:
    parts: dict[str, Any] = {}
    for key, value in content.items():
        if key in ("required", "forbidden"):
            value = [read_arc(text, key) for text in _expect(value, list, key, '["a -> b"]')]
        elif key == "tiers":
            tiers = [tier if isinstance(tier, list) else [tier] for tier in _expect(value, list, key, '[["a"], ["b"]]')]
            value = [[_expect(name, str, "A name in tiers", '"a"') for name in tier] for tier in tiers]
        elif key == "arc_priors":
            value = _arc_priors(_expect(value, dict, key, '{"a -> b" = 0.9}'))
        elif key == "reference" and isinstance(value, list):
            value = _graph([_expect(text, str, "An arc of reference", '"a -> b"') for text in value])
        elif key in ("reference", "network"):
            value = read_network(folder / _expect(value, str, key, '"expert.bif"'))
        elif key == "sources":
            sources = _expect(value, dict, key, "[sources.expert]").items()
            value = {name: _knowledge(_expect(each, dict, name, f"[sources.{name}]"), folder) for name, each in sources}
        elif key not in _KEYS:
            raise unknown_name(key, _KEYS, "key")
        parts[key] = value
    return Knowledge(**parts)


def _expect(value: object, kind: type, what: str, example: str) -> Any:
    if not isinstance(value, kind):
        raise FileError(f"{what} is written like {example}, not {value!r}.")
    return value


def _arc_priors(table: dict[str, Any]) -> dict[Arc, Any]:
    priors = {}
    for text, probability in table.items():
        if text in _KEYS:
            raise FileError(f"{text} stands below [arc_priors], which takes only arcs. Move it above that line.")
        if (arc := read_arc(text, "arc_priors")) in priors:
            raise FileError(f'arc_priors gives "{text}" twice.')
        priors[arc] = probability
    return priors


def _graph(entries: list[str]) -> DAG:
    """Read arcs, edges of open direction ("a -- b") and names of unconnected nodes."""
    links = {text: text.replace(_EDGE, "->") for text in entries}
    arcs = {text: read_arc(link, "reference") for text, link in links.items() if _ARROW.search(link)}
    nodes = dict.fromkeys(name for text in entries for name in arcs.get(text, [text.strip()]))
    return DAG(nodes, arcs.values(), undecided=[arc for text, arc in arcs.items() if _EDGE in text])


def _lines(knowledge: Knowledge, prefix: str, stem: str, networks: dict[str, Network]) -> list[str]:
    parts = knowledge.record()
    for key in parts.keys() & {"required", "forbidden"}:
        parts[key] = [_spelled(*arc) for arc in parts[key]]
    if (graph := knowledge.reference) is not None:
        alone = [_spelled(name) for name in graph.nodes if not graph.parents(name) and not graph.children(name)]
        parts["reference"] = [_spelled(*arc, undecided=arc in graph.undecided) for arc in graph.arcs] + alone
    if knowledge.network is not None:
        parts["network"] = f"{stem}.network-{len(networks) + 1}.json"
        networks[parts["network"]] = knowledge.network
    lines = [f"{key} = {_value(value)}" for key, value in parts.items() if key not in ("arc_priors", "sources")]
    if knowledge.arc_priors:
        lines += ["", f"[{prefix}arc_priors]"]
    return lines + [f"{_value(_spelled(*arc))} = {_value(given)}" for arc, given in knowledge.arc_priors.items()]


def _spelled(*names: str, undecided: bool = False) -> str:
    for name in names:
        if _ARROW.search(name) or _EDGE in f" {name} " or not name.strip():
            raise FileError(f'A knowledge file cannot hold the name "{name}", which reads as an arc. Rename it.')
    return (_EDGE if undecided else " -> ").join(names)


def _value(value: object) -> str:
    """TOML spells strings, numbers and lists as JSON does, except that it escapes the delete character too."""
    is_long = isinstance(value, list) and len(value) > 4
    return json.dumps(value, ensure_ascii=False, indent=2 if is_long else None).replace("\x7f", r"\u007f")
