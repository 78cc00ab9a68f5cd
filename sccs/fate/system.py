"""A graph packed in sweep order, ready to be solved for any anchors and horizon."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sccs._kernels import sweep
from sccs._kernels.compile import frozen
from sccs._kernels.order import FOLLOWED, downstream_first, likeliest_steps
from sccs._kernels.rows import Walk, over_rows
from sccs._threads import thread_map
from sccs._typing import Floats, Ints

# Every further block costs sweeps, since values cross its border one sweep late. So there are two
# once a second thread pays, and more only to keep each pass short enough for Ctrl-C.
_EDGES_TO_SPLIT, _EDGES_PER_PAIR = 2_000_000, 200_000_000
#: Steps likelier than this decide the sweep order. Following fainter ones scatters it.
_LIKELY = 0.1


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
        edges = len(walk.data)
        blocks = 1 if edges < _EDGES_TO_SPLIT else 2 * (1 + edges // _EDGES_PER_PAIR)
        bounds = np.linspace(0, n, blocks + 1).astype(np.int64)
        order = _sweep_order(walk, lateness, bounds)
        rank = _inverse(order)
        starts = np.zeros(n + 1, np.uint64)
        np.cumsum((np.diff(walk.indptr)[order] + 3) // 4, out=starts[1:])
        shape = (int(starts[-1]), 4)
        packed = sweep.Packed(
            starts,
            np.empty(shape, np.uint32),
            np.empty(shape, np.float32),
            np.empty((0, 4) if walk.data.dtype == np.float32 else shape, np.float32),
        )
        mass = np.empty((2, n))
        over_rows(sweep.pack, starts, walk, order, rank, bounds, packed, mass, work=4)
        return cls(packed, order, rank, frozen(bounds), *mass)

    def gain(self, horizon: float) -> Floats:
        """Return the factor of each row's weights, with discounting and its self-loop folded in."""
        scale = self.moving + (self.moving + self.staying) / horizon
        return np.divide(1, scale, out=np.zeros_like(scale), where=self.moving > 0)


def _sweep_order(walk: Walk, lateness: Floats, bounds: Ints) -> Ints:
    """Order cells from late to early, except that a cell waits for those it is likely to step to.

    Lateness keeps neighbours close in memory. The exceptions let one sweep carry a value along a
    whole path, however noisy the ordering is.
    """
    late_first = np.argsort(-lateness).astype(np.int32)
    steps, moved = np.empty((len(late_first), FOLLOWED), np.int32), np.empty_like(late_first)
    over_rows(likeliest_steps, walk.indptr, walk, _inverse(late_first), _LIKELY, steps)
    thread_map(lambda span: downstream_first(*span, steps, moved), pairwise(bounds))
    return late_first[moved]


def _inverse(order: Ints) -> Ints:
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order), dtype=order.dtype)
    return rank
