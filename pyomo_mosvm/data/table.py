"""A table as it was read, before any cell is interpreted."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pyomo_mosvm.errors import InputError, listing

if TYPE_CHECKING:
    import pandas as pd

MAX_CELLS = 50_000_000
MAX_COLUMNS = 50_000


@dataclass(frozen=True, eq=False)
class Table:
    cells: "pd.DataFrame"
    """Columns have distinct text names. The index holds the numbers by which messages point to rows."""
    row_word: str = "row"
    decimal_comma: bool = False
    """Whether a comma in a number may be its decimal mark."""
    positive: str | None = None
    """The positive class, where the source has a customary one."""

    def __post_init__(self) -> None:
        check_size(*self.cells.shape)
        names = self.cells.columns
        if names.has_duplicates:
            repeated = listing(names[names.duplicated()].unique())
            raise InputError(f"More than one column is named {repeated}. Give each column its own name.")

    def place(self, position: int) -> str:
        return f"{self.row_word} {self.cells.index[position]}"


def check_size(rows: int, columns: int) -> None:
    if rows * columns > MAX_CELLS or columns > MAX_COLUMNS:
        raise InputError(
            f"The data have {rows:,} rows and {columns:,} columns; the limits are {MAX_CELLS:,} cells and "
            f"{MAX_COLUMNS:,} columns. Take a sample of the rows, or leave out columns."
        )


def default_names(count: int) -> list[str]:
    return [f"x{number}" for number in range(1, count + 1)]


def table_from(X: Any) -> Table:
    """Wrap a DataFrame, an array or nested lists. Columns without names of their own are x1, x2, …."""
    import numpy as np
    import pandas as pd

    if hasattr(X, "toarray"):
        check_size(*X.shape)
        X = X.toarray()
    names = list(getattr(X, "columns", ()))
    if not isinstance(X, pd.DataFrame):
        try:
            X = np.asarray(X)
        except ValueError:
            raise InputError("The rows of X differ in length. Give every row one value for each feature.") from None
        if X.ndim != 2:
            raise InputError(f"X must be a table of rows and columns, but its shape is {X.shape}.")
        check_size(*X.shape)
        X = pd.DataFrame(X)
    unnamed = names == list(range(len(names)))
    names = default_names(X.shape[1]) if unnamed else [str(name) for name in names]
    return Table(X.set_axis(names, axis=1).set_axis(range(1, len(X) + 1), axis=0))
