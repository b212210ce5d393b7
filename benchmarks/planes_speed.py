"""Time to fit on standardised spambase, against SVC(kernel="linear") in the same run.

python benchmarks/planes_speed.py FOLDER    # the folder holds spambase.csv
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

from sklearn.preprocessing import scale
from sklearn.svm import SVC

from pyomo_mosvm.data.loading import load_dataset
from pyomo_mosvm.planes import DGEPSVM, FETSVM, GEPSVM, LSTSVM, PSVM, TWSVM, ReGEC

TARGETS = {GEPSVM: 0.1, DGEPSVM: 0.1, ReGEC: 0.1, LSTSVM: 0.1, PSVM: 0.1, TWSVM: 3.0, FETSVM: 3.0}
"""The most that each may take, in multiples of SVC's time."""
ROUNDS = 5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    data = load_dataset(parser.parse_args().folder / "spambase.csv")
    X = scale(data.X)
    classifiers = [SVC(kernel="linear"), *(method() for method in TARGETS)]
    times: dict[type, list[float]] = {type(classifier): [] for classifier in classifiers}
    for _ in range(ROUNDS):
        for classifier in classifiers:
            start = time.process_time()
            classifier.fit(X, data.y)
            times[type(classifier)].append(time.process_time() - start)

    seconds = {method: statistics.median(values) for method, values in times.items()}
    print("| Method | CPU ms | Share of SVC's time | Target | Training accuracy, % |\n|---|---|---|---|---|")
    for classifier in classifiers:
        method = type(classifier)
        print(
            f"| {method.__name__} | {1000 * seconds[method]:.0f} | {seconds[method] / seconds[SVC]:.3f} "
            f"| {TARGETS.get(method, '')} | {100 * classifier.score(X, data.y):.1f} |"
        )
    return int(any(seconds[method] > most * seconds[SVC] for method, most in TARGETS.items()))


if __name__ == "__main__":
    sys.exit(main())
