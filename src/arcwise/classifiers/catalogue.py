"""Every model that has a name, and how a name with options becomes an estimator."""

import importlib
from collections.abc import Mapping
from typing import Any, NamedTuple

from sklearn.base import clone, is_classifier

from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.specs import option_value, parse_spec
from arcwise.classifiers.specs import split_specs as split_specs
from arcwise.classifiers.wrapping import Wrapped, check_parameters, encoding_for
from arcwise.runtime.errors import OptionError, check_choice, quoted
from arcwise.runtime.seeds import stream_key


class Entry(NamedTuple):
    """Where a model's class is, and the options in which it differs from that class's defaults."""

    path: str
    defaults: Mapping[str, object] = {}
    encoding: str | None = None
    """How a table is encoded for a model of scikit-learn's."""


_OURS = "arcwise.classifiers."
MODELS: Mapping[str, Entry] = {
    "auto": Entry(_OURS + "auto.Auto"),
    "majority": Entry(_OURS + "majority.Majority"),
    "naive-bayes": Entry(_OURS + "naive_bayes.NaiveBayes"),
    "tan": Entry(_OURS + "tan.TAN"),
    "aode": Entry(_OURS + "aode.AODE"),
    "kdb": Entry(_OURS + "kdb.KDependence"),
    "bayes-net": Entry(_OURS + "bayes_net.BayesNet"),
    "bayes-ensemble": Entry(_OURS + "bayes_ensemble.BayesEnsemble"),
    "id3": Entry(_OURS + "id3.ID3"),
    "c45": Entry(_OURS + "c45.C45"),
    "adtree": Entry(_OURS + "adtree.ADTree"),
    "rules": Entry(_OURS + "rules.RuleList"),
    "candidate-elimination": Entry(_OURS + "version_space.CandidateElimination"),
    "neighbours": Entry(_OURS + "neighbours.Neighbours"),
    "condensed-nn": Entry(_OURS + "neighbours.Neighbours", {"reduce": "condensed"}),
    "edited-nn": Entry(_OURS + "neighbours.Neighbours", {"reduce": "edited"}),
    "reduced-nn": Entry(_OURS + "neighbours.Neighbours", {"reduce": "reduced"}),
    "knn": Entry("sklearn.neighbors.KNeighborsClassifier", {}, "scaled"),
    "svm": Entry("sklearn.svm.SVC", {}, "scaled"),
    "linear-svm": Entry("sklearn.svm.LinearSVC", {}, "scaled"),
    "lda": Entry("sklearn.discriminant_analysis.LinearDiscriminantAnalysis", {}, "scaled"),
    "logistic": Entry("sklearn.linear_model.LogisticRegression", {"max_iter": 1000}, "scaled"),
    "perceptron": Entry("sklearn.linear_model.Perceptron", {}, "scaled"),
    "mlp": Entry("sklearn.neural_network.MLPClassifier", {}, "scaled"),
    "forest": Entry("sklearn.ensemble.RandomForestClassifier", {}, "plain"),
    "extra-trees": Entry("sklearn.ensemble.ExtraTreesClassifier", {}, "plain"),
    "adaboost": Entry("sklearn.ensemble.AdaBoostClassifier", {}, "plain"),
    "bagging": Entry("sklearn.ensemble.BaggingClassifier", {}, "plain"),
    # Without a penalty, a leaf of a very rare class divides by a curvature near 0, and the boosting diverges.
    "boosting": Entry("sklearn.ensemble.HistGradientBoostingClassifier", {"l2_regularization": 1.0}, "gaps"),
}
COMMON_OPTIONS = ("select", "pca", "multiclass")

_ALIASES = {"k": "n_neighbors", "trees": "n_estimators", "layers": "hidden_layer_sizes"}
_NOT_OPTIONS = frozenset({"random_state", "n_jobs", "verbose", "warm_start", "categorical_features", "probability"})


def make_model(spec: Any, *, seed: int = 0, **options: Any) -> TableClassifier:
    """Make an unfitted classifier of raw tables from a name with its options, or from any scikit-learn classifier.

    `options` add to those in the name.

    >>> make_model("svm(kernel=poly,C=10)").estimator.C
    10
    """
    if not isinstance(spec, str):
        return _adopted(spec, seed, options)
    name, texts = parse_spec(spec)
    check_choice("model", name, MODELS)
    entry = MODELS[name]
    module, _, class_name = entry.path.rpartition(".")
    model = getattr(importlib.import_module(module), class_name)(**entry.defaults)
    own = {key: value for key, value in model.get_params(deep=False).items() if key not in _NOT_OPTIONS}
    given = {key: _value(text, own.get(key)) for key, text in texts.items()} | options
    given = {
        key if key in own or _ALIASES.get(key) not in own else _ALIASES[key]: value for key, value in given.items()
    }
    unknown = [key for key in given if key not in own and key not in COMMON_OPTIONS]
    if unknown:
        allowed = quoted([*own, *COMMON_OPTIONS], most=40)
        raise OptionError(f"{name} has no option {quoted(unknown)}; its options are {allowed}.")
    if isinstance(given.get("estimator"), str):
        given["estimator"] = make_model(given["estimator"], seed=seed)
    _seed(model, seed)
    model.set_params(**{key: value for key, value in given.items() if key in own})
    if entry.encoding is not None:
        check_parameters(model, name)
        model = Wrapped(model, encoding=entry.encoding)
    return _with_common(model, {key: value for key, value in given.items() if key not in own})


def model_name(spec: Any) -> str:
    """Give the name under which a model is shown."""
    return spec.strip() if isinstance(spec, str) else type(spec).__name__


def _value(text: str, default: object) -> object:
    """Where the default is a word, "none" is a word too, as in reduce=none."""
    value = option_value(text)
    return text if text == "none" and isinstance(default, str) and default not in ("sqrt", "l2") else value


def _adopted(estimator: Any, seed: int, options: Mapping[str, Any]) -> TableClassifier:
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__") or not is_classifier(estimator):
        raise OptionError(f'A model is a name such as "forest", or a scikit-learn classifier; not {estimator!r}.')
    model = clone(estimator)
    for key in options:
        check_choice("With an estimator, an option", key, COMMON_OPTIONS)
    if not isinstance(model, TableClassifier):
        _seed(model, seed)
        model = Wrapped(model, encoding=encoding_for(model))
    return _with_common(model, options)


def _seed(model: Any, seed: int) -> None:
    """Seed whatever draws random numbers, but leave a random_state that the user has set."""
    state = stream_key(seed, "scikit-learn") % 2**32
    every = model.get_params()
    model.set_params(**{key: state for key in every if key.endswith("random_state") and every[key] is None})
    if isinstance(model, TableClassifier) and "seed" in every:
        model.set_params(seed=seed)


def _with_common(model: TableClassifier, options: Mapping[str, Any]) -> TableClassifier:
    if options.get("multiclass") is not None:
        from arcwise.classifiers.multiclass import Multiclass

        model = Multiclass(model, scheme=options["multiclass"])
    if options.get("select") is not None or options.get("pca") is not None:
        from arcwise.classifiers.reduction import Reduced

        model = Reduced(model, select=options.get("select"), pca=options.get("pca"))
    return model
