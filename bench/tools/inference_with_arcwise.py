"""arcwise's side of inference, through its public calls."""

from timing import mean_time, serve

import arcwise as aw


def marginals(cases):
    net = aw.read_network("net.json")
    engine, spare = aw.Inference(net), aw.Inference(net)
    evidence = [{name: net.states(name)[state] for name, state in case.items()} for case in cases]
    for case in evidence:  # Another engine loads whichever kernels these questions need.
        spare.marginals(case)
    return mean_time(engine.marginals, evidence, lambda answer: {v: list(answer[v].values()) for v in answer})


serve(globals())
