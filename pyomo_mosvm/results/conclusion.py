"""What an engine has established, before it is joined with its provenance into a `Front`."""

from typing import NamedTuple

from pyomo_mosvm.results.point import Bound, Point


class Conclusion(NamedTuple):
    points: list[Point]
    bounds: list[Bound]
    warnings: list[str]
    big_m: float | None = None
    solver: str | None = None
    gap: float | None = None
    nodes: int | None = None
