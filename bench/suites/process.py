"""What a whole process costs: start-up, first-run compiling and memory."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import arcwise as aw
from bench.networks import fresh_rows
from bench.peers import measure
from bench.tables import duration, heading, row

COMMAND = Path(sys.executable).with_name("arcwise")


def startup(seed):
    """`arcwise learn` on a small table, the first time and afterwards."""
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"ARCWISE_CACHE_DIR": f"{folder}/cache", "PYTHONDONTWRITEBYTECODE": ""}

        def seconds(*command):
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
            return time.perf_counter() - start

        aw.write_table(aw.example("asia", rows=1000, seed=seed), f"{folder}/asia.csv")
        commands = {
            'python -c "import numba, pandas"': [sys.executable, "-c", "import numba, pandas"],
            "arcwise learn": [COMMAND, "learn", "asia.csv", "-o", "asia.json"],
            "arcwise query": [COMMAND, "query", "asia.json", "--given", "smoke=yes"],
            "arcwise --help": [COMMAND, "--help"],
        }
        first = [seconds(*command) for command in commands.values()]
        rounds = [[seconds(*command) for command in commands.values()] for _ in range(9)]
    later = [statistics.median(times) for times in zip(*rounds, strict=True)]
    heading(
        "Whole processes, on 1,000 rows of asia",
        "Command",
        "First run",
        "Median of 9 more",
        "Against the imports",
    )
    for label, once, median in zip(commands, first, later, strict=True):
        row(f"`{label}`", duration(once), duration(median), f"{median / later[0]:.2f}x")


def memory(seed):
    """`learn` on a million rows by 100 columns."""
    heading("`learn` on a million rows by 100 columns", "Columns", "Time", "Peak memory beyond the frame")
    for label, name in [("labels", "random100"), ("numbers", "gaussian100")]:
        result = measure("arcwise", "structure.learning_memory", rows=fresh_rows(name, 1_000_000, seed), limit=900)
        row(label, duration(result["seconds"]), f"{result['found']:,.0f} MB")
