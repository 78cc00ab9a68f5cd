"""Transition matrices for R, each in the order of the given cells."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sccs import graph, io
from sccs._labels import alignment
from sccs._ordering import read_ordering
from sccs.bridge.incoming import Matrix
from sccs.graph.transitions import find_transitions


def from_pseudotime(
    cells: pd.DataFrame, neighbors: Matrix, ordering: Any, invert_ordering: bool, strength: float
) -> sp.csr_matrix:
    """Direct a neighbour graph by an ordering, which may name columns of ``cells``."""
    values = read_ordering(ordering, cells, invert=invert_ordering)
    # The graph is made symmetric, so its transpose will do, and that is CSR without a conversion.
    connectivities = neighbors.transposed().graph(cells.index, "neighbors")
    return graph.from_pseudotime(connectivities, values, strength=strength)


def from_velocity(
    cells: pd.DataFrame, neighbors: Matrix, positions: Matrix, velocities: Matrix, center: bool
) -> sp.csr_matrix:
    """Direct a neighbour graph by velocities."""
    return graph.from_velocity(
        positions.table(cells.index, "positions"),
        velocities.table(cells.index, "velocities"),
        neighbors.graph(cells.index, "neighbors"),
        center=center,
    )


def from_cosines(cells: pd.DataFrame, cosines: list[Matrix]) -> sp.csr_matrix:
    """Turn scVelo's positive cosines, and the negative ones if given, into probabilities."""
    return graph.from_cosines(*(part.graph(cells.index, "graph") for part in cosines))


def from_weights(cells: pd.DataFrame, weights: Matrix) -> sp.csr_matrix:
    """Scale directed weights to probabilities."""
    return graph.normalize(weights.graph(cells.index, "weights"))


def from_h5ad(
    cells: pd.DataFrame, path: str, key: str | None = None, vkey: str | None = None
) -> sp.csr_matrix:
    """Read a file's transition matrix, of which these cells may be a part.

    Its row sums stay, so scoring cautions about the edges that were lost.
    """
    stored = io.read_h5ad(path, graph=key, vkey=vkey)
    kept = np.flatnonzero(stored.obs_names.isin(cells.index))
    order = alignment(stored.obs_names[kept], cells.index, "path")
    kept = kept if order is None else kept[order]
    matrix = find_transitions(stored, key, vkey).matrix
    return matrix if np.array_equal(kept, np.arange(stored.n_obs)) else matrix[kept][:, kept]
