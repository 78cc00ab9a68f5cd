"""Tables as CSV, in which users' labels stay text."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import IO, Any

import numpy as np
import orjson
import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]")
# Signed numbers, and genotypes such as -/-, start like a formula but cannot be one.
_HARMLESS = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[-+/]+")
_ROWS_AT_ONCE = 20_000


def write_csv(
    table: pd.DataFrame, file: IO[bytes], *, separator: str = ",", verbatim: bool = False
) -> int:
    """Write a table as UTF-8 CSV, with every digit, and an empty field for a missing value.

    A spreadsheet runs text that starts with ``=``, ``+``, ``-`` or ``@`` as a formula, and CSV has
    no way to mark a field as text. Such labels therefore get a leading apostrophe. Numbers are
    never changed, and neither are labels such as ``-1`` and ``-/-``.

    Parameters
    ----------
    table
        The table. Its index is written only if it has a name.
    file
        A file that is open for bytes, such as a draft from `sccs.io.atomic`.
    separator
        The character between fields.
    verbatim
        Add no apostrophes, for a file that only programs will read.

    Returns
    -------
    int
        The number of distinct labels that got an apostrophe.

    Examples
    --------
    >>> import io
    >>> file = io.BytesIO()
    >>> write_csv(pd.DataFrame({"fate": ["=1+1", "-/-"], "effect": [-0.1, None]}), file)
    1
    >>> print(file.getvalue().decode(), end="")
    fate,effect
    '=1+1,-0.1
    -/-,
    """
    table, marked, special = flat(table), set(), re.compile(f'[{separator}"\\r\\n]')

    def field(value: Any) -> str:
        text = str(value)
        if not verbatim and isinstance(value, str) and _is_formula(text):
            marked.add(text)
            text = f"'{text}"
        return '"' + text.replace('"', '""') + '"' if special.search(text) else text

    file.write(f"{separator.join(map(field, table.columns))}\n".encode())
    for start in range(0, len(table), _ROWS_AT_ONCE):
        parts = _parts(table.iloc[start : start + _ROWS_AT_ONCE], field, separator)
        lines = map(separator.join, zip(*parts, strict=True))
        # Readers would skip an empty line.
        file.write("".join([f"{line}\n" if line else '""\n' for line in lines]).encode())
    return len(marked)


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with a named index as columns."""
    named = any(name is not None for name in table.index.names)
    return pd.DataFrame(table).reset_index(drop=not named, allow_duplicates=True)


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text)


def _parts(table: pd.DataFrame, field: Callable[[Any], str], separator: str) -> Iterator[list[str]]:
    """Yield each row's text for a column, or for a run of columns of numbers.

    orjson prints the shortest exact digits over ten times as fast as ``DataFrame.to_csv``.
    """

    def is_plain(column: pd.Series) -> bool:
        return column.dtype == np.float64 and not np.isinf(column).any()

    for plain, run in groupby((column for _, column in table.items()), is_plain):
        if plain:
            numbers = np.ascontiguousarray(np.column_stack(list(run)))
            rows = orjson.dumps(numbers, option=orjson.OPT_SERIALIZE_NUMPY)[2:-2].decode()
            yield rows.replace("null", "").replace(",", separator).split(f"]{separator}[")
            continue
        for column in run:
            codes, values = pd.factorize(column)
            yield np.array([*map(field, values), ""], object)[codes].tolist()
