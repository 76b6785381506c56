"""A table of predictions that can be lined up with the rows that they are for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from arcwise.files.tables.frames import picked_names
from arcwise.inference.rows import RowEngine
from arcwise.model.network import Network
from arcwise.runtime.errors import OptionError, quoted
from arcwise.stats.matching import encode_for, match_columns
from arcwise.stats.row_reading import Rows


def missing_variable(net: Network, rows: Rows) -> str:
    """Give the one variable for which a table has no column, or an empty one."""
    places, hidden = match_columns(net.dag.nodes, rows.frame), net.provenance.get("hidden", ())
    lacking = [name for name in net.dag.nodes if name not in places or rows.frame.iloc[:, places[name]].isna().all()]
    lacking = [name for name in lacking if name not in hidden] or lacking
    if len(lacking) != 1:
        reason = f"lacks {quoted(lacking)}" if lacking else f"has all of {quoted(net.dag.nodes)}"
        raise OptionError(f"Say what to predict with --target: the table {reason}.")
    return lacking[0]


def prediction_table(
    net: Network,
    rows: Rows,
    target: str | None,
    *,
    keep: Sequence[str] | None = None,
    log_likelihood: bool = False,
    engine: RowEngine | None = None,
) -> pd.DataFrame:
    """Give the columns to `keep`, by default those that are not variables, and then what the network says."""
    engine, frame = engine or RowEngine(net), rows.frame
    used = set(match_columns(net.dag.nodes, frame).values())
    others = [name for place, name in enumerate(frame.columns) if place not in used]
    columns: dict[str, Any] = {name: frame[name] for name in (others if keep is None else picked_names(keep, [*frame]))}
    variable = None if target is None else net.variable(target)
    unread = [] if variable is None else [variable.name]
    ignore = [] if log_likelihood else unread
    dataset = encode_for(engine.variables, rows, ignore=ignore, optional=[*unread, *engine.hidden])
    found: dict[str, Any] = {}
    if variable is not None:
        answers = engine.predict(dataset, variable.name)
        if variable.continuous:
            found = {"prediction": answers[:, 0], "sd": answers[:, 1]}
        else:
            best = np.where(np.isnan(answers[:, 0]), -1, answers.argmax(axis=1))
            found = {"prediction": pd.Categorical.from_codes(best, pd.Index(variable.states))}
            found |= {f"P({variable.name}={state})": answers[:, at] for at, state in enumerate(variable.states)}
    if log_likelihood:
        found["log_likelihood"] = engine.row_log_likelihoods(dataset)
    for name in found:
        if name in columns:
            columns[f"{name} (input)"] = columns.pop(name)
    return pd.DataFrame(columns | found, index=frame.index)
