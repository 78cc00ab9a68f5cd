"""The benchmark's graphs, saved so that both interpreters read the same bytes."""

import json
import os
from pathlib import Path
from typing import Any

import anndata
import numpy as np

DIFFUSIVE = {"velocity_noise": 3.0}
SIMULATED: dict[str, dict[str, Any]] = {
    "2k directed": {"n_cells": 2_000},
    "2k diffusive": {"n_cells": 2_000, **DIFFUSIVE},
    "20k directed": {"n_cells": 20_000},
    "20k diffusive": {"n_cells": 20_000, **DIFFUSIVE},
    "20k 200 edges": {"n_cells": 20_000, "n_neighbors": 200, "velocity_noise": 1.0},
    "200k directed": {"n_cells": 200_000},
    "200k diffusive": {"n_cells": 200_000, **DIFFUSIVE},
    "200k 200 edges": {"n_cells": 200_000, "n_neighbors": 200, "velocity_noise": 1.0},
    "200k 2 fates": {"n_cells": 200_000, "n_fates": 2},
    "200k 10 fates": {"n_cells": 200_000, "n_fates": 10},
    "200k noisy ordering": {"n_cells": 200_000, "ordering_noise": 0.15},
    "1M directed": {"n_cells": 1_000_000},
    "1M diffusive": {"n_cells": 1_000_000, **DIFFUSIVE},
}
REAL = ("pancreas", "thymus")
NAMES = (*REAL, *SIMULATED)


def build(name: str) -> anndata.AnnData:
    """Return cells with `label`, `time`, `condition`, `replicate` and the float32 matrix `P`."""
    import sccs

    if name in SIMULATED:
        data = sccs.datasets.simulate(**{"n_fates": 4, "n_replicates": 6} | SIMULATED[name])
        matrix, root, fates = (
            sccs.graph.from_scvelo(data),
            ["Progenitor"],
            data.uns["simulation"]["fates"],
        )
        obs = data.obs.rename(columns={"cell_type": "label", "pseudotime": "time"})
    elif name == "pancreas":
        data = anndata.read_h5ad(Path(os.environ["SCCS_DATA"], "pancreas.h5ad"))
        matrix, root = sccs.graph.from_scvelo(data), ["Ngn3 high EP", "Pre-endocrine"]
        fates = ["Alpha", "Beta", "Delta", "Epsilon"]
        obs = data.obs.rename(columns={"clusters": "label", "velocity_pseudotime": "time"})
        # It has no replicates, so its cells are dealt to twelve for the timings that need some.
        dealt = np.arange(len(obs)) % 12
        obs = obs.assign(replicate=dealt.astype(str), condition=np.where(dealt < 6, "a", "b"))
    else:
        data = anndata.read_h5ad(Path(os.environ["SCCS_DATA"], "thymus.h5ad"))
        matrix = sccs.graph.from_pseudotime(data.obsp["connectivities"], data.obs["dpt_pseudotime"])
        root, fates = ["DP(Q)_T", "ABT(ENTRY)"], ["CD4+T", "CD8+T"]
        names = {
            "celltype": "label",
            "dpt_pseudotime": "time",
            "sex": "condition",
            "donor": "replicate",
        }
        obs = data.obs.rename(columns=names)
    anndata.settings.allow_write_nullable_strings = True
    return anndata.AnnData(
        obs=obs[["label", "time", "condition", "replicate"]].set_axis(obs.index.astype(object)),
        obsp={"P": matrix.astype(np.float32)},
        uns={"roles": json.dumps({"root": root, "branches": list(fates)})},
    )


def prepare(name: str, folder: Path) -> Path:
    """Return the file of a graph, building it if it is not there yet."""
    path = folder / f"{name.replace(' ', '_')}.h5ad"
    if not path.exists():
        build(name).write_h5ad(path.with_suffix(".part"))
        path.with_suffix(".part").rename(path)
    return path


def load(path: Path) -> tuple[anndata.AnnData, dict[str, Any]]:
    """Return the cells, and the arguments that name the root and the fates."""
    data = anndata.read_h5ad(path)
    return data, json.loads(data.uns["roles"]) | {"obs_key": "label"}
