"""One column, from whatever holds it to a typed `Column`. Files and frames both come through here."""

import numbers as abstract
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from arcwise.files.tables.cells import GAP_MARK, Cells, Mask, Reading, Texts, matches, unguard
from arcwise.files.tables.dates import read_dates
from arcwise.files.tables.guessing import (
    are_few_integers,
    are_whole,
    is_id_name,
    kind_of_numbers,
    kind_of_words,
)
from arcwise.files.tables.labels import categorical, labels_of_numbers, labels_of_words
from arcwise.files.tables.numbers import Numbers, plain_numbers, read_numbers
from arcwise.model.column import Column, Kind
from arcwise.model.spelling import label_of
from arcwise.runtime.errors import DataError, quoted

MAX_STRAY_SHARE = 0.05
"""The share of filled cells in a column of numbers or dates that may be words, and so become gaps."""

_NUMERIC = (Kind.NUMBER, Kind.WEIGHT)
_EXACT_INTEGERS = 2**53
# Postal codes and card numbers: as floats they would lose their zeros or their last digits.
_CODE = r"0\d{2,}|\d{16,}"
_SURE_GAP_MARK = r"(?i)n/?a|nan|null|\?|#n/a|#.+!"


def convert(name: str, values: Any, kind: Kind | None, reading: Reading) -> Column:
    """Type a NumPy or pandas array, or Arrow text. Without a kind, guess it."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _from_texts(name, values, kind, reading)
    if isinstance(values, pd.Categorical) and kind in (None, Kind.LABEL):
        return Column(name, Kind.LABEL, values)
    if isinstance(values.dtype, pd.SparseDtype):
        values = np.asarray(values)
    if values.dtype.kind == "M" and kind in (None, Kind.DATE):
        moments = pd.DatetimeIndex(values)
        return Column(name, Kind.DATE, (moments.tz_convert(None) if moments.tz else moments).to_numpy())
    if values.dtype.kind == "m":
        values = pd.TimedeltaIndex(values).total_seconds().to_numpy()
    if values.dtype.kind == "b" and kind in _NUMERIC:
        values = pd.array(values, dtype="Float64")
    numbers = _as_numbers(values)
    if numbers is not None and kind is not Kind.DATE and not reading.gaps:
        return _from_numbers(name, numbers, kind)
    return _from_texts(name, as_texts(values), kind, reading)


def as_texts(values: Any) -> Texts:
    """Spell the values of a NumPy or pandas array, as Arrow strings with a null for each gap."""
    if isinstance(values.dtype, pd.StringDtype):
        return pa.array(values)
    try:
        # Among objects, True and 1 are equal, and would be taken for one value.
        codes, distinct = pd.factorize(_spelled(values) if values.dtype == object else values)
        spellings = pa.array([label_of(value) for value in distinct], pa.large_string())
    except (TypeError, NotImplementedError):
        return as_texts(np.asarray(values, dtype=object))
    except UnicodeError as error:
        raise DataError(f"The table holds text that is not valid Unicode: {error}.") from None
    return spellings.take(pa.array(codes, mask=codes < 0))


def _spelled(objects: Any) -> NDArray[Any]:
    if pd.api.types.infer_dtype(objects) == "string":
        return np.asarray(objects)
    pairs = zip(objects, pd.isna(objects), strict=True)
    return np.array([None if gap else label_of(value) for value, gap in pairs], dtype=object)


def _as_numbers(values: Any) -> NDArray[Any] | None:
    """Give an array that holds nothing but numbers as a NumPy one, with NaN for its gaps."""
    if values.dtype.kind in "iuf":
        if isinstance(values, np.ndarray):
            return values
        if not values.isna().any():
            return np.asarray(values)
    elif values.dtype != object or not all(
        isinstance(value, abstract.Real | Decimal) and not isinstance(value, bool) for value in values[~pd.isna(values)]
    ):
        return None
    try:
        numbers = pd.Series(values).to_numpy(np.float64, na_value=np.nan)
    except OverflowError:
        return None
    return None if (np.abs(numbers) >= _EXACT_INTEGERS).any() and are_whole(numbers) else numbers


def _from_numbers(name: str, numbers: NDArray[Any], kind: Kind | None) -> Column:
    kind = kind or kind_of_numbers(name, numbers)
    if kind is Kind.LABEL:
        return Column(name, kind, labels_of_numbers(numbers))
    if kind not in _NUMERIC:
        exact = are_whole(numbers) and not (np.abs(numbers) >= _EXACT_INTEGERS).any()
        texts = pa.array(numbers, from_pandas=True).cast(pa.int64()) if exact else as_texts(numbers)
        return Column(name, kind, _strings(texts))
    numbers = numbers.astype(np.float64, copy=False)
    if kind is Kind.WEIGHT and (bad := ~((numbers >= 0) & (numbers < np.inf))).any():
        row = int(bad.argmax())
        found = "empty" if np.isnan(numbers[row]) else label_of(numbers[row])
        raise DataError(f'The weight "{name}" is {found} in row {row + 1}; it must be finite and 0 or more.')
    return Column(name, kind, numbers)


def _from_texts(name: str, texts: Texts, kind: Kind | None, reading: Reading) -> Column:
    if (kind is None or kind in _NUMERIC) and not pa.types.is_dictionary(texts.type):
        # Measurements are nearly all distinct, so gathering their spellings would be wasted.
        plain = plain_numbers(texts, reading)
        if plain is not None and (kind or _are_measurements(name, texts, plain)):
            return _from_numbers(name, plain, kind or Kind.NUMBER)
    cells = Cells.of(texts, reading)
    if kind in (Kind.TEXT, Kind.IDENTIFIER):
        return _from_words(name, cells, kind, reading)
    if kind is None and not matches(cells.spellings, r"(?s).*[\d０-９].*").any():
        return _from_words(name, cells, kind, reading)
    marks = matches(cells.spellings, GAP_MARK)
    column = None
    if kind is not Kind.DATE:
        column = _try_numbers(name, cells, marks, kind, reading)
    if column is None and kind in (None, Kind.DATE):
        column = _try_dates(name, cells, marks, kind, reading)
    return column or _from_words(name, cells, kind, reading)


def _are_measurements(name: str, texts: Texts, numbers: NDArray[np.float64]) -> bool:
    """Tell whether plain numbers are a column of numbers, which their spelling cannot change."""
    if not are_whole(numbers):
        return True
    if kind_of_numbers(name, numbers) is not Kind.NUMBER or np.nanmax(numbers) >= 1e15:
        return False
    return not matches(texts.filter(pc.starts_with(texts, "0")), _CODE).any()


def _try_numbers(name: str, cells: Cells, marks: Mask, kind: Kind | None, reading: Reading) -> Column | None:
    if kind is Kind.LABEL:
        return _try_integer_labels(name, cells)
    numbers = read_numbers(name, cells.spellings, reading)
    unread = np.isnan(numbers.values)
    strays = unread & ~marks
    if kind is None and not _holds_numbers(name, cells, numbers, strays, reading):
        return None
    if kind is None and strays.any() and is_id_name(name):
        return None
    _account_for_unread(name, cells, unread, strays, kind, "numbers", reading)
    if numbers.bounded.any():
        bounds = quoted(cells.listed(numbers.bounded), most=4)
        reading.tell(f'In the column "{name}", read {bounds} as the bound itself.')
    if numbers.unit:
        reading.tell(f'In the column "{name}", read the numbers without their "{numbers.unit}".')
    if kind is None and len(cells.codes) > 2 * len(unread) and are_few_integers(numbers.values):
        labels = labels_of_numbers(numbers.values)
        return Column(name, Kind.LABEL, categorical(cells.spread(labels.codes, -1), list(labels.categories)))
    return _from_numbers(name, cells.spread(numbers.values, np.nan), kind)


def _try_integer_labels(name: str, cells: Cells) -> Column | None:
    """Labels that the user asked for keep their spelling, except that 12.0 is the label 12."""
    if not matches(cells.spellings, r"-?(?:0|[1-9]\d{0,14})(?:\.0+)?").all():
        return None
    numbers = np.asarray(pc.cast(cells.spellings, pa.float64()))
    return _from_numbers(name, cells.spread(numbers, np.nan), Kind.LABEL)


def _holds_numbers(name: str, cells: Cells, numbers: Numbers, strays: Mask, reading: Reading) -> bool:
    exact = numbers.values[~np.isnan(numbers.values) & ~numbers.bounded]
    if len(exact) <= np.count_nonzero(numbers.bounded | strays):
        return False
    if are_few_integers(exact):
        # Such a column holds labels either way, and as words they keep ">3", "None", "10%" and "01".
        worded = numbers.unit or numbers.bounded.any() or strays.any()
        return not (worded or matches(cells.spellings, r"0\d+|\d{16,}|(?i:none|nil|unknown)").any())
    if are_whole(exact) and matches(cells.spellings, _CODE).any():
        return False
    return _are_few(name, cells, strays, "numbers", reading)


def _try_dates(name: str, cells: Cells, marks: Mask, kind: Kind | None, reading: Reading) -> Column | None:
    dates = read_dates(name, cells.spellings, reading, requested=kind is not None)
    unread = np.isnat(dates)
    strays = unread & ~marks
    if kind is None and ((~unread).sum() <= strays.sum() or not _are_few(name, cells, strays, "dates", reading)):
        return None
    _account_for_unread(name, cells, unread, strays, kind, "dates", reading)
    return Column(name, Kind.DATE, cells.spread(dates, "NaT"))


def _are_few(name: str, cells: Cells, strays: Mask, what: str, reading: Reading) -> bool:
    if not strays.any():
        return True
    counts = cells.counts()
    if counts[strays].sum() <= MAX_STRAY_SHARE * counts.sum():
        return True
    reading.tell(
        f'The column "{name}" is not read as {what}, because it also holds '
        f"{quoted(cells.listed(strays), most=4)}. If these mean that a value is missing, list them in gaps=."
    )
    return False


def _account_for_unread(
    name: str, cells: Cells, unread: Mask, strays: Mask, kind: Kind | None, what: str, reading: Reading
) -> None:
    if kind is not None and strays.any():
        row = int(cells.spread(strays, False).argmax()) + 1
        raise DataError(
            f'The column "{name}" is to hold {what}, but from row {row} it has '
            f"{quoted(cells.listed(strays), most=4)}. Correct that, or list it in gaps=."
        )
    if unread.any():
        reading.tell(
            f'The column "{name}" holds {what}; read {quoted(cells.listed(unread), most=4)} as a gap '
            f"({cells.counts()[unread].sum():,} of {len(cells.codes):,} rows)."
        )


def _from_words(name: str, cells: Cells, kind: Kind | None, reading: Reading) -> Column:
    guessed, kind = kind is None, kind or kind_of_words(name, cells)
    if guessed and kind is Kind.LABEL:
        doubtful = matches(cells.spellings, _SURE_GAP_MARK)
        if doubtful.any():
            reading.tell(
                f'In the column "{name}", kept {quoted(cells.listed(doubtful))} as a label. '
                "If it means that a value is missing, list it in gaps=."
            )
    if reading.guarded:
        cells = cells._replace(spellings=unguard(cells.spellings))
    if kind is Kind.LABEL:
        return Column(name, kind, labels_of_words(name, cells, reading))
    return Column(name, kind, _strings(cells.spellings.take(pa.array(cells.codes, mask=cells.codes < 0))))


def _strings(values: Texts) -> Any:
    return pd.array(values.cast(pa.large_string()), dtype="str")
