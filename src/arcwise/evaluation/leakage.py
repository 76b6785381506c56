"""Signs that a score is too good to hold on new rows."""

from collections.abc import Mapping, Sequence

import numpy as np

from arcwise.evaluation.counts import Codes
from arcwise.evaluation.splits import Fold
from arcwise.runtime.seeds import stream_key

_GIVEAWAY_SHARE = 0.05
_LEAST_EXPECTED_CHANGES = 8
_ENOUGH_ROWS = 20_000
_NOTABLE_SHARE = 0.05


def row_numbers(columns: Mapping[str, Codes]) -> Codes:
    """Number the distinct rows of columns of whole numbers."""
    table = np.ascontiguousarray(np.column_stack([columns[name] for name in sorted(columns)]))
    return np.unique(table.view(f"V{table.strides[0]}").ravel(), return_inverse=True)[1]


def gives_class_away(values: Codes, classes: Codes, *, ordered: bool) -> bool:
    """Tell whether one column all but settles the class. `values` numbers its distinct values, a gap being one.

    With the rows sorted by such a column, neighbours hardly ever differ in class, where by chance they often would.
    """
    sample = np.random.default_rng(0).choice(len(values), min(len(values), _ENOUGH_ROWS), replace=False)
    values, classes = values[sample], classes[sample]
    order = np.argsort(values, kind="stable")
    comparable = np.full(len(values) - 1, True) if ordered else np.diff(values[order]) == 0
    shares = np.bincount(classes) / len(classes)
    expected = comparable.sum() * (1 - shares @ shares)
    unavoidable = np.count_nonzero(shares) - 1 if ordered else 0
    changes = np.count_nonzero(np.diff(classes[order])[comparable]) - unavoidable
    enough = expected >= _LEAST_EXPECTED_CHANGES + unavoidable and comparable.sum() >= len(values) / 2
    return bool(enough and changes <= _GIVEAWAY_SHARE * expected)


def surplus_duplicates(columns: Mapping[str, Codes], rows: Codes, folds: Sequence[Fold]) -> float:
    """Give the share of tested rows that have a copy among their training rows, or 0 if that is unremarkable.

    A few columns of few values repeat themselves in any sample, so the yardstick is the same table with each column
    shuffled. `rows` is `row_numbers(columns)`.
    """
    share = _duplicated_share(rows, folds)
    if share < _NOTABLE_SHARE:
        return 0.0
    shuffled = {name: np.random.default_rng(stream_key(0, name)).permutation(each) for name, each in columns.items()}
    by_chance = _duplicated_share(row_numbers(shuffled), folds)
    return share if share >= 2 * by_chance + _NOTABLE_SHARE else 0.0


def _duplicated_share(rows: Codes, folds: Sequence[Fold]) -> float:
    return float(np.concatenate([np.isin(rows[fold.test], rows[fold.train]) for fold in folds]).mean())
