"""Sizes, fonts and colours."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, is_color_like, to_hex
from matplotlib.font_manager import get_font_names

from sccs._labels import label_text
from sccs.analysis.result import STATUSES, ScoreResult

#: The usual widths of a journal's figures, 89 and 183 mm, in inches.
SINGLE_COLUMN, DOUBLE_COLUMN = 89 / 25.4, 183 / 25.4

INK, GREY, PALE = "#222222", "#8c8c8c", "#d9d9d9"
SEQUENTIAL = colormaps["viridis"].with_extremes(bad=PALE)
#: For tiles, without the ends that are too dark for a frame to show on.
DIVERGING = ListedColormap(colormaps["RdBu_r"](np.linspace(0.1, 0.9, 255))).with_extremes(bad=PALE)
#: For points, whose middle must differ from both white paper and the grey of undefined cells.
SIGNED = LinearSegmentedColormap.from_list(
    "signed", ["#313695", "#74add1", "#e3d58a", "#f46d43", "#a50026"]
).with_extremes(bad=PALE)
STATUS_COLORS = dict(zip(STATUSES, ("#3f1d70", "#b09ad9", GREY, PALE), strict=True))

# The first seven are Okabe and Ito's. The others were chosen to lie as far as possible from those,
# from one another and from the greys, under normal vision and the three kinds of dichromacy.
PALETTE = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#f0e442",
    "#552200", "#223399", "#99dd77", "#aa5533", "#8888ff", "#443355", "#005544",
    "#550066", "#77aa66", "#885577", "#00dd99", "#bb9944", "#660022",
)  # fmt: skip
# Conditions start elsewhere, so that the first condition does not look like the first fate.
_NOT_FATES = (*(PALETTE[index] for index in (5, 4, 3, 8, 2, 1, 6, 7, 0)), *PALETTE[9:])
_ARIAL = ("Arial", "Liberation Sans")


def _fonts() -> list[str]:
    """Return Arial or its like, then fonts for the characters that it lacks."""
    installed = set(get_font_names())
    kinds = (
        _ARIAL,
        ("DejaVu Sans",),
        ("Noto Sans CJK SC", "Microsoft YaHei", "Arial Unicode MS", "Droid Sans Fallback"),
    )
    return [name for kind in kinds for name in [n for n in kind if n in installed][:1]]


#: Matplotlib settings for print: 7 pt text, which stays editable in PDF and SVG files.
STYLE: dict[Any, Any] = {
    "font.family": [*_fonts(), "sans-serif"],
    **dict.fromkeys(("font.size", "axes.titlesize", "axes.labelsize", "legend.fontsize"), 7),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "figure.labelsize"), 7),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.5),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2.5),
    **dict.fromkeys(("xtick.major.pad", "ytick.major.pad"), 2),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "axes.grid", "text.usetex"), False),
    "axes.titlepad": 4,
    "axes.labelpad": 3,
    "axes.facecolor": "white",
    "figure.facecolor": "white",
    "figure.dpi": 150,
    "savefig.dpi": 450,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "sccs",
}
#: About how wide a character is, in inches. Matplotlib's own font is wider than Arial.
CHARACTER = 0.052 if STYLE["font.family"][0] in _ARIAL else 0.059


def category_colors(
    names: Sequence[str], adata: Any = None, key: Any = None, palette: Sequence[str] = _NOT_FATES
) -> dict[str, str]:
    """Return the AnnData's colours of a column's labels if it has them all, or else our own."""
    stored = _stored(adata, key)
    if all(name in stored for name in names):
        return {name: stored[name] for name in names}
    if len(names) <= len(palette):
        return dict(zip(names, palette, strict=False))
    ramp = SEQUENTIAL(np.linspace(0, 1, len(names)))
    return dict(zip(names, map(to_hex, ramp), strict=True))


def fate_colors(result: ScoreResult, adata: Any) -> dict[str, str]:
    """Return each fate's colour, which is that of its first label."""
    branches = result.problem.furcation.branches
    first = [labels[0] for labels in branches.values()]
    colors = category_colors(first, adata, result.problem.obs_key, PALETTE)
    return dict(zip(branches, colors.values(), strict=True))


def label_colors(result: ScoreResult, adata: Any) -> dict[str, str]:
    """Return the colours of the root's and the fates' labels. Ours leave the root grey."""
    furcation = result.problem.furcation
    groups, root = list(furcation.branches.values()), furcation.root_labels
    later = [labels[0] for labels in groups] + [name for labels in groups for name in labels[1:]]
    greys = (to_hex((level,) * 3) for level in np.linspace(0.72, 0.4, len(root)))
    colors = dict(zip(root, greys, strict=True)) | category_colors(later, palette=PALETTE)
    stored = _stored(adata, result.problem.obs_key)
    return {name: stored.get(name, color) for name, color in colors.items()}


def _stored(adata: Any, key: Any) -> dict[str, str]:
    """Read scanpy's convention: one colour for each category, in the categories' order."""
    if adata is None or not isinstance(key, str) or key not in adata.obs:
        return {}
    colors = list(adata.uns.get(f"{key}_colors", ()))
    if not colors or not all(map(is_color_like, colors)):
        return {}
    names = adata.obs[key].astype("category").cat.categories
    if len(colors) < len(names):
        return {}
    return {label_text(name): to_hex(color) for name, color in zip(names, colors, strict=False)}
