"""The whole inference in one call, for scores from any tool."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sccs._arguments import several
from sccs._labels import column
from sccs._typing import Floats
from sccs.errors import InputError, emit, from_records
from sccs.stats.design import build_design
from sccs.stats.outcomes import Outcome
from sccs.stats.settings import Settings
from sccs.stats.study import Study


def compare(
    frame: pd.DataFrame,
    values: str | Sequence[str],
    condition: str,
    replicate: str,
    design: str | None = None,
    *,
    condition_order: Sequence[Any] | None = None,
    block: str | None = None,
    covariates: str | Sequence[str] | None = None,
    pairs: Any = None,
    reference: Any = None,
    omnibus: bool = False,
    weights: Any = None,
    min_cells: int = 5,
    n_permutations: int = 9999,
    n_bootstrap: int = 2000,
    confidence_level: float = 0.95,
    random_state: int = 0,
    adjust: str = "max-t",
    interval: str = "rescaled",
) -> pd.DataFrame:
    """Compare conditions on per-cell scores, with the biological replicate as the unit.

    Each replicate's cells are averaged, and replicates weigh equally. P-values come from permuting
    the replicates' labels, and intervals from a hierarchical bootstrap. The scores must have been
    computed without the condition labels.

    Parameters
    ----------
    frame
        One row for each cell to test.
    values
        The columns of scores. NaN is undefined.
    condition, replicate, design, condition_order, block, covariates
        The design: see :func:`build_design`.
    pairs, reference
        Compare only these pairs (a, b), or each condition with this one. By default all pairs.
    omnibus
        Test instead whether any of the conditions differ.
    weights
        Test instead a contrast ``{condition: weight}``, or several as ``{name: weights}``. See
        :func:`trend` and :func:`interaction`.
    min_cells
        A replicate with fewer defined cells is left out, with a caution.
    n_permutations, n_bootstrap, confidence_level, random_state, adjust, interval
        See :class:`Settings`.

    Returns
    -------
    pandas.DataFrame
        One row for each score and comparison. Effects are in the units of the scores. ``attrs``
        holds the cautions, the settings and the replicates that were left out.

    Examples
    --------
    >>> mouse = np.arange(200) // 20
    >>> cells = pd.DataFrame({"mouse": mouse, "genotype": np.where(mouse < 5, "WT", "KO")})
    >>> cells["score"] = 0.1 * mouse
    >>> table = compare(cells, "score", "genotype", "mouse", condition_order=["WT", "KO"])
    >>> table[["effect_b_minus_a", "pvalue", "permutation_method"]].round(4)
       effect_b_minus_a  pvalue permutation_method
    0               0.5  0.0079              exact
    """
    settings = Settings(
        n_permutations, n_bootstrap, confidence_level, random_state, adjust, interval
    )
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            "`frame` must be a DataFrame with a row for each cell, such as adata.obs; "
            f"found {type(frame).__name__}."
        )
    if bool(omnibus) + (weights is not None) + (pairs is not None or reference is not None) > 1:
        raise InputError("Give only one of `omnibus`, `weights`, and `pairs` or `reference`.")
    names = several(values)
    scores, tested = _scores(frame, names), np.ones(len(frame), dtype=bool)
    samples = build_design(
        frame,
        tested,
        condition=condition,
        replicate=replicate,
        condition_order=condition_order,
        design=design,
        block=block,
        covariates=covariates,
    )
    outcomes = [Outcome(str(name), None, index) for index, name in enumerate(names)]
    study = Study(samples, tested, scores, outcomes, min_cells)
    if omnibus:
        table = study.omnibus(settings)
    elif weights is not None:
        table = study.contrast(weights, settings)
    else:
        table = study.pairwise(pairs, reference, settings)
    del table["transition_scope"]
    emit(from_records(table.attrs["cautions"]))
    return table


def _scores(frame: pd.DataFrame, names: list[Any]) -> Floats:
    scores = np.empty((len(frame), len(names)), order="F")
    for index, name in enumerate(names):
        found = column(frame, name, "values")
        if not pd.api.types.is_numeric_dtype(found):
            raise InputError(
                f"`values` column {name!r} must hold numbers; found {found.dtype}. "
                "Convert it with pandas.to_numeric."
            )
        scores[:, index] = found.to_numpy(dtype=np.float64, na_value=np.nan)
    return scores
