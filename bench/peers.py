"""Installs the peers in a folder of their own, and runs one tool on one job in a fresh process."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

import arcwise as aw
from arcwise.runtime.notices import logger

HERE = Path(__file__).resolve().parent
FOLDER = Path(os.environ.get("ARCWISE_PEERS", HERE / ".peers"))
PYTHON, RSCRIPT = FOLDER / "python/bin/python", FOLDER / "r/bin/Rscript"


def install():
    if not (FOLDER / "python/installed").exists():
        subprocess.run([sys.executable, "-m", "venv", FOLDER / "python"], check=True)
        packages = ["pyagrum>=3.3", "pybnesian>=0.5", "pandas", "pyarrow"]
        subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", *packages], check=True)
        (FOLDER / "python/installed").touch()
    if not RSCRIPT.exists():
        manager = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
        if manager is None:
            raise SystemExit("bnlearn is installed from conda-forge, which needs micromamba, mamba or conda.")
        subprocess.run([manager, "create", "-qy", "-p", FOLDER / "r", "-c", "conda-forge", "r-bnlearn"], check=True)


def weka_jar():
    """Installing a Debian package takes root, so that is left to the user."""
    jar = Path(os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar"))
    if not jar.is_file() or shutil.which("javac") is None:
        raise SystemExit("Weka 3.6 and a JDK are needed: `apt-get install weka default-jdk-headless`, or set WEKA_JAR.")
    return jar.resolve()


def measure(tool, job, *, rows=None, net=None, limit=120, **options):
    """Give a tool's best `seconds` at a job, its process's peak `megabytes`, and whatever the job `found`.

    The job "topic.name" is the function `name` in `tools/topic_with_TOOL`.
    Loading and a warm-up are not timed. A tool that fails has no `seconds`; one that runs out of time has
    the limit, and is marked `unfinished`.
    """
    topic, job = job.split(".")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.json").write_text(json.dumps({"job": job, **options}))
        if rows is not None and tool == "bnlearn":
            _write_for_r(rows, folder)
        elif rows is not None:
            rows.to_parquet(folder / "rows.parquet")
        if net is not None:
            logger.disabled = True
            aw.write_network(net, folder / ("net.json" if tool == "arcwise" else "net.bif"))
            logger.disabled = False
        if tool == "bnlearn":
            command = [
                RSCRIPT,
                HERE / f"tools/{topic}_with_bnlearn.R",
                job,
                *(f"{key}={value}" for key, value in options.items()),
            ]
        else:
            command = [sys.executable if tool == "arcwise" else PYTHON, HERE / f"tools/{topic}_with_{tool}.py"]
        return _run(command, folder, limit)


def _run(command, folder, limit):
    environment = os.environ | {"BENCH_TOOLS": str(HERE / "tools")}
    try:
        done = subprocess.run(
            command, cwd=folder, env=environment, timeout=limit, capture_output=True, text=True, check=False
        )
    except subprocess.TimeoutExpired:
        if (folder / "result.json").exists():
            return json.loads((folder / "result.json").read_text())
        return {"seconds": float(limit), "unfinished": True}
    if done.returncode:
        cause = done.stderr.strip().splitlines()[-3:] or [signal.strsignal(abs(done.returncode))]
        print(f"{command[1].stem} failed:", *cause, file=sys.stderr)
        return {}
    return json.loads((folder / "result.json").read_text())


def _write_for_r(rows, folder):
    """R gets each column's codes or numbers as raw doubles, and its labels, so that no text is parsed."""
    with open(folder / "rows.bin", "wb") as cells, open(folder / "columns.tsv", "w") as columns:
        for name, values in rows.items():
            is_label = isinstance(values.dtype, pd.CategoricalDtype)
            (values.cat.codes + 1 if is_label else values).to_numpy(float).tofile(cells)
            print(name, *(values.cat.categories if is_label else ()), sep="\t", file=columns)
