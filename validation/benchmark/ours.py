"""The measurements of sccs."""

import resource
import time
import tracemalloc
from dataclasses import replace
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import scipy.sparse as sp

import sccs
from validation.benchmark.graphs import load
from validation.benchmark.timing import DESIGN, median_seconds, serve

GRAPH = {"ordering": "time", "transition_matrix": "P"}


def scoring(path: Path) -> dict[str, Any]:
    """Matrix in, every metric out; then the solve alone. Saves the answer for the peers."""
    data, roles = load(path)

    def score() -> Any:
        result = sccs.SingleScorer(data, **roles, **GRAPH).score()
        every = [result.values(metric.name) for metric in result.stored_metrics]
        return result, (every, result.status, result.dominant_fate)

    score()  # compiles, if this is the first run ever
    seconds, (result, _) = median_seconds(score, patience=30)
    model, anchors = result.problem.model, result.fit.anchors

    def solve() -> Any:
        fresh = replace(model)  # orders and packs the graph again
        vars(fresh)["step"] = model.step
        return fresh.solve(result.problem.parameters, anchors, model.furcation.selected)

    sweeps_only, solution = median_seconds(
        lambda: model.solve(result.problem.parameters, anchors, model.furcation.selected),
        patience=1,
    )
    saved = {"anchors": anchors, "selected": result.selected, "p": solution.probabilities}
    np.savez(path.with_suffix(".npz"), **saved)
    edges = data.obsp["P"].nnz
    return {
        "cells": data.n_obs,
        "edges": edges,
        "seconds": seconds,
        "solve_seconds": median_seconds(solve, patience=2)[0],
        "sweeps": solution.sweeps,
        "ns_per_edge_sweep": 1e9 * sweeps_only / solution.sweeps / edges,
        "error_bound": result.error_bound,
    }


def resampling(path: Path) -> dict[str, Any]:
    """The default table, with 2,000 bootstrap draws, from a fitted model."""
    data, roles = load(path)
    pair = sccs.PairScorer(data, **roles, **GRAPH, **DESIGN)
    pair.score()
    return {"seconds": median_seconds(pair.compare_conditions)[0]}


def refits(path: Path) -> dict[str, Any]:
    """The whole condition-scope test."""
    data, roles = load(path)
    options = roles | GRAPH | DESIGN | {"transition_scope": "condition"}
    seconds, table = median_seconds(
        lambda: sccs.PairScorer(data, **options).compare_conditions(progress=False), patience=30
    )
    return {"seconds": seconds, "refits": int(table["n_permutations"].iloc[0])}


def grid(path: Path) -> dict[str, Any]:
    """The default sensitivity grid, with its tests and intervals."""
    data, roles = load(path)
    options = roles | GRAPH | DESIGN
    work = lambda: sccs.PairScorer(data, **options).sensitivity(progress=False)  # noqa: E731
    return {"seconds": median_seconds(work, patience=30)[0]}


def process(path: Path) -> dict[str, Any]:
    """Read and score, for timing a whole process from outside."""
    data, roles = load(path)
    sccs.SingleScorer(data, **roles, **GRAPH).score()
    return {}


def _memory(data: Any, roles: dict[str, Any]) -> dict[str, Any]:
    matrix = data.obsp["P"]
    tracemalloc.start()
    start = time.perf_counter()
    result = sccs.SingleScorer(data, **roles, **GRAPH).score()
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    graph = matrix.data.nbytes + matrix.indices.nbytes + matrix.indptr.nbytes
    results = sum(values.nbytes for values in result.fit.values.values())
    return {
        "cells": data.n_obs,
        "seconds": seconds,
        "graph_gb": graph / 1e9,
        "results_gb": results / 1e9,
        "peak_beyond_input_gb": peak / 1e9,
        "share_of_allowance": peak / (2 * graph + results),
        "process_peak_gb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


def memory(path: Path) -> dict[str, Any]:
    """Peak allocation while scoring."""
    process(path)
    return _memory(*load(path))


def tenfold(path: Path) -> dict[str, Any]:
    """The same for ten interleaved copies of a graph, which is quicker than simulating them."""
    data, roles = load(path)
    cells = np.repeat(np.arange(data.n_obs), 10)
    rows = data.obsp["P"][cells]
    rows.indices *= 10
    rows.indices += np.repeat(
        np.resize(np.arange(10, dtype="i1"), len(cells)), np.diff(rows.indptr)
    )
    matrix = sp.csr_matrix((rows.data, rows.indices, rows.indptr), shape=(len(cells),) * 2)
    obs = data.obs.iloc[cells].reset_index(drop=True)
    return _memory(anndata.AnnData(obs=obs, obsp={"P": matrix}), roles)


def bandwidth(_: Path) -> dict[str, Any]:
    """One thread's rate of reading memory."""
    values = np.ones(2**27, np.int64)
    return {"gb_per_second": values.nbytes / median_seconds(values.max)[0] / 1e9}


if __name__ == "__main__":
    tasks = (scoring, resampling, refits, grid, process, memory, tenfold, bandwidth)
    serve({task.__name__: task for task in tasks})
