"""A clean two-class table of numbers, in the user's own units."""

import hashlib
import json
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]
Label = bool | int | float | str


@dataclass(frozen=True, eq=False)
class Dataset:
    X: Floats
    """Rows × columns, all finite. Excluded columns are not among them."""
    y: Floats
    """+1 for `classes[1]`, −1 for `classes[0]`."""
    columns: tuple[str, ...]
    input_columns: tuple[str, ...]
    """Every feature column of the input, the excluded ones too."""
    classes: tuple[Label, Label]
    label: str | None = None
    """The name of the label column, where the labels came from one."""
    one_against_rest: bool = False
    sample_weight: Floats | None = None
    weight_column: str | None = None
    dropped_rows: int = 0
    notices: tuple[str, ...] = ()
    """What was done to the input, for the user to read."""

    def digest(self) -> str:
        """SHA-256 of the names, values, classes and weights, whatever file format they came in."""
        sha = hashlib.sha256(json.dumps([self.columns, len(self.y)]).encode())
        for array in (self.X, self.y, self.sample_weight):
            if array is not None:
                sha.update(np.ascontiguousarray(array + 0.0, dtype="<f8").tobytes())  # adding 0.0 turns −0.0 into 0.0
        return sha.hexdigest()
