"""Designs with several conditions in which the plain rules would mislead."""

from itertools import product

import numpy as np
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from sccs.errors import InputError
from sccs.stats import Settings, interaction
from tests.stats.cases import cells, normal, share_as_extreme, study

approx = pytest.approx
QUICK = Settings(n_permutations=499, n_bootstrap=0)
HEALTHY_OR_NOT = {"h": -1, "p": 0.5, "q": 0.5}


def patients(n, outcomes, shift=0.0, dropouts=0):
    """n controls (h), beside patients who are seen before (p) and after (q) treatment."""
    donors = np.r_[n : 2 * n, :n, dropouts:n]
    conditions = "h" * n + "p" * n + "q" * (n - dropouts)
    y = normal(2 * n, outcomes, seed=1)[donors] + normal(len(donors), outcomes)
    y[:n] += shift
    return study(cells(conditions, donors, y), design="paired")


@pytest.mark.parametrize("dropouts", [0, 1])
def test_unpaired_controls_are_compared_with_paired_patients(dropouts):
    shifted, null = patients(8, 1, 10, dropouts), patients(6, 1500, 0, dropouts)
    for run in (lambda s: s.omnibus(QUICK), lambda s: s.contrast(HEALTHY_OR_NOT, QUICK)):
        assert run(shifted)["pvalue"].item() < 0.01
        assert 0.03 < (run(null)["pvalue"] <= 0.05).mean() < 0.07
    with pytest.raises(InputError, match="some are paired and others are not"):
        shifted.omnibus(QUICK, refit=lambda codes: np.zeros((*codes.shape, 1)))


def test_sign_flips_are_enumerated():
    found = patients(3, 1, 2)
    row = found.contrast(HEALTHY_OR_NOT, QUICK).iloc[0]
    healthy, *visits = found.replicate_table()["value"].to_numpy().reshape(3, 3)
    # The contrast sees only each unit's mean. Under the null these have one weighted average.
    means, statistics = np.r_[healthy, np.mean(visits, axis=0)], []
    expected = stats.ttest_ind(means[3:], means[:3], equal_var=False).statistic
    assert (row["statistic"], row["n_permutations"]) == (approx(expected), 2**3 * 2**6)
    bounds = sorted(np.average(means, weights=[1, 1, 1, w, w, w]) for w in (1, 2))
    for centre in np.linspace(*bounds, 50):
        flipped = np.array([*product((1, -1), repeat=6)]) * (means - centre)
        t = stats.ttest_ind(flipped[:, 3:], flipped[:, :3], axis=1, equal_var=False).statistic
        statistics.append(share_as_extreme(t, expected))
    assert min(statistics) <= row["pvalue"] <= max(statistics) < 0.5


def test_the_omnibus_ends_allow_for_blocks():
    conditions, batch = (
        "a" * 2 + "b" * 5 + "c" * 8 + "a" * 8 + "b" * 5 + "c" * 2,
        np.arange(30) // 15,
    )
    y = np.array(["abc".index(c) for c in conditions]) + 10 * batch + 0.1 * normal(30)
    frame = cells(conditions, range(30), y, batch=batch).assign(y=lambda frame: frame[0])
    row = study(frame, block="batch").omnibus(QUICK).iloc[0]
    assert frame.groupby("c")["y"].mean().idxmax() == "a"
    assert (row["lowest_condition"], row["highest_condition"]) == ("a", "c")
    assert row["range_of_means"] == approx(smf.ols("y ~ c + batch", frame).fit().params["c[T.c]"])


def test_many_conditions_give_the_one_way_f():
    y = normal(60, 3)
    row = study(cells(np.arange(180) // 3, range(180), y.ravel())).omnibus(QUICK).iloc[0]
    assert row["statistic"] == approx(stats.f_oneway(*y).statistic)


@pytest.mark.parametrize(
    ("conditions", "donors", "weights", "design"),
    [
        ("aabbcc", range(6), {"a": -1, "b": 0.5, "c": 0.5}, None),
        ("aaabbbccc", range(9), {"a": -1, "b": 0.5, "c": 0.5}, None),
        ("aabbccdd", [0, 1, 0, 1, 2, 3, 2, 3], interaction(*"abcd"), "paired"),
        ("aabbccdd", range(8), {"a": -3, "b": -1, "c": 1, "d": 3}, None),
    ],
)
def test_a_contrast_can_reach_its_smallest_p_and_no_less(conditions, donors, weights, design):
    effect = np.outer([weights[c] for c in conditions], np.repeat([0, 3, 1000], 300))
    frame = cells(conditions, donors, effect + normal(*effect.shape))
    table = study(frame, design=design).contrast(weights, QUICK)
    assert table["pvalue"].min() == approx(table["min_pvalue"].iloc[0])


def test_a_large_control_group_keeps_its_power_under_max_t():
    y = normal(16, 5)
    y[8:12, 0] += 10
    table = study(cells("a" * 8 + "bbbbcccc", range(16), y)).pairwise(settings=QUICK)
    assert table["pvalue_adj"].iloc[0] < 0.01


def test_no_p_value_falls_below_the_smallest_under_sign_flips():
    y = normal(10, 300) + np.repeat(3 * normal(3, 300, seed=1), [2, 4, 4], axis=0)
    frame = cells("hhppppqqqq", [0, 1, *range(2, 6), *range(2, 6)], y)
    table = study(frame, design="paired").contrast(HEALTHY_OR_NOT, QUICK)
    assert table["pvalue"].min() == approx(table["min_pvalue"].iloc[0])
