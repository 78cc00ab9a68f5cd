"""Single passes over the rows of a CSR graph, as the user stored it.

Rows may be unsorted and may hold duplicates and explicit zeros.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sccs._kernels.compile import Kernel, frozen, kernel
from sccs._kernels.vector import aligned_zeros, like, load, prefetch, store
from sccs._threads import thread_map
from sccs._typing import Floats, Ints, Mask

# Large enough to pay for a thread, small enough that Ctrl-C never waits.
_EDGES_PER_PIECE = 1 << 18
_AHEAD = np.uint64(32)


class Walk(NamedTuple):
    """A checked transition matrix. Row i is ``data / total[i]``, or a self-loop if that is 0."""

    indptr: Ints
    indices: Ints
    data: Floats
    total: Floats

    @classmethod
    def view(cls, indptr: Ints, indices: Ints, data: Floats, total: Floats) -> "Walk":
        """Wrap CSR arrays. Unsigned indices spare Numba a test for negative ones at each edge."""
        return cls(
            frozen(indptr, np.int64).view(np.uint64),
            frozen(indices, np.int32).view(np.uint32),
            frozen(data),
            frozen(total),
        )

    def __reduce__(self) -> tuple:
        # A worker's copy must be read-only too, or it would compile every kernel again.
        return Walk.view, tuple(self)


def split_rows(indptr: Ints, pieces: int) -> Ints:
    """Return the bounds of runs of rows that hold about equally many edges."""
    if pieces == 1:
        return np.array([0, len(indptr) - 1], dtype=np.int64)
    shares = np.linspace(0, int(indptr[-1]), pieces + 1)[1:-1].astype(indptr.dtype)
    return np.array([0, *np.searchsorted(indptr, shares), len(indptr) - 1], dtype=np.int64)


def over_rows(function: Kernel, indptr: Ints, *arguments: object, work: float = 1) -> list:
    """Call ``function(start, stop, *arguments)`` on runs of rows, in parallel.

    ``work`` is the cost of one entry of ``indptr``'s range, in plain edges.
    """
    bounds = split_rows(indptr, 1 + int(int(indptr[-1]) * work) // _EDGES_PER_PIECE)
    return thread_map(lambda span: function(*span, *arguments), pairwise(bounds))


@kernel
def _inspect(start: int, stop: int, walk: Walk, total: Floats) -> tuple[int, int]:
    indptr, indices, data, _ = walk
    negative, largest = 0, np.uint32(0)
    for edge in range(indptr[start], indptr[stop]):
        negative += data[edge] < 0
        largest = max(largest, indices[edge])
    for row in range(start, stop):
        mass = 0.0
        for edge in range(indptr[row], indptr[row + 1]):
            mass += data[edge]
        total[row] = mass
    return negative, int(largest)


def inspect(indptr: Ints, indices: Ints, data: Floats) -> tuple[Walk, int, int]:
    """Return the walk, its count of negative weights and its largest index read as unsigned."""
    total = np.empty(len(indptr) - 1)
    walk = Walk.view(indptr, indices, data, total)
    negative, largest = zip(*over_rows(_inspect, walk.indptr, walk, total), strict=True)
    return walk, sum(negative), max(largest)


@kernel
def _expect(start: int, stop: int, walk: Walk, values: Floats, out: Floats, lanes: tuple) -> None:
    indptr, indices, data, total = walk
    last = indptr[-1] - np.uint64(1)
    for row in range(start, stop):
        mean = like(0.0, out, lanes)
        for edge in range(indptr[row], indptr[row + 1]):
            prefetch(values, indices[min(edge + _AHEAD, last)])
            mean += load(values, indices[edge], lanes) * data[edge]
        store(out, row, mean * (1 / total[row]) if total[row] > 0 else load(values, row, lanes))


def expect(walk: Walk, values: Floats, lanes: tuple[int, ...]) -> Floats:
    """Return each cell's expectation of ``values`` (one column a lane) after one step."""
    out = aligned_zeros(len(values), lanes, np.float64)
    over_rows(_expect, walk.indptr, walk, values, out, lanes)
    return out


@kernel
def _flow(
    start: int, stop: int, walk: Walk, source: Ints, target: Ints, size: int, loops: bool
) -> Floats:
    indptr, indices, data, total = walk
    out = np.zeros((size, size + 1))
    for row in range(start, stop):
        if source[row] < 0:
            continue
        if total[row] == 0:
            out[source[row], target[row]] += loops
            continue
        scale = 1 / total[row]
        for edge in range(indptr[row], indptr[row + 1]):
            if loops or indices[edge] != row:
                out[source[row], target[indices[edge]]] += data[edge] * scale
    return out


def flow(walk: Walk, source: Ints, target: Ints, size: int, *, loops: bool) -> Floats:
    """Sum one-step probability from groups to groups.

    Sources coded -1 are skipped, and targets coded -1 make the last of ``size + 1`` columns.
    """
    codes = frozen(source, np.int32), frozen(target, np.int32)
    work = min(1, 30 / size)  # each piece has a table of its own
    return np.sum(over_rows(_flow, walk.indptr, walk, *codes, size, loops, work=work), axis=0)


@kernel
def _cut(start: int, stop: int, walk: Walk, group: Ints, out: Walk) -> None:
    indptr, indices, data, total = walk
    new_indptr, new_indices, new_data, new_total = out
    slot = new_indptr[start]
    for row in range(start, stop):
        first, own, kept, moving = slot, group[row], 0.0, 0.0
        for edge in range(indptr[row], indptr[row + 1]):
            # Written without branches: whether an edge is kept is as good as random.
            other, weight = indices[edge], np.float64(data[edge])
            keep = (group[other] == own) & (other != row)
            new_indices[slot], new_data[slot] = other, weight
            slot += np.uint64(keep)
            kept += weight * keep
            moving += weight * (other != row)
        if kept > 0:
            for edge in range(first, slot):
                new_data[edge] *= moving / kept
            new_indices[slot], new_data[slot] = row, max(total[row] - moving, 0.0)
            slot += np.uint64(1)
        new_indptr[row + 1], new_total[row] = slot, total[row] if kept > 0 else 0.0


def cut(walk: Walk, group: Ints) -> Walk:
    """Keep the edges within each group. A cell keeps its probability of staying put."""
    n, room = len(group), len(walk.data) + len(group) + 1
    out = Walk(np.zeros(n + 1, np.uint64), np.empty(room, np.uint32), np.empty(room), np.empty(n))
    codes = frozen(group, np.int32)
    for start, stop in pairwise(split_rows(walk.indptr, 1 + room // (64 * _EDGES_PER_PIECE))):
        _cut(start, stop, walk, codes, out)
    used = int(out.indptr[-1])
    return Walk(*map(frozen, (out.indptr, out.indices[:used], out.data[:used], out.total)))


@kernel
def _spread(walk: Walk, seen: Mask, barrier: Mask, queue: Ints, head: int, tail: int) -> tuple:
    indptr, indices, data, _ = walk
    budget = np.int64(64 * _EDGES_PER_PIECE)
    while head < tail and budget > 0:
        row = queue[head]
        head += 1
        if not barrier[row]:
            budget -= np.int64(indptr[row + 1] - indptr[row])
            for edge in range(indptr[row], indptr[row + 1]):
                if data[edge] > 0 and not seen[indices[edge]]:
                    seen[indices[edge]], queue[tail] = True, indices[edge]
                    tail += 1
    return head, tail


def reachable(walk: Walk, start: Mask, barrier: Mask) -> Mask:
    """Mark the cells on any path from ``start`` that ends at its first ``barrier`` cell."""
    seen, queue = start.copy(), np.empty(len(start), np.int32)
    head, tail = 0, int(np.count_nonzero(start))
    queue[:tail] = np.flatnonzero(start)
    while head < tail:
        head, tail = _spread(walk, seen, frozen(barrier), queue, head, tail)
    return seen
