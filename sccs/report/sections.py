"""The order of a report."""

from sccs.analysis.findings import Findings
from sccs.report.document import Document, Picture, Table
from sccs.report.provenance import Provenance


def compose(
    found: Findings, record: Provenance, pictures: list[Picture], title: str | None, unit: str
) -> tuple[Document, tuple[str, ...]]:
    """Return the document and its opening sentences."""
    name = "comparison" if found.experiment else "scores"
    table = found.tables[name].iloc[:, :9].round(3).fillna("").astype(str)
    block = Table(name, "Results.", list(table), "l" * 9, table.to_numpy().tolist())
    return Document(title or "Fate commitment", f"sccs {record.versions['sccs']}", [block]), ()
