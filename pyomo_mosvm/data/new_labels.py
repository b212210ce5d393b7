"""The labels of test rows, as the two classes that a saved classifier knows."""

from collections.abc import Sequence

import numpy as np

from pyomo_mosvm.data.categories import category_texts, has_exact_values
from pyomo_mosvm.data.dataset import Floats, Label
from pyomo_mosvm.data.labels import customary_label, find_class
from pyomo_mosvm.data.new_rows import find_columns, require_column
from pyomo_mosvm.data.table import Table
from pyomo_mosvm.errors import InputError


def read_labels(
    table: Table,
    given: str | None,
    trained_on: str | None,
    features: Sequence[str],
    classes: tuple[Label, Label],
    one_against_rest: bool | None,
) -> tuple[Floats, list[str]]:
    """For each row, +1 for `classes[1]`, −1 for `classes[0]`, and 0 without a label; and the labels taken as the rest.

    `given` is the column that the user names, and `trained_on` the label column of the training data.
    """
    name = _label_column(table, trained_on, features) if given is None else require_column(table, given, "label column")
    is_exact = has_exact_values(table.cells[name]) or any(str(each).lower() == "na" for each in classes)
    texts = category_texts(table, name, is_exact)
    signs: dict[str | None, float] = {None: 0.0}
    rest = []
    for text in dict.fromkeys(text for text in texts if text is not None):
        try:
            signs[text] = 2.0 * find_class(text, classes, "class") - 1
        except InputError:
            if not one_against_rest:
                raise InputError(
                    f"Column {name!r} has the class {text[:60]!r} in {table.place(texts.index(text))}, and the "
                    f"classifier knows only {str(classes[0])!r} and {str(classes[1])!r}. Correct or remove such rows."
                ) from None
            signs[text] = -1.0
            rest.append(text)
    if len(signs) == 1:
        raise InputError(f"Column {name!r} holds no labels. Fill it, or classify the rows with `mosvm predict`.")
    return np.array([signs[text] for text in texts]), rest


def _label_column(table: Table, trained_on: str | None, features: Sequence[str]) -> str:
    """The column that the training data had, else one that is no feature and that `front` would take."""
    names = table.names
    if table.is_named or len(names) > len(features):
        if trained_on is not None and (found := find_columns(table, [trained_on])):
            return found[trained_on]
        used = set(find_columns(table, features).values())
        others = [name for name in names if name not in used]
        is_last = trained_on is None or not table.is_named
        if name := table.label or customary_label(others) or (is_last and names[-1] in others and names[-1]):
            return name
    called = "" if trained_on is None else f" {trained_on!r}"
    raise InputError(
        f"The test data have no label column{called}. Name it with --label, or classify unlabelled rows with "
        "`mosvm predict`."
    )
