"""pyAgrum's side of sampling and of reading networks."""

import pyagrum as gum
from timing import best_time, serve


def draw(n, seed):
    """Only the drawing is timed, and not the conversion to a DataFrame."""
    gum.initRandom(seed)
    net = gum.loadBN("net.bif")
    generator = gum.BNDatabaseGenerator(net)
    seconds, _ = best_time(lambda: generator.drawSamples(n))
    return seconds, generator.samplesNbRows()


def read(path):
    seconds, net = best_time(lambda: gum.loadBN(path))
    return seconds, net.sizeArcs()


serve(globals())
