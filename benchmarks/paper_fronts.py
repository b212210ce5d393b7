"""Time the twelve fronts of Pirouz and Pirouz (2023). Exits with 1 if one is not proven, or they take too long.

Run: python benchmarks/paper_fronts.py
"""

import sys

from pyomo_mosvm import Status, compute_front

TARGET_SECONDS = 30
PRINTED_SECONDS = {
    "tp1": {"l1": 227.906, "l2": 269.468, "bm": 901.235, "svm0": 1236.515},
    "tp2": {"l1": 885.031, "l2": 418.578, "bm": 133.594, "svm0": 546.472},
    "tp3": {"l1": 102.500, "l2": 134.188, "bm": 239.953, "svm0": 576.343},
}


def main() -> int:
    print("problem model limits points status    seconds   paper")
    fronts = []
    for problem, models in PRINTED_SECONDS.items():
        for model, printed in models.items():
            fronts.append(front := compute_front(problem, model=model, scale="none"))
            counts = f"{len(front.bounds):6} {len(front.points):6}"
            print(f"{problem:7} {model:5} {counts} {front.status:9} {front.seconds:7.2f} {printed:7.0f}")
    seconds = sum(front.seconds for front in fronts)
    printed = sum(sum(models.values()) for models in PRINTED_SECONDS.values())
    print(f"In all {seconds:.1f} s, against a target of {TARGET_SECONDS} s and the paper's {printed:,.0f} s.")
    return int(seconds > TARGET_SECONDS or any(front.status is not Status.OPTIMAL for front in fronts))


if __name__ == "__main__":
    sys.exit(main())
