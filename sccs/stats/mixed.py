"""A linear mixed model of the cells' scores, as a cross-check of the permutation test."""

import warnings
from typing import Any

import numpy as np
from scipy import special

from sccs._typing import Floats, Ints
from sccs.errors import InputError
from sccs.stats.layout import RANK_TOLERANCE, Layout, indicators
from sccs.stats.outcomes import Outcome

_NUMBERS = (
    "effect_b_minus_a ci_lower ci_upper standard_error statistic df pvalue sd_replicate sd_cell"
)


class _FitError(Exception):
    """The model gave nothing that can be trusted."""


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
    order = np.lexsort((scores[used], samples))
    try:
        layout.check()
        numbers = _fit(layout, samples[order], scores[used][order], level)
    except (InputError, _FitError, np.linalg.LinAlgError) as reason:
        return row | {"converged": False, "note": str(reason)}
    return row | numbers | {"converged": True, "note": ""}


def _fit(layout: Layout, samples: Ints, scores: Floats, level: float) -> dict[str, float]:
    """Fit a random intercept for each replicate and, in a paired design, for each sample."""
    from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

    if np.ptp(scores) == 0:
        raise _FitError("All cells have the same score.")
    basis, strengths, _ = np.linalg.svd(layout.nuisance, full_matrices=False)
    fixed = np.column_stack(
        [layout.conditions, np.ones(len(basis)), basis[:, strengths > RANK_TOLERANCE]]
    )
    units, scale, within = layout.units[samples], scores.std(), None
    if layout.kind != "independent":
        parts = [
            indicators(np.searchsorted(members, samples[units == unit]))
            for unit, members in enumerate(layout.members)
        ]
        names = [[str(sample) for sample in members] for members in layout.members]
        within = VCSpec(["sample"], [names], [parts])
    with warnings.catch_warnings():
        # statsmodels also warns of sound fits, such as a small variance. Its flags decide below.
        warnings.simplefilter("ignore")
        model = MixedLM(
            (scores - scores.mean()) / scale,
            fixed[samples],
            units,
            exog_re=np.ones((len(units), 1)),
            exog_vc=within,
        )
        fit = model.fit(reml=True, method=["bfgs", "powell"])
        effect, error = fit.fe_params[0] * scale, fit.bse_fe[0] * scale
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
        "sd_replicate": np.sqrt(fit.cov_re[0, 0] + fit.vcomp.sum()) * scale,
        "sd_cell": np.sqrt(fit.scale) * scale,
    }


def _degrees_of_freedom(layout: Layout, fixed: Floats) -> int:
    """Count replicates, not cells: a normal reference rejects far too often with few of them."""
    if layout.kind != "independent":
        fixed = np.hstack([fixed, indicators(layout.units)])
    return len(fixed) - int(np.linalg.matrix_rank(fixed))
