"""The forest plot."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sccs.errors import InputError
from sccs.plot import _tables
from sccs.plot._canvas import Target, drawing
from sccs.plot._style import GREY
from sccs.plot._tables import Part
from sccs.plot._text import LITERAL, decimals, extent, fixed, pvalue, wrap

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
    with drawing(ax) as canvas:
        if len(names) == 1:
            bands, columns, width = 1, 1, canvas.choose_width(margin + 2.7) - margin
        else:
            bands, columns, width = canvas.arrange(len(names), _COLUMN, margin + 0.1)
        titles = [wrap(name, width - 0.5) for name in names]
        heights = [len(group) + 0.4 for group in units.values()]
        band = (row + 0.04) * sum(heights) + 0.38 * len(units) + extent(titles)[1] + 0.1
        grid = canvas.grid(bands * len(units), columns, bands * band, height_ratios=heights * bands)
        for index, name in enumerate(names):
            top, column = divmod(index, columns)
            for offset, group in enumerate(units.values()):
                panel = canvas.add(grid[top * len(units) + offset, column])
                _draw(panel, group, name, width, labelled=column == 0)
                _write(panel, group, name, full=len(names) == 1, heading=offset == 0)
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
    ax.xaxis.set_major_locator(MaxNLocator(4 if width > 3 else 2, symmetric=True, min_n_ticks=3))
    labels = [wrap(part.name, 1.6) for part in group] if labelled else []
    ax.set_yticks(range(len(labels)), labels, **LITERAL)
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
    kind = "Contrast" if "contrast" in rows else "Difference"
    one = len({part.metric for part in group}) == 1
    ax.set_xlabel(f"{kind} in {group[0].metric.short}" if one else kind, **LITERAL)


def _write(ax: Axes, group: Sequence[Part], name: str, *, full: bool, heading: bool) -> None:
    """Print the numbers beside the axis."""
    rows, places = _rows(group, name), decimals(_numbers(group))
    columns = {_tables.p_name(rows): [pvalue(p) for p in rows["pvalue_adj"]]}
    if full:
        texts, head = [fixed(x, places) for x in rows[_tables.effect_column(rows)]], "Effect"
        if rows["ci_lower"].notna().any():
            limits = zip(texts, rows["ci_lower"], rows["ci_upper"], strict=True)
            texts = [f"{x} ({fixed(a, places)}, {fixed(b, places)})" for x, a, b in limits]
            head = f"Effect ({_tables.level(rows)} CI)"
        columns = {head: texts} | columns
    offset, frame = 4.0, ("axes fraction", "data")
    scale = ax.xaxis.label.get_size() / 7  # type: ignore[attr-defined]
    for head, texts in columns.items():
        for at, text in zip(rows.index, texts, strict=True):
            ax.annotate(text, (1, at), (offset, 0), frame, "offset points", va="center_baseline")
        if heading:
            ax.annotate(head, (1, 1), (offset, 4), "axes fraction", "offset points", weight="bold")
        offset += 72 * scale * (1.3 if "CI" in head else 0.5)
