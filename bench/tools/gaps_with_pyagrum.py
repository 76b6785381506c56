"""pyAgrum's side of tables with gaps."""

import math

import pyagrum as gum
from timing import best_time, rows, serve


def _evidence(frame):
    return [{name: cell for name, cell in row.items() if isinstance(cell, str)} for row in frame.to_dict("records")]


def predict(target):
    """The engine and the rows' evidence are made outside the time. One thread is its fastest on such small jobs."""
    engine, cases = gum.LazyPropagation(gum.loadBN("net.bif")), _evidence(rows().drop(columns=target))
    engine.setNumberOfThreads(1)
    engine.addTarget(target)

    def answer(evidence):
        engine.setEvidence(evidence)
        engine.makeInference()
        return engine.posterior(target).tolist()

    seconds, found = best_time(lambda: [answer(evidence) for evidence in cases])
    return seconds, found[:100]


def em():
    """The same prior as arcwise's, and a looser rule for stopping."""
    frame, truth = rows(), gum.loadBN("net.bif")
    frame.to_csv("rows.csv", index=False, na_rep="?")
    learner = gum.BNLearner("rows.csv", truth, ["?"])
    learner.useBDeuPrior(1.0)
    learner.useEM(1e-4)
    seconds, net = best_time(lambda: learner.learnParameters(truth.dag()))
    engine, total = gum.LazyPropagation(net), 0.0
    for evidence in _evidence(frame):
        engine.setEvidence(evidence)
        total += math.log(engine.evidenceProbability()) if evidence else 0.0
    return seconds, total


serve(globals())
