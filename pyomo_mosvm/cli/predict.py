"""`mosvm predict`."""

import sys
from typing import Annotated

import typer

from pyomo_mosvm.cli import options as o

MaxFeatures = Annotated[
    int | None,
    o.option(
        "Classifier", "--max-features", "K", "The best with at most K features. Default: the chosen, or the best."
    ),
]


def predict(
    run: o.Run,
    new_data: Annotated[str, typer.Argument(metavar="NEW_DATA", help="The rows to classify, in any format of DATA.")],
    max_features: MaxFeatures = None,
    separator: o.Separator = None,
    decimal: o.Decimal = None,
    header: o.Header = None,
    sheet: o.Sheet = None,
    encoding: o.Encoding = None,
) -> None:
    """Classify new rows with a saved model. Prints CSV: a prediction, a score and a note for every row, in order."""
    from pyomo_mosvm.data.formats import read_table
    from pyomo_mosvm.report.terminal import plain
    from pyomo_mosvm.results.front import load_front
    from pyomo_mosvm.results.spreadsheet import csv_bytes
    from pyomo_mosvm.settings import make_settings

    reading = make_settings(separator=separator, decimal=decimal, header=header, sheet=sheet, encoding=encoding)
    front = load_front(run)
    point = front.chosen if max_features is None else front.best(max_features)
    table = read_table(new_data, reading, point.inputs or front.features)
    scores, rows = point.scores_of(table)
    used = f"Classifying {len(scores):,} rows with {', '.join(point.support) or 'no features'} ({point.status})."
    for message in filter(None, [*table.notices, used, rows.notice]):
        print(plain(message), file=sys.stderr)
    lines = (
        (front.classes[score > 0], score, "; ".join(rows.notes.get(row, ())))
        for row, score in enumerate(scores.tolist())
    )
    sys.stdout.flush()
    sys.stdout.buffer.write(csv_bytes([("prediction", "score", "note"), *lines]))
