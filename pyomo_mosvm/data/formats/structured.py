"""The formats that have a parser of their own: xlsx and LIBSVM."""

import io
import math
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal

from pyomo_mosvm.data.cells import is_number
from pyomo_mosvm.data.formats.grid import Layout, table_of
from pyomo_mosvm.data.table import Table, check_size
from pyomo_mosvm.errors import InputError, listing, unknown

_MAX_UNPACKED_BYTES = 500_000_000


@contextmanager
def parsing(layout: Layout, kind: str) -> Iterator[None]:
    """Each parser has its own family of exceptions for a damaged file."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:200].rstrip(".") or type(error).__name__
        raise InputError(f"Cannot read {layout.path} as {kind}: {reason}. Mend it, or save it as CSV.") from None


def read_xlsx(content: bytes, layout: Layout) -> Table:
    import openpyxl

    with parsing(layout, "an xlsx workbook"):
        if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()) > _MAX_UNPACKED_BYTES:
            raise InputError(f"{layout.path} unpacks to over {_MAX_UNPACKED_BYTES // 10**6} MB. Save it as CSV.")
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # the stated ones are often wrong
        filled = [s.title for s in book.worksheets if any(any(c is not None for c in row) for row in s.values)]
        wanted = layout.reading.sheet
        if wanted is not None and wanted not in book.sheetnames:
            raise unknown("sheet", wanted, book.sheetnames)
        if wanted is None and len(filled) > 1:
            raise InputError(f"{layout.path} has several sheets: {listing(filled)}. Choose one with --sheet.")
        rows: list[tuple[int, tuple[object, ...]]] = []
        width = last = 0
        for number, row in enumerate(book[wanted or [*filled, *book.sheetnames][0]].values, start=1):
            if any(cell is not None for cell in row):
                if rows and layout.expected:
                    check_size(number, width)
                    rows += [(blank, ()) for blank in range(last + 1, number)]
                rows.append((number, row))
                width, last = max(width, len(row)), number
                check_size(len(rows), width)
    # If text cells hold numbers with commas, numeric cells are written as 15e-1, which suits either decimal mark.
    texts = {cell.strip() for _, row in rows for cell in row if isinstance(cell, str) and "," in cell}
    is_marked = layout.reading.decimal != "," and not any(map(is_number, texts))
    lines = [(n, [_cell_text(cell, is_marked) for cell in row] + [""] * (width - len(row))) for n, row in rows]
    table = table_of(lines, layout, "row")
    return replace(table, usual_mark=".") if is_marked else table


def _cell_text(cell: object, is_marked: bool) -> str:
    if isinstance(cell, float) and not is_marked and math.isfinite(cell):
        sign, digits, exponent = Decimal(repr(cell)).as_tuple()
        return f"{'-' * sign}{''.join(map(str, digits))}e{exponent}"
    return "" if cell is None else str(cell).strip()


def read_libsvm(text: str, layout: Layout) -> Table:
    """Index j is the column xj, so that files with different largest indices agree."""
    import pandas as pd
    from sklearn.datasets import load_svmlight_file

    from pyomo_mosvm.data.frames import table_from

    with parsing(layout, "LIBSVM"):
        X, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
    check_size(*X.shape)
    cells = pd.DataFrame(X.toarray()).add_prefix("x").iloc[:, int(0 not in X.indices) :]
    labels = [repr(label + 0.0).removesuffix(".0") for label in y.tolist()]
    return replace(table_from(cells.assign(**{"class": labels})), is_sparse=True)
