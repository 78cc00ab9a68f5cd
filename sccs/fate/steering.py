"""Fate steering: whether a cell's own transitions favour a fate more than its neighbours' do."""

import numpy as np

from sccs._kernels.rows import Walk
from sccs._kernels.steering import neighbour_moments
from sccs._kernels.vector import aligned_zeros, lanes_for
from sccs._typing import Floats

_FLAT = 1e-6
#: Each pass removes more of the dependence on position. Beyond four, sparse graphs lose power.
_PASSES = 4


def steering(walk: Walk, affinity: Floats) -> Floats:
    """Return steering for every cell of a graph without duplicate edges, in local SDs.

    ``affinity`` has a row for every cell, NaN where it is undefined.
    """
    k, lanes = affinity.shape[1], lanes_for(affinity.shape[1])
    values = aligned_zeros(len(affinity), lanes, np.float64)
    values[:, :k] = affinity
    smooth = neighbour_moments(walk, values, lanes)[0]
    _, lean, variance = neighbour_moments(walk, smooth, lanes, spread=True)
    sd = np.sqrt(variance)
    score = lean / np.where(sd < _FLAT, np.inf, sd)
    # What neighbours share is position, not the cell's own velocity.
    for _ in range(_PASSES):
        score -= neighbour_moments(walk, score, lanes)[0]
    return score[:, :k]
