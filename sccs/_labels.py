"""Per-cell labels of any dtype as integer codes and text names."""

import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from natsort import natsorted, ns

from sccs._arguments import several, unknown
from sccs._typing import Ints, Mask
from sccs.errors import InputError, listing

# What `astype(str)` leaves of a missing value. "NA" and "None" can be real labels.
_MISSING = ("", "nan", "<NA>")


def label_text(label: Any) -> str:
    """Spell a label so that 0, 0.0 and "0" agree."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return label.decode() if isinstance(label, bytes) else str(label)


def folded(text: str) -> str:
    """Drop case, letter width and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def natural_order(names: Any) -> list[str]:
    """Sort names as people do: d3 before d10, and numbers by their value."""
    names = sorted(names)
    numeric = pd.to_numeric(pd.Series(names, dtype=object), errors="coerce").notna().all()
    return natsorted(names, alg=ns.REAL if numeric else ns.IGNORECASE)


def column(frame: pd.DataFrame, key: Any, argument: str) -> pd.Series:
    """Return the column that an argument names."""
    if not isinstance(key, str | int) or key not in frame.columns:
        raise unknown(key, argument, frame.columns, "a column of the cell table")
    found = frame[key]
    if isinstance(found, pd.DataFrame):
        raise InputError(
            f"`{argument}` is {key!r}, which names several columns. Rename all but one."
        )
    return found


def refuse_gaps(missing: Mask, key: Any, argument: str) -> None:
    """Raise if any of the cells that a column is needed for is marked as lacking a value."""
    if missing.any():
        raise InputError(
            f"`{argument}` column {key!r} has no usable value for {missing.sum():,} of the cells "
            "to test. Fill it in, or leave those cells out."
        )


def alignment(names: pd.Index, cells: pd.Index, argument: str) -> Ints | None:
    """Return the position in ``names`` of each of ``cells``, or None if they already agree."""
    if names.equals(cells):
        return None
    names, cells = names.astype(str), cells.astype(str)
    if names.equals(cells):
        return None
    if not (names.is_unique and cells.is_unique):
        raise InputError(
            f"`{argument}` has cell names in another order than the data, and some names are "
            "duplicated, so they cannot be matched. Make the cell names unique."
        )
    positions = names.get_indexer(cells)
    if (positions < 0).any() or len(names) != len(cells):
        absent, extra = cells[positions < 0], names.difference(cells)
        found = [
            f"{len(group):,} {what} ({listing(group, 3)})"
            for group, what in ((absent, "cells are absent from it"), (extra, "names are unknown"))
            if len(group)
        ]
        raise InputError(
            f"`{argument}` does not name the same cells as the data: {' and '.join(found)}. "
            "Give it for exactly these cells."
        )
    return positions


def per_cell(values: Any, cells: pd.Index, argument: str) -> pd.Series:
    """Return one value for each cell. A Series with names is matched to the cells by name."""
    if isinstance(values, pd.Series) and not values.index.equals(pd.RangeIndex(len(values))):
        positions = alignment(values.index, cells, argument)
        return values if positions is None else values.iloc[positions]
    if np.shape(values) != (len(cells),):
        raise InputError(
            f"`{argument}` must have one value for each of the {len(cells):,} cells; "
            f"found shape {np.shape(values)}."
        )
    return pd.Series(values)


@dataclass(frozen=True)
class Labels:
    """One label for each cell: ``names[codes[i]]``, or missing where the code is -1."""

    codes: Ints
    names: tuple[str, ...]

    @classmethod
    def read(cls, values: Any, argument: str) -> "Labels":
        """Encode a column. Names follow a deliberate categorical order, else the natural one."""
        categorical = isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
        if categorical:
            factor = pd.Categorical(values)
            codes, levels = factor.codes, factor.categories
        else:
            codes, levels = pd.factorize(pd.Series(values))
        used = np.bincount(codes + np.int64(1), minlength=len(levels) + 1)[1:] > 0
        texts = [label_text(level) for level in levels]
        kept = (
            t for t, seen in zip(texts, used, strict=True) if seen and t.strip() not in _MISSING
        )
        names = list(dict.fromkeys(kept))
        _refuse_near_duplicates(names, argument)
        if not (categorical and (factor.ordered or not _default_order(names))):
            names = natural_order(names)
        position = {name: code for code, name in enumerate(names)}
        recode = np.array([*(position.get(text, -1) for text in texts), -1], dtype=np.int32)
        return cls(recode[codes], tuple(names))

    def code(self, label: Any, argument: str) -> int:
        """Return the code of a label that the user named."""
        text = label_text(label)
        for spelling in (text, text.removesuffix(".0"), f"{text}.0"):
            if spelling in self.names:
                return self.names.index(spelling)
        raise unknown(text, argument, self.names, "among the labels")

    def mask(self, labels: Any, argument: str) -> Mask:
        """Mark the cells that carry any of the labels that the user named."""
        wanted = np.zeros(len(self.names) + 1, dtype=bool)
        wanted[[self.code(label, argument) for label in several(labels)]] = True
        return wanted[self.codes]


def _default_order(names: list[str]) -> bool:
    """Tell whether levels are as pandas, R or a saved AnnData leaves them, which is no choice."""
    return names in (sorted(names), sorted(names, key=str.casefold)) or names == natsorted(names)


def _refuse_near_duplicates(names: list[str], argument: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        key = folded(name)
        if seen.setdefault(key, name) != name:
            raise InputError(
                f"`{argument}` holds both {seen[key]!r} and {name!r}, which differ only in case "
                "or spacing. Use one spelling if they are the same, or clearly different names."
            )
