"""pyAgrum's side of structure learning."""

import pyagrum as gum
from timing import best_time, rows, serve


def learn(method, score=None):
    """The learner's copy of the table is made once, outside the time, as pyAgrum does that through a file."""
    learner = gum.BNLearner(rows())
    if method == "miic":
        learner.useMIIC()
    else:
        learner.useGreedyHillClimbing()
        learner.useScoreBIC()
        learner.useNoPrior()
    seconds, dag = best_time(learner.learnDAG)
    return seconds, [[learner.nameFromId(node) for node in arc] for arc in dag.arcs()]


serve(globals())
