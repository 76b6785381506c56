"""Spells the parts of a Bayesian classifier for a person to read."""

from collections.abc import Sequence

import numpy as np

from arcwise.classifiers.features import Features
from arcwise.model.variable import Variable
from arcwise.runtime.arrays import Array, Floats, Ints

MOST_STATES_SHOWN = 20

_FEWEST_DIGITS, _EXACT_DIGITS = 6, 17


def class_line(classes: Array, log_prior: Floats) -> str:
    shares = (f"{label} {share:.3f}" for label, share in zip(classes, np.exp(log_prior), strict=True))
    return f"Classes: {listed(list(shares))}"


def listed(items: Sequence[str]) -> str:
    """Join items with commas, cutting a long list short."""
    hidden = len(items) - MOST_STATES_SHOWN
    return ", ".join(items[:MOST_STATES_SHOWN]) + (f" and {hidden:,} more" if hidden > 0 else "")


def state_names(features: Features, cuts: Floats, column: int) -> tuple[str, ...]:
    """Give a column's labels, or its intervals with as few digits as tell them apart."""
    if features.sizes[column]:
        return features.states[column]
    name, points = features.names[column], cuts[column][cuts[column] < np.inf].tolist()
    if name not in features.dates:
        roundings = (
            [float(f"{at:.{digits}g}") for at in points] for digits in range(_FEWEST_DIGITS, _EXACT_DIGITS + 1)
        )
        points = next(rounded for rounded in roundings if len(set(rounded)) == len(points))
    return Variable.from_cuts(name, points, dated=name in features.dates).states


def arc_lines(features: Features, cuts: Floats, parents: Ints) -> list[str]:
    """Give a table of each column's parents and states."""
    rows = [["Column", "Parents", "States"]]
    for column, name in enumerate(features.names):
        shown = listed(state_names(features, cuts, column))
        rows.append([name, ", ".join(features.names[at] for at in parents[column] if at >= 0) or "-", shown])
    return aligned(rows)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Pad rows of cells into columns. A row may stop short."""
    widths = [max(len(row[at]) for row in rows if at < len(row)) for at in range(len(rows[0]))]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
