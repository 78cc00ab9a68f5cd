"""Discounted Future-Fate Propagation, solved by iterative refinement to a certified bound.

Each round computes the residual in double precision on the true system, and asks a corrector for
a step. The certificate depends on that residual alone, never on how the steps were found.
"""

import math
from dataclasses import dataclass

import numpy as np

from sccs._kernels import sweep
from sccs._kernels.rows import over_rows
from sccs._kernels.vector import aligned_zeros, lanes_for
from sccs._typing import Floats, Ints, Mask
from sccs.errors import ConvergenceError
from sccs.fate.correctors import Factorisation, Sweeper
from sccs.fate.system import System

PROBABILITY_TOLERANCE = 1e-9
AFFINITY_TOLERANCE = 1e-4
#: Added to the residual for the rounding of the packed weights and of the residual itself.
_ROUNDING = 2.0**-47
#: The most that one single-precision round is asked to shrink a residual by.
_REDUCTION = 1e-5
#: Up to this many cells, LU takes about as long as the sweeps after which `auto` gives up on them.
_DIRECT_CELLS, _PATIENCE = 5_000, 2_000
#: On a small graph, a few more sweeps cost nothing and bring the residual near to rounding.
_SMALL_EDGES, _NEAR_ROUNDING = 100_000, 2e-14
_MOST_ROUNDS, _ROWS_AT_ONCE = 200, 1 << 14


@dataclass(frozen=True)
class Solution:
    """Outcome probabilities of the wanted cells, none further than ``error_bound`` from exact."""

    probabilities: Floats
    error_bound: float
    solver: str
    sweeps: int


def propagate(
    system: System,
    anchors: Ints,
    wanted: Mask,
    *,
    n_outcomes: int,
    n_fates: int,
    horizon: float,
    min_reach: float,
    solver: str,
) -> Solution:
    """Solve for all outcomes at once. ``anchors`` holds each cell's outcome, or -1."""
    lanes, cells = lanes_for(n_outcomes), np.flatnonzero(anchors >= 0)
    gain, x = system.gain(horizon), aligned_zeros(len(anchors), lanes, np.float64)
    gain[system.rank[cells]] = 0
    x[system.rank[cells], anchors[cells]] = 1
    rows = system.rank[wanted]
    # In a function of its own, so that its buffers are freed before the answer is copied.
    size, used, sweeps = _refine(system, gain, x, rows, n_fates, horizon, min_reach, solver)
    probabilities = np.take(x, rows, axis=0)[:, :n_outcomes]
    np.clip(probabilities, 0, 1, out=probabilities)
    return Solution(probabilities, float((size + _ROUNDING) * (horizon + 1)), used, sweeps)


def _refine(
    system: System,
    gain: Floats,
    x: Floats,
    rows: Ints,
    n_fates: int,
    horizon: float,
    min_reach: float,
    solver: str,
) -> tuple[float, str, int]:
    """Correct ``x`` until it is certified. Return its residual, the solver used and its sweeps."""
    lanes, fixed = lanes_for(x.shape[1]), np.flatnonzero(gain == 0)
    sweeper, direct = Sweeper(system, gain, lanes), None
    residual, krylov = sweeper.source, True
    # The exact solution's distance from x is at most (horizon + 1) times the residual.
    target = 0.99 * PROBABILITY_TOLERANCE / (horizon + 1) - _ROUNDING
    if system.packed.weights.size < _SMALL_EDGES:
        target = min(target, _NEAR_ROUNDING)
    budget = 100 + int(20 * math.sqrt(horizon))

    def measure() -> Floats:
        arguments = (system.packed, gain, x, residual, lanes)
        peaks = over_rows(sweep.true_residual, system.packed.starts, *arguments, work=4)
        return np.max(peaks, axis=0)[0]

    sizes = measure()
    for _ in range(_MOST_ROUNDS):
        size, goal = sizes.max(), target
        if size <= target:
            goal = _affinity_goal(x, residual, size, rows, n_fates, horizon, min_reach)
            if goal == math.inf:
                return size, "direct" if direct else "iterative", sweeper.sweeps
            sizes = np.abs(residual).max(axis=0)
        slow = solver == "auto" and len(x) <= _DIRECT_CELLS and sweeper.sweeps > _PATIENCE
        if solver == "direct" or slow:
            direct = direct or Factorisation(system, gain)
            step = direct.correct(residual)
        else:
            step = sweeper.correct(_round_goal(sizes, goal), budget, krylov=krylov)
        if krylov and not (step.min() >= -2 and step.max() <= 2):  # a breakdown, maybe to NaN
            krylov, sizes = False, measure()
        else:
            step[fixed] = 0  # the residual does not check these rows
            x += step
            sizes = measure()
            krylov &= sizes.max() <= max(0.1 * size, target)
        if not krylov:
            # Plain sweeps always converge: each shrinks the error by horizon / (horizon + 1).
            budget = 100 + int(20 * horizon)
    raise ConvergenceError(
        f"The solver stopped with an error bound of {sizes.max() * (horizon + 1):.1e} after "
        f"{sweeper.sweeps:,} sweeps. Lower `effective_horizon` or raise `min_reach`."
    )


def _round_goal(sizes: Floats, goal: float) -> Floats:
    """Spread the remaining way evenly over the fewest single-precision rounds."""
    remaining = 0.5 * goal / sizes.max()
    rounds = math.ceil(math.log(remaining) / math.log(_REDUCTION))
    return np.full(len(sizes), sizes.max() * remaining ** (1 / max(rounds, 1)))


def _affinity_goal(
    x: Floats, residual: Floats, size: float, rows: Ints, fates: int, horizon: float, floor: float
) -> float:
    """Return the residual that would certify every affinity, or infinity if it is met.

    Affinities divide by reach R, so their errors must be small beside R. If every row's summed
    residual is at most ``relative * R + absolute``, a cell's summed error is at most
    ``(horizon + 1) * (relative * R * log(1 / R) + absolute)``, by Jensen's inequality on the
    hitting time. Rows that meet their share are cleared from ``residual``, since their rounding
    would otherwise drown the rows that do not.
    """
    share = AFFINITY_TOLERANCE / 4 / (horizon + 1)
    if fates * size <= share * floor:
        return math.inf
    reach = x[:, :fates] @ np.ones(fates)
    # A cell that seems to be under the floor may truly be over it.
    candidates = (reach > floor - fates * size * (horizon + 1))[rows]
    least = max(reach[rows].min(where=candidates, initial=1), floor)
    allowed = share * (np.maximum(reach, 0) / (1 - math.log(min(least, 1))) + least)
    parts = np.array_split(residual[:, :fates], 1 + len(x) // _ROWS_AT_ONCE)
    errors = np.concatenate([np.abs(part) @ np.ones(fates, np.float32) for part in parts])
    if (errors <= allowed).all():
        return math.inf
    residual[errors <= 1e-14 * reach] = 0
    residual[:, fates:] = 0
    return share * least / fates
