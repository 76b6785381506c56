"""Bytes from and to the disk: the one place that opens, unzips, decodes and replaces files."""

import gzip
import os
import secrets
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from arcwise.runtime import limits
from arcwise.runtime.errors import FileError, TooLargeError

PathLike = str | os.PathLike[str]

_CHUNK_BYTES = 2**24


def format_suffix(path: PathLike) -> str:
    """Give the suffix that names a file's format, in lower case and without any ".gz" after it."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def read_bytes(path: PathLike) -> bytes:
    """Read a whole file, unzipping it if its name ends in ".gz"."""
    chunks, size = [], 0
    try:
        with gzip.open(path) if _is_zipped(path) else open(path, "rb") as file:
            while chunk := file.read(_CHUNK_BYTES):
                chunks.append(chunk)
                size += len(chunk)
                if max(size, os.fstat(file.fileno()).st_size) > limits.MAX_FILE_BYTES:
                    raise TooLargeError(f"{path} holds more than {limits.MAX_FILE_BYTES:,} bytes, the limit.")
    except (OSError, EOFError, zlib.error) as error:
        raise FileError(f"Cannot read {path}: {_reason(error)}.") from None
    return b"".join(chunks)


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Open a file for writing, zipped if its name ends in ".gz". It is replaced whole or not at all."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{secrets.token_hex(6)}.part")
    if target.exists() and not target.is_file():
        raise FileError(f"Cannot write {path}: it is not a regular file.")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            if _is_zipped(path):
                with gzip.GzipFile("", "wb", 6, file, mtime=0) as zipped:
                    yield cast(IO[bytes], zipped)
            else:
                yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {_reason(error)}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()


def _is_zipped(path: PathLike) -> bool:
    return Path(path).suffix.lower() == ".gz"


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)
