"""Labels and numbers as figures print them."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sccs._significance import MISSING
from sccs.metrics import Metric
from sccs.plot._style import CHARACTER

#: Keywords that keep Matplotlib from reading a user's label as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
#: About how high a line of 7 pt text is, in inches.
LINE = 0.115


def wrap(text: str, width: float) -> str:
    """Break a label into lines of about ``width`` inches."""
    return textwrap.fill(text, max(int(width / CHARACTER), 8))


def extent(labels: Sequence[str]) -> tuple[float, float]:
    """Return about how wide and how high the largest of some labels is, in inches."""
    lines = [label.split("\n") for label in labels] or [[""]]
    return CHARACTER * max(len(x) for one in lines for x in one), LINE * max(map(len, lines))


def font_scale(ax: Axes) -> float:
    """Return how much larger than 7 pt the text of an Axes is."""
    return float(ax.xaxis.label.get_fontsize()) / 7


def outcome_name(metric: Metric, fate: Any) -> str:
    """Name an outcome briefly, as "CFA: Alpha"."""
    return metric.short if pd.isna(fate) else f"{metric.short}: {fate}"


def decimals(values: Any) -> int:
    """Return the decimal places that show the largest of some values to two or three digits."""
    largest = np.fmax.reduce(np.abs(np.asarray(values, float)).ravel(), initial=0)
    return int(np.clip(np.ceil(1.3 - np.log10(largest)), 0, 8)) if 0 < largest < np.inf else 2


def fixed(value: float, places: int) -> str:
    """Print a number with a true minus sign."""
    return MISSING if np.isnan(value) else f"{value:z.{places}f}".replace("-", "−")


def label_axes(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Set the labels and title of an Axes."""
    ax.set_xlabel(x, **LITERAL)
    ax.set_ylabel(y, **LITERAL)
    if title:
        ax.set_title(title, **LITERAL)


def fit_labels(labels: Sequence[str], room: float) -> tuple[list[str], dict[str, Any], float]:
    """Fit labels under an axis, ``room`` inches each. Return texts, keywords and their height."""
    longest = max((len(word) for label in labels for word in label.split()), default=0)
    upright = [textwrap.fill(label, max(int(room / CHARACTER), longest, 1)) for label in labels]
    width, height = extent(upright)
    if width <= room * 1.05 and height <= 4 * LINE:
        return upright, LITERAL, height
    # Neighbours at 45 degrees are 0.7 of their spacing apart, which limits the lines of each.
    for length in (1.3, 1.6, 2.0, 2.4):
        slanted = [wrap(label, length) for label in labels]
        if extent(slanted)[1] <= 0.7 * room:
            break
    turn = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    return slanted, LITERAL | turn, 0.72 * sum(extent(slanted))
