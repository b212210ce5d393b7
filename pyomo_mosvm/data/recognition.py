"""Deciding what a column holds: numbers, answers, categories, or nothing that can be a feature."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import numpy as np

from pyomo_mosvm.data import cells
from pyomo_mosvm.data.categories import category_texts, has_exact_values, layout_key, spellings, tidied
from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.data.encoding import YES_NO, Column
from pyomo_mosvm.data.labels import label_key
from pyomo_mosvm.data.table import Table
from pyomo_mosvm.errors import InputError, listing

MAX_CATEGORIES = 200
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]* ?[^\d\s]{1,6}|[A-Z]{3} [-+]?\d+[.,]\d+|'[-+]?[\d.,]+'?")
_ID_NAME = re.compile(
    r"(^|[^a-zA-Z])(?i:id|identifier)([^a-zA-Z]|$)|[a-z]I[dD]$"
    r"|^(?i:(patient|subject|participant|customer)[ _.-]?(id|nr|nbr|no|num|number|code))\.?$"
)
_POSSIBLE_ID_NAME = re.compile(r"(^|[^a-zA-Z])(?i:key|index|nr|no|number|code)([^a-zA-Z]|$)")


def number_columns(table: Table) -> set[str]:
    """The columns that are plainly numbers, and have some. Only the others need `recognise`."""
    filled = {
        name for name, values in table.plain_numbers.items() if not (math.isnan(values[0]) and np.isnan(values).all())
    }
    return filled - table.cells.truth_values()


def recognise(table: Table, name: str, is_categorical: bool) -> Column | str:
    """What kind of column this is; or, for one that cannot be a feature, what it holds."""
    column = table.cells[name]
    if column.kind in "mM":
        return "dates"
    if column.kind == "b":
        return Column(name=name, kind="yes_no")
    is_exact = is_categorical or has_exact_values(column)
    counts = Counter(text for text in category_texts(table, name, is_exact) if text is not None)
    if not counts:
        return "no values"
    has_category_type = column.categories is not None
    if not is_categorical and {YES_NO.get(tidied(text).lower()) for text in counts} == {0.0, 1.0}:
        possible = counts if column.categories is None else map(cells.text_of, column.categories)
        if not is_exact or sum(tidied(text).lower() in YES_NO for text in possible) == 2:
            return Column(name=name, kind="yes_no")
    if not is_exact:
        numeric = [text for text in counts if cells.is_number(text)]
        words = [text for text in counts if not cells.is_number(text) and not cells.lacks_number(text)]
        # A few words among numbers are mistakes, which reading the column reports with their rows.
        if numeric and (sum(map(counts.__getitem__, numeric)) >= sum(map(counts.__getitem__, words))):
            return Column(name=name)
        # So are numbers whose minus sign comes last, however many they are.
        if len(numeric) > max(2, len(words)) or (numeric and all(cells.is_number(w.removesuffix("-")) for w in words)):
            return Column(name=name)
        if sum(count for text, count in counts.items() if cells.is_date(text)) >= 0.8 * counts.total():
            return "dates"
    levels = _levels(counts, str if is_exact else label_key)
    identifies_rows = len(levels) == counts.total() > 3 or len(levels) > max(20, counts.total() / 2)
    if identifies_rows and not (is_categorical or has_category_type):
        if sum(_WITH_UNIT.fullmatch(text) is not None for text in counts) > len(counts) / 2:
            return "numbers with units or quotation marks, which have to be removed"
        return "text that identifies rows"
    if len(levels) == 1 and (merged := spellings(counts, label_key)):
        return f"only one value, since {listing(merged[0])} count as spellings of it. If they differ, use --categorical"
    if len(levels) == 1:
        return "only one value, apart from any gaps"
    if len(levels) > MAX_CATEGORIES:
        raise InputError(
            f"Column {name!r} has {len(levels):,} categories; the limit is {MAX_CATEGORIES}. "
            "Merge its rare categories, or leave it out with --exclude."
        )
    return Column(name=name, kind="category", levels=levels, exact=is_exact)


def _levels(counts: Counter[str], key: Callable[[str], Hashable]) -> tuple[str, ...]:
    """The categories, most frequent first. Texts with the same key are one, which has the commonest spelling."""
    spelling = {key(text): text for text, _ in reversed(counts.most_common())}
    totals: Counter[str] = Counter()
    for text, count in counts.items():
        totals[spelling[key(text)]] += count
    lookalikes = Counter(map(layout_key, totals))
    ordered = sorted(totals, key=lambda text: (-totals[text], label_key(text), text))
    return tuple(tidied(text) if lookalikes[layout_key(text)] == 1 else text for text in ordered)


def id_lookalikes(encoding: Sequence[Column], values: Floats) -> list[Column]:
    """The columns that may identify rows or people. `values` has a row for each column."""
    is_whole = ~((values < 0) | (values > np.floor(values))).any(axis=1)
    repeats = (np.diff(np.sort(values[is_whole], axis=1), axis=1) == 0).sum(axis=1)
    present = (~np.isnan(values[is_whole])).sum(axis=1)
    return [
        encoding[place]
        for place, rows, distinct in zip(np.flatnonzero(is_whole).tolist(), present, present - repeats, strict=True)
        if distinct >= 3 and _is_like_id(encoding[place], values[place], rows >= 10 and distinct >= 0.9 * rows)
    ]


def _is_like_id(column: Column, values: Floats, hardly_repeats: bool) -> bool:
    """Whole numbers or categories are like an ID if they are named as one, however often they repeat.

    Numbers that hardly repeat are also if they count the rows, have many digits or have a name such as "code".
    """
    if _ID_NAME.search(column.name):
        return True
    if column.kind != "number" or not hardly_repeats:
        return False
    distinct = np.unique(values[~np.isnan(values)])
    counts_rows = distinct[-1] - distinct[0] < 1.2 * len(distinct)
    has_many_digits = distinct[0] >= 1e4 and np.nanmedian(values) >= 1e5
    return bool(_POSSIBLE_ID_NAME.search(column.name) or counts_rows or has_many_digits)
