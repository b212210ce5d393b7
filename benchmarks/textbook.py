"""The baseline: one big-M MILP for each k, straight on highspy with one thread. It uses nothing of the package.

    min Σ ξᵢ   subject to   yᵢ(w·xᵢ + b) + ξᵢ ≥ 1,   ξᵢ ≥ 0,   |wⱼ| ≤ M·zⱼ,   Σ zⱼ ≤ k,   z binary

The columns are standardised and M is 100. Nothing here proves that M large enough.
"""

import time
from typing import NamedTuple

import highspy
import numpy as np
import pandas as pd
from numpy.typing import NDArray

M = 100
GAP = 1e-7
"""HiGHS's default of 1e-4 would accept errors that are not the least. Every other option has its default."""


class Result(NamedTuple):
    errors: list[float]
    """The least, at k = 1, 2, and so on."""
    seconds: float
    """On the clock, for building and solving the MILPs."""


def loop(table: pd.DataFrame, largest: int | None = None) -> Result:
    """The last column of the table has the two classes, and the others have numbers."""
    features = table.iloc[:, :-1].astype(float)
    scaled = ((features - features.mean()) / features.std(ddof=0)).loc[:, features.nunique() > 1].to_numpy()
    signs = np.where(table.iloc[:, -1] == table.iloc[0, -1], 1.0, -1.0)
    highspy.Highs.resetGlobalScheduler(True)  # or HiGHS insists on the threads of an earlier solve
    start = time.perf_counter()
    errors = [_solve(_milp(scaled, signs, k)) for k in range(1, (largest or features.shape[1]) + 1)]
    return Result(errors, time.perf_counter() - start)


def _milp(X: NDArray[np.float64], y: NDArray[np.float64], k: int) -> highspy.Highs:
    highs = highspy.Highs()
    for option, value in {"output_flag": False, "threads": 1, "mip_rel_gap": GAP}.items():
        highs.setOptionValue(option, value)
    rows, columns = X.shape
    plane = highs.addVariables(columns + 1, lb=-highs.inf).idx()  # w, and then b
    hinges = highs.addVariables(rows, obj=1).idx()
    used = highs.addBinaries(columns).idx()

    for row, sign, hinge in zip(X, y, hinges, strict=True):
        highs.addRow(1, highs.inf, columns + 2, np.append(plane, hinge), np.append(sign * row, [sign, 1]))
    for side in (1, -1):
        for pair in zip(plane[:-1], used, strict=True):
            highs.addRow(-highs.inf, 0, 2, pair, [side, -M])
    highs.addRow(-highs.inf, k, columns, used, np.ones(columns))
    return highs


def _solve(highs: highspy.Highs) -> float:
    highs.run()
    if (status := highs.getModelStatus()) != highspy.HighsModelStatus.kOptimal:
        raise RuntimeError(f"HiGHS ended with the status {highs.modelStatusToString(status)}.")
    return highs.getObjectiveValue()
