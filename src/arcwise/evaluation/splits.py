"""Ways to part rows into those that a model learns from and those that it is tested on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from arcwise.evaluation.counts import Codes
from arcwise.runtime.seeds import stream_key

Rows = NDArray[np.intp]


class Fold(NamedTuple):
    """One model's worth of work. Rows are positions in the table, in ascending order."""

    repeat: int
    number: int
    test: Rows
    pool: Rows
    """The rows that may be learned from unless they are tested. Folds share it, so that thousands take no room."""
    overlaps: bool = False
    """Whether the tested rows are learned from too."""

    @property
    def train(self) -> Rows:
        return self.pool if self.overlaps else np.setdiff1d(self.pool, self.test, assume_unique=True)


def fold_places(classes: Codes, groups: Codes | None, folds: int, seed: int, repeat: int = 0) -> Rows:
    """Give each row its fold, with the classes spread evenly and any groups kept whole."""
    if groups is None:
        return stratified_places(classes, folds, seed, repeat)
    return grouped_places(classes, groups, folds, seed, repeat)


def stratified_places(classes: Codes, folds: int, seed: int, repeat: int = 0) -> Rows:
    """Give each row its fold. Rows are dealt out a class after another, so no fold has two more of one than another."""
    places = np.empty(len(classes), np.intp)
    places[_shuffled_by_class(classes, seed, repeat)] = np.arange(len(classes)) % folds
    return places


def grouped_places(classes: Codes, groups: Codes, folds: int, seed: int, repeat: int = 0) -> Rows:
    """Give each row its fold, keeping each group whole. Groups are numbered from 0, with none left out.

    The largest group goes first, each to the fold that has least of the group's classes so far.
    """
    held = np.zeros((groups.max() + 1, classes.max() + 1))
    np.add.at(held, (groups, classes), 1)
    shares, sizes = held / np.maximum(held.sum(axis=0), 1), held.sum(axis=1)
    shuffled = _generator(seed, repeat).permutation(len(held))
    filled, rows, places = np.zeros((folds, held.shape[1])), np.zeros(folds), np.empty(len(held), np.intp)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        place = places[group] = np.lexsort((rows, filled @ shares[group]))[0]
        filled[place] += shares[group]
        rows[place] += sizes[group]
    return places[groups]


def cross_validation(places: Codes, repeat: int = 0) -> list[Fold]:
    """Make the folds that test each place in turn."""
    order, every = np.argsort(places, kind="stable"), np.arange(len(places))
    tests = np.split(order, np.flatnonzero(np.diff(places[order])) + 1)
    return [Fold(repeat, number, test, every) for number, test in enumerate(tests)]


def percentage_split(classes: Codes, groups: Codes | None, share: float, seed: int, repeat: int = 0) -> Fold:
    """Test on about a share of the rows: of each class, or else of whole groups. Neither side is left empty."""
    if groups is None:
        order = _shuffled_by_class(classes, seed, repeat)
        count = int(np.clip(round(share * len(order)), 1, len(order) - 1))
        test = np.sort(order[((np.arange(count) + 0.5) * len(order) / count).astype(np.intp)])
    else:
        test = _last_rows(_generator(seed, repeat).permutation(groups.max() + 1)[groups], share)
    return Fold(repeat, 0, test, np.arange(len(classes)))


def time_split(moments: Codes, share: float) -> Fold:
    """Test on the latest share of the rows. `moments` holds each row's rank among the distinct times."""
    return Fold(0, 0, _last_rows(moments, share), np.arange(len(moments)))


def time_folds(moments: Codes, folds: int) -> list[Fold]:
    """Cut time into `folds` + 1 periods, and test each but the first on a model of all before it.

    Rows of the same moment stay together, so ties can leave fewer folds.
    """
    starts = np.sort(moments)[np.arange(1, folds + 1) * len(moments) // (folds + 1)]
    periods = np.searchsorted(np.unique(np.maximum(starts, 1)), moments, side="right")
    return [
        Fold(0, number, np.flatnonzero(periods == number + 1), np.flatnonzero(periods <= number))
        for number in range(periods.max())
    ]


def _last_rows(ranks: Codes, share: float) -> Rows:
    """Give the rows from the rank on that leaves nearest to a share of them."""
    from_rank = np.bincount(ranks)[::-1].cumsum()[::-1]
    return np.flatnonzero(ranks > np.abs(from_rank[1:] - share * len(ranks)).argmin())


def _generator(seed: int, repeat: int) -> np.random.Generator:
    return np.random.default_rng(stream_key(seed, "split", repeat))


def _shuffled_by_class(classes: Codes, seed: int, repeat: int) -> Rows:
    shuffled = _generator(seed, repeat).permutation(len(classes))
    return shuffled[np.argsort(classes[shuffled], kind="stable")]
