"""The command on the public data in the folder that SCCS_DATA names."""

import io
import os
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.io.needs_r import needs_r

DATA = Path(os.environ.get("SCCS_DATA", "")).absolute()
pytestmark = pytest.mark.skipif(not os.environ.get("SCCS_DATA"), reason="SCCS_DATA is not set")


def quoted(name):
    return shlex.quote(str(DATA / name))


def test_thymus_by_sex_is_one_command_that_names_the_donor_left_out(run):
    result = run(
        f"compare {quoted('thymus.h5ad')} --obs-key celltype --root 'DP(Q)_T,ABT(ENTRY)' "
        "--fate CD4+T,CD8+T --ordering dpt_pseudotime --pseudotime-graph connectivities "
        "--condition sex --replicate donor"
    )
    assert any("Left out" in line and "F32" in line for line in result.stderr.splitlines())
    table = pd.read_csv(io.StringIO(result.stdout))
    sides = table[["condition_a", "n_replicates_a", "condition_b", "n_replicates_b"]]
    assert sides.drop_duplicates().to_numpy().tolist() == [["female", 5, "male", 4]]
    assert table["excluded_replicates"].str.contains("F32").all()


def test_pancreas_root_means(run):
    result = run(
        f"score {quoted('pancreas.h5ad')} --root 'Ngn3 high EP,Pre-endocrine' "
        "--fate Alpha,Beta,Delta,Epsilon"
    )
    root = pd.read_csv(io.StringIO(result.stdout)).query("is_root")
    means = root[
        ["discounted_fate_reach", "future_fate_specificity", "signed_ordering_flux"]
    ].mean()
    np.testing.assert_allclose(means, [0.7790, 0.8241, 0.0328], atol=5e-5)


@needs_r
def test_a_seurat_file(run):
    line = (
        f"score {quoted('pancreas_seurat.rda')} --obs-key SubCellType --root Pre-endocrine "
        "--fate Alpha,Beta --ordering Lineage1 --ordering Lineage2 --ordering Lineage3"
    )
    assert "--pseudotime-graph" in run(f"{line} --graph RNA_snn", 1).stderr
    for graph in (
        "--pseudotime-graph RNA_snn",
        "--velocities stochastic_PCA --positions PCA --neighbors RNA_nn",
    ):
        table = pd.read_csv(io.StringIO(run(f"{line} {graph}").stdout))
        beta = table.groupby("label")["conditional_fate_affinity:Beta"].mean()
        assert beta["Alpha"] < beta["Pre-endocrine"] < beta["Beta"]
    genes = line.replace("score", "genes", 1) + " --pseudotime-graph RNA_snn --population all"
    table = pd.read_csv(io.StringIO(run(genes).stdout))
    assert table.set_index(["gene", "fate"]).loc[("Gcg", "Alpha"), "effect"] > 0


def test_pancreas_genes_come_from_a_second_file(run):
    result = run(
        f"genes {quoted('pancreas.h5ad')} --root 'Ngn3 high EP,Pre-endocrine' --population all "
        f"--fate Alpha,Beta,Delta,Epsilon --expression {quoted('pancreas_counts.h5ad')} "
        "--layer spliced"
    )
    top = pd.read_csv(io.StringIO(result.stdout)).query("rank <= 10").groupby("fate")["gene"]
    for fate, hormone in {"Alpha": "Gcg", "Delta": "Sst", "Epsilon": "Ghrl"}.items():
        assert hormone in top.get_group(fate).tolist()
