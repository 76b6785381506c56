"""What all plots share: their colours, the look of a panel, and how they are saved."""

from typing import TYPE_CHECKING

from arcwise.files.disk import PathLike, format_suffix, replacing
from arcwise.runtime.errors import FileError, quoted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Okabe and Ito's colours. Shapes repeat what they say, for print and for any kind of colour vision.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#000000")
SHAPES = "osD^vPX*"
GRID_COLOUR = "0.87"
_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot_path(path: PathLike | None) -> None:
    if path is not None and format_suffix(path) not in _SUFFIXES:
        raise FileError(f"Cannot write a plot as {path}; the name must end in {quoted(_SUFFIXES)}.")


def style_rows(panel: "Axes") -> None:
    """Dress a panel whose rows are names and whose horizontal axis is a measure."""
    panel.grid(axis="x", color=GRID_COLOUR)
    panel.locator_params(axis="x", nbins=6)
    panel.ticklabel_format(axis="x", scilimits=(-3, 4), useMathText=True, useOffset=False)
    panel.set_axisbelow(True)
    panel.tick_params(axis="y", length=0)
    panel.spines[["top", "right", "left"]].set_visible(False)


def save_plot(figure: "Figure", path: PathLike | None) -> None:
    if path is not None:
        with replacing(path) as file:
            figure.savefig(file, format=format_suffix(path)[1:], dpi=150)
