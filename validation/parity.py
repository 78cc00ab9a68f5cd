"""Our transition matrices against real scVelo and CellRank, on the pancreas.

    SCCS_DATA=... SCCS_PEERS_PYTHON=... python validation/parity.py

The peers' interpreter needs scvelo and cellrank. It runs this same file to write their matrices.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import anndata
import numpy as np

DATA = Path(os.environ["SCCS_DATA"])
ROLES = {
    "root": ["Ngn3 high EP", "Pre-endocrine"],
    "branches": ["Alpha", "Beta", "Delta", "Epsilon"],
}
TOLERANCE = 1e-5  # the peers work in float32


def write_peers(path: str) -> None:
    """Estimate velocities with scVelo, and save its graphs and CellRank's."""
    import cellrank as cr
    import scvelo as scv

    stored, data = (anndata.read_h5ad(DATA / f"pancreas{part}.h5ad") for part in ("", "_counts"))
    data.obsp["stored"] = scv.utils.get_transition_matrix(stored)
    data.X, data.obs = data.layers["spliced"].astype("f4"), stored.obs
    data.obsm["X_pca"], data.uns["neighbors"] = stored.obsm["X_pca"], stored.uns["neighbors"]
    data.obsp.update(stored.obsp)
    scv.pp.normalize_per_cell(data)
    scv.pp.moments(data, n_neighbors=None)
    scv.tl.velocity(data, mode="deterministic")
    data = data[:, data.var["velocity_genes"]].copy()
    scv.tl.velocity_graph(
        data, sqrt_transform=False, n_recurse_neighbors=1, show_progress_bar=False
    )
    data.obsp["fresh"] = scv.utils.get_transition_matrix(data)
    directed = cr.kernels.PseudotimeKernel(data, "velocity_pseudotime")
    directed.compute_transition_matrix(show_progress_bar=False).write_to_adata()
    anndata.settings.allow_write_nullable_strings = True
    data.write_h5ad(path)


def differences(data: anndata.AnnData) -> dict[str, float]:
    """Return the largest difference from a peer, for each source of a graph."""
    import sccs

    stored = anndata.read_h5ad(DATA / "pancreas.h5ad")
    edges = abs(data.uns["velocity_graph"]) + abs(data.uns["velocity_graph_neg"])
    velocity = sccs.graph.from_velocity(
        data.layers["Ms"], data.layers["velocity"], edges, center=True
    )
    found = {
        "from_scvelo, stored graph": abs(
            sccs.graph.from_scvelo(stored) - data.obsp["stored"]
        ).max(),
        "from_scvelo, fresh graph": abs(sccs.graph.from_scvelo(data) - data.obsp["fresh"]).max(),
        "from_velocity, gene space": abs(velocity - data.obsp["fresh"]).max(),
    }
    del data.uns["velocity_graph"], data.uns["velocity_graph_neg"]
    result = sccs.SingleScorer(data, **ROLES).score()
    assert result.parameters["graph"].startswith("CellRank")
    anchors = result.fit.anchors
    step = 64 / 65 * data.obsp["T_fwd"].toarray() * (anchors < 0)[:, None]
    dense = np.linalg.solve(np.eye(len(step)) - step, anchors[:, None] == np.arange(4))
    gap = np.abs(dense[result.selected] - result.values("commitment_contribution")).max()
    return found | {"CellRank's T_fwd, scores against a dense solve": gap}


def main() -> None:
    """Print the differences, and fail if one is beyond float32 rounding."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/peers.h5ad"
        subprocess.run([os.environ["SCCS_PEERS_PYTHON"], "-I", __file__, path], check=True)
        found = differences(anndata.read_h5ad(path))
    for name, gap in found.items():
        print(f"{name}: {gap:.1e}")
    sys.exit(not all(gap < TOLERANCE for gap in found.values()))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    write_peers(sys.argv[1]) if sys.argv[1:] else main()
