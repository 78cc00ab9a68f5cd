"""Single passes over some rows of a CSR expression matrix."""

import numpy as np

from sccs._kernels.compile import kernel
from sccs._typing import Floats, Ints

#: Counts below this are transformed once for each cell, not once for each gene.
_SMALL = 32


@kernel
def survey(rows: Ints, indptr: Ints, indices: Ints, data: Floats, width: int, out: Floats) -> bool:
    """Write each row's sum, non-zero entries, lowest and highest value, and fractional entries.

    Returns False if a row names a column twice, or one that does not exist.
    """
    seen = np.full(width, -1, np.int64)
    for place, row in enumerate(rows):
        total, detected, fractional = 0.0, 0, 0
        low, high = 0.0, 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            gene, value = np.uint64(indices[entry]), np.float64(data[entry])
            if gene >= np.uint64(width) or seen[gene] == place:
                return False
            seen[gene] = place
            total += value
            detected += value != 0
            fractional += value != np.floor(value)
            low, high = min(low, value), max(high, value)
        out[place, 0], out[place, 1], out[place, 2] = total, detected, low
        out[place, 3], out[place, 4] = high, fractional
    return True


@kernel
def project(
    rows: Ints, indptr: Ints, indices: Ints, data: Floats, scale: Floats, basis: Floats, out: Floats
) -> None:
    """Add, for each gene, its products with the ``basis``, its squares and its non-zero entries.

    A row with a ``scale`` above 0 holds counts, and enters as log(1 + scale * count).
    """
    width, logs = basis.shape[1], np.empty(_SMALL)
    for place, row in enumerate(rows):
        factor, weights = scale[place], basis[place]
        logs[:] = -1.0
        for entry in range(indptr[row], indptr[row + 1]):
            value = np.float64(data[entry])
            if value == 0:
                continue
            if factor > 0:
                small = np.uint64(min(value, _SMALL - 1))
                if small == value:
                    if logs[small] < 0:
                        logs[small] = np.log1p(factor * value)
                    value = logs[small]
                else:
                    value = np.log1p(factor * value)
            sums = out[np.uint64(indices[entry])]
            for column in range(width):
                sums[column] += value * weights[column]
            sums[width] += value * value
            sums[width + 1] += 1
