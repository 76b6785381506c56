"""Dates as people spell them. A time with a zone is moved to UTC, and the zone is dropped."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from arcwise.files.tables.cells import Reading, Texts, matches
from arcwise.runtime.errors import DataError

Dates = NDArray[np.datetime64]

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = (
    "(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY, _YEAR, _BREAK = r"(\d\d?)(?:st|nd|rd|th)?", r"(\d{4}|\d\d)", r"(?:[-/. ]|[,.] )"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_TIME = (
    r"(?:(?:t|,? +| at )(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))?\s?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([+-])(\d\d):?(\d\d)?)?)?"
)
# Each form gives three fields in the order of its key; "?" is the day or the month.
_FORMS = (
    ("ymd", r"(\d{4})[-/.年] ?(\d\d?)[-/.月] ?(\d\d?)[.日]?"),
    ("??y", r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4})"),
    ("??y", r"(\d\d?)/(\d\d?)/(\d\d)"),
    ("??y", r"(\d\d)[-.](\d\d)[-.](\d\d)"),
    ("dmy", f"{_DAY}{_BREAK}?{_NAME}{_BREAK}?{_YEAR}"),
    ("mdy", f"{_NAME}{_BREAK}{_DAY}{_BREAK}{_YEAR}"),
    ("ymd", rf"(\d{{4}}){_BREAK}{_NAME}{_BREAK}{_DAY}"),
)
# These could as well be numbers or labels, so they are dates only on the user's word.
_FORMS_ON_REQUEST = (
    ("ymd", r"(\d{4})(\d\d)(\d\d)"),
    ("ymd", r"(\d{4})(?:[-/](\d\d?))?()"),
    ("dmy", rf"(){_NAME}{_BREAK}(\d{{4}})"),
)
_LAST_YEAR_OF_THIS_CENTURY = 68  # As in POSIX strptime.
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30")


def read_dates(name: str, texts: Texts, reading: Reading, *, requested: bool = False) -> Dates:
    """Read whichever of the trimmed texts are dates, with NaT for the others.

    >>> read_dates("seen", pa.array(["31/01/2024", "1/2/2024", "3 Feb 24"]), Reading()).astype("M8[D]")
    array(['2024-01-31', '2024-02-01', '2024-02-03'], dtype='datetime64[D]')
    """
    with suppress(pa.ArrowInvalid):
        pc.cast(texts[:16], pa.timestamp("us"))
        return np.asarray(pc.cast(texts, pa.timestamp("us")))
    forms = _FORMS + _FORMS_ON_REQUEST if requested else _FORMS
    dates = np.full((2, len(texts)), "NaT", "M8[us]")
    # Most columns have no dates, which one plain pattern shows sooner than all the forms do.
    for order, form in forms if requested or matches(texts, r"(?s).*\d\D+\d.*").any() else ():
        pattern = f"(?i){_WEEKDAY}{form}{_TIME}"
        found = matches(texts, pattern)
        if found.any():
            parse = re.compile(pattern).fullmatch
            fields = [match.groups() for match in map(parse, texts.filter(found).to_pylist()) if match]
            orders = ("dmy", "mdy") if order == "??y" else (order,)
            dates[:, found] = np.array([[_moment(way, row) for row in fields] for way in orders], "M8[us]")
    if requested and (serial := matches(texts, r"\d{5}(?:\.\d+)?")).any():
        days = np.asarray(pc.cast(texts.filter(serial), pa.float64()))
        dates[:, serial] = _SPREADSHEET_EPOCH + np.round(days * 86_400).astype("m8[s]")
    return _settle_order(name, texts, dates[0], dates[1], reading)


def _settle_order(name: str, texts: Texts, by_day: Dates, by_month: Dates, reading: Reading) -> Dates:
    if reading.day_first is not None:
        return by_day if reading.day_first else by_month
    only_day, only_month = ~np.isnat(by_day) & np.isnat(by_month), np.isnat(by_day) & ~np.isnat(by_month)
    if only_day.any() != only_month.any():
        return by_day if only_day.any() else by_month
    doubtful = by_day.view(np.int64) != by_month.view(np.int64)
    if not doubtful.any() or 2 * np.count_nonzero(~np.isnat(by_day) | only_month) < len(texts):
        return by_day
    if only_day.any():
        first, second = (min(texts.filter(only).to_pylist()) for only in (only_day, only_month))
        cause = f'"{first}" has the day first and "{second}" the month'
    else:
        cause = f'"{min(texts.filter(doubtful).to_pylist())}" may have the day or the month first'
    raise DataError(f'In the column "{name}", {cause}. Say which comes first, with day_first=True or day_first=False.')


def _moment(order: str, fields: tuple[str, ...]) -> datetime | None:
    year, month, day = (fields[order.index(part)] or "1" for part in "ymd")
    hour, minute, second, half, sign, zone_hours, zone_minutes = (field or "0" for field in fields[3:])
    century = 0 if len(year) > 2 else 2000 if int(year) <= _LAST_YEAR_OF_THIS_CENTURY else 1900
    hours = int(hour) if half == "0" else int(hour) % 12 + 12 * (half.lower() == "pm")
    zone = timedelta(hours=int(zone_hours), minutes=int(zone_minutes))
    try:
        month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
        moment = datetime(century + int(year), month_number, int(day), hours, int(minute))
        return moment + timedelta(seconds=float(second.replace(",", "."))) + (zone if sign == "-" else -zone)
    except (ValueError, OverflowError):
        return None
