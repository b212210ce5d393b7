"""A Pareto front with its bounds and provenance, in memory and on disk."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from pyomo_mosvm.data.dataset import Label
from pyomo_mosvm.data.encoding import Column
from pyomo_mosvm.errors import InputError, plural
from pyomo_mosvm.problem.statement import find_loss
from pyomo_mosvm.results.alternatives import Agreement, Alternative, alternatives_csv
from pyomo_mosvm.results.folder import ALTERNATIVES, SEGMENTS, Contents, holds_planes, save_in
from pyomo_mosvm.results.point import BasePoint, Bound, Point, Record
from pyomo_mosvm.results.segment import Mix, Segment
from pyomo_mosvm.results.selection import Calibration, Selection
from pyomo_mosvm.results.spreadsheet import csv_bytes
from pyomo_mosvm.results.status import Status
from pyomo_mosvm.results.storage import front_files, parse_saved, read_saved, strict_json
from pyomo_mosvm.results.twin_point import TwinPoint
from pyomo_mosvm.runtime.budget import StopReason
from pyomo_mosvm.runtime.tolerance import beats, is_within
from pyomo_mosvm.settings import Settings, options_with
from pyomo_mosvm.settings.option import Role

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

FORMAT = 1
_NOT_OF_THE_PROBLEM = {*options_with(Role.READING, Role.METHOD, Role.SOLVER, Role.RUN), "class_weight"}
"""The settings that say how to solve, and those whose effect the record of the data holds."""


class DataRecord(Record):
    """Which data were used, and the numbers derived from them that are part of the problem."""

    source: str | None = None
    digest: str
    rows: int
    dropped_rows: int
    label: str | None
    one_against_rest: bool
    weighted: bool
    """Whether the rows had sample weights."""
    weight_column: str | None
    class_weights: tuple[float, float]
    scales: dict[str, float]
    """By encoded column."""
    encoding: tuple[Column, ...]


class Front(Record):
    """The nondominated points of error against complexity, and bounds on the least error at every limit."""

    format: Literal[1] = 1
    model: str
    engine: str
    status: Status
    stopped: StopReason | None = None
    """Why the computation ended early, if it did."""
    features: list[str]
    classes: tuple[Label, Label]
    points: list[Point] = Field(min_length=1)
    bounds: list[Bound] = Field(min_length=1)
    segments: list[Segment] = Field(default_factory=list)
    """The whole front of ℓ₁ or SVM₀, from the tree engine if it was given no limits."""
    alternatives: list[Alternative] = Field(default_factory=list)
    """With the option of that name: the best sets of each size, in order."""
    agreement: list[Agreement] = Field(default_factory=list)
    """For each size, how far those sets agree."""
    complexity_name: str = "Number of features"
    gap: float | None = None
    """For a convex front: no error between the first and last point lies more than this below the line through them."""
    big_m: float | None = None
    formulation_file: str | None = None
    """The name of the user's formulation, on which `lower_within_bound` rests. The file is never read from here."""
    formulation_digest: str | None = None
    """The SHA-256 of that file."""
    cut_off: bool = False
    warnings: list[str] = Field(default_factory=list)
    selection: Selection | None = None
    """What `mosvm select` found."""
    seconds: float
    nodes: int | None = None
    """Of branch and bound, over all subproblems."""
    solves: int | None = None
    """The subproblems that went to the solver, without the LPs that find starts, derive M or refit."""
    settings: Settings
    data: DataRecord
    versions: dict[str, str]

    def model_post_init(self, _context: Any) -> None:
        for point in self.points:
            self._attach(point)

    def _attach(self, point: Point) -> Point:
        """Tell the point what it needs to read new rows."""
        point._features, point._classes, point._encoding = self.features, self.classes, self.data.encoding
        return point

    def __repr__(self) -> str:
        return f"<Front of {self.model}: {plural(len(self.points), 'point')}, {self.status}>"

    def __str__(self) -> str:
        table = self.to_frame()[["complexity", "error", "lower_bound", "misclassified", "status", "support"]]
        return f"{self!r}\n{table.to_string(index=False)}"

    @property
    def _is_discrete(self) -> bool:
        """Whether the complexity takes whole values only."""
        return all(isinstance(bound.limit, int) for bound in self.bounds)

    @property
    def _is_fit(self) -> bool:
        """Whether it holds just the point of a single-objective fit."""
        return self.points[0].objective is not None

    @property
    def _is_weighted(self) -> bool:
        return self.data.weighted or self.data.class_weights != (1, 1)

    @property
    def _error_name(self) -> str:
        name = "weighted " * self._is_weighted + find_loss(self.settings.error).title
        return name.capitalize() + " + ℓ₁ penalty" * bool(self.settings.l1) + " + ridge" * bool(self.settings.l2)

    @property
    def _drops(self) -> list[tuple[float, float, float]]:
        """Where a segment's end is open: the complexity, and the errors from which and to which the front drops."""
        return [(*each.ends[1], self.at(each.ends[1][0]).error) for each in self.segments if not each.closed[1]]

    def _norm(self, point: BasePoint) -> float:
        """‖w‖₁ of the point's scaled weights."""
        planes = point._coefficients.values()
        return sum(abs(weight) * self.data.scales[name] for weights, _ in planes for name, weight in weights.items())

    def best(self, max_features: int | None = None) -> Point:
        """The point of least error among those with at most `max_features` features.

        Parameters
        ----------
        max_features : int, optional
            By default there is no limit.

        Examples
        --------
        >>> from pyomo_mosvm import compute_front
        >>> compute_front("wine", max_features=2).best(1).complexity
        1
        """
        allowed = [point for point in self.points if max_features is None or len(point.support) <= max_features]
        if not allowed:
            fewest = min(len(point.support) for point in self.points)
            raise InputError(f"No point has at most {max_features} features; the smallest has {fewest}.")
        return min(allowed, key=lambda point: point.error)

    def at(self, limit: float) -> Point:
        """The best classifier that the front has within a limit on the complexity.

        Inside a segment, that is a mix of the classifiers at its ends, whose `hinge` and `misclassified` are None. Else
        it is one of the points, with the status and lower bound that hold at this limit.

        Parameters
        ----------
        limit : float
            The largest complexity to allow.

        Examples
        --------
        >>> from pyomo_mosvm import compute_front
        >>> point = compute_front("tp3", model="l1", scale="none").at(0.5)
        >>> round(point.error, 2), point.status
        (5.85, <Status.OPTIMAL: 'optimal'>)
        """
        if not (allowed := [point for point in self.points if is_within(point.complexity, limit)]):
            raise InputError(
                f"No classifier of this front has a complexity of at most {limit:g}. The simplest has "
                f"{self.points[0].complexity:.12g}."
            )
        point = allowed[-1]
        segment = next((segment for segment in self.segments if segment._holds(limit)), None)
        if segment is not None and point.complexity < limit:
            fields = segment._mixed(limit)
            used = {
                column.name for column in self.data.encoding if not fields["weights"].keys().isdisjoint(column.encoded)
            }
            return self._attach(Mix(**fields, support=[name for name in self.features if name in used]))
        if point.complexity >= limit:
            return point
        # The tree gives these fronts whole unless limits were asked for. A level one has a point and no segments.
        is_traced = self.model in ("l1", "svm0") and self.engine == "tree"
        is_whole = is_traced and not (self.settings.epsilon or self.settings.points) and self.status is Status.OPTIMAL
        later = [bound.lower for bound in self.bounds if bound.limit >= (limit // 1 if self._is_discrete else limit)]
        lower = min(point.error, max(later, default=point.lower_bound if is_whole else 0.0))
        status = Status.FEASIBLE if beats(lower, point.error) else point.status
        is_same = status is point.status and not beats(lower, point.lower_bound)
        return point if is_same else point.model_copy(update={"lower_bound": lower, "status": status})

    @property
    def chosen(self) -> Point:
        """The point that cross-validation chose; without that, the one of least error.

        Under a ridge penalty, the chosen point has the `intercept` and `misclassified` of its calibration. Its errors
        and status are those of the front's own point, which has the same weights.
        """
        return self._as_calibrated(self._within(self.selection._limit)) if self.selection else self.best()

    def _within(self, limit: float) -> Point:
        """The point of least error whose complexity is within the limit, or else the simplest."""
        allowed = [point for point in self.points if point.complexity <= limit]
        return min(allowed, key=lambda point: point.error, default=self.points[0])

    def _calibration(self, point: Point) -> Calibration | None:
        calibrations = self.selection.calibrations if self.selection else []
        return next((each for each in calibrations if each.complexity == point.complexity), None)

    def _as_calibrated(self, point: Point) -> Point:
        calibration = self._calibration(point)
        if calibration is None or calibration.intercept == point.intercept:
            return point
        return point.model_copy(update=calibration.model_dump(include={"intercept", "misclassified"}))

    def to_frame(self) -> "pd.DataFrame":
        """One row for each point, with a column `w[NAME]` for each column that any point uses.

        Two planes have `intercept0` and `w0[NAME]` for the first class, and `intercept1` and `w1[NAME]`.
        """
        import pandas as pd

        fields = ("complexity", "error", "lower_bound", "hinge", "misclassified")
        anywhere = {name for point in self.points for name in point._columns}
        used = [name for name in self.data.scales if name in anywhere]

        def numbers(point: BasePoint) -> dict[str, float]:
            row: dict[str, float] = {}
            for side, (weights, intercept) in point._coefficients.items():
                row |= {f"intercept{side}": intercept} | {f"w{side}[{name}]": weights.get(name, 0.0) for name in used}
            return row

        return pd.DataFrame(
            {name: getattr(point, name) for name in fields}
            | {"status": str(point.status), "support": "; ".join(point.support)}
            | numbers(point)
            for point in self.points
        )

    def to_json(self) -> str:
        """The text of front.json."""
        return strict_json(self.model_dump(mode="json"))

    def _fit_json(self) -> str:
        """The one point of a fit, with the result's provenance beside its own fields."""
        whole = self.model_dump(mode="json", exclude={"alternatives", "agreement", "bounds", "segments", "gap"})
        point = whole.pop("points")[0]
        return strict_json(point | {key: whole[key] for key in whole if key not in point})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the front, with its bounds where they are open.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. By default, in a new pyplot figure.
        """
        from pyomo_mosvm.plots.canvas import label_axes, new_axes, qualify_legend
        from pyomo_mosvm.plots.fonts import legible, shortened
        from pyomo_mosvm.plots.front import draw_curve, draw_segments, draw_sizes, make_room

        ax = ax or new_axes()
        points = [(point.complexity, point.error, point.status is Status.OPTIMAL) for point in self.points]
        bounds = [(bound.limit, bound.lower, bound.upper) for bound in self.bounds]
        if self._is_discrete:
            stand_ins = {name: f"feature {place}" for place, name in enumerate(self.features, 1)}
            supports = [[legible(name, stand_ins.get(name, name)) for name in point.support] for point in self.points]
            draw_sizes(ax, points, supports, bounds)
        elif self.segments:
            draw_segments(ax, points, bounds, self.segments)
        else:
            draw_curve(ax, points, bounds, convex=self.gap is not None)
        if self.selection:
            ax.axvline(self.chosen.complexity, color="grey", linestyle=":", label="chosen")
        negative, positive = (
            shortened(legible(str(name), f"the {role} class"), 22)
            for name, role in zip(self.classes, ("negative", "positive"), strict=True)
        )
        title = f"{positive} against {negative}: {self.status.replace('_', ' ')}"
        label_axes(ax, title, self.complexity_name, self._error_name)
        if self.formulation_file is not None and self.status is not Status.OPTIMAL:
            relation = "cut off by" if self.cut_off else "rests on"
            qualify_legend(ax, f"{relation} the formulation in {self.formulation_file}")
        make_room(ax, bounds)
        return ax

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write front.json, front.csv and front.png into the folder. Another result in it is set aside.

        Parameters
        ----------
        folder : path
            It is made if it does not exist.
        """
        save_in(folder, self._contents())

    def _contents(self) -> Contents:
        table = self.to_frame()
        files = front_files(self.to_json(), [table.columns, *table.itertuples(index=False)], self.plot)
        if rows := [segment._row() for segment in self.segments]:
            files[SEGMENTS] = csv_bytes([rows[0], *(row.values() for row in rows)])
        if self.alternatives:
            files[ALTERNATIVES] = alternatives_csv(self.alternatives, self.agreement, self.data.scales)
        return Contents(self, files, self.stopped is not None, self.settings.certify)

    def _answers_the_same(self, earlier: "Front") -> bool:
        """A selection answers the problem of each front that it chose among, but such a front answers no selection."""
        ignored = _NOT_OF_THE_PROBLEM | {"l1", "l2"}
        ours, theirs = (
            (front.data.digest, front.data.class_weights, front.settings.model_dump(exclude=ignored))
            for front in (self, earlier)
        )
        penalty = (self.settings.l1, self.settings.l2)
        if earlier.selection is None:
            return ours == theirs and penalty == (earlier.settings.l1, earlier.settings.l2) and self.selection is None
        return ours == theirs and any(score._penalty == penalty for score in earlier.selection.scores)

    @property
    def _shortfall(self) -> tuple[float, ...]:
        """What cross-validation lacks, then the status, then the gaps."""
        choice = (3, 0)
        if self.selection is not None:
            is_cut_short = self.stopped == "interrupted"
            choice = (2, -self.selection.folds) if is_cut_short else (self.selection.status is not Status.OPTIMAL, 0)
        gaps = [1 - bound.lower / bound.upper for bound in self.bounds if beats(bound.lower, bound.upper)]
        errors = sum(bound.upper for bound in self.bounds) if gaps else 0.0
        return *choice, list(Status).index(self.status), sum(gaps) / len(self.bounds), errors, self.gap or 0.0


class TwinFront(Front):
    """A front whose points have a plane for each class."""

    points: list[TwinPoint] = Field(min_length=1)  # type: ignore[assignment]

    @property
    def _error_name(self) -> str:
        name = "weighted " * self._is_weighted + "twin objective"
        return f"{name.capitalize()} (C = {self.settings.C or 1:.12g}, ε = {self.settings.l1:.12g})"


def front_class(model: object) -> type[Front]:
    return TwinFront if model == "twin" else Front


def load_front(run: str | os.PathLike[str]) -> Front:
    """Read a saved front.

    Parameters
    ----------
    run : path
        The folder that the front was saved in, or its front.json.

    Examples
    --------
    >>> from pyomo_mosvm import compute_front, load_front
    >>> compute_front("tp1", max_features=1).save("run")
    >>> load_front("run")
    <Front of l0: 2 points, optimal>
    """
    if os.path.isdir(run) and not os.path.exists(Path(run) / "front.json") and holds_planes(Path(run)):
        raise InputError(f"{run} holds a plane classifier, which has no front. Give a folder that `mosvm front` wrote.")
    path, content = read_saved(run, "front.json", FORMAT)
    if content.get("kind") == "pareto":
        raise InputError(
            f"{path} is from `mosvm pareto`, and holds no classifier. Give a folder that `mosvm front` wrote; in "
            "Python, read this one with load_pareto_front."
        )
    return parse_saved(front_class(content.get("model")), "front", path, content)
