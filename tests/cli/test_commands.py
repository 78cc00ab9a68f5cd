"""Each option reaches the argument it stands for: the command's table is the library's."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sccs

pytestmark = pytest.mark.filterwarnings("ignore::sccs.errors.Caution")

CELLS = "cells.h5ad --root Progenitor --fate A,B,C"
DESIGN = f"{CELLS} --condition condition --replicate replicate"
KEYS = {"condition_obs_key": "condition", "replicate_obs_key": "replicate"}


def scores(adata, branches=("A", "B", "C"), **arguments):
    return sccs.SingleScorer(adata, "Progenitor", branches, **arguments).score().to_frame()


def multi(adata, **arguments):
    return sccs.MultiScorer(adata, "Progenitor", ["A", "B", "C"], **KEYS, **arguments)


def resimulate(**arguments):
    adata = sccs.datasets.simulate(900, **arguments)
    adata.obs["clusters"] = adata.obs["cell_type"]
    adata.obs["velocity_pseudotime"] = adata.obs["pseudotime"]
    adata.write_h5ad("cells.h5ad")
    return adata


@pytest.mark.parametrize(
    ("line", "arguments"),
    [
        ("--fate A --fate B,C", {}),
        ("--fate A --fate rest=B,C", {"branches": {"A": "A", "rest": ["B", "C"]}}),
        (
            "--fate A,B --competing other=C --horizon 7.5 --anchor-quantile 0.8 "
            "--min-anchor-cells 40 --progression-scale rank --reach-threshold 0.1",
            {
                "branches": ["A", "B"],
                "competing_outcomes": {"other": "C"},
                "effective_horizon": 7.5,
                "anchor_quantile": 0.8,
                "min_anchor_cells": 40,
                "progression_scale": "rank",
                "reach_threshold": 0.1,
            },
        ),
        ("--fate A,B,C --mode instantaneous --threads 2", {"scoring_mode": "instantaneous"}),
    ],
)
def test_score(adata, run, assert_same, line, arguments):
    result = run(f"score cells.h5ad --root Progenitor {line}")
    assert_same(result.stdout, scores(adata, **arguments))
    assert "Graph: scVelo" in result.stderr


def test_every_graph_source(adata, run, assert_same):
    graph, time = sccs.graph, adata.obs["velocity_pseudotime"]
    near, space = adata.obsp["connectivities"], adata.obsm
    adata.obsp["T_fwd"] = graph.from_pseudotime(near, time, strength=1)
    adata.uns["slow_graph"] = adata.obsp["velocity_graph"] / 2
    adata.obs["backwards"] = -time
    adata.write_h5ad("cells.h5ad")
    for line, matrix in {
        "--vkey velocity": graph.from_scvelo(adata),
        "--vkey slow": graph.from_scvelo(adata, "slow"),
        "--graph T_fwd": adata.obsp["T_fwd"],
        "--pseudotime-graph connectivities --strength 1": adata.obsp["T_fwd"],
        "--pseudotime-graph connectivities --ordering backwards --invert-ordering": (
            graph.from_pseudotime(near, time)
        ),
        "--velocities velocity_pca --positions X_pca --neighbors connectivities": (
            graph.from_velocity(space["X_pca"], space["velocity_pca"], near)
        ),
    }.items():
        assert_same(run(f"score {CELLS} {line}").stdout, scores(adata, transition_matrix=matrix))
    assert "--vkey 'velocity'" in (message := run(f"score {CELLS}", 1).stderr)
    assert "--graph 'T_fwd'" in message


def test_labels_with_commas_and_formulas(adata, run):
    names = {"Progenitor": "early, dividing", "A": "=1+1", "B": "β,x=y"}
    adata.obs["clusters"] = adata.obs["clusters"].cat.rename_categories(names)
    adata.write_h5ad("cells.h5ad")
    line = "score cells.h5ad --root 'early, dividing' --fate =1+1 --fate β,x=y -o out.csv"
    assert "--verbatim" in run(line).stderr
    assert set(pd.read_csv("out.csv")["label"]) == {"early, dividing", "'=1+1", "β,x=y"}
    run(f"{line} --verbatim")
    assert set(pd.read_csv("out.csv")["label"]) == set(names.values())


@pytest.mark.parametrize(
    ("line", "design", "test"),
    [
        ("", {}, {}),
        (
            "--condition-order treated,control --population Progenitor,A --window 0.1 0.7",
            {
                "condition_order": ["treated", "control"],
                "population": ["Progenitor", "A"],
                "ordering_window": (0.1, 0.7),
            },
            {},
        ),
        (
            "--population all --metric CFA,DFR --test-fate B --adjust holm --seed 3 "
            "--bootstrap 300 --confidence-level 0.9",
            {"population": "all"},
            {
                "metric": ["CFA", "DFR"],
                "fate": "B",
                "adjust": "holm",
                "random_state": 3,
                "n_bootstrap": 300,
                "confidence_level": 0.9,
            },
        ),
        ("--scope condition", {"transition_scope": "condition"}, {}),
    ],
)
def test_compare_two(adata, run, assert_same, line, design, test):
    result = run(f"compare {DESIGN} {line} --replicate-table replicates.csv")
    pair = sccs.PairScorer(adata, "Progenitor", ["A", "B", "C"], **KEYS, **design)
    assert_same(result.stdout, pair.compare_conditions(**test))
    replicates = pair.replicate_table(test.get("metric"), test.get("fate"))
    assert_same(Path("replicates.csv").read_text(), replicates)


def test_compare_several(adata, run, assert_same):
    scorer = multi(resimulate(conditions=list("wxyz"), n_replicates=2))
    contrasts = {
        "w=-1,x=1/2,y=.5": {"w": -1, "x": 0.5, "y": 0.5},
        "trend w=0,x=1,z=2": {"w": -0.5, "x": 0, "z": 0.5},
        "(z - y) - (x - w)": {"w": 1, "x": -1, "y": -1, "z": 1},
    }
    planned = "--contrast w=-1,x=1/2,y=.5 --trend w=0,x=1,z=2 --interaction w x y z"
    for line, table in {
        "": scorer.compare_posthoc("DFR"),
        "--reference x": scorer.compare_posthoc("DFR", reference="x"),
        "--pair z w --pair x y": scorer.compare_posthoc("DFR", pairs=[("z", "w"), ("x", "y")]),
        "--omnibus": scorer.compare_omnibus("DFR"),
        planned: scorer.compare_contrast(contrasts, "DFR"),
    }.items():
        assert_same(run(f"compare {DESIGN} --metric DFR {line}").stdout, table)


def test_a_paired_design_from_a_sheet_keyed_by_sample(adata, run, assert_same):
    adata = resimulate(paired=True, n_replicates=6)
    ids = adata.obs.groupby(["replicate", "condition"], observed=True).ngroup()
    adata.obs["sample"] = ids.map("{:03}".format).astype("category")
    adata.obs["age"] = np.random.default_rng(0).uniform(8, 20, 12).round(2)[ids]
    sheet = adata.obs[["age", "condition", "sample", "replicate"]].drop_duplicates()
    sheet.to_csv("sheet.csv", sep=";", decimal=",", encoding="utf-8-sig", index=False)
    bare = adata.copy()
    bare.obs = bare.obs.drop(columns=["age", "condition", "replicate"])
    bare.write_h5ad("cells.h5ad")
    line = f"compare {DESIGN} --sample-sheet sheet.csv --sample-key sample --covariate age"
    assert "set --design to 'paired'" in run(line, 1).stderr
    expected = multi(adata, design="paired", covariates="age").compare_posthoc()
    assert_same(run(f"{line} --design paired").stdout, expected)
    assert "would overwrite the input" in run(f"{line} -o sheet.csv", 1).stderr


def test_genes(adata, run, assert_same):
    assert "no expression in X" in run(f"genes {CELLS}", 1).stderr
    adata = resimulate(n_genes=30, paired=True)
    adata.layers["roots"] = adata.X.sqrt().toarray()
    adata.obs["noise"] = np.random.default_rng(0).random(adata.n_obs)
    adata.write_h5ad("cells.h5ad")
    adata[::-1].copy().write_h5ad("reversed.h5ad")
    single = sccs.SingleScorer(adata, "Progenitor", ["A", "B", "C"])
    for line, table in {
        "": single.associate_genes(),
        "--expression reversed.h5ad --metric DFR": single.associate_genes(
            metric="DFR", expression=adata[::-1].copy()
        ),
        "--layer roots --test-fate B --population all --replicate replicate": (
            single.associate_genes(
                "roots", fate="B", population="all", replicate_obs_key="replicate"
            )
        ),
        "--condition condition --replicate replicate --design paired --covariate noise": (
            multi(adata, design="paired").associate_genes(covariates="noise")
        ),
    }.items():
        assert_same(run(f"genes {CELLS} {line}").stdout, table)


def test_check(adata, run, assert_same):
    result = run(f"check {DESIGN} -o checks.csv")
    assert_same(Path("checks.csv").read_text(), multi(adata).preflight())
    assert "smallest p" in result.stdout
    assert "smallest p" not in run(f"check {CELLS}").stdout


def test_check_fails_where_no_test_would_be_valid(adata, run):
    same = np.equal.outer(*[adata.obs["condition"].cat.codes.to_numpy()] * 2)
    adata.obsp["apart"] = sccs.graph.normalize(sccs.graph.from_scvelo(adata).multiply(same))
    adata.write_h5ad("cells.h5ad")
    result = run(f"check {DESIGN} --graph apart", 1)
    assert "error   mixing" in result.stdout
    assert "Error: --graph links the replicates" in result.stderr


def test_quiet_keeps_only_cautions(adata, run):
    resimulate(n_replicates=3)
    with warnings.catch_warnings(action="ignore"):
        lines = run(f"compare {DESIGN} -q").stderr.splitlines()
    assert all(line.startswith("Caution: ") for line in lines)
    assert sum("0.05 is out of reach" in line for line in lines) == 1


@pytest.mark.parametrize("name", ["out.tsv", "out.csv.gz", "out.xlsx"])
def test_the_ending_chooses_the_format(adata, run, name):
    assert run(f"score {CELLS} -o {name}").stdout == ""
    separator = "\t" if name == "out.tsv" else ","
    found = pd.read_excel(name) if name == "out.xlsx" else pd.read_csv(name, sep=separator)
    reach = scores(adata)["discounted_fate_reach"]
    np.testing.assert_allclose(found["discounted_fate_reach"], reach, rtol=1e-14)
