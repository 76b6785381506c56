"""The command as a real process: what it loads and compiles, and how it ends."""

import os
import select
import signal
import subprocess
import sys
import time

import pytest

import arcwise as aw

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and terminals")

COMMAND = [sys.executable, "-m", "arcwise"]
ENDLESS = ["study", "asia", "--rows", "100", "--methods", "hc", "--scores", "bic", "--repeats", "1000000"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    aw.write_table(aw.example("asia", rows=300), "asia.csv")
    aw.write_network(aw.example_network("asia"), "true.json")


@pytest.fixture
def start():
    started = []

    def start(*arguments, stderr=subprocess.PIPE, **environment):
        process = subprocess.Popen(
            [*COMMAND, *arguments],
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            # A shell's background jobs ignore Ctrl-C, and their children would inherit that.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield start
    for process in started:
        with process:
            process.kill()


def ending(process):
    out, err = process.communicate(timeout=120)
    return process.returncode, out, err


def modules(err):
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in err.splitlines()}


@pytest.mark.parametrize("line", [["--help"], ["learn", "--help"], ["study", "--help"]])
def test_help_loads_nothing_heavy(start, line):
    status, _, err = ending(start(*line, PYTHONPROFILEIMPORTTIME=1))
    assert status == 0
    assert modules(err) & {"typer", "numba", "pandas", "sklearn", "matplotlib"} == {"typer"}


@pytest.mark.parametrize("line", [["learn", "asia.csv"], ["query", "true.json", "--given", "smoke=yes"]])
def test_a_second_process_compiles_nothing_and_loads_no_scikit_learn(start, command, line):
    assert command(*line).status == 0
    status, _, err = ending(start(*line, PYTHONPROFILEIMPORTTIME=1))
    assert (status, "Compiling" in err) == (0, False)
    assert modules(err) & {"numba", "sklearn", "matplotlib"} == {"numba"}


def test_a_cache_folder_that_cannot_be_made_only_costs_time(start):
    status, out, err = ending(start("sample", "true.json", "-n", "5", ARCWISE_CACHE_DIR="asia.csv/cache"))
    assert (status, len(out.splitlines()), err.count("Compiling")) == (0, 6, 1)


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_ends_quietly(start, flags):
    process = start("sample", "true.json", "-n", "20000", *flags)
    process.stdout.readline()
    process.stdout.close()
    assert process.stderr.read() == ""
    assert process.wait(60) != 2


def test_ctrl_c_while_compiling_ends_cleanly(start, tmp_path):
    process = start("learn", "asia.csv", "-o", "model.json", ARCWISE_CACHE_DIR=tmp_path / "cache")
    assert "Compiling" in process.stderr.readline()
    time.sleep(0.5)
    process.send_signal(signal.SIGINT)
    status, out, err = ending(process)
    assert (status, out, err.strip()) == (130, "", "Interrupted.")
    assert not os.path.exists("model.json")


def test_ctrl_c_within_a_callback_of_the_compiler_is_not_lost():
    script = (
        "import ctypes, signal; from arcwise.cli import main;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "main.main = lambda _: ctypes.CFUNCTYPE(None)(lambda: signal.raise_signal(signal.SIGINT))();"
        "main.run()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (130, "Interrupted.\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_behind_standard_output_gets_one_message():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "describe", "asia.csv"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)


def test_long_work_shows_progress_and_ctrl_c_ends_it_cleanly(start):
    screen, terminal = os.openpty()
    process = start(*ENDLESS, "-o", "study.csv", stderr=terminal, TERM="xterm")

    def read_until(text):
        shown = b""
        while text not in shown:
            assert select.select([screen], [], [], 60)[0], shown
            shown += os.read(screen, 4096)
        return shown

    read_until(b"of 1,000,000")
    process.send_signal(signal.SIGINT)
    shown = read_until(b"Interrupted.")
    assert (process.wait(10), b"Traceback" in shown, os.path.exists("study.csv")) == (130, False, False)
    assert b"\x1b[?25h" in shown, "the cursor is shown again"
    os.close(screen)
    os.close(terminal)
