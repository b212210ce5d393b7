"""The plane classifiers' held-out scores, for the terminal."""

from pyomo_mosvm.planes.comparison import Comparison
from pyomo_mosvm.report.terminal import new_table, print_table


def print_comparison(comparison: Comparison) -> None:
    if not comparison.methods:
        return
    has_kernel = comparison.kernel != "linear"
    table = new_table()
    table.add_column("method", no_wrap=True)
    for heading in ("accuracy", "features", *["kernel functions"] * has_kernel, "seconds"):
        table.add_column(heading, justify="right", no_wrap=True)
    for score in comparison.methods:
        functions = [f"{score.n_kernel_functions:.1f}"] * has_kernel
        table.add_row(
            score.method, f"{score.accuracy:.1%}", f"{score.n_features:.1f}", *functions, f"{score.seconds:.2f}"
        )
    print(f"Held-out accuracy over {comparison.folds} folds, {comparison.kernel} kernel, tuned within each fold:\n")
    print_table(table)
    if len(comparison.methods) > 1:
        print(f"Best: {comparison.best.method}. The same folds chose it, so its accuracy is slightly optimistic.")
