"""Where a plot goes: its figure, panels, legend and source data."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from math import ceil
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from sccs._arguments import number
from sccs.errors import InputError
from sccs.plot._style import DOUBLE_COLUMN, INK, SINGLE_COLUMN, STYLE
from sccs.plot._text import LINE, LITERAL, extent, wrap

Target = Axes | Figure
#: Panels in one figure.
MAX_PANELS = 150
_LEGEND: dict[str, Any] = {
    "frameon": False,
    "handlelength": 1.4,
    "handletextpad": 0.4,
    "columnspacing": 1.2,
    "labelspacing": 0.3,
    "borderpad": 0,
}
# Attributes, unlike a registry, follow a figure through pickling and die with it.
_TABLES, _SIZE = "_sccs_tables", "_sccs_size"


def figure(width: float | None = None, height: float | None = None) -> Figure:
    """Return an empty figure, unknown to pyplot, to pass as ``ax``.

    Parameters
    ----------
    width, height
        In inches. The plot chooses what is not given: :data:`SINGLE_COLUMN` or
        :data:`DOUBLE_COLUMN`, and the height that its rows need.

    Examples
    --------
    >>> round(float(figure(SINGLE_COLUMN).get_figwidth()) * 25.4)
    89
    """
    size = [
        None if value is None else number(value, name, 0.5, 200)
        for name, value in (("width", width), ("height", height))
    ]
    with mpl.rc_context(STYLE):
        blank = Figure((size[0] or SINGLE_COLUMN, size[1] or 2.5), layout="constrained")
    setattr(blank, _SIZE, size)
    return blank


def source_data(drawn: Target) -> dict[str, pd.DataFrame]:
    """Return the numbers that a figure or an Axes shows, as tables by name.

    Where cells were thinned or binned for drawing, the table holds those cells or bins. If a figure
    has several plots with a table of the same name, the later ones get ``_2``, ``_3`` and so on.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate(n_cells=1000)
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B"], "cell_type", "pseudotime")
    >>> result = scorer.score()
    >>> list(source_data(sccs.plot.star(result, ax=figure())))
    ['cells']
    """
    tables: dict[str, pd.DataFrame] = {}
    for holder in (drawn, *(drawn.axes if isinstance(drawn, Figure) else ())):
        for name, table in getattr(holder, _TABLES, ()):
            names = (f"{name}_{n}" if n > 1 else name for n in range(1, len(tables) + 2))
            tables[next(n for n in names if n not in tables)] = table.copy()
    if not tables:
        raise InputError("`drawn` must be a figure or an Axes that sccs.plot has drawn on.")
    return tables


def key(marker: str = "o", color: str = INK, **style: Any) -> Line2D:
    """Return a symbol for a legend."""
    plain: dict[str, Any] = {
        "linestyle": "",
        "markersize": 4,
        "markeredgewidth": 0.7,
        "linewidth": 1,
    }
    return Line2D([], [], marker=marker, color=color, **(plain | style))


class Canvas:
    """The space of one plot: a whole figure, which it sizes, or one of the user's Axes."""

    def __init__(self, target: Target, size: Sequence[float | None]) -> None:
        self.target, self._size = target, size
        self.axes: list[Axes] = []
        self.width = SINGLE_COLUMN

    def choose_width(self, needed: float) -> float:
        """Settle the width, in inches, of a plot that would like ``needed``."""
        if isinstance(self.target, Axes):
            self.width = self.target.bbox.width / self.target.figure.dpi
        else:
            narrow = needed <= SINGLE_COLUMN
            self.width = self._size[0] or (SINGLE_COLUMN if narrow else DOUBLE_COLUMN)
        return self.width

    def arrange(self, count: int, panel_width: float, margin: float = 0) -> tuple[int, int, float]:
        """Return the rows and columns for some panels, and each one's width."""
        room = self.choose_width(count * panel_width + margin) - margin
        rows = ceil(count / max(int(room / panel_width), 1))
        columns = ceil(count / rows)
        return rows, columns, max(room / columns, 0.5)

    def grid(self, rows: int, columns: int, height: float, **ratios: Any) -> Any:
        """Divide the space into a grid, for :meth:`add`."""
        if rows * columns > MAX_PANELS:
            raise InputError(
                f"This figure would have {rows * columns:,} panels; the limit is {MAX_PANELS}. "
                "Choose fewer with `metric`, `fate` or `split_by`."
            )
        if isinstance(self.target, Figure):
            self.target.set_size_inches(self.width, self._size[1] or height)
            return self.target.add_gridspec(rows, columns, **ratios)
        if rows * columns == 1:
            return {(0, 0): None}
        if (place := self.target.get_subplotspec()) is None:
            raise InputError("`ax` must be a subplot, because this plot has several panels.")
        self.target.set_axis_off()
        automatic = self.target.figure.get_constrained_layout()
        gaps = {} if automatic else {"wspace": 0.6, "hspace": 0.6}
        return place.subgridspec(rows, columns, **ratios, **gaps)

    def add(self, place: Any) -> Axes:
        """Return the Axes at a place in the grid."""
        parent: Any = self.target.figure
        ax: Any = self.target if place is None else parent.add_subplot(place)
        self.axes.append(ax)
        # Ticks are made on demand and copy the first, so make that while the style holds.
        for axis in (ax.xaxis, ax.yaxis):
            axis.get_major_ticks(1)
        return ax

    def panels(self, count: int, rows: int, columns: int, height: float) -> list[Axes]:
        """Return some equal panels, row by row."""
        grid = self.grid(rows, columns, height)
        return [self.add(grid[divmod(index, columns)]) for index in range(count)]

    def legend(self, entries: Mapping[str, Any]) -> None:
        """Put a legend beneath the plot. A figure whose height is ours grows to hold it."""
        if not entries:
            return
        scale = mpl.rcParams["font.size"] / STYLE["font.size"]
        labels = [wrap(label, min(self.width / scale - 0.5, 3.0)) for label in entries]
        columns = _legend_columns(labels, self.width / scale)
        # Matplotlib drops a label that starts with an underscore, so they are filled in after.
        blanks = list(entries.values()), ["-"] * len(labels)
        parent: Any = self.target
        options: dict[str, Any] = _LEGEND | {"ncols": columns}
        if isinstance(self.target, Figure):
            legend = parent.legend(*blanks, loc="outside lower center", **options)
            if not self._size[1]:
                room = ceil(len(labels) / columns) * (extent(labels)[1] + 0.2 * LINE) + 0.08
                self.target.set_figheight(self.target.get_figheight() + room)
        else:
            lowest: Any = min(self.axes, key=lambda ax: (round(ax.bbox.y0), ax.bbox.x0))
            drop = (lowest.get_tightbbox().y0 - lowest.bbox.y0) / lowest.figure.dpi
            under = offset_copy(lowest.transAxes, lowest.figure, y=drop)
            options |= {"bbox_to_anchor": (0, 0), "bbox_transform": under}
            options["ncols"] = _legend_columns(
                labels, lowest.bbox.width / lowest.figure.dpi / scale
            )
            legend = lowest.legend(*blanks, loc="upper left", **options)
        for text, label in zip(legend.get_texts(), labels, strict=True):
            text.set(text=label, **LITERAL)

    def colorbar(self, scale: ScalarMappable, label: str, axes: Sequence[Axes], **kw: Any) -> None:
        """Put a colour bar of a fixed size beside some panels."""
        parent: Any = self.target.figure
        height = sum({round(ax.bbox.y0): ax.bbox.height for ax in axes}.values()) / parent.dpi
        bar = parent.colorbar(
            scale, ax=list(axes), shrink=min(1.0 / height, 0.9), aspect=12, pad=0.02, **kw
        )
        bar.set_label(wrap(label, 1.4), **LITERAL)
        bar.outline.set_linewidth(0.4)
        bar.ax.yaxis.get_major_ticks(1)

    def finish(self, **tables: pd.DataFrame) -> Target:
        """Keep what was drawn for :func:`source_data`, and return what it was drawn on."""
        kept = [
            (name, pd.DataFrame(table).reset_index(drop=True)) for name, table in tables.items()
        ]
        setattr(self.target, _TABLES, [*getattr(self.target, _TABLES, ()), *kept])
        return self.target


def _legend_columns(labels: Sequence[str], width: float) -> int:
    """Return the most columns that fit. Matplotlib fills a legend column by column."""
    for columns in range(len(labels), 1, -1):
        size, longer = divmod(len(labels), columns)
        starts = [index * size + min(index, longer) for index in range(columns + 1)]
        parts = (labels[a:b] for a, b in pairwise(starts))
        if sum(extent(part)[0] + 0.3 for part in parts) <= width:
            return columns
    return 1


@contextmanager
def drawing(ax: Target | None) -> Iterator[Canvas]:
    """Yield the canvas for an ``ax`` argument. Our style holds only on figures that are ours."""
    if isinstance(ax, Axes):
        yield Canvas(ax, ())
    elif isinstance(ax, Figure) and not ax.axes:
        if ax.get_layout_engine() is None:
            ax.set_layout_engine("constrained")
        with mpl.rc_context(STYLE):
            yield Canvas(ax, getattr(ax, _SIZE, ax.get_size_inches().tolist()))
    elif ax is None:
        from matplotlib import pyplot

        # Made outside the context, which would undo a notebook's lazy choice of backend.
        made = pyplot.figure(layout="constrained", dpi=STYLE["figure.dpi"], facecolor="white")
        try:
            with mpl.rc_context(STYLE):
                yield Canvas(made, (None, None))
        except BaseException:
            pyplot.close(made)
            raise
    else:
        raise InputError(f"`ax` must be an Axes, an empty Figure or None; found {ax!r}.")
