"""What `confidence` gives: the probability of each structural claim, and answers averaged over graphs."""

import copy
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from arcwise.model.consensus import consensus_graph, estimated_threshold
from arcwise.model.dag import DAG
from arcwise.model.ensemble import Ensemble
from arcwise.model.graph_features import GraphFeatures
from arcwise.model.network import Network
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Floats
from arcwise.runtime.errors import OptionError, check_number

if TYPE_CHECKING:
    from arcwise.inference.averaging import Average, AveragedMarginals
    from arcwise.inference.evidence import Given

_SHOWN = 15


class Confidence:
    """An immutable account of how probable each graph is. Every table comes most probable first."""

    def __init__(self, ensemble: Ensemble) -> None:
        self._ensemble = ensemble

    @property
    def ensemble(self) -> Ensemble:
        """The graphs themselves, over numbered variables."""
        return self._ensemble

    @property
    def method(self) -> str:
        """Which of "bootstrap", "mcmc" and "exact" was used."""
        return str(self._ensemble.provenance["method"])

    @property
    def variables(self) -> tuple[str, ...]:
        return self._ensemble.column_order

    @property
    def provenance(self) -> dict[str, Any]:
        """How the result was made, with the prior in words under "prior"."""
        return copy.deepcopy(dict(self._ensemble.provenance))

    @property
    def diagnostics(self) -> dict[str, Any]:
        """For mcmc, whether the chains agreed; for the bootstrap, the replicates. Each has its `standard_error`."""
        return copy.deepcopy(dict(self._ensemble.sample.diagnostics))

    @property
    def threshold(self) -> float:
        """The adjacency above which `consensus` keeps a link."""
        return estimated_threshold(self._ensemble.adjacencies)

    @property
    def arcs(self) -> pd.DataFrame:
        """Each arc's `probability`, that of a link either way (`adjacency`), and its share of that (`direction`)."""
        arcs, links = self._ensemble.arcs, self._ensemble.adjacencies
        directions = np.divide(arcs, links, out=np.zeros_like(arcs), where=links > 0)
        return self._pairs("parent", "child", arcs, adjacency=links, direction=directions)

    @property
    def adjacencies(self) -> pd.DataFrame:
        """The probability that two variables are linked, in either direction."""
        return self._pairs("one", "other", np.tril(self._ensemble.adjacencies))

    @property
    def compelled(self) -> pd.DataFrame:
        """The probability that an arc is there, and that no equivalent graph within the knowledge reverses it."""
        return self._pairs("parent", "child", self._features.compelled)

    @property
    def ancestors(self) -> pd.DataFrame:
        """The probability of a directed path."""
        return self._pairs("ancestor", "descendant", self._features.ancestors)

    def markov_blanket(self, name: str) -> "pd.Series[float]":
        """Give each other variable's probability of being a parent, a child, or a parent of a child."""
        target, names = self._number(name), self._ensemble.names
        shares = pd.Series(self._features.blanket(target), pd.Index(names, name="variable"), name="probability")
        return shares.drop(names[target]).sort_values(ascending=False, kind="stable")

    def blanket_sets(self, name: str, *, top: int = 10) -> pd.DataFrame:
        """Give the most probable Markov blankets, each as a tuple of names."""
        found = self._features.blanket_sets(self._number(name), _checked(top))
        return _ranking("blanket", [(tuple(names), share) for names, share in found])

    def blanket_graphs(self, name: str, *, top: int = 10) -> pd.DataFrame:
        """Give the most probable sets of arcs into a variable and into its children, each as a `DAG`."""
        return _ranking("graph", self._features.blanket_graphs(self._number(name), _checked(top)))

    def graphs(self, *, top: int = 10) -> pd.DataFrame:
        """Give the most probable graphs. Equivalent ones count as one `DAG`, whose open directions are undecided."""
        return _ranking("graph", self._features.classes(_checked(top)))

    def consensus(self, *, threshold: float | None = None) -> DAG:
        """Give an acyclic graph of the links above the threshold. Directions that are not settled are `undecided`."""
        if threshold is not None:
            check_number("threshold", threshold)
            if threshold >= 1:
                raise OptionError(f"Links above the threshold are kept, so it must be below 1, not {threshold!r}.")
        return consensus_graph(self._features, self.threshold if threshold is None else float(threshold))

    def marginals(
        self,
        evidence: "Given | None" = None,
        do: "Given | None" = None,
        *,
        variables: Iterable[str] | None = None,
        level: float = 0.95,
    ) -> "AveragedMarginals":
        """Give `result[variable][state]`, averaged over graphs, and `result.intervals[variable][state]`.

        `do` is refused if, in any of the graphs, the effect depends on a direction that is undecided.
        """
        return (self._causal_average if do else self.average).marginals(evidence, do, variables, level)

    def predict_proba(self, rows: Any, target: str) -> pd.DataFrame:
        """Give the target's posterior in each row, averaged over graphs. An empty cell is unobserved."""
        return self.average.predict_proba(rows, target)

    def predict_intervals(self, rows: Any, target: str, *, level: float = 0.95) -> pd.DataFrame:
        """Give credible intervals: `result["low"]` and `result["high"]` are each laid out like `predict_proba`."""
        from arcwise.stats.matching import encode_for
        from arcwise.stats.row_reading import as_rows

        variable, table = self._ensemble.variables[self._number(target)], as_rows(rows)
        dataset = encode_for(self._ensemble.variables, table, ignore=[variable.name])
        columns = pd.MultiIndex.from_product([["low", "high"], list(variable.states or ("mean", "sd"))])
        bounds = self.average.predict_bounds(dataset, variable.name, level)
        return pd.DataFrame(np.hstack(list(bounds)), table.frame.index, columns)

    @property
    def average(self) -> "Average":
        """The mixture of networks behind the answers."""
        return self._average

    def __repr__(self) -> str:
        return f"<Confidence by {self.method} over {len(self.variables)} variables{self._warning}>"

    def __str__(self) -> str:
        return f"{self!r}\n{self.arcs.head(_SHOWN).to_string(index=False, float_format='{:.3f}'.format)}"

    def _repr_html_(self) -> str:
        table = self.arcs.head(_SHOWN).to_html(index=False, float_format="{:.3f}".format)
        return f"<p>The most probable arcs, by {self.method}{self._warning}</p>{table}"

    @property
    def _warning(self) -> str:
        return "" if self._ensemble.sample.diagnostics.get("converged", True) else "; not converged"

    @cached_property
    def _features(self) -> GraphFeatures:
        return GraphFeatures(self._ensemble)

    @cached_property
    def _average(self) -> "Average":
        from arcwise.inference.averaging import Average
        from arcwise.learning.confidence.members import member_networks

        return Average(member_networks(self._ensemble), self._ensemble.provenance["seed"])

    @cached_property
    def _causal_average(self) -> "Average":
        from arcwise.inference.averaging import Average

        pairs = zip(self.average.networks, self._ensemble.tallies.members.tolist(), strict=True)
        networks = [Network(net.nodes, undecided=self._features.graph(graph).undecided) for net, graph in pairs]
        return Average(networks, self._ensemble.provenance["seed"])

    def _number(self, name: str) -> int:
        return self._ensemble.names.index(find_name(name, self._ensemble.names))

    def _pairs(self, tail: str, head: str, probability: Floats, **others: Floats) -> pd.DataFrame:
        tails, heads = np.nonzero(probability.T)
        order = np.argsort(-probability[heads, tails], kind="stable")
        tails, heads, names = tails[order], heads[order], pd.Index(self._ensemble.names)
        values = {name: matrix[heads, tails] for name, matrix in {"probability": probability, **others}.items()}
        return pd.DataFrame({tail: names[tails], head: names[heads], **values})


def _checked(top: int) -> int:
    check_number("top", top, least=1, whole=True)
    return int(top)


def _ranking(column: str, found: Sequence[tuple[Any, float]]) -> pd.DataFrame:
    return pd.DataFrame(found, columns=[column, "probability"])
