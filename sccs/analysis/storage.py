"""Scores as AnnData keys."""

import json
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sccs import metrics
from sccs._typing import Ints
from sccs._version import __version__
from sccs.errors import InputError, listing

if TYPE_CHECKING:
    from sccs.analysis.result import ScoreResult

FORMAT_VERSION = 1
#: The keys of status and dominant fate in each mode.
LABEL_KEYS = {
    metrics.FUTURE_FATE: ("sccs_future_fate_status", "sccs_future_dominant_fate"),
    metrics.INSTANTANEOUS: ("sccs_status", "sccs_dominant_fate"),
}
_OWN_KEYS = {m.key for m in metrics.METRICS} | {key for keys in LABEL_KEYS.values() for key in keys}


def versions() -> dict[str, str]:
    """Return the versions of sccs and of the libraries that its numbers rest on."""
    libraries = ("numpy", "scipy", "numba", "pandas", "anndata")
    return {"sccs": __version__} | {name: version(name) for name in libraries}


def write_result(result: "ScoreResult", adata: Any) -> None:
    """Replace whatever an earlier result wrote. Everything is prepared before the first change."""
    if not hasattr(adata, "is_view"):
        raise InputError(f"`adata` must be an AnnData; found {type(adata).__name__}.")
    if adata.is_view and adata.isbacked:
        raise InputError(
            "`adata` is a subset of a backed file, which cannot be changed. Write to the whole "
            "AnnData, or load the subset with to_memory()."
        )
    rows = _rows(result, adata.obs_names)

    def spread(values: Any) -> Any:
        return pd.api.extensions.take(values, rows, allow_fill=True)

    obs: dict[Any, Any] = {}
    obsm = {}
    for metric in result.stored_metrics:
        values = spread(result.values(metric.name))
        if metric.per_fate:
            obsm[metric.key] = pd.DataFrame(values, adata.obs_names, _storable(result.fates))
        else:
            obs[metric.key] = values
    labels = (spread(result.status.array), spread(result.dominant_fate.array))
    obs.update(zip(LABEL_KEYS[result.scoring_mode], labels, strict=True))
    parameters = result.parameters
    # Fate names cannot be HDF5 keys, so the mapping is stored as text.
    parameters["branches"] = json.dumps(parameters["branches"], ensure_ascii=False)
    record = {
        "format_version": FORMAT_VERSION,
        "fate_names": list(result.fates),
        "parameters": parameters,
        "error_bound": result.error_bound,
        "cautions": [str(caution) for caution in result.cautions],
        "versions": versions(),
    }
    if result.fit.anchors is not None:
        record["anchor_diagnostics"] = result.anchor_diagnostics.rename(index=str)

    adata.obs = adata.obs.drop(columns=adata.obs.columns.intersection(_OWN_KEYS)).assign(**obs)
    for key in _OWN_KEYS.intersection(adata.obsm):
        del adata.obsm[key]
    adata.obsm.update(obsm)
    adata.uns["sccs"] = record
    for key in _OWN_KEYS:  # colours that scanpy chose for the earlier categories
        adata.uns.pop(f"{key}_colors", None)


def _rows(result: "ScoreResult", names: pd.Index) -> Ints:
    """Return the result's row for each named cell, or -1."""
    cells = result.problem.cells
    rows = np.where(result.selected, np.cumsum(result.selected) - 1, -1)
    if names.equals(cells):
        return rows
    if not (cells.is_unique and names.is_unique):
        raise InputError(
            "`adata` has other cells than those scored, and their names are not unique, so they "
            "cannot be matched. Write to the AnnData that was scored."
        )
    positions = cells.get_indexer(names)
    if (positions < 0).all():
        raise InputError(f"`adata` has none of the cells that were scored ({listing(cells, 3)}).")
    return np.where(positions >= 0, rows[positions], -1)


def _storable(fates: tuple[str, ...]) -> list[str]:
    """Return column names that HDF5 accepts. Only a slash, or a reserved name, is changed."""
    taken, names = {*fates, "_index", ".", ""}, []
    for fate in fates:
        name = fate.replace("/", "_")
        if name != fate or name in ("_index", ".", ""):
            while name in taken:
                name += "_"
            taken.add(name)
        names.append(name)
    return names
