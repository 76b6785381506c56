"""Keeps the thread pools of BLAS and OpenMP from fighting with ours.

Their threads spin while they wait, so a small job, or one of several side by side, runs many times slower on them.
"""

import functools
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController

from arcwise.runtime.tasks import thread_count

_THREADED_CELLS = 2**20


class _SerialBlas:
    """BLAS has one setting for the whole process: the first job in sets it, and the last one out restores it."""

    def __init__(self) -> None:
        self._lock, self._jobs, self._limit = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._jobs:
                self._limit.enter_context(_pools("blas").limit(limits=1))
            self._jobs += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._jobs -= 1
            if not self._jobs:
                self._limit.close()


_SERIAL_BLAS = _SerialBlas()


@contextmanager
def native_threads(cells: int) -> Iterator[None]:
    """Run a job on a matrix of this many cells with as many native threads as will help it."""
    threads = thread_count() if cells > _THREADED_CELLS else 1
    with ExitStack() as limits:
        limits.enter_context(_pools("openmp").limit(limits=threads))
        if threads == 1:
            limits.enter_context(_SERIAL_BLAS)
        yield


@functools.cache
def _pools(kind: str) -> Any:
    return ThreadpoolController().select(user_api=kind)
