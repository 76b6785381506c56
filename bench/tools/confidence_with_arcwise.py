"""arcwise's side of the bootstrap, through its public calls."""

from timing import best_time, rows, serve

import arcwise as aw


def bootstrap():
    frame, options = rows(), {"method": "bootstrap", "learner": "hc", "score": "bic"}
    aw.confidence(frame, replicates=2, **options)
    seconds, arcs = best_time(lambda: aw.confidence(frame, replicates=200, **options).arcs)
    return seconds, arcs["probability"].sum()


serve(globals())
