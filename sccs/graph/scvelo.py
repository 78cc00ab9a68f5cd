"""scVelo's transition matrix, from its cosine graphs."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from sccs._typing import Floats
from sccs.errors import InputError
from sccs.graph.matrix import normalize, read_matrix, without_diagonal

_SHARPNESS = 10
_FLOAT32_SLACK = 1e-5


def from_scvelo(adata: Any, vkey: str = "velocity") -> sp.csr_matrix:
    """Rebuild scVelo's default transition matrix, without scVelo.

    Parameters
    ----------
    adata
        An AnnData on which ``scvelo.tl.velocity_graph`` has run. Its graphs may be in ``obsp`` or
        ``uns``. A graph in ``uns`` does not follow the cells, so it is refused if they have since
        been dropped or reordered.
    vkey
        The name of the velocities.

    Returns
    -------
    The transition matrix; see :func:`from_cosines` for the formula.

    Examples
    --------
    >>> import sccs
    >>> from_scvelo(sccs.datasets.simulate(n_cells=600)).shape
    (600, 600)
    """
    if not hasattr(adata, "obsp"):
        raise InputError(
            f"`adata` must be an AnnData; found {type(adata).__name__}. For a matrix of cosines, "
            "use sccs.graph.from_cosines."
        )
    key = f"{vkey}_graph"
    slot = "obsp" if key in adata.obsp else "uns"
    place = getattr(adata, slot)
    if key not in place:
        raise InputError(
            f"`vkey` is {vkey!r}, but there is no {key!r} in obsp or uns. Run "
            "scvelo.tl.velocity_graph, or give `transition_matrix`."
        )
    name = f"{slot}[{key!r}]"
    matrix, staying = _transitions(place[key], place.get(f"{key}_neg"), name, adata.n_obs)
    if slot == "uns" and f"{vkey}_self_transition" in adata.obs:
        stored = adata.obs[f"{vkey}_self_transition"].to_numpy(dtype=float)
        if moved := np.count_nonzero(~(np.abs(stored - staying) <= _FLOAT32_SLACK)):
            raise InputError(
                f"{name} no longer matches the cells: obs['{vkey}_self_transition'] disagrees "
                f"with it for {moved:,} of them. Cells were reordered after the graph was built. "
                "Restore their order, or run scvelo.tl.velocity_graph again."
            )
    return matrix


def from_cosines(graph: Any, graph_neg: Any = None) -> sp.csr_matrix:
    """Turn cosines between velocities and steps into transition probabilities, as scVelo does.

    With m the largest cosine of each cell and u the 98th percentile of m, a cell's cosine to
    itself is set to ``clip(u - m, 0, 1)``. Each non-zero cosine x weighs ``exp(10 x)``, or
    ``exp(10 x) - 1`` without negative cosines, and rows are scaled to sum to 1.

    Parameters
    ----------
    graph
        The positive cosines, cells by cells (scVelo's ``velocity_graph``).
    graph_neg
        The negative cosines (``velocity_graph_neg``), if there are any.

    Examples
    --------
    >>> from_cosines([[0, 0.5], [0.5, 0]]).toarray().tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    return _transitions(graph, graph_neg, "graph", None)[0]


def self_cosines(positive: sp.csr_matrix) -> Floats:
    """Return each cell's cosine to itself: high where no neighbour lies along its velocity."""
    largest = positive.max(axis=1).toarray().ravel()
    return np.clip(np.percentile(largest, 98) - largest, 0, 1)


def _transitions(
    graph: Any, negative: Any, name: str, n: int | None
) -> tuple[sp.csr_matrix, Floats]:
    positive = read_matrix(graph, name, n)[0].astype(np.float64)
    staying = self_cosines(positive)
    cosines = without_diagonal(positive) + sp.diags(staying, format="csr")
    if negative is not None:
        cosines += read_matrix(negative, f"{name} (negative part)", len(staying), signed=True)[0]
    if (extreme := np.abs(cosines.data).max(initial=0)) > 1 + 1e-3:
        raise InputError(f"{name} must hold cosines from -1 to 1; found a size of {extreme:.3g}.")
    cosines.data = (np.expm1 if negative is None else np.exp)(_SHARPNESS * cosines.data)
    return normalize(cosines), staying
