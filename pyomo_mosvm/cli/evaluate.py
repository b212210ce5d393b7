"""`mosvm evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pyomo_mosvm.cli import options as o
from pyomo_mosvm.cli.predict import Limit, MaxFeatures, Threshold
from pyomo_mosvm.errors import InputError, listing, plural

Label = Annotated[str | None, o.option("Data", "--label", "COLUMN", "The label column. Default: that of the run.")]
Plot = Annotated[Path | None, o.option("Output", "--plot", "FILE", "Draw the ROC curve into this PNG file.")]


def evaluate(
    run: o.Run,
    test_data: Annotated[str, typer.Argument(metavar="TEST_DATA", help="Labelled rows, in any format of DATA.")],
    label: Label = None,
    max_features: MaxFeatures = None,
    epsilon: Limit = None,
    threshold: Threshold = None,
    plot: Plot = None,
    json: o.Json = False,
    **options: Any,
) -> None:
    """Score a saved model on labelled rows: confusion matrix, accuracy and AUC with intervals, and the ROC curve."""
    from pyomo_mosvm.cli.saved import Applied
    from pyomo_mosvm.data.new_labels import read_labels
    from pyomo_mosvm.estimators.evaluation import evaluate_scores
    from pyomo_mosvm.report.evaluation import print_evaluation, save_roc
    from pyomo_mosvm.results.storage import strict_json
    from pyomo_mosvm.runtime.files import writable_folder

    if plot is not None and (plot.suffix.lower() != ".png" or plot.is_dir()):
        raise InputError(f"--plot writes a PNG file, so it cannot be {str(plot)!r}. Give a name that ends in .png.")
    applied = Applied(run, test_data, max_features, epsilon, threshold, **options)
    saved, record = applied.saved, getattr(applied.saved, "data", None)
    signs, rest = read_labels(
        applied.table, label, record and record.label, saved.features, saved.classes, record and record.one_against_rest
    )
    known = signs != 0
    result = evaluate_scores(
        signs[known] > 0,
        applied.scores[known],
        applied.is_positive[known],
        applied.probabilities[known] if applied.calibration else None,
        classes=saved.classes,
        threshold=threshold,
    )
    if rest:
        result.warnings.append(
            f"The classifier sets {str(saved.classes[1])!r} against the rest, so {listing(rest)} counted as the rest."
        )
    if not known.all():
        result.warnings.append(f"Left out {plural(int((~known).sum()), 'row')} without a label.")
    if record and record.weighted:
        result.warnings.append("Every row counts the same here, although the training rows had weights.")
    if record and record.source and Path(record.source).resolve() == Path(test_data).resolve():
        result.warnings.append("This is the file that the model was fitted to, so the scores are optimistic.")
    if plot is not None:
        if result.roc is None:
            raise InputError("--plot needs rows of both classes, and the test data have one. Leave it out.")
        writable_folder(plot.parent)
    applied.announce(*result.warnings)
    result.warnings += filter(None, [applied.rows.notice])
    if json:
        print(strict_json(result.model_dump(mode="json")))
    else:
        print_evaluation(result)
    if plot is not None:
        save_roc(result, plot)
