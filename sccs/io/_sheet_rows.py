"""Find the table in a CSV, TSV or xlsx file, and return its cells as text."""

import csv
import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sccs._arguments import unknown
from sccs._labels import folded, label_text
from sccs.errors import InputError, listing
from sccs.limits import MAX_SHEET_BYTES

#: A row's number, as an editor or a spreadsheet shows it, and its cells.
Row = tuple[int, list[str]]

_SEPARATORS = (",", ";", "\t")


@dataclass(frozen=True)
class Sheet:
    """The rows below a header. ``separator`` is None for a workbook."""

    header: list[str]
    rows: list[Row]
    separator: str | None

    def position(self, name: str) -> int | None:
        """Return where a column is, whatever the case and spacing of its name."""
        found = [i for i, title in enumerate(self.header) if folded(title) == folded(name)]
        if len(found) > 1:
            raise InputError(
                f"`sample_sheet` has {len(found)} columns called {name!r}. Rename all but one."
            )
        return found[0] if found else None


def tidy(text: str) -> str:
    """Drop the differences that nobody can see: outer spaces and how accents are stored."""
    return unicodedata.normalize("NFC", text).strip()


def read_sheet(
    path: Path, id_column: str, is_id: Callable[[str], bool], worksheet: str | None
) -> Sheet:
    """Return the table whose header holds ``id_column``. Titles above it are skipped."""
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise InputError(
            f"`sample_sheet` is larger than {MAX_SHEET_BYTES:,} bytes. Give one row per sample."
        )
    if path.suffix.lower() in (".xls", ".xlsb", ".ods", ".numbers"):
        raise InputError(f"`sample_sheet` is a {path.suffix} file. Save it as .xlsx or CSV.")
    workbook = path.suffix.lower() in (".xlsx", ".xlsm")
    readings = _worksheets(path, worksheet) if workbook else _splittings(path)
    starts = {key: _header_row(rows, id_column, is_id) for key, rows in readings.items()}
    found = {key: start for key, start in starts.items() if start is not None}
    if not found:
        first = max((cells for rows in readings.values() for _, cells in rows[:5]), key=len)
        raise InputError(
            f"`sample_sheet` has no column called {id_column!r}; its top holds "
            f"{listing(filter(None, first)) or 'nothing'}. Name its column of ids with `id_column`."
        )
    if len(found) > 1:
        raise InputError(
            f"`sample_sheet` has a column {id_column!r} in the worksheets {listing(found)}. "
            "Choose one with `worksheet`."
            if workbook
            else f"`sample_sheet` mixes the separators {listing(found)}. Use only one."
        )
    ((key, start),) = found.items()
    (_, header), *below = readings[key][start:]
    rows = [(line, cells) for line, cells in below if any(cells)]
    if not workbook:
        _refuse_ragged(header, rows)
    padded = [(line, cells + [""] * (len(header) - len(cells))) for line, cells in rows]
    return Sheet(header, padded, None if workbook else key)


def _header_row(rows: list[Row], id_column: str, is_id: Callable[[str], bool]) -> int | None:
    """Return the first row that names the id column, preferring one that has ids below it."""
    name, first = folded(id_column), None
    for start, (_, cells) in enumerate(rows[:100]):
        titles = [folded(cell) for cell in cells]
        if name in titles and sum(map(bool, titles)) > 1:
            at = titles.index(name)
            if any(len(row) > at and is_id(row[at]) for _, row in rows[start + 1 :]):
                return start
            first = start if first is None else first
    return first


def _refuse_ragged(header: list[str], rows: list[Row]) -> None:
    named = max(i for i, title in enumerate(header) if title) + 1
    for line, cells in rows:
        if len(cells) < named or any(cells[len(header) :]):
            raise InputError(
                f"`sample_sheet` has {len(cells)} field(s) in row {line} "
                f"({listing(cells, 8)}) but {len(header)} in its header. Remove stray lines, and "
                "quote values that hold the separator, such as decimal commas."
            )


def _splittings(path: Path) -> dict[str, list[Row]]:
    """Split the text at each separator. The header then shows which one is right."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            "`sample_sheet` is not UTF-8 text. Save it as 'CSV UTF-8' or as .xlsx."
        ) from error
    readings = {}
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            readings[separator] = [(reader.line_num, [tidy(c) for c in row]) for row in reader]
        except csv.Error as error:
            raise InputError(
                f"`sample_sheet` is not a table at row {reader.line_num}: {error}. "
                "Look for an unclosed quote."
            ) from error
    return {separator: rows or [(1, [])] for separator, rows in readings.items()}


def _worksheets(path: Path, worksheet: str | None) -> dict[str, list[Row]]:
    from openpyxl import load_workbook

    readings = {}
    try:
        with path.open("rb") as file, warnings.catch_warnings():
            # openpyxl warns about styles and drop-down lists, which hold no values.
            warnings.filterwarnings("ignore", module="openpyxl")
            for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
                # Some programs record a wrong size, which would cut the table short.
                sheet.reset_dimensions()
                rows = [[_cell_text(cell) for cell in row] for row in sheet.iter_rows()]
                readings[sheet.title] = list(enumerate(rows or [[]], 1))
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError, ValueError) as error:
        raise InputError(
            f"`sample_sheet` is not a readable workbook ({error}). Save it again as .xlsx, "
            "without a password."
        ) from error
    if worksheet is not None and worksheet not in readings:
        raise unknown(worksheet, "worksheet", readings)
    return readings if worksheet is None else {worksheet: readings[worksheet]}


def _cell_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    text = tidy(label_text(value))
    # A spreadsheet shows the number 7 as 007 under the format 000.
    if cell.data_type == "n" and text.isdecimal() and re.fullmatch("0+", cell.number_format):
        return text.zfill(len(cell.number_format))
    return text
