"""Weka's sample tables, and its accuracy and time on given folds."""

import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold

import arcwise as aw
from bench import networks
from bench.peers import HERE, weka_jar

FOLDER = networks.FOLDER.parent / "tables"
SAMPLES = [
    "breast-cancer",
    "contact-lenses",
    "credit-g",
    "diabetes",
    "hypothyroid",
    "iris",
    "labor",
    "segment-challenge",
    "soybean",
    "vote",
]
CLASSIFIERS = {
    "c45": "weka.classifiers.trees.J48",
    "adtree": "weka.classifiers.trees.ADTree",
    "naive-bayes": "weka.classifiers.bayes.NaiveBayes",
    "tan": "weka.classifiers.bayes.BayesNet -D -Q weka.classifiers.bayes.net.search.local.TAN",
    "forest": "weka.classifiers.trees.RandomForest -I 100",
}


def sample_path(name):
    return FOLDER / ("spambase.csv" if name == "spambase" else f"weka/{name}.arff")


def sample_table(name):
    """Read one of `SAMPLES`, or "spambase". The class is the last column."""
    table = aw.read_table(sample_path(name))
    target = table.columns[-1]
    return table if table[target].dtype == "category" else table.astype({target: str}).astype({target: "category"})


def stratified_folds(table, seed, count=10):
    """Give each row the number of its fold."""
    folds = np.empty(len(table), int)
    with warnings.catch_warnings(action="ignore"):  # Some samples have a class with fewer rows than folds.
        for fold, (_, held) in enumerate(
            StratifiedKFold(count, shuffle=True, random_state=seed).split(table, table.iloc[:, -1])
        ):
            folds[held] = fold
    return folds


def weka_accuracy(classifier, name, folds):
    """Give the share of a sample table's rows that Weka gets right, where `folds` numbers each row's fold from 0.

    `classifier` is a key of `CLASSIFIERS`, or a Java class followed by its options.
    """
    return weka_results(classifier, [(name, folds)])[0]["accuracy"]


def weka_results(classifier, cases, *, warm_up=0.0, repeats=0.0):
    """Give the `accuracy` and the best `seconds` for each pair of a table's name and its folds, from one JVM.

    `warm_up` and `repeats` are in seconds. Reading and splitting the tables are not timed.
    """
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, folds) in enumerate(cases):
            Path(folder, f"{number}.arff").write_text(_arff_text(name))
            np.savetxt(Path(folder, f"{number}.folds"), folds, "%d")
        driver = ["java", "-cp", weka_jar(), HERE / "tools/WekaFolds.java", *map(str, (len(cases), warm_up, repeats))]
        command = [*driver, *CLASSIFIERS.get(classifier, classifier).split()]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"Weka failed:\n{done.stderr}")
    return [
        dict(zip(("seconds", "accuracy"), map(float, line.split()), strict=True)) for line in done.stdout.splitlines()
    ]


def _arff_text(name):
    """Weka reads its own samples as they are published, so each tool types the columns in its own way."""
    if name in SAMPLES:
        return sample_path(name).read_text()
    table = sample_table(name)
    header = [f"@attribute x{at} numeric" for at in range(table.shape[1] - 1)]
    header.append("@attribute class {" + ",".join(table.iloc[:, -1].cat.categories) + "}")
    return "\n".join([f"@relation {name}", *header, "@data", table.to_csv(header=False, index=False, na_rep="?")])
