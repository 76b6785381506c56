"""Notices and progress, on standard error."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from arcwise.runtime.notices import logger
from arcwise.runtime.progress import watching

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_SECONDS = 1.0
_TERMINAL_SECONDS = 0.1
_LOG_SECONDS = 5.0


class _Status(logging.Handler):
    """Shows nothing for short work, then a bar on a terminal, or else a line now and then."""

    def __init__(self, reword: Callable[[str], str]) -> None:
        super().__init__()
        self._reword = reword
        self._on_terminal = sys.stderr.isatty()
        self._next = time.monotonic() + (_QUIET_SECONDS if self._on_terminal else _LOG_SECONDS)
        self._bar: Progress | None = None

    def emit(self, record: logging.LogRecord) -> None:
        self.clear()
        print(self._reword(record.getMessage()), file=sys.stderr)

    def watch(self, activity: str, done: int, total: int | None) -> None:
        now = time.monotonic()
        if now < self._next:
            return
        self._next = now + (_TERMINAL_SECONDS if self._on_terminal else _LOG_SECONDS)
        text = f"{activity}: {done:,}" + ("" if total is None else f" of {total:,}")
        if not self._on_terminal:
            print(text, file=sys.stderr)
            return
        if self._bar is None or self._bar.tasks[0].total != total:
            self.clear()
            self._bar = _new_bar(total)
        self._bar.update(self._bar.task_ids[0], description=text, completed=done)

    def clear(self) -> None:
        if self._bar is not None:
            self._bar.stop()
            self._bar = None


def _new_bar(total: int | None) -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("", total=total)
    bar.start()
    return bar


@contextmanager
def showing_status(reword: Callable[[str], str]) -> Iterator[None]:
    status = _Status(reword)
    logger.addHandler(status)
    try:
        with watching(status.watch):
            yield
    finally:
        status.clear()
        logger.removeHandler(status)


def clear_progress() -> None:
    """Take the bar off the screen, before results are printed there."""
    for handler in logger.handlers:
        if isinstance(handler, _Status):
            handler.clear()
