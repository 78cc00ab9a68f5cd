"""The mixed model against t tests, a fit to every cell, and a dense likelihood."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from sccs.errors import InputError
from sccs.stats import Outcome
from tests.stats.cases import cells, noisy, study


@pytest.mark.parametrize("seed", range(6))
def test_very_unequal_samples_reach_the_restricted_maximum_likelihood(seed):
    rng = np.random.default_rng(seed)
    sizes, donor = np.geomspace(8, 5000, 16).astype(int), np.r_[:8, 1:9]
    rng.shuffle(sizes)
    sample = np.repeat(np.arange(16), sizes)
    y = 0.1 * rng.normal(size=9)[donor[sample]] + 0.05 * rng.normal(size=16)[sample]
    y += rng.normal(size=len(y))
    frame = pd.DataFrame({0: y, "c": sample // 8, "r": donor[sample]})
    means, fixed = np.bincount(sample, y) / sizes, np.c_[np.arange(16) // 8, np.ones(16)]

    def deviance_and_error(sds):
        covariance = sds[0] ** 2 * (donor[:, None] == donor) + np.diag(sds[1] ** 2 + 1 / sizes)
        precision = np.linalg.inv(covariance)
        information = fixed.T @ precision @ fixed
        left = means - fixed @ np.linalg.solve(information, fixed.T @ precision @ means)
        scale = (np.sum((y - means[sample]) ** 2) + left @ precision @ left) / (len(y) - 2)
        logs = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(information)[1]
        return logs + (len(y) - 2) * np.log(scale), np.sqrt(
            scale * np.linalg.inv(information)[0, 0]
        )

    best = optimize.minimize(
        lambda sds: deviance_and_error(sds)[0], [0.1, 0.05], method="Nelder-Mead"
    )
    found = study(frame, design="paired").mixed_model()["standard_error"].item()
    assert found == pytest.approx(deviance_and_error(best.x)[1], rel=0.01)


@pytest.mark.parametrize("design", ["independent", "paired"])
@pytest.mark.parametrize(("n_cells", "spread"), [(40, 2), (30_000, 0.05)])
def test_a_balanced_mixed_model_is_the_t_test_of_the_means(design, n_cells, spread):
    frame = noisy(n_cells, [*range(4)] * 2, spread=spread)
    frame[0] += 4 * spread * (frame["r"] % 2)
    a, b = frame.groupby(["c", "r"])[0].mean().to_numpy().reshape(2, 4)
    expected = (stats.ttest_rel if design == "paired" else stats.ttest_ind)(b, a)
    row = study(frame, design=design).mixed_model().iloc[0]
    assert row["converged"]
    assert (row["pvalue"], row["df"]) == pytest.approx((expected.pvalue, expected.df), rel=1e-4)


@pytest.mark.parametrize("design", ["independent", "paired"])
def test_an_unbalanced_mixed_model_is_that_of_every_cell(design):
    from statsmodels.formula.api import mixedlm

    frame = noisy(40, [*range(4)] * 2, spread=2).sample(frac=0.4, random_state=0)
    frame[0] += 4 * (frame["r"] % 2)
    row = study(frame, design=design).mixed_model().iloc[0]
    frame = frame.assign(y=frame[0], sample=frame["c"] + frame["r"].astype(str))
    nested = {"groups": "r", "vc_formula": {"sample": "0 + sample"}}
    options = nested if design == "paired" else {"groups": "sample"}
    fit = mixedlm("y ~ c", frame, re_formula="1", **options).fit(gtol=1e-8)
    between = fit.cov_re.iloc[0, 0] + fit.vcomp.sum()
    shared = {key: frame[key].to_numpy()[:, None] == frame[key].to_numpy() for key in frame}
    covariance = fit.cov_re.iloc[0, 0] * shared[options["groups"]] + fit.scale * np.eye(len(frame))
    covariance += fit.vcomp.sum() * shared["sample"]
    error = (
        np.linalg.inv(fit.model.exog.T @ np.linalg.solve(covariance, fit.model.exog))[1, 1] ** 0.5
    )
    expected = fit.fe_params.iloc[1], error, between**0.5, fit.scale**0.5
    found = row[["effect_b_minus_a", "standard_error", "sd_replicate", "sd_cell"]]
    assert found.tolist() == pytest.approx(expected, rel=1e-4)


def test_a_variance_of_zero_does_not_fail_the_fit():
    for seed in range(8, 14):
        frame = cells("aaaaabbbbb", [*range(5)] * 2, np.zeros(10), n=50)
        frame[0] = np.random.default_rng(seed).normal(size=500)
        assert study(frame, design="paired").mixed_model()["converged"].item()


def test_a_failed_mixed_model_gives_no_p_value(monkeypatch):
    from statsmodels.regression.mixed_linear_model import MixedLM

    constant = study(cells("aaabbb", range(6), [1] * 6)).mixed_model()
    fit = MixedLM.fit
    monkeypatch.setattr(MixedLM, "fit", lambda self, **_: fit(self, method="nm", maxiter=1))
    for table in (constant, study(noisy(10)).mixed_model()):
        assert not table["converged"].item()
        assert table[["pvalue", "effect_b_minus_a"]].isna().all(axis=None)
        assert table["note"].item()


def test_a_ratio_has_no_mixed_model():
    with pytest.raises(InputError, match="no value for single cells"):
        study(noisy(10), outcomes=[Outcome("share", None, 0, 0)]).mixed_model()
