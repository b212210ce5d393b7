"""One classifier of a front, and what is known at one limit."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, PrivateAttr

from pyomo_mosvm.data.cells import numbers
from pyomo_mosvm.data.dataset import Floats, Label
from pyomo_mosvm.data.table import table_from
from pyomo_mosvm.errors import InputError, listing
from pyomo_mosvm.results.status import Status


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
        table = table_from(X)
        names = list(table.cells.columns)
        if any(isinstance(name, str) for name in getattr(X, "columns", ())):
            if absent := [name for name in self.weights if name not in names]:
                raise InputError(f"X lacks the column {listing(absent)}, which this classifier uses.")
            place = {name: name for name in self.weights}
        elif len(names) == len(self._features):
            place = dict(zip(self._features, names, strict=True))
        else:
            raise InputError(f"X has {len(names)} columns, but the classifier was fitted on {len(self._features)}.")
        scores = np.full(len(table.cells), self.intercept)
        for name, weight in self.weights.items():
            values = numbers(table, place[name])
            if (gaps := np.flatnonzero(np.isnan(values))).size:
                raise InputError(f"Column {name!r} has no value in {table.place(gaps[0])}. Fill it, or drop the row.")
            scores += weight * values
        return scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        alike = type(self._classes[0]) is type(self._classes[1])
        return np.array(self._classes, dtype=None if alike else object)[(self.decision_function(X) > 0).astype(int)]
