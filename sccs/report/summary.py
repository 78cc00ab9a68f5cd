"""The findings in plain words, with which a report opens."""

from collections.abc import Iterator

import pandas as pd

from sccs._significance import ALPHA, pvalue
from sccs.analysis.digests import adjusted_floor
from sccs.report import procedures, robustness
from sccs.report.document import Paragraph
from sccs.report.wording import Row, Words, count, grouped, percent, rows_of, series, significant

#: The most comparisons that get a sentence of their own.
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


def summarize(words: Words) -> list[Paragraph]:
    """Return the findings, most important first."""
    found = words.found
    items = list(_comparisons(words) if found.experiment else _description(words))
    if robust := " ".join(
        filter(None, [robustness.sensitivity(words), robustness.left_out(words)])
    ):
        items.append(Paragraph(robust, "Robustness."))
    limits = "Everything here is conditional on the transition graph, which is taken as given."
    if found.problem.transitions.from_ordering:
        limits += (
            " This graph holds no velocities, so the scores describe where cells lie and not how "
            "they move."
        )
    if found.cautions or found.tables["checks"]["status"].ne("ok").any():
        limits += " The analysis raised cautions: read that section before using the results."
    return [*items, Paragraph(limits, "Limits.")]


def _description(words: Words) -> Iterator[Paragraph]:
    tables = words.found.tables
    cells, rows = tables["cells"].iloc[0], rows_of(tables["scores"])
    per_fate = [row for row in rows if row["metric"] == rows[0]["metric"] and row["fate"]]
    if len(per_fate) > 1:
        top, *rest = sorted(per_fate, key=lambda row: -row["mean"])
        others = series(f"{row['fate']} ({words.value(row, 'mean')})" for row in rest)
        defined = f"{count(top['n_cells'])} root cells"
        if top["n_undefined"]:
            defined += f" (of {count(cells['n_analysed'])}) that have a value"
        yield Paragraph(
            f"Among the {defined}, the mean "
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
        yield Paragraph(_verdicts(words, "omnibus", rows_of(tables["omnibus"])), "All conditions.")
    yield from _pairs(words, primary)
    for name, rows in grouped(tables.get("contrasts", pd.DataFrame())):
        yield Paragraph(_verdicts(words, "contrasts", rows), f"The contrast “{name}”.")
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


def _pairs(words: Words, table: pd.DataFrame) -> Iterator[Paragraph]:
    groups = list(grouped(table))
    if len(groups) == 1:
        rows = groups[0][1]
        size = f"This rests on {words.sample_size(rows)}"
        text = f"{_nothing(words, 'comparison')} {size}."
        if any(map(significant, rows)):
            text = f"{_pair(words, rows)} {size}{words.cite('comparison', 'superplots')}."
        yield Paragraph(text, "Primary comparison.")
        return
    shown = [(name, rows) for name, rows in groups if any(map(significant, rows))]
    if not shown:
        yield Paragraph(_nothing(words, "comparison"), "Pairs of conditions.")
        return
    text = (
        "At least one score differs significantly in "
        f"{robustness.share(len(shown), len(groups), 'pair')}{words.cite('comparison')}."
    )
    if len(shown) > _MOST_COMPARISONS:
        text += f" The first {_MOST_COMPARISONS} follow."
    yield Paragraph(text, "Pairs of conditions.")
    for name, rows in shown[:_MOST_COMPARISONS]:
        yield Paragraph(_pair(words, rows), f"{name}.")


def _pair(words: Words, rows: list[Row]) -> str:
    """Describe a comparison that has a finding, with the numbers of the clearest one."""
    tested = [row for row in rows if pd.notna(row["pvalue"])]
    found = [row for row in tested if significant(row)]
    best = min(found, key=lambda row: (row["pvalue_adj"], -abs(row["effect"])))

    def figures(row: Row) -> str:
        p = f"{words.adjusted} = {pvalue(row['pvalue_adj'])}"
        return f"{words.outcome(row)} ({words.estimate(row)}; {p})"

    which = "clearest" if len(found) > 1 else "significant"
    text = f"{_changes(words, found)} The {which} result is {figures(best)}"
    if factors := [row for row in words.beside([best], tested) if row is not best]:
        text += f", the product of {series(map(figures, factors))}"
    return f"{text}. {_undecided(words, rows)}".strip()


def _nothing(words: Words, name: str) -> str:
    """Describe a table without a finding, and say so if it could not have had one."""
    table = words.found.tables[name]
    floor, rows = adjusted_floor(table), rows_of(table)
    text = (
        f"No test is significant; the smallest {words.adjusted}-value is "
        f"{pvalue(table['pvalue_adj'].min())}{words.cite(name)}."
    )
    if floor <= ALPHA:
        return text
    text += " With this design, none could be." * (name != "comparison")
    extreme = [row for row in rows if row["pvalue_adj"] <= floor * (1 + 1e-9)]
    if floor <= 2 * ALPHA and extreme and len(words.beside(extreme, rows)) == len(extreme):
        text += f" The result for {words.outcomes(extreme)} is as extreme as the design allows."
    return text


def _changes(words: Words, rows: list[Row]) -> str:
    """Say in everyday words how one condition's cells differ from the other's."""
    clauses = []
    for name in dict.fromkeys(row["metric"] for row in rows):
        declared = words.metric(name)
        own = [row for row in rows if row["metric"] == name]
        fallback = f"have {{}} {declared.label.lower()}{' for' * bool(own[0]['fate'])}"
        phrase, *degrees = _PLAIN.get(name, (fallback, "higher", "lower"))
        parts: list[str] = []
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
    rest = [row for row in rows if pd.notna(row["pvalue"]) and not significant(row)]
    return f"The test is not significant for {words.outcomes(rest)}." if rest else ""


def _verdicts(words: Words, name: str, rows: list[Row]) -> str:
    """Describe the omnibus test or one contrast."""
    found = [row for row in rows if significant(row)]
    if not found:
        return f"The test is not significant for any score{words.cite(name)}."
    text = f"The conditions differ in {words.outcomes(found)}"
    if name == "contrasts":
        signs = {
            sign: [row for row in found if (row["effect"] > 0) == (sign == "positive")]
            for sign in ("positive", "negative")
        }
        parts = (f"{sign} for {words.outcomes(own)}" for sign, own in signs.items() if own)
        text = f"It is {', and '.join(parts)}"
    return f"{text}{words.cite(name)}. {_undecided(words, rows)}".strip()


def _secondary(words: Words, name: str) -> str:
    table = words.found.tables[name]
    groups, rows = list(grouped(table)), rows_of(table)
    if not (found := [row for row in rows if significant(row)]):
        return _nothing(words, name)
    if len(groups) == 1:
        return f"{_changes(words, found)[:-1]}{words.cite(name)}. {_undecided(words, rows)}".strip()
    names = [heading for heading, own in groups if any(map(significant, own))]
    where = series(names) if len(names) <= _MOST_COMPARISONS else count(len(names), "pair")
    return (
        f"Here {robustness.share(len(found), table['pvalue'].count(), 'test')} "
        f"{'is' if len(found) == 1 else 'are'} significant, in {where}{words.cite(name)}."
    )
