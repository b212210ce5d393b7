"""A matrix times a vector, from either side. The matrix's rows begin at `starts`."""

from pyomo_mosvm.data.dataset import Floats, Indices
from pyomo_mosvm.engines.tree.compiled.lanes import LANES, load, store, totals, zeros
from pyomo_mosvm.engines.tree.compiled.reference import compiled, keep_apart
from pyomo_mosvm.engines.tree.hinge.kernel.smooth.state import BLOCK


@compiled
def row_products(
    matrix: Floats, starts: Indices, count: int, length: int, vector: Floats, start: int, out: Floats, to: int
) -> None:
    """Each row times the vector that begins at `start`, into `out` from `to` on. It takes eight rows at a time."""
    keep_apart()
    for row in range(0, count, LANES):
        a, b, c, d = starts[row], starts[row + 1], starts[row + 2], starts[row + 3]
        e, f, g, h = starts[row + 4], starts[row + 5], starts[row + 6], starts[row + 7]
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = zeros()
        for i in range(0, length, LANES):
            entries = load(vector, start + i)
            s0 += entries * load(matrix, a + i)
            s1 += entries * load(matrix, b + i)
            s2 += entries * load(matrix, c + i)
            s3 += entries * load(matrix, d + i)
            s4 += entries * load(matrix, e + i)
            s5 += entries * load(matrix, f + i)
            s6 += entries * load(matrix, g + i)
            s7 += entries * load(matrix, h + i)
        store(out, to + row, totals(s0, s1, s2, s3, s4, s5, s6, s7))


@compiled
def sum_of_rows(matrix: Floats, starts: Indices, count: int, length: int, factors: Floats, out: Floats) -> None:
    """The rows, each times its factor, added up. It reads and writes up to the end of a block."""
    keep_apart()
    for i in range(0, length, BLOCK):
        s0 = s1 = s2 = s3 = zeros()
        for row in range(count):
            at, factor = starts[row] + i, factors[row]
            s0 += factor * load(matrix, at)
            s1 += factor * load(matrix, at + LANES)
            s2 += factor * load(matrix, at + 2 * LANES)
            s3 += factor * load(matrix, at + 3 * LANES)
        store(out, i, s0)
        store(out, i + LANES, s1)
        store(out, i + 2 * LANES, s2)
        store(out, i + 3 * LANES, s3)
