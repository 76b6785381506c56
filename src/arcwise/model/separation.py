"""The independences that a graph states.

A trail is blocked at a given node that it passes through, and at a collider, a -> c <- b, unless c or one of
its descendants is given. Two sets of nodes are d-separated when every trail between them is blocked. They are
then independent in every distribution that the graph can hold (Geiger, Verma and Pearl 1990).
"""

import itertools
from collections.abc import Iterable

from arcwise.model.dag import DAG
from arcwise.model.network import Network, as_dag
from arcwise.model.spelling import find_name, label_of
from arcwise.runtime.errors import OptionError, quoted

Names = str | Iterable[str]


def d_separated(dag: DAG | Network, x: Names, y: Names, given: Names = ()) -> bool:
    """Whether the graph makes `x` independent of `y` once `given` is known. Each is a name or several.

    >>> dag = DAG("abc", [("a", "c"), ("b", "c")])
    >>> d_separated(dag, "a", "b"), d_separated(dag, "a", "b", given="c")
    (True, False)
    """
    graph = as_dag(dag)
    nodes = dict.fromkeys(graph.nodes)
    starts, ends, known = ({find_name(name, nodes, "node") for name in as_names(names)} for names in (x, y, given))
    check_apart(starts, ends, known)
    # Shachter's (1998) Bayes ball. A ball that comes down onto a given node bounces back up to its parents.
    frontier = [(node, True) for node in starts]
    visited = set(frontier)
    while frontier:
        node, rising = frontier.pop()
        if node in ends:
            return False
        steps = [] if node in known else [(child, False) for child in graph.children(node)]
        if rising != (node in known):
            steps += [(parent, True) for parent in graph.parents(node)]
        frontier += [step for step in steps if step not in visited]
        visited.update(steps)
    return True


def markov_blanket(dag: DAG | Network, name: str) -> frozenset[str]:
    """Give a node's parents, its children and their other parents: the least that separates it from the rest.

    >>> sorted(markov_blanket(DAG("abcd", [("a", "c"), ("b", "c"), ("c", "d")]), "a"))
    ['b', 'c']
    """
    graph = as_dag(dag)
    node = find_name(name, graph.nodes, "node")
    children = graph.children(node)
    return frozenset(graph.parents(node)).union(children, *map(graph.parents, children)) - {node}


def as_names(names: Names | None) -> tuple[str, ...]:
    """Give one name or several as a tuple, each once."""
    several = () if names is None else names if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    return tuple(dict.fromkeys(map(label_of, several)))


def check_apart(*groups: Iterable[str]) -> None:
    """Refuse a question of independence that names a variable in two roles."""
    for one, other in itertools.combinations(groups, 2):
        if both := sorted(set(one).intersection(other)):
            raise OptionError(f"{quoted(both)} is in more than one of x, y and given; name each variable once.")
