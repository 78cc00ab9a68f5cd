"""A graph packed in sweep order, ready to be solved for any anchors and horizon."""

from dataclasses import dataclass

import numpy as np

from sccs._kernels import sweep
from sccs._kernels.compile import frozen
from sccs._kernels.rows import Walk, over_rows, split_rows
from sccs._typing import Floats, Ints

# A block is worth a thread from this many edges. More blocks than threads cost a few sweeps.
_EDGES_PER_BLOCK = 1_000_000
_MOST_BLOCKS = 8


@dataclass(frozen=True)
class System:
    """Row r of the system is cell ``order[r]``, and cell c is row ``rank[c]``."""

    packed: sweep.Packed
    order: Ints
    rank: Ints
    bounds: Ints
    moving: Floats
    staying: Floats

    @classmethod
    def build(cls, walk: Walk, lateness: Floats) -> "System":
        """Pack a walk from late cells to early ones, the way that probability flows back."""
        n = len(lateness)
        order = np.argsort(-lateness).astype(np.uint32)
        rank = np.empty(n, np.int32)
        rank[order] = np.arange(n, dtype=np.int32)
        starts = np.zeros(n + 1, np.uint64)
        np.cumsum((np.diff(walk.indptr)[order] + 3) // 4, out=starts[1:])
        shape = (int(starts[-1]), 4)
        packed = sweep.Packed(
            starts,
            np.empty(shape, np.uint32),
            np.empty(shape, np.float32),
            np.empty((0, 4) if walk.data.dtype == np.float32 else shape, np.float32),
        )
        blocks = min(max(len(walk.data) // _EDGES_PER_BLOCK, 1), _MOST_BLOCKS)
        bounds = split_rows(starts, 1 << (blocks.bit_length() - 1))
        mass = np.empty((2, n))
        over_rows(sweep.pack, starts, walk, order, rank, bounds, packed, mass, work=4)
        return cls(packed, order, rank, frozen(bounds), *mass)

    def gain(self, horizon: float) -> Floats:
        """Return the factor of each row's weights, with discounting and its self-loop folded in."""
        scale = self.moving + (self.moving + self.staying) / horizon
        return np.divide(1, scale, out=np.zeros_like(scale), where=self.moving > 0)
