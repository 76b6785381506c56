"""What the Python tools' scripts share. They run in a folder that holds the job and its input."""

import json
import resource
import sys
import time
from pathlib import Path

import pandas as pd

SECONDS_FOR_REPEATS = 1.0
MOST_REPEATS = 20


def rows():
    return pd.read_parquet("rows.parquet")


def best_time(call):
    """Give the shortest of as many calls as fit in a second, and the last result."""
    times = []
    while len(times) < MOST_REPEATS and sum(times) < SECONDS_FOR_REPEATS:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def mean_time(call, cases, spell):
    """Give the mean time over all cases but the first, which warms up, with how many ran and the last result.

    Slow tools are stopped from outside, so the figures so far are saved as it goes.
    """
    call(cases[0])
    total, saved = 0.0, 0.0
    for done, case in enumerate(cases[1:], 1):
        start = time.perf_counter()
        result = call(case)
        total += time.perf_counter() - start
        if total > saved + 0.05:
            save(total / done, [done, spell(result)])
            saved = total
    return total / done, [done, spell(result)]


def peak_megabytes():
    status = Path("/proc/self/status")
    if status.exists():  # Linux's getrusage would include the parent's peak.
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 1024)


def save(seconds, found):
    Path("draft.json").write_text(json.dumps({"seconds": seconds, "megabytes": peak_megabytes(), "found": found}))
    Path("draft.json").replace("result.json")


def serve(jobs):
    options = json.loads(Path("job.json").read_text())
    save(*jobs[options.pop("job")](**options))
