"""Join a sample sheet onto the cell table by id."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from sccs._arguments import several
from sccs._labels import Labels, column, folded, label_text, natural_order
from sccs.errors import DesignCaution, InputError, emit, listing, records
from sccs.io._common import readable
from sccs.io._sheet_rows import Row, Sheet, read_sheet, tidy
from sccs.io.atomic import PathLike

# "None" is absent on purpose: it is a common name for the untreated group.
_BLANK = re.compile(r"|na|n/a|nan|<na>|null|#n/a|#[a-z/0]+[!?]")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_QUANTITY = re.compile(r"[<>~+-]?\d[\d.,' ]*(\D*)")


def join_sample_sheet(
    obs: pd.DataFrame,
    sample_sheet: PathLike,
    sample_key: str,
    *,
    labels: str | Iterable[str] = (),
    covariates: str | Iterable[str] = (),
    id_column: str | None = None,
    worksheet: str | None = None,
) -> pd.DataFrame:
    """Return a copy of the cell table with columns from a sheet that has one row per sample.

    Ids are matched as text, so ``007`` is not ``7``. Column names are matched whatever their case.
    A named column that only ``obs`` has is left as it is; one that both have must agree.

    Parameters
    ----------
    obs
        The cell table.
    sample_sheet
        An xlsx workbook, or UTF-8 text separated by commas, semicolons or tabs.
    sample_key
        The column of ``obs`` that holds each cell's sample id.
    labels
        Columns to join as text, such as the condition and the donor.
    covariates
        Columns to join as numbers if they hold numbers, and otherwise as text.
    id_column
        The sheet's column of ids, if it is not also called ``sample_key``.
    worksheet
        The worksheet to read, if several have that column.

    Examples
    --------
    >>> sheet = getfixture("tmp_path") / "mice.csv"
    >>> _ = sheet.write_text("Mouse;Genotype;Weight\\n008;KO;22,5\\n007;WT;19,75\\n")
    >>> obs = pd.DataFrame({"mouse": ["007", "007", "008"]})
    >>> join_sample_sheet(obs, sheet, "mouse", labels="genotype", covariates="weight")
      mouse genotype  weight
    0   007       WT   19.75
    1   007       WT   19.75
    2   008       KO   22.50
    """
    cell_ids = column(obs, sample_key, "sample_key")
    samples = Labels.read(cell_ids, "sample_key")
    ids = _Ids(samples.names, numeric=pd.Categorical(cell_ids).categories.dtype.kind in "iuf")
    id_column = str(sample_key) if id_column is None else id_column
    sheet = read_sheet(readable(sample_sheet, "sample_sheet"), id_column, ids.knows, worksheet)
    covariates = several(covariates)
    positions = _wanted(sheet, obs, [n for n in (*several(labels), *covariates) if n != sample_key])
    rows, unmatched = _row_of_each_sample(sheet, id_column, ids, positions)
    joined = obs.copy()
    for name, position in positions.items():
        texts = [_value(name, line, cells[position]) for line, cells in rows]
        numbers = _numbers(name, texts, rows, sheet.separator) if name in covariates else None
        values: Any = pd.Categorical(texts, natural_order(set(texts)))
        values = values if numbers is None else numbers
        per_cell = pd.api.extensions.take(values, samples.codes, allow_fill=True)
        if name in obs.columns:
            _require_agreement(name, column(obs, name, "labels"), per_cell, cell_ids)
        joined[name] = per_cell
    message = f"`sample_sheet` lists {listing(unmatched, 6)}, which no cell has as its id."
    cautions = [DesignCaution(message)] if unmatched else []
    joined.attrs["cautions"] = records(cautions)
    emit(cautions)
    return joined


class _Ids:
    """The data's sample ids. Where the data stores numbers, 007 and 7.0 can only mean 7."""

    def __init__(self, names: tuple[str, ...], numeric: bool) -> None:
        self.names, self._numeric = names, numeric
        self._codes = {tidy(name): code for code, name in enumerate(names)}

    def code(self, text: str) -> int | None:
        return self._codes.get(text, self._codes.get(_loose(text)) if self._numeric else None)

    def knows(self, text: str) -> bool:
        return self.code(text) is not None


def _loose(text: str) -> str:
    """Spell a value as it would be after a spreadsheet has had its way with it."""
    text = folded(text)
    return label_text(float(text)) if _NUMBER.fullmatch(text) and "," not in text else text


def _wanted(sheet: Sheet, obs: pd.DataFrame, names: list[str]) -> dict[str, int]:
    found = {name: sheet.position(name) for name in names}
    for name, position in found.items():
        if position is None and name not in obs.columns:
            raise InputError(
                f"Neither the cell table nor `sample_sheet` has a column {name!r}. The sheet has "
                f"{listing(filter(None, sheet.header), 30)}. Check the spelling."
            )
    positions = {name: position for name, position in found.items() if position is not None}
    if not positions:
        raise InputError(
            f"`sample_sheet` would go unused: it has the columns "
            f"{listing(filter(None, sheet.header))}, and none of them was asked for. Name one."
        )
    return positions


def _row_of_each_sample(
    sheet: Sheet, id_column: str, ids: _Ids, positions: dict[str, int]
) -> tuple[list[Row], list[str]]:
    """Return the row of each of the data's ids, and the sheet's other ids."""
    at = sheet.position(id_column)
    assert at is not None
    rows: dict[int, Row] = {}
    others = []
    for line, cells in sheet.rows:
        if not cells[at] and any(cells[position] for position in positions.values()):
            raise InputError(
                f"`sample_sheet` has values but no {id_column!r} in row {line}. Fill in the id, "
                "or remove the row if it holds units or totals."
            )
        if (code := ids.code(cells[at])) is not None:
            _refuse_conflict(rows.setdefault(code, (line, cells)), (line, cells), at, positions)
        elif folded(cells[at]) == folded(id_column):
            raise InputError(f"`sample_sheet` has a second header in row {line}. Keep one table.")
        elif cells[at]:
            others.append(cells[at])
    if absent := [name for code, name in enumerate(ids.names) if code not in rows]:
        raise _absent(absent, others)
    return [rows[code] for code in range(len(ids.names))], others


def _refuse_conflict(first: Row, second: Row, at: int, positions: dict[str, int]) -> None:
    for name, position in positions.items():
        if first[1][position] != second[1][position]:
            raise InputError(
                f"`sample_sheet` gives {first[1][at]!r} the {name} {first[1][position]!r} in row "
                f"{first[0]} and {second[1][position]!r} in row {second[0]}. If one donor gave "
                "several samples, set `sample_key` to a column that tells the samples apart; "
                "otherwise correct the id."
            )


def _absent(absent: list[str], others: list[str]) -> InputError:
    spelled = {_loose(other): other for other in others}
    remedy = f"Add them{f'; its unmatched ids are {listing(others, 6)}' if others else ''}."
    if near := [name for name in absent if _loose(name) in spelled]:
        remedy = (
            f"It has {spelled[_loose(near[0])]!r} where the data has {near[0]!r}. Spell ids as the "
            "data does; a spreadsheet keeps leading zeros only in a column formatted as text."
        )
    return InputError(f"`sample_sheet` has no row for the id(s) {listing(absent, 6)}. {remedy}")


def _value(name: str, line: int, text: str) -> str:
    if _BLANK.fullmatch(folded(text)):
        found = f" (found {text!r})" if text else ""
        raise InputError(
            f"`sample_sheet` has no {name} in row {line}{found}. Give every sample a value in a "
            "cell of its own, not a merged one."
        )
    if any(unicodedata.category(letter) == "Cc" for letter in text):
        raise InputError(
            f"`sample_sheet` has a line break or control character in the {name} of row {line}: "
            f"{text[:60]!r}. Remove it."
        )
    return text


def _numbers(name: str, texts: list[str], rows: list[Row], separator: str | None) -> Any:
    """Return a covariate as numbers, or None if it holds labels. Refuse anything in between."""
    plain = [folded(text).replace("\N{MINUS SIGN}", "-") for text in texts]

    def refusal(index: int, why: str) -> InputError:
        return InputError(
            f"`sample_sheet` has {texts[index]!r} as the {name} in row {rows[index][0]}, {why}. "
            "Write plain numbers such as 1234 or 1.2340, or start every label with a letter."
        )

    numeric = [bool(_NUMBER.fullmatch(text)) for text in plain]
    if not any(numeric):
        units = {match and match[1] for match in map(_QUANTITY.fullmatch, plain)}
        if len(units) == 1 and None not in units:
            raise refusal(0, "which could be a quantity or a label")
        return None
    if not all(numeric):
        raise refusal(numeric.index(False), "but numbers in other rows")
    if all(text.isdecimal() for text in plain) and any(re.match(r"0\d", text) for text in plain):
        return None
    commas, points = ([i for i, text in enumerate(plain) if mark in text] for mark in ",.")
    if commas and points:
        raise refusal(commas[0], "but decimal points in other rows")
    # Semicolons come from regions where a point groups the thousands.
    doubtful = commas or (points if separator == ";" else [])
    if doubtful and all(_THOUSANDS.fullmatch(plain[i]) for i in doubtful):
        raise refusal(doubtful[0], "whose mark could be decimal or could group thousands")
    return np.array([float(text.replace(",", ".")) for text in plain])


def _require_agreement(name: str, present: pd.Series, joined: Any, cell_ids: pd.Series) -> None:
    pairs = pd.DataFrame({"id": cell_ids.array, "data": present.array, "sheet": joined})
    for sample, data, sheet in pairs.dropna().drop_duplicates().itertuples(index=False):
        if isinstance(data, float) and isinstance(sheet, float) and np.isclose(data, sheet, atol=0):
            continue  # the data may hold the same number in single precision
        if _loose(label_text(data)) != _loose(label_text(sheet)):
            raise InputError(
                f"`sample_sheet` gives {label_text(sample)!r} the {name} {label_text(sheet)!r}, "
                f"but the data's own column {name!r} says {label_text(data)!r}. Correct the sheet, "
                "or give its column a new name and use that."
            )
