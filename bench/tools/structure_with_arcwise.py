"""arcwise's side of structure learning, through its public calls."""

import gc
from pathlib import Path

import pyarrow
from timing import best_time, peak_megabytes, rows, serve

import arcwise as aw


def learn(**options):
    frame = rows()
    aw.learn_structure(frame.iloc[:200, :5], **options)
    seconds, dag = best_time(lambda: aw.learn_structure(frame, **options))
    return seconds, dag.arcs


def learning_memory():
    """The peak is reset once the frame is loaded, which only Linux allows."""
    frame = rows().copy()
    gc.collect()
    pyarrow.default_memory_pool().release_unused()
    Path("/proc/self/clear_refs").write_text("5")
    before = peak_megabytes()
    seconds, _ = best_time(lambda: aw.learn(frame))
    return seconds, peak_megabytes() - before


serve(globals())
