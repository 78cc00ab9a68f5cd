"""Hands experiments to scCS, which runs in the interpreter that SCCS_PEERS_PYTHON names."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from anndata import AnnData

from validation.calibration.common import ALPHA, rate


def compare(
    experiments: Iterable[tuple[AnnData, Any]],
    options: dict[str, Any],
    method: str = "compare_posthoc",
    arguments: dict[str, Any] | None = None,
) -> pd.DataFrame:
    """Return scCS's p-value for the first fate's affinity in each (cells, transitions)."""
    keys = [options["obs_key"], options["ordering"], "condition", "replicate"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for index, (adata, transitions) in enumerate(experiments):
            adata.obs[keys].to_csv(folder / f"{index}.cells")
            sp.save_npz(folder / f"{index}.npz", transitions, compressed=False)
        job = {"options": options, "method": method, "arguments": arguments or {}}
        (folder / "job.json").write_text(json.dumps(job))
        script = Path(__file__).with_name("peer_worker.py")
        command = [os.environ["SCCS_PEERS_PYTHON"], "-I", "-W", "ignore", script, folder]
        subprocess.run(command, check=True)
        return pd.read_csv(folder / "results.csv")


def summary(found: pd.DataFrame) -> dict[str, Any]:
    """Return the rate of rejection among the experiments that gave a p-value."""
    tested = found["pvalue"].dropna()
    rates = rate(tested <= ALPHA, "false_positives") if len(tested) else {"false_positives": np.nan}
    return {"experiments": len(found), **rates, "untested": len(found) - len(tested)}
