"""The command that compares learners on known networks."""

import math
import re
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import arcwise as aw
from arcwise.cli.options import AsJson, Commands, Output, Seed, check_output, listed
from arcwise.cli.output import check_table_output, deliver_rows, json_text, show, show_table
from arcwise.runtime.errors import OptionError
from arcwise.runtime.notices import notify

# The heading, scale and format of each measure.
_SHOWN = {
    "shd": ("SHD", 1, ".1f"),
    "f1": ("Arc F1", 1, ".2f"),
    "bde": ("BDe", 1, ",.0f"),
    "loglik": ("Log-likelihood", 1, ",.0f"),
    "seconds": ("Time, ms", 1000, ",.2f"),
}


def study(
    networks: Annotated[list[str], Argument(metavar="NETWORK...", help='Files of true networks, or "asia".')],
    rows: Annotated[str, Option(metavar="N,N", help="The sample sizes.")] = "100,500,1000",
    methods: Annotated[str, Option(metavar="A,B", help="The methods of learn.")] = "auto",
    scores: Annotated[str, Option(metavar="A,B", help="The scores of learn, or such as 'bdeu(ess=10)'.")] = "auto",
    repeats: Annotated[int, Option(help="The number of samples of each size.")] = 10,
    ess: Annotated[float, Option(help="The prior's weight, in rows.")] = 1.0,
    fresh_rows: Annotated[int, Option(help="The rows on which BDe and log-likelihood are measured.")] = 5000,
    seed: Seed = 0,
    output: Output = None,
    plot: Annotated[Path | None, Option(help="Draw the result, as .png, .svg or .pdf.")] = None,
    measure: Annotated[str | None, Option(help="What to draw: shd (default), f1, bde, loglik or seconds.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure how well methods and scores recover known networks.

    \b
    Example:
      arcwise study asia alarm.bif --rows 100,500 --methods hc,tabu --scores k2,bic --repeats 100
      arcwise study asia --methods hc --scores 'bdeu,bdeu(ess=10)' -o study.csv --plot study.png
    """
    from arcwise.files.disk import format_suffix, replacing
    from arcwise.report.study_plot import check_plot

    sizes = listed(rows)
    if not all(size.isdecimal() and not re.match(r"0\d", size) for size in sizes):
        raise OptionError(f'--rows takes whole numbers with commas between them, as in 100,1000, not "{rows}".')
    if measure and plot is None:
        raise OptionError("--measure says what to draw, so it needs --plot.")
    check_plot(plot, measure or "shd")
    for path in (output, plot):
        check_output(path, *map(Path, networks))
    saves_json = output is not None and format_suffix(output) == ".json"
    if not saves_json:
        check_table_output(output)
    summary = aw.study(
        networks,
        rows=[int(size) for size in sizes],
        methods=listed(methods),
        scores=listed(scores),
        repeats=repeats,
        ess=ess,
        fresh_rows=fresh_rows,
        seed=seed,
    )
    if output is not None and saves_json:
        with replacing(output) as file:
            file.write(json_text(summary.to_dict("records")).encode())
        notify(f"Saved as {output}.")
    elif output is not None:
        deliver_rows(summary, output, as_json=False)
    if plot is not None:
        aw.plot_study(summary, plot, measure=measure or "shd")
        notify(f"Saved the plot as {plot}.")
    if as_json:
        deliver_rows(summary, None, as_json)
    else:
        _show_summary(summary.to_dict("records"), repeats, fresh_rows)


def _show_summary(cells: list[dict[Any, Any]], repeats: int, fresh_rows: int) -> None:
    columns: dict[str, list[Any]] = {key.title(): [cell[key] for cell in cells] for key in list(cells[0])[:4]}
    for measure, (heading, scale, form) in _SHOWN.items():
        means, spreads = (
            ["" if math.isnan(value := cell[f"{measure}_{part}"]) else format(value * scale, form) for cell in cells]
            for part in ("mean", "sd")
        )
        width = max(map(len, means))
        columns[heading] = [
            mean.rjust(width) + (f" ({sd})" if sd else "") for mean, sd in zip(means, spreads, strict=True)
        ]
    show_table(list(columns), zip(*columns.values(), strict=True))
    opening = f"Mean (standard deviation) over {repeats:,} samples. " if repeats > 1 else ""
    show("", f"{opening}BDe and log-likelihood are on {fresh_rows:,} fresh rows.")


COMMANDS: Commands = [study]
