"""Random splits of ten untreated thymus donors: true nulls on real data."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import sccs
from sccs.stats import Outcome, Study, build_design
from validation.calibration import peer
from validation.calibration.common import ALPHA, DESIGN, rate, real_data

_FURCATION = {
    "root": ["DP(Q)_T", "ABT(ENTRY)"],
    "branches": ["CD4+T", "CD8+T"],
    "obs_key": "celltype",
    "ordering": "dpt_pseudotime",
}
#: Splits on which the shortcut of :meth:`Thymus.refitted` is compared with the scorer's own test.
_CHECKED = 3


class Thymus:
    """The data, with the tests of any split. A split is the set of donors called "b"."""

    def __init__(self) -> None:
        self.adata = adata = real_data("thymus")
        adata.obs["replicate"] = adata.obs["donor"]
        self.donors = frozenset(adata.obs["donor"])
        ordering = adata.obs["dpt_pseudotime"]
        self.transitions = sccs.graph.from_pseudotime(adata.obsp["connectivities"], ordering)
        self.values = cache(self._values)

    def splits(self, count: int) -> list[frozenset[str]]:
        """Draw splits into five and five."""
        rng, donors = np.random.default_rng(0), sorted(self.donors)
        return [frozenset(rng.permutation(donors)[:5].tolist()) for _ in range(count)]

    def labelled(self, split: frozenset[str]) -> Any:
        """Return the data with a split as its condition."""
        self.adata.obs["condition"] = np.where(self.adata.obs["donor"].isin(split), "b", "a")
        return self.adata

    def scorer(self, split: frozenset[str], scope: str) -> Any:
        """Return the scorer of a split."""
        options = {"transition_matrix": self.transitions, "transition_scope": scope}
        return sccs.PairScorer(self.labelled(split), **_FURCATION, **DESIGN, **options)

    def _values(self, split: frozenset[str]) -> pd.DataFrame:
        table = self.scorer(split, "condition").replicate_table()
        columns = table.groupby(["metric", "fate"], sort=False, dropna=False).ngroup()
        table = table.assign(column=columns, value=table["value"].where(table["included"]))
        return table.pivot(index="replicate", columns="column", values="value")

    def refitted(self, split: frozenset[str]) -> pd.DataFrame:
        """Run the condition scope's test. All splits share 126 cuts, so each is solved once."""
        cells = self.scorer(split, "pooled").cell_table()
        tested = self.adata.obs["celltype"].isin(_FURCATION["root"]).to_numpy()
        design = build_design(self.adata.obs, tested, condition="condition", replicate="replicate")
        scores = cells.drop(columns=["condition", "replicate"])
        outcomes = [Outcome(name, None, index) for index, name in enumerate(scores)]
        donors = np.array(design.sample_replicates)
        first = donors.argmin()

        def refit(labellings: Any) -> Any:
            cuts = (frozenset(donors[row == row[first]].tolist()) for row in labellings)
            return np.stack([self.values(cut).loc[donors] for cut in cuts])

        return Study(design, tested, scores.to_numpy(), outcomes).pairwise(refit=refit)


def run(scale: float) -> Iterator[dict[str, Any]]:
    """Test 200 random splits in each scope."""
    thymus = Thymus()
    splits = thymus.splits(round(200 * scale))
    pooled = [thymus.scorer(s, "pooled").compare_conditions(n_bootstrap=0) for s in splits]
    refitted = [thymus.refitted(split) for split in splits]
    for split, table in zip(splits[:_CHECKED], refitted, strict=False):
        direct = thymus.scorer(split, "condition").compare_conditions(progress=False)
        np.testing.assert_allclose(*(t[["pvalue", "pvalue_adj"]] for t in (table, direct)))
    for scope, tables in (("pooled", pooled), ("condition", refitted)):
        yield {
            "scope": scope,
            "experiments": len(tables),
            **rate((table["pvalue"][0] <= ALPHA for table in tables), "false_positives"),
            **rate(((table["pvalue_adj"] <= ALPHA).any() for table in tables), "family_wise"),
        }


def run_peer(scale: float) -> Iterator[dict[str, Any]]:
    """Give scCS the first 10 of the same splits, without the donor that has no root cell."""
    thymus = Thymus()
    kept = (thymus.adata.obs["donor"] != "F32").to_numpy()
    transitions = thymus.transitions[kept][:, kept]
    for scope in ("pooled", "condition"):
        experiments = (
            (thymus.labelled(split)[kept], transitions)
            for split in thymus.splits(round(10 * scale))
        )
        found = peer.compare(experiments, _FURCATION | {"transition_scope": scope})
        yield {"scope": scope, **peer.summary(found)}
