"""How a population divides among statuses, fates and directions."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection, PolyCollection
from matplotlib.patches import Circle, Wedge

from sccs import metrics
from sccs._arguments import choice, several, whole
from sccs._typing import Floats, Ints, Mask
from sccs.analysis.result import ScoreResult
from sccs.errors import InputError
from sccs.plot._canvas import Target, drawing, key
from sccs.plot._cells import Cells, Groups
from sccs.plot._style import GREY, PALE
from sccs.plot._text import LITERAL, extent, wrap
from sccs.stats.outcomes import column_means

_KINDS = {"status": "Share of cells", "fate": "Fate composition"}
_MAX_BARS = 500


def composition(
    result: ScoreResult,
    by: Any = None,
    adata: Any = None,
    *,
    kind: Any = ("status", "fate"),
    population: Any = "root",
    ax: Target | None = None,
) -> Target:
    """Draw stacked bars of the cells' status, and of each fate's share of their contributions.

    Bars pool cells, so they describe and do not test. For a comparison of conditions, use
    :func:`superplot` with the metric ``"commitment_composition"``.

    Parameters
    ----------
    result
        The scores.
    by
        A column's name, or a label for each of the data's cells: one bar for each label. By default
        the cells' own labels.
    adata
        Supplies that column and the clusters' colours.
    kind
        ``"status"``, ``"fate"`` or both.
    population
        The cells to count, as in ``result.summary``.
    ax
        Where to draw; see :mod:`sccs.plot`.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(n_cells=1000)
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> figure = composition(result, "condition", adata, ax=sccs.plot.figure())
    >>> sccs.plot.source_data(figure)["fate"].groupby("subset")["share"].sum().round(9).tolist()
    [1.0, 1.0]
    """
    cells = Cells(result, adata)
    kinds = [choice(name, "kind", list(_KINDS)) for name in several(kind) or [kind]]
    subsets = cells.groups("label" if by is None else by, "by")
    codes = np.where(cells.members(population), subsets.codes, -1)
    counts = np.bincount(codes + 1, minlength=len(subsets.colors) + 1)[1:]
    used = np.flatnonzero(counts)
    if not 0 < len(used) <= _MAX_BARS:
        raise InputError(
            f"`by` has {len(used):,} labels in `population`; 1 to {_MAX_BARS} can be drawn."
        )
    names = np.array(subsets.names, object)[used]
    labels = [wrap(f"{name} ({n:,})", 1.6) for name, n in zip(names, counts[used], strict=True)]
    left, row = extent(labels)
    tables: dict[str, pd.DataFrame] = {}
    entries: dict[str, Any] = {}
    with drawing(ax) as canvas:
        canvas.choose_width(left + 1.3 * len(kinds))
        panels = canvas.panels(len(kinds), 1, len(kinds), len(used) * (row + 0.07) + 0.55)
        for panel, name in zip(panels, kinds, strict=True):
            shares, groups = _shares(cells, name, codes, len(counts))
            shares, k = shares[used], len(groups.colors)
            _stack(panel, np.nan_to_num(shares), list(groups.colors.values()))
            panel.set(xlabel=_KINDS[name], yticks=[])
            seen = zip(groups.colors.items(), np.nansum(shares, axis=0), strict=True)
            entries |= {label: key("s", color) for (label, color), total in seen if total}
            sizes = {"subset": names.repeat(k), "n_cells": counts[used].repeat(k)}
            tables[name] = pd.DataFrame(
                sizes | {name: groups.names * len(used), "share": shares.ravel()}
            )
        panels[0].set_yticks(range(len(used)), labels, **LITERAL)
        canvas.legend(entries)
        return canvas.finish(**tables)


def _shares(cells: Cells, kind: str, codes: Ints, n_subsets: int) -> tuple[Floats, Groups]:
    """Return the shares, as subsets by statuses or fates, and those groups."""
    if kind == "status":
        groups = cells.groups("status", "kind")
        values: Floats = np.eye(len(groups.colors))[groups.codes]
    else:
        groups = cells.groups("dominant_fate", "kind")
        values = cells.result.values("commitment_contribution")
    means = column_means(values, codes, n_subsets)[0]
    totals = means.sum(axis=1, keepdims=True)
    return means / np.where(totals > 0, totals, np.nan), groups


def _stack(ax: Axes, shares: Floats, colors: list[str]) -> None:
    ends = shares.cumsum(axis=1)
    boxes = [
        [(a, row - 0.4), (b, row - 0.4), (b, row + 0.4), (a, row + 0.4)]
        for row in range(len(shares))
        for a, b in zip(ends[row] - shares[row], ends[row], strict=True)
    ]
    ax.add_collection(PolyCollection(boxes, facecolors=colors, edgecolors="white", linewidths=0.3))
    ax.set(xlim=(0, 1), ylim=(len(shares) - 0.45, -0.55))
    ax.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)


def rose(
    result: ScoreResult,
    adata: Any = None,
    split_by: Any = None,
    *,
    population: Any = "root",
    n_bins: int | None = None,
    ax: Target | None = None,
) -> Target:
    """Draw the directions of the cells' next steps, in instantaneous mode.

    The fates stand evenly round a circle, and each petal's area is its share of the cells that have
    a direction. Up to three fates the angle is exact. With more it is a projection, and a step
    between two fates can point at a third, so petals are coloured by the cells' dominant fate.

    Parameters
    ----------
    result, adata, split_by, ax
        As for :func:`star`.
    population
        The cells to count, as in ``result.summary``.
    n_bins
        The number of petals. By default about 24, with one centred on each fate.

    Examples
    --------
    >>> import sccs
    >>> result = sccs.SingleScorer(
    ...     sccs.datasets.simulate(), "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime",
    ...     scoring_mode="instantaneous",
    ... ).score()
    >>> figure = rose(result, ax=sccs.plot.figure())
    >>> float(sccs.plot.source_data(figure)["petals"]["share"].sum().round(9))
    1.0
    """
    cells = Cells(result, adata)
    if result.scoring_mode != metrics.INSTANTANEOUS:
        raise InputError("`result` must have `scoring_mode` 'instantaneous' to have directions.")
    k = len(result.fates)
    n = k * max(round(24 / k), 1) if n_bins is None else whole(n_bins, "n_bins", 2, 360)
    subsets, fates = cells.groups(split_by, "split_by"), cells.groups("dominant_fate", "color")
    kept = cells.members(population) & (fates.codes >= 0) & (subsets.codes >= 0)
    counts = np.zeros((len(subsets.colors), n, k), int)
    np.add.at(counts, (subsets.codes[kept], _petal(result, kept, n), fates.codes[kept]), 1)
    totals = counts.sum(axis=(1, 2))
    shares = counts / np.maximum(totals, 1)[:, None, None]
    names = [wrap(name, 0.9) for name in result.fates]
    with drawing(ax) as canvas:
        beside = 2 * extent(names)[0]
        rows, columns, width = canvas.arrange(len(counts), 1.4 + beside)
        panels = canvas.panels(
            len(counts),
            rows,
            columns,
            rows * (min(width - beside, 2.2) + 0.4 + 2 * extent(names)[1]),
        )
        for panel, own, name, total in zip(panels, shares, subsets.names, totals, strict=True):
            _draw_petals(panel, own, shares.sum(axis=2).max(), fates, names)
            title = f"{name} ({total:,} cells)" if name else f"{total:,} cells with a direction"
            panel.set_title(wrap(title, width), pad=8 + 72 * extent(names)[1], **LITERAL)
        index = pd.MultiIndex.from_product(
            [subsets.names, 360 * np.arange(n) / n, result.fates],
            names=["subset", "degrees_clockwise", "dominant_fate"],
        )
        table = pd.DataFrame({"n_cells": counts.ravel(), "share": shares.ravel()}, index)
        table = table[table["n_cells"] > 0].reset_index()
        return canvas.finish(petals=table if subsets.name else table.drop(columns="subset"))


def _petal(result: ScoreResult, kept: Mask, n: int) -> Ints:
    """Return which of n petals holds each kept cell's direction."""
    k = len(result.fates)
    plane = result.values("fate_cosine_similarity")[kept] @ np.exp(2j * np.pi * np.arange(k) / k)
    return np.floor(np.angle(plane) / (2 * np.pi) * n + 0.5).astype(int) % n


def _draw_petals(ax: Axes, shares: Floats, largest: float, fates: Groups, names: list[str]) -> None:
    """Draw petals clockwise from the top, in a circle of radius 1."""
    step = next(s for s in (0.01, 0.02, 0.05, 0.1, 0.2, 0.25, 0.5) if largest <= 4 * s)
    rings = step * np.arange(1, max(np.ceil(largest / step), 1) + 1)
    gap = np.pi / len(names)
    for share in rings:
        radius = np.sqrt(share / rings[-1])
        ax.add_patch(Circle((0, 0), radius, fill=False, color=PALE, linewidth=0.5, zorder=0))
        if share in (rings[0], rings[-1]):
            ax.text(
                radius * np.sin(gap),
                radius * np.cos(gap),
                f"{share:.0%}",
                size="small",
                color="#555555",
                ha="center",
                va="center",
            )
    radii = np.sqrt(np.pad(shares.cumsum(axis=1), ((0, 0), (1, 0))) / rings[-1])
    colors, half = list(fates.colors.values()), 180 / len(shares)
    places = np.argwhere(shares > 0)
    wedges = [
        Wedge(
            (0, 0),
            radii[p, f + 1],
            90 - (2 * p + 1) * half,
            90 - (2 * p - 1) * half,
            width=radii[p, f + 1] - radii[p, f],
        )
        for p, f in places
    ]
    fill = [colors[f] for f in places[:, 1]]
    ax.add_collection(PatchCollection(wedges, facecolors=fill, edgecolors="white", linewidths=0.3))
    for index, name in enumerate(names):
        x, y = np.sin(2 * gap * index), np.cos(2 * gap * index)
        ax.plot([0, x], [0, y], color=GREY, linewidth=0.4, zorder=0)
        ax.plot(x, y, "o", color=colors[index], markersize=4, clip_on=False)
        side = ("right", "center", "left")[int(np.sign(round(x, 6))) + 1]
        level = "center" if abs(y) < 0.9 else "bottom" if y > 0 else "top"
        ax.text(1.09 * x, 1.07 * y, name, ha=side, va=level, **LITERAL)
    ax.set(xlim=(-1.02, 1.02), ylim=(-1.02, 1.02), aspect="equal")
    ax.set_axis_off()
