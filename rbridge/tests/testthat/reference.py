"""Write awkward data and Python's own results as text, without going through the bridge."""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import sccs

folder = Path(sys.argv[1])
warnings.simplefilter("ignore", sccs.Caution)
adata = sccs.datasets.simulate(
    900, conditions=["d0", "d3", "d10"], n_replicates=3, n_neighbors=20, n_genes=30
)
adata.write_h5ad(folder / "scvelo.h5ad")
matrix = sccs.graph.from_scvelo(adata)
obs = adata.obs
obs.loc[obs.index[::17], ["cell_type", "pseudotime", "condition", "replicate"]] = np.nan
edges = matrix.tocoo()
exact = [value.hex() for value in edges.data]  # R may round decimals to a neighbouring double
names = obs.index.to_numpy()
common = {
    "root": "Progenitor",
    "branches": ["A", "B", "C"],
    "obs_key": "cell_type",
    "ordering": "pseudotime",
    "transition_matrix": matrix,
}
design = {"condition_obs_key": "condition", "replicate_obs_key": "replicate"}
single, multi = sccs.SingleScorer(adata, **common), sccs.MultiScorer(adata, **common, **design)
two = design | {"condition_order": ["d0", "d10"]}
tables = {
    "obs": obs.reset_index(names="cell"),
    "edges": pd.DataFrame({"i": names[edges.row], "j": names[edges.col], "x": exact}),
    "counts": adata.to_df(),
    "genes": single.associate_genes(replicate_obs_key="replicate"),
    "ranked": single.associate_genes(fate="A", population="all"),
    "by_design": multi.associate_genes(metric="RC"),
    "pair": sccs.PairScorer(adata, **common, **two).compare_conditions(random_state=7),
    "cut": sccs.PairScorer(
        adata, **common, **two, transition_scope="condition"
    ).compare_conditions(),
    "pairwise": multi.compare_posthoc(reference="d0"),
    "omnibus": multi.compare_omnibus(),
    "contrast": multi.compare_contrast(sccs.stats.trend({"d0": 0, "d3": 3, "d10": 10})),
    "leave.one.out": multi.leave_one_out("CFA", "A"),
    "mixed.model": multi.mixed_model("CFA", "A"),
    "replicates": multi.replicate_table(),
    "grid": multi.sensitivity([16, 64], [0.9], metric="RC"),
    "single_grid": single.sensitivity([16, 64], [0.9]),
    "summary": single.score().summary(by=obs["condition"]),
}
for mode in sccs.metrics.MODES:
    sccs.SingleScorer(adata, **common, scoring_mode=mode).score().write_to_adata(adata)
    wide = [adata.obsm[key].add_prefix(f"{key}_") for key in adata.obsm if key.startswith("sccs_")]
    tables[mode] = pd.concat([adata.obs.filter(like="sccs_"), *wide], axis=1)
for name, table in tables.items():
    table.to_csv(folder / f"{name}.csv", index=False, na_rep="NA")
