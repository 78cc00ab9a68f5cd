"""Tables as CSV and as workbooks, in which users' labels stay text.

These functions write straight to their target. Give them a draft path from `sccs.io.atomic`.
"""

import math
import re
from collections.abc import Iterable, Mapping
from typing import IO, Any

import numpy as np
import pandas as pd

from sccs.errors import InputError
from sccs.io.atomic import PathLike

#: Rows and columns that a worksheet can hold.
MAX_SHEET_SHAPE = (1_048_576, 16_384)
_LONGEST_NAME = 31

_FORMULA = re.compile(r"\s*[=+\-@]")
# Signed numbers, and genotypes such as -/-, start like a formula but cannot be one.
_HARMLESS = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[-+/]+")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_csv(
    table: pd.DataFrame, target: PathLike | IO[Any], *, separator: str = ",", verbatim: bool = False
) -> int:
    """Write a table as UTF-8 CSV, with every digit, and an empty field for a missing value.

    A spreadsheet runs text that starts with ``=``, ``+``, ``-`` or ``@`` as a formula, and CSV has
    no way to mark a field as text. Such labels therefore get a leading apostrophe. Numbers are
    never changed, and neither are labels such as ``-1`` and ``-/-``.

    Parameters
    ----------
    table
        The table. Its index is written only if it has a name.
    target
        A path or an open file.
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
    >>> import sys
    >>> write_csv(pd.DataFrame({"fate": ["=1+1", "-/-"], "effect": [-0.1, None]}), sys.stdout)
    fate,effect
    '=1+1,-0.1
    -/-,
    1
    """
    table = _flat(table)
    changed: set[str] = set()

    def protect(value: Any) -> Any:
        if isinstance(value, str) and _FORMULA.match(value) and not _HARMLESS.fullmatch(value):
            changed.add(value)
            return f"'{value}"
        return value

    if not verbatim:
        for position, dtype in enumerate(table.dtypes):
            if dtype.kind in "OU":
                labels = [protect(value) for value in table.iloc[:, position]]
                table.isetitem(position, pd.Series(labels, index=table.index, dtype=object))
        table = table.rename(columns=protect)
    table.to_csv(target, sep=separator, index=False, lineterminator="\n", encoding="utf-8")
    return len(changed)


def write_workbook(tables: Mapping[str, pd.DataFrame], target: PathLike) -> list[str]:
    """Write tables as the sheets of one xlsx workbook. Text is stored as text, never as a formula.

    Parameters
    ----------
    tables
        The tables by title. An index is written only if it has a name.
    target
        The path to write.

    Returns
    -------
    list of str
        The sheets' names: the titles, made legal and distinct.

    Examples
    --------
    >>> table = pd.DataFrame({"fate": ["=1+1"], "effect": [0.25]})
    >>> write_workbook({"Mono/DC": table}, getfixture("tmp_path") / "tables.xlsx")
    ['Mono_DC']
    """
    from openpyxl import Workbook

    flat = [_flat(table) for table in tables.values()]
    for title, table in zip(tables, flat, strict=True):
        if len(table) >= MAX_SHEET_SHAPE[0] or table.shape[1] > MAX_SHEET_SHAPE[1]:
            raise InputError(
                f"The table {title!r} has {len(table):,} rows and {table.shape[1]:,} columns, "
                "more than a worksheet holds. Write it as CSV."
            )
    names = _sheet_names(tables)
    book = Workbook(write_only=True)
    for name, table in zip(names, flat, strict=True):
        _fill(book.create_sheet(name), table)
    book.save(target)
    return names


def _sheet_names(titles: Iterable[str]) -> list[str]:
    """Return names that Excel accepts: short, and distinct even where case is ignored."""
    names, taken = [], {"history"}  # which Excel keeps for itself
    for title in titles:
        legal = re.sub(r"[\[\]:*?/\\]", "_", _NOT_XML.sub("_", str(title)))
        name = stem = legal[:_LONGEST_NAME].strip("' ") or "Sheet"
        count = 1
        while name.casefold() in taken:
            count += 1
            name = f"{stem[: _LONGEST_NAME - len(str(count)) - 1]}_{count}"
        taken.add(name.casefold())
        names.append(name)
    return names


def _flat(table: pd.DataFrame) -> pd.DataFrame:
    """Return a shallow copy in which a named index has become columns."""
    if any(name is not None for name in table.index.names):
        return table.reset_index(allow_duplicates=True)
    return table.copy(deep=False)


def _fill(sheet: Any, table: pd.DataFrame) -> None:
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    def text(value: Any) -> Any:
        cell = WriteOnlyCell(sheet, _NOT_XML.sub("\ufffd", str(value)))
        cell.data_type = "s"
        return cell

    def content(value: Any) -> Any:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, int | float) and math.isfinite(value):
            return value
        return None if pd.isna(value) is True else text(value)

    header = [text(name) for name in table.columns]
    for position, cell in enumerate(header):
        cell.font = Font(bold=True)
        labels = [v for v in table.iloc[:200, position] if isinstance(v, str)]
        width = max(10, *map(len, [cell.value, *labels]))
        sheet.column_dimensions[get_column_letter(position + 1)].width = min(width, 60) + 2
    sheet.freeze_panes = "A2"
    sheet.append(header)
    for row in table.itertuples(index=False, name=None):
        sheet.append([content(value) for value in row])
