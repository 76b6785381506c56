"""Classifiers on disk: a skops archive, with one more member that says what wrote it.

skops builds only the types that it trusts (NumPy's arrays, scikit-learn's estimators) and those listed here.
Nothing is ever unpickled.
"""

import io
import json
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import sklearn
import skops.io
from sklearn.exceptions import InconsistentVersionWarning
from skops.io.exceptions import UnsupportedTypeException

import arcwise
from arcwise.classifiers.base import TableClassifier
from arcwise.classifiers.catalogue import MODELS
from arcwise.files.disk import PathLike, format_suffix, read_bytes, replacing
from arcwise.runtime import limits
from arcwise.runtime.errors import ArcwiseError, FileError, ModelError, TooLargeError, quoted
from arcwise.runtime.notices import notify

SUFFIX = ".skops"
FORMAT_VERSION = 1

_HEADER = "arcwise.json"
_TREE = "sklearn.tree._tree.Tree"
_BOOSTED_TREE = "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor"
_DISTANCES = ("Chebyshev", "Euclidean", "Manhattan", "Minkowski")
_OUR_PARTS = (
    "co_training.CoTraining",
    "design.Design",
    "features.Features",
    "multiclass.Multiclass",
    "reduction.Reduced",
    "wrapping.Wrapped",
)
ALLOWED_TYPES = frozenset(
    {
        *(entry.path for entry in MODELS.values()),
        *(f"arcwise.classifiers.{part}" for part in _OUR_PARTS),
        _TREE,
        _BOOSTED_TREE,
        "numpy.dtype",
        *(f"sklearn.metrics._dist_metrics.{name}Distance64" for name in _DISTANCES),
        "sklearn.neighbors._ball_tree.BallTree",
        "sklearn.neighbors._kd_tree.KDTree",
        "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
        "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    }
)


def check_model_suffix(path: PathLike) -> None:
    """Refuse a name that `arcwise predict` would not take for a classifier's."""
    if format_suffix(path) != SUFFIX:
        raise FileError(f'Cannot write {path}: the name of a saved classifier ends in "{SUFFIX}".')


def write_model(model: TableClassifier, path: PathLike) -> None:
    """Save a fitted classifier, with its preprocessing."""
    check_model_suffix(path)
    if not isinstance(model, TableClassifier) or not hasattr(model, "classes_"):
        raise ModelError(f"Only a fitted classifier from `train` can be saved, not this {type(model).__name__}.")
    try:
        content = skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    except (UnsupportedTypeException, TypeError) as error:
        raise ModelError(f"This model cannot be saved: {error}") from None
    if foreign := _foreign_types(content):
        raise ModelError(f"This model cannot be saved: it holds {quoted(foreign)}, which loading would refuse to run.")
    header = {"format": FORMAT_VERSION, "arcwise": arcwise.__version__, "scikit-learn": sklearn.__version__}
    buffer = io.BytesIO(content)
    with zipfile.ZipFile(buffer, "a") as archive:
        archive.writestr(_HEADER, json.dumps(header))
    with replacing(path) as file:
        file.write(buffer.getvalue())


def read_model(path: PathLike) -> TableClassifier:
    """Load a classifier that `write_model` saved. No code from the file is run."""
    content = read_bytes(path)
    try:
        header = _header(content, path)
        if foreign := _foreign_types(content):
            raise FileError(f"Cannot read {path}: it holds {quoted(foreign)}, which no saved classifier may hold.")
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            model = skops.io.loads(content, trusted=sorted(ALLOWED_TYPES))
        if not isinstance(model, TableClassifier) or not hasattr(model, "classes_"):
            raise ValueError("it holds no fitted classifier")
        parts = list(_parts(model, set()))
        for part in parts:
            _check_trees(part)
    except (ArcwiseError, MemoryError):
        raise
    except Exception as error:  # A damaged archive can fail anywhere in skops, and with any type of error.
        raise FileError(f"Cannot read {path}: it is damaged, or is not a saved classifier ({error}).") from None
    wrote = header.get("scikit-learn")
    if wrote != sklearn.__version__ and any(_type_name(part).startswith("sklearn.") for part in parts):
        notify(f"{path} was saved with scikit-learn {wrote}, and this is {sklearn.__version__}; best train it again.")
    return model


def _header(content: bytes, path: PathLike) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.MAX_FILE_BYTES:
            raise TooLargeError(f"{path} holds more than {limits.MAX_FILE_BYTES:,} bytes, the limit.")
        if _HEADER not in archive.namelist():
            raise FileError(f"Cannot read {path}: arcwise did not write it. `arcwise train` makes such files.")
        header = json.loads(archive.read(_HEADER))
    if header["format"] != FORMAT_VERSION:
        raise FileError(
            f"Cannot read {path}: its format is version {header['format']}, and this arcwise reads version "
            f"{FORMAT_VERSION}. Upgrade arcwise, or train the model again."
        )
    return header


def _foreign_types(content: bytes) -> list[str]:
    return sorted(set(skops.io.get_untrusted_types(data=content)) - ALLOWED_TYPES)


def _type_name(part: object) -> str:
    return f"{type(part).__module__}.{type(part).__name__}"


def _parts(part: Any, seen: set[int]) -> Iterator[Any]:
    """Give every object with attributes that a model holds."""
    if id(part) in seen:
        return
    seen.add(id(part))
    if hasattr(part, "__dict__") and not isinstance(part, type):
        yield part
        part = vars(part)
    if isinstance(part, dict | list | tuple) or (isinstance(part, np.ndarray) and part.dtype == object):
        for inner in part.values() if isinstance(part, dict) else getattr(part, "flat", part):
            yield from _parts(inner, seen)


def _check_trees(model: Any) -> None:
    """skops does not trust scikit-learn's trees, whose indices are followed without a check; so check them here."""
    tree = vars(model).get("tree_")
    if _type_name(tree) == _TREE:
        _check_nodes(tree.children_left, tree.children_right, tree.feature, tree.children_left == -1, model)
    for stage in vars(model).get("_predictors", ()):
        for nodes in (predictor.nodes for predictor in stage):
            _check_nodes(nodes["left"], nodes["right"], nodes["feature_idx"], nodes["is_leaf"] != 0, model)


def _check_nodes(left: Any, right: Any, column: Any, is_leaf: Any, model: Any) -> None:
    is_sound = (np.minimum(left, right) > np.arange(len(left))) & (np.maximum(left, right) < len(left))
    if not len(left) or not (is_leaf | (is_sound & (column >= 0) & (column < model.n_features_in_))).all():
        raise ValueError("a tree points outside itself")
