"""A linear mixed model of the cells' scores, as a cross-check of the permutation test."""

import warnings
from typing import Any

import numpy as np
from scipy import special
from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

from sccs._typing import Floats, Ints
from sccs.errors import InputError
from sccs.stats.layout import RANK_TOLERANCE, Layout, indicators
from sccs.stats.outcomes import Outcome

_NUMBERS = (
    "effect_b_minus_a ci_lower ci_upper standard_error statistic df pvalue sd_replicate sd_cell"
)


class _FitError(Exception):
    """The model gave nothing that can be trusted."""


class _MixedModel(MixedLM):
    """MixedLM for variances that may be 0, as they are when replicates agree."""

    def get_fe_params(self, cov_re: Floats, vcomp: Floats) -> Any:
        """Keep variances over 1e-10, below which statsmodels treats them as infinite."""
        return super().get_fe_params(np.maximum(cov_re, 1e-9), np.maximum(vcomp, 1e-9))

    def hessian(self, params: Any) -> tuple[Floats, bool]:
        """Skip the Hessian, which can be singular there. It serves only errors that go unused."""
        return -np.eye(self.k_fe + self.k_re2 + self.k_vc), False


def cross_check(
    layout: Layout, cell_sample: Ints, scores: Floats, outcome: Outcome, level: float
) -> dict[str, Any]:
    """Return one row of the table. A failed fit has a note, and no numbers."""
    row = {
        "metric": outcome.metric,
        "fate": outcome.fate,
        "condition_a": layout.names[0],
        "condition_b": layout.names[1],
        **dict.fromkeys(_NUMBERS.split(), np.nan),
    }
    used = np.isin(cell_sample, layout.samples) & ~np.isnan(scores)
    samples = np.searchsorted(layout.samples, cell_sample[used])
    try:
        layout.check()
        numbers = _fit(layout, samples, scores[used], level)
    except (InputError, _FitError, np.linalg.LinAlgError) as reason:
        return row | {"converged": False, "note": str(reason)}
    return row | numbers | {"converged": True, "note": ""}


def _fit(layout: Layout, samples: Ints, scores: Floats, level: float) -> dict[str, float]:
    """Fit a random intercept for each replicate and, in a paired design, for each sample."""
    if np.ptp(scores) == 0:
        raise _FitError("All cells have the same score.")
    basis, strengths, _ = np.linalg.svd(layout.nuisance, full_matrices=False)
    fixed = np.column_stack(
        [layout.conditions, np.ones(len(basis)), basis[:, strengths > RANK_TOLERANCE]]
    )
    scale = scores.std()
    with warnings.catch_warnings():
        # statsmodels also warns of sound fits, such as a small variance. Its flags decide below.
        warnings.simplefilter("ignore")
        model, unit = _model(layout, fixed, samples, (scores - scores.mean()) / scale)
        # The searches that use gradients often stall when samples differ much in size.
        fit = model.fit(reml=True, method="nm", maxiter=1000, ftol=1e-9)
    # The usual standard error, as in lme4. That of statsmodels comes from the Hessian of all
    # parameters, and can be wrong several times over when a variance is near 0.
    between = fit.cov_re[0, 0] * (layout.units[:, None] == layout.units)
    own = fit.vcomp.sum() * unit**2 + fit.scale / np.bincount(samples)
    information = fixed.T @ np.linalg.solve(between * unit**2 + np.diag(own), fixed)
    effect, error = fit.fe_params[0] * scale, np.sqrt(np.linalg.inv(information)[0, 0]) * scale
    degrees = _degrees_of_freedom(layout, fixed)
    if not (fit.converged and np.isfinite([effect, error, fit.llf]).all() and error > 0):
        raise _FitError("The fit did not converge.")
    if degrees < 1:
        raise _FitError("No degrees of freedom are left among the replicates.")
    margin = error * special.stdtrit(degrees, (1 + level) / 2)
    return {
        "effect_b_minus_a": effect,
        "ci_lower": effect - margin,
        "ci_upper": effect + margin,
        "standard_error": error,
        "statistic": effect / error,
        "df": degrees,
        "pvalue": 2 * special.stdtr(degrees, -abs(effect / error)),
        "sd_replicate": np.sqrt(fit.cov_re[0, 0] + fit.vcomp.sum()) * unit * scale,
        "sd_cell": np.sqrt(fit.scale) * scale,
    }


def _model(layout: Layout, fixed: Floats, samples: Ints, scores: Floats) -> tuple[Any, float]:
    """Return a model with the cells' likelihood, and the unit of its random effects.

    A rotation turns a sample's n cells into their mean times the root of n, and n - 1 values of
    pure noise. One last row stands for all of that noise. With a row for each cell, statsmodels is
    slow, and stops far from the optimum, because it divides the likelihood by the number of rows.
    """
    sizes = np.bincount(samples)
    means = np.bincount(samples, scores) / sizes
    noise = np.linalg.norm(scores - means[samples])
    if noise < RANK_TOLERANCE * np.sqrt(len(scores)):
        raise _FitError("The cells of each replicate all have the same score.")
    # The search starts from random effects of one such unit, so it should be about their size.
    left = means - fixed @ np.linalg.lstsq(fixed, means)[0]
    unit = float(np.sqrt(left.var() * (len(scores) - len(sizes)) / noise**2 + 1 / sizes.mean()))
    roots, groups, within = np.append(np.sqrt(sizes), 0), np.append(layout.units, 0), None
    if layout.kind != "independent":
        each = np.diag(unit * roots)
        parts = [each[groups == group][:, own] for group, own in enumerate(layout.members)]
        names = [[str(sample) for sample in own] for own in layout.members]
        within = VCSpec(["sample"], [names], [parts])
    model = _MixedModel(
        np.append(roots[:-1] * means, noise),
        roots[:, None] * np.vstack([fixed, fixed[0]]),
        groups,
        exog_re=unit * roots[:, None],
        exog_vc=within,
    )
    model.n_totobs = len(scores)
    return model, unit


def _degrees_of_freedom(layout: Layout, fixed: Floats) -> int:
    """Count replicates, not cells: a normal reference rejects far too often with few of them."""
    if layout.kind != "independent":
        fixed = np.hstack([fixed, indicators(layout.units)])
    return len(fixed) - int(np.linalg.matrix_rank(fixed))
