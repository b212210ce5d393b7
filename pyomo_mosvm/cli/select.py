"""`mosvm select`."""

from functools import partial
from typing import Annotated, Any

from pyomo_mosvm.cli import options as o
from pyomo_mosvm.cli.solving import solve_and_show

L1 = Annotated[
    list[str] | None, o.option("Problem", "--l1", "LAMBDA", "One penalty on the 1-norm. A list is read as --l1-grid.")
]
L2 = Annotated[
    list[str] | None, o.option("Problem", "--l2", "LAMBDA", "One ridge penalty. A list, or auto, is read as --l2-grid.")
]
L1Grid = Annotated[
    list[str] | None,
    o.option("Cross-validation", "--l1-grid", "A,B", "Penalties on the weights' 1-norm to choose among."),
]
L2Grid = Annotated[
    list[str] | None,
    o.option(
        "Cross-validation", "--l2-grid", "A,B", "Ridge penalties to choose among, or auto for four that suit the data."
    ),
]
Nested = Annotated[
    bool,
    o.option("Cross-validation", "--nested", None, "Also repeat the choice inside each fold, for an unbiased score."),
]
Folds = Annotated[int, o.folds_option(5)]
Metric = Annotated[
    str | None,
    o.option(
        "Cross-validation",
        "--metric",
        "NAME",
        "accuracy (default), balanced_accuracy (default with class weights) or auc.",
    ),
]


def select(
    data: o.Data,
    label: o.Label = None,
    positive: o.Positive = None,
    sample_weight: o.SampleWeight = None,
    l1: L1 = None,
    l2: L2 = None,
    l1_grid: L1Grid = None,
    l2_grid: L2Grid = None,
    folds: Folds = 5,
    nested: Nested = False,
    metric: Metric = None,
    seed: o.Seed = 0,
    scheduler: o.Scheduler = None,
    out: o.Out = None,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Choose the number of features, and the penalty, by cross-validation."""
    from pyomo_mosvm.settings.synonyms import penalties

    o.check_folds(folds)
    l1 = penalties("l1", o.names(l1), l1_grid and o.names(l1_grid))
    l2 = penalties("l2", o.names(l2), l2_grid and o.names(l2_grid))
    if l2:
        options["l2"] = 1.0  # It stands for the list while the other options are checked.
    choosing = partial(
        _choose,
        l1=l1,
        l2=l2,
        folds=folds,
        nested=nested,
        metric=metric,
        seed=seed,
        scheduler=scheduler,
    )
    solve_and_show(data, label, positive, sample_weight, out, json, select=choosing, **options)


def _choose(*arguments: Any, **keywords: Any) -> Any:
    """The import waits until the time limit runs and Ctrl-C is caught."""
    from pyomo_mosvm.estimators.assessment import select_and_assess

    return select_and_assess(*arguments, **keywords)
