"""Errors, help and files, as a workflow manager sees them."""

import inspect
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import sccs
from sccs.cli import main, options, output
from sccs.scorers.conditions import ConditionScorer

CELLS = "--root Progenitor --fate A,B,C"
SCORE = f"score cells.h5ad {CELLS}"
COMPARE = f"compare cells.h5ad {CELLS} --condition condition --replicate replicate"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        (f"score absent.h5ad {CELLS}", 1, "INPUT is 'absent.h5ad', which does not exist"),
        (f"{SCORE} --root Progenitr", 1, "--root is 'Progenitr'"),
        (f"{SCORE} --fate x,y=C", 1, "--fate is 'x'"),
        (f"{SCORE} --horizon 0", 1, "--horizon must be"),
        (f"{SCORE} --graph connectivities", 1, "Direct it with --pseudotime-graph"),
        (f"{SCORE} --pseudotime-graph knn", 1, "--pseudotime-graph is 'knn'"),
        (f"{SCORE} --summary a.csv -o ./a.csv", 1, "--summary is 'a.csv', where another"),
        (f"{SCORE} -o cells.h5ad", 1, "--output would overwrite the input"),
        (f"{SCORE} -o other.h5ad", 1, "a table is .csv"),
        (f"score absent.h5ad {CELLS} -o absent/a.csv", 1, "--output needs the folder"),
        (f"{COMPARE} --contrast control=-1,treated", 1, "--contrast is"),
        (f"{COMPARE} --contrast control=1,treated=1", 1, "--contrast must sum to 0"),
        (f"{COMPARE} --permutations 99999999", 1, "--permutations must be"),
        (f"{SCORE} --fate D E", 2, "Join labels with commas"),
        (f"{COMPARE} --omnibus --reference control", 2, "different tables"),
        (f"{COMPARE} --sample-key replicate", 2, "Missing option '--sample-sheet'"),
        (f"compare cells.h5ad {CELLS}", 2, "Missing option '--condition'"),
        (f"check cells.h5ad {CELLS} --design paired", 2, "Missing option '--condition'"),
        (f"{SCORE} --vkey velocity --graph T_fwd", 2, "only one of"),
        (f"{SCORE} --neighbors connectivities", 2, "go together"),
        (f"{SCORE} --strength 2", 2, "Missing option '--pseudotime-graph'"),
        (f"{SCORE} --horizn 3", 2, "--horizon"),
        ("score cells.h5ad", 2, "Missing option '--root'"),
    ],
)
def test_an_error_is_one_line_and_writes_nothing(adata, run, line, status, message):
    result = run(f"{line} -q", status)
    (error,) = result.stderr.splitlines()
    assert error.startswith("Error: ")
    assert message in error
    assert "`" not in error
    assert (result.stdout, os.listdir()) == ("", ["cells.h5ad"])


def fill_the_disk():
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize(
    ("mishap", "status"), [(fill_the_disk, 1), (lambda: signal.raise_signal(signal.SIGTERM), 143)]
)
def test_a_mishap_in_the_second_table_keeps_both_earlier_ones(
    adata, run, monkeypatch, mishap, status
):
    def write(table, file, **_):
        file.write(b"half")
        if Path(file.name).name == "b.csv":
            mishap()

    monkeypatch.setattr(output, "write_csv", write)
    for name in ("a.csv", "b.csv"):
        Path(name).write_text("earlier")
    run(f"{SCORE} -o a.csv --summary b.csv", status)
    assert sorted(os.listdir()) == ["a.csv", "b.csv", "cells.h5ad"]
    assert Path("a.csv").read_text() == Path("b.csv").read_text() == "earlier"


def test_defaults_are_the_librarys():
    homes = sccs.SingleScorer, ConditionScorer, sccs.stats.Settings, sccs.graph.from_pseudotime
    library = {
        name: parameter.default
        for home in homes
        for name, parameter in inspect.signature(home).parameters.items()
        if isinstance(parameter.default, str | int | float)
    }
    declared = {
        option.name: option.default[0] if option.multiple else option.default
        for option in (*options.SCORING, *options.DESIGN, *options.SETTINGS)
        if option.name in library and not option.is_flag
    }
    assert declared == {name: value for name, value in library.items() if value is not False}


def test_defaults_of_genes_are_the_librarys():
    library = inspect.signature(sccs.SingleScorer.associate_genes).parameters
    declared = {option.name: option.default for option in main.commands["genes"].params}
    for name in ("metric", "ordering_degree", "min_cells", "min_detected", "confidence_level"):
        assert declared[name] == library[name].default


@pytest.mark.parametrize("command", ["", *main.commands])
def test_help_fits_a_terminal(run, command):
    assert max(map(len, run(f"{command} --help").stdout.splitlines())) <= 80


@pytest.mark.parametrize("arguments", [["--version"], ["compare", "--help"]])
def test_help_and_version_load_no_scientific_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "sccs", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout.startswith((f"sccs {sccs.__version__}", "Usage: sccs compare"))
    assert "click" in done.stderr
    assert "numpy" not in done.stderr
