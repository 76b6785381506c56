"""The picture of a study: a panel for each network and sample size, with a row for each method."""

from typing import TYPE_CHECKING, Any

from arcwise.files.disk import PathLike
from arcwise.report.style import COLOURS, SHAPES, check_plot_path, save_plot, style_rows
from arcwise.runtime.errors import DataError, check_choice, quoted

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

AXIS_LABELS = {
    "shd": "Structural Hamming distance (lower is better)",
    "f1": "Arc F1 (higher is better)",
    "bde": "BDe score on fresh rows (higher is better)",
    "loglik": "Log-likelihood of fresh rows (higher is better)",
    "seconds": "Processor seconds (lower is better)",
}


def check_plot(path: PathLike | None, measure: str) -> None:
    """Refuse what `plot_study` would refuse, before the work of the study."""
    check_choice("measure", measure, AXIS_LABELS)
    check_plot_path(path)


def plot_study(summary: "pd.DataFrame", path: PathLike | None = None, *, measure: str = "shd") -> "Figure":
    """Draw one measure of what `study` gave, as means with a standard deviation either side, and save it."""
    from matplotlib.figure import Figure

    check_plot(path, measure)
    needed = ["network", "rows", "method", "score", f"{measure}_mean", f"{measure}_sd"]
    if not set(needed) <= set(getattr(summary, "columns", ())) or summary.empty:
        raise DataError(f"The plot needs the rows of a study, with the columns {quoted(needed)}.")
    networks, sizes, scores = (list(summary[key].unique()) for key in ("network", "rows", "score"))
    learners = summary[["method", "score"]].drop_duplicates().sort_values("method", key=_by_first_sight, kind="stable")
    height = 0.9 + 0.13 * len(learners) + 0.2 * learners["method"].nunique()
    figure = Figure((max(1 + 3.2 * len(sizes), 6.5), 0.9 + height * len(networks)), layout="constrained")
    spacing = {"wspace": 0.05, "hspace": 0.06}
    panels = figure.subplots(len(networks), len(sizes), sharex="row", sharey=True, squeeze=False, gridspec_kw=spacing)
    # Each method's scores lie together, with a space before the next method.
    learners["place"] = (1 + 1.2 * (learners["method"] != learners["method"].shift())).cumsum()
    marks: dict[str, Any] = {}
    for (network, size), cells in summary.merge(learners).groupby(["network", "rows"]):
        panel = panels[networks.index(network), sizes.index(size)]
        panel.set_title(f"{network}, {size:,} rows", loc="left", fontsize=11, parse_math=False)
        marks |= _draw_panel(panel, cells, scores, measure)
    middles = learners.groupby("method")["place"].mean()
    panels[0, 0].set_yticks(middles, middles.index)
    panels[0, 0].set_ylim(learners["place"].max() + 1.1, learners["place"].min() - 1.1)
    figure.legend(
        marks.values(), marks, loc="outside upper center", ncols=min(len(marks), 2 + 2 * len(sizes)), frameon=False
    )
    figure.supxlabel(f"{AXIS_LABELS[measure]}: mean ± standard deviation", fontsize=10)
    save_plot(figure, path)
    return figure


def _by_first_sight(values: "pd.Series[Any]") -> Any:
    return values.factorize()[0]


def _draw_panel(panel: "Axes", cells: "pd.DataFrame", scores: list[str], measure: str) -> dict[str, Any]:
    """Give each score's mark, for the legend."""
    marks = {}
    for number, score in enumerate(scores):
        own = cells[cells["score"] == score]
        style: dict[str, Any] = {"color": COLOURS[number % len(COLOURS)], "fmt": SHAPES[number % len(SHAPES)]}
        spread = own[f"{measure}_sd"].fillna(0)
        marks[score] = panel.errorbar(own[f"{measure}_mean"], own["place"], xerr=spread, ms=5, lw=1.2, **style)[0]
    for _, places in list(cells.groupby("method", sort=False)["place"])[1::2]:
        panel.axhspan(places.min() - 1.1, places.max() + 1.1, color="0.95", zorder=0, lw=0)
    style_rows(panel)
    return marks
