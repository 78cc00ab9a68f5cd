"""Check that an expression matrix costs `sccs score` no memory.

The same simulated cells are saved with and without a dense X of 2 GB. Each file is scored in a
fresh process, whose peak resident memory is compared. A process that reads X shows that the
measurement would notice. Needs Linux or macOS, and 2 GB of temporary disk space.

    python validation/memory_h5ad.py
"""

import filecmp
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from multiprocessing import get_context
from pathlib import Path

N_CELLS, N_GENES, REPEATS, ALLOWED = 50_000, 10_000, 3, 1.10
OPTIONS = "--root Progenitor --fate A,B,C --obs-key cell_type --ordering pseudotime --quiet"


def write_files(bare: Path, full: Path) -> None:
    """Save the cells twice, the second time with X."""
    import h5py
    import numpy as np
    import pandas as pd
    from anndata import AnnData

    import sccs

    cells = sccs.datasets.simulate(N_CELLS)
    genes = pd.DataFrame(index=[f"gene{i}" for i in range(N_GENES)])
    AnnData(obs=cells.obs, var=genes, obsp=dict(cells.obsp)).write_h5ad(bare)
    shutil.copy(bare, full)
    block = np.random.default_rng(0).random((1000, N_GENES), dtype=np.float32)
    with h5py.File(full, "r+") as file:
        matrix = file.create_dataset("X", (N_CELLS, N_GENES), np.float32)
        matrix.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for start in range(0, N_CELLS, len(block)):
            matrix[start : start + len(block)] = block


def peak_megabytes(*arguments: object) -> float:
    """Run Python with these arguments and return its peak resident memory."""
    with subprocess.Popen([sys.executable, *map(str, arguments)]) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {arguments}")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def score(path: Path) -> float:
    """Score a file, and return the memory that took."""
    table = path.with_suffix(".csv")
    return peak_megabytes("-m", "sccs", "score", path, *OPTIONS.split(), "-o", table)


def main() -> None:
    """Print the peaks, and fail if X costs more than 10%."""
    with tempfile.TemporaryDirectory() as folder:
        bare, full = Path(folder, "bare.h5ad"), Path(folder, "full.h5ad")
        # A child's peak starts at its parent's, so this process must stay small.
        writer = get_context("spawn").Process(target=write_files, args=(bare, full))
        writer.start()
        writer.join()
        score(bare)  # compiling takes memory of its own
        peaks = [statistics.median(score(path) for _ in range(REPEATS)) for path in (bare, full)]
        control = peak_megabytes("-c", "import anndata, sys; anndata.read_h5ad(sys.argv[1])", full)
        for path, peak in zip((bare, full), peaks, strict=True):
            print(f"sccs score, file of {path.stat().st_size / 1e6:,.0f} MB: peak {peak:,.0f} MB")
        print(f"anndata.read_h5ad of the larger file: peak {control:,.0f} MB")
        print(f"With X over without: {peaks[1] / peaks[0]:.3f} (allowed {ALLOWED})")
        if not filecmp.cmp(bare.with_suffix(".csv"), full.with_suffix(".csv"), shallow=False):
            sys.exit("The two files gave different scores.")
        if control < 4 * N_CELLS * N_GENES / 1e6:
            sys.exit("The measurement did not notice X being read.")
        if peaks[1] > ALLOWED * peaks[0]:
            sys.exit("X cost more memory than allowed.")


if __name__ == "__main__":
    main()
