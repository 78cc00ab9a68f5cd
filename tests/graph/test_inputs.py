"""The graphs that users bring: each gives the right scores or a message that names the cause."""

import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

import sccs
from sccs.errors import GraphCaution
from sccs.graph import from_scvelo
from tests import literal


def score(adata, matrix=None, **options):
    return sccs.SingleScorer(
        adata, **literal.SIMULATED, transition_matrix=matrix, **options
    ).score()


def duplicated_coo(p):
    coo = p.tocoo()
    return sp.coo_matrix((np.tile(coo.data / 2, 2), (np.tile(coo.row, 2), np.tile(coo.col, 2))))


def duplicated_csr(p):
    return sp.csr_matrix((np.repeat(p.data / 2, 2), np.repeat(p.indices, 2), p.indptr * 2))


def unsorted(p):
    order = np.lexsort((-p.indices, np.repeat(np.arange(p.shape[0]), np.diff(p.indptr))))
    return sp.csr_matrix((p.data[order], p.indices[order], p.indptr))


def wide_indices(p):
    return sp.csr_array((p.data, p.indices.astype(np.int64), p.indptr.astype(np.int64)))


def read_only(p):
    for array in (p.data, p.indices, p.indptr):
        array.flags.writeable = False
    return p


FORMS = [
    sp.csr_array, sp.csc_matrix, sp.csc_array, sp.lil_matrix, duplicated_coo, duplicated_csr,
    unsorted, wide_indices, read_only, lambda p: read_only(unsorted(p)), lambda p: p.toarray(),
    lambda p: np.asfortranarray(p.toarray()), lambda p: p.astype(np.float32),
    lambda p: pd.DataFrame(p.toarray()),
]  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_scores_and_is_left_unchanged(simulated, form):
    p = from_scvelo(simulated).astype(np.float32).astype(np.float64)
    expected, matrix = score(simulated, p), form(p.copy())
    before = pickle.dumps([getattr(matrix, part, None) for part in ("indices", "values")])
    result = score(simulated, matrix)
    literal.assert_same_scores(expected, result)
    np.testing.assert_allclose(result.fate_steering, expected.fate_steering, atol=1e-5)
    assert before == pickle.dumps([getattr(matrix, part, None) for part in ("indices", "values")])
    assert abs(sp.csr_matrix(matrix, copy=True) - p).max() == 0


@pytest.mark.parametrize("mode", sccs.metrics.MODES)
@pytest.mark.parametrize("seed", range(3))
def test_cell_order_changes_nothing_even_with_ties(simulated, mode, seed):
    simulated.obs["pseudotime"] = simulated.obs["pseudotime"].round(seed + 1)
    shuffled = simulated[np.random.default_rng(seed).permutation(simulated.n_obs)].copy()
    one, other = (literal.quietly(score, a, scoring_mode=mode) for a in (simulated, shuffled))
    literal.assert_same_scores(one, other)


@pytest.fixture
def in_uns(simulated):
    largest = simulated.obsp["velocity_graph"].max(axis=1).toarray().ravel()
    simulated.obs["velocity_self_transition"] = np.clip(np.percentile(largest, 98) - largest, 0, 1)
    for key in ("velocity_graph", "velocity_graph_neg"):
        simulated.uns[key] = simulated.obsp.pop(key)
    return simulated


def test_a_graph_in_uns_is_used_and_recorded(in_uns, pristine):
    result = score(in_uns)
    literal.assert_same_scores(score(pristine), result)
    assert result.parameters["graph"] == "scVelo uns['velocity_graph']"


def test_a_graph_in_uns_after_cells_were_dropped(in_uns):
    with pytest.raises(sccs.InputError, match="for 1,200 cells but the data have 1,199"):
        score(in_uns[:-1].copy())


def test_a_graph_in_uns_after_cells_were_reordered(in_uns):
    with pytest.raises(sccs.InputError, match="disagrees with it for 2 of them"):
        score(in_uns[[1, 0, *range(2, 1200)]].copy())
    del in_uns.obs["velocity_self_transition"]
    with pytest.raises(sccs.InputError, match="another order"):
        score(in_uns[::-1].copy())


def test_a_shuffled_bare_matrix_gets_a_caution_and_no_test(simulated):
    stale = from_scvelo(simulated)[::-1, ::-1]
    pair = sccs.PairScorer(
        simulated, **literal.SIMULATED, **literal.DESIGN, transition_matrix=stale
    )
    assert any("another order" in str(c) for c in literal.quietly(pair.score).cautions)
    with pytest.raises(sccs.InputError, match="No test is possible"):
        pair.compare_conditions()


def test_rows_that_lost_mass_are_renormalised(simulated):
    simulated.obsp["p"] = from_scvelo(simulated)
    part = simulated[:900].copy()
    lost = 1 - part.obsp["p"].sum() / 900
    with pytest.warns(GraphCaution, match=f"mass lost was {lost:.1%} on average"):
        result = score(part, "p")
    literal.assert_same_scores(score(part, literal.stochastic(part.obsp["p"].toarray())), result)


def changed(p, part, value):
    getattr(p, part)[5] = value
    return p


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a, p: p.T, "transpose it"),
        (lambda a, p: a.obsp["connectivities"], "undirected.*from_pseudotime"),
        (lambda a, p: a.obsp["connectivities"] / 1000, "undirected.*from_pseudotime"),
        (lambda a, p: a.obsp["velocity_graph"], "from_scvelo.*normalize"),
        (lambda a, p: changed(p, "data", -0.1), "1 negative"),
        (lambda a, p: changed(p, "data", np.nan), "NaN or infinite"),
        (lambda a, p: changed(p, "data", np.inf), "NaN or infinite"),
        (lambda a, p: changed(p, "indices", 1200), "out of range"),
        (lambda a, p: changed(p, "indices", -1), "out of range"),
        (lambda a, p: changed(p, "indptr", 10**6), "out of range"),
        (lambda a, p: changed(p.tocsc(), "indices", 10**6), "out of range"),
        (lambda a, p: changed(p.tocoo(), "row", 10**6), "out of range"),
        (lambda a, p: changed(wide_indices(p), "indices", 2**32), "out of range"),
        (lambda a, p: p[:, :-1], "square"),
        (lambda a, p: p.astype(complex), "real numbers"),
        (lambda a, p: sp.csr_matrix(p.shape), "no edges"),
        (lambda a, p: "conectivities", "Did you mean 'connectivities'"),
        (lambda a, p: (p, [f"x{i}" for i in range(1200)]), "does not name the same cells"),
    ],
)
def test_a_wrong_graph_is_refused_at_construction(simulated, spoil, message):
    matrix = spoil(simulated, from_scvelo(simulated))
    with pytest.raises(ValueError, match=message):
        sccs.SingleScorer(simulated, **literal.SIMULATED, transition_matrix=matrix)


def test_names_in_another_order_are_aligned(simulated):
    rng = np.random.default_rng(0)
    other, expected = simulated[rng.permutation(1200)].copy(), score(simulated)
    p, names = from_scvelo(other), other.obs_names
    frame = pd.DataFrame(p.toarray(), names, names).iloc[:, rng.permutation(1200)]
    for matrix in (frame, (p, list(names)), other):
        literal.assert_same_scores(expected, score(simulated, matrix))
    options = literal.SIMULATED | {"ordering": other.obs["pseudotime"]}
    literal.assert_same_scores(expected, sccs.SingleScorer(simulated, **options).score())


def test_choosing_among_stored_graphs(simulated):
    expected = score(simulated)
    simulated.obsp["T_fwd"] = from_scvelo(simulated)
    with pytest.raises(sccs.InputError, match=r"'velocity_graph'.*'T_fwd'"):
        score(simulated)
    literal.assert_same_scores(expected, score(simulated, vkey="velocity"))
    graphs = {f"dyn_{key}": simulated.obsp.pop(f"velocity_{key}") for key in ("graph", "graph_neg")}
    assert score(simulated).parameters["graph"] == "CellRank obsp['T_fwd']"
    del simulated.obsp["T_fwd"]
    with pytest.raises(sccs.InputError, match="No transition graph"):
        score(simulated)
    simulated.obsp.update(graphs)
    literal.assert_same_scores(expected, score(simulated))


def test_a_huge_dense_matrix_is_refused_before_it_is_read():
    with pytest.raises(sccs.InputError, match="limit is 30,000"):
        sccs.graph.normalize(np.broadcast_to(1.0, (10**6, 10**6)))


def test_scipy_sorting_the_rows_in_place_changes_nothing(simulated):
    p = from_scvelo(simulated)
    given = wide_indices(unsorted(p))
    scorer = sccs.SingleScorer(simulated, **literal.SIMULATED, transition_matrix=given)
    given.sort_indices()
    literal.assert_same_scores(scorer.score(), score(simulated, p))


@pytest.mark.parametrize("edit", [lambda p: p.eliminate_zeros(), lambda p: p.data.fill(1)])
def test_a_matrix_edited_after_the_scorer_was_made(simulated, edit):
    p = from_scvelo(simulated)
    p.data[p.data < 1e-6] = 0
    scorer = sccs.SingleScorer(simulated, **literal.SIMULATED, transition_matrix=p)
    edit(p)
    with pytest.raises(sccs.InputError, match="changed in place"):
        scorer.score()


@pytest.mark.parametrize("within_fates", [0, 0.05])
@pytest.mark.parametrize("step", [1, -1])
def test_a_root_that_steps_straight_into_the_fates(within_fates, step):
    toward = np.random.default_rng(0).random((160, 1))
    p = np.zeros((200, 200))
    p[:160, 160:180], p[:160, 180:] = toward / 20, (1 - toward) / 20
    p[160:180, 160:180] = p[180:, 180:] = within_fates
    labels = np.repeat(["root", "A", "B"], [160, 20, 20])
    fit = literal.scorer(p[::step, ::step], labels[::step], np.arange(200)[::step], ["A", "B"])
    result = fit.score()
    assert not result.cautions
    assert not result.parameters["graph_from_ordering"]
    np.testing.assert_allclose(result.directional_affinity["A"][::step][:160], toward[:, 0])


def test_instantaneous_mode_names_fates_that_the_root_never_reaches(simulated):
    p, labels = from_scvelo(simulated).toarray(), simulated.obs["cell_type"].to_numpy()
    with pytest.warns(sccs.errors.AnchorCaution, match="cells of 'C'"):
        score(simulated, literal.cut(p, labels == "C"), scoring_mode="instantaneous")
    with pytest.raises(sccs.InputError, match="of any fate"):
        score(simulated, literal.cut(p, labels), scoring_mode="instantaneous")
