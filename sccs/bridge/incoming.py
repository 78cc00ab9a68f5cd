"""R's values as Python's.

reticulate loses names, factor levels and missing values, so R sends all but scalars and lists as
``{"type": ..., **parts}``, whose parts are arrays and strings.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
import scipy.sparse as sp

from sccs._arguments import several
from sccs._labels import alignment
from sccs.errors import InputError
from sccs.graph.matrix import read_matrix


@dataclass(frozen=True)
class Matrix:
    """A matrix with R's dimnames. Without names it is taken to be in the order of the cells."""

    values: Any
    rows: pd.Index | None
    columns: pd.Index | None

    def transposed(self) -> "Matrix":
        """Swap the axes, without a copy. R's compressed columns become compressed rows."""
        values = self.values
        if sp.issparse(values):
            arrays = values.indptr, values.indices, values.data
            values = _unchecked(sp.csr_matrix(values.shape[::-1]), *arrays)
        else:
            values = values.T
        return Matrix(values, self.columns, self.rows)

    def graph(self, cells: pd.Index, argument: str) -> sp.csr_matrix:
        """Return a cells-by-cells matrix with both axes in the order of ``cells``."""
        named = [names for names in (self.rows, self.columns) if names is not None]
        matrix = read_matrix(self.values, argument, None if named else len(cells), signed=True)[0]
        if not named:
            return matrix
        rows, columns = (alignment(names, cells, argument) for names in (named[0], named[-1]))
        matrix = matrix if rows is None else matrix[rows]
        # Sorted, so that sums and their rounding do not depend on the order of the names.
        return matrix if columns is None else matrix[:, columns].sorted_indices()

    def table(self, cells: pd.Index, argument: str) -> Any:
        """Return a matrix with one row for each of ``cells``, in their order."""
        order = None if self.rows is None else alignment(self.rows, cells, argument)
        if self.values.shape[0] != len(cells):
            raise InputError(
                f"`{argument}` must have one row for each of the {len(cells):,} cells; found "
                f"shape {self.values.shape}."
            )
        return self.values if order is None else self.values[order]


def decode(value: Any) -> Any:
    """Return the Python value that R sent."""
    if isinstance(value, list):
        return [decode(item) for item in value]
    if isinstance(value, dict):
        parts = dict(value)
        return _READERS[parts.pop("type")](**parts)
    return value


def _index(names: Any) -> pd.Index | None:
    # Object dtype spares pandas 3 a copy of every name into Arrow.
    return None if names is None else pd.Index(several(names), dtype=object)


def _mapping(keys: Any, values: list[Any]) -> dict[str, Any]:
    return dict(zip(several(keys), decode(values), strict=True))


def _numbers(values: Any, names: Any = None) -> pd.Series:
    return pd.Series(values, _index(names))


def _mask(codes: Any, names: Any = None) -> pd.Series:
    return pd.Series(pd.arrays.BooleanArray(codes > 0, codes < 0), _index(names))


def _factor(codes: Any, levels: Any, ordered: bool, names: Any = None) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(codes, several(levels), ordered), _index(names))


def _text(codes: Any, levels: Any, names: Any = None) -> pd.Series:
    # Sorted categories carry no order of their own, so no result depends on the first cell seen.
    return _factor(codes, levels, False, names).cat.reorder_categories(sorted(several(levels)))


def _frame(keys: Any, columns: list[Any], n_rows: int, names: Any = None) -> pd.DataFrame:
    frame = pd.DataFrame(dict(enumerate(decode(columns))), pd.RangeIndex(n_rows))
    frame.columns = pd.Index(several(keys), dtype=object)
    return frame if names is None else frame.set_axis(_index(names))


def _dense(values: Any, rows: Any = None, columns: Any = None) -> Matrix:
    return Matrix(values, _index(rows), _index(columns))


def _sparse(
    pointers: Any, indices: Any, values: Any, shape: Any, rows: Any = None, columns: Any = None
) -> Matrix:
    matrix = _unchecked(sp.csc_matrix(tuple(shape)), pointers, indices, values)
    return Matrix(matrix, _index(rows), _index(columns))


def _unchecked(empty: Any, pointers: Any, indices: Any, values: Any) -> Any:
    """Fill a matrix directly, so that a corrupt one meets our check and not SciPy's."""
    empty.indptr, empty.indices, empty.data = pointers, indices, values
    return empty


_READERS: dict[str, Callable[..., Any]] = {
    reader.__name__.removeprefix("_"): reader
    for reader in (_mapping, _numbers, _mask, _factor, _text, _frame, _dense, _sparse)
}
