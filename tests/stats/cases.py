"""Small experiments, built from the value that each sample should have."""

import numpy as np
import pandas as pd

from sccs.stats import Outcome, Study, build_design


def cells(conditions, replicates, values, n=6, **columns):
    """Return n cells for each sample, whose scores (columns 0, 1, ...) average to its values."""
    values = np.asarray(values, dtype=float).reshape(len(conditions), -1)
    frame = pd.DataFrame(values).assign(c=list(conditions), r=list(replicates), **columns)
    return frame.loc[frame.index.repeat(n)].reset_index(drop=True)


def study(frame, min_cells=5, outcomes=None, **options):
    scores, tested = [name for name in frame if isinstance(name, int)], np.ones(len(frame), bool)
    design = build_design(frame, tested, condition="c", replicate="r", **options)
    outcomes = outcomes or [Outcome(f"score{index}", None, index) for index in scores]
    return Study(design, tested, frame[scores].to_numpy(), outcomes, min_cells)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape)


def welch(a, b, axis=-1):
    variance = a.var(axis, ddof=1) / a.shape[axis] + b.var(axis, ddof=1) / b.shape[axis]
    return (b.mean(axis) - a.mean(axis)) / np.sqrt(variance)


def share_as_extreme(statistics, observed):
    return np.mean(np.abs(statistics) >= np.abs(observed) * (1 - 1e-9), axis=0)


def noisy(n_cells, donors=range(8), spread=1.0):
    frame = cells("aaaabbbb", donors, spread * normal(8), n=n_cells)
    frame[0] += 3 * normal(len(frame), seed=1)
    return frame
