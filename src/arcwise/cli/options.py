"""The options that several commands share."""

import functools
import inspect
import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from typer import Argument, Option

from arcwise.runtime.errors import FileError, OptionError

Command = TypeVar("Command", bound=Callable[..., None])
Commands = list[Callable[..., None]]

Data = Annotated[Path, Argument(metavar="DATA", help="A table: CSV, TSV, xlsx, Parquet, JSON Lines or ARFF.")]
Model = Annotated[Path, Argument(metavar="MODEL", help="A network: JSON, BIF, XMLBIF, NET, XDSL, DSC, UAI or DNE.")]
Output = Annotated[Path | None, Option("--output", "-o", help="The file to write; its suffix picks the format.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Seed = Annotated[int, Option(help="The seed of all random choices.")]


def repeated(flag: str, metavar: str, meaning: str) -> Any:
    return Option(flag, metavar=metavar, help=f"{meaning} May be repeated.", show_default=False)


def with_groups(**groups: Callable[..., Any]) -> Callable[[Command], Command]:
    """Give a command the options of other functions. Each keyword names the parameter that gets the result."""

    def decorate(command: Command) -> Command:
        members = {name: inspect.signature(group).parameters for name, group in groups.items()}

        @functools.wraps(command)
        def expanded(**values: Any) -> None:
            results = {name: groups[name](**{key: values.pop(key) for key in keys}) for name, keys in members.items()}
            command(**values, **results)

        own = [each for name, each in inspect.signature(command).parameters.items() if name not in groups]
        every = [
            each.replace(kind=each.KEYWORD_ONLY) for each in [*own, *(p for m in members.values() for p in m.values())]
        ]
        expanded.__signature__ = inspect.Signature(every)  # type: ignore[attr-defined]
        expanded.__annotations__ = {each.name: each.annotation for each in every}
        return expanded  # type: ignore[return-value]

    return decorate


def reading_options(
    kind: Annotated[
        list[str] | None,
        repeated("--kind", "COLUMN=KIND", "label, number, date, text, identifier or weight."),
    ] = None,
    only: Annotated[str | None, Option(metavar="A,B", help="Read only these columns.")] = None,
    gap: Annotated[list[str] | None, repeated("--gap", "TEXT", "A further spelling of a missing value.")] = None,
    encoding: Annotated[str | None, Option(help="The file's encoding, such as cp1250.")] = None,
    sheet: Annotated[str | None, Option(help="A workbook's sheet, by name or number.")] = None,
    separator: Annotated[str | None, Option(help="The character between cells.")] = None,
    header: Annotated[int | None, Option(help="The row with the column names; 0 if there is none.")] = None,
    decimal: Annotated[str | None, Option(help="The decimal mark, . or ,")] = None,
    day_first: Annotated[
        bool | None, Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False)
    ] = None,
) -> dict[str, Any]:
    """Give the keyword arguments of `read_table`."""
    return {
        "kinds": assignments("--kind", kind) or None,
        "only": None if only is None else listed(only),
        "gaps": gap or (),
        "encoding": encoding,
        "sheet": sheet,
        "separator": "\t" if separator == r"\t" else separator,
        "header": False if header == 0 else header,
        "decimal": decimal,
        "day_first": day_first,
    }


def listed(text: str) -> list[str]:
    """Split at commas."""
    return [item.strip() for item in text.split(",") if item.strip()]


def assignments(flag: str, texts: Iterable[str] | None, names: Collection[str] = ()) -> dict[str, str]:
    """Split each NAME=VALUE at its first "=", or at a later one if that leaves one of `names`.

    >>> assignments("--given", ["age=<=40", "a=b=c"], ["age", "a=b"])
    {'age': '<=40', 'a=b': 'c'}
    """
    found: dict[str, str] = {}
    for text in texts or ():
        places = [at for at, character in enumerate(text) if character == "="]
        if not places:
            raise OptionError(f'{flag} takes NAME=VALUE, not "{text}".')
        at = next((at for at in places if text[:at].strip() in names), places[0])
        name, value = text[:at].strip(), text[at + 1 :].strip()
        if found.setdefault(name, value) != value:
            raise OptionError(f'{flag} gives {name} twice, as "{found[name]}" and "{value}".')
    return found


def costs_of(texts: Iterable[str] | None) -> dict[tuple[object, object], float] | None:
    """Read each --cost TRUE:PREDICTED=NUMBER."""
    costs: dict[tuple[object, object], float] = {}
    for text in texts or ():
        pair, _, amount = text.rpartition("=")
        try:
            actual, predicted = pair.split(":")
            costs[actual.strip(), predicted.strip()] = float(amount)
        except ValueError:
            raise OptionError(f'--cost takes TRUE:PREDICTED=NUMBER, as in ill:well=5, not "{text}".') from None
    return costs or None


def check_output(output: Path | None, *inputs: Path) -> None:
    """Refuse, before any long work, an output that has no folder or would replace an input."""
    if output is None:
        return
    if not output.absolute().parent.is_dir():
        raise FileError(f"Cannot write {output}: there is no folder {output.parent}.")
    for path in inputs:
        if output.exists() and path.exists() and os.path.samefile(output, path):
            raise FileError(f"Cannot write {output}: it is also the input. Choose another name.")
