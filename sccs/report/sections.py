"""The order of a report."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from sccs.analysis.findings import Findings
from sccs.report import checklist, methods, procedures, results, robustness
from sccs.report.document import Block, Bullets, Document, Heading, Paragraph, Picture, Table
from sccs.report.provenance import FILE_NAME, Provenance
from sccs.report.summary import SECONDARY, committed, summarize
from sccs.report.tables import build_tables
from sccs.report.wording import Words, rows_of, series

#: The question that each analysis answers, and what it cannot show.
_QUESTIONS = {
    "pooled": (
        "Do the conditions' cells sit in states with different futures?",
        "All cells share one graph, so this is nearly blind to a change in how cells move from "
        "the same state.",
    ),
    "condition": (
        "Do futures differ when each condition's cells follow only their own transitions?",
        "This sees changed dynamics as well as changed states, and does not tell them apart. The "
        "cut uses the labels, so the model is solved again for every relabelling.",
    ),
    "replicate": (
        "Do futures differ when each replicate's cells follow only their own transitions?",
        "This sees changed dynamics as well as changed states, and does not tell them apart.",
    ),
    "steering": (
        "From the same state, do the cells of one condition head toward a fate more than their "
        "neighbours do?",
        "A strong shift of state can move this score too, so it does not prove that only the "
        "dynamics differ. Its unit is local standard deviations, not probability.",
    ),
}


def compose(
    words: Words, record: Provenance, pictures: list[Picture], title: str | None
) -> tuple[Document, tuple[str, ...]]:
    """Return the document and its opening sentences."""
    tables = build_tables(words)
    words.labels |= {name: f"Table {number}" for number, name in enumerate(tables, 1)}
    words.labels |= {p.name: f"Figure {number}" for number, p in enumerate(pictures, 1)}
    findings = summarize(words)
    outline = _Outline(words, words.found, record, tables | {p.name: p for p in pictures})
    blocks: list[Block] = [Heading("Findings"), Bullets(findings)]
    if short := words.abbreviations(n for n in words.found.metrics if words.noun(n).isupper()):
        blocks.append(Paragraph(short, note=True))
    blocks += outline.blocks()
    mode = "Future-fate" if words.future else "Instantaneous"
    subtitle = f"{mode} scores · sccs {record.versions['sccs']}"
    opening = tuple(f"{item.lead} {item.text}" for item in findings)
    return Document(title or _title(words), subtitle, blocks), opening


def _title(words: Words) -> str:
    conditions = words.parameters.get("condition_order", ())
    if len(conditions) == 2:
        return f"Fate commitment: {conditions[1]} versus {conditions[0]}"
    if conditions:
        return f"Fate commitment in {len(conditions)} conditions"
    return f"Fate commitment of {series(words.parameters['root'])}"


@dataclass(frozen=True)
class _Outline:
    words: Words
    found: Findings
    record: Provenance
    items: Mapping[str, Table | Picture]

    def blocks(self) -> Iterator[Block]:
        yield from self._design()
        if self.found.experiment:
            yield from self._comparisons()
        else:
            yield Heading("Scores")
            yield from self._show("scores")
        yield from self._robustness()
        yield Heading("The cells")
        yield Paragraph(
            f"This section describes the cells and tests nothing. {committed(self.words)}"
        )
        yield from self._show("star", "embedding", "reach", "composition", "ordering", "rose")
        yield Heading("Diagnostics")
        yield from self._show("samples", "anchors", "checks")
        yield from self._cautions()
        yield Heading("Methods")
        yield from methods.paragraphs(self.words, self.record.versions)
        yield Heading("Results")
        yield from results.paragraphs(self.words)
        yield Heading("Statistics checklist")
        yield checklist.checklist(self.words, self.record)
        yield from self._reproduction()

    def _show(self, *names: str) -> Iterator[Block]:
        """Yield those of the tables and figures that exist, and the reason for those omitted."""
        for name in names:
            if name in self.found.omitted:
                yield Paragraph(self.found.omitted[name], "Not included.", note=True)
            yield from (item for key, item in self.items.items() if key.partition(":")[0] == name)

    def _design(self) -> Iterator[Block]:
        words = self.words
        yield Heading("Design")
        yield Paragraph(methods.graph(words))
        if self.found.experiment:
            yield Paragraph(f"{methods.design(words)} {methods.exclusions(words)}")
            yield from self._show("conditions")
        yield Heading("The scores", 2)
        declared = map(words.metric, self.found.metrics)
        yield Bullets(
            [
                Paragraph(m.meaning, f"{m.label}{f' ({m.short})' * m.short.isupper()}.")
                for m in declared
            ]
        )

    def _comparisons(self) -> Iterator[Block]:
        scope, found = self.words.scope, self.found
        yield Heading("Primary comparison")
        yield self._question("steering" if found.metrics == ["fate_steering"] else scope)
        if limit := procedures.out_of_reach(found.tables["comparison"]):
            yield Paragraph(limit, note=True)
        yield from self._show("omnibus", "comparison", "contrasts")
        yield from self._show("superplots", "forest", "posthoc", "replicate_map")
        yield Heading("Secondary comparisons")
        yield Paragraph(
            "These answer other questions than the primary comparison, and each is adjusted for "
            "multiple testing on its own. Report them as secondary, whichever is significant."
        )
        for name, title in SECONDARY.items():
            if name in found.tables or name in found.omitted:
                yield Heading(f"{title} (secondary)", 2)
                yield self._question(name.removesuffix("_scope"))
                if name in found.tables and (limit := procedures.out_of_reach(found.tables[name])):
                    yield Paragraph(limit, note=True)
                yield from self._show(name)

    def _robustness(self) -> Iterator[Block]:
        words = self.words
        yield Heading("Sensitivity")
        if text := robustness.sensitivity(words):
            yield Paragraph(f"{text} The grid is a check: it is not for choosing a setting.")
        yield from self._show("sensitivity", "sensitivity_summary", "sensitivity_map")
        if self.found.experiment:
            yield Heading("Leave-one-out")
            if text := robustness.left_out(words):
                yield Paragraph(text)
            elif "leave_one_out" not in self.found.omitted:
                yield Paragraph("Without one of the replicates, too few remain to compare.")
            yield from self._show("leave_one_out", "leave_one_out_summary")

    def _cautions(self) -> Iterator[Block]:
        yield Heading("Cautions")
        raised = [
            Paragraph(c["message"], f"{c['kind'].removesuffix('Caution') or 'General'}.")
            for c in self.found.cautions
        ]
        places: dict[str, list[tuple[str, str]]] = {}
        if "sensitivity" in self.found.tables:
            for c in self.found.tables["sensitivity"].attrs["cautions_by_setting"]:
                place = f"{c['effective_horizon']:g}", f"{c['anchor_quantile']:g}"
                places.setdefault(c["message"], []).append(place)
        raised += [
            Paragraph(message, f"Only at {procedures.places(where)}.")
            for message, where in places.items()
        ]
        checks = self.found.tables["checks"]
        if flagged := rows_of(checks[checks["status"] != "ok"]):
            found = (f"{row['check']}, {row['subject']} ({row['finding']})" for row in flagged)
            text = f"Flagged{self.words.cite('checks')}: {'; '.join(found)}."
            raised.append(Paragraph(text, "Checks."))
        yield Bullets(raised) if raised else Paragraph("The analysis raised none.")

    def _reproduction(self) -> Iterator[Block]:
        record = self.record
        yield Heading("Reproducing this report")
        how = (
            f"The command `sccs report --from {FILE_NAME}` writes the same tables again from the "
            "same data, and refuses if the data have changed."
        )
        if record.in_memory:
            given = series(f"`{name}`" for name in record.in_memory)
            how = f"As {given} came from memory, writing it again needs the script that made it."
        yield Paragraph(
            f"The file {FILE_NAME} records the settings, the seed, the software versions and the "
            f"hashes of the inputs and tables. {how} The folder “tables” holds every table with "
            "all its digits."
        )
        yield checklist.settings(record)

    def _question(self, name: str) -> Paragraph:
        question, limit = _QUESTIONS[name]
        if name in ("condition", "replicate") and self.found.problem.transitions.from_ordering:
            limit += " This graph holds no velocities, though, so it cannot show dynamics."
        return Paragraph(limit, question)
