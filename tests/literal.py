"""The method's definitions, written out densely and slowly, and the graphs to try them on."""

import warnings

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData

import sccs

SIMULATED = {
    "root": "Progenitor",
    "branches": ["A", "B", "C"],
    "obs_key": "cell_type",
    "ordering": "pseudotime",
}
DESIGN = {"condition_obs_key": "condition", "replicate_obs_key": "replicate"}


def stochastic(weights):
    weights = np.array(weights, dtype=float)
    empty = weights.sum(axis=1) == 0
    weights[empty, empty] = 1
    return weights / weights.sum(axis=1, keepdims=True)


def anchors(labels, ordering, fates, quantile=0.9, minimum=10):
    out = np.zeros((len(labels), len(fates)), dtype=bool)
    for f, fate in enumerate(fates):
        own = labels == fate
        chosen = own & (ordering >= np.quantile(ordering[own], quantile))
        if chosen.sum() < minimum:
            chosen = own & (ordering >= np.sort(ordering[own])[-min(minimum, own.sum())])
        out[:, f] = chosen
    return out


def absorb(p, anchored, horizon):
    gamma, free = horizon / (horizon + 1), ~anchored.any(axis=1)
    out = anchored.astype(float)
    matrix = np.eye(free.sum()) - gamma * p[np.ix_(free, free)]
    out[free] = np.linalg.solve(matrix, gamma * p[np.ix_(free, ~free)] @ out[~free])
    return out


def entropy(q):
    return np.array([-sum(x * np.log(x) for x in row if x != 0) for row in q]) / np.log(q.shape[1])


def future(p, labels, ordering, fates, root="root", horizon=64, competing=None, **rule):
    selected = np.isin(labels, [root, *fates])
    anchored = anchors(labels, ordering, fates, **rule)
    if competing is not None:
        anchored = np.column_stack([anchored, competing])
    h = np.maximum(absorb(p, anchored, horizon)[selected], 0)
    own = h[:, : len(fates)]
    reach = own.sum(axis=1)
    q = own / np.where(reach > 1e-6, reach, np.nan)[:, None]
    inside, s = p[np.ix_(selected, selected)], ordering[selected]
    coverage = inside.sum(axis=1)
    supported = (inside * (s[None, :] - s[:, None])).sum(axis=1)
    return {
        "commitment_contribution": own,
        "discounted_fate_reach": reach,
        "conditional_fate_affinity": q,
        "future_fate_entropy": entropy(q),
        "future_fate_specificity": 1 - entropy(q),
        "resolved_commitment": np.nan_to_num(reach * (1 - entropy(q))),
        "unresolved_future_probability": 1 - h.sum(axis=1),
        "competing_fate_reach": h[:, len(fates) :].sum(axis=1),
        "transition_coverage": coverage,
        "supported_progression_flux": supported,
        "signed_ordering_flux": supported / np.where(coverage > 0, coverage, np.nan),
    }


def instantaneous(p, labels, ordering, fates, root="root"):
    k, selected = len(fates), np.isin(labels, [root, *fates])
    labels, s, inside = labels[selected], ordering[selected], p[np.ix_(selected, selected)]
    u, d = np.ones(k) / np.sqrt(k), np.sqrt(k / (k - 1)) * (np.eye(k) - 1 / k)
    low, high = np.percentile(s[labels == root], [5, 95])
    t = np.clip((s - low) / (high - low), 0, 1)
    y = np.array(
        [-(1 - t[i]) * u if x == root else d[fates.index(x)] for i, x in enumerate(labels)]
    )
    coverage = inside.sum(axis=1)
    v = np.array([row @ (y - y[i]) for i, row in enumerate(inside)])
    v /= np.where(coverage > 0, coverage, np.nan)[:, None]
    part = v - np.outer(v @ u, u)
    m = np.linalg.norm(part, axis=1)
    defined = (coverage >= 0.05) & (m > 1e-12)
    weights = np.exp(
        (k - 1) / k * np.log((k - 1) * 9) * (part @ d.T) / np.where(defined, m, np.nan)[:, None]
    )
    affinity = weights / weights.sum(axis=1, keepdims=True)
    best = 1 - entropy(np.array([[0.9, *[0.1 / (k - 1)] * (k - 1)]]))
    strength = m / (m + np.percentile(m[defined & (labels == root)], 75))
    return {
        "progression_velocity": v @ u,
        "branch_magnitude": m,
        "directional_affinity": affinity,
        "directional_specificity": (1 - entropy(affinity)) / best,
        "commitment_strength": np.where(coverage >= 0.05, strength, np.nan),
        "transition_coverage": coverage,
    }


def cut(p, groups):
    moving = p * (groups[:, None] == groups) * (1 - np.eye(len(p)))
    kept = moving.sum(axis=1)
    scaled = moving * ((1 - p.diagonal()) / np.where(kept > 0, kept, 1))[:, None]
    return scaled + np.diag(np.where(kept > 0, p.diagonal(), 1))


KINDS = ("sparse", "dense", "loops", "empty rows", "cycles", "forward", "wide weights", "ties")


def awkward(kind, seed, n=90, k=3):
    """Return a transition matrix, labels, an ordering and the fates."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    fates = [f"f{i}" for i in range(k)]
    labels = np.resize(["root", "root", "other", *fates], n)
    ordering = rng.random(n) + np.isin(labels, fates)
    weights = rng.random((n, n)) * (rng.random((n, n)) < (1 if kind == "dense" else 5 / n))
    if kind == "loops":
        weights += np.diag(10 ** rng.uniform(-1, 5, n))
    elif kind == "empty rows":
        weights[rng.random(n) < 0.2] = 0
    elif kind == "cycles":
        weights *= 1e-7
        weights[np.arange(n), np.arange(n) // 3 * 3 + (np.arange(n) + 1) % 3] += 1
    elif kind == "forward":
        weights = rng.random((n, n)) ** 8 * (ordering[None, :] > ordering[:, None])
    elif kind == "wide weights":
        weights **= 30
    elif kind == "ties":
        ordering = np.round(ordering * 3)
    return stochastic(weights), labels, ordering, fates


def annotated(labels, ordering):
    names = [f"c{i}" for i in range(len(labels))]
    return AnnData(obs=pd.DataFrame({"label": labels, "time": ordering}, index=names))


def scorer(p, labels, ordering, fates, **options):
    matrix = sp.csr_matrix(p) if isinstance(p, np.ndarray) else p
    return sccs.SingleScorer(
        annotated(labels, ordering),
        "root",
        fates,
        "label",
        "time",
        transition_matrix=matrix,
        **options,
    )


def quietly(function, *args, **kwargs):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", sccs.Caution)
        return function(*args, **kwargs)


def score(*args, **options):
    return quietly(scorer(*args, **options).score)


def assert_same_scores(one, other, atol=1e-9):
    """Compare two results cell by cell, whatever their order."""
    expected = one.to_frame()
    found = other.to_frame().loc[expected.index]
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=atol, check_categorical=False)
