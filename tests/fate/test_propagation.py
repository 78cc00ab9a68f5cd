import numpy as np
import pytest
import scipy.sparse as sp

import sccs
from sccs.errors import ConvergenceError
from sccs.fate import correctors, system
from tests import literal


def check(result, expected, horizon=64):
    exact = expected["commitment_contribution"]
    assert result.error_bound <= 1e-9
    # The dense solve has rounding of its own.
    slack = 1e-15 * (horizon + 1)
    assert (
        np.abs(result.values("commitment_contribution") - exact).max() <= result.error_bound + slack
    )
    faint = expected["discounted_fate_reach"] < 0.1
    for name, values in expected.items():
        found = result.values(name)
        np.testing.assert_allclose(found[~faint], values[~faint], rtol=0, atol=1e-9, err_msg=name)
        divided = name.startswith(("conditional", "future_fate"))
        tolerance = 1e-4 if divided else 1e-9
        np.testing.assert_allclose(
            found[faint], values[faint], rtol=0, atol=tolerance, err_msg=name
        )


@pytest.mark.parametrize("solver", ["iterative", "direct"])
@pytest.mark.parametrize("kind", literal.KINDS)
@pytest.mark.parametrize("horizon", [1, 2.9, 64, 10_000])
def test_agrees_with_a_dense_solve(kind, horizon, solver):
    for seed in range(3):
        case = literal.awkward(kind, seed)
        result = literal.score(*case, effective_horizon=horizon, min_anchor_cells=3, solver=solver)
        assert (result.solver, result.parameters["effective_horizon"]) == (solver, horizon)
        check(result, literal.future(*case, horizon=horizon, minimum=3), horizon)


@pytest.mark.parametrize("k", [2, 4, 5, 10])
def test_any_number_of_fates_with_a_competing_outcome(k):
    p, labels, ordering, fates = literal.awkward("sparse", k, n=150, k=k)
    expected = literal.future(p, labels, ordering, fates, competing=labels == "other", minimum=2)
    names = [f"c{i}" for i in np.flatnonzero(labels == "other")]
    for members in ("other", ["other"], labels == "other", names):
        options = {"competing_outcomes": {"death": members}, "min_anchor_cells": 2}
        result = literal.score(p, labels, ordering, fates, **options)
        check(result, expected)
        found = result.competing_probability["death"]
        np.testing.assert_allclose(found, expected["competing_fate_reach"], atol=1e-9)


def chain(n):
    """Root cells 0 to n - 1 in a row, the last of which splits 3 to 1 between two fates."""
    rows, columns = [*range(n), n - 1], [*range(1, n + 1), n + 1]
    p = sp.csr_matrix(([1.0] * (n - 1) + [0.75, 0.25], (rows, columns)), shape=(n + 2, n + 2))
    return p, np.array(["root"] * n + ["a", "b"]), np.arange(n + 2.0), ["a", "b"]


@pytest.mark.parametrize(("n", "horizon"), [(1, 64), (30, 1), (500, 64), (3000, 10_000)])
@pytest.mark.parametrize("helpful_ordering", [True, False])
def test_a_chain_gives_powers_of_gamma(n, horizon, helpful_ordering):
    p, labels, ordering, fates = chain(n)
    if not helpful_ordering:
        ordering[:n] = ordering[:n][::-1]
    options = {"effective_horizon": horizon, "solver": "iterative", "min_reach": 1e-12}
    result = literal.score(p, labels, ordering, fates, **options)
    exact = (horizon / (horizon + 1)) ** np.arange(n, 0, -1)
    np.testing.assert_allclose(result.values("DFR")[:n], exact, rtol=0, atol=1e-9)
    np.testing.assert_allclose(result.values("CFA")[:n], [[0.75, 0.25]] * n, rtol=0, atol=1e-4)


def test_affinity_is_accurate_where_reach_is_tiny():
    adata = sccs.datasets.simulate(800, n_neighbors=6)
    options = {"effective_horizon": 1, "min_reach": 1e-12}
    result = literal.quietly(sccs.SingleScorer(adata, **literal.SIMULATED, **options).score)
    labels, time = adata.obs["cell_type"].to_numpy(), adata.obs["pseudotime"].to_numpy()
    anchored = literal.anchors(labels, time, ["A", "B", "C"])
    p, exact = sccs.graph.from_scvelo(adata), anchored.astype(float)
    for _ in range(200):  # sums of positive terms, and so accurate in relative terms
        exact = np.where(anchored.any(axis=1, keepdims=True), anchored, 0.5 * (p @ exact))
    reach = exact.sum(axis=1)
    tiny = (reach > 1.01e-12) & (reach < 1e-9)
    assert tiny.sum() > 20
    np.testing.assert_allclose(
        result.values("CFA")[tiny], exact[tiny] / reach[tiny, None], atol=1e-4
    )
    assert np.isnan(result.values("CFA")[reach < 0.99e-12]).all()


def test_undefined_is_nan_and_never_a_filler():
    p, *rest = chain(30)
    result = literal.score(p, *rest, effective_horizon=1)
    far = 0.5 ** np.arange(30, 0, -1) <= 1e-6
    for name in ("CFA", "FFS", "future_fate_entropy"):
        assert (np.isnan(result.values(name)[:30]).reshape(30, -1).all(axis=1) == far).all()
    assert (result.values("RC")[:30][far] == 0).all()
    assert (result.status[:30][far] == "undefined").all()
    assert result.dominant_fate[:30][far].isna().all()


def test_blocks_give_the_same_bits_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(system, "_EDGES_TO_SPLIT", 100)
    case, results = literal.awkward("dense", 0), []
    for threads in (1, 2, 5):
        monkeypatch.setenv("SCCS_NUM_THREADS", str(threads))
        results.append(literal.score(*case, min_anchor_cells=3))
    assert len(results[0].problem.model.system.bounds) > 2
    check(results[0], literal.future(*case, minimum=3))
    for other in results[1:]:
        np.testing.assert_array_equal(other.values("CFA"), results[0].values("CFA"))


@pytest.mark.parametrize("fault", [np.nan, 1e9, 0.0, 0.5])
def test_a_krylov_breakdown_falls_back_on_plain_sweeps(monkeypatch, fault):
    correct = correctors.Sweeper.correct

    def broken(self, goal, budget, *, krylov):
        step = correct(self, goal, budget, krylov=krylov)
        return np.full_like(step, fault) if krylov else step

    monkeypatch.setattr(correctors.Sweeper, "correct", broken)
    case = literal.awkward("sparse", 1)
    check(literal.score(*case, solver="iterative"), literal.future(*case))


def test_failure_to_converge_is_an_error(monkeypatch):
    monkeypatch.setattr(correctors.Sweeper, "correct", lambda self, *a, **k: 0 * self.source)
    with pytest.raises(ConvergenceError, match="error bound"):
        literal.score(*literal.awkward("sparse", 1), solver="iterative")
