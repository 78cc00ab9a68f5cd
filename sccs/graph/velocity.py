"""A transition matrix from velocities in any space."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sccs import limits
from sccs._kernels.cosines import LANES, cosines
from sccs._labels import alignment
from sccs._typing import Floats, Mask
from sccs.errors import InputError
from sccs.graph.matrix import read_matrix, without_diagonal
from sccs.graph.scvelo import from_cosines


def from_velocity(
    positions: Any, velocities: Any, neighbors: Any, *, center: bool = False
) -> sp.csr_matrix:
    """Direct a neighbour graph by each cell's velocity.

    The cosine between a cell's velocity and the step to each neighbour becomes a probability as
    in :func:`from_cosines`.

    Parameters
    ----------
    positions, velocities
        Cells by dimensions, in one space: principal components or genes. A dimension with no
        velocity in any cell (all NaN, as for genes that scVelo could not fit) is left out.
    neighbors
        A cells-by-cells neighbour graph, whose weights are ignored, or a cells-by-k array of
        neighbour indices counted from 0.
    center
        Subtract the mean over dimensions from steps and velocities, so that the cosine is a
        correlation. scVelo does this in gene space.

    Examples
    --------
    >>> line = [[0.0], [1.0], [2.0]]
    >>> matrix = from_velocity(line, [[1.0]] * 3, [[1, 2], [0, 2], [0, 1]])
    >>> matrix.toarray()[1].round(3).tolist()
    [0.0, 0.0, 1.0]
    """
    graph = cosine_graph(positions, velocities, neighbors, center=center)
    return from_cosines(graph.maximum(0), graph.minimum(0))


def cosine_graph(positions: Any, velocities: Any, neighbors: Any, *, center: bool) -> sp.csr_matrix:
    """Return the signed cosine of every edge."""
    if np.ndim(positions) != 2 or np.shape(positions) != np.shape(velocities):
        raise InputError(
            "`positions` and `velocities` must be cells-by-dimensions tables of one shape; found "
            f"{np.shape(positions)} and {np.shape(velocities)}."
        )
    if np.prod(np.shape(positions), dtype=float) > limits.MAX_VELOCITY_VALUES:
        raise InputError(
            f"`positions` has shape {np.shape(positions)}; the limit is "
            f"{limits.MAX_VELOCITY_VALUES:,} values. Use principal components or fewer genes."
        )
    if isinstance(positions, pd.DataFrame) and isinstance(velocities, pd.DataFrame):
        if (order := alignment(velocities.index, positions.index, "velocities")) is not None:
            velocities = velocities.iloc[order]
        if set(velocities.columns) == set(positions.columns):
            velocities = velocities[positions.columns]
    if _has_names(positions) and _has_names(neighbors) and len(neighbors) == neighbors.shape[1]:
        order = alignment(neighbors.index, positions.index, "neighbors")
        if order is not None:
            neighbors = read_matrix(neighbors, "neighbors")[0][order][:, order]
    positions, velocities = _dense(positions), _dense(velocities)
    used = ~np.isnan(velocities).all(axis=0)
    positions = _padded(positions, used, "positions", center)
    units = _padded(velocities, used, "velocities", center)
    speed = np.linalg.norm(units, axis=1, keepdims=True)
    if not speed.any():
        raise InputError(
            "`velocities` is zero or missing for every cell, so it gives no direction."
        )
    units /= np.where(speed > 0, speed, 1)
    graph = _neighbour_graph(neighbors, len(units))
    graph.data = cosines(graph.indptr, graph.indices, positions, units)
    return graph


def _has_names(table: Any) -> bool:
    return isinstance(table, pd.DataFrame) and not isinstance(table.index, pd.RangeIndex)


def _dense(table: Any) -> Floats:
    return np.asarray(table.toarray() if sp.issparse(table) else table, dtype=np.float64)


def _padded(table: Floats, used: Mask, argument: str, center: bool) -> Floats:
    width = np.count_nonzero(used)
    out = np.zeros((len(table), -(-width // len(LANES)) * len(LANES)))
    out[:, :width] = table if used.all() else table[:, used]
    if broken := np.count_nonzero(~np.isfinite(out).all(axis=1)):
        raise InputError(
            f"`{argument}` has NaN or infinite values for {broken:,} cells. Drop them."
        )
    if center and width:
        out[:, :width] -= out[:, :width].mean(axis=1, keepdims=True)
    return out


def _neighbour_graph(neighbors: Any, n: int) -> sp.csr_matrix:
    shape = np.shape(neighbors)
    if not sp.issparse(neighbors) and len(shape) == 2 and shape[0] == n > shape[1]:
        index = np.asarray(neighbors)
        if not ((index >= 0) & (index < n) & (index == np.floor(index))).all():
            raise InputError(
                f"`neighbors` must hold whole indices from 0 to {n - 1:,}; found values from "
                f"{index.min()} to {index.max()}."
            )
        entries = np.ones(index.size), index.ravel().astype(np.int64), np.arange(n + 1) * shape[1]
        neighbors = sp.csr_matrix(entries, shape=(n, n))
    return without_diagonal(read_matrix(neighbors, "neighbors", n)[0])
