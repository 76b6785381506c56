"""Reading and writing a network in the format that its file's suffix names."""

import importlib
import io
from types import ModuleType

from arcwise.files.disk import PathLike, format_suffix, read_bytes, replacing
from arcwise.model.network import Network
from arcwise.runtime.errors import ArcwiseError, FileError, OptionError, TooLargeError

# A module offers `read(text) -> Network`, `write(net) -> str`, or both.
_BOTH_WAYS = {
    ".json": "native",
    ".bif": "bif",
    ".xml": "xmlbif",
    ".xmlbif": "xmlbif",
    ".bifxml": "xmlbif",
    ".net": "hugin",
    ".xdsl": "xdsl",
    ".dsc": "dsc",
    ".uai": "uai",
}
READERS = {**_BOTH_WAYS, ".dne": "netica", ".dnet": "netica"}
WRITERS = {**_BOTH_WAYS, ".dot": "dot", ".gv": "dot"}

# JSON and XML lay down how their bytes are encoded, and their parsers apply it.
_SELF_DECODING = {"native", "xmlbif", "xdsl"}


def read_network(path: PathLike) -> Network:
    """Read a network. The suffix names the format, and may be followed by ".gz"."""
    name = _format_name(path, READERS, "read")
    content = read_bytes(path)
    try:
        if not content or content.isspace():
            raise FileError("it is empty.")
        network: Network = _load(name).read(content if name in _SELF_DECODING else _text(content))
    except ArcwiseError as error:
        raise _about_file(f"Cannot read {path}", error) from None
    return network


def write_network(net: Network, path: PathLike) -> None:
    """Write a network in the format that the suffix names. Only ".json" holds everything about it."""
    name = _format_name(path, WRITERS, "write")
    if not isinstance(net, Network):
        raise OptionError(f"write_network takes a Network and then a path, not a {type(net).__name__}.")
    try:
        content = _load(name).write(net).encode()
    except UnicodeEncodeError:
        raise FileError(f"Cannot write {path}: one of the network's names is not valid Unicode.") from None
    except ArcwiseError as error:
        raise _about_file(f"Cannot write {path}", error) from None
    with replacing(path) as file:
        file.write(content)


def check_writable_suffix(path: PathLike) -> None:
    """Refuse a file name that `write_network` would refuse, before the work of making the network."""
    _format_name(path, WRITERS, "write")


def _format_name(path: PathLike, formats: dict[str, str], verb: str) -> str:
    try:
        return formats[format_suffix(path)]
    except KeyError:
        raise FileError(
            f"Cannot {verb} {path} as a network: its name must end in one of {', '.join(formats)}."
        ) from None
    except TypeError:
        raise OptionError(f"A network's file is given by its path, not a {type(path).__name__}.") from None


def _load(name: str) -> ModuleType:
    return importlib.import_module(f"{__package__}.{name}")


def _text(content: bytes) -> str:
    # Bytes that are not UTF-8 do no harm in a comment. In a name they are refused where it is declared.
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors="surrogateescape").read()


def _about_file(opening: str, error: ArcwiseError) -> ArcwiseError:
    kind = TooLargeError if isinstance(error, TooLargeError) else FileError
    # A message may quote undecodable bytes, which no terminal could print.
    return kind(f"{opening}: {error}".encode(errors="replace").decode())
