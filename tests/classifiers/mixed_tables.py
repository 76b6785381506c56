"""Small tables for the tests of trees, rules and neighbours."""

import numpy as np
import pandas as pd

from arcwise.classifiers.features import Features

LOANS = pd.DataFrame(
    [
        ["high", "high", "yes", "good"],
        ["low", "high", "no", "bad"],
        ["low", "high", "yes", "good"],
        ["high", "low", "yes", "bad"],
        ["low", "low", "yes", "bad"],
    ],
    columns=["debts", "income", "married", "class"],
)


def parted(table):
    return table.iloc[:, :-1], table.iloc[:, -1]


def random_table(seed, rows=80, *, labels=3, gaps=0.1, sizes=(0, 3, 0, 2, 4)):
    """Give features, classes that depend on them with noise, and weights."""
    rng = np.random.default_rng(seed)
    values = np.column_stack(
        [rng.integers(size, size=rows) if size else rng.normal(size=rows).round(1) for size in sizes]
    )
    signal = np.sin(values @ rng.normal(size=len(sizes)) / 2) + rng.normal(0, 0.3, rows)
    classes = signal.argsort().argsort() * labels // rows
    values = np.where(rng.random(values.shape) < gaps, np.nan, values)
    names = tuple(f"c{column}" for column in range(len(sizes)))
    states = tuple(tuple(f"s{state}" for state in range(size)) for size in sizes)
    return Features(values, np.array(sizes), names, states), classes, rng.integers(1, 4, rows).astype(float)
