"""arcwise's side of sampling and of reading networks."""

from timing import best_time, serve

import arcwise as aw


def draw(n, seed):
    net = aw.read_network("net.json")
    aw.sample(net, 1)
    seconds, rows = best_time(lambda: aw.sample(net, n, seed=seed))
    return seconds, len(rows)


def read(path):
    aw.read_network(path)
    seconds, net = best_time(lambda: aw.read_network(path))
    return seconds, len(net.dag.arcs)


serve(globals())
