"""Tables as the sheets of an xlsx workbook, in which users' labels stay text."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from sccs.errors import InputError
from sccs.io.atomic import PathLike
from sccs.io.delimited import flat

#: Rows and columns that a worksheet can hold.
_MAX_SHAPE = (1_048_576, 16_384)
_LONGEST_NAME = 31
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_workbook(tables: Mapping[str, pd.DataFrame], target: PathLike) -> list[str]:
    """Write tables as the sheets of one xlsx workbook. Text is stored as text, never as a formula.

    Parameters
    ----------
    tables
        The tables by title. An index is written only if it has a name.
    target
        The path to write, such as a draft from `sccs.io.atomic`.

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

    sheets = [flat(table) for table in tables.values()]
    for title, table in zip(tables, sheets, strict=True):
        if len(table) >= _MAX_SHAPE[0] or table.shape[1] > _MAX_SHAPE[1]:
            raise InputError(
                f"The table {title!r} has {len(table):,} rows and {table.shape[1]:,} columns, "
                "more than a worksheet holds. Write it as CSV."
            )
    names = _sheet_names(tables)
    book = Workbook(write_only=True)
    for name, table in zip(names, sheets, strict=True):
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
