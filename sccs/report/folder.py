"""Writes a report's files, all of them or none."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from sccs.analysis.experiment import Experiment
from sccs.analysis.findings import Findings
from sccs.analysis.problem import Problem
from sccs.errors import Caution, InputError, from_records
from sccs.io.atomic import PathLike, atomic_folder, check_folder, checksum
from sccs.io.delimited import write_csv
from sccs.report import provenance
from sccs.report.provenance import Provenance
from sccs.report.wording import Words

_HTML, _WORD, _WORKBOOK = "report.html", "report.docx", "source_data.xlsx"


@dataclass(frozen=True, repr=False)
class Report:
    """A report that has been written.

    Attributes
    ----------
    folder
        Where its files are.
    summary
        The findings in plain words, as the report opens with them.
    tables
        Its tables by name, with every digit.
    omitted
        For each analysis that it lacks, the reason.
    cautions
        What its readers should know.
    provenance
        The record from which it can be written again.
    """

    folder: Path
    summary: tuple[str, ...]
    tables: dict[str, pd.DataFrame]
    omitted: dict[str, str]
    cautions: tuple[Caution, ...]
    provenance: Provenance

    @property
    def html(self) -> Path:
        """The page to open first."""
        return self.folder / _HTML

    def __repr__(self) -> str:
        return "\n".join([*self.summary, f"Report: {self.html}"])


@dataclass(frozen=True)
class Subject:
    """A scorer's parts. ``given`` holds those of its arguments that ``problem`` does not keep."""

    scorer: str
    adata: Any
    given: Mapping[str, Any]
    problem: Problem
    experiment: Experiment | None = None
    scope: str = "pooled"


def write_report(
    subject: Subject,
    gather: Callable[[], Findings],
    folder: PathLike,
    *,
    title: str | None = None,
    unit: str = "biological replicates",
    basis: str | None = None,
    figures: bool = True,
    source: Mapping[str, Any] | None = None,
    inputs: Iterable[PathLike] = (),
    reproduces: Provenance | None = None,
) -> Report:
    """Check what can be refused quickly, then gather the tables and write every format."""
    from sccs.report import latex, pictures, webpage, word
    from sccs.report.figures import plan_figures
    from sccs.report.sections import compose

    for name, text in {"title": title, "unit": unit, "basis": basis}.items():
        if not (isinstance(text, str) and text.strip()) and (text is not None or name == "unit"):
            raise InputError(f"`{name}` must be some text; found {text!r}.")
    source, inputs = provenance.plain_source(source), list(inputs)
    check_folder(folder, [_HTML, _WORD, _WORKBOOK, provenance.FILE_NAME], inputs=inputs)
    problem, experiment = subject.problem, subject.experiment
    hashes = provenance.hash_inputs(problem, experiment)
    if reproduces is not None:
        reproduces.check_inputs(hashes)
    embedded = figures and pictures.has_embedding(subject.adata, basis)
    found = gather()
    words = Words(found, unit)
    look = {"title": title, "basis": basis, "figures": bool(figures)}
    look |= {"unit": unit} if experiment else {}
    with atomic_folder(folder, inputs=inputs) as draft:
        record = Provenance(
            subject.scorer,
            *provenance.describe_scorer(problem, experiment, subject.scope, subject.given),
            report_arguments=found.arguments() | look,
            inputs=hashes,
            tables=_write_tables(found.tables, draft / "tables"),
            versions=provenance.software(),
            source=source,
        )
        if reproduces is not None:
            reproduces.check_tables(record)
        (draft / provenance.FILE_NAME).write_text(record.to_json(), encoding="utf-8")
        drawn = []
        if figures:
            plans = plan_figures(words, subject.adata, basis, embedded)
            drawn = pictures.draw_pictures(plans, draft, draft / _WORKBOOK, found.omitted)
        document, summary = compose(words, record, drawn, title)
        webpage.write_html(document, draft / _HTML)
        word.write_word(document, draft / _WORD)
        latex.write_latex(document, draft / "latex")
    cautions = tuple(from_records(found.cautions))
    return Report(Path(folder).expanduser(), summary, found.tables, found.omitted, cautions, record)


def _write_tables(tables: Mapping[str, pd.DataFrame], folder: Path) -> dict[str, str]:
    """Write each table as CSV, and return the files' checksums."""
    folder.mkdir()
    for name, table in tables.items():
        with (folder / f"{name}.csv").open("wb") as file:
            write_csv(table, file)
    return {path.name: checksum(path) for path in sorted(folder.iterdir())}
