"""Draws the power curves from the tables of results."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from validation.calibration.common import ALPHA

_TESTS = {
    "pooled": ("Affinity, pooled scope", "#0072B2", "o-"),
    "condition": ("Affinity, condition scope", "#009E73", "s-"),
    "steering": ("Fate steering", "#D55E00", "^-"),
    "wilcoxon": ("Wilcoxon test on cells (not valid)", "#777777", "x:"),
}
_SIZES = {
    ("simulated", "state"): "Shift of state (cell SDs)",
    ("simulated", "velocity"): "Sideways velocity (1 turns it by 27°)",
    ("pancreas", "state"): "Shift of state (cell SDs)",
    ("pancreas", "velocity"): "Tilt of the edges (log weight per unit cosine)",
}


def _panel(axes: Axes, rows: pd.DataFrame) -> None:
    axes.axhline(ALPHA, color="black", linewidth=0.6, linestyle="--")
    for test, (label, colour, style) in _TESTS.items():
        axes.errorbar(
            rows["size"], rows[test], rows[f"{test}_se"], fmt=style, color=colour, label=label,
            markersize=4.5, linewidth=1.4, elinewidth=0.7,
        )  # fmt: skip
    axes.set_ylim(-0.03, 1.03)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)


def draw(results: Path, target: Path) -> None:
    """Draw one row of panels for each data set that has been measured."""
    paths = {name: results / f"calibration_power_{name}.csv" for name in ("simulated", "pancreas")}
    tables = {name: pd.read_csv(path) for name, path in paths.items() if path.exists()}
    figure = Figure(figsize=(8.4, 0.6 + 2.9 * len(tables)), layout="constrained")
    grid = figure.subplots(len(tables), 2, sharey=True, squeeze=False)
    for pair, (name, table) in zip(grid, tables.items(), strict=True):
        for axes, effect in zip(pair, ("state", "velocity"), strict=True):
            _panel(axes, table[table["effect"].isin(["none", effect])])
            change = "states shifted" if effect == "state" else "velocities changed"
            axes.set_title(f"{name.capitalize()}: {change}", loc="left", fontsize=11)
            axes.set_xlabel(_SIZES[name, effect])
        pair[0].set_ylabel("Experiments with p ≤ 0.05")
    legend = grid[0, 0].get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=2, frameon=False)
    target.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(target, dpi=130)
