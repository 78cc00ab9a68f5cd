"""Ways to turn a residual into a correction. None has to be exact: the caller refines."""

import numpy as np
import scipy.sparse as sp

from sccs._kernels import sweep
from sccs._kernels.vector import aligned_zeros
from sccs._threads import thread_map
from sccs._typing import Floats
from sccs.fate.system import System

_EDGES_PER_CALL = 100_000_000  # about a tenth of a second, after which Ctrl-C is seen


class Sweeper:
    """Single-precision Gauss-Seidel sweeps, plain or as the preconditioner of BiCGSTAB."""

    def __init__(self, system: System, gain: Floats, lanes: tuple[int, ...]) -> None:
        n, self.system, self.lanes, self.sweeps = len(gain), system, lanes, 0
        self.state = sweep.Krylov(
            gain.astype(np.float32),
            # A shadow vector equal to the first residual, the usual choice, sits on the anchors'
            # neighbours alone and breaks down on a directed graph.
            np.random.default_rng(0).random(n, dtype=np.float32),
            aligned_zeros(2 * n, lanes, np.float32),
            aligned_zeros(2 * n, lanes, np.float32),
            aligned_zeros(n, lanes, np.float32),
            np.zeros((len(system.bounds) - 1, sweep.N_SUMS, len(lanes))),
        )

    @property
    def source(self) -> Floats:
        """Where the residual is to be written before each correction."""
        return self.state.solution

    def correct(self, goal: Floats, budget: int, *, krylov: bool) -> Floats:
        """Sweep until each lane's residual is within ``goal``, or ``budget`` sweeps are spent."""
        system, state, n = self.system, self.state, len(self.source)
        blocks, limit = range(len(system.bounds) - 1), self.sweeps + budget
        stride = 1 if len(blocks) > 1 else 4 * max(_EDGES_PER_CALL // self._cost, 1)
        state.residual[:n] = 0
        state.sums[:, sweep.PEAK] = np.inf
        phase = sweep.PRECONDITION if krylov else sweep.RELAX
        while phase not in (sweep.SEARCH, sweep.RELAX) or (
            self.sweeps < limit and (state.sums[:, sweep.PEAK] > goal).any()
        ):
            count = min(stride, 2 + 4 * max((limit - self.sweeps) // 2, 0))
            job = (phase, count, goal, system.bounds, system.packed, state, self.lanes)
            phase, made = thread_map(lambda block: sweep.advance(block, *job), blocks)[0]  # noqa: B023
            self.sweeps += made
        return state.solution if krylov else state.residual[:n]

    @property
    def _cost(self) -> int:
        return (self.system.packed.weights.size + 8 * len(self.source)) * len(self.lanes) // 2


class Factorisation:
    """Sparse LU."""

    def __init__(self, system: System, gain: Floats) -> None:
        from scipy.sparse.linalg import splu

        (starts, columns, weights, remainders), n = system.packed, len(gain)
        exact = weights.astype(np.float64) + (remainders if len(remainders) else 0)
        edges = sp.csr_array(
            (exact.ravel(), (columns.ravel() % n).astype(np.int32), starts.astype(np.int64) * 4),
            shape=(n, n),
        )
        # The matrix is diagonally dominant, so it needs no pivoting.
        self.factors = splu(
            sp.csc_matrix(sp.eye_array(n) - sp.diags_array(gain) @ edges),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0.0,
            options={"SymmetricMode": True},
        )

    def correct(self, residual: Floats) -> Floats:
        """Solve for the correction."""
        return self.factors.solve(residual.astype(np.float64))
