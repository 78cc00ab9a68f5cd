"""Tables as heatmaps. Colour is always free of units where the rows' units differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.patches import Rectangle

from sccs._typing import Floats
from sccs.analysis.sensitivity import ALPHA, SETTINGS
from sccs.errors import InputError
from sccs.plot import _tables
from sccs.plot._canvas import Canvas, Target, drawing, key
from sccs.plot._style import DIVERGING, INK, PALE, SEQUENTIAL
from sccs.plot._text import LITERAL, decimals, extent, fit_labels, fixed, pvalue, wrap

#: Beyond this many tiles, their numbers are too slow to draw and too many to read.
_MAX_NUMBERS = 700
_LARGEST_G = 4.0
_SETTING_NAMES = dict(
    zip(SETTINGS, ("Horizon", "Anchor quantile", "Min. anchors", "Min. reach"), strict=True)
)


@dataclass(frozen=True)
class _Scale:
    label: str
    colormap: str
    low: float
    high: float


def posthoc_heatmap(posthoc: pd.DataFrame, *, ax: Target | None = None) -> Target:
    """Draw the effect and adjusted p-value of each outcome in each pair of conditions.

    Numbers are in each metric's own units. Colour is Hedges' g, which has none.

    Parameters
    ----------
    posthoc
        The table of ``compare_posthoc``, or another of pairs or contrasts.
    ax
        Where to draw; see :mod:`sccs.plot`.

    Examples
    --------
    >>> import sccs
    >>> multi = sccs.MultiScorer(
    ...     sccs.datasets.simulate(conditions=["none", "low", "high"]),
    ...     "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime",
    ...     condition_obs_key="condition", replicate_obs_key="replicate",
    ... )
    >>> figure = posthoc_heatmap(multi.compare_posthoc("CFA"), ax=sccs.plot.figure())
    >>> len(sccs.plot.source_data(figure)["effects"])
    9
    """
    effect = _tables.effect_column(posthoc)
    _tables.require(posthoc, "posthoc", "compare_posthoc()", "metric", effect, "hedges_g")
    rows, p = _outcome_rows(_tables.split(posthoc), effect), _tables.p_name(posthoc)
    tiles = rows.assign(
        column=_tables.hypotheses(rows),
        color=rows["hedges_g"],
        text=rows["text"] + "\n(" + rows["pvalue_adj"].map(pvalue) + ")",
        marked=rows["pvalue_adj"] <= ALPHA,
    )
    with drawing(ax) as canvas:
        _draw(canvas, tiles, _g_scale(tiles["color"]), "posthoc", title=f"Effect ({p})")
        canvas.legend({f"{p} ≤ {ALPHA}": key(markersize=2)})
        shown = _tables.effect_data(rows, "hedges_g").drop(columns=_tables.ends(rows))
        return canvas.finish(effects=shown)


def replicate_heatmap(
    replicates: pd.DataFrame, metric: Any = None, fate: Any = None, *, ax: Target | None = None
) -> Target:
    """Draw each replicate's value of each outcome, grouped by condition.

    With several metrics, colour is the distance from the outcome's mean in SDs of the replicates.
    A replicate that was left out is grey.

    Parameters
    ----------
    replicates
        The table of ``replicate_table``.
    metric, fate
        The outcomes to draw. By default all.
    ax
        Where to draw; see :mod:`sccs.plot`.

    Examples
    --------
    >>> import sccs
    >>> pair = sccs.PairScorer(
    ...     sccs.datasets.simulate(), "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime",
    ...     condition_obs_key="condition", replicate_obs_key="replicate",
    ... )
    >>> figure = replicate_heatmap(pair.replicate_table("CFA"), ax=sccs.plot.figure())
    >>> len(sccs.plot.source_data(figure)["replicates"])
    30
    """
    _tables.require(replicates, "replicates", "replicate_table()", "metric", "value", "included")
    parts = _tables.split(replicates, metric, fate)
    rows = _outcome_rows(parts, "value")
    columns = ["metric", "fate", "condition", "replicate", "value", "included"]
    color, names = rows["value"].where(rows["included"]), rows["row"]
    if len({part.metric for part in parts}) > 1:
        groups = color.groupby(names)
        color = rows["z_score"] = (color - groups.transform("mean")) / groups.transform("std")
        scale, columns = _signed("SDs from the mean", color), [*columns, "z_score"]
    else:
        declared, names = parts[0].metric, rows["fate"].fillna(names).astype(str)
        plain = _Scale(declared.label, SEQUENTIAL, color.min(), color.max())
        scale = _signed(declared.label, color) if declared.bounds[0] < 0 else plain
    text = rows["text"].where(rows["included"] | rows["value"].isna(), "(" + rows["text"] + ")")
    tiles = pd.DataFrame({"row": rows["replicate"].astype(str), "column": names, "text": text})
    with drawing(ax) as canvas:
        _draw(canvas, tiles.assign(color=color, row_group=rows["condition"]), scale, "replicates")
        canvas.legend({} if rows["included"].all() else {"Left out": key("s", PALE, markersize=6)})
        return canvas.finish(replicates=rows[columns])


def sensitivity_heatmap(
    table: pd.DataFrame, metric: Any = None, fate: Any = None, *, ax: Target | None = None
) -> Target:
    """Draw each finding at each setting, with a frame round the primary setting.

    With conditions, numbers are effects, colour is Hedges' g and a dot marks significance. Without,
    numbers are means and colour is the cells' rank correlation with the primary setting. A single
    finding is laid out as horizons by anchor quantiles.

    Parameters
    ----------
    table
        The table of ``sensitivity``.
    metric, fate
        The outcomes to draw. By default all.
    ax
        Where to draw; see :mod:`sccs.plot`.

    Examples
    --------
    >>> import sccs
    >>> adata = sccs.datasets.simulate()
    >>> scorer = sccs.SingleScorer(adata, "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime")
    >>> figure = sensitivity_heatmap(scorer.sensitivity(), "RC", ax=sccs.plot.figure())
    >>> int(sccs.plot.source_data(figure)["settings"]["is_primary"].sum())
    1
    """
    _tables.require(table, "table", "sensitivity()", *SETTINGS, "is_primary", "rank_correlation")
    compared = "effect_b_minus_a" in table
    value = "effect_b_minus_a" if compared else "mean"
    rows = _outcome_rows(_tables.split(table, metric, fate), value)
    tiles = rows.assign(column=rows[SETTINGS[0]].map("{:g}".format), framed=rows["is_primary"])
    entries = {"Primary setting": key("s", markerfacecolor="none", markersize=6)}
    if compared:
        shown = ["condition_a", "condition_b", value, "hedges_g", "pvalue_adj"]
        pairs = _tables.hypotheses(rows)
        tiles = tiles.assign(color=rows["hedges_g"], marked=rows["pvalue_adj"] <= ALPHA)
        title = "Difference" if pairs.nunique() > 1 else pairs.iloc[0]
        tiles = tiles.assign(row_group=pairs) if pairs.nunique() > 1 else tiles
        scale = _g_scale(tiles["color"])
        entries[f"{_tables.p_name(table)} ≤ {ALPHA}"] = key(markersize=2)
    else:
        shown, title = [value, "rank_correlation"], "Mean"
        tiles["color"] = rows["rank_correlation"]
        lowest = np.fmin(np.floor(10 * tiles["color"].min()) / 10, 0.8)
        scale = _Scale("Rank correlation with the primary setting", "Blues_r", lowest, 1)
    varied = [name for name in SETTINGS[1:] if rows[name].nunique() > 1] or [SETTINGS[1]]
    others = [
        ", ".join(f"{_SETTING_NAMES[n]} {v:g}" for n, v in zip(varied, at, strict=True))
        for at in rows[varied].to_numpy()
    ]
    if rows["row"].nunique() == 1:
        tiles["row"], title = others, f"{rows['row'].iloc[0]} ({title})"
    else:
        tiles["column_group"] = others
    with drawing(ax) as canvas:
        _draw(canvas, tiles, scale, "table", title=title, xlabel="Effective horizon")
        canvas.legend({k: v for k, v in entries.items() if "≤" in k or rows["is_primary"].any()})
        return canvas.finish(settings=rows[[*SETTINGS, "is_primary", "metric", "fate", *shown]])


def _outcome_rows(parts: Sequence[_tables.Part], value: str) -> pd.DataFrame:
    """Return the parts' rows with their outcome's name, and a value as text."""
    places = {
        metric: decimals(np.concatenate([p.rows[value] for p in parts if p.metric == metric]))
        for metric in {part.metric for part in parts}
    }
    named = [
        p.rows.assign(row=p.name, text=[fixed(x, places[p.metric]) for x in p.rows[value]])
        for p in parts
    ]
    return pd.concat(named)


def _signed(label: str, values: pd.Series, least: float = 0, most: float = np.inf) -> _Scale:
    reach = min(float(np.fmax(values.abs().max(), least)), most) or 1
    return _Scale(label, DIVERGING, -reach, reach)


def _g_scale(values: pd.Series) -> _Scale:
    # The floor keeps a table of negligible effects pale.
    return _signed("Hedges' g", values, _LARGEST_G / 2, _LARGEST_G)


def _places(tiles: pd.DataFrame, side: str) -> tuple[Any, list[str], dict[str, range]]:
    """Return each tile's row or column, their labels, and the places of each group."""
    groups = tiles.get(f"{side}_group", pd.Series("", tiles.index)).astype(str)
    keys = list(zip(groups, tiles[side], strict=True))
    order = {name: at for at, name in enumerate(dict.fromkeys(groups))}
    unique = sorted(dict.fromkeys(keys), key=lambda pair: order[pair[0]])
    place, owners = {pair: at for at, pair in enumerate(unique)}, [pair[0] for pair in unique]
    spans = {g: range(owners.index(g), owners.index(g) + owners.count(g)) for g in order if g}
    return np.array([place[pair] for pair in keys]), [pair[1] for pair in unique], spans


def _draw(
    canvas: Canvas,
    tiles: pd.DataFrame,
    scale: _Scale,
    argument: str,
    title: str = "",
    xlabel: str = "",
) -> None:
    """Draw tiles by their ``row``, ``column``, ``color`` and ``text``."""
    (y, rows, row_groups), (x, columns, column_groups) = (
        _places(tiles, s) for s in ("row", "column")
    )
    if len(set(zip(x, y, strict=True))) < len(tiles):
        raise InputError(f"`{argument}` has several rows for one tile. Pass one table as it came.")
    rows = [wrap(name, 1.6) for name in rows]
    (text_width, text_height), (left, row_height) = extent(list(tiles["text"])), extent(rows)
    left += 0.1 + 0.3 * bool(row_groups)
    room = canvas.choose_width(left + 0.6 + len(columns) * (text_width + 0.04)) - left - 0.6
    room /= len(columns)
    ticks, turn, below = fit_labels(columns, room)
    row_height = min(max(row_height, text_height) + 0.06, max(9 / len(rows), row_height))
    height = max(len(rows) * row_height, 0.9) + below + 0.15 * (1 + bool(title) + bool(xlabel))
    (ax,) = canvas.panels(1, 1, 1, height + 0.15 * bool(column_groups))
    values = np.full((len(rows), len(columns)), np.nan)
    values[y, x] = tiles["color"]
    edges = np.arange(len(columns) + 1) - 0.5, np.arange(len(rows) + 1) - 0.5
    colormap, norm = (
        colormaps[scale.colormap].with_extremes(bad=PALE),
        Normalize(scale.low, scale.high),
    )
    mesh = ax.pcolormesh(*edges, values, cmap=colormap, norm=norm, edgecolors="w", linewidth=0.3)
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_xticks(range(len(columns)), ticks, **turn)
    ax.set_yticks(range(len(rows)), rows, **LITERAL)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    ax.set_xlabel(xlabel)
    ax.set_title(wrap(title, room * len(columns)), pad=14 if column_groups else 4, **LITERAL)
    numbered = len(tiles) <= _MAX_NUMBERS and room >= 0.8 * text_width
    _annotate(ax, tiles, x, y, mesh.to_rgba(values)[y, x], numbered)
    _name_groups(ax, row_groups, column_groups, row_height, room, left)
    beyond = (tiles["color"].abs() > max(abs(scale.low), scale.high)).any()
    canvas.colorbar(mesh, scale.label, [ax], extend="both" if beyond else "neither")


def _annotate(ax: Axes, tiles: pd.DataFrame, x: Any, y: Any, fill: Floats, numbered: bool) -> None:
    inks = np.where(fill[:, :3] @ (0.299, 0.587, 0.114) > 0.5, "black", "white")
    if numbered:
        style: dict[str, Any] = {
            "ha": "center",
            "va": "center",
            "size": "small",
            "in_layout": False,
        }
        for across, down, text, ink in zip(x, y, tiles["text"], inks, strict=True):
            ax.text(across, down, text, color=ink, **style)
    if "marked" in tiles and (marked := tiles["marked"].to_numpy()).any():
        at = x[marked] + 0.41 * numbered, y[marked] - 0.27 * numbered
        ax.scatter(*at, 4, inks[marked], linewidths=0)
    if "framed" in tiles and (framed := tiles["framed"].to_numpy()).any():
        across, down = x[framed][0], np.sort(y[framed])
        for run in np.split(down, np.flatnonzero(np.diff(down) > 1) + 1):
            corner = across - 0.5, run[0] - 0.5
            frame = Rectangle(corner, 1, len(run), fill=False, color=INK, lw=1.1, zorder=4)
            ax.add_patch(frame).set_clip_on(False)


def _name_groups(
    ax: Axes,
    rows: dict[str, range],
    columns: dict[str, range],
    height: float,
    width: float,
    left: float,
) -> None:
    """Part the groups of rows and of columns with a gap, and name them."""
    offset = -72 * (left - 0.33) * ax.xaxis.label.get_size() / 7  # type: ignore[attr-defined]
    for name, span in rows.items():
        if span.start:
            ax.axhline(span.start - 0.5, color="white", linewidth=2.5)
        at, text = (0, np.mean(span)), wrap(name, len(span) * height)
        place = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        ax.annotate(text, at, (offset, 0), ha="right", va="center", rotation=90, **place, **LITERAL)
    for name, span in columns.items():
        if span.start:
            ax.axvline(span.start - 0.5, color="white", linewidth=2.5)
        at, text = (np.mean(span), 1), wrap(name, len(span) * width)
        place = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
        ax.annotate(text, at, (0, 2), ha="center", va="bottom", **place)
