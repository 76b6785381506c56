"""arcwise's side of tables with gaps, through its public calls."""

from timing import best_time, rows, serve

import arcwise as aw


def predict(target):
    frame, net = rows(), aw.read_network("net.json")
    aw.Inference(net).predict_proba(frame[:100], target)
    seconds, found = best_time(lambda: aw.Inference(net).predict_proba(frame, target))
    return seconds, found[:100].to_numpy().tolist()


def em():
    frame, dag = rows(), aw.read_network("net.json").dag
    aw.fit(dag, frame[:100])
    seconds, net = best_time(lambda: aw.fit(dag, frame))
    return seconds, aw.Inference(net).log_likelihood(frame).sum()


def structure_em():
    frame = rows()
    aw.learn_structure(frame[:200], method="hc", score="bic")
    seconds, dag = best_time(lambda: aw.learn_structure(frame, method="hc", score="bic"))
    return seconds, dag.arcs


serve(globals())
