"""What the parts share."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import anndata
import numpy as np

ALPHA = 0.05
SIMULATED = {
    "root": "Progenitor",
    "branches": ["A", "B", "C"],
    "obs_key": "cell_type",
    "ordering": "pseudotime",
}
DESIGN = {"condition_obs_key": "condition", "replicate_obs_key": "replicate"}


def rate(events: Iterable[Any], name: str) -> dict[str, float]:
    """Return the share of events that happened, with its Monte Carlo standard error."""
    happened = np.array(list(events), dtype=bool)
    share = happened.mean()
    return {name: share, f"{name}_se": np.sqrt(share * (1 - share) / len(happened))}


def real_data(name: str) -> anndata.AnnData:
    """Read a data set from the folder that SCCS_DATA names."""
    return anndata.read_h5ad(Path(os.environ["SCCS_DATA"]) / f"{name}.h5ad")
