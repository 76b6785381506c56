"""Columns of labels: one spelling for each, in an order that the order of the rows cannot change."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from arcwise.files.tables.cells import Cells, Reading
from arcwise.model.spelling import label_of, spelling_key
from arcwise.runtime.errors import quoted

_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?", re.ASCII)
_NARROW_RANGE = 127


def natural_order(labels: Iterable[str]) -> list[str]:
    """Sort labels: those that are numbers by size, then the others.

    >>> natural_order(["10", "b", "9", "a"])
    ['9', '10', 'a', 'b']
    """
    return sorted(labels, key=lambda label: (float(label) if _NUMBER.fullmatch(label) else math.inf, label))


def categorical(codes: NDArray[Any], labels: Sequence[str]) -> "pd.Categorical[str]":
    """Make a column from each row's position among the labels, with -1 in a gap."""
    dtype: Any = pd.CategoricalDtype(pd.Index(list(labels), dtype="str"))
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def labels_of_numbers(numbers: NDArray[Any]) -> "pd.Categorical[str]":
    """Make labels of numbers, in rising order, with NaN as a gap."""
    if numbers.dtype.kind != "f":
        low, high = int(numbers.min()), int(numbers.max())
        if high - low < _NARROW_RANGE:
            # Offsets from the least value are codes already, at a tenth of the cost of hashing.
            offsets = np.subtract(numbers, low, out=np.empty(len(numbers), np.int8), casting="unsafe")
            seen = np.array([(offsets == offset).any() for offset in range(high - low + 1)])
            codes = offsets if seen.all() else (np.cumsum(seen) - 1).astype(np.int8).take(offsets)
            return categorical(codes, [str(low + int(offset)) for offset in np.flatnonzero(seen)])
    positions, distinct = pd.factorize(numbers, sort=True)
    return categorical(positions, [label_of(number) for number in distinct])


def labels_of_words(name: str, cells: Cells, reading: Reading) -> "pd.Categorical[str]":
    """Make labels of texts. The spellings of one word merge into the most common of them."""
    spellings: list[str] = cells.spellings.to_pylist()
    groups: defaultdict[str, list[int]] = defaultdict(list)
    for position, spelling in enumerate(spellings):
        groups[spelling_key(spelling)].append(position)
    chosen = list(spellings)
    if len(groups) < len(spellings):
        counts, merges = cells.counts(), []
        for group in groups.values():
            best = spellings[max(group, key=lambda position: (counts[position], spellings[position]))]
            if others := sorted({spellings[position] for position in group} - {best}):
                merges.append(f'{quoted(others)} as "{best}"')
            for position in group:
                chosen[position] = best
        if merges:
            more = f"; and {len(merges) - 3:,} more" if len(merges) > 3 else ""
            reading.tell(f'In the column "{name}", read {"; ".join(sorted(merges)[:3])}{more}.')
    labels = natural_order(set(chosen))
    code_of = {label: code for code, label in enumerate(labels)}
    codes = np.array([code_of[label] for label in chosen], np.min_scalar_type(-len(labels) - 1))
    return categorical(cells.spread(codes, -1), labels)
