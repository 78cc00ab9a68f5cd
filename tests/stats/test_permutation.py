"""P-values against SciPy's enumeration, statsmodels and literal definitions."""

from itertools import combinations, permutations, product

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.multitest import multipletests

from sccs.stats import Settings, interaction, trend
from sccs.stats.permutation import across_families
from tests.stats.cases import cells, normal, share_as_extreme, study, welch

approx = pytest.approx


def enumerated(groups, statistic, kind="independent"):
    return stats.permutation_test(
        tuple(groups), statistic, permutation_type=kind, n_resamples=np.inf, alternative="greater"
    ).pvalue


def robust_t(y, matrix, weights):
    fit = sm.OLS(y, matrix).fit(cov_type="HC2")
    return weights @ fit.params / np.sqrt(weights @ fit.cov_params() @ weights)


@pytest.mark.parametrize(("m", "n"), [(2, 2), (3, 3), (4, 4), (2, 8), (3, 8), (8, 4), (7, 5)])
def test_independent_groups_equal_scipy(m, n):
    y = normal(m + n, seed=m) + (np.arange(m + n) >= m)
    row = study(cells("a" * m + "b" * n, range(m + n), y)).pairwise().iloc[0]
    expected = stats.ttest_ind(y[m:], y[:m], equal_var=False)
    assert (row["statistic"], row["df"]) == approx((expected.statistic, expected.df))
    uneven = max(m, n) >= 2 * min(m, n) > 4

    def statistic(a, b, axis):
        found = stats.ttest_ind(a, b, axis=axis, equal_var=False)
        return -found.pvalue if uneven else abs(found.statistic)

    assert row["statistic_name"] == ("normalised Welch t" if uneven else "Welch t")
    assert row["pvalue"] == approx(enumerated((y[:m], y[m:]), statistic))
    assert row["min_pvalue"] == approx((1 + (m == n)) / row["n_permutations"])
    assert (row["mean_a"], row["sd_b"]) == approx((y[:m].mean(), y[m:].std(ddof=1)))
    d = stats.ttest_ind(y[m:], y[:m]).statistic * np.sqrt(1 / m + 1 / n)
    assert row["hedges_g"] == approx(d * (1 - 3 / (4 * (m + n) - 9)))


def test_a_small_and_variable_group_is_seldom_a_false_positive():
    # Ranking the relabellings by t itself rejects 9% of these.
    y = normal(12, 3000) * np.repeat([3, 1], [4, 8])[:, None]
    table = study(cells("a" * 4 + "b" * 8, range(12), y)).pairwise(settings=Settings(n_bootstrap=0))
    assert 0.04 < (table["pvalue"] <= 0.05).mean() < 0.072


@pytest.mark.parametrize("n", [2, 5, 8])
def test_pairs_equal_scipy(n):
    a, b = normal(2, n) + 9 * normal(n, seed=1) + [[0], [1]]
    frame = cells("a" * n + "b" * n, [*range(n)] * 2, [*a, *b])
    row, expected = study(frame, design="paired").pairwise().iloc[0], stats.ttest_rel(b, a)
    assert (row["statistic"], row["df"]) == approx((expected.statistic, n - 1))
    assert row["pvalue"] == approx(
        enumerated((a, b), lambda x, y, axis: abs(stats.ttest_rel(x, y, axis).statistic), "samples")
    )
    assert (row["design"], row["min_pvalue"]) == ("paired", approx(2 / 2**n))


def test_partly_paired_swaps_pairs_and_permutes_the_rest():
    donors, y = np.array([0, 1, 2, 3, 4, 0, 1, 2, 5]), normal(9) + 2 * (np.arange(9) > 4)
    y += 2 * normal(6, seed=3)[donors]

    def row(treated):
        frame = cells(np.where(treated, "b", "a"), donors, y)
        return study(frame, design="paired").pairwise(settings=Settings(n_bootstrap=0)).iloc[0]

    statistics = [
        row(np.isin(np.arange(9), treated))["statistic"]
        for treated in product((0, 5), (1, 6), (2, 7), (3, 4, 8))
    ]
    observed = row(np.arange(9) > 4)
    assert (observed["design"], observed["n_permutations"]) == ("partly paired", 24)
    assert observed["pvalue"] == approx(share_as_extreme(statistics, observed["statistic"]))


def test_one_lost_sample_does_not_undo_the_pairing():
    donors = np.array([*range(8), *range(7)])
    y = 30 * normal(8)[donors] + 0.2 * normal(15) + (np.arange(15) > 7)
    row = study(cells("a" * 8 + "b" * 7, donors, y), design="paired").pairwise().iloc[0]
    assert row["effect_b_minus_a"] == approx((y[8:] - y[:7]).mean(), abs=0.02)
    assert row["pvalue"] <= 2 / 128


def test_blocks_are_permuted_apart():
    block, treated = np.repeat([0, 1], [5, 4]), np.array([0, 0, 0, 1, 1, 0, 1, 1, 1])
    y = normal(9) + 5 * block + treated

    def statistic(labels):
        return robust_t(y, np.column_stack([labels, block, np.ones(9)]), np.array([1, 0, 0]))

    statistics = [
        statistic(np.isin(np.arange(9), first + second))
        for first, second in product(combinations(range(5), 2), combinations(range(5, 9), 3))
    ]
    row = study(cells(treated, range(9), y, litter=block), block="litter").pairwise().iloc[0]
    assert (row["statistic"], row["n_permutations"]) == (approx(statistic(treated)), 40)
    assert row["pvalue"] == approx(share_as_extreme(statistics, statistic(treated)))


def test_blocks_of_two_are_pairs():
    frame = cells("ab" * 6, range(12), normal(12), litter=np.arange(12) // 2)
    blocked = study(frame, block="litter").pairwise()
    paired = study(frame.assign(r=frame["litter"]), design="paired").pairwise()
    columns = ["effect_b_minus_a", "statistic", "df", "pvalue"]
    np.testing.assert_allclose(blocked[columns], paired[columns])


@pytest.mark.parametrize("covariate", [[31, 45, 38, 52, 40, 66], list("xyxyyx")])
def test_covariates_follow_freedman_and_lane(covariate):
    treated, y = np.repeat([0, 1], 3), normal(6) + np.arange(6) / 2
    reduced = sm.add_constant(pd.get_dummies(pd.DataFrame(covariate), drop_first=True)).astype(
        float
    )
    full, null = np.column_stack([treated, reduced]), sm.OLS(y, reduced.to_numpy()).fit()
    statistics = [
        robust_t(null.fittedvalues + null.resid[list(order)], full, np.array([1, 0, 0]))
        for order in permutations(range(6))
    ]
    row = study(cells(treated, range(6), y, z=covariate), covariates="z").pairwise().iloc[0]
    assert row["effect_b_minus_a"] == approx(sm.OLS(y, full).fit().params[0])
    assert row["statistic"] == approx(statistics[0])
    assert row["pvalue"] == approx(share_as_extreme(statistics, statistics[0]))


def test_a_donor_covariate_changes_nothing_within_pairs():
    frame = cells("ab" * 6, np.arange(12) // 2, normal(12), age=normal(6, seed=1).repeat(2))
    plain, adjusted = (study(frame, design="paired", covariates=c).pairwise() for c in ([], "age"))
    columns = ["effect_b_minus_a", "statistic", "pvalue", "n_permutations"]
    np.testing.assert_allclose(adjusted[columns], plain[columns])


def test_a_batch_that_splits_pairs_is_adjusted_for():
    batch = np.array([0, 1] * 4 + [1, 0, 0, 0, 1, 1])
    rows = [
        study(
            cells("ab" * 7, np.arange(14) // 2, normal(14) + shift * batch, batch=batch),
            design="paired",
            block="batch",
        ).pairwise()[["effect_b_minus_a", "pvalue"]]
        for shift in (0, 50)
    ]
    np.testing.assert_allclose(*rows)


def test_omnibus_is_the_one_way_f():
    y = normal(3, 3) + np.arange(3)[:, None]
    row = study(cells("aaabbbccc", range(9), y)).omnibus().iloc[0]
    assert row["statistic"] == approx(stats.f_oneway(*y).statistic)
    assert row["pvalue"] == approx(enumerated(y, lambda *g, axis: stats.f_oneway(*g, axis=axis)[0]))
    assert (row["n_permutations"], row["min_pvalue"]) == (1680, approx(6 / 1680))


def test_omnibus_is_the_repeated_measures_f():
    y = normal(3, 4) + 5 * normal(4, seed=1) + [[0], [1], [1]]
    frame = cells("aaaabbbbcccc", [*range(4)] * 3, y)

    def f(*groups):
        x = np.array(groups) - np.mean(groups, axis=0)
        between = x.mean(axis=1, keepdims=True)
        return 4 * (between**2).sum() / 2 / (((x - between) ** 2).sum() / 6)

    row = study(frame, design="paired").omnibus().iloc[0]
    anova = AnovaRM(frame.assign(y=frame[0]), "y", "r", ["c"], aggregate_func="mean").fit()
    assert row["statistic"] == approx(anova.anova_table["F Value"].item())
    assert row["pvalue"] == approx(enumerated(y, f, "samples"))


def test_max_t_equals_its_definition():
    y = normal(9, 5) + normal(9, 1, seed=1) + np.outer(np.arange(9) > 3, [0, 1, 2, 3, 4])
    masks = [np.isin(np.arange(9), group) for group in combinations(range(9), 4)]
    t = np.abs([welch(y[mask], y[~mask], axis=0) for mask in masks])
    expected, so_far, remaining = np.zeros(5), 0, list(np.argsort(-t[0]))
    while remaining:
        so_far = max(so_far, share_as_extreme(t[:, remaining].max(axis=1), t[0, remaining[0]]))
        expected[remaining.pop(0)] = so_far
    table = study(cells("aaaabbbbb", range(9), y)).pairwise()
    np.testing.assert_allclose(table["pvalue_adj"], expected)


def test_mirror_images_cost_nothing_under_max_t():
    y = np.arange(8) / 10
    table = study(cells("aaaabbbb", range(8), np.column_stack([y, 1 - y]))).pairwise()
    np.testing.assert_allclose(table["pvalue_adj"], 2 / 70)


@pytest.mark.parametrize(("adjust", "method"), [("holm", "holm"), ("bh", "fdr_bh")])
def test_classical_adjustments_span_the_table(adjust, method):
    frame = cells(np.arange(15) // 5, range(15), normal(15, 2) + np.arange(15)[:, None] / 3)
    table = study(frame).pairwise(settings=Settings(adjust=adjust))
    np.testing.assert_allclose(
        table["pvalue_adj"], multipletests(table["pvalue"], method=method)[1]
    )


def test_an_adjustment_that_puts_significance_out_of_reach_is_cautioned():
    found = study(cells("aaaabbbb", range(8), normal(8, 2)))
    (caution,) = found.pairwise(settings=Settings(adjust="holm")).attrs["cautions"]
    assert "smallest adjusted p-value that this table can give is 0.0571" in caution["message"]
    assert not found.pairwise().attrs["cautions"]


def test_families_share_the_level():
    p = np.array([0.04, 0.01, 0.3, 0.02])
    np.testing.assert_allclose(across_families(p, np.arange(4)), multipletests(p, method="holm")[1])
    np.testing.assert_allclose(across_families(p, np.array([0, 0, 0, 1])), [0.04, 0.02, 0.3, 0.04])


@pytest.mark.parametrize("design", ["independent", "paired"])
def test_random_relabellings_approach_the_enumeration(design, monkeypatch):
    frame = cells("a" * 7 + "b" * 6, [*range(7), 0, 1, 2, 3, 8, 9], normal(13, 3))
    exact = study(frame, design=design).pairwise()
    monkeypatch.setattr("sccs.limits.MAX_EXACT", 10)
    sampled = study(frame, design=design).pairwise(settings=Settings(39_999))
    assert set(sampled["permutation_method"]) == {"monte_carlo"}
    np.testing.assert_allclose(sampled["pvalue"], exact["pvalue"], atol=0.01)


def test_a_sampled_p_value_counts_the_observed_labelling():
    frame = cells(np.arange(30) // 15, range(30), np.arange(30))
    row = study(frame).pairwise(settings=Settings(99)).iloc[0]
    assert (row["pvalue"], row["min_pvalue"], row["n_permutations"]) == (0.01, 0.01, 99)


def test_a_pair_ignores_the_other_conditions():
    frame = cells(np.arange(15) // 5, range(15), normal(15, 2) + 40 * (np.arange(15)[:, None] > 9))
    alone, among = study(frame, condition_order=[0, 1]).pairwise(), study(frame).pairwise()
    np.testing.assert_array_equal(among["pvalue"][:2], alone["pvalue"])
    assert (among["pvalue_adj"][:2] >= alone["pvalue_adj"]).all()
    assert among["pvalue_adj"].min() == approx(2 / 252)


def test_post_hoc_adjustment_does_not_depend_on_how_far_another_group_lies():
    tables = [
        study(
            cells(
                np.arange(16) // 4, range(16), normal(16, 3) + far * (np.arange(16)[:, None] > 11)
            )
        ).pairwise()
        for far in (50, 5000)
    ]
    np.testing.assert_allclose(*(t["pvalue_adj"][t["condition_b"] != "3"] for t in tables))


@pytest.mark.parametrize(
    "donors", [np.arange(16), np.arange(16) % 4, np.arange(16) % 4 + 4 * (np.arange(16) > 7)]
)
def test_main_effects_leave_an_interaction_unchanged(donors):
    group = np.arange(16) // 4
    design = "paired" if len(set(donors)) < 16 else None
    tables = [
        study(
            cells(group, donors, normal(16) + size * np.array([0, 3, 7, 10])[group]), design=design
        )
        .contrast(interaction(0, 1, 2, 3), Settings(999))
        .select_dtypes(float)
        for size in (0, 100)
    ]
    np.testing.assert_allclose(*tables, rtol=1e-6)


def test_an_interaction_across_donors_is_a_t_test_of_their_differences():
    donors, y = np.arange(16) % 4 + 4 * (np.arange(16) > 7), normal(4, 4)
    frame = cells(np.arange(16) // 4, donors, y.ravel() + 20 * normal(8, seed=1)[donors])
    row = study(frame, design="paired").contrast(interaction(0, 1, 2, 3)).iloc[0]
    assert row["statistic"] == approx(welch(y[1] - y[0], y[3] - y[2]))
    assert 3 <= row["df"] <= 6.01


def test_an_interaction_follows_freedman_and_lane():
    group, y = np.arange(8) // 2, normal(8) + np.repeat([0, 3, 5, 9], 2)
    null = sm.OLS(y, np.column_stack([np.ones(8), group % 2, group // 2])).fit()
    moved = (null.fittedvalues + null.resid[list(permutations(range(8)))]).reshape(-1, 4, 2)
    t = moved.mean(axis=2) @ [1, -1, -1, 1] / np.sqrt(moved.var(axis=2, ddof=1).sum(axis=1) / 2)
    row = study(cells(group, range(8), y)).contrast(interaction(0, 1, 2, 3)).iloc[0]
    assert (row["statistic"], row["pvalue"]) == approx((t[0], share_as_extreme(t, t[0])))


def test_a_trend_is_the_slope():
    dose, y = np.repeat([0, 1, 10], 3), normal(9)
    table = study(cells(dose, range(9), y)).contrast({"dose": trend({0: 0, 1: 1, 10: 10})})
    assert table["effect"].item() == approx(stats.linregress(dose, y).slope)
    assert table["contrast"].item() == "dose"


@pytest.mark.parametrize(("shift", "scale"), [(25, 1), (0, 1e-8), (25, 1e-8), (-1e6, 1e3)])
@pytest.mark.parametrize("design", ["independent", "paired"])
def test_shift_and_scale_change_no_p_value(shift, scale, design):
    # Whole numbers give many exact ties, which rounding must not break.
    y = np.hstack([normal(10, 30), np.round(normal(10, 30, seed=1))])
    plain, moved = (
        study(cells("aaaaabbbbb", [*range(5)] * 2, values), design=design).pairwise()
        for values in (y, shift + scale * y)
    )
    np.testing.assert_array_equal(moved["pvalue"], plain["pvalue"])


@pytest.mark.parametrize("value", [0, 0.1, 25.3, 1e-8])
def test_identical_values_give_one(value):
    frame = cells("aaaabbbb", range(8), [value] * 8, n=[5, 7, 11, 13, 170, 1900, 23, 29])
    row = study(frame).pairwise().iloc[0]
    assert row[["pvalue", "pvalue_adj"]].tolist() == [1, 1]
    assert row[["effect_b_minus_a", "statistic", "ci_lower", "ci_upper"]].tolist() == [0] * 4


def test_no_spread_within_conditions():
    row = study(cells("aaaabbbb", range(8), [0.1] * 4 + [0.7] * 4)).pairwise().iloc[0]
    assert (row["statistic"], row["pvalue"]) == (np.inf, approx(2 / 70))
    same = cells("aaaaaabbbbbb", [*range(6)] * 2, np.tile(normal(6), 2))
    assert study(same, design="paired").pairwise()["pvalue"].item() == 1
