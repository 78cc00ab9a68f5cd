"""One step along the ordering: coverage and Signed Ordering Flux."""

import numpy as np

from sccs._kernels.rows import Walk, expect
from sccs._kernels.vector import aligned_zeros
from sccs._ordering import unit_ranks
from sccs._typing import Floats, Mask

SCALES = ("none", "rank", "minmax")


def step_among(walk: Walk, selected: Mask, values: Floats) -> tuple[Floats, Floats]:
    """Return every cell's coverage and its expected change in ``values`` among selected cells.

    The change is NaN where coverage is 0.
    """
    lanes = (0, 0)
    # Centred, so that an ordering far from 0 (dates, say) loses no precision.
    centred = values - values[selected].min()
    table = aligned_zeros(len(values), lanes, np.float64)
    table[:, 0], table[:, 1] = selected, np.where(selected, centred, 0)
    coverage, moment = expect(walk, table, lanes).T
    with np.errstate(invalid="ignore"):
        return np.minimum(coverage, 1), moment / coverage - centred


def rescale(ordering: Floats, selected: Mask, scale: str) -> Floats:
    """Put the selected cells' ordering on a scale from 0 to 1."""
    values, scaled = ordering[selected], np.zeros(len(ordering))
    scaled[selected] = unit_ranks(values) if scale == "rank" else values / np.ptp(values)
    return scaled
