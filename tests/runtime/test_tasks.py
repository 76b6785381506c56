import threading
import time

import pytest

import arcwise as aw
from arcwise.runtime.progress import report_progress, watching
from arcwise.runtime.tasks import row_blocks, run_tasks, thread_count


@pytest.fixture(autouse=True)
def three_threads(monkeypatch):
    monkeypatch.setenv("ARCWISE_THREADS", "3")


def test_tasks_run_side_by_side_and_results_keep_their_order():
    barrier = threading.Barrier(3, timeout=10)
    assert run_tasks(lambda n: (barrier.wait(), n)[1], range(6)) == list(range(6))
    assert run_tasks(str, []) == []


def test_a_task_runs_its_own_tasks_itself():
    assert run_tasks(lambda n: run_tasks(lambda m: (n * m, thread_count()), [2]), range(4))[3] == [(6, 1)]


def test_an_error_stops_the_other_tasks():
    started = []

    def task(number):
        started.append(number)
        if number == 1:
            raise aw.DataError("bad")
        for _ in range(1_000):
            report_progress("Waiting", 0)
            time.sleep(0.01)

    with pytest.raises(aw.DataError, match="bad"):
        run_tasks(task, range(100))
    assert len(started) <= 3


def test_a_watcher_hears_of_tasks_but_not_of_their_insides(monkeypatch):
    monkeypatch.setenv("ARCWISE_THREADS", "1")
    heard = []
    with watching(lambda *report: heard.append(report)):
        run_tasks(lambda n: report_progress("Inside", n), range(2), "Outside")
    assert heard == [("Outside", 1, 2), ("Outside", 2, 2)]


@pytest.mark.parametrize("setting", ["0", "many", "-1"])
def test_a_bad_thread_count_is_refused(monkeypatch, setting):
    monkeypatch.setenv("ARCWISE_THREADS", setting)
    with pytest.raises(aw.OptionError, match="ARCWISE_THREADS"):
        thread_count()


def test_blocks_cover_the_rows():
    assert row_blocks(5, 2) == [(0, 2), (2, 4), (4, 5)]
