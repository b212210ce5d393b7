"""How a column of the input becomes columns of numbers, in the same way for the first rows and for new ones."""

import re
from collections import Counter
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict

from pyomo_mosvm.data import cells
from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.data.labels import label_key
from pyomo_mosvm.data.table import Table
from pyomo_mosvm.errors import InputError

MAX_CATEGORIES = 200
Kind = Literal["number", "yes_no", "category"]
_YES_NO = {"yes": 1.0, "y": 1.0, "true": 1.0, "t": 1.0, "no": 0.0, "n": 0.0, "false": 0.0, "f": 0.0}
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?[^\d\s]{1,6}|[A-Z]{3} [-+]?\d+[.,]\d+|'[-+]?[\d.,]+'?")
_ID_NAME = re.compile(r"(^|[^a-zA-Z])(?i:id|key|index|nr|no|number|code)([^a-zA-Z]|$)|[a-z]I[dD]$")


class Column(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    name: str
    kind: Kind = "number"
    levels: tuple[str, ...] = ()
    """The categories, most frequent first. Each but the first has a column of its own, which is 1 for its rows."""
    fill: float = 0.0
    """What stands in for a missing value: the median, or the commonest answer. A category is its place in `levels`."""

    place: tuple[int, int] = (0, 0)
    """Which column of the training table it was, from 0, and of how many."""
    decimal_comma: bool = False
    """Whether that table had decimal commas."""

    @property
    def meaning(self) -> tuple[object, ...]:
        """All that does not depend on the file's layout."""
        return self.name, self.kind, self.levels, self.fill

    @property
    def encoded(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels[1:]] if self.kind == "category" else [self.name]

    def read(self, table: Table) -> Floats:
        """One number a row; NaN where the cell is empty, or holds a category that this column does not know."""
        if self.kind == "number":
            return cells.numbers(replace(table, doubts_points=True) if self.decimal_comma else table, self.name)
        known = {label_key(level): float(place) for place, level in enumerate(self.levels)}
        if self.kind == "yes_no":
            known = {label_key(word): value for word, value in (_YES_NO | {"1": 1.0, "0": 0.0}).items()}
        texts = cells.texts_of(table, self.name)
        codes = {text: known.get(label_key(text), np.nan) for text in set(texts)}
        return np.array([codes[text] for text in texts], dtype=float)

    def expand(self, values: Floats) -> Floats:
        """Rows × encoded columns, with the gaps filled."""
        filled = np.where(np.isnan(values), self.fill, values)[:, None]
        return (filled == np.arange(1, len(self.levels))).astype(float) if self.kind == "category" else filled

    def fitted(self, values: Floats) -> "Column":
        """With the stand-in that these values suggest."""
        present = values[~np.isnan(values)]
        if present.size == 0:
            return self
        fill = np.median(present) if self.kind == "number" else np.bincount(present.astype(int)).argmax()
        return self.model_copy(update={"fill": float(fill)})


def recognise(table: Table, name: str, is_categorical: bool) -> Column | str:
    """What kind of column this is; or, for one that cannot be a feature, what it holds."""
    column = table.cells[name]
    is_declared = is_categorical or column.dtype.name == "category"
    if column.dtype.kind in "mM":
        return "dates"
    if column.dtype.kind == "b":
        return Column(name=name, kind="yes_no")
    if not is_declared and (values := cells.plain_numbers(table, name)) is not None:
        return "no values" if np.isnan(values).all() else Column(name=name)
    counts = Counter(cells.texts_of(table, name))
    for text in [text for text in counts if cells.is_missing(text) and not (is_declared and text == "NA")]:
        del counts[text]
    if not counts:
        return "no values"
    answers = {text.lower() for text in counts}
    if answers <= _YES_NO.keys() and len({_YES_NO[answer] for answer in answers}) == 2 and not is_categorical:
        return Column(name=name, kind="yes_no")
    if not is_declared:
        numeric = [text for text in counts if cells.is_number(text)]
        words = [text for text in counts if not cells.is_number(text) and not cells.lacks_number(text)]
        # A few words among numbers are mistakes, which reading the column reports with their rows.
        if numeric and (sum(map(counts.__getitem__, numeric)) >= sum(map(counts.__getitem__, words))):
            return Column(name=name)
        if len(numeric) > max(2, len(words)):
            return Column(name=name)
        if sum(count for text, count in counts.items() if cells.is_date(text)) >= 0.8 * counts.total():
            return "dates"
    return _categories(name, counts, is_declared)


def _categories(name: str, counts: Counter[str], is_declared: bool) -> Column | str:
    totals: Counter[tuple[int, float, str]] = Counter()
    spelling = {}
    for text, count in reversed(counts.most_common()):
        totals[label_key(text)] += count
        spelling[label_key(text)] = " ".join(text.split())
    if not is_declared and (len(totals) == counts.total() > 3 or len(totals) > max(20, counts.total() / 2)):
        if sum(_WITH_UNIT.fullmatch(text) is not None for text in counts) > len(counts) / 2:
            return "numbers with units or quotation marks, which have to be removed"
        return "text that identifies rows"
    if len(totals) == 1:
        return "only one value, apart from any gaps"
    if len(totals) > MAX_CATEGORIES:
        raise InputError(
            f"Column {name!r} has {len(totals):,} categories; the limit is {MAX_CATEGORIES}. "
            "Merge its rare categories, or leave it out with --exclude."
        )
    levels = tuple(spelling[key] for key in sorted(totals, key=lambda key: (-totals[key], key)))
    return Column(name=name, kind="category", levels=levels)


def looks_like_id(name: str, values: Floats) -> bool:
    """Whole numbers that hardly repeat, and are named like an ID, count the rows, or have many digits."""
    distinct = np.unique(values)
    if len(values) < 10 or len(distinct) < 0.9 * len(values) or (distinct % 1 != 0).any() or distinct[0] < 0:
        return False
    counts_rows = distinct[-1] - distinct[0] < 1.2 * len(distinct)
    return bool(_ID_NAME.search(name) or counts_rows or (np.median(values) >= 1e5 and distinct[0] >= 1e4))
