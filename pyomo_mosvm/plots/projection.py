"""Several fronts in the objectives of one model."""

from collections.abc import Sequence
from itertools import cycle
from typing import Literal, NamedTuple

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pyomo_mosvm.plots.canvas import BLUE, GREY, ORANGE

_STYLES = ((BLUE, "o"), (ORANGE, "s"), ("#2e8b57", "^"), ("#a23b92", "D"), (GREY, "v"))


class Series(NamedTuple):
    name: str
    sizes: Sequence[float]
    errors: Sequence[float]
    joined: Literal["line", "steps"] | None
    """Only a front in its own objectives is joined: a projection may jump anywhere."""


def draw_projection(ax: Axes, fronts: Sequence[Series]) -> None:
    for (name, sizes, errors, joined), (colour, marker) in zip(fronts, cycle(_STYLES), strict=False):
        size = 4 if len(sizes) > 20 else 7
        ax.plot(sizes, errors, marker, color=colour, mfc="none", markersize=size, label=name, zorder=3)
        if joined == "line":
            ax.plot(sizes, errors, color=colour, linewidth=1)
        elif joined == "steps":
            last = max(max(front.sizes) for front in fronts)
            ax.hlines(errors, sizes, [*sizes[1:], last], color=colour, linewidth=1.5)
    if all(isinstance(size, int) for front in fronts for size in front.sizes):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
