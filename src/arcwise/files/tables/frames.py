"""DataFrames: their names and arrays, the kinds that they remember, and frames from Arrow."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from arcwise.files.tables.labels import categorical, natural_order
from arcwise.model.column import Column, Kind
from arcwise.model.spelling import find_name, label_of
from arcwise.runtime.errors import DataError, OptionError, check_choice, quoted

Kinds = Mapping[Any, Kind | str]

KINDS_ATTRIBUTE = "arcwise_kinds"
"""The key in `DataFrame.attrs` of the kinds that a column's dtype and content would not give again."""

MEASURED_ATTRIBUTE = "arcwise_measured"
"""The key of the columns that a file declares as numbers, but that have so few integers that they hold labels."""


def names_of(frame: pd.DataFrame, *, distinct: bool = True) -> list[str]:
    """Give a frame's column names as text, after refusing a frame with nothing in it."""
    names = [name if type(name) is str else label_of(name) for name in frame.columns.tolist()]
    if not names or not len(frame):
        raise DataError(f"The table has no {'rows' if names else 'columns'}.")
    if distinct:
        check_distinct(names, "The table")
    return names


def check_distinct(names: Collection[str], where: str, advice: str = "") -> None:
    """Refuse column names of which two are the same."""
    if len(set(names)) < len(names):
        twice = [name for name, times in Counter(names).items() if times > 1]
        raise DataError(f"{where} has more than one column named {quoted(twice)}; rename or drop one.{advice}")


def arrays_of(frame: pd.DataFrame) -> Iterator[Any]:
    """Give each column's NumPy or pandas array. The public ways build a Series, at many times the cost."""
    arrays: Iterator[Any] = frame._iter_column_arrays()  # type: ignore[operator]
    return arrays


def chosen_kinds(kinds: Kinds | None, names: Collection[str]) -> dict[str, Kind]:
    """Check the kinds that a user gave, and key them by the table's own spelling of the names."""
    if kinds is None:
        return {}
    if not isinstance(kinds, Mapping):
        raise OptionError(f'kinds must map column names to kinds, as in {{"zip": "label"}}, not {kinds!r}.')
    for name, kind in kinds.items():
        check_choice(f'The kind of "{name}"', kind, list(Kind))
    return {find_name(name, names, "column"): Kind(kind) for name, kind in kinds.items()}


def picked_names(only: Iterable[object], names: Collection[str]) -> list[str]:
    """Give the table's own spelling of each name that a user picked."""
    return [find_name(name, names, "column") for name in ([only] if isinstance(only, str) else only)]


def recalled_kind(frame: pd.DataFrame, name: str, values: Any) -> Kind | None:
    """Give the kind that a frame remembers for a column, unless the column was converted since."""
    remembered = frame.attrs.get(KINDS_ATTRIBUTE)
    kind = remembered.get(name) if isinstance(remembered, dict) else None
    if kind in (Kind.NUMBER, Kind.WEIGHT) and values.dtype.kind in "iuf":
        return Kind(kind)
    if kind in (Kind.TEXT, Kind.IDENTIFIER) and (isinstance(values.dtype, pd.StringDtype) or values.dtype == "O"):
        return Kind(kind)
    return None


def owned(column: Column) -> Column:
    """Make a column fit to hand to a user: its labels are text, and its values can be written to."""
    return column._replace(values=_writable(_with_text_labels(column.values)))


def frame_of(columns: Iterable[Column], remembered: Mapping[str, Kind]) -> pd.DataFrame:
    """Put typed columns in a frame, with the kinds that it is to remember."""
    frame = pd.DataFrame({name: values for name, _, values in columns}, copy=False)
    if remembered:
        frame.attrs[KINDS_ATTRIBUTE] = {name: kind.value for name, kind in remembered.items()}
    return frame


def from_arrow(data: Any) -> pd.DataFrame:
    """Convert an Arrow table, or anything that streams as one."""
    try:
        table = pa.table(data)
        from_pandas = table.schema.pandas_metadata is not None
        fields = [field.with_type(_convertible(field.type)) for field in table.schema]
        frame: pd.DataFrame = table.cast(pa.schema(fields, table.schema.metadata)).to_pandas(date_as_object=False)
    except (pa.ArrowException, TypeError, ValueError, KeyError, SyntaxError) as error:
        raise DataError(f"The table cannot be converted from Arrow: {error}.") from None
    for position, values in enumerate(list(arrays_of(frame))):
        # Such a dictionary lists its labels as the rows happened to bring them.
        if isinstance(values, pd.Categorical) and not values.ordered and not from_pandas:
            by_label = {label_of(category): category for category in values.categories}
            frame.isetitem(position, values.set_categories([by_label[label] for label in natural_order(by_label)]))
    return frame


def _convertible(dtype: Any) -> Any:
    """Polars has string views and unsigned codes, which not every PyArrow turns into pandas."""
    if pa.types.is_dictionary(dtype):
        return pa.dictionary(pa.int32(), _convertible(dtype.value_type), dtype.ordered)
    return pa.large_string() if pa.types.is_string_view(dtype) else dtype


def _with_text_labels(values: Any) -> Any:
    if not isinstance(values, pd.Categorical) or values.categories.dtype == "str":
        return values
    return categorical(values.codes, [label_of(category) for category in values.categories])


def _writable(values: Any) -> Any:
    stored = values._codes if isinstance(values, pd.Categorical) else values  # type: ignore[attr-defined]
    return values.copy() if isinstance(stored, np.ndarray) and not stored.flags.writeable else values
