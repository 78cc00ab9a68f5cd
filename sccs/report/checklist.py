"""The statistics checklist that journals ask for, and the record of the settings."""

from sccs.report import manuscript, procedures
from sccs.report.document import Table
from sccs.report.provenance import Provenance
from sccs.report.wording import Words, count, pvalue, series, span

_NO_TESTS = "Not applicable: no hypothesis was tested."


def _blank(request: str) -> str:
    return f"[Authors: {request}]"


def checklist(words: Words, record: Provenance) -> Table:
    """Answer what the data can answer, and mark the rest for the authors."""
    answers = _compared(words) if words.found.experiment else _described(words)
    rows = [
        ("Sample size and unit", answers["n"]),
        ("Sample-size rationale", _blank("say how the number of replicates was chosen, and whether power was calculated.")),
        ("Replication", _blank("confirm that the replicates are biological and not technical, and say how often the experiment was repeated.")),
        ("Randomisation", _blank("say how units were allocated to conditions and to batches, or why that does not apply.")),
        ("Blinding", _blank("say whether those who collected the data and labelled the cells knew the conditions.")),
        ("Prior plan", _blank("say whether the root, fates, scores, settings and primary comparison were fixed before the results were seen.")),
        ("Exclusions", f"{answers['exclusions']} {_blank('add any cells or samples that were removed before this analysis.')}"),
        ("Tests and sidedness", answers.get("tests", _NO_TESTS)),
        ("Assumptions", answers["assumptions"]),
        ("Covariates", answers.get("covariates", _NO_TESTS)),
        ("Multiple comparisons", answers.get("multiplicity", _NO_TESTS)),
        ("Centre, spread and intervals", answers["intervals"]),
        ("Statistics and exact p-values", answers.get("statistics", _NO_TESTS)),
        ("Effect sizes", answers.get("effects", "Not applicable: no conditions were compared.")),
        ("Software", manuscript.software(words, record.versions)),
        ("Data availability", _blank("give the accession numbers of the raw and processed data, and say how the transition graph was built.")),
    ]  # fmt: skip
    legend = "Items marked “Authors” are known only to the authors, and must be filled in."
    return Table("checklist", "Statistics checklist.", ("Item", "Answer"), "ll", rows, legend)


def _described(words: Words) -> dict[str, str]:
    cells = words.found.tables["cells"].iloc[0]
    return {
        "n": f"n = {count(cells['n_analysed'])} root cells, which are not independent replicates.",
        "exclusions": f"A cell was left out of a score that it does not define{words.cite('scores')}.",
        "assumptions": "The scores are conditional on the transition graph.",
        "intervals": "Mean, SD, median and quartiles of the cells. No intervals are given.",
    }


def _compared(words: Words) -> dict[str, str]:
    primary, terms = words.found.tables["comparison"], procedures.adjusted_for(words)
    residuals = primary["test"].dropna().str.startswith("Freedman").any()
    floor = f"The smallest p-value that the design allows is {span(primary['min_pvalue'], pvalue)}."
    return {
        "n": manuscript.design(words),
        "exclusions": manuscript.exclusions(words),
        "tests": manuscript.tests(words),
        "assumptions": (
            "Replicates are independent, and "
            + (
                "their residuals are exchangeable under the null hypothesis, so the test is approximate. "
                if residuals
                else "exchangeable under the null hypothesis. "
            )
            + "The test does not assume normality; the intervals assume that replicate means are "
            "roughly normal. Inference is conditional on the transition graph."
        ),
        "covariates": f"Adjusted for {series(terms)}." if terms else "None.",
        "multiplicity": manuscript.multiplicity(words),
        "intervals": manuscript.intervals(words),
        "statistics": (
            f"Given for every test{words.cite('omnibus', 'comparison', 'contrasts')}. The p-values "
            "come from permutation and so have no degrees of freedom; those of the intervals are "
            f"in tables/comparison.csv. {procedures.out_of_reach(primary) or floor}"
        ),
        "effects": (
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
        return [(f"`{n}`", text(v)) for n, v in arguments.items() if v not in (None, [], {})]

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
