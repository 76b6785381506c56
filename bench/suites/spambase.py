"""The main classifiers on Spambase, on the same ten folds."""

import arcwise as aw
from bench.tables import duration, heading, row
from bench.weka import sample_table

MODELS = (
    "auto",
    "bayes-ensemble",
    "boosting",
    "forest",
    "tan",
    "aode",
    "naive-bayes",
    "c45",
    "adtree",
    "svm",
    "logistic",
    "lda",
    "knn",
)


def spambase(seed, models=MODELS):
    """Ten-fold accuracy and time of the main classifiers on Spambase."""
    table = sample_table("spambase")
    # Imports and the loading of kernels would be charged to whichever model came first.
    aw.compare(table.iloc[::20], "spam", models=models, test_share=0.3)
    result = aw.compare(table, "spam", models=models, seed=seed)
    verdicts, seconds = result.significance()["verdict"], result.seconds
    columns = "Accuracy", "95% interval", "Macro-F1", "ROC AUC", "Against the best", "Processor time"
    heading("Spambase, ten folds", "Model", *columns)
    for name, found in result.summary.iterrows():
        if name in result.failures:
            row(name, "failed", *[""] * (len(columns) - 1))
            continue
        row(
            name,
            f"{found['accuracy']:.1%}",
            f"{found['accuracy_low']:.1%} to {found['accuracy_high']:.1%}",
            f"{found['macro_f1']:.3f}",
            f"{found['roc_auc']:.3f}",
            "" if name == result.models[0] else verdicts[name],
            duration(seconds[name]),
        )
    print("\nTimes are for fitting and predicting all ten folds, each on one thread.")
