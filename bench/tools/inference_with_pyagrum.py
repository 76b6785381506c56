"""pyAgrum's side of inference."""

import pyagrum as gum
from timing import mean_time, serve


def marginals(cases, threads):
    net = gum.loadBN("net.bif")
    engine = gum.LazyPropagation(net)
    engine.setNumberOfThreads(threads)

    def answer(evidence):
        engine.setEvidence(evidence)
        engine.makeInference()
        return [engine.posterior(node) for node in net.nodes()]

    return mean_time(answer, cases, lambda tables: {table.variable(0).name(): table.tolist() for table in tables})


serve(globals())
