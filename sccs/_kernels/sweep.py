"""The discounted linear system, packed for speed, and the passes that solve it.

Row i states ``x[i] = gain[i] * sum(weight * x[column])`` with its self-loop solved out. Rows are
cut into blocks that threads sweep at once. A sweep reads a buffer of 2n vectors, old values first
and new ones after. A column that an earlier row of the same block has already updated is stored
as ``n + column``, so a sweep is Gauss-Seidel within a block, with no copy and no race.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sccs._kernels.compile import helper, kernel
from sccs._kernels.rows import Walk
from sccs._kernels.vector import flush, lane, like, load, peak, prefetch, ratio, store
from sccs._typing import Floats, Ints

#: Phases of `advance`. After FINISH comes SEARCH again; RELAX and KEEP alternate.
PRECONDITION, START, SEARCH, HALF_STEP, STABILISE, FINISH, RELAX, KEEP = range(8)
#: Rows of `Krylov.sums`, for each block.
N_SUMS = 8
SHADOW_T, T_U, T_T, SHADOW_U, RHO, LAST_RHO, ALPHA, PEAK = range(N_SUMS)

# The gathers defeat the processor's own prefetching. Streams are asked for this far ahead, and old
# values about as far ahead as a cell's neighbours lie, as a fraction of all cells.
_AHEAD, _BAND = np.uint64(128), 25
_TINY = 1e-25  # flushed to 0, since subnormal numbers are slow on many processors


class Packed(NamedTuple):
    """Off-diagonal edges in groups of four. ``weights + remainders`` is a weight to 48 bits."""

    starts: Ints
    columns: Ints
    weights: Floats
    remainders: Floats  # empty where float32 holds the weights exactly


class Krylov(NamedTuple):
    """The single-precision state of BiCGSTAB, for all outcomes at once."""

    gain: Floats
    shadow: Floats
    direction: Floats  # a sweep buffer
    residual: Floats  # a sweep buffer
    solution: Floats  # holds the right-hand side at first
    sums: Floats  # blocks x N_SUMS x lanes, in double precision


@kernel
def pack(
    start: int, stop: int, walk: Walk, order: Ints, rank: Ints, bounds: Ints, out: Packed, mass: Any
) -> None:
    """Copy rows into sweep order. ``mass`` receives each row's moving and staying weight."""
    indptr, indices, data, total = walk
    columns, weights = out.columns.reshape(-1), out.weights.reshape(-1)
    remainders, n, block = out.remainders.reshape(-1), len(order), 0
    for row in range(start, stop):
        while bounds[block + 1] <= row:
            block += 1
        prefetch(indptr, order[min(row + 16, n - 1)])
        prefetch(total, order[min(row + 16, n - 1)])
        coming = np.int64(indptr[order[min(row + 8, n - 1)]])
        for offset in range(0, 48, 8):
            prefetch(indices, coming + offset)
            prefetch(data, coming + offset)
        cell, first = order[row], bounds[block]
        # A power of two brings a faint row into float32's range and rounds nothing.
        unit = 1.0 if total[cell] > 0.5 else math.ldexp(1.0, min(-math.frexp(total[cell])[1], 1000))
        slot, staying = out.starts[row] * np.uint64(4), 0.0
        for edge in range(indptr[cell], indptr[cell + 1]):
            column, weight = rank[indices[edge]], data[edge] * unit
            if column == row:
                staying += weight
                weight = 0.0
            columns[slot] = column + n * (np.uint64(column - first) < np.uint64(row - first))
            weights[slot] = weight
            if len(remainders):
                remainders[slot] = weight - np.float32(weight)
            slot += np.uint64(1)
        for spare in range(slot, out.starts[row + 1] * np.uint64(4)):
            columns[spare], weights[spare] = row, 0.0
            if len(remainders):
                remainders[spare] = 0.0
        mass[0, row], mass[1, row] = max(total[cell] * unit - staying, 0.0), staying


@kernel
def true_residual(
    start: int, stop: int, packed: Packed, gain: Floats, x: Floats, out: Floats, lanes: tuple
) -> Floats:
    """Write the double-precision residual of ``x``, and return each lane's largest."""
    starts, columns, weights, remainders = packed
    n, split = len(x), len(remainders) > 0
    largest = like(0.0, x, lanes)
    for row in range(start, stop):
        even = odd = like(0.0, x, lanes)
        prefetch(x, row + n // _BAND)
        if gain[row] > 0:
            for quad in range(starts[row], starts[row + 1]):
                prefetch(columns, quad + _AHEAD)
                prefetch(weights, quad + _AHEAD)
                for slot in range(4):
                    column, weight = columns[quad, slot], np.float64(weights[quad, slot])
                    if split:
                        weight += remainders[quad, slot]
                    term = load(x, min(column, np.uint32(column - n)), lanes) * weight
                    even, odd = odd, even + term
            even = (even + odd) * gain[row] - load(x, row, lanes)
        store(out, row, even)
        largest = peak(largest, even)
    result = np.empty((1, len(lanes)))
    store(result, 0, largest)
    return result


@kernel
def _sweep(
    start: int, stop: int, packed: Packed, state: Krylov, buffer: Floats, add: bool, sums: Floats,
    lanes: tuple,
) -> None:  # fmt: skip
    """Sweep u, the old half of a buffer, into the new half. With t = u - new, sum dot products."""
    starts, columns, weights, _ = packed
    gain, shadow, source = state.gain, state.shadow, state.solution
    n = len(gain)
    shadow_t = t_u = t_t = shadow_u = like(0.0, sums, lanes)
    for row in range(np.uint64(start), np.uint64(stop)):
        prefetch(buffer, row + np.uint64(n // _BAND))
        prefetch(buffer, row + np.uint64(n + 64))
        prefetch(gain, row + _AHEAD)
        prefetch(shadow, row + _AHEAD)
        prefetch(starts, row + _AHEAD)
        a = b = c = d = like(0.0, buffer, lanes)
        for quad in range(starts[row], starts[row + np.uint64(1)]):
            prefetch(columns, quad + _AHEAD)
            prefetch(weights, quad + _AHEAD)
            four = load(weights, quad, (0, 0, 0, 0))  # one load, since loads are the bottleneck
            a += load(buffer, columns[quad, 0], lanes) * lane(four, 0)
            b += load(buffer, columns[quad, 1], lanes) * lane(four, 1)
            c += load(buffer, columns[quad, 2], lanes) * lane(four, 2)
            d += load(buffer, columns[quad, 3], lanes) * lane(four, 3)
        new = ((a + b) + (c + d)) * gain[row]
        if add:
            new += load(source, row, lanes)
        new = flush(new, _TINY)
        store(buffer, np.uint64(n) + row, new)
        old = load(buffer, row, lanes)
        u, t = like(old, sums, lanes), like(old - new, sums, lanes)
        shadow_t += t * shadow[row]
        shadow_u += u * shadow[row]
        t_u += t * u
        t_t += t * t
    store(sums, SHADOW_T, shadow_t)
    store(sums, T_U, t_u)
    store(sums, T_T, t_t)
    store(sums, SHADOW_U, shadow_u)


@helper
def _total(sums: Floats, which: int, lanes: tuple) -> Any:
    value = load(sums, which, lanes)
    for block in range(1, len(sums)):
        value += load(sums, block * N_SUMS + which, lanes)
    return value


@kernel
def advance(
    block: int, phase: int, count: int, goal: Floats, bounds: Ints, packed: Packed, state: Krylov,
    lanes: tuple,
) -> tuple[int, int]:  # fmt: skip
    """Run up to ``count`` phases on one block. Return the next phase and the sweeps made.

    All blocks must finish a phase before any starts the next, so ``count`` may exceed 1 only for a
    single block. The run stops early when every lane's residual is within its ``goal``.
    """
    start, stop, n, sweeps = bounds[block], bounds[block + 1], len(state.gain), 0
    _, shadow, direction, residual, solution, sums = state
    own = sums[block]
    for _ in range(count):
        if phase in (PRECONDITION, SEARCH, STABILISE, RELAX):
            buffer = direction if phase == SEARCH else residual
            _sweep(start, stop, packed, state, buffer, phase in (PRECONDITION, RELAX), own, lanes)
            phase, sweeps = phase + 1, sweeps + 1
            continue
        if phase == HALF_STEP:
            exact = ratio(_total(sums, RHO, lanes), _total(sums, SHADOW_T, lanes))
            store(own, ALPHA, exact)
            store(own, LAST_RHO, _total(sums, RHO, lanes))
            alpha = like(exact, solution, lanes)
            for row in range(start, stop):
                v = load(direction, row, lanes) - load(direction, n + row, lanes)
                store(residual, row, load(residual, row, lanes) - alpha * v)
            phase = STABILISE
            continue
        largest, rho = like(0.0, solution, lanes), like(0.0, sums, lanes)
        if phase == FINISH:
            exact = ratio(_total(sums, T_U, lanes), _total(sums, T_T, lanes))
            coming = _total(sums, SHADOW_U, lanes) - exact * _total(sums, SHADOW_T, lanes)
            turn = ratio(coming, load(own, LAST_RHO, lanes)) * ratio(load(own, ALPHA, lanes), exact)
            alpha = like(load(own, ALPHA, lanes), solution, lanes)
            omega, beta = like(exact, solution, lanes), like(turn, solution, lanes)
            for row in range(start, stop):
                p, s = load(direction, row, lanes), load(residual, row, lanes)
                v, t = p - load(direction, n + row, lanes), s - load(residual, n + row, lanes)
                r = flush(s - omega * t, _TINY)
                store(solution, row, load(solution, row, lanes) + alpha * p + omega * s)
                store(residual, row, r)
                store(direction, row, r + beta * (p - omega * v))
                rho += like(r, sums, lanes) * shadow[row]
                largest = peak(largest, r)
        else:  # START and KEEP both take the swept values as the old ones
            for row in range(start, stop):
                r = load(residual, n + row, lanes)
                largest = peak(largest, r - load(residual, row, lanes))
                store(residual, row, r)
                if phase == START:
                    store(direction, row, r)
                    store(solution, row, like(0.0, solution, lanes))
                    rho += like(r, sums, lanes) * shadow[row]
        store(own, RHO, rho)
        store(own, PEAK, largest)
        phase = RELAX if phase == KEEP else SEARCH
        unmet = 0
        for outcome in range(len(lanes)):
            unmet += own[PEAK, outcome] > goal[outcome]
        if unmet == 0:
            break
    return phase, sweeps
