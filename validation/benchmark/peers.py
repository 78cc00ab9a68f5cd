"""The measurements of scCS, SciPy and CellRank, in their own interpreter."""

from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scipy.sparse as sp

from validation.benchmark.graphs import load
from validation.benchmark.timing import DESIGN, GRID, median_seconds, serve


def _fitted(data: Any, roles: dict[str, Any], scope: str | None = None, **options: Any) -> Any:
    import scCS

    scorer = scCS.PairScorer(data, **roles, **DESIGN) if scope else scCS.SingleScorer(data, **roles)
    scorer.build_embedding("time", verbose=False, write_to_adata=False)
    scorer.fit(
        data.obsp["P"],
        scoring_mode="future_fate",
        future_fate_options={"progression_scale": "none", **options},
        verbose=False,
        **({"transition_scope": scope} if scope else {}),
    )
    return scorer


def _scored(scorer: Any) -> Any:
    return scorer.score_all_conditions(write_to_adata=False, verbose=False)


def scoring(path: Path) -> dict[str, Any]:
    """scCS from the matrix to every metric, and its distance from our answer."""
    import scCS  # noqa: F401

    data, roles = load(path)
    seconds, result = median_seconds(
        lambda: _fitted(data, roles).score(write_to_adata=False, verbose=False)
    )
    ours = np.load(path.with_suffix(".npz"))
    return {"seconds": seconds, "difference": np.abs(result.selected_probability - ours["p"]).max()}


def _normalised(data: Any) -> Any:
    matrix = data.obsp["P"].astype(np.float64)
    return sp.csr_matrix(sp.diags(1 / np.asarray(matrix.sum(axis=1)).ravel()) @ matrix)


def bicgstab(path: Path) -> dict[str, Any]:
    """SciPy on the same system, assembled beforehand, to about the same residual."""
    from scipy.sparse.linalg import bicgstab as solve

    data, _ = load(path)
    ours = np.load(path.with_suffix(".npz"))
    anchors = ours["anchors"]
    free, exact = anchors < 0, (anchors[:, None] == np.arange(anchors.max() + 1)).astype(float)
    rows = 64 / 65 * _normalised(data)[free]
    system, sides = sp.csr_matrix(sp.identity(free.sum()) - rows[:, free]), rows @ exact
    # Its tolerance is on the 2-norm. From a start of 0, it breaks down on directed graphs.
    options = {"x0": np.full(free.sum(), 0.1), "rtol": 0, "atol": 1e-10, "maxiter": 2000}
    seconds, found = median_seconds(lambda: [solve(system, side, **options)[0] for side in sides.T])
    exact[free] = np.column_stack(found)
    return {"seconds": seconds, "difference": np.abs(exact[ours["selected"]] - ours["p"]).max()}


def cellrank(path: Path) -> dict[str, Any]:
    """CellRank's undiscounted fate probabilities to the same anchors, at its own tolerance."""
    import cellrank as cr

    data, roles = load(path)
    matrix = _normalised(data)
    anchors = np.load(path.with_suffix(".npz"))["anchors"]
    data = anndata.AnnData(sp.csr_matrix((data.n_obs, 1), dtype=np.float32), obs=data.obs)
    estimator = cr.estimators.GPCCA(cr.kernels.PrecomputedKernel(matrix, adata=data))
    states = pd.Categorical.from_codes(anchors, roles["branches"])
    estimator.set_terminal_states(pd.Series(states, data.obs_names))
    options = {"solver": "gmres", "use_petsc": False, "show_progress_bar": False, "n_jobs": 1}
    try:
        seconds, _ = median_seconds(lambda: estimator.compute_fate_probabilities(**options))
    except ValueError:  # its own check that the probabilities sum to 1
        return {"seconds": np.nan, "failed": True}
    return {"seconds": seconds}


def resampling(path: Path) -> dict[str, Any]:
    """scCS's test and 2,000 bootstrap draws, from a fitted model. A short horizon fits sooner."""
    data, roles = load(path)
    scorer = _fitted(data, roles, "pooled", effective_horizon=2)
    results = _scored(scorer)
    seconds, _ = median_seconds(
        lambda: scorer.compare_conditions(results, n_bootstrap=2000, verbose=False)
    )
    return {"seconds": seconds}


def refits(path: Path) -> dict[str, Any]:
    """One of scCS's condition-scope fits, which a loop would repeat for every relabelling."""
    data, roles = load(path)
    data = data[data.obs["replicate"] != "F32"].copy()  # scCS refuses a donor without root cells
    return {"seconds": median_seconds(lambda: _scored(_fitted(data, roles, "condition")))[0]}


def grid(path: Path) -> dict[str, Any]:
    """A loop over the default grid, with tests, and with and without 2,000 bootstrap draws."""
    data, roles = load(path)

    def loop(draws: int) -> None:
        for horizon, quantile in GRID:
            scorer = _fitted(
                data, roles, "pooled", effective_horizon=horizon, anchor_quantile=quantile
            )
            scorer.compare_conditions(_scored(scorer), n_bootstrap=draws, verbose=False)

    _fitted(data, roles)
    return {
        "seconds": median_seconds(lambda: loop(2000))[0],
        "seconds_without_intervals": median_seconds(lambda: loop(0))[0],
    }


def process(path: Path) -> dict[str, Any]:
    """Read and score, for timing a whole process from outside."""
    _fitted(*load(path)).score(write_to_adata=False, verbose=False)
    return {}


if __name__ == "__main__":
    tasks = (scoring, bicgstab, cellrank, resampling, refits, grid, process)
    serve({task.__name__: task for task in tasks})
