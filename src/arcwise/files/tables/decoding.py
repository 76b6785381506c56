"""A text file's content as UTF-8, whatever it was saved in."""

import codecs

from arcwise.files.disk import PathLike, read_bytes
from arcwise.runtime.errors import FileError, OptionError
from arcwise.runtime.notices import notify

# Left to choose among all encodings, charset-normalizer misreads most short Western files.
_CANDIDATES = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1253", "cp1254", "latin_1"]


def read_utf8(path: PathLike, encoding: str | None) -> bytes:
    """Read a text file as UTF-8 without a byte-order mark. An encoding that is guessed is named."""
    content = read_bytes(path)
    if encoding is not None:
        content = _recoded(path, content, encoding)
    elif not _is_utf8(content):
        from charset_normalizer import from_bytes

        guess = from_bytes(content, cp_isolation=_CANDIDATES, threshold=1.0).best()
        if guess is None or "\0" in str(guess):
            raise FileError(f"{path} is not text in a known encoding. If it is text, name one with encoding=.")
        if not guess.bom:
            notify(f"{path} is not UTF-8; read it as {guess.encoding}. If letters look wrong, give encoding=.")
        content = str(guess).encode()
    # Fixed-width exports pad their cells with zero bytes.
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\0", b"")


def _is_utf8(content: bytes) -> bool:
    try:
        # UTF-16 without a mark can be valid UTF-8, but has a zero byte within its first two letters.
        return b"\0" not in content[:4] and (content.isascii() or bool(content.decode()))
    except UnicodeDecodeError:
        return False


def _recoded(path: PathLike, content: bytes, encoding: str) -> bytes:
    try:
        return content.decode(encoding).encode()
    except (LookupError, TypeError):
        raise OptionError(f'There is no encoding "{encoding}"; try "utf-8", "utf-16" or "cp1252".') from None
    except UnicodeError as error:
        raise FileError(f"{path} is not in the encoding {encoding}: {error}.") from None
