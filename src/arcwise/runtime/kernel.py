"""The one way in which arcwise compiles a function.

Kernels release the GIL and cannot allocate. Python hands them their scratch space, which spares them
reference counting, halves their compile time, and keeps every large allocation where a limit can guard it.
"""

import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event
from numba.extending import register_jitable

from arcwise.runtime.notices import notify

Function = TypeVar("Function", bound=Callable[..., Any])

COMPILING = "Compiling fast routines for this machine. This pause happens on their first use only."

_PACKAGE = Path(__file__).parents[1]
_IMPORT = re.compile(rb"^from arcwise\.([\w.]+) import (\([^)]*\)|.*)", re.MULTILINE)
# No fastmath: log-probabilities use minus infinity, and sums must not depend on the vector width.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

as_int = cast(Callable[[Any], int], np.int64)
"""Within a kernel `int` keeps a narrow type narrow, and each width would compile its callees again."""


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. That happens on first use, and the result is kept on disk."""
    folder = _cache_folder(function.__module__.removeprefix("arcwise."))
    # Numba reads this setting when it wraps a function, so other packages' kernels are not affected.
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder or ""
    try:
        return cast(Function, numba.njit(cache=folder is not None, **_OPTIONS)(function))
    finally:
        numba.config.CACHE_DIR = theirs


def subkernel(function: Function) -> Function:
    """Compile a function that only kernels may call. It is stored as a part of each of them."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS)(function))


@functools.cache
def _cache_folder(module: str) -> str | None:
    """Name a writable folder after a module's source and all that it imports, or give None.

    Numba's own cache would not notice a change to a callee in another file.
    """
    sources = _sources(module)
    digest = hashlib.sha256(f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    for name in sorted(sources):
        digest.update(sources[name])
    root = os.environ.get("ARCWISE_CACHE_DIR") or platformdirs.user_cache_dir("arcwise")
    folder = Path(root, digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return None
    return str(folder)


@functools.cache
def _sources(module: str) -> dict[str, bytes]:
    text = _PACKAGE.joinpath(*module.split(".")).with_suffix(".py").read_bytes()
    sources = {module: text}
    for origin, names in _IMPORT.findall(text):
        is_folder = _PACKAGE.joinpath(*origin.decode().split(".")).is_dir()
        members = re.findall(rb"(?:^|[(,])\s*(\w+)", names)
        for imported in [b"%s.%s" % (origin, member) for member in members] if is_folder else [origin]:
            sources |= _sources(imported.decode())
    return sources


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Explains the pause, once in a process."""

    told = False

    def on_start(self, compilation: Any) -> None:
        if not self.told and compilation.data["dispatcher"].py_func.__module__.startswith("arcwise."):
            self.told = True
            notify(COMPILING)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
