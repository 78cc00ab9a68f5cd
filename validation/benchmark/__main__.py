"""Run the benchmark, on an otherwise idle machine: ``python -m validation.benchmark [PART...]``.

SCCS_DATA names the real data. The peers are installed from PyPI into an environment of their own,
unless SCCS_PEERS_PYTHON names one. SCCS_RSCRIPT, an Rscript that has sccsR, adds the times from R.
Tables go to validation/results/.
"""

import json
import os
import subprocess
import sys
import tempfile
import venv
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import click
import pandas as pd

from validation.benchmark.features import features
from validation.benchmark.figure import draw
from validation.benchmark.graphs import NAMES, prepare
from validation.benchmark.timing import median_seconds

ROOT = Path(__file__).parents[2]
RESULTS = ROOT / "validation" / "results"
FOLDER = Path(os.environ.get("SCCS_BENCHMARK_FOLDER", ROOT / ".envs" / "benchmark"))
SOLVED_BY_PEERS = ("pancreas", "thymus", "20k directed", "20k diffusive", "200k directed")
Rows = Iterator[dict[str, Any]]


@cache
def peers_python() -> str:
    """Return the interpreter that has scCS, scVelo and CellRank."""
    if given := os.environ.get("SCCS_PEERS_PYTHON"):
        return given
    python = FOLDER / "peers" / "bin" / "python"
    if not python.exists():
        venv.create(FOLDER / "peers", with_pip=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "sccs-py==0.8.0", "cellrank"], check=True)
    return str(python)


def run(side: str, task: str, graph: str, limit: float | None = None, **env: str) -> dict[str, Any]:
    """Run one task. One that is stopped at ``limit`` seconds gives that as a lower bound."""
    python = sys.executable if side == "ours" else peers_python()
    command = [python, "-m", f"validation.benchmark.{side}", task, str(prepare(graph, FOLDER))]
    # Reading the graph and importing take well under the 15 s that are added.
    options = {"timeout": limit and limit + 15, "env": os.environ | env, "cwd": ROOT}
    try:
        done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options)
    except subprocess.TimeoutExpired:
        return {"seconds": limit, "stopped": True}
    return json.loads(done.stdout.splitlines()[-1])


def both_threads(task: str, graph: str) -> dict[str, Any]:
    """Return our figures on two threads, and on one under names that end in ``_1``."""
    one, two = (run("ours", task, graph, SCCS_NUM_THREADS=n) for n in "12")
    return two | {
        f"{key}_1": value for key, value in one.items() if "seconds" in key or "ns_" in key
    }


def against(row: dict[str, Any], name: str, peer: dict[str, Any], ours: str = "seconds") -> Any:
    """Add a peer's figures, and check that it found the same answer."""
    if not peer.get("difference", 0) < 1e-6 and name == "sccs_0_8":
        raise SystemExit(f"scCS and sccs disagree by {peer['difference']}")
    return (
        row
        | {f"{name}_{k}": v for k, v in peer.items()}
        | {f"{name}_ratio": peer["seconds"] / row[ours]}
    )


def scoring() -> Rows:
    """Scoring against scCS, which is stopped after 45 s or 22 times our time, if that is longer."""
    for graph in NAMES:
        row = {"graph": graph} | both_threads("scoring", graph)
        yield against(row, "sccs_0_8", run("peers", "scoring", graph, max(45, 22 * row["seconds"])))


def solve() -> Rows:
    """The solve alone, against SciPy and CellRank."""
    for graph in SOLVED_BY_PEERS:
        found = run("ours", "scoring", graph, SCCS_NUM_THREADS="2")
        row = {"graph": graph, "solve_seconds": found["solve_seconds"]}
        for peer in ("bicgstab", "cellrank"):
            row = against(row, peer, run("peers", peer, graph, 30), "solve_seconds")
        yield row


def inference() -> Rows:
    """Resampling, refits and the sensitivity grid, against scCS."""
    for task, graph in (
        ("resampling", "200k directed"),
        ("refits", "thymus"),
        ("grid", "pancreas"),
    ):
        row, peer = (
            {"task": task, "graph": graph} | both_threads(task, graph),
            run("peers", task, graph),
        )
        peer["seconds"] *= row.get("refits", 1)
        yield against(row, "sccs_0_8", peer)


def memory() -> Rows:
    """Peak memory, up to ten million cells."""
    for graph in ("200k 200 edges", "200k 10 fates", "1M directed"):
        yield {"graph": graph} | run("ours", "memory", graph)
    yield {"graph": "10M directed"} | run("ours", "tenfold", "1M directed")


def startup() -> Rows:
    """Import, whole processes, first-ever compilation, and the machine's memory bandwidth."""
    options = "--fate Alpha,Beta,Delta,Epsilon --obs-key label --ordering time --graph P -q --root"
    command = [sys.executable, "-m", "sccs", "score", prepare("pancreas", FOLDER), *options.split()]
    command += ["Ngn3 high EP,Pre-endocrine", "-o", FOLDER / "scores.csv"]
    with tempfile.TemporaryDirectory() as empty:
        work = {
            "python -c 'import sccs'": lambda: subprocess.run(
                [sys.executable, "-c", "import sccs"], check=True
            ),
            "sccs process, pancreas": lambda: run("ours", "process", "pancreas"),
            "sccs score, pancreas": lambda: subprocess.run(command, check=True),
            "scCS process, pancreas": lambda: run("peers", "process", "pancreas"),
        }
        for name, task in work.items():
            yield {"measure": name, "seconds": median_seconds(task, patience=60)[0]}
        first = median_seconds(lambda: run("ours", "process", "pancreas", NUMBA_CACHE_DIR=empty), 0)
        yield {"measure": "sccs process, pancreas, first ever", "seconds": first[0]}
    yield {"measure": "memory bandwidth"} | run("ours", "bandwidth", "pancreas")


PARTS = {part.__name__: part for part in (scoring, solve, inference, memory, startup, features)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in parts or PARTS:
        rows = []
        for row in PARTS[name]():
            print(json.dumps(row), flush=True)
            rows.append(row)
        table = pd.DataFrame(rows)
        table.to_csv(RESULTS / f"benchmark_{name}.csv", index=False, float_format="%.4g")
        if name == "scoring":
            draw(table, ROOT / "docs" / "figures" / "scaling.png")


main()
