"""The command's front door: its list of commands, and how it ends.

Commands reach the library through the package's lazy names, so that `--help` starts at once.
"""

import gc
import os
import re
import sys
from typing import Annotated

import typer

import arcwise as aw
from arcwise.cli import (
    active_learning,
    check,
    compare,
    confidence,
    independence,
    learning,
    questions,
    rows,
    sensitivity,
    study,
    tables,
    training,
)
from arcwise.cli.output import printable
from arcwise.cli.status import clear_progress, showing_status
from arcwise.runtime.errors import ArcwiseError

BAD_INPUT, INTERRUPTED = 2, 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for _module in (
    learning,
    confidence,
    check,
    independence,
    questions,
    rows,
    sensitivity,
    tables,
    study,
    compare,
    training,
    active_learning,
):
    for _command in _module.COMMANDS:
        app.command()(_command)

# The library's messages name options as Python spells them.
_KEYWORD = re.compile(
    r'\b(decimal|day_first|sheet|header|separator|encoding|gaps|method|score|continuous|discretise|target)=\[?("[^"]*"|\w*)\]?'
)
_KINDS = re.compile(r'\bkinds=\{"([^"]*)": "(\w+)"\}')


def _show_version(asked: bool) -> None:
    if asked:
        print(f"arcwise {aw.__version__}")
        raise typer.Exit


@app.callback()
def arcwise(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    """Learn Bayesian networks from tables, and ask them questions.

    \b
    Example:
      arcwise example asia -o asia.csv
      arcwise learn asia.csv -o asia.json
      arcwise query asia.json lung --given smoke=yes
    """


def run() -> None:
    """Run the command as a process."""
    # Start-up makes many objects and little garbage, and tearing them all down at the end is wasted time.
    gc.set_threshold(200_000)
    sys.unraisablehook = _end_if_interrupted
    status = main(sys.argv[1:])
    gc.freeze()
    sys.exit(status)


def main(arguments: list[str]) -> int:
    """Run a command line, and give its exit status."""
    try:
        with showing_status(in_command_terms):
            app(arguments, prog_name="arcwise")
    except SystemExit as ending:
        if ending.code == INTERRUPTED:
            return _fail("Interrupted.", INTERRUPTED)
        return int(ending.code or 0)
    except KeyboardInterrupt:
        return _fail("Interrupted.", INTERRUPTED)
    except ArcwiseError as error:
        return _fail(f"Error: {in_command_terms(str(error))}", BAD_INPUT)
    except MemoryError:
        return _fail("Error: This machine has too little free memory for the job.", BAD_INPUT)
    return 0


def in_command_terms(message: str) -> str:
    """Respell the options in a message as flags.

    >>> in_command_terms('Give decimal="," or day_first=False.')
    'Give --decimal "," or --month-first.'
    """

    def flag(match: re.Match[str]) -> str:
        special = {
            "day_first=True": "--day-first",
            "day_first=False": "--month-first",
            "header=False": "--header 0",
            "header=True": "--header 1",
        }
        name = "gap" if match[1] == "gaps" else match[1].replace("_", "-")
        return special.get(match[0], f"--{name} {match[2]}".strip())

    return _KEYWORD.sub(flag, _KINDS.sub(r'--kind "\1=\2"', printable(message))).replace("max_parents", "--max-parents")


def _end_if_interrupted(lost: "sys.UnraisableHookArgs") -> None:
    """A Ctrl-C within one of the compiler's callbacks cannot be raised, and leaves the compiler broken."""
    if issubclass(lost.exc_type, KeyboardInterrupt):
        clear_progress()
        os._exit(_fail("Interrupted.", INTERRUPTED))
    sys.__unraisablehook__(lost)


def _fail(message: str, status: int) -> int:
    print(message, file=sys.stderr, flush=True)
    return status
