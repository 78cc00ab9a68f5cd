"""Scoring time against the number of cells."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

_TOOLS = (("sccs_0_8_seconds", "scCS 0.8.0", "#D55E00"), ("seconds", "sccs", "#0072B2"))


def draw(table: pd.DataFrame, path: Path) -> None:
    """Save the scaling plot of the graphs with 4 fates and 30 edges a cell."""
    figure = Figure((6.4, 4), layout="constrained")
    ax = figure.subplots()
    for column, tool, colour in _TOOLS:
        for kind, style in (("directed", "-"), ("diffusive", "--")):
            rows = table[table["graph"].str.endswith(kind)]
            stopped = rows.get("sccs_0_8_stopped", pd.Series(index=rows.index)).notna() & (
                tool != "sccs"
            )
            done, cut = rows[~stopped], rows[stopped]
            ax.plot(
                done["cells"],
                done[column],
                style,
                marker="o",
                color=colour,
                label=f"{tool}, {kind}",
            )
            ax.plot(cut["cells"], cut[column], "^", color=colour, markerfacecolor="none")
    ax.plot([], [], "^", color=_TOOLS[0][2], markerfacecolor="none", label="stopped unfinished")
    ax.set(xscale="log", yscale="log", xlabel="Cells", ylabel="Seconds, from matrix to metrics")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, loc="lower right")
    figure.savefig(path, dpi=130)
