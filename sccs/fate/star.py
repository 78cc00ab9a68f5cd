"""Instantaneous mode: the expected next step in a star with one arm for each fate."""

import numpy as np

from sccs._kernels.rows import Walk, expect
from sccs._kernels.vector import aligned_zeros, lanes_for
from sccs._typing import Floats
from sccs.fate.affinity import entropy, row_sums
from sccs.fate.furcation import Furcation

MIN_COVERAGE = 0.05
_NOISE = 1e-12


def root_depth(furcation: Furcation, ordering: Floats) -> Floats:
    """Return how far each cell sits behind the branch point: 1 for the earliest, 0 in a fate."""
    values = ordering[furcation.root]
    low, high = np.percentile(values, [5, 95])
    time = (values - low) / (high - low) if high > low else (1 + np.sign(values - low)) / 2
    depth = np.zeros(len(ordering))
    depth[furcation.root] = 1 - np.clip(time, 0, 1)
    return depth


def star_metrics(
    walk: Walk, furcation: Furcation, ordering: Floats, aligned_probability: float
) -> dict[str, Floats]:
    """Return the instantaneous metrics of the selected cells, and ``branch_velocity``."""
    k, selected = len(furcation.fates), furcation.selected
    # A position is linear in the indicator of the cell's role and its depth, so step those.
    lanes = lanes_for(k + 2)
    table = aligned_zeros(len(ordering), lanes, np.float64)
    table[selected, furcation.role[selected]] = 1
    table[:, k + 1] = root_depth(furcation, ordering)
    after = expect(walk, table, lanes)[selected]
    coverage = row_sums(after[:, : k + 1])
    step = after / np.where(coverage > 0, coverage, np.nan)[:, None] - table[selected]

    velocity = np.sqrt(k / (k - 1)) * (step[:, :k] - row_sums(step[:, :k])[:, None] / k)
    magnitude = np.sqrt(row_sums(velocity**2))
    still = magnitude <= _NOISE
    velocity[still], magnitude[still] = 0, 0
    defined = (coverage >= MIN_COVERAGE) & ~still
    cosine = velocity * (np.sqrt(k / (k - 1)) / np.where(defined, magnitude, np.nan))[:, None]

    beta = (k - 1) / k * np.log((k - 1) * aligned_probability / (1 - aligned_probability))
    affinity = np.exp(beta * cosine)
    affinity /= row_sums(affinity)[:, None]
    aligned = np.full((1, k), (1 - aligned_probability) / (k - 1))
    aligned[0, 0] = aligned_probability
    spread = entropy(affinity)
    specificity = np.minimum((1 - spread) / (1 - entropy(aligned)), 1)

    moving_root = magnitude[furcation.root[selected] & defined]
    typical = np.percentile(moving_root, 75) if len(moving_root) else np.nan
    strength = np.where(still, 0, magnitude / (magnitude + typical))
    strength[coverage < MIN_COVERAGE] = np.nan
    return {
        "directional_affinity": affinity,
        "commitment_strength": strength,
        "directional_specificity": specificity,
        "specific_commitment": strength * np.where(still, 0, specificity),
        "progression_velocity": -step[:, k + 1],
        "directional_entropy": spread,
        "branch_magnitude": magnitude,
        "fate_cosine_similarity": np.clip(cosine, -1, 1),
        "commitment_contribution": strength[:, None] * np.where(still[:, None], 0, affinity),
        "transition_coverage": np.minimum(coverage, 1),
        "branch_velocity": velocity,
    }
