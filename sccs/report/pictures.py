"""Draws the planned figures, and saves them with their source data."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd

from sccs import plot
from sccs.errors import InputError
from sccs.io.delimited import write_csv
from sccs.io.workbook import write_workbook
from sccs.plot.maps import read_embedding
from sccs.report.document import Picture
from sccs.report.plans import Plan

#: A longer table is slow to write and to open as a worksheet, so it is given as CSV alone.
_MOST_SHEET_ROWS = 30_000
#: Without dates, the same figure is the same file.
_FORMATS: dict[str, dict[str, Any]] = {
    "png": {"dpi": 300},
    "pdf": {"metadata": {"CreationDate": None}},
    "svg": {"metadata": {"Date": None}},
}


def has_embedding(adata: Any, basis: str | None) -> bool:
    """Say whether there is an embedding to draw. One that is asked for by name must exist."""
    try:
        read_embedding(adata, basis)
    except InputError:
        if basis is not None:
            raise
        return False
    return True


def draw_pictures(
    plans: Iterable[Plan], folder: Path, workbook: Path, omitted: dict[str, str]
) -> list[Picture]:
    """Write ``figures``, ``source_data`` and the workbook. A figure that is refused is noted."""
    pictures: list[Picture] = []
    sheets, contents = {}, []
    for name in ("figures", "source_data"):
        (folder / name).mkdir()
    for plan in plans:
        try:
            figure = plan.draw(ax=plot.figure(plan.width))
        except InputError as error:
            omitted[plan.name.partition(":")[0]] = f"A figure could not be drawn. {error}"
            continue
        number = len(pictures) + 1
        stem = folder / "figures" / f"figure_{number}_{plan.name.partition(':')[0]}"
        _save(figure, stem)
        pictures.append(
            Picture(plan.name, plan.title, plan.legend, stem, 25.4 * figure.get_figwidth())
        )
        for name, table in plot.source_data(figure).items():
            file, sheet = f"source_data/figure_{number}_{name}.csv", f"Figure {number} {name}"
            with (folder / file).open("wb") as opened:
                write_csv(table, opened)
            if len(table) <= _MOST_SHEET_ROWS:
                sheets[sheet] = table
            where = sheet if sheet in sheets else "none: too long, see the file"
            contents.append((f"Figure {number}", plan.title, where, file, len(table)))
    index = pd.DataFrame(contents, columns=["figure", "title", "sheet", "file", "rows"])
    write_workbook({"Contents": index} | sheets, workbook)
    return pictures


def _save(figure: Any, stem: Path) -> None:
    with mpl.rc_context(plot.STYLE | {"savefig.bbox": None, "svg.image_inline": True}):
        # Laid out once, which is quicker than for each format and makes them all alike.
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        for suffix, options in _FORMATS.items():
            figure.savefig(f"{stem}.{suffix}", **options)
