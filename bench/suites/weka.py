"""Classifiers against Weka's, on the same folds."""

import statistics

from bench.peers import measure
from bench.tables import duration, heading, row
from bench.weka import SAMPLES, sample_path, sample_table, stratified_folds, weka_results


def weka(seed):
    """Ten folds of Weka's samples and of spambase: accuracy, and the time to train and predict on one thread.

    Both tools start from folds that are already in their own form: Weka's Instances, and arcwise's Features.
    """
    tables = {name: sample_table(name) for name in [*SAMPLES, "spambase"]}
    folds = {name: stratified_folds(table, seed) for name, table in tables.items()}
    for model in ("c45", "adtree", "naive-bayes", "tan"):
        # Weka's ADTree takes two classes only.
        names = [name for name, table in tables.items() if model != "adtree" or table.iloc[:, -1].nunique() == 2]
        _compare(model, tables, {name: folds[name] for name in names})


def _compare(model, tables, folds):
    theirs = weka_results(model, list(folds.items()), warm_up=2.0, repeats=0.15)
    listed = [(str(sample_path(name)), tables[name].columns[-1], folds[name].tolist()) for name in folds]
    ours = measure("arcwise", "weka.cross_validate", model=model, tables=listed)["found"]
    results = dict(zip(folds, zip(ours, theirs, strict=True), strict=True))
    heading(model, "Table", "arcwise", "Weka", "arcwise's time", "Weka's time", "Lead")
    for name, pair in results.items():
        _row(name, *pair)
    samples = [pair for name, pair in results.items() if name in SAMPLES]
    _row("Mean of the samples", *map(_mean, zip(*samples, strict=True)))
    leads = [peer["seconds"] / own["seconds"] for own, peer in samples]
    print(f"\nOn the samples: geometric mean {statistics.geometric_mean(leads):.1f}x; least {min(leads):.1f}x.")


def _mean(results):
    return {key: statistics.fmean(result[key] for result in results) for key in ("accuracy", "seconds")}


def _row(label, own, peer):
    accuracies = (f"{result['accuracy']:.1%}" for result in (own, peer))
    times = (duration(result["seconds"]) for result in (own, peer))
    row(label, *accuracies, *times, f"{peer['seconds'] / own['seconds']:.1f}x")
