"""Tables for programs, on stdout or in files, and short versions of them for people."""

import gzip
import sys
import textwrap
from collections.abc import Iterable
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

import click
import pandas as pd

from sccs import metrics
from sccs._significance import MISSING, pvalue
from sccs.cli.shell import caution, one_line, say
from sccs.errors import InputError
from sccs.io import atomic
from sccs.io.delimited import write_csv
from sccs.io.seurat import SUFFIXES
from sccs.io.workbook import write_workbook

STDOUT = "-"
WIDTH = 80

_ARCHIVES = (".bz2", ".tar", ".xz", ".zip", ".zst")
_NOT_TABLES = (".h5ad", ".h5", ".loom", ".xls", ".parquet", *SUFFIXES, *_ARCHIVES)


class Destinations:
    """Where a command's tables go, by the name of the option. Checked before any work is done."""

    def __init__(self, inputs: Iterable[str], verbatim: bool, **paths: str | None) -> None:
        self._inputs, self._verbatim = list(inputs), verbatim
        self._paths = {name: path for name, path in paths.items() if path is not None}
        taken: dict[object, str] = {}
        for name, path in self._paths.items():
            if taken.setdefault(path if path == STDOUT else Path(path).resolve(), name) != name:
                raise InputError(f"`{name}` is {path!r}, where another table goes. Give its own.")
            if path != STDOUT:
                atomic.check_file(path, inputs=self._inputs, argument=name)
            if Path(path).suffix.lower() in _NOT_TABLES:
                raise InputError(
                    f"`{name}` is {path!r}, but a table is .csv, .tsv, .csv.gz or .xlsx."
                )

    def write(self, **contents: pd.DataFrame | None) -> None:
        """Write the tables that have a destination. No file appears until all are complete."""
        with ExitStack() as stack:
            for name, path in self._paths.items():
                draft = None
                if path != STDOUT:
                    file = atomic.atomic_file(path, inputs=self._inputs, argument=name)
                    draft = stack.enter_context(file)
                self._write(contents[name], draft)
        if files := [path for path in self._paths.values() if path != STDOUT]:
            say(f"Wrote {', '.join(files)}")

    def _write(self, table: pd.DataFrame, draft: Path | None) -> None:
        suffixes = [suffix.lower() for suffix in draft.suffixes[-2:]] if draft else []
        if draft and suffixes[-1:] == [".xlsx"]:
            write_workbook({draft.stem: table}, draft)
            return
        separator = "\t" if ".tsv" in suffixes else ","
        with _opened(draft) as file:
            marked = write_csv(table, file, separator=separator, verbatim=self._verbatim)
        if marked:
            caution(
                f"{marked:,} label(s) start like a spreadsheet formula, so they were written with "
                "an apostrophe first. Use `verbatim` or an .xlsx file to keep them unchanged."
            )
        sys.stdout.flush()


def _opened(draft: Path | None) -> Any:
    if draft is None:
        return nullcontext(sys.stdout.buffer)
    # Digits hardly compress, so a higher level would take much longer for little.
    return gzip.open(draft, "wb", 1) if draft.suffix.lower() == ".gz" else draft.open("wb")


def show(lines: Iterable[str]) -> None:
    """Print text for people on stdout."""
    click.echo("\n".join(map(one_line, lines)))


def paragraph(text: str, indent: int = 0) -> list[str]:
    """Wrap prose to the width of a terminal."""
    return textwrap.wrap(text, WIDTH, subsequent_indent=" " * indent)


def aligned(table: pd.DataFrame, *, text_columns: int) -> list[str]:
    """Lay out a table of text. The first columns are set left and the rest right."""
    rows = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    sides = ["<" if at < text_columns else ">" for at in range(len(widths))]
    return ["  ".join(map("{:{}{}}".format, row, sides, widths)).rstrip() for row in rows]


def comparison(table: pd.DataFrame, mode: str) -> list[str]:
    """Return the main columns of a table of tests, in a block for each hypothesis."""
    keys = [key for key in ("condition_a", "condition_b", "contrast") if key in table]
    lines = []
    for _, part in table.groupby(keys, sort=False) if keys else [(None, table)]:
        first = part.iloc[0]
        names = [metrics.resolve(name, mode).short for name in part["metric"]]
        shown = {"metric": (names + (" " + part["fate"].astype(object)).fillna("")).tolist()}
        if "condition_a" in part:
            a, b = first["condition_a"], first["condition_b"]
            title = f"{b} (n = {_span(part['n_replicates_b'])}) minus {a} "
            title += f"(n = {_span(part['n_replicates_a'])})"
            heads = (a, b) if max(len(a), len(b)) <= 10 else ("mean_a", "mean_b")
            shown |= {f" {h}": _fixed(part[f"mean_{s}"]) for h, s in zip(heads, "ab", strict=True)}
        else:
            title = f"{first.get('contrast', 'Any difference')} (n = {_span(part['n_replicates'])})"
        for name in ("effect_b_minus_a", "effect", "range_of_means"):
            if name in part:
                shown[name.partition("_")[0]] = _fixed(part[name], "+" * (name[0] == "e"))
        if "ci_lower" in part and part["ci_lower"].notna().any():
            ends = map("[{}, {}]".format, _fixed(part["ci_lower"]), _fixed(part["ci_upper"]))
            shown[f"{first['confidence_level'] * 100:g}% CI"] = list(ends)
        for head, name in (("p", "pvalue"), ("adj. p", "pvalue_adj")):
            shown[head] = list(map(pvalue, part[name]))
        lines += ["", title, *aligned(pd.DataFrame(shown), text_columns=1)]
    return [*lines, ""]


def _fixed(values: pd.Series, sign: str = "") -> list[str]:
    """Three decimals, or more for a value that those would show as zero."""
    return [
        MISSING if pd.isna(v) else format(v, sign + (".1g" if 0 < abs(v) < 5e-4 else ".3f"))
        for v in values
    ]


def _span(counts: pd.Series) -> str:
    return " to ".join(map(str, sorted({counts.min(), counts.max()})))
