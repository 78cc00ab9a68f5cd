"""The SuperPlot: cells behind, replicates on top, and the effect beside or beneath."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from sccs._significance import pvalue
from sccs._typing import Floats
from sccs.errors import InputError
from sccs.plot import _tables
from sccs.plot._canvas import Canvas, Target, drawing, key
from sccs.plot._style import GREY, INK, PALE, category_colors
from sccs.plot._tables import Part
from sccs.plot._text import LITERAL, extent, fit_labels, label_axes, wrap
from sccs.stats.outcomes import Outcome

#: Cells drawn in each condition. More would only hide one another.
MAX_CELLS = 1500
_GOLDEN = (np.sqrt(5) - 1) / 2


def superplot(
    cells: pd.DataFrame | None,
    replicates: pd.DataFrame,
    comparison: pd.DataFrame,
    metric: Any = None,
    fate: Any = None,
    *,
    adata: Any = None,
    ax: Target | None = None,
) -> Target:
    """Draw cells, the replicates' values that were tested, and the effect with its interval.

    With two conditions the effect's axis is on the right, in the same scale, with its zero at the
    first condition's mean. With more it is beneath, and each effect has the colour of the condition
    that was subtracted. Lines join the samples of one donor, and a cross marks a replicate that was
    left out. A condition with over 1,500 cells shows that many, evenly spaced in rank.

    Parameters
    ----------
    cells, replicates
        The tables of ``cell_table`` and ``replicate_table``. ``cells`` may be None.
    comparison
        The table of ``compare_conditions`` or ``compare_posthoc``.
    metric, fate
        The outcomes to draw, one panel each. By default all of ``comparison``.
    adata
        Supplies the conditions' colours, if it has them.
    ax
        Where to draw; see :mod:`sccs.plot`.

    Examples
    --------
    >>> import sccs
    >>> pair = sccs.PairScorer(
    ...     sccs.datasets.simulate(), "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime",
    ...     condition_obs_key="condition", replicate_obs_key="replicate",
    ... )
    >>> tables = pair.cell_table(), pair.replicate_table(), pair.compare_conditions()
    >>> figure = superplot(*tables, metric="CFA", fate="A", ax=sccs.plot.figure())
    >>> list(sccs.plot.source_data(figure))
    ['replicates', 'effects', 'cells']
    """
    _tables.require(replicates, "replicates", "replicate_table()", "metric", "value", "included")
    _tables.require(comparison, "comparison", "a pairwise comparison", "metric", "effect_b_minus_a")
    if cells is not None:
        _tables.require(cells, "cells", "cell_table()", "condition", "replicate")
    parts = _tables.split(comparison, metric, fate)
    values = {part.name: part.rows for part in _tables.split(replicates)}
    names = list(dict.fromkeys(replicates["condition"]))
    source = replicates.attrs.get("parameters", {}).get("condition_obs_key")
    colors = category_colors(names, adata, source)
    paired = bool({"paired", "partly paired"} & set(comparison.get("design", ())))
    drawn: dict[str, list[pd.DataFrame]] = {"replicates": [], "effects": [], "cells": []}
    with drawing(ax) as canvas:
        panels, ticks = _panels(canvas, parts, names)
        for part, (top, bottom) in zip(parts, panels, strict=True):
            samples = _matching(values.get(part.name), part)
            if cells is not None and part.metric.per_cell:
                drawn["cells"].append(_draw_cells(top, cells, samples, part, colors))
            drawn["replicates"].append(_draw_replicates(top, samples, colors, paired))
            if top is bottom:
                _effect_beside(top, part.rows, ticks)
            else:
                _effects_beneath(top, bottom, part.rows, colors)
            _tick_within(top, part.metric.bounds)
            drawn["effects"].append(_tables.effect_data(part.rows, "mean_a", "mean_b"))
        tables = {name: pd.concat(found) for name, found in drawn.items() if found}
        canvas.legend(_keys(tables, colors, ticks) | _tables.effect_keys(comparison))
        return canvas.finish(**tables)


def _panels(
    canvas: Canvas, parts: Sequence[Part], names: list[str]
) -> tuple[list[tuple[Axes, Axes]], dict[str, str]]:
    """Return the Axes of each outcome's data and effects, and what they call each condition."""
    beside = len(names) == 2
    rows, columns, width = canvas.arrange(
        len(parts), 1.75 if beside else max(2.2, 0.5 + 0.42 * len(names))
    )
    room = (width - 0.85) / 2.7 if beside else (width - 0.5) / len(names)
    short, (ticks, turn, below) = names, fit_labels(names, room)
    if below > 0.6 and len(parts) > 1:
        # Long names would take more room than the data, so the legend has them once.
        short = [str(index + 1) for index in range(len(names))]
        ticks, turn, below = fit_labels(short, room)
    titles = [wrap(part.fate or "", width - 0.6) for part in parts]
    height = (1.65 if beside else 2.35) + below + extent(titles)[1] + 0.5 * (width > 3)
    ratios = [1.0] if beside else [1.0, 0.65]
    grid = canvas.grid(rows * len(ratios), columns, rows * height, height_ratios=ratios * rows)
    panels = []
    for index, part in enumerate(parts):
        row, column = divmod(index, columns)
        own = [canvas.add(grid[row * len(ratios) + at, column]) for at in range(len(ratios))]
        label_axes(own[0], y=wrap(part.metric.label, 1.4), title=titles[index])
        own[-1].set_xticks(range(len(names)), ticks, **turn)
        panels.append((own[0], own[-1]))
    return panels, dict(zip(names, short, strict=True))


def _matching(samples: pd.DataFrame | None, part: Part) -> pd.DataFrame:
    """Return the replicates of an outcome, once they prove to be those that were compared."""
    if samples is None:
        raise InputError(f"`replicates` lacks {part.name!r}. Make it with the same `metric`.")
    means = samples[samples["included"]].groupby("condition", observed=True)["value"].mean()
    for side in "ab":
        own = means.reindex(part.rows[f"condition_{side}"])
        if not np.allclose(own, part.rows[f"mean_{side}"], rtol=1e-6, equal_nan=True):
            raise InputError(
                f"`replicates` and `comparison` have different means of {part.name!r}. "
                "Take both from the same scorer."
            )
    return samples


def _draw_cells(
    ax: Axes, cells: pd.DataFrame, samples: pd.DataFrame, part: Part, colors: Mapping[str, str]
) -> pd.DataFrame:
    label = Outcome(part.metric.name, part.fate, 0).label
    if label not in cells:
        raise InputError(f"`cells` lacks {label!r}. Make it with the same `metric` and `fate`.")
    scores, tables = cells[label].to_numpy(float), []
    for at, name in enumerate(colors):
        kept = samples.loc[samples["included"] & (samples["condition"] == name), "replicate"]
        own = ((cells["condition"] == name) & cells["replicate"].isin(kept)).to_numpy()
        values = np.sort(scores[own & np.isfinite(scores)])
        if len(values) > MAX_CELLS:
            values = values[np.linspace(0, len(values) - 1, MAX_CELLS).round().astype(int)]
        x = at + 0.84 * _density(values) * (np.arange(len(values)) * _GOLDEN % 1 - 0.5)
        size = np.clip(1200 / max(len(values), 1), 1.2, 5)
        ax.scatter(x, values, size, colors[name], alpha=0.4, linewidths=0, rasterized=True)
        names = {"metric": part.metric.name, "fate": part.fate, "condition": name}
        tables.append(pd.DataFrame(names | {"value": values}))
    return pd.concat(tables)


def _density(values: Floats) -> Floats:
    """Return the density at each of some sorted values, with 1 at the mode."""
    if not len(values):
        return values
    reach = (values[-1] - values[0]) / 20
    near = sum(
        np.searchsorted(values, values + r, "right") - np.searchsorted(values, values - r)
        for r in np.linspace(0.2, 1.6, 8) * reach
    )
    return np.sqrt(near / np.max(near))


def _draw_replicates(
    ax: Axes, samples: pd.DataFrame, colors: Mapping[str, str], paired: bool
) -> pd.DataFrame:
    shown = samples[["metric", "fate", "condition", "replicate", "value", "included"]]
    samples = samples[np.isfinite(samples["value"])]
    at = samples["condition"].map({name: index for index, name in enumerate(colors)}).to_numpy(int)
    groups = samples.groupby("condition", observed=True)["value"]
    count = groups.transform("size").to_numpy()
    step = np.minimum(0.11, 0.56 / count)
    x, y = at + (groups.cumcount().to_numpy() - (count - 1) / 2) * step, samples["value"].to_numpy()
    kept = samples["included"].to_numpy(bool)
    if paired:
        points, donors = np.column_stack([x, y])[kept], samples["replicate"].to_numpy()[kept]
        lines = [points[donors == donor] for donor in dict.fromkeys(donors)]
        ax.add_collection(LineCollection(lines, colors=INK, linewidths=0.4, alpha=0.6, zorder=2))
    means = pd.Series(y[kept]).groupby(at[kept]).mean()
    ax.hlines(means, means.index - 0.36, means.index + 0.36, color=INK, linewidth=1, zorder=3)
    fill = np.array(list(colors.values()))[at[kept]]
    size = 16 if count.max(initial=0) <= 12 else 8
    ax.scatter(x[kept], y[kept], size, fill, edgecolors=INK, linewidths=0.5, zorder=4)
    if not kept.all():
        ax.scatter(x[~kept], y[~kept], 14, INK, marker="x", linewidths=0.8, zorder=4)
    return shown


def _effect_beside(ax: Axes, rows: pd.DataFrame, ticks: Mapping[str, str]) -> None:
    ax.set_xlim(-0.55, 2.25)
    origin = float(rows["mean_a"].iloc[0])
    if np.isnan(origin):
        return
    ax.plot([0.36, 2.25], [origin] * 2, color=GREY, linewidth=0.5, linestyle=(0, (3, 2)), zorder=2)
    _tables.draw_effects(ax, rows, [1.85] * len(rows), upright=True, origin=origin)
    shifts: Any = (lambda y: y - origin, lambda y: y + origin)
    right = ax.secondary_yaxis("right", functions=shifts)
    right.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
    right.yaxis.get_major_ticks(1)
    name = " − ".join(ticks[rows[f"condition_{side}"].iloc[0]] for side in "ba")
    if list(ticks) != list(ticks.values()):
        name = f"Difference ({name})"
    right.set_ylabel(name if len(name) <= 30 else "Difference", **LITERAL)
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.08 * (high - low))
    text = f"{_tables.p_name(rows)} = {pvalue(rows['pvalue_adj'].iloc[0])}"
    ax.text(0.97, 1, text, transform=ax.transAxes, ha="right", va="top", size="small")


def _effects_beneath(top: Axes, ax: Axes, rows: pd.DataFrame, colors: Mapping[str, str]) -> None:
    groups = rows.groupby("condition_b", observed=True)["condition_a"]
    count = groups.transform("size").to_numpy()
    at = rows["condition_b"].map(list(colors).index).to_numpy(float)
    at = at + (groups.cumcount().to_numpy() - (count - 1) / 2) * 0.8 / max(count.max(), 3)
    ax.axhline(0, color=GREY, linewidth=0.5, linestyle=(0, (3, 2)), zorder=2)
    _tables.draw_effects(
        ax, rows, at, upright=True, colors=[colors[a] for a in rows["condition_a"]]
    )
    ax.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.margins(y=0.1)
    ax.set_ylabel("Difference")
    top.set_xticks(range(len(colors)), [""] * len(colors))
    for panel in (top, ax):
        panel.set_xlim(-0.55, len(colors) - 0.45)


def _tick_within(ax: Axes, bounds: tuple[float, float]) -> None:
    """Tick only values that the metric can take, though an interval may reach beyond them."""
    low, high = ax.get_ylim()
    ticks = np.round(MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high), 14)
    ax.set_yticks(ticks[(ticks >= max(low, bounds[0])) & (ticks <= min(high, bounds[1]))])


def _keys(
    tables: Mapping[str, pd.DataFrame], colors: Mapping[str, str], ticks: Mapping[str, str]
) -> dict[str, Any]:
    entries = {
        f"{tick}: {name}": key("s", colors[name]) for name, tick in ticks.items() if tick != name
    }
    if "cells" in tables:
        entries["Cell"] = key(".", GREY, markersize=2)
    entries["Replicate"] = key(color=PALE, markeredgecolor=INK, markeredgewidth=0.5)
    out = tables["replicates"][~tables["replicates"]["included"]]
    if out["value"].notna().any():
        entries["Left out"] = key("x")
    if len(empty := out.loc[out["value"].isna(), ["replicate", "condition"]].drop_duplicates()):
        names = ", ".join(f"{r} ({ticks[c]})" for r, c in empty.to_numpy())
        entries[f"No value: {names if len(empty) <= 2 else f'{len(empty)} samples'}"] = key("")
    entries["Mean of replicates"] = key("_", markersize=6, markeredgewidth=1.2)
    if len(colors) > 2:
        for name in dict.fromkeys(tables["effects"]["condition_a"]):
            entries[f"Difference from {ticks[name]}"] = key(color=colors[name], linestyle="-")
    return entries
