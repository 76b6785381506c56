"""The score study of docs/study.md, as one command beside the same loop in bnlearn."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd

import arcwise as aw
from bench.networks import network
from bench.peers import measure
from bench.suites.process import COMMAND
from bench.tables import duration, heading, row

NETWORKS = ("asia", "insurance")
SIZES = "100,500,1000"
METHODS = "hc,tabu,mmhc,rsmax2"
SCORES = "k2,bdeu,bdeu(ess=10),aic,bic"


def study(seed, repeats=100, peer_repeats=10):
    """The score study as a whole command, against bnlearn's loop."""
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{name}.bif") for name in NETWORKS]
        for file in files:
            aw.write_network(network(file.stem), file)
        line = [COMMAND, "study", *files, f"--rows={SIZES}", f"--methods={METHODS}", f"--scores={SCORES}"]
        subprocess.run([*line, "--repeats=1"], check=True, capture_output=True)
        start = time.perf_counter()
        done = subprocess.run(
            [*line, f"--repeats={repeats}", f"--seed={seed}", "--json"], check=True, capture_output=True
        )
        seconds = time.perf_counter() - start
    ours = pd.DataFrame(json.loads(done.stdout))
    options = {"sizes": SIZES, "methods": METHODS, "repeats": peer_repeats, "seed": seed}
    peer = {name: measure("bnlearn", "study.loop", net=network(name), limit=600, **options) for name in NETWORKS}
    ours["peer"] = [
        peer[cell.network]["found"][f"{cell.rows} {cell.method} {cell.score}"] for cell in ours.itertuples()
    ]
    theirs = sum(each["seconds"] for each in peer.values()) * repeats / peer_repeats
    heading(f"The score study: {len(ours) * repeats:,} searches", "arcwise, whole command", "bnlearn", "Lead")
    row(duration(seconds), duration(theirs), f"{theirs / seconds:.1f}x")
    print(f"\nbnlearn's time is scaled up from {peer_repeats} repeats of {repeats}, and covers no measure but the SHD.")
    heading("The study's mean SHD over sizes and scores", "Network", "Method", "arcwise", "bnlearn")
    for (name, method), cells in ours.groupby(["network", "method"], sort=False):
        row(name, method, f"{cells['shd_mean'].mean():.1f}", f"{cells['peer'].mean():.1f}")
