"""What R can ask for. Each task builds a scorer, uses it once and keeps nothing."""

from collections.abc import Callable
from dataclasses import asdict
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

import sccs
from sccs._arguments import choice, whole
from sccs._labels import column
from sccs.analysis.robustness import summarize_grid
from sccs.analysis.storage import LABEL_KEYS, versions
from sccs.bridge import graphs
from sccs.bridge.incoming import Matrix
from sccs.errors import InputError, records
from sccs.io._common import assemble
from sccs.metrics import METRICS, MODES, available, resolve
from sccs.stats import Outcome

Options = dict[str, Any]


def _cell_table(cells: pd.DataFrame) -> Any:
    """Stand in for an AnnData, whose import alone takes longer than scoring most data."""
    return SimpleNamespace(obs=cells, obs_names=cells.index, n_obs=len(cells), obsp={}, uns={})


def _scorer(adata: Any, settings: Options) -> Any:
    matrix = settings["transition_matrix"].graph(adata.obs_names, "transition_matrix")
    kind = sccs.MultiScorer if "condition_obs_key" in settings else sccs.SingleScorer
    return kind(adata, **settings | {"transition_matrix": matrix})


def score(cells: pd.DataFrame, settings: Options) -> dict[str, Any]:
    """Return the scored cells' rows (from 1) and scores, under the keys that an AnnData gets."""
    result = _scorer(_cell_table(cells), settings).score()
    labels = (result.status.array, result.dominant_fate.array)
    columns = dict(zip(LABEL_KEYS[result.scoring_mode], labels, strict=True))
    for metric in result.stored_metrics:
        values = result.values(metric.name)
        if metric.per_fate:
            columns.update(zip(_fate_keys(metric.key, result.fates), values.T, strict=True))
        else:
            columns[metric.key] = values
    affinity = resolve("directional_affinity", result.scoring_mode)
    record = {
        "fates": result.fates,
        "error_bound": result.error_bound,
        "cautions": records(result.cautions),
        "versions": versions(),
    }
    if result.fit.anchors is not None:
        record["anchor_diagnostics"] = result.anchor_diagnostics
    problem = result.problem
    return {
        "rows": np.flatnonzero(result.selected) + 1,
        "scores": pd.DataFrame(columns),
        "affinity": asdict(affinity) | {"columns": _fate_keys(affinity.key, result.fates)},
        # R stores these as columns, which follow the cells through subsetting and renaming.
        "ordering": problem.given_ordering,
        "competing": pd.DataFrame(dict(problem.model.competing)),
        "record": record,
    }


def _fate_keys(key: str | None, fates: tuple[str, ...]) -> list[str]:
    return [f"{key}_{fate}" for fate in fates]


def table(cells: pd.DataFrame, settings: Options, method: str, options: Options) -> pd.DataFrame:
    """Return the table of one of a scorer's methods."""
    return getattr(_scorer(_cell_table(cells), settings), method)(**options)


def summary(cells: pd.DataFrame, settings: Options, options: Options) -> pd.DataFrame:
    """Summarise a population. ``by`` names a column."""
    if "by" in options:
        options = options | {"by": column(cells, options["by"], "by")}
    return _scorer(_cell_table(cells), settings).score().summary(**options)


def sensitivity_summary(table: pd.DataFrame) -> pd.DataFrame:
    """Say for each finding of a sensitivity table whether it holds."""
    return summarize_grid(table)


def superplot(cells: pd.DataFrame, settings: Options, options: Options) -> dict[str, Any]:
    """Return the replicates' values, and the cells' values in the same long form."""
    scorer = _scorer(_cell_table(cells), settings)
    replicates, wide = scorer.replicate_table(**options), scorer.cell_table(**options)
    parts = []
    for metric, fate in replicates[["metric", "fate"]].drop_duplicates().to_numpy():
        label = Outcome(metric, None if pd.isna(fate) else fate, 0).label
        if label in wide:
            parts.append(wide[["condition"]].assign(metric=metric, fate=fate, value=wide[label]))
    return {"replicates": replicates, "cells": pd.concat(parts) if parts else None}


def genes(
    cells: pd.DataFrame, settings: Options, options: Options, expression: Matrix
) -> pd.DataFrame:
    """Associate genes with a score. ``expression`` is genes by cells."""
    values = expression.transposed().values
    if expression.columns is None and values.shape[0] != len(cells):
        raise InputError(
            f"`expression` must have one column for each of the {len(cells):,} cells; found "
            f"{values.shape[0]:,}."
        )
    names = cells.index if expression.columns is None else expression.columns
    source = SimpleNamespace(X=values, obs_names=names, var_names=expression.rows)
    return _scorer(_cell_table(cells), settings).associate_genes(expression=source, **options)


def report(
    cells: pd.DataFrame, settings: Options, options: Options, embeddings: dict[str, Matrix]
) -> dict[str, Any]:
    """Write a report, and return its findings and tables."""
    obsm = {name: points.table(cells.index, "basis") for name, points in embeddings.items()}
    adata = assemble(obs=cells.rename(index=str), obsm=obsm)
    written = _scorer(adata, settings).report(**options)
    return {
        "html": written.html,
        "summary": written.summary,
        "tables": written.tables,
        "omitted": written.omitted,
        "cautions": records(written.cautions),
    }


def metrics(scoring_mode: str | None = None) -> pd.DataFrame:
    """Return the declarations of one mode's metrics, or of all."""
    mode = None if scoring_mode is None else choice(scoring_mode, "scoring_mode", MODES)
    rows = [
        {name: getattr(metric, name) for name in ("name", "short", "label", "key", "per_fate")}
        | {"per_cell": metric.per_cell, "default": metric.default, "meaning": metric.meaning}
        for metric in (METRICS if mode is None else available(mode))
    ]
    return pd.DataFrame(rows)


def simulate(n_genes: Any, **options: Any) -> dict[str, Any]:
    """Return the parts of a simulated experiment. Seurat needs two genes or more."""
    adata = sccs.datasets.simulate(n_genes=whole(n_genes, "n_genes", 2, 100_000), **options)
    return {
        "cells": pd.DataFrame({"name": adata.obs_names}),
        "obs": adata.obs,
        "genes": adata.var.reset_index(names="gene"),
        "counts": adata.X.T,
        "obsm": dict(adata.obsm),
        "neighbors": adata.obsp["connectivities"],
        "transitions": sccs.graph.from_scvelo(adata),
        "truth": adata.uns["simulation"],
    }


def trend(doses: Any) -> dict[Any, float]:
    """Return the weights of a linear trend."""
    return sccs.stats.trend(doses)


TASKS: dict[str, Callable[..., Any]] = {
    task.__name__: task
    for task in (
        score, table, summary, sensitivity_summary, superplot, genes, report, metrics, simulate,
        trend,
        graphs.from_pseudotime, graphs.from_velocity, graphs.from_cosines, graphs.from_weights,
        graphs.from_h5ad,
    )
}  # fmt: skip
