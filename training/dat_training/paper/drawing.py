"""What the figures share: a colour for each model, and a way to disk."""

import io
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dat_bridge.atomic import write_atomically

# Okabe and Ito's colours, which readers with any colour vision tell apart.
_COLORS = {
    "Humans": "#444444",
    "DAT": "#d55e00",
    "Non-DAT": "#999999",
    "Mask-CR": "#56b4e9",
    "Non-CR": "#009e73",
    "DAT (shift scorer)": "#e69f00",
    "Live DAT": "#0072b2",
    "Live Non-DAT": "#cc79a7",
}


def color_of(name: str) -> str:
    return _COLORS.get(name, "#7b3294")


def new_figure(width_inches: float, height_inches: float) -> Figure:
    return Figure((width_inches, height_inches), dpi=100, layout="constrained")


def add_legend(figure: Figure, axes: Axes) -> None:
    handles, names = axes.get_legend_handles_labels()
    figure.legend(handles, names, loc="outside upper center", ncols=9, frameon=False, fontsize=9)


def save_figure(figure: Figure, path: Path) -> None:
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    content = io.BytesIO()
    figure.savefig(content, format="png")
    write_atomically(path, content.getvalue())
