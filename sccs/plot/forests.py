"""The forest plot."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sccs._significance import pvalue
from sccs.errors import InputError
from sccs.plot import _tables
from sccs.plot._canvas import Target, drawing
from sccs.plot._style import GREY
from sccs.plot._tables import Part
from sccs.plot._text import LITERAL, decimals, extent, fixed, font_scale, wrap

_COLUMN = 1.3


def forest(comparison: pd.DataFrame, *, ax: Target | None = None) -> Target:
    """Draw every effect of a table with its interval and adjusted p-value.

    Metrics that run from 0 to 1 share an axis, and every other metric has its own. Each comparison
    is a column. The condition scope has no interval: a grey band shows where the effects of
    relabelled replicates fall.

    Parameters
    ----------
    comparison
        A table of ``compare_conditions``, ``compare_posthoc``, ``compare_contrast`` or
        :func:`sccs.stats.compare`.
    ax
        Where to draw; see :mod:`sccs.plot`.

    Examples
    --------
    >>> import sccs
    >>> pair = sccs.PairScorer(
    ...     sccs.datasets.simulate(), "Progenitor", ["A", "B", "C"], "cell_type", "pseudotime",
    ...     condition_obs_key="condition", replicate_obs_key="replicate",
    ... )
    >>> figure = forest(pair.compare_conditions(), ax=sccs.plot.figure())
    >>> len(sccs.plot.source_data(figure)["effects"])
    7
    """
    needed = ("metric", "fate", _tables.effect_column(comparison), "ci_lower", "pvalue_adj")
    _tables.require(comparison, "comparison", "a pairwise comparison or a contrast", *needed)
    units: dict[str, list[Part]] = {}
    for part in (parts := _tables.split(comparison)):
        if _tables.hypotheses(part.rows).duplicated().any():
            raise InputError(f"`comparison` has {part.name!r} more than once for one comparison.")
        units.setdefault(part.unit, []).append(part)
    names = list(dict.fromkeys(_tables.hypotheses(comparison)))
    margin, row = extent([wrap(part.name, 1.6) for part in parts])
    printed = [next(iter(_printed(part, True).items())) for part in parts]
    gap = (len(names) == 1) * (0.85 * extent([x for h, t in printed for x in (h, *t)])[0] + 0.22)
    with drawing(ax) as canvas:
        if len(names) == 1:
            bands, columns, width = 1, 1, canvas.choose_width(margin + gap + 1.23) - margin - gap
        else:
            bands, columns, width = canvas.arrange(len(names), _COLUMN, margin + 0.1)
        titles = [wrap(name, width - 0.45) for name in names]
        heights = [len(group) + 0.4 for group in units.values()]
        band = (row + 0.04) * sum(heights) + 0.38 * len(units) + extent(titles)[1] + 0.1
        grid = canvas.grid(bands * len(units), columns, bands * band, height_ratios=heights * bands)
        for index, name in enumerate(names):
            top, column = divmod(index, columns)
            for offset, group in enumerate(units.values()):
                panel = canvas.add(grid[top * len(units) + offset, column])
                _draw(panel, group, name, width, labelled=column == 0)
                _write(panel, group, name, gap, heading=offset == 0)
                if offset == 0:
                    panel.set_title(titles[index], **LITERAL)
        canvas.legend(_tables.effect_keys(comparison))
        return canvas.finish(effects=_tables.effect_data(comparison))


def _rows(group: Sequence[Part], name: str) -> pd.DataFrame:
    """Return one comparison's rows, indexed by their place on the axis."""
    rows = pd.concat([part.rows.set_axis([at] * len(part.rows)) for at, part in enumerate(group)])
    return rows[_tables.hypotheses(rows) == name]


def _numbers(group: Sequence[Part]) -> np.ndarray:
    table = group[0].rows
    columns = [_tables.effect_column(table), *_tables.ends(table)]
    return np.concatenate([part.rows[columns].to_numpy(float) for part in group])


def _draw(ax: Axes, group: Sequence[Part], name: str, width: float, *, labelled: bool) -> None:
    rows, numbers = _rows(group, name), _numbers(group)
    ax.axvline(0, color=GREY, linewidth=0.5, zorder=2)
    _tables.draw_effects(ax, rows, rows.index, upright=False)
    reach = 1.1 * np.abs(numbers[np.isfinite(numbers)]).max(initial=0) or 1
    ax.set(xlim=(-reach, reach), ylim=(len(group) - 0.3, -0.7))
    ax.xaxis.set_major_locator(MaxNLocator(6 if width > 3 else 2, symmetric=True, min_n_ticks=3))
    labels = [wrap(part.name, 1.6) for part in group] if labelled else []
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
    kind = "Contrast" if "contrast" in rows else "Difference"
    one = len({part.metric for part in group}) == 1
    ax.set_xlabel(f"{kind} in {group[0].metric.short}" if one else kind, **LITERAL)


def _printed(part: Part, full: bool) -> dict[str, list[str]]:
    """Return the columns of numbers that stand beside an outcome's rows, by their headings."""
    rows, places = part.rows, max(decimals(_numbers([part])), 3 * (not part.unit))
    pvalues = {_tables.p_name(rows): [pvalue(p) for p in rows["pvalue_adj"]]}
    if not full:
        return pvalues
    effects = [fixed(x, places) for x in rows[_tables.effect_column(rows)]]
    if not rows["ci_lower"].notna().any():
        return {"Effect": effects} | pvalues
    limits = zip(effects, rows["ci_lower"], rows["ci_upper"], strict=True)
    texts = [
        x if np.isnan(a) else f"{x} ({fixed(a, places)}, {fixed(b, places)})" for x, a, b in limits
    ]
    return {f"Effect ({_tables.level(rows)} CI)": texts} | pvalues


def _write(ax: Axes, group: Sequence[Part], name: str, gap: float, *, heading: bool) -> None:
    """Print the numbers beside the axis. ``gap`` is the width of the effects, if they are shown."""
    step = 72 * gap * font_scale(ax)
    for at, part in enumerate(group):
        own = np.flatnonzero(_tables.hypotheses(part.rows) == name)
        for index, (head, texts) in enumerate(_printed(part, gap > 0).items()):
            offset, frame = 4 + index * step, ("axes fraction", "data")
            for row in own:
                ax.annotate(texts[row], (1, at), (offset, 0), frame, "offset points", va="center")
            if heading and at == 0:
                ax.annotate(head, (1, 1), (offset, 4), "axes fraction", "offset points")
