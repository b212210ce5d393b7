"""Held-out AUC with k features, by nested folds: the sparse ridge SVM against RFE, ℓ₁ logistic regression and abess.

pip install abess
python benchmarks/selection.py DATA_FOLDER [NAME ...]

Each method sees only an outer fold's training rows. Where it has a penalty, inner folds choose that for each k.
"""

import sys
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import abess
import numpy as np
from scipy.stats import rankdata
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC, l1_min_c

from pyomo_mosvm.api.fronts import solve_front
from pyomo_mosvm.data.dataset import Dataset
from pyomo_mosvm.data.folds import stratified
from pyomo_mosvm.data.loading import load_dataset
from pyomo_mosvm.estimators.fold_fronts import FoldFronts
from pyomo_mosvm.estimators.plan import make_plan
from pyomo_mosvm.problem.problem import make_problem
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.runtime.progress import ignore
from pyomo_mosvm.settings import make_settings

NAMES = ("heart", "german", "ionosphere", "sonar", "wdbc", "colon_alon", "leukemia")
SIZES = (2, 4, 6)
OUTER_FOLDS, INNER_FOLDS = 5, 2
Weights = list[dict[int, Any]]
"""For each penalty, from the strongest to the weakest: by k, a weight for each column in the data's own units."""
Method = Callable[[list[Dataset]], list[Weights]]
"""It is given an outer fold's training rows, and then those of its inner folds."""


def sparse_svm(error: str, stages: list[Dataset]) -> list[Weights]:
    """The fronts of `select --l2-grid auto`, with its limit on their work."""
    data, settings = stages[0], make_settings(max_features=max(SIZES), error=error, jobs=1)
    plan = make_plan(make_problem(data, settings), settings, l2=["auto"])
    fronts = FoldFronts(data, stages[1:], plan, Budget(), ignore, solve_front)
    fronts.compute()
    return [
        [
            {k: np.array([front.best(k).weights.get(c, 0.0) for c in data.columns]) for k in SIZES}
            for front in stage[::-1]
        ]
        for stage in fronts.by_stage
    ]


def rfe(X: Any, y: Any, C: float) -> dict[int, Any]:
    """Above 64 columns, each step drops half of them; from there on, one."""
    columns, found = np.arange(X.shape[1]), {}
    while len(columns) > min(SIZES):
        size = len(columns) // 2 if len(columns) > 64 else max(k for k in SIZES if k < len(columns))
        step = len(columns) - size if len(columns) > 64 else 1
        model = RFE(LinearSVC(C=C, random_state=0), n_features_to_select=size, step=step).fit(X[:, columns], y)
        columns = columns[model.support_]
        found[size] = np.bincount(columns, model.estimator_.coef_[0], X.shape[1])
    return {k: found[k] for k in SIZES}


def lasso(X: Any, y: Any, _: None) -> dict[int, Any]:
    """The largest C, by bisection, that leaves at most k weights."""
    found = {}
    for k in SIZES:
        low = l1_min_c(X, y, loss="log")
        high = 1000 * low
        for _step in range(12):
            C = np.sqrt(low * high)
            weights = LogisticRegression(C=C, l1_ratio=1, solver="liblinear", random_state=0).fit(X, y).coef_[0]
            if np.count_nonzero(weights) <= k:
                low, found[k] = C, weights
            else:
                high = C
    return found


def best_subset(X: Any, y: Any, alpha: float) -> dict[int, Any]:
    """abess's logistic regression. Its ridge penalty is on the sum of the losses, so it grows with the rows."""
    fits = {k: abess.LogisticRegression(support_size=[k], alpha=[alpha * len(y)], thread=1) for k in SIZES}
    return {k: model.fit(X, (y > 0).astype(int)).coef_ for k, model in fits.items()}


def standardising(fit: Callable[[Any, Any, Any], dict[int, Any]], penalties: list[Any]) -> Method:
    def on_rows(rows: Dataset) -> Weights:
        varying = np.flatnonzero(np.ptp(rows.X, axis=0))  # abess refuses a constant column
        scaler = StandardScaler().fit(rows.X[:, varying])
        fits = [fit(scaler.transform(rows.X[:, varying]), rows.y, penalty) for penalty in penalties]
        return [{k: np.bincount(varying, w / scaler.scale_, rows.X.shape[1]) for k, w in each.items()} for each in fits]

    return lambda stages: [on_rows(rows) for rows in (stages if len(penalties) > 1 else stages[:1])]


METHODS: dict[str, Method] = {
    "Hinge": partial(sparse_svm, "hinge"),
    "Squared hinge": partial(sparse_svm, "squared"),
    "RFE": standardising(rfe, [0.001, 0.01, 0.1, 1.0]),
    "ℓ₁ logistic": standardising(lasso, [None]),
    "abess": standardising(best_subset, [0.1, 0.01, 0.001, 0.0]),
}


def auc(weights: Any, rows: Dataset) -> float:
    return float(roc_auc_score(rows.y, rows.X @ weights))


def outer_aucs(method: Method, train: Dataset, test: Dataset) -> list[float]:
    """For each k. Of penalties that tie on the inner folds, the strongest is taken."""
    trains, tests = zip(*stratified(train, INNER_FOLDS, 0), strict=True)
    whole, *inner = method([train, *trains])

    def inner_auc(place: int, k: int) -> float:
        return round(sum(auc(fits[place][k], rows) for fits, rows in zip(inner, tests, strict=False)), 9)

    return [auc(whole[np.argmax([inner_auc(place, k) for place in range(len(whole))])][k], test) for k in SIZES]


def mean_ranks(cases: list[Any], without: int) -> list[str]:
    """The two forms of the SVM are each ranked against the three other methods, and not against each other."""
    cells = [f"{rank:.2f}" for rank in rankdata(-np.delete(cases, without, axis=1), axis=1).mean(axis=0)]
    return [*cells[:without], "", *cells[without:]]


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    print(f"| Data | k | {' | '.join(METHODS)} | Standard error |\n|---|---|{'---|' * (len(METHODS) + 1)}")
    cases, seconds = [], dict.fromkeys(METHODS, 0.0)
    for name in sys.argv[2:] or NAMES:
        splits, results = list(stratified(load_dataset(Path(sys.argv[1]) / f"{name}.csv"), OUTER_FOLDS, 0)), []
        for title, method in METHODS.items():
            start = time.process_time()
            results.append([outer_aucs(method, *split) for split in splits])
            seconds[title] += time.process_time() - start
        for k, by_fold in zip(SIZES, 100 * np.transpose(results, (2, 0, 1)), strict=True):
            cases.append(means := by_fold.mean(axis=1).round(1))
            error = by_fold.std(axis=1, ddof=1).mean() / np.sqrt(OUTER_FOLDS)
            cells = (f"**{mean}**" if mean == means.max() else f"{mean}" for mean in means)
            print(f"| {name} | {k} | {' | '.join(cells)} | {error:.1f} |", flush=True)
    summaries = {
        "Mean AUC": [f"{mean:.1f}" for mean in np.mean(cases, axis=0)],
        "Mean rank, with the hinge": mean_ranks(cases, without=1),
        "Mean rank, with the squared hinge": mean_ranks(cases, without=0),
        "CPU seconds": [f"{each:.0f}" for each in seconds.values()],
    }
    for title, cells in summaries.items():
        print(f"| {title} | | {' | '.join(cells)} | |")


if __name__ == "__main__":
    main()
