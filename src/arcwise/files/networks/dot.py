"""Graphviz's DOT language, written only. It holds the graph and none of the numbers."""

from arcwise.model.network import Network
from arcwise.runtime.notices import notify


def write(net: Network) -> str:
    dag = net.dag
    lines = ["digraph network {"]
    for name in dag.nodes:
        # Graphviz reads "&lt;" in a label as "<", even between quotation marks.
        label = f" [label={_quote(name.replace('&', '&amp;'))}]" if "&" in name or "\\" in name else ""
        lines.append(f"  {_quote(name)}{label};")
    for parent, child in dag.arcs:
        style = " [dir=none]" if (parent, child) in dag.undecided else ""
        lines.append(f"  {_quote(parent)} -> {_quote(child)}{style};")
    notify("DOT holds only the graph: no states, cut points or probabilities.")
    return "\n".join([*lines, "}\n"])


def _quote(name: str) -> str:
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'
