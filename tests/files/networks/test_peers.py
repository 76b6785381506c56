"""Other tools read what arcwise writes, with the same numbers."""

import shutil
import subprocess

import numpy as np
import pytest

import arcwise as aw
from tests.files.networks.examples import from_numbers, lopsided

# For each file and node: a line of its parents' positions, and a line of its table with the child fastest.
R_SCRIPT = """
if (!requireNamespace("bnlearn", quietly = TRUE)) quit(status = 77)
for (path in commandArgs(TRUE)) {
  net <- getExportedValue("bnlearn", paste0("read.", tools::file_ext(path)))(path)
  for (node in net) {
    axes <- length(dim(node$prob))
    cat(match(node$parents, names(net)) - 1, "\n")
    cat(format(aperm(node$prob, c(1, rev(seq_len(axes)[-1]))), digits = 17), "\n")
  }
}
"""


@pytest.mark.parametrize("make", [lopsided, from_numbers])
@pytest.mark.parametrize("suffix", [".bif", ".bifxml", ".net"])
def test_pyagrum_reads_the_same_numbers(make, suffix, written):
    gum = pytest.importorskip("pyagrum")
    net = make()
    theirs = gum.loadBN(str(written(net, suffix)))
    names = {name: theirs.variable(number).name() for number, name in enumerate(net.dag.nodes)}
    for node in net.nodes:
        family = [names[variable.name] for variable in (*node.parents, node.variable)]
        table = theirs.cpt(names[node.name]).reorganize(family[::-1]).toarray()
        np.testing.assert_allclose(table, node.probabilities, atol=1e-6)


@pytest.mark.parametrize("make", [lopsided, from_numbers])
def test_pyagrum_opens_xdsl_with_the_same_graph(make, written):
    """It takes a table's parents in the wrong order, GeNIe's own files included, so numbers prove nothing."""
    gum = pytest.importorskip("pyagrum")
    net = make()
    theirs = gum.loadBN(str(written(net, ".xdsl")))
    assert {(net.dag.order[a], net.dag.order[b]) for a, b in theirs.arcs()} == set(net.dag.arcs)


@pytest.mark.parametrize("make", [lopsided, from_numbers])
def test_bnlearn_reads_the_same_numbers(make, written, tmp_path):
    if not shutil.which("Rscript"):
        pytest.skip("Rscript is not on the PATH")
    net = make()
    paths = [written(net, suffix) for suffix in (".bif", ".dsc", ".net")]
    (script := tmp_path / "read.R").write_text(R_SCRIPT)
    run = subprocess.run(["Rscript", script, *paths], capture_output=True, text=True, timeout=120)
    if run.returncode == 77:
        pytest.skip("R has no bnlearn")
    assert run.returncode == 0, run.stderr
    lines = run.stdout.splitlines()
    for node, parents, table in zip(net.nodes * len(paths), lines[::2], lines[1::2], strict=True):
        assert tuple(net.dag.nodes[int(i)] for i in parents.split()) == net.dag.parents(node.name)
        np.testing.assert_allclose(np.array(table.split(), float), node.probabilities.ravel(), atol=1e-12)


@pytest.mark.parametrize("suffix", [".xdsl", ".uai"])
def test_tables_in_pyagrums_own_order_are_refused(tmp_path, suffix):
    gum = pytest.importorskip("pyagrum")
    gum.saveBN(gum.fastBN("a[2]->c[2]<-b[3]"), str(tmp_path / f"net{suffix}"))
    with pytest.raises(aw.FileError, match="comes from pyAgrum"):
        aw.read_network(tmp_path / f"net{suffix}")
