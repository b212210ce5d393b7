"""The exact k-feature SVM against scikit-learn's ℓ₁ LinearSVC and RFE at the same k.

python benchmarks/selection.py DATA_FOLDER
"""

import sys
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import RFE
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from pyomo_mosvm import compute_front
from pyomo_mosvm.data.loading import load_dataset

SIZES = (2, 4, 6)
Models = dict[int, tuple[Callable[[Any], Any], Any]]
"""By k: the decision function, and the columns that it uses."""


def exact(X: Any, y: Any) -> Models:
    front = compute_front(X, y, max_features=max(SIZES))
    if front.status != "optimal":
        sys.exit("A front is unproven.")
    points = {k: front.best(k) for k in SIZES}
    return {k: (point.decision_function, np.isin(front.features, point.support)) for k, point in points.items()}


def lasso(X: Any, y: Any) -> Models:
    """The largest C on a fine path that leaves at most k weights."""
    path = [LinearSVC(penalty="l1", C=C, random_state=0).fit(X, y) for C in np.geomspace(3e-4, 3, 200)]
    fits = {k: [fit for fit in path if np.count_nonzero(fit.coef_) <= k][-1] for k in SIZES}
    return {k: (fit.decision_function, fit.coef_[0] != 0) for k, fit in fits.items()}


def rfe(X: Any, y: Any) -> Models:
    fits = {k: RFE(LinearSVC(random_state=0), n_features_to_select=k).fit(X, y) for k in SIZES}
    return {k: (fit.decision_function, fit.support_) for k, fit in fits.items()}


def measure(method: Callable[[Any, Any], Models], X: Any, y: Any) -> dict[int, str]:
    right = dict.fromkeys(SIZES, 0)
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(X, y):
        scaler = StandardScaler().fit(X[train])
        for k, (decide, _) in method(scaler.transform(X[train]), y[train]).items():
            right[k] += ((decide(scaler.transform(X[test])) > 0) == (y[test] > 0)).sum()
    X, cells = StandardScaler().fit_transform(X), {}
    for k, (decide, columns) in method(X, y).items():
        hinge = f"{np.maximum(0, 1 - y * decide(X)).sum():.1f}"
        refit = "" if method is exact else f" ({compute_front(X[:, columns], y).best().error:.1f})"
        cells[k] = f"{hinge}{refit} | {100 * right[k] / len(y):.1f}"
    return cells


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("| Data | k | Exact: hinge | % | ℓ₁: hinge | % | RFE: hinge | % |\n|---|---|---|---|---|---|---|---|")
    for name in ("heart", "pima", "ionosphere", "wdbc"):
        data = load_dataset(Path(sys.argv[1]) / f"{name}.csv")
        results = [measure(method, data.X, data.y) for method in (exact, lasso, rfe)]
        for k in SIZES:
            print(f"| {name} | {k} | {' | '.join(result[k] for result in results)} |", flush=True)


if __name__ == "__main__":
    main()
