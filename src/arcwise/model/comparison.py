"""How one graph differs from another, by their equivalence classes."""

from dataclasses import dataclass

from arcwise.model.dag import DAG, Arc
from arcwise.model.equivalence import EquivalenceClass, equivalence_class
from arcwise.model.network import Network
from arcwise.runtime.errors import ModelError, quoted

Graph = DAG | Network | EquivalenceClass


@dataclass(frozen=True)
class GraphComparison:
    """A graph beside a reference. Links are written `(a, "->", b)`, or `(a, "--", b)` if undirected."""

    same: tuple[tuple[str, str, str], ...]
    misdirected: tuple[tuple[str, str, str], ...]
    """The graph's links that the reference has too, but with another direction or none."""
    extra: tuple[tuple[str, str, str], ...]
    missing: tuple[tuple[str, str, str], ...]

    @property
    def shd(self) -> int:
        return len(self.misdirected) + len(self.extra) + len(self.missing)

    @property
    def precision(self) -> float:
        """The share of the graph's links that the reference has just so."""
        return _share(len(self.same), len(self.misdirected) + len(self.extra))

    @property
    def recall(self) -> float:
        """The share of the reference's links that the graph has just so."""
        return _share(len(self.same), len(self.misdirected) + len(self.missing))

    @property
    def f1(self) -> float:
        return _share(2 * len(self.same), self.shd + len(self.misdirected))

    @property
    def skeleton_f1(self) -> float:
        """F1 with directions ignored."""
        return _share(2 * (len(self.same) + len(self.misdirected)), len(self.extra) + len(self.missing))

    def __str__(self) -> str:
        lines = [f"SHD {self.shd}, precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}"]
        for kind in ("misdirected", "extra", "missing"):
            lines += [f"{kind}: {' '.join(link)}" for link in getattr(self, kind)]
        return "\n".join(lines)


def compare_graphs(dag: Graph, reference: Graph) -> GraphComparison:
    """Compare the equivalence classes of two graphs over the same variables."""
    ours, theirs = (g if isinstance(g, EquivalenceClass) else equivalence_class(g) for g in (dag, reference))
    if odd := sorted(ours.nodes ^ theirs.nodes):
        raise ModelError(f"The graphs must have the same nodes, but only one of them has {quoted(odd)}.")
    found, true = _links(ours), _links(theirs)
    return GraphComparison(
        same=tuple(link for pair, link in found.items() if true.get(pair) == link),
        misdirected=tuple(link for pair, link in found.items() if true.get(pair, link) != link),
        extra=tuple(link for pair, link in found.items() if pair not in true),
        missing=tuple(link for pair, link in true.items() if pair not in found),
    )


def shd(dag: Graph, other: Graph) -> int:
    """Give the structural Hamming distance: the pairs of nodes on which two equivalence classes differ.

    >>> shd(DAG("ab", [("a", "b")]), DAG("ab", [("b", "a")]))
    0
    """
    return compare_graphs(dag, other).shd


def _links(graph: EquivalenceClass) -> dict[Arc, tuple[str, str, str]]:
    marked = [(a, "->", b) for a, b in graph.arcs] + [(a, "--", b) for a, b in graph.edges]
    return {(min(a, b), max(a, b)): (a, mark, b) for a, mark, b in sorted(marked)}


def _share(right: int, wrong: int) -> float:
    return right / (right + wrong) if wrong else 1.0
