"""An expression matrix, sparse or dense, in memory or on disk, read in blocks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from sccs._arguments import unknown
from sccs._kernels.compile import frozen
from sccs._kernels.expression import project, survey
from sccs._labels import alignment
from sccs._threads import thread_map
from sccs._typing import Floats, Ints
from sccs.errors import InputError

#: Stored values in a block that has to be copied or read from the disk.
BLOCK = 1 << 23
#: Counts are scaled to this total for each cell before the logarithm.
TARGET_SUM = 1e4


class _Block(NamedTuple):
    """Some of the chosen cells in a run of genes: ``cells[i]`` is row ``rows[i]`` of ``csr``."""

    cells: Ints
    rows: Ints
    genes: slice
    csr: tuple[Ints, Ints, Floats]


class Survey(NamedTuple):
    """Each cell's sum and number of detected genes, and what kind of values the matrix holds."""

    totals: Floats
    detected: Floats
    lowest: float
    highest: float
    whole: bool

    @property
    def counts(self) -> bool:
        """Whether the values are raw counts."""
        return self.whole and self.lowest >= 0

    @property
    def scale(self) -> Floats:
        """What each cell's counts are multiplied by."""
        return TARGET_SUM / np.where(self.totals > 0, self.totals, 1)


@dataclass(frozen=True)
class Expression:
    """The ``rows`` of a matrix of cells by genes. It is never changed, or made dense as a whole."""

    matrix: Any
    genes: pd.Index
    rows: Ints

    @classmethod
    def open(
        cls, adata: Any, layer: Any, cells: pd.Index, chosen: Ints, argument: str
    ) -> "Expression":
        """Find the matrix, and in it the ``chosen`` among the ``cells``, by name."""
        if not hasattr(adata, "var_names"):
            raise InputError(f"`{argument}` must be an AnnData; found {type(adata).__name__}.")
        layers = [name for name in getattr(adata, "layers", ()) if name is not None]
        if layer is not None and layer not in layers:
            raise unknown(layer, "layer", layers, "among the layers")
        matrix = adata.X if layer is None else adata.layers[layer]
        if matrix is None or not len(adata.var_names):
            raise InputError(
                "The data hold no expression in X. Name a `layer`, or give the same cells with "
                "their genes as `expression`."
            )
        positions = alignment(adata.obs_names, cells, argument)
        return cls(matrix, adata.var_names, chosen if positions is None else positions[chosen])

    @cached_property
    def survey(self) -> Survey:
        """One pass over the chosen cells, which also checks the matrix."""
        sums, lowest, highest = np.zeros((len(self.rows), 5)), 0.0, 0.0
        for block in self._blocks():
            found = np.empty((len(block.cells), 5))
            if not survey(block.rows, *block.csr, block.genes.stop - block.genes.start, found):
                raise InputError(
                    "The sparse expression matrix has repeated or impossible entries. Call its "
                    "sum_duplicates(), or build it again."
                )
            sums[block.cells] += found
            lowest, highest = min(lowest, found[:, 2].min()), max(highest, found[:, 3].max())
        if unusable := np.count_nonzero(~np.isfinite(sums[:, 0])):
            raise InputError(
                f"The expression of {unusable:,} cells holds NaN or infinite values. Choose "
                "another `layer`, or remove those genes."
            )
        return Survey(sums[:, 0], sums[:, 1], float(lowest), float(highest), not sums[:, 4].any())

    def products(self, basis: Floats, group: Ints, n_groups: int, normalize: bool) -> Floats:
        """Return sums over each group's cells: groups by genes by columns. Group -1 is skipped.

        The columns are the products with those of ``basis``, then squares and non-zero entries.
        """
        scale = self.survey.scale * normalize  # the survey must come first: it checks the indices
        out = np.zeros((n_groups, len(self.genes), basis.shape[1] + 2))
        for block in self._blocks():

            def add(index: int, block: _Block = block) -> None:
                own = group[block.cells] == index
                cells, sums = block.cells[own], out[index, block.genes]
                project(frozen(block.rows[own]), *block.csr, scale[cells], basis[cells], sums)

            thread_map(add, np.setdiff1d(group[block.cells], -1).tolist())
        return out

    def columns(self, genes: Sequence[int], normalize: bool) -> Floats:
        """Return a few genes, as cells by genes."""
        values = np.zeros((len(self.rows), len(genes)))
        for cells, rows, span, (indptr, indices, data) in self._blocks():
            inside = [at for at, gene in enumerate(genes) if span.start <= gene < span.stop]
            if inside:
                shape = len(indptr) - 1, span.stop - span.start
                part = sp.csr_array((data, indices, indptr.view(np.int64)), shape)
                wanted = part[:, [genes[at] - span.start for at in inside]]
                values[cells[:, None], inside] = wanted.toarray()[rows]
        return np.log1p(values * self.survey.scale[:, None]) if normalize else values

    def _blocks(self) -> Iterator[_Block]:
        matrix, (height, width) = self.matrix, self.matrix.shape
        kind = getattr(matrix, "format", "dense")
        if kind == "csc":
            for start, stop in _spans(_pointers(matrix)):
                cells = np.arange(len(self.rows))
                csr = _arrays(matrix[:, start:stop].tocsr())
                yield _Block(cells, frozen(self.rows, np.int64), slice(start, stop), csr)
            return
        order = np.argsort(self.rows, kind="stable")
        ascending = self.rows[order]
        pointers = _pointers(matrix) if kind == "csr" else np.arange(height + 1) * width
        for start, stop in _spans(pointers):
            first, last = np.searchsorted(ascending, (start, stop))
            if first < last:
                rows = frozen(ascending[first:last] - start, np.int64)
                yield _Block(order[first:last], rows, slice(0, width), _run(matrix, start, stop))


def _pointers(matrix: Any) -> Ints:
    return matrix.indptr if sp.issparse(matrix) else matrix.group["indptr"][:]


def _spans(pointers: Ints) -> list[tuple[int, int]]:
    """Cut rows or columns into runs that hold about `BLOCK` values."""
    cuts = np.searchsorted(pointers, np.arange(BLOCK, pointers[-1], BLOCK))
    bounds = np.unique([0, *cuts, len(pointers) - 1]).tolist()
    return [(bounds[at], bounds[at + 1]) for at in range(len(bounds) - 1)]


def _run(matrix: Any, start: int, stop: int) -> tuple[Ints, Ints, Floats]:
    """Return a run of rows as CSR arrays, which are views if the matrix is CSR in memory."""
    if sp.issparse(matrix):
        pointers = matrix.indptr[start : stop + 1]
        entries = slice(pointers[0], pointers[-1])
        return _typed(pointers - pointers[0], matrix.indices[entries], matrix.data[entries])
    part = matrix[start:stop]
    part = part.compute() if hasattr(part, "compute") else part
    if sp.issparse(part):
        return _arrays(part.tocsr())
    height, width = part.shape
    genes = np.tile(np.arange(width, dtype=np.int32), height)
    return _typed(np.arange(height + 1) * width, genes, np.asarray(part).ravel())


def _arrays(csr: Any) -> tuple[Ints, Ints, Floats]:
    return _typed(csr.indptr, csr.indices, csr.data)


def _typed(indptr: Ints, indices: Ints, data: Any) -> tuple[Ints, Ints, Floats]:
    # Two types of value and one of index keep the compiled versions few.
    values = frozen(data, np.float32 if data.dtype == np.float32 else np.float64)
    return frozen(indptr, np.int64).view(np.uint64), frozen(indices, np.int32), values
