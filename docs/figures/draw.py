"""Draw the gallery of figures.md from simulated data: python docs/figures/draw.py."""

from pathlib import Path

import sccs
from sccs import plot


def main() -> None:
    """Write the PNG files beside this script."""
    adata = sccs.datasets.simulate(n_genes=200)
    pair = sccs.PairScorer(
        adata, "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime",
        condition_obs_key="condition", replicate_obs_key="replicate",
    )  # fmt: skip
    result, comparison = pair.score(), pair.compare_conditions()
    tables = pair.cell_table(), pair.replicate_table(), comparison
    design = {"condition": "condition", "replicate": "replicate"}
    gallery = {
        "superplot": plot.superplot(*tables, metric="CFA", ax=plot.figure()),
        "readme": plot.superplot(*tables, ax=plot.figure()),
        "forest": plot.forest(comparison, ax=plot.figure()),
        "sensitivity": plot.sensitivity_heatmap(pair.sensitivity(), ax=plot.figure()),
        "star": plot.star(result, adata=adata, split_by="condition", ax=plot.figure(height=2)),
        "ordering": plot.along_ordering(result, "CFA", adata=adata, **design, ax=plot.figure()),
    }
    for name, figure in gallery.items():
        figure.savefig(Path(__file__).with_name(f"{name}.png"), dpi=150)


if __name__ == "__main__":
    main()
