"""Finding the table in a grid of text: under titles, among blank rows, with or without a header."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyomo_mosvm.data.cells import is_date, is_number, lacks_number, usual_mark
from pyomo_mosvm.data.labels import label_key
from pyomo_mosvm.data.table import Grid, Table, default_names
from pyomo_mosvm.errors import InputError, listing, plural
from pyomo_mosvm.settings import Reading

SAMPLE_ROWS = 50
_SURELY_NAMES = frozenset({"class", "label", "target"})
Line = tuple[int, list[str]]


class Layout(NamedTuple):
    """What is known about a file before it is read."""

    path: Path
    reading: Reading
    expected: frozenset[str]
    """For rows that are to be classified, the columns to look for. Such rows and columns are kept even if empty."""


def common_width(lines: list[Line]) -> tuple[int, float]:
    """The usual number of fields, and the share of the lines that have it."""
    counts = Counter(len(row) for _, row in lines if any(row))
    width = max(counts, key=lambda width: (counts[width], width), default=0)
    return width, counts[width] / max(1, counts.total())


def table_of(lines: list[Line], layout: Layout, row_word: str) -> Table:
    path, reading = layout.path, layout.reading
    width = common_width(lines[: 4 * SAMPLE_ROWS])[0] or common_width(lines)[0]
    if width == 0:
        raise InputError(f"{path} is empty. It needs one row for each example.")
    start = _first_row(lines, width, layout)
    titles = [number for number, row in lines[:start] if any(row)]
    lines = [line for line in lines[start:] if any(line[1]) or (layout.expected and len(line[1]) == width)]
    if len(lines[0][1]) == width - 1 and all(map(_is_word, lines[0][1])) and lines[1:] and lines[1][1][-1]:
        lines[0] = lines[0][0], ["", *lines[0][1]]  # R leaves the column of row names out of the header
    for number, row in lines:
        if any(row[width:]) or (len(row) < width and not _lacks_only_unnamed(row, lines[0][1])):
            raise InputError(
                f"{row_word.capitalize()} {number} of {path} has {plural(len(row), 'field')} where the "
                f"others have {width}. Mend or remove it, or name the separator with --separator."
            )
    rows = [row if len(row) == width else (row + [""] * width)[:width] for _, row in lines]
    cells = np.array(rows, dtype=object)
    used = (cells != "").any(axis=0)
    has_header = _starts_with_header(cells[:, used], layout) if reading.header is None else reading.header
    if has_header:
        cells = cells[:, used]
    elif not layout.expected:
        cells = cells[:, used.argmax() : width - used[::-1].argmax()]
    names = default_names(cells.shape[1])
    if has_header:
        given = [" ".join(name.splitlines()) for name in cells[0]]
        names = [name or (f"unnamed {x}" if x in given else x) for name, x in zip(given, names, strict=True)]
        cells = cells[1:]
    return Table(
        Grid(names, [number for number, _ in lines[int(has_header) :]], cells),
        row_word=row_word,
        decimal_marks=reading.decimal or ".,",
        usual_mark=reading.decimal or usual_mark(cells[: 1 + 20_000 // width].ravel()),
        is_named=has_header,
        notices=(f"Skipped the title in {row_word} {', '.join(map(str, titles))}.",) if titles else (),
    )


def _is_word(cell: str) -> bool:
    return not is_number(cell) and not lacks_number(cell) and not is_date(cell)


def _lacks_only_unnamed(row: list[str], first: list[str]) -> bool:
    """Whether a short row lacks only what a separator at the end of the other rows adds."""
    return len(first) >= len(row) > 1 and not any(first[len(row) :])


def _first_row(lines: list[Line], width: int, layout: Layout) -> int:
    """Where the table begins, below any titles and comments."""
    rows = [row for _, row in lines[:SAMPLE_ROWS]]
    filled = [[cell for cell in row if cell] for row in rows]
    for position, cells in enumerate(filled):
        if layout.expected and layout.expected <= set(cells) and layout.reading.header is not False:
            return position
    most = max((len(cells) for row, cells in zip(rows, filled, strict=True) if len(row) == width), default=0)
    is_comment = [bool(row) and row[0].startswith("#") and len(row) != width for row in rows]
    # A full row of words is the header, if all above it is much shorter.
    for position, cells in enumerate(filled):
        if len(cells) >= max(2, most - 1) and len(rows[position]) >= width - 1 and not is_comment[position]:
            if all(map(_is_word, cells)) and all(len(above) < len(cells) for above in filled[:position]):
                return position
            if len(cells) == most:
                break
    # Without such a header, only lines that cannot be rows of data are skipped.
    for position, (row, cells) in enumerate(zip(rows, filled, strict=True)):
        is_short = len(row) < width and len(cells) <= most // 2 and not all(map(is_number, cells))
        is_lone_word = len(cells) == 1 < most and _is_word(cells[0]) and not layout.expected
        is_blank = not cells and not (layout.expected and len(row) == width)
        if not (is_blank or is_comment[position] or is_short or is_lone_word):
            return position
    return 0


def _starts_with_header(cells: NDArray[Any], layout: Layout) -> bool:
    first = list(cells[0])
    if (layout.expected and layout.expected <= set(first)) or _SURELY_NAMES & {cell.lower() for cell in first}:
        return True
    worded, below = list(map(_is_word, first)), cells[1 : 40 * SAMPLE_ROWS]
    if not below.size:
        return all(worded)
    numeric = [any(map(is_number, column[:SAMPLE_ROWS])) for column in below.T]
    above_numbers = [word for word, number in zip(worded, numeric, strict=True) if number]
    # A name seldom comes back among its column's values, as a category does. Among unique texts, that tells nothing.
    values = {place: set(map(label_key, set(below[:, place]))) for place, n in enumerate(numeric) if not n}
    is_new = [
        label_key(first[place]) not in seen
        for place, seen in values.items()
        if worded[place] and (len(seen) <= max(2, len(below) // 2) or not above_numbers)
    ]
    if not above_numbers:
        return 2 * sum(is_new) > len(is_new)
    if all(above_numbers) or (any(above_numbers) and is_new and all(is_new)):
        return True
    if len(first) > 3 and first == [str(number) for number in range(len(first))]:
        return True
    if 2 * sum(above_numbers) > len(above_numbers) and all(is_new):
        return True
    if any(above_numbers) or (is_new and all(is_new) and len(below) > 3 and not layout.expected):
        words = listing(cell for cell in first if _is_word(cell))
        raise InputError(
            f"The first row of {layout.path} has {words} among numbers, so it may be a "
            "header or a row of data. Say which, with --header or --no-header."
        )
    return False
