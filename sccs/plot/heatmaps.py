"""Tables as heatmaps. Colour is always free of units where the rows' units differ."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps

from sccs._significance import ALPHA, pvalue
from sccs.analysis.sensitivity import SETTINGS
from sccs.plot import _tables
from sccs.plot._canvas import Target, drawing, key
from sccs.plot._style import DIVERGING, PALE, SEQUENTIAL
from sccs.plot._text import decimals, fixed
from sccs.plot._tiles import Scale, draw_tiles

_LARGEST_G = 4.0
_SETTING_NAMES = dict(
    zip(SETTINGS, ("Horizon", "Anchor quantile", "Min. anchors", "Min. reach"), strict=True)
)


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
        draw_tiles(canvas, tiles, _g_scale(tiles["color"]), "posthoc", title=f"Effect ({p})")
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
        plain = Scale(declared.label, SEQUENTIAL, color.min(), color.max())
        scale = _signed(declared.label, color) if declared.bounds[0] < 0 else plain
    text = rows["text"].where(rows["included"] | rows["value"].isna(), "(" + rows["text"] + ")")
    tiles = pd.DataFrame({"row": rows["replicate"].astype(str), "column": names, "text": text})
    with drawing(ax) as canvas:
        draw_tiles(
            canvas, tiles.assign(color=color, row_group=rows["condition"]), scale, "replicates"
        )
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
        scale = Scale(
            "Rank correlation with the primary setting",
            colormaps["Blues_r"].with_extremes(bad=PALE),
            lowest,
            1,
        )
    varied = [name for name in SETTINGS[1:] if rows[name].nunique() > 1] or [SETTINGS[1]]
    others = [
        ", ".join(f"{_SETTING_NAMES[n]} {v:g}" for n, v in zip(varied, at, strict=True))
        for at in rows[varied].to_numpy()
    ]
    if rows["row"].nunique() == 1:
        tiles["row"], title = others, f"{rows['row'].iloc[0]}\n{title}"
    else:
        tiles["column_group"] = others
    with drawing(ax) as canvas:
        draw_tiles(canvas, tiles, scale, "table", title=title, xlabel="Effective horizon")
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


def _signed(label: str, values: pd.Series, least: float = 0, most: float = np.inf) -> Scale:
    reach = min(float(np.fmax(values.abs().max(), least)), most) or 1
    return Scale(label, DIVERGING, -reach, reach)


def _g_scale(values: pd.Series) -> Scale:
    # The floor keeps a table of negligible effects pale.
    return _signed("Hedges' g", values, _LARGEST_G / 2, _LARGEST_G)
