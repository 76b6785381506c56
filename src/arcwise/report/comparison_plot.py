"""The pictures of a comparison of classifiers: their ranking, and their curves for one class."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from arcwise.files.disk import PathLike
from arcwise.report.style import COLOURS, GRID_COLOUR, SHAPES, check_plot_path, save_plot, style_rows
from arcwise.runtime.errors import OptionError, check_choice

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from arcwise.workflows.compare_result import Comparison


class _Chart(NamedTuple):
    curve: str
    title: str
    x: str
    y: str
    x_label: str
    y_label: str
    steps: str = "default"


# Between two cut-offs the rows are those of the higher, and precision is not linear in recall: so both are steps.
_CHARTS = {
    "roc": _Chart("roc", "ROC", "fp_rate", "tp_rate", "False positive rate", "True positive rate"),
    "precision-recall": _Chart(
        "precision-recall", "Precision and recall", "recall", "precision", "Recall", "Precision", "steps-pre"
    ),
    "calibration": _Chart("calibration", "Calibration", "predicted", "observed", "Predicted chance", "Observed share"),
    "accuracy": _Chart("cutoff", "Accuracy by cut-off", "cutoff", "accuracy", "Cut-off", "Accuracy", "steps-post"),
    "f": _Chart("cutoff", "F by cut-off", "cutoff", "f", "Cut-off", "F{beta:g}", "steps-post"),
}
_PANELS = {
    "all": ("ranking", *_CHARTS),
    "ranking": ("ranking",),
    "roc": ("roc",),
    "precision-recall": ("precision-recall",),
    "calibration": ("calibration",),
    "cutoff": ("accuracy", "f"),
}
_DASHES = ("-", "--", "-.", ":")
_NAME_WIDTH = 28


def check_plot(path: PathLike | None, kind: str) -> None:
    """Refuse what `plot_comparison` would refuse, before the work of the comparison."""
    check_choice("The kind of plot", kind, _PANELS)
    check_plot_path(path)


def plot_comparison(
    comparison: "Comparison",
    path: PathLike | None = None,
    *,
    kind: str = "all",
    label: object = None,
    models: Sequence[str] | None = None,
    beta: float = 1.0,
) -> "Figure":
    """Draw what `compare` gave, with all the `models` on each chart, and save it.

    `kind` is "ranking", "roc", "precision-recall", "calibration", "cutoff" or "all". The curves set the class
    `label`, by default the rarest, against the rest.
    """
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    from arcwise.workflows.compare_result import BASELINE, Comparison

    check_plot(path, kind)
    if not isinstance(comparison, Comparison):
        raise OptionError(f"The plot needs the result of compare, not {type(comparison).__name__}.")
    asked = [models] if isinstance(models, str) else models or comparison.models
    styles = _styles([comparison.model_name(name) for name in asked], BASELINE)
    names, positive = _PANELS[kind], comparison.positive_class(label)
    columns = min(len(names), 3)
    size = (4.2 * columns + 2.2, 0.4 + max(3.9, 0.24 * len(styles)) * math.ceil(len(names) / columns))
    figure = Figure(size, layout="constrained")
    panels = figure.subplots(math.ceil(len(names) / columns), columns, squeeze=False, gridspec_kw={"hspace": 0.05})
    for name, panel in zip(names, panels.flat, strict=True):
        if name == "ranking":
            _draw_ranking(panel, comparison, styles)
        else:
            _draw_curves(panel, name, comparison.curve(_CHARTS[name].curve, label=positive, beta=beta), styles, beta)
    subject = comparison.target if kind == "ranking" else f"{comparison.target} = {positive} against the rest"
    figure.suptitle(textwrap.fill(f"{subject}, by {comparison.split}", int(10 * size[0])), parse_math=False)
    if kind != "ranking":
        marks = [Line2D([], [], **style) for style in styles.values()]
        figure.legend(marks, map(_shown, styles), loc="outside right center", frameon=False)
    save_plot(figure, path)
    return figure


def _shown(name: str) -> str:
    """Matplotlib would read the text between two dollar signs as mathematics."""
    return textwrap.fill(name, _NAME_WIDTH, max_lines=2, placeholder="…").replace("$", r"\$")


def _styles(names: Sequence[str], baseline: str) -> dict[str, dict[str, Any]]:
    styles: dict[str, dict[str, Any]] = {}
    for number, name in enumerate(names):
        lap, place = divmod(number - (baseline in styles), len(COLOURS))
        own = {"color": COLOURS[place], "ls": _DASHES[lap % len(_DASHES)], "marker": SHAPES[number % len(SHAPES)]}
        look = {"color": "0.6", "ls": ":", "marker": "o"} if name == baseline else own
        styles[name] = {**look, "ms": 4.5, "lw": 1.4, "zorder": 3 - number / len(names)}
    return styles


def _draw_ranking(panel: "Axes", comparison: "Comparison", styles: dict[str, dict[str, Any]]) -> None:
    table = comparison.intervals()
    if comparison.metric == "accuracy":
        table = comparison.summary[["accuracy", "accuracy_low", "accuracy_high"]].set_axis(table.columns, axis=1)
    for place, (name, style) in enumerate(styles.items()):
        mean, low, high = table.loc[name].to_numpy()
        panel.plot([low, high], [place, place], color=style["color"], lw=1.4)
        panel.plot(mean, place, **style)[0].set_markersize(6)
    panel.set_yticks(range(len(styles)), map(_shown, styles))
    panel.set_ylim(len(styles) - 0.4, -0.6)
    panel.set_title("Ranking", loc="left", fontsize=11)
    panel.set_xlabel(f"{comparison.metric}, with its {100 * comparison.level:g}% interval")
    style_rows(panel)


def _draw_curves(
    panel: "Axes", name: str, points: "pd.DataFrame", styles: dict[str, dict[str, Any]], beta: float
) -> None:
    chart = _CHARTS[name]
    if name in ("roc", "calibration"):
        panel.plot([0, 1], [0, 1], color="0.75", lw=1, zorder=1)
    for model, style in styles.items():
        own = points[points["model"] == model]
        x, y = own[chart.x].clip(upper=1).tolist(), own[chart.y].tolist()
        if chart.curve == "cutoff":
            x, y = [*x, 0], [*y, y[-1]]
        elif name == "precision-recall":
            x, y = [0, *x[1:]], [y[1], *y[1:]]
        panel.plot(x, y, drawstyle=chart.steps, markevery=None if name == "calibration" else [], **style)
    panel.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel=chart.x_label, ylabel=chart.y_label.format(beta=beta))
    panel.set_title(chart.title, loc="left", fontsize=11)
    panel.grid(color=GRID_COLOUR, lw=0.6)
    panel.set_axisbelow(True)
    panel.spines[["top", "right"]].set_visible(False)
