"""Threads, processes, executors and start-up."""

import multiprocessing
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sccs
from sccs._threads import thread_map
from tests import literal


def tables(adata, executor=None):
    options = literal.SIMULATED | literal.DESIGN
    refits = sccs.PairScorer(adata, **options, transition_scope="condition")
    grid = sccs.PairScorer(adata, **options).sensitivity((16, 32), executor=executor)
    return refits.compare_conditions(executor=executor), grid


def same(one, other):
    return all(a.equals(b) for a, b in zip(one, other, strict=True))


def test_a_dask_cluster_gives_identical_results(simulated):
    from distributed import Client, LocalCluster

    options = {
        "n_workers": 1,
        "threads_per_worker": 2,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        assert same(tables(simulated, client.get_executor()), tables(simulated))


def test_scorers_in_several_threads(simulated):
    expected = tables(simulated)
    with ThreadPoolExecutor(3) as pool:
        assert all(same(found, expected) for found in pool.map(tables, [simulated] * 3))


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_after_threads_have_run(simulated, monkeypatch):
    monkeypatch.setenv("SCCS_NUM_THREADS", "2")
    expected = tables(simulated)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert same(pool.apply_async(tables, [simulated]).get(timeout=120), expected)


def test_the_thread_limit_is_honoured(monkeypatch):
    monkeypatch.setenv("SCCS_NUM_THREADS", "3")
    meeting = threading.Barrier(3, timeout=60)
    assert len(set(thread_map(lambda _: (meeting.wait(), threading.get_ident())[1], range(9)))) == 3
    sccs.set_threads(1)
    try:
        assert set(thread_map(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}
    finally:
        sccs.set_threads(None)


def run(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, check=True
    )


def test_imports_stay_light():
    code = "import sys, sccs; {}; print([m for m in {} if m in sys.modules])"
    assert run(code.format("pass", ("numpy", "pandas", "numba"))).stdout == "[]\n"
    heavy = ("matplotlib", "statsmodels", "scipy.stats", "docx", "anndata")
    assert run(code.format("sccs.PairScorer", heavy)).stdout == "[]\n"


def test_compilation_is_announced_once_and_then_cached(tmp_path):
    code = "import sccs; sccs.graph.normalize([[1, 3], [1, 0]])"
    first, second = (run(code, NUMBA_CACHE_DIR=str(tmp_path)).stderr for _ in range(2))
    assert (first.count("compiling"), second) == (1, "")


def test_the_simulation_is_seeded_and_has_its_stated_effects():
    def difference(effect, key):
        adata = sccs.datasets.simulate(4000, effect=effect, replicate_sd=0, n_fates=2)
        root = adata[adata.obs["cell_type"] == "Progenitor"]
        treated = (root.obs["condition"] == "treated").to_numpy()
        return root.obsm[key][treated, 1].mean() - root.obsm[key][~treated, 1].mean()

    found = [
        difference(e, key)
        for e in ("none", "state", "velocity")
        for key in ("X_pca", "velocity_pca")
    ]
    np.testing.assert_allclose(found, [0, 0, 0.4, 0, 0, 0.5], atol=0.06)
    assert difference("state", "X_pca") == found[2]
