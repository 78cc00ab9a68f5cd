"""Run ``python -m validation.calibration [PART ...]`` from the top of the repository."""

import os
import time
import warnings
from importlib import import_module
from pathlib import Path

import click
import pandas as pd

import sccs

_TOP = Path(__file__).parents[2]
#: For each part: its module, its function and the environment variables that it needs.
_PARTS = {
    "coverage": ("coverage", "run", []),
    "nulls": ("nulls", "run", []),
    "nulls_peer": ("nulls", "run_peer", ["SCCS_PEERS_PYTHON"]),
    "thymus": ("thymus", "run", ["SCCS_DATA"]),
    "thymus_peer": ("thymus", "run_peer", ["SCCS_DATA", "SCCS_PEERS_PYTHON"]),
    "power_simulated": ("power", "run_simulated", []),
    "power_pancreas": ("power", "run_pancreas", ["SCCS_DATA"]),
    "planning": ("power", "run_planning", []),
    "uneven": ("uneven", "run", []),
}


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice([*_PARTS, "figure"]))
@click.option("--scale", default=1.0, type=click.FloatRange(0.1), help="Multiplies all repeats.")
@click.option("--out", default=_TOP / "validation" / "results", type=click.Path(path_type=Path))
@click.option(
    "--figure", default=_TOP / "docs" / "figures" / "power.png", type=click.Path(path_type=Path)
)
def main(parts: tuple[str, ...], scale: float, out: Path, figure: Path) -> None:
    """Measure error rates, coverage and power. Without PARTS, all of them."""
    warnings.simplefilter("ignore", sccs.Caution)
    out.mkdir(parents=True, exist_ok=True)
    for part in (part for part in _PARTS if part in parts or not parts):
        module, function, needs = _PARTS[part]
        if missing := [name for name in needs if name not in os.environ]:
            click.echo(f"{part}: skipped; set {' and '.join(missing)}.")
            continue
        start, rows = time.process_time(), []
        for row in getattr(import_module(f"{__package__}.{module}"), function)(scale):
            rows.append(row)
            click.echo(
                pd.DataFrame([row]).round(3).to_csv(index=False, header=len(rows) == 1), nl=False
            )
        pd.DataFrame(rows).round(4).to_csv(out / f"calibration_{part}.csv", index=False)
        click.echo(f"{part}: {time.process_time() - start:.0f} s of processor time.\n")
    if "figure" in parts or not parts:
        import_module(f"{__package__}.figure").draw(out, figure)


if __name__ == "__main__":
    main()
