"""A result in brief: the means of a population, and what a terminal or a notebook shows."""

import html
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sccs._labels import Labels, per_cell
from sccs.stats.outcomes import column_means

if TYPE_CHECKING:
    from sccs.analysis.result import ScoreResult


def summarize_population(result: "ScoreResult", population: Any, by: Any) -> pd.DataFrame:
    """Return the table of :meth:`ScoreResult.summary`."""
    problem, k = result.problem, len(result.fates)
    subsets = Labels(np.zeros(len(problem.cells), np.int32), ("all",))
    if by is not None:
        subsets = Labels.read(per_cell(by, problem.cells, "by"), "by")
    codes = np.where(problem.population(population), subsets.codes, -1)[result.selected]
    rows, size = np.flatnonzero(codes >= 0), len(subsets.names)
    codes = codes[rows].astype(np.intp)
    affinity, defined = column_means(result.values("directional_affinity")[rows], codes, size)
    contribution = column_means(result.values("commitment_contribution")[rows], codes, size)[0]
    totals = contribution.sum(axis=1, keepdims=True)
    places = codes * k + result.dominant_fate.cat.codes.to_numpy()[rows]
    committed = (result.status == "committed").to_numpy()[rows]
    n_cells = np.bincount(codes, minlength=size).repeat(k)
    table = pd.DataFrame(
        {
            "subset": np.repeat(subsets.names, k),
            "fate": list(result.fates) * size,
            "n_cells": n_cells,
            "n_undefined": n_cells - defined.ravel(),
            "mean_affinity": affinity.ravel(),
            "mean_contribution": contribution.ravel(),
            "composition": (contribution / np.where(totals > 0, totals, np.nan)).ravel(),
            "n_committed": np.bincount(places[committed], minlength=size * k),
        }
    )
    return table.drop(columns="subset") if by is None else table[n_cells > 0].reset_index(drop=True)


def as_text(result: "ScoreResult") -> str:
    """Describe a result for a terminal."""
    lines, table, cautions = _parts(result)
    return "\n".join([*lines, table.to_string(index=False), *cautions])


def as_html(result: "ScoreResult") -> str:
    """Describe a result for a notebook."""
    lines, table, cautions = _parts(result)
    above, below = ("<br>".join(map(html.escape, part)) for part in (lines, cautions))
    return f"<div><p>{above}</p>{table.to_html(index=False, border=0)}<p>{below}</p></div>"


def _parts(result: "ScoreResult") -> tuple[list[str], pd.DataFrame, list[str]]:
    root = result.is_root.to_numpy()
    means = (
        f"{metric.short} {pd.Series(result.values(metric.name)[root]).mean():.3g}"
        for metric in result.stored_metrics
        if metric.default and not metric.per_fate
    )
    lines = [
        f"sccs scores ({result.scoring_mode}): {len(result.cells):,} cells, "
        f"{root.sum():,} in the root",
        f"Root means: {', '.join(means)}",
    ]
    table = result.summary().drop(columns=["n_cells", "n_undefined"]).round(3)
    if result.fit.anchors is not None:
        table["n_anchors"] = result.anchor_diagnostics["n_anchors"]
        horizon = result.problem.parameters.effective_horizon
        lines.insert(1, f"Horizon {horizon:,}; error bound {result.error_bound:.1e}")
    return lines, table, [f"Caution: {caution}" for caution in result.cautions]
