"""Tests of values that depend on the labels."""

from itertools import combinations

import numpy as np
import pytest
import statsmodels.api as sm

from sccs.errors import InputError
from sccs.stats import Settings, trend
from sccs.stats.refit import on_one_scale
from tests.stats.cases import cells, normal, share_as_extreme, study, welch

Y = normal(9)


def smoothed(labellings):
    """Pull each sample toward its own group's mean, as a cut graph does."""
    together = labellings[:, :, None] == labellings[:, None, :]
    return (Y + 3 * (together @ Y) / together.sum(axis=2))[..., None]


def with_gaps(labellings):
    """Samples 0 to 2 are undefined unless they are grouped with sample 4."""
    lost = (labellings != labellings[:, [4]]) & (np.arange(9) < 3)
    return np.where(lost[..., None], np.nan, smoothed(labellings))


def labellings():
    return np.array([~np.isin(np.arange(9), a) for a in combinations(range(9), 4)]).astype(int)


def test_each_relabelling_uses_its_own_values():
    labels = labellings()
    groups = [(y[g == 0], y[g == 1]) for g, y in zip(labels, smoothed(labels)[..., 0], strict=True)]
    t, effects = [welch(a, b) for a, b in groups], [b.mean() - a.mean() for a, b in groups]
    row = study(cells("aaaabbbbb", range(9), Y)).pairwise(refit=smoothed).iloc[0]
    assert row[["statistic", "pvalue", "effect_b_minus_a", "mean_a"]].tolist() == pytest.approx(
        [t[0], share_as_extreme(t, t[0]), effects[0], groups[0][0].mean()]
    )
    ends = row[["relabelled_effect_lower", "relabelled_effect_upper"]].tolist()
    assert ends == pytest.approx(np.quantile(effects, [0.025, 0.975]))
    assert row[["ci_lower", "ci_upper"]].isna().all()


def test_the_test_stays_exact_when_relabelling_makes_samples_undefined():
    pvalues = []
    for labels in labellings():
        found = study(cells(labels, range(9), Y))
        position = np.array(found.design.sample_replicates, dtype=int)

        def refit(codes, position=position):
            return with_gaps(codes[:, np.argsort(position)])[:, position]

        try:
            pvalues.append(found.pairwise(refit=refit)["pvalue"].item())
        except InputError:
            pvalues.append(1.0)
    assert min(pvalues) <= 2 / 126
    for level in set(pvalues):
        assert np.mean(np.less_equal(pvalues, level)) <= level + 1e-12


def test_covariates_stay_with_their_samples():
    age, labels = normal(9, seed=2), labellings()
    t = [
        sm.OLS(y, np.column_stack([g, age, np.ones(9)])).fit(cov_type="HC2").tvalues[0]
        for g, y in zip(labels, smoothed(labels)[..., 0], strict=True)
    ]
    found = study(cells("aaaabbbbb", range(9), Y, age=age), covariates="age")
    row = found.pairwise(refit=smoothed).iloc[0]
    assert (row["statistic"], row["pvalue"]) == pytest.approx((t[0], share_as_extreme(t, t[0])))


def test_the_smallest_p_value_allows_for_the_mirror_image():
    frame = cells("ab" * 6, np.arange(12) // 2, normal(12), batch=[0, 1] * 4 + [1, 0, 0, 0])
    table = study(frame, design="paired", block="batch").preflight(refitted=True)
    assert table["min_pvalue"].item() == 2 / 64


def test_one_call_serves_all_pairs_and_moves_only_their_samples():
    frame, calls = cells("aaabbbccc", range(9), Y), []
    frame.loc[:5, 0] = np.nan

    def refit(codes):
        calls.append(codes)
        return smoothed(codes)

    table = study(frame).pairwise(reference="a", refit=refit)
    (codes,) = calls
    assert table["n_permutations"].tolist() == [10, 10]
    assert (codes[:, 0] == 0).all()
    assert (codes[:10, 6:] == 2).all()
    assert (codes[10:, 3:6] == 1).all()
    assert table["pvalue_adj"].min() == pytest.approx(min(2 * table["pvalue"].min(), 1))


def test_refits_are_sampled_when_enumeration_needs_more():
    found = study(cells("aaabbbccc", range(9), Y))
    assert found.omnibus(refit=smoothed)["n_permutations"].item() == 999
    assert found.omnibus(Settings(1680), smoothed)["permutation_method"].item() == "exact"


def test_a_contrast_whose_conditions_may_differ_is_refused():
    with pytest.raises(InputError, match="cannot be tested with `transition_scope`"):
        study(cells("aaabbbccc", range(9), Y)).contrast(
            trend({"a": 0, "b": 1, "c": 5}), refit=smoothed
        )


def test_an_outcome_with_an_inflated_t_does_not_mask_the_others():
    rng = np.random.default_rng(0)
    t = np.abs(rng.normal(size=(2, 126))) * [[1], [50]]
    t[0, 0] = 8
    even = on_one_scale(t / (1 + t))
    scaled = t / np.sort(t)[:, [113]]
    np.testing.assert_allclose(even, scaled / (1 + scaled))
    assert even[0, 0] == even.max()
    shuffle = rng.permutation(126)
    np.testing.assert_array_equal(on_one_scale((t / (1 + t))[:, shuffle]), even[:, shuffle])
