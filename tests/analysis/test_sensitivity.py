import pandas as pd
import pytest
from scipy.stats import spearmanr

import sccs
from sccs.analysis.sensitivity import SETTINGS
from tests import literal


@pytest.mark.parametrize("scope", ["pooled", "condition"])
def test_each_row_equals_a_fresh_fit(scope):
    adata = sccs.datasets.simulate(900, conditions=["a", "b", "c"], n_replicates=3)
    options = literal.SIMULATED | literal.DESIGN | {"transition_scope": scope}
    scorer, metrics = sccs.MultiScorer(adata, **options), ["DFR", "RC"]
    grid = literal.quietly(
        scorer.sensitivity, (8, 64), (0.7, 0.9), min_reach=(1e-6, 0.1), metric=metrics
    )
    assert len(grid) == 8 * 3 * 2
    assert grid["is_primary"].sum() == 3 * 2
    primary = scorer.score()
    for values, rows in grid.groupby(list(SETTINGS)):
        fresh = sccs.MultiScorer(adata, **options, **dict(zip(SETTINGS, values, strict=True)))
        expected, result = literal.quietly(fresh.compare_posthoc, metrics), fresh.score()
        pd.testing.assert_frame_equal(
            rows[expected.columns].reset_index(drop=True), expected, check_exact=True
        )
        assert set(rows["n_anchors"]) == {result.is_anchor.sum()}
        for row in rows.itertuples():
            rho = spearmanr(*(r[row.metric][r.is_root] for r in (result, primary))).statistic
            assert row.rank_correlation == pytest.approx(rho)


def test_without_conditions(simulated):
    scorer = sccs.SingleScorer(simulated, **literal.SIMULATED)
    grid = literal.quietly(scorer.sensitivity, 2, 0.8, min_reach=0.01, metric="FFS")
    options = {"effective_horizon": 2, "anchor_quantile": 0.8, "min_reach": 0.01}
    fresh = literal.quietly(sccs.SingleScorer(simulated, **literal.SIMULATED, **options).score)
    values = fresh.future_fate_specificity[fresh.is_root]
    assert 0 < values.isna().mean() == grid["undefined_fraction"].item() < 1
    assert grid["mean"].item() == pytest.approx(values.mean())
    assert "no affinity" in grid.attrs["cautions_by_setting"][0]["message"]
    with pytest.raises(sccs.InputError, match="limit is 1,000"):
        scorer.sensitivity(range(1, 1000))


def test_the_summary_says_where_a_finding_stops(simulated):
    scorer = sccs.PairScorer(simulated, **literal.SIMULATED, **literal.DESIGN)
    grid = scorer.sensitivity(metric="CFA", fate="A")
    row = scorer.sensitivity_summary(grid).iloc[0]
    assert (row["sign_holds"], row["significance_holds"], row["n_significant"]) == (True, True, 15)
    grid.loc[grid["effective_horizon"] == 16, "pvalue_adj"] = 0.2
    grid.loc[grid.index[-1], ["pvalue_adj", "effect_b_minus_a"]] = [0.2, -1]
    row = scorer.sensitivity_summary(grid).iloc[0]
    corner = "effective_horizon 256 with anchor_quantile 0.95"
    assert row["significance_changes_at"] == f"effective_horizon 16; {corner}"
    assert (row["sign_holds"], row["sign_changes_at"]) == (False, corner)
