"""One classifier of a front, and what is known at one limit."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PrivateAttr

from pyomo_mosvm.data.cells import numbers
from pyomo_mosvm.data.dataset import Floats, Label
from pyomo_mosvm.data.table import table_from
from pyomo_mosvm.errors import InputError, listing
from pyomo_mosvm.results.status import Status

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Record(BaseModel):
    """A part of a result. It holds no NaN or infinity, so it is always strict JSON."""

    model_config = ConfigDict(allow_inf_nan=False)


class Bound(Record):
    """The least error with a complexity of at most `limit` lies between `lower` and `upper`."""

    limit: int | float
    lower: float
    upper: float
    status: Status
    lower_within_bound: float | None = None
    """The solver's bound among scaled weights of at most `big_m`, where that M is not proven."""
    big_m: float | None = None
    cut_off: bool = False
    """Whether a classifier was seen that beats `lower_within_bound`."""


class Point(Record):
    """A linear classifier in the data's own units: a row is the positive class where weights·x + intercept > 0."""

    error: float
    hinge: float
    complexity: int | float
    support: list[str]
    weights: dict[str, float]
    intercept: float
    misclassified: int
    lower_bound: float
    status: Status
    lower_within_bound: float | None = None
    big_m: float | None = None
    cut_off: bool = False
    objective: float | None = None
    """C·error + complexity, for a single-objective fit. The status is then about this."""
    objective_bound: float | None = None
    """A lower bound on the least objective. It assumes no M."""

    _features: list[str] = PrivateAttr(default_factory=list)
    _classes: tuple[Label, Label] = PrivateAttr((-1, 1))

    def decision_function(self, X: Any) -> Floats:
        """weights·x + intercept for each row.

        A DataFrame is matched by column name and needs only this point's columns. An array needs every column of the
        original input, in order.
        """
        return np.asarray(self._values(X, list(self.weights)) @ list(self.weights.values()) + self.intercept)

    def _values(self, X: Any, wanted: list[str]) -> Floats:
        table = table_from(X)
        names = list(table.cells.columns)
        if any(isinstance(name, str) for name in getattr(X, "columns", ())):
            if absent := [name for name in wanted if name not in names]:
                raise InputError(f"X lacks the column {listing(absent)}, which this classifier uses.")
            place = {name: name for name in wanted}
        elif len(names) == len(self._features):
            place = dict(zip(self._features, names, strict=True))
        else:
            raise InputError(f"X has {len(names)} columns, but the classifier was fitted on {len(self._features)}.")
        values = np.empty((len(table.cells), len(wanted)))
        for position, name in enumerate(wanted):
            values[:, position] = numbers(table, place[name])
            if (gaps := np.flatnonzero(np.isnan(values[:, position]))).size:
                raise InputError(f"Column {name!r} has no value in {table.place(gaps[0])}. Fill it, or drop the row.")
        return values

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        alike = type(self._classes[0]) is type(self._classes[1])
        return np.array(self._classes, dtype=None if alike else object)[(self.decision_function(X) > 0).astype(int)]

    def plot(self, X: Any, y: Any, ax: "Axes | None" = None) -> "Axes":
        """Draw rows and their labels with the separating and bounding planes, for at most three columns in use.

        With three columns, or if `ax` has three dimensions, the drawing has too.
        """
        from pyomo_mosvm.plots.canvas import new_axes
        from pyomo_mosvm.plots.planes import draw_planes

        dimensions = max(2, len(self.weights)) if ax is None else 3 if ax.name == "3d" else 2
        if len(self.weights) > min(dimensions, 3) or len(self._features) < dimensions:
            raise InputError(
                f"A classifier that uses {len(self.weights)} of {len(self._features)} columns cannot be drawn in "
                f"{min(dimensions, 3)} dimensions. Take a point with fewer features, such as best(max_features=3)."
            )
        names = sorted(list(dict.fromkeys([*self.weights, *self._features]))[:dimensions], key=self._features.index)
        values, labels = self._values(X, names), np.asarray(y, dtype=object).ravel()
        if len(labels) != len(values):
            raise InputError(f"y has {len(labels)} labels, but X has {len(values)} rows. Give one label a row.")
        ax = ax or new_axes("3d" if dimensions == 3 else None)
        weights = np.array([self.weights.get(name, 0.0) for name in names])
        draw_planes(
            ax, values, labels == self._classes[1], weights, self.intercept, names, list(map(str, self._classes))
        )
        return ax
