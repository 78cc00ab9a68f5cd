"""For each finding, whether it holds at other settings and without each replicate."""

import numpy as np
import pandas as pd

from sccs._significance import ALPHA
from sccs.analysis.sensitivity import SETTINGS
from sccs.errors import InputError

_FINDING = ["metric", "fate", "condition_a", "condition_b"]


def summarize_grid(table: pd.DataFrame) -> pd.DataFrame:
    """Say for each finding of a sensitivity table whether it holds, and where it stops."""
    if not {*SETTINGS, "rank_correlation"} <= set(getattr(table, "columns", ())):
        raise InputError("`table` must be the result of sensitivity().")
    table = pd.DataFrame(table)
    keys = [name for name in _FINDING if name in table]
    varied = [name for name in SETTINGS if table[name].nunique() > 1] or list(SETTINGS[:2])
    value = "effect_b_minus_a" if "effect_b_minus_a" in table else "mean"
    short = "effect" if value != "mean" else value
    rows = []
    for _, part in table.groupby(keys, sort=False, dropna=False):
        first = part.iloc[0]
        row = {name: first[name] for name in keys} | {
            "n_settings": len(part),
            f"primary_{short}": first[f"primary_{value}"],
            f"min_{short}": part[value].min(),
            f"max_{short}": part[value].max(),
            "min_rank_correlation": part["rank_correlation"].min(),
        }
        if "pvalue_adj" in part:
            significant = first["primary_pvalue_adj"] <= ALPHA
            turned = np.sign(part[value]) != np.sign(first[f"primary_{value}"])
            crossed = (part["pvalue_adj"] <= ALPHA) != significant
            row |= {
                "primary_pvalue_adj": first["primary_pvalue_adj"],
                "primary_significant": significant,
                "n_significant": (part["pvalue_adj"] <= ALPHA).sum(),
                "sign_holds": not turned.any(),
                "significance_holds": not crossed.any(),
                "sign_changes_at": _where(part, turned, varied),
                "significance_changes_at": _where(part, crossed, varied),
            }
        rows.append(row)
    return pd.DataFrame(rows)


def _where(part: pd.DataFrame, changed: pd.Series, varied: list[str]) -> str:
    """Name the changed settings, using one setting's value alone where it suffices."""
    places, left = [], changed.copy()
    for name in varied:
        always = changed.groupby(part[name]).all()
        values = [v for v in always.index[always] if left[part[name] == v].any()]
        if values:
            places.append(f"{name} {', '.join(f'{v:g}' for v in values)}")
            left &= ~part[name].isin(values)
    for point in part.loc[left, varied].itertuples(index=False):
        places.append(" with ".join(f"{name} {v:g}" for name, v in zip(varied, point, strict=True)))
    return "; ".join(places)


def summarize_left_out(table: pd.DataFrame, primary: pd.DataFrame) -> pd.DataFrame:
    """Say for each finding how far leaving out one replicate moves it, and which does most."""

    def keys(frame: pd.DataFrame) -> list[tuple]:
        return list(frame[_FINDING].astype(object).fillna({"fate": ""}).itertuples(index=False))

    table = pd.DataFrame(table).dropna(subset="effect_change")
    position = {key: index for index, key in enumerate(keys(primary))}
    rows = []
    for index, part in table.groupby(np.array([position[key] for key in keys(table)], int)):
        full, effects = primary.iloc[index], part["effect_b_minus_a"]
        largest = part.loc[part["effect_change"].abs().idxmax()]
        rows.append(
            {
                **full[_FINDING],
                "primary_effect": full["effect_b_minus_a"],
                "primary_significant": full["pvalue_adj"] <= ALPHA,
                "min_effect": effects.min(),
                "max_effect": effects.max(),
                "sign_holds": (np.sign(effects) == np.sign(full["effect_b_minus_a"])).all(),
                "n_analyses": len(part),
                "n_significant": (part["pvalue_adj"] <= ALPHA).sum(),
                "n_out_of_reach": (part["min_pvalue"] > ALPHA).sum(),
                "max_pvalue_adj": part["pvalue_adj"].max(),
                "most_influential": largest["left_out"],
                "most_influential_condition": largest["left_out_condition"],
            }
        )
    return pd.DataFrame(rows)
