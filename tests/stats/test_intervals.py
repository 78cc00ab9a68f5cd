"""Intervals, and the checks beside the main test."""

import numpy as np
import pytest
from scipy import stats

from sccs.stats import Settings
from tests.stats.cases import cells, noisy, normal, study


@pytest.mark.parametrize("design", ["independent", "paired"])
@pytest.mark.parametrize(("n_cells", "spread"), [(20, 1.0), (600, 0.05)])
def test_the_percentile_interval_equals_a_literal_hierarchical_bootstrap(design, n_cells, spread):
    frame, rng = noisy(n_cells, [*range(4)] * 2, spread), np.random.default_rng(0)
    frame.loc[::7, 0] = np.nan
    scores, effects = frame[0].to_numpy().reshape(2, 4, -1), []
    for _ in range(4000):
        drawn = rng.integers(4, size=(1 if design == "paired" else 2, 4, 1))
        chosen = scores[[[[0]], [[1]]], drawn, rng.integers(n_cells, size=scores.shape)]
        effects.append(np.diff(np.nanmean(chosen, axis=2).mean(axis=1)).item())
    expected = np.quantile(effects, [0.05, 0.95])
    settings = Settings(n_bootstrap=20_000, interval="percentile", confidence_level=0.9)
    row = study(frame, design=design).pairwise(settings=settings).iloc[0]
    np.testing.assert_allclose(
        [row["ci_lower"], row["ci_upper"]], expected, atol=0.04 * np.ptp(expected)
    )


@pytest.mark.parametrize("level", [0.8, 0.95, 0.99])
def test_the_default_interval_holds_the_t_interval_and_little_more(level):
    frame = noisy(30)
    means = frame.groupby("r")[0].mean().to_numpy()
    low, high = stats.ttest_ind(means[4:], means[:4], equal_var=False).confidence_interval(level)
    row = study(frame).pairwise(settings=Settings(confidence_level=level)).iloc[0]
    assert row["ci_lower"] <= low + 1e-12
    assert row["ci_upper"] >= high - 1e-12
    assert row["ci_upper"] - row["ci_lower"] < 1.15 * (high - low)


def test_the_default_interval_leans_toward_a_long_tail():
    frame = cells("a" * 8 + "b" * 8, range(16), 0.1 * normal(16) + 5 * (np.arange(16) == 15))
    row = study(frame).pairwise().iloc[0]
    effect = row["effect_b_minus_a"]
    assert row["ci_upper"] - effect > 1.05 * (effect - row["ci_lower"])


def test_the_seed_alone_sets_the_interval():
    found = study(noisy(30))
    first, other, again = (
        found.pairwise(settings=Settings(random_state=seed, interval="percentile"))["ci_lower"][0]
        for seed in (1, 2, 1)
    )
    assert first == again != other
    row = found.pairwise(settings=Settings(n_bootstrap=0)).iloc[0]
    assert (np.isnan(row["ci_lower"]), row["interval_method"]) == (True, "none")


@pytest.mark.parametrize(("donors", "design"), [(range(8), None), ([*range(4)] * 2, "paired")])
def test_leaving_one_out_equals_removing_its_cells(donors, design):
    frame = noisy(10, donors)
    found = study(frame, design=design)
    table, effect = found.leave_one_out(), found.pairwise()["effect_b_minus_a"].item()
    assert table["left_out"].tolist() == [str(donor) for donor in dict.fromkeys(donors)]
    for row in table.itertuples():
        expected = study(frame[frame["r"] != int(row.left_out)], design=design).pairwise().iloc[0]
        assert row.pvalue == expected["pvalue"]
        assert row.effect_change == pytest.approx(expected["effect_b_minus_a"] - effect)


def test_leaving_one_of_two_out_gives_no_test():
    table = study(cells("aabbb", range(5), normal(5))).leave_one_out()
    assert table["pvalue"].isna().tolist() == [True, True, False, False, False]
