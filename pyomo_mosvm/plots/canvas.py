"""Colours, and drawing into a file without a screen or pyplot's global state."""

import io
import warnings
from collections.abc import Callable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#0b5fa5", "#d9730d", "#555555"


def png(draw: Callable[[Axes], object]) -> bytes:
    figure = Figure(figsize=(8, 5), layout="constrained")
    draw(figure.add_subplot())
    content = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script that the font lacks
        figure.savefig(content, format="png", dpi=130)
    return content.getvalue()


def shortened(text: str, width: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in text)
    return text if len(text) <= width else text[: width - 1] + "…"
