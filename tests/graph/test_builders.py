import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.special import expit
from scipy.stats import rankdata

import sccs
from sccs.graph import from_cosines, from_pseudotime, from_velocity
from tests import literal


def literal_scvelo(g, n):
    g, largest = g.copy(), g.max(axis=1)
    np.fill_diagonal(g, np.clip(np.percentile(largest, 98) - largest, 0, 1))
    x = g if n is None else g + n
    return literal.stochastic(np.where(x != 0, np.exp(10 * x) - (n is None), 0))


@pytest.mark.parametrize("negative", [True, False])
def test_scvelo_formula(negative):
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (40, 40)) * (rng.random((40, 40)) < 0.15) * (1 - np.eye(40))
    x[3] = 0
    g, n = np.maximum(x, 0), np.minimum(x, 0) if negative else None
    np.testing.assert_allclose(from_cosines(g, n).toarray(), literal_scvelo(g, n), atol=1e-14)


@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("dimensions", [3, 8, 21])
def test_from_velocity(dimensions, center):
    rng = np.random.default_rng(dimensions)
    x, v = rng.normal(size=(2, 30, dimensions))
    v[0], x[1] = 0, x[2]
    index = np.array([[(i + step) % 30 for step in (1, 4, 9, 15)] for i in range(30)])
    cosines = np.zeros((30, 30))
    edges = [(i, j) for i in range(1, 30) for j in index[i] if (i, j) != (1, 2)]
    for i, j in edges:
        a, b = x[j] - x[i], v[i]
        plain = a @ b / np.linalg.norm(a) / np.linalg.norm(b)
        cosines[i, j] = np.corrcoef(a, b)[0, 1] if center else plain
    expected = literal_scvelo(np.maximum(cosines, 0), np.minimum(cosines, 0))
    graph = sp.csr_array((rng.random(120), index.ravel(), np.arange(31) * 4))
    unfitted = np.column_stack([x, x[:, 0]]), np.column_stack([v, np.full(30, np.nan)])
    named = pd.DataFrame(x), pd.DataFrame(v).iloc[::-1, ::-1]
    for arguments in [
        (x, v, index),
        (sp.csr_matrix(x), v, graph),
        (*unfitted, index),
        (*named, index),
    ]:
        np.testing.assert_allclose(
            from_velocity(*arguments, center=center).toarray(), expected, atol=1e-12
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x, v, i: (x, v[:, :2], i), "one shape"),
        (lambda x, v, i: (x, 0 * v, i), "no direction"),
        (lambda x, v, i: (np.where(x > 1, np.nan, x), v, i), "`positions` has NaN"),
        (lambda x, v, i: (x, v, i + 1), "indices from 0 to 9"),
        (lambda x, v, i: (x, v, np.eye(9)), "for 9 cells"),
        (lambda x, v, i: (sp.csr_array((10**5, 10**5)),) * 3, "the limit"),
    ],
)
def test_from_velocity_refuses(change, message):
    x, v = np.random.default_rng(0).normal(size=(2, 10, 3))
    with pytest.raises(sccs.InputError, match=message):
        from_velocity(*change(x, v, (np.arange(10)[:, None] + [1, 2]) % 10))


def test_from_pseudotime():
    rng = np.random.default_rng(0)
    c, time = (
        rng.random((30, 30)) * (rng.random((30, 30)) < 0.2),
        rng.integers(0, 8, 30).astype(float),
    )
    time[4] = np.nan
    both = (c + c.T) * (1 - np.eye(30))
    ranks = rankdata(time, nan_policy="omit")
    change = ranks[None, :] - ranks[:, None]
    weights = np.nan_to_num(both * expit(3 * change / np.nanmean(np.abs(change[both > 0]))))
    np.testing.assert_allclose(
        from_pseudotime(c, time).toarray(), literal.stochastic(weights), atol=1e-14
    )
    with pytest.raises(sccs.InputError, match="constant"):
        from_pseudotime(c, np.ones(30))


def test_a_pseudotime_graph_is_recognised_from_its_values(simulated):
    def recognised(adata, matrix):
        scorer = sccs.SingleScorer(adata, **literal.SIMULATED, transition_matrix=matrix)
        return literal.quietly(scorer.score).parameters["graph_from_ordering"]

    neighbours = simulated.obsp["connectivities"]
    simulated.obsp["p"] = from_pseudotime(neighbours, simulated.obs["pseudotime"]).astype("f4")
    assert recognised(simulated, "p")
    assert recognised(simulated[::-2], "p")
    assert recognised(simulated, sccs.graph.normalize(neighbours))
    assert not recognised(simulated, None)
    assert not recognised(
        simulated,
        from_velocity(simulated.obsm["X_pca"], simulated.obsm["velocity_pca"], neighbours),
    )


def test_named_neighbours_are_matched_to_named_positions(simulated):
    cells = simulated.obs_names
    tables = [pd.DataFrame(simulated.obsm[key], cells) for key in ("X_pca", "velocity_pca")]
    graph = simulated.obsp["connectivities"]
    named = pd.DataFrame(graph.toarray(), cells, cells).iloc[::-1, ::-1]
    assert abs(from_velocity(*tables, named) - from_velocity(*tables, graph)).max() < 1e-12


def test_wrong_kinds_of_input_are_named():
    with pytest.raises(sccs.InputError, match="unequal length"):
        sccs.graph.normalize([[1, 2], [1]])
    with pytest.raises(sccs.InputError, match="from_cosines"):
        sccs.graph.from_scvelo(sp.eye(3))
