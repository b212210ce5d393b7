"""What cross-validation found, and which point of the front it chose."""

from typing import Literal

from pyomo_mosvm.results.point import Record
from pyomo_mosvm.results.status import Status

Metric = Literal["accuracy", "balanced_accuracy", "auc"]


class HeldOut(Record):
    """Means over the folds, with their standard errors, of the best classifier with at most k features."""

    k: int
    l1: float
    accuracy: float
    accuracy_se: float
    balanced_accuracy: float
    balanced_accuracy_se: float
    auc: float
    auc_se: float
    frequency: dict[str, float]
    """For each feature that any fold used, the share of the folds that did."""


class Selection(Record):
    k: int
    """The least k whose score is within one standard error of the best."""
    l1: float
    support: list[str]
    """The features of the chosen point, fitted on all rows."""
    metric: Metric
    folds: int
    seed: int | None
    status: Status
    """The weakest of the folds' fronts."""
    scores: list[HeldOut]

    @property
    def held_out(self) -> HeldOut:
        return next(score for score in self.scores if (score.k, score.l1) == (self.k, self.l1))
