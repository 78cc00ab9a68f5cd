"""The findings in plain words, with which a report opens."""

from collections.abc import Iterator

import pandas as pd

from sccs.analysis.sensitivity import ALPHA
from sccs.report import procedures, robustness
from sccs.report.document import Paragraph
from sccs.report.wording import (
    Row, Words, capital, count, grouped, percent, pvalue, rows_of, series, significant,
)  # fmt: skip

#: With more comparisons than this, only those with a finding get a sentence.
_MOST_COMPARISONS = 6
#: What it means for cells to have more of a metric: the phrase, and its word for more and less.
_PLAIN = {
    "conditional_fate_affinity": ("lean {} toward", "more", "less"),
    "directional_affinity": ("point {} toward", "more", "less"),
    "fate_steering": ("steer {} toward", "more", "less"),
    "discounted_fate_reach": ("are {} likely to reach a fate", "more", "less"),
    "future_fate_specificity": ("are {} decided between the fates", "more", "less"),
    "resolved_commitment": ("are {} committed overall", "more", "less"),
    "signed_ordering_flux": ("step {} along the ordering", "further", "less far"),
}
SECONDARY = {
    "steering": "Fate steering",
    "pooled_scope": "Pooled graph",
    "condition_scope": "Graph cut by condition",
}


def summarise(words: Words) -> list[Paragraph]:
    """Return the findings, most important first."""
    found = words.found
    items = list(_comparisons(words) if found.experiment else _description(words))
    if robust := " ".join(
        filter(None, [robustness.sensitivity(words), robustness.left_out(words)])
    ):
        items.append(Paragraph(robust, "Robustness."))
    cautions = len(found.cautions)
    limits = "Everything here is conditional on the transition graph, which is taken as given."
    if found.problem.transitions.from_ordering:
        limits += (
            " This graph holds no velocities, so the scores describe where cells lie and not how "
            "they move."
        )
    if cautions:
        limits += f" The analysis raised {count(cautions, 'caution')}; see Cautions before use."
    return [*items, Paragraph(limits, "Limits.")]


def _description(words: Words) -> Iterator[Paragraph]:
    tables = words.found.tables
    cells, rows = tables["cells"].iloc[0], rows_of(tables["scores"])
    per_fate = [row for row in rows if row["metric"] == rows[0]["metric"] and row["fate"]]
    if len(per_fate) > 1:
        top, *rest = sorted(per_fate, key=lambda row: -row["mean"])
        others = series(f"{row['fate']} ({words.value(row, 'mean')})" for row in rest)
        yield Paragraph(
            f"Among the {count(cells['n_analysed'])} root cells, the mean "
            f"{words.metric(top['metric']).label.lower()} is highest for {top['fate']} "
            f"({words.value(top, 'mean')}), followed by {others}{words.cite('scores')}.",
            "Direction.",
        )
    yield Paragraph(committed(words), "Commitment.")
    yield Paragraph(
        "These numbers describe one set of cells. Cells are not independent replicates, so there "
        "is no test and no confidence interval.",
        "No inference.",
    )


def committed(words: Words) -> str:
    """Say how many of the analysed cells are committed, and to what."""
    tables, parameters = words.found.tables, words.parameters
    cells = tables["cells"].iloc[0]
    fates = (f"{count(row['n_committed'])} to {row['fate']}" for row in rows_of(tables["fates"]))
    return (
        f"Of the {count(cells['n_analysed'])} {words.cells}, {count(cells['n_committed'])} "
        f"({percent(cells['committed_fraction'])}) were classed as committed, with "
        f"{'reach' if words.future else 'strength'} of at least {parameters['reach_threshold']:g} "
        f"and specificity of at least {parameters['specificity_threshold']:g}"
        f"{': ' + series(fates) if cells['n_committed'] else ''}."
    )


def _comparisons(words: Words) -> Iterator[Paragraph]:
    tables, omitted = words.found.tables, words.found.omitted
    primary = tables["comparison"]
    if limit := procedures.out_of_reach(primary):
        yield Paragraph(f"{limit} Judge the differences by their size.", "A limit of the design.")
    if "omnibus" in tables:
        text = _verdicts(words, rows_of(tables["omnibus"]), "The conditions differ in {}.")
        yield Paragraph(f"{text[:-1]}{words.cite('omnibus')}.", "All conditions.")
    groups = list(grouped(primary))
    shown = [g for g in groups if len(groups) <= _MOST_COMPARISONS or any(map(significant, g[1]))]
    for name, rows in shown[:_MOST_COMPARISONS]:
        yield Paragraph(_pair(words, rows), f"{name} ({words.sample_size(rows)}).")
    if len(groups) > _MOST_COMPARISONS:
        yield Paragraph(
            f"Of the {count(len(groups))} pairs of conditions, {count(len(shown))} differ "
            f"significantly in at least one score{words.cite('comparison')}.",
            "All pairs.",
        )
    for name, rows in grouped(tables.get("contrasts", pd.DataFrame())):
        text = _verdicts(words, rows, "It differs from zero for {}.")
        yield Paragraph(f"{text[:-1]}{words.cite('contrasts')}.", f"Contrast {name}.")
    if not all(map(significant, rows_of(primary))):
        yield Paragraph(
            f"Here “significant” means an {words.adjusted}-value of at most {ALPHA}. A difference "
            "that is not significant may still be real"
            + (
                f": its interval shows which sizes the data allow{words.cite('comparison')}."
                if primary["ci_lower"].notna().any()
                else "."
            ),
            "Reading this.",
        )
    for name, title in SECONDARY.items():
        if name in tables:
            yield Paragraph(_secondary(words, name), f"{title} (secondary).")
        elif name in omitted and name != "steering":
            yield Paragraph(f"Not in this report. {omitted[name]}", f"{title} (secondary).")


def _pair(words: Words, rows: list[Row]) -> str:
    tested = [row for row in rows if pd.notna(row["pvalue"])]
    if not tested:
        return "No test was possible; the cautions say why."
    found = [row for row in tested if significant(row)]
    best = min(tested, key=lambda row: (row["pvalue_adj"], -abs(row["effect"])))
    figures = series(
        f"{words.outcome(row)} ({words.estimate(row)}; {words.adjusted} = {pvalue(row['pvalue_adj'])})"
        for row in sorted(words.beside([best], tested), key=lambda row: row is not best)
    )
    figures = figures.replace("), ", "), the product of ", len(words.beside([best], tested)) > 1)
    if not found:
        return f"None of the differences is significant. The evidence is strongest for {figures}."
    text = f"{_changes(words, found)} The evidence is strongest for {figures}."
    return f"{text} {_undecided(words, [row for row in tested if not significant(row)])}".strip()


def _changes(words: Words, rows: list[Row]) -> str:
    """Say in everyday words how one condition's cells differ from the other's."""
    clauses = []
    for name in dict.fromkeys(row["metric"] for row in rows):
        declared = words.metric(name)
        own = [row for row in rows if row["metric"] == name]
        fallback = f"have {{}} {declared.label.lower()}{' for' * bool(own[0]['fate'])}"
        phrase, *degrees = _PLAIN.get(name, (fallback, "higher", "lower"))
        parts = []
        for degree, rising in zip(degrees, (True, False), strict=True):
            if fates := [row["fate"] or "" for row in own if (row["effect"] > 0) == rising]:
                # "lean more toward A and less toward B" has its verb once.
                start = phrase[phrase.index("{}") :] if parts else phrase
                parts.append(f"{start.format(degree)} {series(fates)}".strip())
        short = f" ({declared.short})" * declared.short.isupper()
        clauses.append(" and ".join(parts) + short)
    joined = (
        series(clauses) if len(clauses) < 2 else f"{', '.join(clauses[:-1])}, and {clauses[-1]}"
    )
    first = rows[0]
    return (
        f"Compared with {first['condition_a']}, {words.cells} in {first['condition_b']} {joined}."
    )


def _undecided(words: Words, rows: list[Row]) -> str:
    if not rows:
        return ""
    start, verb = ("The difference", "is") if len(rows) == 1 else ("The differences", "are")
    return f"{start} in {words.outcomes(rows)} {verb} not significant."


def _verdicts(words: Words, rows: list[Row], sentence: str) -> str:
    found = [row for row in rows if significant(row)]
    rest = [row for row in rows if pd.notna(row["pvalue"]) and not significant(row)]
    if not found:
        return "The test is not significant for any score."
    ending = f" The test is not significant for {words.outcomes(rest)}." if rest else ""
    return sentence.format(words.outcomes(found)) + ending


def _secondary(words: Words, name: str) -> str:
    table = words.found.tables[name]
    groups, rows = list(grouped(table)), rows_of(table)
    found = [row for row in rows if significant(row)]
    if not found:
        text = f"No test is significant{words.cite(name)}."
        unreachable = table["min_pvalue"].min() > ALPHA
        return f"{text} With this design, none could be." if unreachable else text
    if len(groups) > 1:
        names = [heading for heading, own in groups if any(map(significant, own))]
        where = series(names) if len(names) <= _MOST_COMPARISONS else count(len(names), "pair")
        return (
            f"{capital(robustness.share(len(found), table['pvalue'].count(), 'test'))} "
            f"{'is' if len(found) == 1 else 'are'} significant, in {where}{words.cite(name)}."
        )
    rest = [row for row in rows if pd.notna(row["pvalue"]) and not significant(row)]
    return (
        f"{_changes(words, found)} {_undecided(words, rest)}".strip()[:-1] + f"{words.cite(name)}."
    )
