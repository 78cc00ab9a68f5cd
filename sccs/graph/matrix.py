"""Any square matrix as a sound CSR matrix. Nothing reaches compiled code before this."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sccs import limits
from sccs._kernels.rows import Walk, inspect
from sccs._labels import alignment
from sccs.errors import InputError, listing


def read_matrix(
    matrix: Any, argument: str, n_cells: int | None = None, *, signed: bool = False
) -> tuple[sp.csr_matrix, Walk]:
    """Check a matrix's shape, structure and entries. CSR input is shared, never changed."""
    if hasattr(matrix, "obsp"):
        raise InputError(
            f"`{argument}` must be a matrix, such as adata.obsp['connectivities']; found a whole "
            f"AnnData, whose obsp has {listing(matrix.obsp) or 'nothing'}."
        )
    if isinstance(matrix, pd.DataFrame):
        matrix = _frame_values(matrix, argument)
    try:
        shape = np.shape(matrix)
    except ValueError:
        raise InputError(
            f"`{argument}` has rows of unequal length. Give a square matrix."
        ) from None
    if len(shape) != 2 or shape[0] != shape[1] or not 0 < shape[0] <= limits.MAX_CELLS:
        raise InputError(
            f"`{argument}` must be a square cells-by-cells matrix of at most "
            f"{limits.MAX_CELLS:,} cells; found shape {shape}."
        )
    n = shape[0]
    if n_cells not in (None, n):
        raise InputError(
            f"`{argument}` is for {n:,} cells but the data have {n_cells:,}. If cells were dropped "
            "after the graph was built, build it again, or score before dropping them."
        )
    if sp.issparse(matrix):
        _check_structure(matrix, argument)
    elif n > limits.MAX_DENSE_CELLS:
        raise InputError(
            f"`{argument}` is a dense matrix of {n:,} cells; the limit is "
            f"{limits.MAX_DENSE_CELLS:,}. Give a sparse matrix."
        )
    else:
        matrix = np.asarray(matrix)
    if matrix.dtype.kind not in "fiub":
        raise InputError(f"`{argument}` must hold real numbers; found {matrix.dtype}.")
    dtype = np.float32 if matrix.dtype == np.float32 else np.float64
    csr = sp.csr_matrix(matrix.astype(dtype, copy=False))
    if sp.issparse(matrix) and matrix.format == "csr" and matrix.indices.dtype != np.int32:
        # These indices must be copied. SciPy sorts rows in place, so the values must be too.
        arrays = csr.data.copy(), csr.indices.astype(np.int32), csr.indptr.copy()
        csr = sp.csr_matrix(arrays, shape)
    walk, negative, largest = inspect(csr.indptr, csr.indices, csr.data)
    if largest >= n:
        raise _corrupt(argument)
    if not np.isfinite(walk.total).all():
        raise InputError(
            f"`{argument}` has NaN or infinite entries in "
            f"{np.count_nonzero(~np.isfinite(walk.total)):,} rows. Build the graph again."
        )
    if negative and not signed:
        raise InputError(
            f"`{argument}` has {negative:,} negative entries. If these are velocity cosines, turn "
            "them into probabilities with sccs.graph.from_scvelo or sccs.graph.from_cosines."
        )
    return csr, walk


def _frame_values(frame: pd.DataFrame, argument: str) -> Any:
    sparse = all(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes)
    values = frame.sparse.to_coo().tocsc() if sparse else frame.to_numpy()
    if frame.shape[0] != frame.shape[1] or isinstance(frame.columns, pd.RangeIndex):
        return values
    positions = alignment(frame.columns, frame.index, argument)
    return values if positions is None else values[:, positions]


def _corrupt(argument: str) -> InputError:
    return InputError(
        f"`{argument}` is a corrupt sparse matrix: its indices are out of range or out of step "
        "with its data. Build the graph again."
    )


def _check_structure(matrix: Any, argument: str) -> None:
    """SciPy's conversions trust the indices too, so they are checked first."""
    indices = []
    if matrix.format == "coo":
        indices = [matrix.row, matrix.col]
    elif matrix.format in ("csr", "csc"):
        pointers = matrix.indptr
        sound = len(pointers) == matrix.shape[0] + 1 and pointers[0] == 0
        sound = sound and pointers[-1] <= len(matrix.data) == len(matrix.indices)
        if not sound or (pointers[1:] < pointers[:-1]).any():
            raise _corrupt(argument)
        # The usual kind has its indices checked in the pass that sums the rows.
        if matrix.format == "csc" or matrix.indices.dtype != np.int32 or matrix.dtype.kind != "f":
            indices = [matrix.indices]
    if any(len(index) and (index.min() < 0 or index.max() >= matrix.shape[0]) for index in indices):
        raise _corrupt(argument)


def without_diagonal(matrix: sp.csr_matrix) -> sp.csr_matrix:
    """Return a float64 copy with no diagonal, duplicates or explicit zeros."""
    copy = matrix.astype(np.float64)
    copy.sum_duplicates()
    return sp.csr_matrix(copy - sp.diags(copy.diagonal()))


def normalize(weights: Any) -> sp.csr_matrix:
    """Scale non-negative edge weights so that each row sums to 1.

    Parameters
    ----------
    weights
        A square matrix whose entry (i, j) is the weight of the step from cell i to cell j.

    Returns
    -------
    The transition matrix. An empty row becomes a self-loop.

    Examples
    --------
    >>> normalize([[1, 3], [0, 0]]).toarray().tolist()
    [[0.25, 0.75], [0.0, 1.0]]
    """
    csr, walk = read_matrix(weights, "weights")
    empty = walk.total == 0
    divisors = np.repeat(np.where(empty, 1, walk.total), np.diff(csr.indptr))
    result = sp.csr_matrix((csr.data / divisors, csr.indices.copy(), csr.indptr.copy()), csr.shape)
    return result + sp.diags(empty.astype(float), format="csr") if empty.any() else result
