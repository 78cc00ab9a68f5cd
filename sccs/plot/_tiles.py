"""A grid of coloured, numbered tiles."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, Normalize
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Rectangle
from matplotlib.textpath import TextToPath

from sccs._typing import Floats, Ints
from sccs.errors import InputError
from sccs.plot._canvas import Canvas
from sccs.plot._style import INK
from sccs.plot._text import LITERAL, extent, fit_labels, font_scale, wrap

#: Beyond this many tiles, their numbers are too slow to draw and too many to read.
_MAX_NUMBERS = 700
#: Inches for the colour bar, and for all rows if they can be made to fit a page.
_BAR, _PAGE = 0.6, 8.0
#: In points: the numbers' usual size, the least that journals accept, and the gap between two.
_POINTS, _LEAST_POINTS, _GAP = 5.8, 5, 3.5


@dataclass(frozen=True)
class Scale:
    """What the colours mean."""

    label: str
    colormap: Colormap
    low: float
    high: float


@dataclass(frozen=True)
class _Side:
    """Rows or columns: each tile's place, the places' labels, and the places of each group."""

    places: Ints
    labels: list[str]
    groups: dict[str, range]

    @classmethod
    def read(cls, tiles: pd.DataFrame, side: str) -> "_Side":
        groups = tiles.get(f"{side}_group", pd.Series("", tiles.index)).astype(str)
        keys = list(zip(groups, tiles[side], strict=True))
        order = {name: at for at, name in enumerate(dict.fromkeys(groups))}
        unique = sorted(dict.fromkeys(keys), key=lambda pair: order[pair[0]])
        place, owners = {pair: at for at, pair in enumerate(unique)}, [pair[0] for pair in unique]
        spans = {g: range(owners.index(g), owners.index(g) + owners.count(g)) for g in order if g}
        return cls(np.array([place[pair] for pair in keys]), [pair[1] for pair in unique], spans)

    def __len__(self) -> int:
        return len(self.labels)


def draw_tiles(
    canvas: Canvas,
    tiles: pd.DataFrame,
    scale: Scale,
    argument: str,
    title: str = "",
    xlabel: str = "",
) -> None:
    """Draw tiles by their ``row``, ``column``, ``color`` and ``text``.

    They may also have a ``row_group`` and a ``column_group``, and be ``marked`` or ``framed``.
    """
    rows, columns = _Side.read(tiles, "row"), _Side.read(tiles, "column")
    x, y = columns.places, rows.places
    if len(set(zip(x, y, strict=True))) < len(tiles):
        raise InputError(f"`{argument}` has several rows for one tile. Pass one table as it came.")
    names = [wrap(name, 1.6) for name in rows.labels]
    (text_width, text_height), (left, line) = extent(list(tiles["text"])), extent(names)
    margins = left + 0.1 + 0.3 * bool(rows.groups) + _BAR
    room = canvas.choose_width(margins + len(columns) * (text_width + 0.04)) - margins
    width = room / len(columns)
    height = min(max(line, text_height) + 0.06, max(_PAGE / len(rows), line, text_height))
    ticks, turn, below = fit_labels(columns.labels, width)
    title = "\n".join(wrap(part, room + 0.6) for part in title.splitlines())
    above = extent([title])[1] + 0.15 * bool(columns.groups)
    (ax,) = canvas.panels(
        1, 1, 1, max(len(rows) * height, 0.9) + below + above + 0.15 + 0.15 * bool(xlabel)
    )
    values = np.full((len(rows), len(columns)), np.nan)
    values[y, x] = tiles["color"]
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    norm = Normalize(scale.low, scale.high)
    mesh = ax.pcolormesh(
        *edges, values, cmap=scale.colormap, norm=norm, edgecolors="white", linewidth=0.3
    )
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel=xlabel)
    ax.set_xticks(range(len(columns)), ticks, **turn)
    ax.set_yticks(range(len(rows)), names, **LITERAL)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_title(title, pad=14 if columns.groups else 4, **LITERAL)
    size = _number_size(tiles["text"], width, font_scale(ax))
    _annotate(ax, tiles, x, y, mesh.to_rgba(values)[y, x], size)
    _name_rows(ax, rows.groups, height, left)
    _name_columns(ax, columns.groups, width)
    beyond = (tiles["color"].abs() > max(abs(scale.low), scale.high)).any()
    canvas.colorbar(mesh, scale.label, [ax], extend="both" if beyond else "neither")


def _number_size(texts: pd.Series, width: float, scale: float) -> float:
    """Return the points at which numbers fit tiles of ``width`` inches, or 0 if none is legible."""
    if len(texts) > _MAX_NUMBERS:
        return 0
    # Digits are equally wide, so few lines need measuring.
    lines = set("\n".join(texts).translate(str.maketrans("123456789", "0" * 9)).split())
    font, measure = FontProperties(size=1), TextToPath().get_text_width_height_descent
    widest = max((measure(line, font, False)[0] for line in lines), default=1)
    fitting = (72 * width - _GAP) / widest
    return min(fitting, _POINTS * scale) if fitting >= _LEAST_POINTS else 0


def _annotate(ax: Axes, tiles: pd.DataFrame, x: Ints, y: Ints, fill: Floats, size: float) -> None:
    numbered = size > 0
    inks = np.where(fill[:, :3] @ (0.299, 0.587, 0.114) > 0.5, "black", "white")
    if numbered:
        for across, down, text, ink in zip(x, y, tiles["text"], inks, strict=True):
            ax.text(across, down, text, c=ink, ha="center", va="center", size=size, in_layout=False)
    if "marked" in tiles and (marked := tiles["marked"].to_numpy()).any():
        ax.scatter(x[marked] + 0.41 * numbered, y[marked] - 0.27 * numbered, 4, inks[marked], lw=0)
    if "framed" in tiles and (framed := tiles["framed"].to_numpy()).any():
        across, downs = x[framed][0], np.sort(y[framed])
        for run in np.split(downs, np.flatnonzero(np.diff(downs) > 1) + 1):
            corner = across - 0.5, run[0] - 0.5
            frame = Rectangle(corner, 1, len(run), fill=False, color=INK, lw=1.3, zorder=4)
            ax.add_patch(frame).set_clip_on(False)


def _name_rows(ax: Axes, groups: dict[str, range], height: float, left: float) -> None:
    offset, frame = -72 * (1.1 * left + 0.06) * font_scale(ax), ("axes fraction", "data")
    for name, span in groups.items():
        if span.start:
            ax.axhline(span.start - 0.5, color="white", linewidth=3)
            ax.axhline(span.start - 0.5, color=INK, linewidth=0.5)
        room, at = len(span) * height, (0, (span[0] + span[-1]) / 2)
        # A name that is long for its rows lies flat.
        upright = extent([name])[0] <= 2 * room
        text, turn = (wrap(name, room), 90) if upright else (wrap(name, 1.1), 0)
        ax.annotate(
            text,
            at,
            (offset, 0),
            frame,
            "offset points",
            ha="right",
            va="center",
            rotation=turn,
            **LITERAL,
        )


def _name_columns(ax: Axes, groups: dict[str, range], width: float) -> None:
    frame = ("data", "axes fraction")
    for name, span in groups.items():
        if span.start:
            ax.axvline(span.start - 0.5, color="white", linewidth=3)
        at, text = ((span[0] + span[-1]) / 2, 1), wrap(name, len(span) * width)
        ax.annotate(text, at, (0, 2), frame, "offset points", ha="center", va="bottom")
