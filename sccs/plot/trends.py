"""Scores and genes along the ordering, with bands from replicates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import stdtrit

from sccs import limits
from sccs._arguments import number, several, whole
from sccs._labels import label_text
from sccs._typing import Floats, Ints
from sccs.analysis.result import ScoreResult
from sccs.errors import InputError
from sccs.plot._canvas import Target, drawing, key
from sccs.plot._cells import Cells, Groups, Shade
from sccs.plot._style import GREY, INK, fate_colors
from sccs.plot._text import extent, label_axes, wrap

_MARKERS = "osD^v<>PXh"
_MAX_LINES = 64


def along_ordering(
    result: ScoreResult,
    metric: Any = "directional_affinity",
    fate: Any = None,
    adata: Any = None,
    *,
    condition: Any = None,
    replicate: Any = None,
    population: Any = "root",
    n_bins: int = 10,
    min_cells: int = 5,
    confidence_level: float = 0.95,
    ax: Target | None = None,
) -> Target:
    """Draw the mean of a metric in bins of the ordering that hold equal numbers of cells.

    With ``replicate``, a point is the mean of the replicates' means in a bin, and the band is their
    t interval, pointwise and cut at the metric's range. Without, there is no band: cells are not
    independent.

    Parameters
    ----------
    result
        The scores.
    metric, fate
        One or several of each. By default every fate's affinity.
    adata
        Supplies columns and colours.
    condition, replicate
        A column's name, or a label for each of the data's cells. Each condition is a line.
    population
        The cells to use, as in ``result.summary``.
    n_bins
        The number of bins. Tied values stay in one bin, so there may be fewer.
    min_cells
        A replicate counts in a bin where it has this many defined cells.
    confidence_level
        The level of the bands, which need three replicates in a bin.
    ax
        Where to draw; see :mod:`sccs.plot`.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate()
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> figure = along_ordering(
    ...     result, "CFA", "A", adata, condition="condition", replicate="replicate",
    ...     ax=sccs.plot.figure(),
    ... )
    >>> int(sccs.plot.source_data(figure)["trends"]["n_replicates"].max())
    5
    """
    cells = Cells(result, adata)
    shades = [shade for name in several(metric) or [metric] for shade in cells.metric(name, fate)]
    trends = _Trends.build(
        cells,
        _ordering(result),
        condition,
        replicate,
        population,
        n_bins,
        min_cells,
        confidence_level,
    )
    if condition is not None:
        return trends.draw([[shade] for shade in shades], None, ax)
    panels = [
        [s for s in shades if s.label == label] for label in dict.fromkeys(s.label for s in shades)
    ]
    return trends.draw(panels, fate_colors(result, adata), ax)


def gene_trends(
    result: ScoreResult,
    adata: Any,
    genes: Any,
    along: str = "ordering",
    fate: Any = None,
    *,
    layer: str | None = None,
    condition: Any = None,
    replicate: Any = None,
    population: Any = "root",
    n_bins: int = 10,
    min_cells: int = 5,
    confidence_level: float = 0.95,
    ax: Target | None = None,
) -> Target:
    """Draw the mean expression of genes in bins of the ordering, a fate's affinity or a metric.

    Raw counts are normalised as in ``associate_genes``. Unlike its effects, these means are not
    adjusted for anything. The other arguments are those of :func:`along_ordering`.

    Parameters
    ----------
    adata
        The same cells, with their genes.
    genes
        One or several, each in a panel.
    along
        ``"ordering"``, a fate (for its affinity) or a metric.
    fate
        The fate of a metric that has one value for each.
    layer
        The layer with the expression; by default ``X``.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(n_genes=50)
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> figure = gene_trends(result, adata, "gene1", along="A", ax=sccs.plot.figure())
    >>> means = sccs.plot.source_data(figure)["trends"]["mean"]
    >>> bool(means.iloc[-1] > means.iloc[0])
    True
    """
    cells, names = Cells(result, adata), list(dict.fromkeys(map(label_text, several(genes))))
    if adata is None or not names:
        raise InputError("`genes` must name at least one gene, and `adata` must hold them.")
    if along == "ordering":
        axis = _ordering(result)
    else:
        is_fate = label_text(along) in result.fates
        axis, *others = cells.metric(
            *(("directional_affinity", along) if is_fate else (along, fate))
        )
        if others:
            raise InputError(f"`along` {along!r} has a value for each fate, so name one `fate`.")
    trends = _Trends.build(
        cells, axis, condition, replicate, population, n_bins, min_cells, confidence_level
    )
    panels = [[shade] for shade in cells.genes(names, layer, "genes")]
    return trends.draw(panels, {} if condition is None else None, ax)


def _ordering(result: ScoreResult) -> Shade:
    problem = result.problem
    name = "Ordering" if problem.ordering_name == "a supplied vector" else problem.ordering_name
    return Shade(
        "ordering", f"−{name}" if problem.inverted else name, "", result.ordering.to_numpy()
    )


@dataclass(frozen=True)
class _Trends:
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
    ) -> "_Trends":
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

    def summarise(self, shade: Shade) -> pd.DataFrame:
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
        """Draw a line for each condition or, given their ``colors``, for each of a panel's shades."""
        entries, tables = {}, []
        xlabel = ": ".join(filter(None, (self.axis.label, self.axis.title)))
        with drawing(ax) as canvas:
            rows, columns, width = canvas.arrange(len(panels), 1.7)
            titles = [
                wrap(shades[0].title if len(shades) == 1 else "", width - 0.5) for shades in panels
            ]
            height = min(0.5 * width + 0.65, 2.2) + extent(titles)[1]
            axes = canvas.panels(len(panels), rows, columns, rows * height)
            for panel, shades, title in zip(axes, panels, titles, strict=True):
                for place, shade in enumerate(shades):
                    tables.append(table := self.summarise(shade))
                    for index, (name, color) in enumerate(self.conditions.colors.items()):
                        own = table[table["condition"] == name]
                        if colors is not None:
                            name, color = (
                                shade.title * (len(shades) > 1),
                                colors.get(shade.title, INK),
                            )
                        entries[name] = self._line(panel, own, color, place + index)
                label_axes(panel, wrap(xlabel, width - 0.3), wrap(shades[0].label, 1.4), title)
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
        if "ci_lower" in rows:
            ax.fill_between(
                self.centres,
                rows["ci_lower"],
                rows["ci_upper"],
                color=color,
                alpha=0.18,
                linewidth=0,
            )
        style = {"marker": _MARKERS[index % len(_MARKERS)], "markersize": 2.8, "markeredgewidth": 0}
        return ax.plot(self.centres, rows["mean"], color=color, linewidth=1, **style)[0]
