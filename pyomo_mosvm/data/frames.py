"""Tables with typed columns: a DataFrame, and all that pandas can make into one."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.data.table import Stored, Table, check_size, default_names
from pyomo_mosvm.errors import InputError


class Frame:
    """The `Cells` of a DataFrame. Its own names and index are not used."""

    def __init__(self, names: list[str], rows: Sequence[int], frame: pd.DataFrame) -> None:
        self.names, self.rows, self._frame = names, rows, frame.set_axis(names, axis=1)
        self._types = frame.dtypes.tolist()

    def __getitem__(self, name: str) -> Stored:
        column = self._frame[name]
        if _is_arrow_dictionary(column.dtype):
            column = column.astype(object).astype("category")
        categories = list(column.cat.categories) if column.dtype.name == "category" else None
        return Stored(column.tolist(), column.isna().to_numpy(bool), column.dtype.kind, categories)

    def typed_numbers(self) -> dict[str, Floats]:
        is_numeric = [dtype.kind in "biuf" and not _is_arrow_dictionary(dtype) for dtype in self._types]
        block = self._frame.loc[:, is_numeric].to_numpy(dtype=float, na_value=np.nan)
        return dict(zip(compress(self.names, is_numeric), block.T, strict=True))

    def truth_values(self) -> set[str]:
        return {name for name, dtype in zip(self.names, self._types, strict=True) if dtype.kind == "b"}

    def untyped(self) -> Iterable[tuple[str, Iterable[Any]]]:
        is_text = [
            dtype.kind in "OU" and not hasattr(dtype, "categories") and not _is_arrow_dictionary(dtype)
            for dtype in self._types
        ]
        return zip(compress(self.names, is_text), self._frame.loc[:, is_text].to_numpy(object).T, strict=True)


def _is_arrow_dictionary(dtype: Any) -> bool:
    """Arrow's type for categories."""
    return isinstance(dtype, pd.ArrowDtype) and dtype.name.startswith("dictionary")


def unmasked(values: Any, dtype: Any = None) -> Any:
    """A plain array. Where a masked array hides a value, it has NaN among floats and None otherwise."""
    array = np.ma.array(values, dtype=dtype, copy=False)  # np.ma.asarray would copy a view, whatever its size.
    if not np.ma.is_masked(array):
        return np.asarray(array)
    if array.dtype.kind == "f":
        return np.asarray(array.filled(np.nan))
    return np.where(np.ma.getmaskarray(array), np.array(None), np.asarray(array).astype(object))


def table_from(X: Any, renamed: Iterable[str] | None = None) -> Table:
    """Wrap a DataFrame, an array of any kind, a sparse matrix or nested lists. Unnamed columns are x1, x2, …."""
    if hasattr(X, "toarray"):
        check_size(X.shape[0], X.shape[-1])
        X = X.toarray()
    if (fields := getattr(getattr(X, "dtype", None), "names", None)) and all(X[name].ndim == 1 for name in fields):
        X = pd.DataFrame({name: unmasked(X[name]) for name in fields})
    names = list(getattr(X, "columns", ()) if renamed is None else renamed)
    if not isinstance(X, pd.DataFrame):
        try:
            X = unmasked(X)
        except ValueError:
            raise InputError("The rows of X differ in length. Give every row one value for each feature.") from None
        if X.ndim != 2:
            raise InputError(f"X must be a table of rows and columns, but its shape is {X.shape}.")
        check_size(*X.shape)
        X = pd.DataFrame(X)
    is_named = names != list(range(len(names)))
    names = [str(name) for name in names] if is_named else default_names(X.shape[1])
    return Table(Frame(names, range(1, len(X) + 1), X), is_named=is_named)


def one_for_each_row(values: Any, name: str, table: Table) -> Table:
    """A table of one column, with the rows of `table`."""
    array = unmasked(values, object)
    if array.shape not in {(len(table),), (len(table), 1)}:
        raise InputError(f"{name} has shape {array.shape}, but X has {len(table)} rows. Give one value a row.")
    column = pd.Series(array.ravel(), dtype=object)
    types = values.dtypes if isinstance(values, pd.DataFrame) else [getattr(values, "dtype", None)]
    if any(isinstance(kind, pd.CategoricalDtype) for kind in types):
        column = column.astype("category")
    elif not isinstance(values, np.ma.MaskedArray):  # Whole numbers with gaps would become floats.
        column = column.infer_objects()
    return Table(Frame([name], table.cells.rows, column.to_frame()), table.row_word)
