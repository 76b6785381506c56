"""How long work says where it has got to. The library is silent unless a door is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, int, int | None], None]
"""Is told what is being done, how many units are done, and of how many. It may raise to cancel the work."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def report_progress(activity: str, done: int, total: int | None = None) -> None:
    watcher = _watcher.get()
    if watcher is not None:
        watcher(activity, done, total)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Send this thread's progress to `watcher` for the length of the block."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
