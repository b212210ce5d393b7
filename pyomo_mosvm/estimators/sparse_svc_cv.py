"""The scikit-learn estimator that chooses its size and its penalties by cross-validation."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold, check_cv

from pyomo_mosvm.data.dataset import Dataset, Indices
from pyomo_mosvm.data.fitting import unfitted_on_failure
from pyomo_mosvm.data.folds import check_groups, split
from pyomo_mosvm.errors import InputError
from pyomo_mosvm.estimators.canonical import canonical_front
from pyomo_mosvm.estimators.plan import make_plan
from pyomo_mosvm.estimators.selection import select
from pyomo_mosvm.estimators.sparse_svc import Solved, SparseSVC
from pyomo_mosvm.problem.problem import make_problem
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.runtime.progress import ignore
from pyomo_mosvm.settings import Settings
from pyomo_mosvm.settings.synonyms import penalties


class SparseSVCCV(SparseSVC):
    """`SparseSVC` with the number of features, up to `max_features`, chosen by the one-standard-error rule.

    With a ridge penalty, the intercept is set by the held-out calibration, and each search does a fixed amount of
    work unless there is a `time_limit`.

    Parameters
    ----------
    max_features : int or None
        The largest number to try; None for no limit.
    l1, l2 : float
        One penalty on the 1-norm, and one ridge penalty. A list or "auto" is read as `l1_grid` or `l2_grid`.
    l1_grid : list of float, optional
        Penalties on the 1-norm to choose among.
    l2_grid : list of float or "auto", optional
        Ridge penalties to choose among, or four that suit the number of rows.
    cv : int, splitter or list of splits
        A number gives stratified folds.
    metric : str, optional
        "accuracy", "balanced_accuracy" or "auc". By default accuracy, balanced if there are class weights.
    probability : bool
        Whether to offer `predict_proba`, calibrated on the folds of `cv`. It moves the intercept as in `SparseSVC`.
    error, class_weight, include, groups, signs, categorical, time_limit, n_jobs
        As for `SparseSVC`.

    Attributes
    ----------
    k_, l1_, l2_
        What was chosen; with more than two classes, a list with one for each class. `front_.selection` has the
        held-out scores.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> SparseSVCCV(max_features=2, cv=3).fit(X, y == 1).get_feature_names_out().tolist()
    ['color_intensity']
    """

    # The defaults for pickles that lack these.
    l1_grid: Any = None
    l2_grid: Any = None

    def __init__(
        self,
        max_features: int | None = 8,
        *,
        l1: Any = 0.0,
        l2: Any = 0.0,
        l1_grid: Any = None,
        l2_grid: Any = None,
        error: str = "hinge",
        cv: Any = 5,
        metric: str | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        include: Sequence[str] | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
        signs: Mapping[str, str] | None = None,
        categorical: Sequence[str] | None = None,
        probability: bool = False,
        time_limit: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            max_features,
            l1=l1,
            l2=l2,
            error=error,
            class_weight=class_weight,
            include=include,
            groups=groups,
            signs=signs,
            categorical=categorical,
            probability=probability,
            time_limit=time_limit,
            n_jobs=n_jobs,
        )
        self.l1_grid, self.l2_grid, self.cv, self.metric = l1_grid, l2_grid, cv, metric

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Compute the front in each fold and on all rows, and keep the chosen point.

        Parameters
        ----------
        X, y, sample_weight
            As for `SparseSVC.fit`.
        groups : array, optional
            One value for each row, such as its patient. If `cv` is a number, rows with the same value stay in one
            fold; a splitter is given the values. The constructor's `groups` are of columns.
        """
        with unfitted_on_failure(self):
            # The splitter is made once, since cv may be a generator.
            self._splitter, self._row_groups = check_cv(self.cv, np.array([0, 1]), classifier=True), groups
            try:
                self._fit(X, y, sample_weight)
            finally:
                del self._splitter, self._row_groups
        choices = [front.selection for front in self.fronts_ if front.selection]
        self.k_, self.l1_, self.l2_ = (
            getattr(choices[0], name) if len(choices) == 1 else [getattr(choice, name) for choice in choices]
            for name in ("k", "l1", "l2")
        )
        self._warn()
        return self

    def _folds(self, data: Dataset, y: NDArray[Any]) -> list[tuple[Indices, Indices]]:
        if self._row_groups is None:
            return list(self._splitter.split(data.X, y))
        groups = np.asarray(self._row_groups)
        if groups.shape != y.shape:
            raise InputError(f"groups has shape {groups.shape}, but X has {len(y)} rows. Give one value a row.")
        if (numbers := pd.factorize(groups)[0]).min() < 0:
            raise InputError(f"groups has no value in row {numbers.argmin() + 1}. Give every row one.")
        if self.cv is not None and not isinstance(self.cv, Integral):
            return list(self._splitter.split(data.X, y, groups))
        check_groups(numbers, self._splitter.n_splits, "cv")
        return list(StratifiedGroupKFold(self._splitter.n_splits).split(data.X, y, numbers))

    def _solve(self, data: Dataset, y: NDArray[Any], settings: Settings, budget: Budget) -> Solved:
        weights = data.row_weights
        splits = [
            split(data, train, test)
            for train, test in self._folds(data, y)
            if np.unique(data.y[train][weights[train] > 0]).size == 2 and weights[test].any()
        ]
        if not splits:
            raise InputError("No fold has rows of both classes to train on. Add rows of the rare class, or change cv.")
        plan = make_plan(
            make_problem(data, settings),
            settings,
            l1=_penalties("l1", self.l1, self.l1_grid),
            l2=_penalties("l2", self.l2, self.l2_grid),
            metric=self.metric,
            has_class_weights=bool(self.class_weight),
        )
        front = select(data, splits, plan._replace(always_centres=self.probability), budget, ignore, canonical_front)
        return front, front._calibration(front.chosen)


def _penalties(name: Literal["l1", "l2"], plain: Any, grid: Any) -> list[Any]:
    """Beside a grid, the default of 0 counts as not given."""
    given = np.atleast_1d(plain).tolist()
    return penalties(name, [] if given == [0] else given, None if grid is None else np.atleast_1d(grid).tolist())
