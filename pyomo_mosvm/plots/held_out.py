"""Held-out scores against number of features."""

from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pyomo_mosvm.plots.canvas import BLUE, GREY, ORANGE


def draw_held_out(
    ax: Axes, sizes: Sequence[int], scores: Mapping[str, tuple[Sequence[float], Sequence[float]]], chosen: int
) -> None:
    """`scores` has means and standard errors by name. The first is the one that decided, and shows its errors."""
    for place, (name, (means, errors)) in enumerate(scores.items()):
        style: dict[str, Any] = {
            "color": (BLUE, ORANGE, GREY)[place],
            "label": name,
            "marker": "os^"[place],
            "markersize": 4,
        }
        ax.errorbar(
            sizes, means, errors if place == 0 else None, capsize=3, linewidth=1.5 if place == 0 else 0.8, **style
        )
    ax.axvline(chosen, color=GREY, linestyle=":", label=f"chosen: k = {chosen}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
