"""Means in bins of one axis, drawn as lines with bands from replicates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import stdtrit

from sccs import limits
from sccs._arguments import number, whole
from sccs._typing import Floats, Ints
from sccs.errors import InputError
from sccs.plot._canvas import Target, drawing, key
from sccs.plot._cells import Cells, Groups, Shade
from sccs.plot._style import GREY, INK
from sccs.plot._text import decimals, extent, fixed, label_axes, wrap

_MARKERS = "osD^v<>PXh"
_MAX_LINES = 64


def _share_ranges(axes: Sequence[Axes], scales: Sequence[str]) -> None:
    """Give the panels of one metric the same range."""
    for scale in set(scales):
        own = [ax for ax, name in zip(axes, scales, strict=True) if name == scale]
        ends = np.array([ax.get_ylim() for ax in own])
        for ax in own:
            ax.set_ylim(ends.min(), ends.max())


@dataclass(frozen=True)
class Curves:
    """Cells sorted into conditions, replicates and bins of one axis."""

    axis: Shade
    rows: Ints
    bins: Ints
    centres: Floats
    conditions: Groups
    replicates: Groups
    min_cells: int
    level: float

    @classmethod
    def build(
        cls,
        cells: Cells,
        axis: Shade,
        condition: Any,
        replicate: Any,
        population: Any,
        n_bins: int,
        min_cells: int,
        level: float,
    ) -> "Curves":
        conditions, replicates = (
            cells.groups(condition, "condition"),
            cells.groups(replicate, "replicate"),
        )
        if len(conditions.colors) > _MAX_LINES:
            raise InputError(
                f"`condition` has {len(conditions.colors):,} labels; the limit is {_MAX_LINES}."
            )
        known = np.isfinite(axis.values) & (conditions.codes >= 0) & (replicates.codes >= 0)
        rows = np.flatnonzero(cells.members(population) & known)
        if not len(rows):
            raise InputError(f"`population` has no cell with a value of {axis.label!r} and labels.")
        x = axis.values[rows]
        cuts = np.quantile(
            x, np.linspace(0, 1, whole(n_bins, "n_bins", 1, 1000) + 1)[1:-1], method="lower"
        )
        bins = np.searchsorted(np.unique(cuts), x)
        centres = np.bincount(bins, x) / np.bincount(bins)
        least = whole(min_cells, "min_cells", 1, limits.MAX_CELLS)
        level = number(level, "confidence_level", 0, 1, exclusive=True)
        return cls(axis, rows, bins, centres, conditions, replicates, least, level)

    @property
    def ranked(self) -> bool:
        """Whether bins are spaced evenly. A score often has nearly one value in most cells."""
        return self.axis.name != "ordering"

    def summarize(self, shade: Shade) -> pd.DataFrame:
        """Return each condition's mean and interval in each bin."""
        codes = [self.conditions.codes[self.rows], self.bins, self.replicates.codes[self.rows]]
        samples = pd.Series(shade.values[self.rows]).groupby(codes).agg(["mean", "count"])
        groups = samples[samples["count"] >= self.min_cells].groupby(level=[0, 1])
        mean, n = groups["mean"].mean(), groups.size()
        condition, bins = (mean.index.get_level_values(level).to_numpy(int) for level in (0, 1))
        columns = {
            "variable": shade.name,
            "condition": np.array(self.conditions.names, object)[condition],
            "bin": bins,
            self.axis.name: self.centres[bins],
            "mean": mean,
            "n_cells": groups["count"].sum(),
        }
        if self.replicates.name:
            half = groups["mean"].sem() * stdtrit(n.where(n >= 3) - 1, (1 + self.level) / 2)
            low, high = ((mean + side * half).clip(*shade.bounds) for side in (-1, 1))
            columns |= {"ci_lower": low, "ci_upper": high, "n_replicates": n}
        return pd.DataFrame(columns).reset_index(drop=True)

    def draw(
        self, panels: Sequence[Sequence[Shade]], colors: dict[str, str] | None, ax: Target | None
    ) -> Target:
        """Draw a line for each condition or, given their ``colors``, for each shade in a panel."""
        entries, tables = {}, []
        xlabel = ": ".join(filter(None, (self.axis.label, self.axis.title)))
        xlabel += " (bins of equal size)" * self.ranked
        with drawing(ax) as canvas:
            rows, columns, width = canvas.arrange(len(panels), 1.7)
            titles = [
                wrap(shades[0].title if len(shades) == 1 else "", width - 0.5) for shades in panels
            ]
            height = min(0.5 * width + 0.65, 2.2) + extent(titles)[1]
            axes = canvas.panels(len(panels), rows, columns, rows * height)
            for panel, shades, title in zip(axes, panels, titles, strict=True):
                for place, shade in enumerate(shades):
                    tables.append(table := self.summarize(shade))
                    for index, (name, color) in enumerate(self.conditions.colors.items()):
                        own = table[table["condition"] == name]
                        if colors is not None:
                            name, color = (
                                shade.title * (len(shades) > 1),
                                colors.get(shade.title, INK),
                            )
                        entries[name] = self._line(panel, own, color, place + index)
                label_axes(panel, wrap(xlabel, width - 0.3), wrap(shades[0].label, 1.4), title)
            _share_ranges(axes, [shades[0].scale for shades in panels])
            table = pd.concat(tables)
            entries.pop("", None)
            if "ci_lower" in table and table["ci_lower"].notna().any():
                band = key("", GREY, linestyle="-", linewidth=5, alpha=0.3, solid_capstyle="butt")
                entries[f"{100 * self.level:g}% CI across replicates"] = band
            canvas.legend(entries)
            return canvas.finish(
                trends=table if self.conditions.name else table.drop(columns="condition")
            )

    def _line(self, ax: Axes, rows: pd.DataFrame, color: str, index: int) -> Any:
        # A bin without a value breaks the line.
        rows = rows.set_index("bin").reindex(range(len(self.centres)))
        x = np.arange(len(rows)) if self.ranked else self.centres
        if self.ranked:
            ticks = np.unique(np.linspace(0, x[-1], 4).round().astype(int))
            places = decimals(self.centres)
            ax.set_xticks(ticks, [fixed(centre, places) for centre in self.centres[ticks]])
        if "ci_lower" in rows:
            ax.fill_between(x, rows["ci_lower"], rows["ci_upper"], color=color, alpha=0.2, lw=0)
        marker = _MARKERS[index % len(_MARKERS)]
        return ax.plot(x, rows["mean"], color=color, lw=1, marker=marker, ms=2.8, mew=0)[0]
