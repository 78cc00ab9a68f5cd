"""Runs scCS on a folder of experiments. It is started by peer.py, and does not import sccs."""

import json
import sys
from pathlib import Path
from typing import Any

import pandas as pd
import scCS
import scipy.sparse as sp
from anndata import AnnData


def pvalue(path: Path, options: dict[str, Any], method: str, arguments: dict[str, Any]) -> float:
    """Return the p-value for the first fate's affinity."""
    cells = pd.read_csv(path, index_col=0, dtype={"condition": str, "replicate": str})
    two = cells["condition"].nunique() == 2
    scorer = (scCS.PairScorer if two else scCS.MultiScorer)(
        AnnData(obs=cells),
        **{key: options[key] for key in ("root", "branches", "obs_key")},
        condition_obs_key="condition",
        replicate_obs_key="replicate",
    )
    scorer.build_embedding(ordering_metric=cells[options["ordering"]].to_numpy(), verbose=False)
    scorer.fit(
        sp.load_npz(path.with_suffix(".npz")),
        transition_scope=options.get("transition_scope", "pooled"),
        scoring_mode="future_fate",
        future_fate_options={"anchor_quantile": options.get("anchor_quantile", 0.9)},
        verbose=False,
    )
    table = getattr(scorer, "compare_conditions" if two else method)(
        results=scorer.score_all_conditions(verbose=False),
        metric="future_fate_affinity",
        fate=options["branches"][0],
        n_permutations=999,
        **arguments,
        **({} if method == "compare_contrast" else {"verbose": False}),
    )
    return table["pvalue"].iloc[0]


def main(folder: Path) -> None:
    """Write a p-value for each experiment; none where scCS refuses it."""
    job, found = json.loads((folder / "job.json").read_text()), []
    for path in sorted(folder.glob("*.cells")):
        try:
            found.append({"experiment": path.stem, "pvalue": pvalue(path, **job)})
        except ValueError as refusal:
            print(f"scCS refused experiment {path.stem}: {refusal}", file=sys.stderr)
            found.append({"experiment": path.stem, "pvalue": None})
    pd.DataFrame(found).to_csv(folder / "results.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
