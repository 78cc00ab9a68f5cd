"""A sweep order that follows the graph's own flow."""

import numpy as np

from sccs._kernels.compile import kernel
from sccs._kernels.rows import Walk
from sccs._kernels.vector import prefetch
from sccs._typing import Ints

#: How many of a cell's likeliest steps are followed.
FOLLOWED = 4


@kernel
def likeliest_steps(start: int, stop: int, walk: Walk, rank: Ints, least: float, out: Ints) -> None:
    """List the steps with a probability over ``least``, likeliest first, with cells as ranks.

    A cell with fewer such steps fills its list with itself.
    """
    indptr, indices, data, total = walk
    found = np.empty(int(1 / least) + 2, np.uint64)
    for row in range(start, stop):
        prefetch(out, rank[min(row + 8, stop - 1)])
        floor, count = least * total[row], np.uint64(0)
        for edge in range(indptr[row], indptr[row + 1]):
            found[count] = edge
            count += np.uint64(data[edge] > floor)
        own = rank[row]
        for slot in range(FOLLOWED):
            out[own, slot] = own
        for first in range(count):
            weight, place = data[found[first]], 0
            for second in range(count):
                other = data[found[second]]
                place += (other > weight) | ((other == weight) & (second < first))
            if place < FOLLOWED:
                out[own, place] = rank[indices[found[first]]]


@kernel
def downstream_first(start: int, stop: int, steps: Ints, out: Ints) -> None:
    """Reorder a run of ranks so that each follows those it steps to: a depth-first post-order."""
    tried = np.zeros(stop - start, np.uint8)  # 0 if unseen, else 1 + the steps tried
    stack, done = np.empty(stop - start, np.int32), start
    for seed in range(start, stop):
        if tried[seed - start]:
            continue
        top, stack[0], tried[seed - start] = 0, seed, 1
        while top >= 0:
            cell = stack[top]
            for slot in range(tried[cell - start] - 1, FOLLOWED):
                other = steps[cell, slot]
                if start <= other < stop and not tried[other - start]:
                    tried[cell - start], tried[other - start] = slot + 2, 1
                    top += 1
                    stack[top] = other
                    break
            else:
                out[done] = cell
                top, done = top - 1, done + 1
