"""Check ``associate_genes``: its error rates, known regulators, and its speed and memory.

    python validation/genes.py nulls
    SCCS_DATA=folder python validation/genes.py pancreas
    SCCS_PEERS_PYTHON=python-with-scCS python validation/genes.py speed

``speed`` writes a temporary file of about 3.5 GB, and needs Linux to measure memory. Each part
prints a table, and the exit status is 1 if a target is missed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy import stats

ROOT, FATES, LEVEL = "Progenitor", ["A", "B", "C"], 0.05
DESIGN = {"condition_obs_key": "condition", "replicate_obs_key": "replicate"}
SCENARIOS = (
    "replicate offsets",
    "replicate slopes",
    "donor slopes, paired",
    "depth follows the score",
    "depth follows the score, logged",
    "curved trends",
    "rare genes",
    "10% true, replicate slopes",
)
REGULATORS = {"Alpha": ["Arx"], "Beta": ["Pdx1", "Nkx6-1", "Pax4"], "Delta": ["Hhex"]}


def draw_genes(
    scenario: str, obs: pd.DataFrame, score: np.ndarray, n_genes: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return expression, and which genes go with the score in the population of replicates."""
    unit = obs["replicate"].cat.codes.to_numpy()
    score, shape = stats.zscore(score)[:, None], (unit.max() + 1, n_genes)
    true = np.arange(n_genes) < n_genes // 10 * ("true" in scenario)
    logs = rng.normal(-4.5 if "rare" in scenario else -0.7, 1, n_genes)
    logs = logs + rng.normal(0, 0.5, shape)[unit] + rng.normal(0, 0.4, (len(obs), 1))
    logs += score * true * 0.4 * (-1) ** np.arange(n_genes)
    if "slopes" in scenario:
        logs += score * rng.normal(0, 0.2, shape)[unit]
    if "depth" in scenario:
        logs += 0.4 * score
    if "curved" in scenario:
        time = stats.zscore(obs["pseudotime"].to_numpy())[:, None]
        logs += np.sin(time * rng.uniform(0.5, 2, n_genes) + rng.uniform(0, 7, n_genes))
    counts = rng.poisson(np.exp(logs)).astype(np.float32)
    if "logged" in scenario:
        return np.log1p(1e4 * counts / counts.sum(axis=1, keepdims=True)), true
    return counts, true


def null_run(scenario: str, scorer: Any, n_genes: int, seed: int) -> dict[str, float]:
    """Draw genes once for a scorer's root cells, and count what is found."""
    result, obs = scorer.score(), scorer.adata.obs
    root = result.is_root.to_numpy()
    # Resolved commitment rises with time, so that trends in time can confound it.
    metric = "resolved_commitment" if "curved" in scenario else "conditional_fate_affinity"
    score = result.values(metric).reshape(len(root), -1)[root, 0]
    rng = np.random.default_rng([seed, SCENARIOS.index(scenario)])
    matrix = np.zeros((len(obs), n_genes), np.float32)
    matrix[root], true = draw_genes(scenario, obs[root], score, n_genes, rng)
    table = scorer.associate_genes(
        metric=metric, fate="A", expression=anndata.AnnData(matrix, obs[[]])
    )
    table = table.dropna(subset="pvalue")
    real, found = true[table["gene"].astype(int)], table["pvalue_adj"].to_numpy() <= LEVEL
    varying = matrix[root][:, ~true & matrix.any(axis=0)][:, :200]
    return {
        "null p <= 0.05": (table["pvalue"][~real] <= LEVEL).mean(),
        "FDR": (found & ~real).sum() / max(found.sum(), 1),
        "power": found[real].mean() if real.any() else np.nan,
        "cell-level p <= 0.05": np.mean(stats.pearsonr(varying, score[:, None]).pvalue <= LEVEL),
    }


def nulls(options: argparse.Namespace) -> bool:
    """Measure the false discovery rate, beside the error rate of a correlation of all cells."""
    import sccs

    rows = []
    for units in (4, 12):
        for seed in range(options.runs):
            if seed % 20 == 0:
                scorers = {}
                for design in ("independent", "paired"):
                    paired = design == "paired"
                    each = units if paired else units // 2
                    adata = sccs.datasets.simulate(
                        2000, n_replicates=each, paired=paired, random_state=seed
                    )
                    scorers[paired] = sccs.PairScorer(
                        adata, ROOT, FATES, "cell_type", "pseudotime", **DESIGN, design=design
                    )
            for scenario in SCENARIOS:
                found = null_run(scenario, scorers["paired" in scenario], 600, seed)
                rows.append({"scenario": scenario, "units": units} | found)
    table = pd.DataFrame(rows).groupby(["scenario", "units"], sort=False).mean()
    print(
        f"{options.runs} runs of 600 genes and about 1,000 root cells\n{table.round(3).to_string()}"
    )
    # With no true genes the FDR is the share of runs with any discovery, which is binomial.
    most = stats.binom.ppf(1 - 0.01 / len(table), options.runs, LEVEL) / options.runs
    return bool((table["FDR"] <= most).all() and (table["null p <= 0.05"] <= 0.055).all())


def pancreas(options: argparse.Namespace) -> bool:
    """Report where known regulators rank. The target is the top tenth for their own fate."""
    import sccs

    folder = Path(os.environ["SCCS_DATA"])
    adata, counts = (
        anndata.read_h5ad(folder / f"{n}.h5ad") for n in ("pancreas", "pancreas_counts")
    )
    scorer = sccs.SingleScorer(adata, ["Ngn3 high EP", "Pre-endocrine"], [*REGULATORS, "Epsilon"])
    table = scorer.associate_genes(expression=counts).set_index(["fate", "gene"])
    known = table.loc[[(fate, gene) for fate, genes in REGULATORS.items() for gene in genes]]
    ranked = table.loc["Alpha", "rank"].count()
    print(f"{ranked:,} of {counts.n_vars:,} genes ranked\n{known[['rank', 'effect']].round(3)}")
    return bool((known["rank"] <= ranked / 10).all())


def write_large(path: Path, n_cells: int, n_genes: int) -> None:
    """Write a simulated graph with counts of which a tenth are not zero."""
    import sccs

    adata, rng = sccs.datasets.simulate(n_cells), np.random.default_rng(0)
    # The work does not depend on the values, so cells draw from 2,000 profiles.
    rates = rng.lognormal(-3.3, 1.7, n_genes) * rng.lognormal(0, 0.3, (2000, 1))
    matrix = sp.csr_matrix(rng.poisson(rates), dtype=np.float32)[rng.integers(2000, size=n_cells)]
    graph = {"transitions": sccs.graph.from_scvelo(adata)}
    anndata.AnnData(matrix, adata.obs, obsm=adata.obsm, obsp=graph).write_h5ad(path)
    print(f"{n_cells:,} cells x {n_genes:,} genes, {matrix.nnz:,} non-zero", flush=True)


def prepare(tool: str, path: str) -> Callable[[], Any]:
    """Load and score, and return the call to measure."""
    adata = anndata.read_h5ad(path, backed="r" if "backed" in tool else None)
    if tool.startswith("scCS"):
        import scCS

        adata.obs["velocity_pseudotime"] = adata.obs["pseudotime"]
        peer = scCS.SingleScorer(adata, ROOT, FATES, obs_key="cell_type")
        peer.build_embedding("velocity_pseudotime", verbose=False)
        peer.fit(adata.obsp["transitions"], scoring_mode="future_fate", verbose=False)
        peer.score(verbose=False)
        units = {"inference_unit": "replicate", "replicate_key": "replicate"}
        options = units if "replicates" in tool else {}
        return lambda: peer.get_commitment_associated_genes(
            outcome="directional_affinity", verbose=False, **options
        )
    import sccs

    base = ROOT, FATES, "cell_type", "pseudotime"
    # Compiled code is cached after an installation's first call, so that call is not timed.
    sccs.SingleScorer(sccs.datasets.simulate(500, n_genes=20), *base).associate_genes()
    scorer = sccs.SingleScorer(adata, *base, transition_matrix="transitions")
    scorer.score()
    key = "replicate" if "replicates" in tool else None
    return lambda: scorer.associate_genes(replicate_obs_key=key)


def resident(field: str) -> float:
    """Return a memory figure of this process, in GB."""
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e9


def measure(tool: str, path: str) -> None:
    """Print one call's times, and its peak memory beyond what was in use before."""
    call = prepare(tool, path)
    Path("/proc/self/clear_refs").write_text("5")  # resets this process's peak
    before, wall, cpu = resident("VmRSS"), time.perf_counter(), time.process_time()
    call()
    times = {"seconds": time.perf_counter() - wall, "CPU seconds": time.process_time() - cpu}
    print(json.dumps(times | {"extra GB": resident("VmHWM") - before}))


def speed(options: argparse.Namespace) -> bool:
    """Time each tool in a process of its own. The targets are 5 times scCS's speed, and 2 GB."""
    tools = dict.fromkeys(("sccs", "sccs, replicates", "sccs, replicates, backed"), sys.executable)
    tools |= dict.fromkeys(("scCS", "scCS, replicates"), os.environ["SCCS_PEERS_PYTHON"])
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        write_large(path := Path(folder, "large.h5ad"), options.cells, options.genes)
        for tool, python in tools.items():
            command = [python, __file__, "--measure", tool, str(path)]
            done = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
            rows[tool] = json.loads(done.stdout.splitlines()[-1])
            print(tool, rows[tool], file=sys.stderr)
    table = pd.DataFrame(rows).T
    seconds = table["seconds"]
    ratios = [seconds[f"scCS{kind}"] / seconds[f"sccs{kind}"] for kind in ("", ", replicates")]
    print(f"{table.round(2)}\n{ratios[0]:.1f} times as fast; {ratios[1]:.1f} with replicates")
    return bool(min(ratios) >= 5 and table["extra GB"].filter(like="sccs").max() < 2)


def main() -> int:
    """Run the chosen parts."""
    parts = {part.__name__: part for part in (nulls, pancreas, speed)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument(
        "parts", nargs="*", help="nulls, pancreas or speed; by default the first two"
    )
    parser.add_argument("--runs", type=int, default=100)
    parser.add_argument("--cells", type=int, default=200_000)
    parser.add_argument("--genes", type=int, default=20_000)
    parser.add_argument("--measure", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    if options.measure:
        measure(*options.measure)
        return 0
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no such part: {', '.join(unknown)}")
    missed = [name for name in options.parts or ("nulls", "pancreas") if not parts[name](options)]
    print(f"Missed: {', '.join(missed)}" if missed else "All targets met")
    return int(bool(missed))


if __name__ == "__main__":
    sys.exit(main())
