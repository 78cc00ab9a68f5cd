"""The statistics checklist that journals ask for, and the record of the settings."""

from sccs._significance import pvalue
from sccs.report import methods, procedures
from sccs.report.document import Table
from sccs.report.provenance import Provenance
from sccs.report.wording import Words, count, series, span

_NO_TESTS = "Not applicable: no hypothesis was tested."
#: Each item, with what to ask of the authors where the data cannot answer it in full.
_ITEMS = {
    "Sample size and unit": "",
    "Sample-size rationale": "say how the number of replicates was chosen, and whether power "
    "was calculated.",
    "Replication": "confirm that the replicates are biological and not technical, and say how "
    "often the experiment was repeated.",
    "Randomisation": "say how units were allocated to conditions and to batches, or why that "
    "does not apply.",
    "Blinding": "say whether those who collected the data and labelled the cells knew the "
    "conditions.",
    "Prior plan": "say whether the root, fates, scores, settings and primary comparison were "
    "fixed before the results were seen.",
    "Exclusions": "add any cells or samples that were removed before this analysis.",
    "Tests and sidedness": "",
    "Assumptions": "",
    "Covariates": "",
    "Multiple comparisons": "",
    "Centre, spread and intervals": "",
    "Statistics and exact p-values": "",
    "Effect sizes": "",
    "Software": "",
    "Data availability": "give the accession numbers of the raw and processed data, and say how "
    "the transition graph was built.",
}


def checklist(words: Words, record: Provenance) -> Table:
    """Answer what the data can answer, and mark the rest for the authors."""
    answers = _compared(words) if words.found.experiment else _described(words)
    answers["Software"] = methods.software(words, record.versions)
    rows = []
    for item, request in _ITEMS.items():
        blank = request and f" [Authors: {request}]"
        rows.append((item, f"{answers.get(item, '')}{blank}".strip() or _NO_TESTS))
    legend = "Items marked “Authors” are known only to the authors, and must be filled in."
    return Table("checklist", "Statistics checklist.", ("Item", "Answer"), "ll", rows, legend)


def _described(words: Words) -> dict[str, str]:
    cells, cite = count(words.found.tables["cells"]["n_analysed"].iloc[0]), words.cite("scores")
    return {
        "Sample size and unit": f"n = {cells} root cells, which are not independent replicates.",
        "Exclusions": f"A cell was left out of a score that it does not define{cite}.",
        "Assumptions": "The scores are conditional on the transition graph.",
        "Centre, spread and intervals": "Mean, SD, median and quartiles of the cells.",
    }


def _compared(words: Words) -> dict[str, str]:
    primary, terms = words.found.tables["comparison"], procedures.adjusted_for(words)
    null = "Replicates are independent, and exchangeable under the null hypothesis."
    if primary["test"].dropna().str.startswith("Freedman").any():
        null = "Replicates are independent. Their residuals are permuted, which is approximate."
    floor = f"The smallest p-value that the design allows is {span(primary['min_pvalue'], pvalue)}."
    normal = degrees = ""
    if primary["ci_lower"].notna().any():
        normal = "; the intervals assume that replicate means are roughly normal"
        degrees = "; those of the intervals are in tables/comparison.csv"
    return {
        "Sample size and unit": methods.design(words),
        "Exclusions": methods.exclusions(words),
        "Tests and sidedness": methods.tests(words),
        "Assumptions": f"{null} The test does not assume normality{normal}. Inference is "
        "conditional on the transition graph.",
        "Covariates": f"Adjusted for {series(terms)}." if terms else "None.",
        "Multiple comparisons": methods.multiplicity(words),
        "Centre, spread and intervals": methods.intervals(words),
        "Statistics and exact p-values": (
            f"Given for every test{words.cite('omnibus', 'comparison', 'contrasts')}. The p-values "
            f"come from permutation and so have no degrees of freedom{degrees}. "
            f"{procedures.out_of_reach(primary) or floor}"
        ),
        "Effect sizes": (
            f"Differences in each score's own units{words.cite('comparison')}. Hedges' g, from the "
            "pooled SD of the replicates, is in tables/comparison.csv."
        ),
    }


def settings(record: Provenance) -> Table:
    """List the arguments, and the start of each input's hash."""

    def text(value: object) -> str:
        if isinstance(value, dict):
            return "; ".join(
                name if inner == [name] else f"{name}: {text(inner)}"
                for name, inner in value.items()
            )
        if isinstance(value, list | tuple):
            return ", ".join(map(text, value))
        return f"{value:g}" if isinstance(value, float) else str(value)

    def listed(arguments: dict) -> list[tuple[str, ...]]:
        return [(n, text(v)) for n, v in arguments.items() if v not in (None, [], {})]

    cosmetic = ("title", "unit", "figures", "basis")
    rows = [
        (record.scorer,),
        *listed(record.arguments | dict.fromkeys(record.in_memory, "given in memory")),
        ("Report",),
        *listed({n: v for n, v in record.report_arguments.items() if n not in cosmetic}),
        ("SHA-256 of the inputs (first 16 digits)",),
        *((name, digest[:16]) for name, digest in record.inputs.items()),
    ]
    return Table("settings", "Settings and inputs.", ("Name", "Value"), "ll", rows)
