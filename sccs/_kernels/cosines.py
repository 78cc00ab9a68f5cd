"""Cosines between each cell's velocity and the steps to its neighbours."""

import numpy as np

from sccs._kernels.compile import frozen, kernel
from sccs._kernels.rows import over_rows
from sccs._kernels.vector import like, load, store
from sccs._typing import Floats, Ints

LANES = (0,) * 8


@kernel
def _cosines(
    start: int,
    stop: int,
    indptr: Ints,
    indices: Ints,
    positions: Floats,
    units: Floats,
    out: Floats,
) -> None:
    chunks = positions.shape[1] // len(LANES)
    sums = np.empty((2, len(LANES)))
    for row in range(start, stop):
        for edge in range(indptr[row], indptr[row + 1]):
            along = length = like(0.0, sums, LANES)
            for chunk in range(chunks):
                there = like(load(positions, indices[edge] * chunks + chunk, LANES), sums, LANES)
                step = there - load(positions, row * chunks + chunk, LANES)
                along += step * load(units, row * chunks + chunk, LANES)
                length += step * step
            store(sums, 0, along)
            store(sums, 1, length)
            dot, square = 0.0, 0.0
            for lane in range(len(LANES)):
                dot += sums[0, lane]
                square += sums[1, lane]
            out[edge] = dot / np.sqrt(square) if square > 0 else 0.0


def cosines(indptr: Ints, indices: Ints, positions: Floats, units: Floats) -> Floats:
    """Return one cosine for each edge. Both tables are padded with zeros to whole vectors."""
    out = np.empty(len(indices))
    arrays = frozen(indptr, np.int64), frozen(indices, np.int32), positions, units
    over_rows(_cosines, indptr, *arrays, out, work=positions.shape[1] // len(LANES))
    return out
