"""From a graph to a p-value."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy import stats

import sccs
from sccs.errors import DesignCaution, OrderingCaution
from tests import literal


def pair(adata, **options):
    return sccs.PairScorer(adata, **literal.SIMULATED | literal.DESIGN | options)


def welch(a, b):
    return abs(stats.ttest_ind(a, b, equal_var=False).statistic)


def halves(values, obs):
    means = values.groupby([obs["condition"], obs["replicate"]], observed=True).mean()
    return means.loc["control"], means.loc["treated"]


def test_exact_pvalues_equal_scipys(simulated):
    scorer = pair(simulated)
    result, table = scorer.score(), scorer.compare_conditions()
    assert table["metric"].tolist() == [
        *["conditional_fate_affinity"] * 3, "discounted_fate_reach", "future_fate_specificity",
        "resolved_commitment", "signed_ordering_flux",
    ]  # fmt: skip
    for row in table.itertuples():
        values = result[row.metric] if pd.isna(row.fate) else result[row.metric][row.fate]
        a, b = halves(values[result.is_root], simulated.obs)
        expected = stats.permutation_test((a, b), welch, alternative="greater", n_resamples=np.inf)
        assert row.pvalue == pytest.approx(expected.pvalue)
        assert row.effect_b_minus_a == pytest.approx(b.mean() - a.mean())
        assert row.ci_lower < row.effect_b_minus_a < row.ci_upper


def test_composition_and_log_ratio(simulated):
    scorer = pair(simulated)
    result = scorer.score()
    means = pd.concat(halves(result.commitment_contribution[result.is_root], simulated.obs))
    shares = scorer.replicate_table("composition", "B")["value"]
    np.testing.assert_allclose(shares, means["B"] / means.sum(axis=1))
    ratios = scorer.replicate_table("log_ratio", ["C", "A"])
    np.testing.assert_allclose(ratios["value"], np.log(means["C"] / means["A"]))
    assert set(ratios["fate"]) == {"C / A"}


def test_populations(simulated):
    obs = simulated.obs
    root, late = obs["cell_type"] == "Progenitor", obs["pseudotime"].between(0.2, 0.7)
    cases = [
        ({"population": "all"}, root | True),
        ({"population": ["Progenitor", "A"]}, root | (obs["cell_type"] == "A")),
        ({"population": late[::-1]}, late),
        ({"population": list(obs.index[late])}, late),
        ({"ordering_window": (0.2, 0.7)}, root & late),
    ]
    for options, mask in cases:
        scorer = pair(simulated, **options)
        expected = pd.concat(halves(scorer.score().discounted_fate_reach[mask], obs))
        np.testing.assert_allclose(scorer.replicate_table("DFR")["value"], expected)
    with pytest.raises(sccs.InputError, match="outside the root and the fates"):
        pair(simulated, branches=["A", "B"], population=["C"])


@pytest.mark.parametrize("scope", ["pooled", "condition"])
def test_row_order_and_threads_change_nothing(simulated, scope, monkeypatch):
    expected = pair(simulated, transition_scope=scope).compare_conditions()
    monkeypatch.setenv("SCCS_NUM_THREADS", "1")
    assert pair(simulated, transition_scope=scope).compare_conditions().equals(expected)
    shuffled = simulated[np.random.default_rng(0).permutation(1200)].copy()
    shuffled.obs = shuffled.obs.astype({"condition": str, "replicate": str})
    found = pair(shuffled, transition_scope=scope).compare_conditions()
    pd.testing.assert_frame_equal(found, expected, rtol=1e-6, atol=1e-9)


def dense_affinity(adata, groups):
    obs = adata.obs
    p = literal.cut(sccs.graph.from_scvelo(adata).toarray(), np.asarray(groups))
    found = literal.future(
        p, obs["cell_type"].to_numpy(), obs["pseudotime"].to_numpy(), ["A", "B", "C"], "Progenitor"
    )
    values = pd.Series(found["conditional_fate_affinity"][:, 0], obs.index)
    return values[obs["cell_type"] == "Progenitor"].groupby(obs["replicate"], observed=True).mean()


def test_the_condition_scope_refits_for_every_relabelling():
    adata = sccs.datasets.simulate(350, n_replicates=(3, 4), effect="none", random_state=3)
    mice, sizes = adata.obs["replicate"].cat.categories, []
    for chosen in combinations(mice, 3):
        means = dense_affinity(adata, adata.obs["replicate"].isin(chosen))
        a, b = means[list(chosen)], means.drop(list(chosen))
        sizes.append((welch(a, b), b.mean() - a.mean()))
    scorer = pair(adata, transition_scope="condition")
    row = literal.quietly(scorer.compare_conditions, "CFA", "A").iloc[0]
    assert row["pvalue"] == pytest.approx(np.mean([size >= sizes[0][0] for size, _ in sizes]))
    assert row["effect_b_minus_a"] == pytest.approx(sizes[0][1], abs=1e-8)
    assert np.isnan(row["ci_lower"])
    counts = scorer.condition_table().filter(like="n_anchors").sum()
    assert counts.tolist() == scorer.score().anchor_diagnostics["n_anchors"].tolist()
    for method in (scorer.leave_one_out, scorer.mixed_model):
        with pytest.raises(sccs.InputError, match="not valid"):
            method()


def test_the_replicate_scope(simulated):
    adata = sccs.datasets.simulate(600, n_replicates=2, n_neighbors=60)
    found = literal.quietly(pair(adata, transition_scope="replicate").replicate_table, "CFA", "A")
    np.testing.assert_allclose(
        found["value"], dense_affinity(adata, adata.obs["replicate"]), atol=1e-6
    )
    sparse = sccs.datasets.simulate(1200, n_neighbors=10)
    with pytest.raises(sccs.InputError, match=r"leaves \d+% of the tested cells"):
        pair(sparse, transition_scope="replicate").compare_conditions()


def test_graphs_built_for_each_condition_are_scored_but_not_tested(simulated):
    p = sccs.graph.from_scvelo(simulated).toarray()
    apart = sp.csr_matrix(literal.cut(p, simulated.obs["condition"].to_numpy()))
    scorer = pair(simulated, transition_matrix=apart)
    assert scorer.score().discounted_fate_reach.mean() > 0.5
    for method in (scorer.compare_conditions, scorer.leave_one_out, scorer.sensitivity):
        with pytest.raises(sccs.InputError, match="built for each condition"):
            method()
    assert scorer.preflight().set_index("check").loc["mixing", "status"] == "error"


def test_flux_is_circular_on_a_pseudotime_graph(simulated):
    p = sccs.graph.from_pseudotime(simulated.obsp["connectivities"], simulated.obs["pseudotime"])
    scorer = pair(simulated, transition_matrix=p)
    assert "signed_ordering_flux" not in set(scorer.compare_conditions()["metric"])
    with pytest.warns(OrderingCaution, match="no evidence of dynamics"):
        table = scorer.compare_conditions("SOF")
    assert table.attrs["cautions"][0]["kind"] == "OrderingCaution"


def test_preflight_shows_what_limits_a_design():
    adata = sccs.datasets.simulate(1200, n_replicates=(4, 3))
    obs = adata.obs
    adata = adata[(obs["replicate"] != "mouse1") | (obs["cell_type"] != "Progenitor")].copy()
    flagged = pair(adata).preflight().query("status != 'ok'")
    assert flagged["subject"].tolist() == ["mouse1 (control)", "treated v control"]
    assert flagged["finding"].tolist() == ["0 of 0 cells defined; left out", "0.1, independent"]
    with pytest.warns(DesignCaution) as caught:
        pair(adata).compare_conditions()
    assert "mouse1" in str(caught[0].message)


def test_more_than_two_conditions():
    adata = sccs.datasets.simulate(1500, conditions=["a", "b", "c"], n_replicates=4)
    with pytest.raises(sccs.InputError, match="MultiScorer"):
        pair(adata)
    multi = sccs.MultiScorer(adata, **literal.SIMULATED, **literal.DESIGN)
    posthoc = multi.compare_posthoc("CFA", "A", reference="a").iloc[1]
    two = pair(adata, condition_order=["a", "c"]).compare_conditions("CFA", "A").iloc[0]
    contrast = multi.compare_contrast({"a": -1, "c": 1}, "CFA", "A").iloc[0]
    assert posthoc["pvalue"] == two["pvalue"] == contrast["pvalue"]
    assert posthoc["effect_b_minus_a"] == pytest.approx(two["effect_b_minus_a"])
    assert multi.compare_omnibus("CFA", "A")["pvalue"].item() < 0.05


def test_graphs_built_for_groups_of_conditions_are_not_tested(simulated):
    mouse = simulated.obs["replicate"].cat.codes.to_numpy()
    simulated.obs["condition"] = mouse // 2
    apart = literal.cut(sccs.graph.from_scvelo(simulated).toarray(), mouse // 4)
    multi = sccs.MultiScorer(
        simulated, **literal.SIMULATED, **literal.DESIGN, transition_matrix=apart
    )
    with pytest.raises(sccs.InputError, match="within '0', '1' but has no edge"):
        multi.compare_omnibus()


def test_saving_the_data_does_not_turn_the_comparison(simulated):
    simulated.obs["condition"] = np.where(simulated.obs["condition"] == "control", "WT", "d3")
    simulated.obs.loc[simulated.obs["replicate"].isin(["mouse7", "mouse8"]), "condition"] = "d10"
    plain = sccs.MultiScorer(simulated, **literal.SIMULATED, **literal.DESIGN)
    simulated.strings_to_categoricals()
    saved = sccs.MultiScorer(simulated, **literal.SIMULATED, **literal.DESIGN)
    assert saved.conditions == plain.conditions == ("d3", "d10", "WT")


def test_an_instantaneous_cut_that_leaves_no_edges_is_refused(simulated):
    mouse = simulated.obs["replicate"].cat.codes.to_numpy()
    p = sccs.graph.normalize(sccs.graph.from_scvelo(simulated).multiply(mouse[:, None] != mouse))
    scorer = pair(
        simulated, transition_matrix=p, scoring_mode="instantaneous", transition_scope="replicate"
    )
    with pytest.raises(sccs.InputError, match="too few edges stay within a replicate"):
        scorer.compare_conditions()
