"""Find the user's transition matrix, and refuse one that would give a wrong answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sccs._arguments import several, unknown
from sccs._kernels.rows import Walk
from sccs._labels import alignment
from sccs.errors import Caution, GraphCaution, InputError, listing
from sccs.graph.matrix import read_matrix
from sccs.graph.pseudotime import is_reversible
from sccs.graph.scvelo import from_scvelo

_ARGUMENT = "transition_matrix"
_CELLRANK = "T_fwd"
_SLACK = 1e-3  # a row sum this near to 1 is rounding


@dataclass(frozen=True)
class Transitions:
    """A checked graph in the data's cell order."""

    matrix: sp.csr_matrix
    walk: Walk
    source: str
    cautions: tuple[Caution, ...]

    @cached_property
    def from_ordering(self) -> bool:
        """Whether the graph is a neighbour graph directed by a pseudotime at most."""
        return is_reversible(self.walk)

    @cached_property
    def simple_walk(self) -> Walk:
        """The walk with duplicate edges merged."""
        if self.matrix.has_canonical_format:
            return self.walk
        merged = self.matrix.copy()
        merged.sum_duplicates()
        return read_matrix(merged, _ARGUMENT)[1]

    def check_unchanged(self) -> None:
        """Refuse a matrix that was edited in place. It is shared, because copying is slow."""
        indptr, _, data, total = self.walk
        rows = np.linspace(0, len(total) - 1, 16).astype(int)
        sums = np.array([data[indptr[row] : indptr[row + 1]].sum(dtype=float) for row in rows])
        same_rows = np.array_equal(self.matrix.indptr, indptr.view(np.int64))
        if not (same_rows and (np.abs(sums - total[rows]) <= 1e-9).all()):
            raise InputError(
                f"`{_ARGUMENT}` was changed in place after the scorer was made, for example by "
                "eliminate_zeros(). Make the scorer again."
            )


def find_transitions(adata: Any, given: Any, vkey: str | None) -> Transitions:
    """Resolve the ``transition_matrix`` and ``vkey`` arguments of a scorer."""
    if given is not None and vkey is not None:
        raise InputError("Give `transition_matrix` or `vkey`, not both.")
    names, source = None, "matrix"
    if hasattr(given, "obs_names"):
        names, (given, source) = given.obs_names, _stored(given, None, None)
    elif given is None or isinstance(given, str):
        given, source = _stored(adata, given, vkey)
    elif isinstance(given, tuple) and len(given) == 2 and np.ndim(given[0]) == 2:
        given, names = given[0], None if given[1] is None else pd.Index(several(given[1]))
    elif isinstance(given, pd.DataFrame) and not isinstance(given.index, pd.RangeIndex):
        names = given.index

    matrix, walk = read_matrix(given, _ARGUMENT, adata.n_obs if names is None else len(names))
    if names is not None and (order := alignment(names, adata.obs_names, _ARGUMENT)) is not None:
        matrix, walk = read_matrix(matrix[order][:, order], _ARGUMENT)
    return Transitions(matrix, walk, source, _check_sums(matrix, walk))


def _stored(adata: Any, key: str | None, vkey: str | None) -> tuple[Any, str]:
    if key is None and vkey is None:
        key, vkey = discover(adata)
    if vkey is not None:
        slot = "obsp" if f"{vkey}_graph" in adata.obsp else "uns"
        return from_scvelo(adata, vkey), f"scVelo {slot}['{vkey}_graph']"
    if key not in adata.obsp:
        raise unknown(key, _ARGUMENT, adata.obsp, "a key of obsp")
    return adata.obsp[key], f"{'CellRank ' * (key == _CELLRANK)}obsp[{key!r}]"


def discover(adata: Any) -> tuple[str | None, str | None]:
    """Return the ``obsp`` key or the ``vkey`` of the data's one graph. Only keys are read."""
    keys = {*adata.obsp, *adata.uns}
    vkeys = sorted(
        key.removesuffix("_graph")
        for key in map(str, keys)
        if key == "velocity_graph" or (key.endswith("_graph") and f"{key}_neg" in keys)
    )
    options = [f"scVelo's '{vkey}_graph' (choose it with `vkey` {vkey!r})" for vkey in vkeys]
    if _CELLRANK in adata.obsp:
        options.append(f"CellRank's {_CELLRANK!r} (choose it with `{_ARGUMENT}` {_CELLRANK!r})")
    if len(options) > 1:
        raise InputError(f"The data hold several transition graphs: {' and '.join(options)}.")
    if not options:
        raise InputError(
            f"No transition graph was found (obsp has {listing(adata.obsp) or 'nothing'}). Run "
            f"scvelo.tl.velocity_graph, or give `{_ARGUMENT}`; sccs.graph.from_pseudotime builds "
            "one from a neighbour graph."
        )
    return (None, vkeys[0]) if vkeys else (_CELLRANK, None)


def _check_sums(matrix: sp.csr_matrix, walk: Walk) -> tuple[Caution, ...]:
    rows = walk.total[walk.total > 0]
    if not len(rows):
        raise InputError(f"`{_ARGUMENT}` has no edges. Build the graph again.")
    if np.abs(rows - 1).max() <= _SLACK:
        return ()
    found = f"its rows sum to between {rows.min():.3g} and {rows.max():.3g}"
    copy = matrix.astype(np.float64)
    if abs(copy - copy.T).max() <= 1e-6 * copy.data.max():
        raise InputError(
            f"`{_ARGUMENT}` is an undirected neighbour graph (it is symmetric, and {found}), so it "
            "says nothing of where cells go. Direct it with sccs.graph.from_pseudotime."
        )
    columns = np.asarray(copy.sum(axis=0)).ravel()
    columns = columns[columns > 0]
    too_large = rows.max() > 1 + _SLACK
    if columns.max() <= 1 + _SLACK and (too_large or columns.min() >= 1 - _SLACK):
        raise InputError(
            f"`{_ARGUMENT}` looks transposed: its columns are probabilities, but {found}. Row i "
            "must hold the steps out of cell i, so transpose it."
        )
    if too_large:
        raise InputError(
            f"`{_ARGUMENT}` does not hold probabilities: {found}. For velocity cosines use "
            "sccs.graph.from_scvelo, for a neighbour graph sccs.graph.from_pseudotime, and for "
            "other directed weights sccs.graph.normalize."
        )
    message = (
        f"{np.count_nonzero(rows < 1 - _SLACK):,} rows of the transition matrix sum to less than "
        f"1, as when cells are dropped after it is built. They were renormalised; the mass lost "
        f"was {1 - rows.mean():.1%} on average and {1 - rows.min():.1%} at most."
    )
    return (GraphCaution(message),)
