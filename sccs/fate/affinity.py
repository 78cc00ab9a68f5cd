"""From outcome probabilities to each cell's metrics."""

import numpy as np

from sccs._typing import Floats


def row_sums(table: Floats) -> Floats:
    """Sum a few columns. ``table.sum(axis=1)`` is several times slower on such a shape."""
    return np.einsum("ij->i", table)


def entropy(affinity: Floats) -> Floats:
    """Return each row's entropy over its largest possible value."""
    logs = np.maximum(affinity, np.finfo(float).tiny)
    terms = np.einsum("ij,ij->i", affinity, np.log(logs, out=logs))
    return np.clip(-terms / np.log(affinity.shape[1]), 0, 1) + 0.0


def future_metrics(probabilities: Floats, n_fates: int, min_reach: float) -> dict[str, Floats]:
    """Return the metrics that follow from the probabilities of the fates and other outcomes."""
    fates = probabilities[:, :n_fates]
    summed, competing = row_sums(fates), row_sums(probabilities[:, n_fates:])
    reach, defined = np.minimum(summed, 1), summed > min_reach
    affinity = fates / np.where(defined, summed, np.nan)[:, None]
    spread = entropy(affinity)
    return {
        "conditional_fate_affinity": affinity,
        "discounted_fate_reach": reach,
        "future_fate_specificity": 1 - spread,
        "resolved_commitment": np.where(defined, reach * (1 - spread), 0),
        "future_fate_entropy": spread,
        "unresolved_future_probability": np.maximum(1 - reach - competing, 0),
        "competing_fate_reach": competing,
        "commitment_contribution": fates,
    }
