"""Cells as points or, when they are many, as bins: one panel for each colouring and subset."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from sccs._typing import Floats, Ints
from sccs.errors import InputError
from sccs.plot._canvas import Canvas, Target, key
from sccs.plot._cells import Groups, Shade
from sccs.plot._style import PALE, SEQUENTIAL, SIGNED
from sccs.plot._text import LITERAL, extent, wrap

#: Cells up to which each is a point. More are averaged in a grid with `_BINS` to a side.
MAX_POINTS, _BINS = 50_000, 200
_MAX_CATEGORIES = 100
_BACKGROUND = (0.94, 0.94, 0.94, 1.0)
#: Inches for a colour bar.
_BAR = 0.55


@dataclass(frozen=True)
class Plane:
    """Where the scored cells lie, and any others that are shown behind them."""

    names: pd.Index
    points: Floats
    axes: tuple[str, str]
    others: Floats

    @cached_property
    def box(self) -> Floats:
        """The lowest and the highest of each coordinate, as rows."""
        every = np.concatenate([self.points, self.others]).T
        low, high = np.nan_to_num([(np.fmin.reduce(x), np.fmax.reduce(x)) for x in every]).T
        return np.array([low, high]) + np.outer([-0.5, 0.5], low == high)

    @cached_property
    def lots(self) -> Floats:
        """Decides which cells are drawn on top, apart from any jitter made from the same names."""
        return scramble(self.names) * 2**10 % 1

    def bins(self, points: Floats) -> Ints:
        """Return the bin of each point."""
        scaled = (points - self.box[0]) * (_BINS / (self.box[1] - self.box[0]))
        x, y = np.minimum(scaled.astype(int), _BINS - 1).T
        return y * _BINS + x


def scramble(names: pd.Index) -> Floats:
    """Return a number in [0, 1) that looks random and depends only on each cell's name."""
    return pd.util.hash_array(names.to_numpy(object), categorize=False) / 2.0**64


def scatter(
    canvas: Canvas,
    plane: Plane,
    colorings: Sequence[Shade | Groups],
    subsets: Groups,
    decorate: Callable[[Axes], None],
    *,
    shape: float = 0.85,
    panel_width: float = 1.6,
    behind: bool = True,
    keys: dict[str, Any] | None = None,
) -> Target:
    """Draw the panels, whose height over their width is ``shape``.

    ``behind`` shows the other subsets' cells in pale, and ``keys`` go into the legend.
    """
    scales, binned = _scales(colorings), len(plane.points) > MAX_POINTS
    panels, width = _panels(canvas, colorings, subsets, len(scales), shape, panel_width)
    # Drawn in a scrambled order, so that no group hides another whatever the order of the rows.
    order = np.arange(len(plane.points)) if binned else np.argsort(plane.lots)
    order, tables = order[np.isfinite(plane.points.sum(axis=1))[order]], []
    shown = order[subsets.codes[order] >= 0]
    size = np.clip(
        900 * width**2 / max(len(order if behind else shown) + len(plane.others), 1), 1, 12
    )
    for ax, coloring, subset in panels:
        own = subsets.codes[order] == subset
        scale = scales[coloring.scale] if isinstance(coloring, Shade) else _categories(coloring)
        rest = np.concatenate([plane.others, plane.points[order[~own & behind]]])
        _draw_background(ax, plane, rest, size)
        if binned:
            tables.append(_draw_bins(ax, plane, order[own], coloring, scale))
            if subsets.name:
                tables[-1].insert(0, "subset", subsets.names[subset])
        else:
            values = _values(coloring, order[own])
            first = np.argsort(~np.isnan(values), kind="stable")
            x, y = plane.points[order[own][first]].T
            ax.scatter(x, y, size, scale.to_rgba(values[first]), linewidths=0, rasterized=True)
        decorate(ax)
    _colorbars(canvas, [(ax, c) for ax, c, _ in panels if isinstance(c, Shade)], scales)
    canvas.legend(_keys(colorings, shown) | (keys or {}))
    if binned:
        return canvas.finish(bins=pd.concat(tables))
    return canvas.finish(cells=_cell_table(plane, np.sort(shown), [subsets, *colorings]))


def _panels(
    canvas: Canvas,
    colorings: Sequence[Shade | Groups],
    subsets: Groups,
    n_scales: int,
    shape: float,
    wanted: float,
) -> tuple[list[tuple[Axes, Shade | Groups, int]], float]:
    """Return each panel with its colouring and subset, and the panels' width."""
    pairs = [(c, subset) for c in colorings for subset in range(len(subsets.colors))]
    shared = n_scales == 1 and all(isinstance(c, Shade) for c in colorings)
    outer, inner = _BAR * shared, _BAR * (n_scales > 0 and not shared)
    rows, columns, width = canvas.arrange(len(pairs), wanted + inner, outer)
    if 1 < len(subsets.colors) <= 4 and len(colorings) > 1:
        rows, columns = len(colorings), len(subsets.colors)
        if columns < rows <= 5:
            rows, columns = columns, rows
            pairs.sort(key=lambda pair: pair[1])
        width = (canvas.width - outer) / columns
    titles = [wrap(_title(c, subsets.names[s], len(colorings)), width - 0.1) for c, s in pairs]
    width = min(width - inner, 3.6)
    axes = canvas.panels(
        len(pairs), rows, columns, rows * (width * shape + extent(titles)[1] + 0.1)
    )
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title(title, **LITERAL)
    return [(ax, *pair) for ax, pair in zip(axes, pairs, strict=True)], width


def _colorbars(
    canvas: Canvas, shaded: Sequence[tuple[Axes, Shade]], scales: dict[str, ScalarMappable]
) -> None:
    shared = len(scales) == 1 and len(shaded) == len(canvas.axes)
    for ax, shade in shaded[:1] if shared else shaded:
        scale = scales[shade.scale]
        ends = scale.cmap.colorbar_extend or "neither"
        canvas.colorbar(scale, shade.label, canvas.axes if shared else [ax], extend=ends)


def _title(coloring: Shade | Groups, subset: str, count: int) -> str:
    own = coloring.title if isinstance(coloring, Shade) or count > 1 else ""
    return ", ".join(filter(None, (own, subset)))


def _values(coloring: Shade | Groups, cells: Ints) -> Floats:
    if isinstance(coloring, Shade):
        return coloring.values[cells]
    return np.where(coloring.codes[cells] < 0, np.nan, coloring.codes[cells])


def _categories(groups: Groups) -> ScalarMappable:
    if len(groups.colors) > _MAX_CATEGORIES:
        raise InputError(
            f"`color` {groups.name!r} has {len(groups.colors):,} labels; the limit is "
            f"{_MAX_CATEGORIES}."
        )
    colormap = ListedColormap(list(groups.colors.values())).with_extremes(bad=PALE)
    return ScalarMappable(Normalize(-0.5, len(groups.colors) - 0.5), colormap)


def _scales(colorings: Sequence[Shade | Groups]) -> dict[str, ScalarMappable]:
    shades = [c for c in colorings if isinstance(c, Shade)]
    return {
        name: _scale(np.concatenate([s.values for s in shades if s.scale == name]), bounds)
        for name, bounds in {shade.scale: shade.bounds for shade in shades}.items()
    }


def _scale(values: Floats, bounds: tuple[float, float]) -> ScalarMappable:
    """Span 0 to 1 if the metric does, or else all but the most extreme 1% of the cells."""
    values, (low, high) = values[np.isfinite(values)], bounds
    signed = values.min(initial=0) < -1e-9
    if bounds != (0, 1):
        sizes = np.abs(values[values != 0])
        high = float(np.quantile(sizes, 0.99)) if len(sizes) else 1
        low = -high if signed else min(values.min(initial=high), 0.999 * high)
    below, above = values.min(initial=low) < low - 1e-9, values.max(initial=high) > high + 1e-9
    colormap: Any = (SIGNED if signed else SEQUENTIAL).copy()
    colormap.colorbar_extend = ("neither", "min", "max", "both")[int(below) + 2 * int(above)]
    return ScalarMappable(Normalize(low, high), colormap)


def _image(ax: Axes, plane: Plane, bins: Ints, colors: Any) -> None:
    image = np.zeros((_BINS**2, 4))
    image[bins] = colors
    box: Any = tuple(plane.box.T.ravel())
    ax.imshow(
        image.reshape(_BINS, _BINS, 4),
        origin="lower",
        extent=box,
        aspect="auto",
        interpolation="none",
    )


def _draw_background(ax: Axes, plane: Plane, points: Floats, size: float) -> None:
    if len(points) > MAX_POINTS:
        _image(ax, plane, plane.bins(points), _BACKGROUND)
    elif len(points):
        x, y = points.T
        ax.scatter(x, y, size, color=_BACKGROUND, linewidths=0, rasterized=True, zorder=-1)


def _draw_bins(
    ax: Axes, plane: Plane, cells: Ints, coloring: Shade | Groups, scale: ScalarMappable
) -> pd.DataFrame:
    """Colour each bin by its cells' mean, or by the category of one of them taken at random.

    The commonest category would paint a mixed region in one colour.
    """
    bins, values = plane.bins(plane.points[cells]), _values(coloring, cells)
    counts = np.bincount(bins, minlength=_BINS**2)
    filled = np.flatnonzero(counts)
    shown: Any
    if isinstance(coloring, Shade):
        known = np.isfinite(values)
        defined = np.bincount(bins[known], minlength=_BINS**2)[filled]
        sums = np.bincount(bins[known], values[known], _BINS**2)[filled]
        shown = summary = sums / np.where(defined > 0, defined, np.nan)
    else:
        lots, best, codes = plane.lots[cells], np.zeros(_BINS**2), np.full(_BINS**2, -1)
        np.maximum.at(best, bins, lots)
        drawn = lots == best[bins]
        codes[bins[drawn]] = coloring.codes[cells[drawn]]
        summary = np.where(codes < 0, np.nan, codes)[filled]
        shown = pd.Categorical.from_codes(codes[filled], coloring.names)
    _image(ax, plane, filled, scale.to_rgba(summary))
    steps = np.column_stack([filled % _BINS, filled // _BINS]) + 0.5
    table = pd.DataFrame(
        plane.box[0] + steps * (plane.box[1] - plane.box[0]) / _BINS, columns=plane.axes
    )
    return table.assign(n_cells=counts[filled], color=coloring.name, value=shown)


def _keys(colorings: Sequence[Shade | Groups], cells: Ints) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    several = sum(isinstance(c, Groups) for c in colorings) > 1
    for groups in (c for c in colorings if isinstance(c, Groups)):
        counts = np.bincount(groups.codes[cells] + 1, minlength=len(groups.colors) + 1)[1:]
        for (name, color), count in zip(groups.colors.items(), counts, strict=True):
            if count:
                clash = several and name in entries and entries[name].get_color() != color
                entries[f"{name} ({groups.title})" if clash else name] = key(color=color)
    if any(np.isnan(_values(c, cells)).any() for c in colorings):
        entries["undefined"] = key(color=PALE)
    return entries


def _cell_table(plane: Plane, cells: Ints, columns: Sequence[Shade | Groups]) -> pd.DataFrame:
    table = {
        "cell": plane.names[cells],
        **dict(zip(plane.axes, plane.points[cells].T, strict=True)),
    }
    for c in filter(lambda column: column.name, columns):
        table[c.name] = (
            c.values[cells]
            if isinstance(c, Shade)
            else pd.Categorical.from_codes(c.codes[cells], c.names)
        )
    return pd.DataFrame(table)
