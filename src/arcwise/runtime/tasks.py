"""Runs independent pieces of work on threads. Kernels release the GIL, so they run side by side."""

import functools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from arcwise.runtime.errors import OptionError
from arcwise.runtime.progress import report_progress, watching

Item = TypeVar("Item")
Result = TypeVar("Result")

_task = threading.local()


def thread_count() -> int:
    """Give the number of threads to use: ARCWISE_THREADS, or one for each core. Within a task it is 1."""
    if getattr(_task, "running", False):
        return 1
    setting = os.environ.get("ARCWISE_THREADS")
    if not setting:
        return _core_count()
    if not setting.isdecimal() or int(setting) < 1:
        raise OptionError(f'ARCWISE_THREADS must be a whole number of at least 1, not "{setting}".')
    return int(setting)


def run_tasks(task: Callable[[Item], Result], items: Sequence[Item], activity: str = "") -> list[Result]:
    """Give the task's result for each item, in order. The calling thread takes its share of them.

    After an error or Ctrl-C no further task starts, and running ones end at their next progress report.
    """
    results: dict[int, Result] = {}
    numbers = iter(range(len(items)))
    stop = threading.Event()

    def end_if_stopped(*_: object) -> None:
        if stop.is_set():
            raise _StoppedError

    def work(is_caller: bool) -> None:
        outer, _task.running = getattr(_task, "running", False), True
        try:
            for number in numbers:
                end_if_stopped()
                with watching(end_if_stopped):
                    results[number] = task(items[number])
                if is_caller and activity:
                    report_progress(activity, len(results), len(items))
        except _StoppedError:
            pass
        except BaseException:
            stop.set()
            raise
        finally:
            _task.running = outer

    threads = thread_count()
    others = [_pool(os.getpid(), threads).submit(work, False) for _ in range(min(threads, len(items)) - 1)]
    started = others
    try:
        work(True)
        # A share that has not started is queued behind another caller's work, and has nothing left to do.
        started = [other for other in others if not other.cancel()]
        for other in started:
            other.result()
    finally:
        stop.set()
        if not all(other.done() for other in started):
            wait([other for other in started if not other.cancel()])
    return [results[number] for number in range(len(items))]


def row_blocks(rows: int, size: int) -> list[tuple[int, int]]:
    """Split a range of rows into (start, stop) pairs. The split never depends on the thread count."""
    return [(start, min(start + size, rows)) for start in range(0, rows, size)]


class _StoppedError(Exception):
    """Another task of the same batch has failed."""


@functools.cache
def _core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@functools.cache
def _pool(process: int, threads: int) -> ThreadPoolExecutor:
    """The process is part of the key because a forked child does not inherit its parent's threads."""
    return ThreadPoolExecutor(threads - 1, "arcwise")
