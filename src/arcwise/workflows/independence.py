"""From a table to a test of independence, and to one variable's Markov blanket."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np

from arcwise.files.tables.columns import any_frame
from arcwise.files.tables.frames import names_of, picked_names
from arcwise.files.tables.read import read_table
from arcwise.learning.structure.blanket import find_blanket
from arcwise.learning.structure.subset_walk import prepare_testing
from arcwise.model.dataset import GAP, Dataset
from arcwise.model.separation import Names, as_names, check_apart
from arcwise.model.spelling import find_name
from arcwise.runtime.arrays import Bools
from arcwise.runtime.errors import DataError, OptionError, quoted
from arcwise.runtime.notices import notify
from arcwise.stats.encoding import TableOptions, encode
from arcwise.stats.independence import choose_test
from arcwise.stats.independence_single import single_test


@dataclass(frozen=True)
class IndependenceTest:
    """The result of testing `x` against `y`. A small `p_value` says that they are dependent."""

    x: str
    y: str
    given: tuple[str, ...]
    test: str
    statistic: float
    degrees_of_freedom: int | None
    """None for Fisher's z, which is standard normal."""
    p_value: float
    rows: int
    """The rows that were used."""
    rows_left_out: int
    """The rows with a gap in a tested column."""

    def __str__(self) -> str:
        given = f" given {', '.join(self.given)}" if self.given else ""
        freedom = "" if self.degrees_of_freedom is None else f", df = {self.degrees_of_freedom:,}"
        return (
            f"{self.x} against {self.y}{given}: {self.test} = {self.statistic:.6g}{freedom}, "
            f"p = {self.p_value:.4g}, from {self.rows:,} rows"
        )


@dataclass(frozen=True)
class Blanket:
    """The variables that make the rest of a table irrelevant to `target`. Iterating gives all their names."""

    target: str
    neighbours: tuple[str, ...]
    """Its parents and children."""
    spouses: tuple[str, ...]
    """Its children's other parents."""
    test: str
    alpha: float

    def __iter__(self) -> Iterator[str]:
        return iter(self.neighbours + self.spouses)

    def __len__(self) -> int:
        return len(self.neighbours) + len(self.spouses)

    def __str__(self) -> str:
        neighbours, spouses = (", ".join(names) or "none" for names in (self.neighbours, self.spouses))
        return f"Markov blanket of {self.target}\nparents and children: {neighbours}\nspouses: {spouses}"


def independence_test(
    data: Any, x: str, y: str, given: Names = (), *, test: str = "auto", **table: Unpack[TableOptions]
) -> IndependenceTest:
    """Test whether two columns are independent once the `given` ones are known.

    `test` is "g2" or "chi2" for labels and intervals, or "fisher-z" for numbers, which it keeps continuous.
    "auto" is G², or Fisher's z under `continuous="gaussian"`.
    """
    if len(as_names(x)) != 1 or len(as_names(y)) != 1:
        raise OptionError(f"x and y must each be one column's name, not {x!r} and {y!r}.")
    frame = read_table(data, kinds=table.get("kinds")) if isinstance(data, str | os.PathLike) else any_frame(data)
    columns = names_of(frame, distinct=False)
    (x,), (y,), known = (as_names(picked_names(as_names(names), columns)) for names in (x, y, given))
    check_apart([x], [y], known)
    whole = encode(frame, only=[x, y, *known], **_suited(table, test))
    chosen = choose_test(whole, test)
    dataset = _complete_rows(whole)
    numbers = [dataset.number_of[name] for name in (x, y, *known)]
    if cut := [name for name in known if dataset.variables[dataset.number_of[name]].cuts]:
        notify(
            f"{quoted(cut)} was cut into intervals, and a link that runs through it may remain within them. "
            'For linear links among numbers, use continuous="gaussian".'
        )
    statistic, freedom, log_p = single_test(dataset, chosen, numbers[0], numbers[1], numbers[2:])
    left_out = whole.rows - dataset.rows
    return IndependenceTest(x, y, known, chosen, statistic, freedom, math.exp(log_p), dataset.rows, left_out)


def learn_blanket(data: Any, target: str, *, alpha: float = 0.05, test: str = "auto", **table: Any) -> Blanket:
    """Find a column's Markov blanket by tests of independence at the level `alpha`, without learning a graph.

    `table` takes the options of `learn`; `discretise="mdl"` cuts numbers for this target.
    """
    options: Any = table | {"target": target} if table.get("discretise") == "mdl" else table
    dataset = encode(data, **_suited(options, test))
    name = find_name(target, [*dataset.names, *dataset.left_out], "column")
    if name in dataset.left_out:
        raise DataError(
            f'The column "{name}" is {dataset.left_out[name]}, so it has no blanket. '
            f'If it holds labels, say so with kinds={{"{name}": "label"}}.'
        )
    chosen = choose_test(dataset, test)
    if chosen == "fisher-z":
        dataset = _complete_rows(dataset)
    elif dataset.has_gaps:
        notify(f"{_has_gap(dataset).sum():,} of {dataset.rows:,} rows have gaps; each test uses the rows that it can.")
    neighbours, spouses = (
        tuple(dataset.names[number] for number in numbers)
        for numbers in find_blanket(prepare_testing(dataset, alpha, chosen), dataset.number_of[name])
    )
    return Blanket(name, neighbours, spouses, chosen, float(alpha))


def _suited(table: TableOptions, test: str) -> TableOptions:
    return {"continuous": "gaussian", **table} if test == "fisher-z" else table


def _has_gap(dataset: Dataset) -> Bools:
    return dataset.codes.min(axis=0) == GAP


def _complete_rows(dataset: Dataset) -> Dataset:
    if not dataset.has_gaps:
        return dataset
    kept = np.flatnonzero(~_has_gap(dataset))
    gappy = quoted(name for name, codes in zip(dataset.names, dataset.codes, strict=True) if codes.min() == GAP)
    if not len(kept):
        raise DataError(f"Every row has a gap in one of {gappy}, so none is left to test. Leave a column out.")
    notify(f"Left out {dataset.rows - len(kept):,} of {dataset.rows:,} rows, for their gaps in {gappy}.")
    return dataset.take(kept)
