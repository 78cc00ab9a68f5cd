"""Neighbourhood statistics for fate steering. Rows must hold no duplicate column.

A cell's neighbours are the other cells that it can step to and whose values are defined.
"""

import numpy as np

from sccs._kernels.compile import kernel
from sccs._kernels.rows import Walk, over_rows
from sccs._kernels.vector import aligned_zeros, like, load, store
from sccs._typing import Floats


@kernel
def _moments(
    start: int, stop: int, walk: Walk, values: Floats, mean: Floats, lean: Floats, variance: Floats,
    lanes: tuple,
) -> None:  # fmt: skip
    indptr, indices, data, _ = walk
    for row in range(start, stop):
        plain = weighted = squares = like(0.0, values, lanes)
        count, mass = 0.0, 0.0
        for edge in range(indptr[row], indptr[row + 1]):
            other = indices[edge]
            if other != row and data[edge] > 0 and not np.isnan(values[other, 0]):
                value = load(values, other, lanes)
                plain += value
                weighted += value * data[edge]
                count += 1
                mass += data[edge]
        plain *= 1 / count
        store(mean, row, plain)
        if len(lean):
            for edge in range(indptr[row], indptr[row + 1]):
                other = indices[edge]
                if other != row and data[edge] > 0 and not np.isnan(values[other, 0]):
                    gap = load(values, other, lanes) - plain
                    squares += gap * gap
            store(lean, row, weighted * (1 / mass) - plain)
            store(variance, row, squares * (1 / count))


def neighbour_moments(
    walk: Walk, values: Floats, lanes: tuple[int, ...], *, spread: bool = False
) -> tuple[Floats, Floats, Floats]:
    """Return the plain mean over each cell's neighbours; NaN for a cell with none.

    With ``spread``, also return the transition-weighted mean minus that, and the variance.
    """
    sizes = (len(values), len(values) * spread, len(values) * spread)
    mean, lean, variance = (aligned_zeros(size, lanes, np.float64) for size in sizes)
    over_rows(_moments, walk.indptr, walk, values, mean, lean, variance, lanes)
    return mean, lean, variance
