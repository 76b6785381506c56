"""Results, on standard output."""

import json
import math
import os
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

import arcwise as aw
from arcwise.cli.status import clear_progress
from arcwise.runtime.errors import FileError
from arcwise.runtime.notices import notify

if TYPE_CHECKING:
    import pandas as pd

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_BAR_WIDTH = 20


def printable(text: str) -> str:
    """Spell out control characters, so that a name from a file cannot steer the terminal."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def show(*lines: str) -> None:
    _emit("\n".join(map(printable, lines)) + "\n")


def show_json(value: Any) -> None:
    _emit(json_text(value))


def json_text(value: Any) -> str:
    return json.dumps(_finite(value), indent=2) + "\n"


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns, numbers to the right. Nothing is cut short, so the output can be searched."""
    body = list(rows)
    numeric = [any(isinstance(row[at], int | float) for row in body) for at in range(len(header))]
    cells = [[printable(spell(cell)) for cell in row] for row in [header, *body]]
    widths = [max(cell_len(row[at]) for row in cells) for at in range(len(header))]

    def pad(text: str, width: int, right: bool) -> str:
        space = " " * (width - cell_len(text))
        return space + text if right else text + space

    show(*("  ".join(map(pad, row, widths, numeric)).rstrip() for row in cells))


def spell(value: object) -> str:
    """
    >>> spell(1234567), spell(0.123456), spell(-45200.475), spell(None)
    ('1,234,567', '0.1235', '-45,200', '')
    """
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.4g}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def chance(probability: float) -> str:
    """Spell a probability so that a small one does not look impossible."""
    return f"{probability:.1e}" if 0 < probability < 5e-5 else f"{probability:.4f}"


def bar(share: float) -> str:
    return "#" * round(_BAR_WIDTH * share)


def check_table_output(output: Path | None) -> None:
    """Refuse, before any long work, a name that no table can be written under."""
    from arcwise.files.tables.write import check_table_suffix

    if output is not None:
        check_table_suffix(output)


def deliver_rows(frame: "pd.DataFrame", output: Path | None, as_json: bool) -> None:
    """Save a table, or print it as CSV or JSON."""
    if output is not None:
        aw.write_table(frame, output)
        notify(f"Wrote {len(frame):,} rows to {output}.")
    if as_json:
        show_json(frame.astype(object).where(frame.notna(), None).to_dict("records"))
    elif output is None:
        from arcwise.files.tables.write import table_text

        text = table_text(frame)
        if sys.stdout is not None and sys.stdout.isatty():
            show(*text.splitlines())
        else:
            _emit(text, "utf-8")


def _emit(text: str, encoding: str | None = None) -> None:
    """Write in the given encoding, or the terminal's. A closed pipe is left to Typer, which ends quietly."""
    clear_progress()
    if sys.stdout is None:
        raise FileError("Cannot print the result: standard output is closed.")
    try:
        sys.stdout.buffer.write(text.encode(encoding or sys.stdout.encoding, "backslashreplace"))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        # Python would try the rest of the buffer again at exit, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise FileError(f"Cannot print the result: {error.strerror}.") from None


def _finite(value: Any) -> Any:
    """JSON has no NaN, no infinity and no dates."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
