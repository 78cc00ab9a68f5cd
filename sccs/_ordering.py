"""A user's ordering of the cells as one vector of floats."""

from typing import Any

import numpy as np
import pandas as pd

from sccs._arguments import several
from sccs._labels import column, per_cell
from sccs._typing import Floats
from sccs.errors import InputError, listing


def read_ordering(ordering: Any, cells: pd.DataFrame, *, invert: bool = False) -> Floats:
    """Return the ordering, larger for later, with NaN where it is missing or infinite.

    It may be a column name, a vector, or several of either kind, such as the pseudotimes of
    several lineages. Those present for a cell are averaged. Dates count days from the first.
    """
    parts = _parts(ordering, cells)
    values = np.stack([_numbers(part) for part in parts])
    present = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        mean = np.where(present, values, 0).sum(axis=0) / present.sum(axis=0)
    return -mean if invert else mean


def ordering_name(ordering: Any, n_cells: int) -> str:
    """Name an ordering by its columns, if it has any."""
    named = _lists_parts(ordering, n_cells) and all(isinstance(key, str) for key in ordering)
    return (
        ", ".join(several(ordering)) if named or isinstance(ordering, str) else "a supplied vector"
    )


def _parts(ordering: Any, cells: pd.DataFrame) -> list[pd.Series]:
    if isinstance(ordering, str):
        return [column(cells, ordering, "ordering")]
    if _lists_parts(ordering, len(cells)):
        return [part for item in ordering for part in _parts(item, cells)]
    if np.ndim(ordering) == 2 and np.size(ordering):
        table = pd.DataFrame(ordering)
        return [per_cell(values, cells.index, "ordering") for _, values in table.items()]
    return [per_cell(ordering, cells.index, "ordering")]


def _lists_parts(ordering: Any, n_cells: int) -> bool:
    """Tell a list of column names or of vectors from one value for each cell."""
    if not isinstance(ordering, list | tuple | pd.Index) or not 0 < len(ordering) != n_cells:
        return False
    return all(isinstance(item, str) or np.shape(item) == (n_cells,) for item in ordering)


def _numbers(values: pd.Series) -> Floats:
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        # Days 0 < 3 < 7 stay days, so that flux and windows are in the units that the user sees.
        levels = pd.to_numeric(values.cat.categories.astype(str), errors="coerce").to_numpy(float)
        if not (np.isfinite(levels).all() and (np.diff(levels) > 0).all()):
            levels = np.arange(len(levels))
        return np.append(levels, np.nan)[values.cat.codes]
    if values.dtype.kind in "mM":
        return ((values - values.min()) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    try:
        return pd.to_numeric(values).to_numpy(dtype=np.float64, na_value=np.nan)
    except (ValueError, TypeError):
        raise InputError(
            f"`ordering` must be numeric or an ordered categorical; found labels such as "
            f"{listing(values.dropna().unique(), 4)}. State their order, for example with "
            "pandas.Categorical(values, categories=[...], ordered=True) or an ordered factor."
        ) from None


def unit_ranks(values: Floats) -> Floats:
    """Return ranks from 0 to 1, with ties averaged and NaN kept."""
    ranks, known = np.full(len(values), np.nan), np.flatnonzero(~np.isnan(values))
    _, level, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks[known] = (np.cumsum(counts) - (counts + 1) / 2)[level] / max(len(known) - 1, 1)
    return ranks
