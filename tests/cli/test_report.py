import json
import os
import shutil
from functools import partialmethod
from pathlib import Path

import pandas as pd
import pytest

import sccs

pytestmark = pytest.mark.filterwarnings("ignore::sccs.errors.Caution")

CELLS = "cells.h5ad --root Progenitor --fate A --fate rest=B,C"
QUICK = "--no-figures --horizons 16,64 --anchor-quantiles 0.9"
GRID = {"figures": False, "horizons": [64], "anchor_quantiles": [0.9]}


def tables(folder):
    found = {path.name: path.read_bytes() for path in Path(folder, "tables").iterdir()}
    assert found
    return found


def test_a_report_with_a_sheet_is_reproduced_after_a_move_but_not_after_a_change(adata, run):
    sheet = adata.obs[["replicate", "condition"]].drop_duplicates()
    sheet.rename(columns={"condition": "drug"}).to_csv("mice.csv", index=False)
    line = (
        f"{CELLS} --pseudotime-graph connectivities --strength 2 --sample-sheet mice.csv "
        "--condition drug --replicate replicate --seed 4"
    )
    run(f"report {line} {QUICK} --no-refits --unit mice --trend control=0,treated=2")
    assert tables("sccs-report")["comparison.csv"].decode() == run(f"compare {line}").stdout
    assert os.getcwd() not in Path("sccs-report/provenance.json").read_text()

    os.mkdir("moved")
    for name in ("cells.h5ad", "mice.csv", "sccs-report"):
        shutil.move(name, "moved")
    again = "report --from moved/sccs-report/provenance.json"
    assert "match the record" in run(again).stdout
    assert tables("sccs-report-reproduced") == tables("moved/sccs-report")
    run("report --from sccs-report-reproduced -o third")

    assert "overwrite the input" in run(f"{again} -o moved/sccs-report", 1).stderr
    assert "Drop --horizon, --no-figures" in run(f"{again} --horizon 3 --no-figures", 2).stderr
    sheet.assign(drug=sheet["condition"].to_numpy()[::-1]).to_csv("other.csv", index=False)
    assert "its design" in run(f"{again} --sample-sheet other.csv -o new", 1).stderr
    adata.obs.loc["cell0", "velocity_pseudotime"] += 0.01
    adata.write_h5ad("moved/cells.h5ad")
    assert "input has changed" in run(f"{again} -o new", 1).stderr
    assert not Path("new").exists()


def test_a_report_from_python_is_reproduced_from_its_file(adata, run):
    sccs.SingleScorer(adata, "Progenitor", ["A", "B"], competing_outcomes=["C"]).report("a", **GRID)
    assert "Give the file as INPUT" in run("report --from a", 1).stderr
    run("report --from a cells.h5ad -o b")
    assert tables("a") == tables("b")


def test_a_matrix_that_python_built_can_be_built_again(adata, run):
    near, time = adata.obsp["connectivities"], adata.obs["velocity_pseudotime"]
    matrix = sccs.graph.from_pseudotime(near, time)
    sccs.SingleScorer(adata, "Progenitor", ["A", "B"], transition_matrix=matrix).report("a", **GRID)
    line = "report --from a cells.h5ad -o b"
    assert "--pseudotime-graph" in run(line, 1).stderr
    assert "input has changed" in run(f"{line} --vkey velocity", 1).stderr
    run(f"{line} --pseudotime-graph connectivities")
    assert tables("a") == tables("b")


def test_a_report_without_conditions_takes_no_test_options(adata, run):
    run(f"report {CELLS} {QUICK} --title Pilot -o out")
    record = json.loads(Path("out/provenance.json").read_text())
    assert record["report_arguments"]["horizons"] == [16, 64]
    assert "Pilot" in Path("out/report.html").read_text(encoding="utf-8")
    assert "'--condition'" in run(f"report {CELLS} --seed 1", 2).stderr
    assert "--basis is 'umap'" in run(f"report {CELLS} --basis umap", 1).stderr


def test_demo(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sccs.PairScorer, "report", partialmethod(sccs.PairScorer.report, **GRID))
    lines = run("demo --save cells.h5ad").stdout.splitlines()
    assert "SIMULATED" in lines[0]
    assert max(map(len, lines)) <= 80
    assert lines[-1] == f"Report: {Path('sccs-demo/report.html')}"
    first = pd.read_csv("sccs-demo/tables/comparison.csv").iloc[0]
    shown = next(line for line in lines if line.startswith("CFA A")).split()
    assert float(shown[4]) == round(first["effect_b_minus_a"], 3) > 0

    for data in ("", "cells.h5ad"):
        run(f"report --from sccs-demo/provenance.json {data} -o again")
        assert tables("again") == tables("sccs-demo")


def test_the_demo_never_replaces_real_data(adata, run):
    run("demo --no-report --save cells.h5ad")
    assert os.listdir() == ["cells.h5ad"]
    del adata.uns["simulation"]
    adata.write_h5ad("cells.h5ad")
    assert "holds other data" in run("demo --save cells.h5ad", 1).stderr
