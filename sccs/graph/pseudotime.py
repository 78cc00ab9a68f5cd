"""A transition matrix from a neighbour graph and an ordering, and how to recognise one."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sccs._arguments import number
from sccs._kernels.rows import Walk
from sccs._ordering import read_ordering, unit_ranks
from sccs.errors import InputError
from sccs.graph.matrix import normalize, read_matrix, without_diagonal

_TRIANGLES = 12


def from_pseudotime(connectivities: Any, ordering: Any, *, strength: float = 3.0) -> sp.csr_matrix:
    """Direct a neighbour graph along a pseudotime, for data without velocities.

    The graph is made symmetric. The edge from i to j is then weighted by the logistic function of
    ``strength * (r[j] - r[i]) / d``, where r is the rank of the ordering and d its mean absolute
    change along an edge. Cells with a missing ordering are cut off.

    Such a graph holds no evidence of direction beyond the ordering. Scorers recognise it, leave
    flux out of default tables, and caution when flux or steering is asked for.

    Parameters
    ----------
    connectivities
        A cells-by-cells neighbour graph, such as scanpy's ``connectivities`` or ``RNA_snn``.
    ordering
        One value for each cell, in the graph's order, larger for later; or one column for each
        lineage, averaged where present.
    strength
        The log odds of a typical forward step against the same step backward.

    Examples
    --------
    >>> path = [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    >>> from_pseudotime(path, [0.0, 0.5, 1.0]).toarray()[1].round(3).tolist()
    [0.047, 0.0, 0.953]
    """
    strength = number(strength, "strength", 0, 100, exclusive=True)
    graph = without_diagonal(read_matrix(connectivities, "connectivities")[0])
    graph = sp.csr_matrix(graph + graph.T)
    cells = pd.RangeIndex(graph.shape[0])
    for named in (ordering, connectivities):
        if isinstance(named, pd.Series | pd.DataFrame) and len(named) == len(cells):
            cells = named.index
    ranks = unit_ranks(read_ordering(ordering, pd.DataFrame(index=cells)))
    change = ranks[graph.indices] - np.repeat(ranks, np.diff(graph.indptr))
    known = ~np.isnan(change)
    if not change[known].any():
        raise InputError(
            "`ordering` is constant or missing along every edge of `connectivities`, so it gives "
            "no direction."
        )
    odds = np.clip(strength * change / np.abs(change[known]).mean(), -600, 600)
    graph.data = np.where(known, graph.data / (1 + np.exp(-odds)), 0)
    graph.eliminate_zeros()
    return normalize(graph)


def is_reversible(walk: Walk) -> bool:
    """Tell whether a walk is a symmetric graph tilted by one value for each cell.

    Then every triangle is as likely one way round as the other, which velocities never give. The
    mark survives saving, subsetting and a trip through R, as an attribute would not.
    """

    def row(cell: int) -> dict[int, float]:
        edges = slice(walk.indptr[cell], walk.indptr[cell + 1])
        found: dict[int, float] = {}
        for other, weight in zip(
            walk.indices[edges].tolist(), walk.data[edges].tolist(), strict=True
        ):
            if other != cell and weight > 1e-20:
                found[other] = found.get(other, 0) + weight
        return found

    balanced, n = 0, len(walk.total)
    # Cells are often stored by label, and the first label must not decide alone.
    for i in np.random.default_rng(0).permutation(np.arange(0, n, max(n // 200, 1))).tolist():
        if not (first := row(i)):
            continue
        j = max(first, key=first.__getitem__)
        if i not in walk.indices[walk.indptr[j] : walk.indptr[j + 1]]:
            return False
        second = row(j)
        for k in sorted(first.keys() & second.keys(), key=first.__getitem__)[-1:]:
            third = row(k)
            forward = first[j] * second[k] * third.get(i, 0)
            backward = first[k] * third.get(j, 0) * second.get(i, 0)
            if not abs(forward - backward) <= 1e-4 * forward + 1e-20:
                return False
            balanced += forward > 1e-12
        if balanced == _TRIANGLES:
            return True
    return False
