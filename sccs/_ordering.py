"""A user's ordering of the cells as one vector of floats."""

from typing import Any

import numpy as np
import pandas as pd

from sccs._labels import column, per_cell
from sccs._typing import Floats
from sccs.errors import InputError, listing


def read_ordering(ordering: Any, cells: pd.DataFrame) -> Floats:
    """Return the ordering, with NaN where it is missing or infinite.

    It may be a column name, a vector, or several of either kind, such as the pseudotimes of
    several lineages. Those present for a cell are averaged.
    """
    if isinstance(ordering, str):
        parts = [column(cells, ordering, "ordering")]
    elif _names_columns(ordering, len(cells)):
        parts = [column(cells, key, "ordering") for key in ordering]
    elif np.ndim(ordering) == 2:
        table = pd.DataFrame(ordering)
        parts = [per_cell(values, cells.index, "ordering") for _, values in table.items()]
    else:
        parts = [per_cell(ordering, cells.index, "ordering")]
    values = np.stack([_numbers(part) for part in parts])
    present = np.isfinite(values)
    with np.errstate(invalid="ignore"):
        return np.where(present, values, 0).sum(axis=0) / present.sum(axis=0)


def _names_columns(ordering: Any, n_cells: int) -> bool:
    listed = isinstance(ordering, list | tuple) and 0 < len(ordering) != n_cells
    return listed and all(isinstance(key, str) for key in ordering)


def _numbers(values: pd.Series) -> Floats:
    if isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered:
        return np.where(values.isna(), np.nan, values.cat.codes)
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
