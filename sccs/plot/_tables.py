"""What the figures of comparison tables share: their outcomes, effects and intervals."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sccs import metrics
from sccs._arguments import several, unknown
from sccs._labels import label_text
from sccs._significance import ALPHA
from sccs.errors import InputError, listing
from sccs.metrics import Metric
from sccs.plot._canvas import key
from sccs.plot._style import INK, PALE
from sccs.plot._text import outcome_name


@dataclass(frozen=True)
class Part:
    """The rows of a table that belong to one metric and fate."""

    metric: Metric
    fate: str | None
    rows: pd.DataFrame

    @property
    def name(self) -> str:
        """Its short name."""
        return outcome_name(self.metric, self.fate)

    @property
    def unit(self) -> str:
        """What it shares with the outcomes that may go on the same axis."""
        return "" if self.metric.bounds == (0, 1) else self.metric.name


def require(table: Any, argument: str, source: str, *columns: str) -> None:
    """Refuse a table that lacks some columns, or has no rows."""
    if not isinstance(table, pd.DataFrame):
        raise InputError(
            f"`{argument}` must be the table of {source}; found {type(table).__name__}."
        )
    if absent := [name for name in columns if name not in table]:
        raise InputError(f"`{argument}` must be the table of {source}; it lacks {listing(absent)}.")
    if table.empty:
        raise InputError(f"`{argument}` has no rows.")


def split(table: pd.DataFrame, metric: Any = None, fate: Any = None) -> list[Part]:
    """Split a table by outcome, keeping the chosen metrics and fates."""
    mode = table.attrs.get("parameters", {}).get("scoring_mode", metrics.FUTURE_FATE)
    known = {m.name: m for m in (*metrics.METRICS, *metrics.available(mode))}
    # Made anew to shed the attrs, which pandas would copy at every step.
    plain = pd.DataFrame(table).reset_index(drop=True)
    parts = []
    for _, rows in plain.groupby(["metric", "fate"], sort=False, dropna=False, observed=True):
        name, own = str(rows["metric"].iloc[0]), rows["fate"].iloc[0]
        # sccs.stats.compare takes any score, of which nothing is known but its name.
        declared = known.get(name) or Metric(name, name, name, "", (), None, (), (-np.inf, np.inf))
        parts.append(Part(declared, None if pd.isna(own) else label_text(own), rows))
    present = list(dict.fromkeys(part.metric.name for part in parts))
    names = [n if n in present else metrics.resolve(n, mode).name for n in several(metric)]
    if absent := [name for name in names if name not in present]:
        raise unknown(absent[0], "metric", present, "in the table")
    parts = [part for part in parts if not names or part.metric.name in names]
    wanted = [label_text(name) for name in several(fate)]
    fates = list(dict.fromkeys(part.fate for part in parts if part.fate is not None))
    if fates and (absent := [name for name in wanted if name not in fates]):
        raise unknown(absent[0], "fate", fates, "in the table")
    return [p for p in parts if not wanted or p.fate in wanted or (names and p.fate is None)]


def hypotheses(rows: pd.DataFrame) -> pd.Series:
    """Name each row's comparison."""
    if "contrast" in rows:
        return rows["contrast"].astype(str)
    return rows["condition_b"].astype(str) + " − " + rows["condition_a"].astype(str)


def effect_column(table: Any) -> str:
    """Return the name of the effect in a table of pairs or of contrasts."""
    return "effect" if "contrast" in getattr(table, "columns", ()) else "effect_b_minus_a"


def is_relabelled(table: pd.DataFrame) -> bool:
    """Say whether a table has the range of relabelled effects, in place of an interval."""
    return "relabelled_effect_lower" in table


def ends(table: pd.DataFrame) -> list[str]:
    """Return the columns of the interval, or of the range."""
    stem = "relabelled_effect" if is_relabelled(table) else "ci"
    return [f"{stem}_lower", f"{stem}_upper"]


def effect_data(rows: pd.DataFrame, *more: str) -> pd.DataFrame:
    """Return the columns that :func:`draw_effects` shows."""
    names = ["contrast"] if "contrast" in rows else ["condition_a", "condition_b"]
    return rows[["metric", "fate", *names, *more, effect_column(rows), *ends(rows), "pvalue_adj"]]


def p_name(table: pd.DataFrame) -> str:
    """Name the p-value that is shown."""
    return "p" if set(table.get("adjustment", ())) == {"none"} else "adj. p"


def level(table: pd.DataFrame) -> str:
    """Return the confidence level, as "95%"."""
    return f"{100 * table['confidence_level'].iloc[0]:g}%"


def draw_effects(
    ax: Axes, rows: pd.DataFrame, at: Any, *, upright: bool, origin: float = 0, colors: Any = INK
) -> None:
    """Draw effects as points, filled if significant, on their intervals or relabelling ranges."""
    low, high = (rows[name].to_numpy(float) + origin for name in ends(rows))
    lines = ax.vlines if upright else ax.hlines
    if is_relabelled(rows):
        lines(at, low, high, color=PALE, linewidth=5, capstyle="butt", zorder=1)
    else:
        lines(at, low, high, color=colors, linewidth=1, zorder=3)
    effect = rows[effect_column(rows)].to_numpy(float) + origin
    fill = np.where(rows["pvalue_adj"] <= ALPHA, colors, "white")
    x, y = (at, effect) if upright else (effect, at)
    ax.scatter(x, y, 14, facecolors=fill, edgecolors=colors, linewidths=0.8, zorder=4)


def effect_keys(table: pd.DataFrame) -> dict[str, Any]:
    """Return the legend of :func:`draw_effects`."""
    entries = {
        f"{p_name(table)} ≤ {ALPHA}": key(),
        f"{p_name(table)} > {ALPHA}": key(markerfacecolor="white"),
    }
    if is_relabelled(table):
        band = key("", PALE, linestyle="-", linewidth=5, solid_capstyle="butt")
        entries[f"{level(table)} relabelling range (not a CI)"] = band
    elif table["ci_lower"].notna().any():
        entries[f"{level(table)} CI"] = key("", linestyle="-")
    return entries
