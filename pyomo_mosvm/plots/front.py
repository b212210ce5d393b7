"""Error against number of features."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from pyomo_mosvm.plots.canvas import BLUE, GREY, ORANGE, shortened
from pyomo_mosvm.tolerance import beats

_MOST_LABELS = 5


def draw_front(
    ax: Axes,
    *,
    points: Sequence[tuple[float, float, bool]],
    supports: Sequence[Sequence[str]],
    bounds: Sequence[tuple[float, float, float]],
    title: str,
    error_name: str,
) -> None:
    """`points` are (size, error, is proven), and `bounds` are (limit, lower, upper)."""
    last = max([points[-1][0], *(limit for limit, lower, upper in bounds if beats(lower, upper))])
    bounds = [bound for bound in bounds if bound[0] <= 2 * last + 20]  # a long flat tail says nothing more
    limits, _, uppers = zip(*bounds, strict=True)
    ax.hlines(uppers, limits, [*limits[1:], limits[-1]], color=BLUE, linewidth=1, alpha=0.5)
    if gaps := [bound for bound in bounds if beats(bound[1], bound[2])]:
        sizes, lowers, tops = zip(*gaps, strict=True)
        ax.vlines(sizes, lowers, tops, color=ORANGE, linewidth=5, alpha=0.3, label="where the least error may lie")
    for proven, face, label in ((True, BLUE, "optimal"), (False, "white", "best found")):
        if chosen := [point[:2] for point in points if point[2] == proven]:
            ax.plot(*zip(*chosen, strict=True), "o", color=BLUE, markerfacecolor=face, label=label, zorder=3)

    previous: Sequence[str] = ()
    for (size, error, _), support in list(zip(points, supports, strict=True))[:_MOST_LABELS]:
        if support and len(limits) <= 40:
            nested = bool(previous) and set(previous) <= set(support)
            text = "+ " * nested + ", ".join(name for name in support if not nested or name not in previous)
            ax.annotate(
                shortened(text, 40),
                (size, error),
                xytext=(5, 5),
                textcoords="offset points",
                rotation=35,
                rotation_mode="anchor",
                fontsize=8,
                color=GREY,
                parse_math=False,
            )
        previous = support

    ax.set_title(shortened(title, 80), parse_math=False, loc="left")
    ax.set(xlabel="Number of features", ylabel=error_name)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.margins(x=0.04, y=0.08)
    ax.grid(alpha=0.2)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="upper right")
