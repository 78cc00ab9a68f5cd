"""Every feature from Python, the command line and R, on experiments that nothing was tuned to.

A time covers all that one call does, from the data in memory or, for the command line, in a file.
So every analysis includes its own fit.
"""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import sccs
from validation.benchmark.timing import DESIGN, median_seconds

SIZES = (4_000, 300_000)
EXPERIMENT = {
    "n_fates": 5, "n_neighbors": 45, "velocity_noise": 1.2, "ordering_noise": 0.04,
    "conditions": ["none", "low", "high"], "n_replicates": 6, "paired": True, "n_genes": 1000,
    "random_state": 2027,
}  # fmt: skip
_CELLS = ("Progenitor", list("ABCDE"), "cell_type", "pseudotime")
_DOSES = {"none": 0, "low": 1, "high": 2}
_SCORE = "--root Progenitor --fate A,B,C,D,E --obs-key cell_type --ordering pseudotime"
_DESIGN = f"{_SCORE} --condition condition --replicate replicate --design paired"
_VELOCITY = "--velocities velocity_pca --positions X_pca --neighbors connectivities"
_COMMANDS = {
    "graph from pseudotime": f"score {_SCORE} --pseudotime-graph connectivities",
    "graph from velocities": f"score {_SCORE} {_VELOCITY}",
    "score": f"score {_SCORE}",
    "score, instantaneous": f"score {_SCORE} --mode instantaneous",
    "preflight": f"check {_DESIGN}",
    "all pairs": f"compare {_DESIGN}",
    "omnibus": f"compare {_DESIGN} --omnibus",
    "trend": f"compare {_DESIGN} --trend none=0,low=1,high=2",
    "steering": f"compare {_DESIGN} --metric fate_steering",
    "condition scope": f"compare {_DESIGN} --scope condition --pair none high",
    "genes": f"genes {_DESIGN}",
    "report": f"report {_DESIGN} --no-refits",
}


def python_calls(adata: Any, folder: Path) -> dict[str, Callable[[], Any]]:
    """Return each feature as a call. Scorers find scVelo's graph, as they do by default."""
    single = partial(sccs.SingleScorer, adata, *_CELLS)
    multi = partial(sccs.MultiScorer, adata, *_CELLS, **DESIGN, design="paired")
    neighbours, space = adata.obsp["connectivities"], adata.obsm
    return {
        "graph from scVelo": lambda: sccs.graph.from_scvelo(adata),
        "graph from pseudotime": lambda: sccs.graph.from_pseudotime(
            neighbours, adata.obs["pseudotime"]
        ),
        "graph from velocities": lambda: sccs.graph.from_velocity(
            space["X_pca"], space["velocity_pca"], neighbours
        ),
        "score": lambda: single().score().write_to_adata(adata),
        "score, instantaneous": lambda: single(scoring_mode="instantaneous").score(),
        "preflight": lambda: multi().preflight(),
        "all pairs": lambda: multi().compare_posthoc(),
        "omnibus": lambda: multi().compare_omnibus(),
        "trend": lambda: multi().compare_contrast(sccs.stats.trend(_DOSES)),
        "steering": lambda: multi().compare_posthoc("fate_steering"),
        "condition scope": lambda: multi(transition_scope="condition").compare_posthoc(
            pairs=["none", "high"], progress=False
        ),
        "leave one out": lambda: multi().leave_one_out(),
        "mixed model": lambda: multi().mixed_model(reference="none"),
        "sensitivity": lambda: multi().sensitivity(progress=False),
        "genes": lambda: multi().associate_genes(),
        "report": lambda: multi().report(folder / "python", refits=False, progress=False),
    }


def _from_r(n_cells: int) -> dict[str, float]:
    if "SCCS_RSCRIPT" not in os.environ:
        return {}
    script, arguments = Path(__file__).with_suffix(".R"), json.dumps(EXPERIMENT)
    command = [os.environ["SCCS_RSCRIPT"], script, str(n_cells), arguments]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def features() -> Iterator[dict[str, Any]]:
    """Time every feature through each interface that has it. SCCS_RSCRIPT adds R."""
    warnings.simplefilter("ignore", sccs.Caution)
    for n_cells in SIZES:
        in_r, adata = _from_r(n_cells), sccs.datasets.simulate(n_cells, **EXPERIMENT)
        with tempfile.TemporaryDirectory() as folder:
            adata.write_h5ad(path := Path(folder, "cells.h5ad"))
            for name, call in python_calls(adata, Path(folder)).items():
                row = {"feature": name, "cells": n_cells, "python": median_seconds(call, 8)[0]}
                if name in _COMMANDS:
                    verb, *options = _COMMANDS[name].split()
                    out = Path(folder, "shell" if verb == "report" else "table.csv")
                    command = [sys.executable, "-m", "sccs", verb, path, *options, "-o", out]
                    run = partial(subprocess.run, command, capture_output=True, check=True)
                    row["command_line"] = median_seconds(run, 8)[0]
                yield row | {"r": in_r.get(name)}
