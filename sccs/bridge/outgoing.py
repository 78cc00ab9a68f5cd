"""Python's values in forms that reticulate converts without loss."""

import os
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp


def encode(value: Any) -> Any:
    """Return scalars, and ``{"type": ..., **parts}`` for all else. R rebuilds the values."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, np.generic):
        return encode(value.item())
    if isinstance(value, Real):
        return float(value)  # R's integers have 32 bits
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, pd.DataFrame):
        return _frame(value)
    if isinstance(value, np.ndarray):
        return {"type": "array", "values": np.asarray(value, np.float64)}
    if sp.issparse(value):
        return _sparse(value)
    if isinstance(value, Mapping):
        values = [encode(item) for item in value.values()]
        return {"type": "mapping", "keys": [str(key) for key in value], "values": values}
    if isinstance(value, list | tuple):
        return {"type": "sequence", "values": [encode(item) for item in value]}
    raise TypeError(f"{type(value).__name__} cannot be sent to R.")


def _frame(frame: pd.DataFrame) -> dict[str, Any]:
    return {
        "type": "frame",
        "keys": [str(key) for key in frame.columns],
        "values": [_column(column) for _, column in frame.items()],
        "attributes": encode(frame.attrs),
    }


def _column(column: pd.Series) -> dict[str, Any]:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _coded("factor", column.cat.codes, column.cat.categories)
    kind = _KINDS.get(pd.api.types.infer_dtype(column))
    if kind is None:
        return _coded("character", *pd.factorize(column))
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    if kind == "integer" and np.abs(values).max(initial=0) > np.iinfo(np.int32).max:
        kind = "double"
    return {"type": "vector", "mode": kind, "values": values}


_KINDS = {
    "boolean": "logical",
    "integer": "integer",
    "floating": "double",
    "mixed-integer-float": "double",
}


def _coded(kind: str, codes: Any, levels: pd.Index) -> dict[str, Any]:
    return {"type": kind, "codes": np.asarray(codes, np.int32), "levels": list(map(str, levels))}


def _sparse(matrix: Any) -> dict[str, Any]:
    columns = sp.csc_matrix(matrix, dtype=np.float64, copy=matrix.format == "csc")
    columns.sum_duplicates()
    return {
        "type": "sparse",
        "pointers": columns.indptr.astype(np.int32, copy=False),
        "indices": columns.indices.astype(np.int32, copy=False),
        "values": columns.data,
        "shape": [int(size) for size in columns.shape],
    }
