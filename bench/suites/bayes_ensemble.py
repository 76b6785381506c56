"""The Bayesian ensemble against a random forest."""

import time

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from arcwise.classifiers.bayes_ensemble import BayesEnsemble
from arcwise.runtime.tasks import thread_count
from bench.tables import duration, heading, row
from bench.weka import sample_table, stratified_folds


def bayes_ensemble(seed):
    """Ten folds of spambase: accuracy, and the time to train and predict from a DataFrame with the same threads."""
    table = sample_table("spambase")
    rows, classes, folds = table.iloc[:, :-1], table.iloc[:, -1].to_numpy(str), stratified_folds(table, seed)
    models = {
        "bayes-ensemble": BayesEnsemble(seed=seed),
        "scikit-learn's random forest": RandomForestClassifier(random_state=seed, n_jobs=thread_count()),
    }
    heading(f"Spambase in ten folds (threads: {thread_count()})", "Model", "Accuracy", "Time")
    times = []
    for name, model in models.items():
        model.fit(rows, classes).predict(rows)
        right, start = 0, time.perf_counter()
        for fold in np.unique(folds):
            held = folds == fold
            right += (model.fit(rows[~held], classes[~held]).predict(rows[held]) == classes[held]).sum()
        times.append(time.perf_counter() - start)
        row(name, f"{right / len(classes):.2%}", duration(times[-1]))
    print(f"\nLead over the forest: {times[1] / times[0]:.1f}x.")
