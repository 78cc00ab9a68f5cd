"""Results, ready to paste. Every number is read from a table."""

from collections.abc import Iterator

import pandas as pd

from sccs._significance import pvalue
from sccs.report import procedures, robustness
from sccs.report.document import Paragraph
from sccs.report.summary import committed
from sccs.report.wording import (
    Row,
    Words,
    capital,
    count,
    grouped,
    rows_of,
    series,
    significant,
    span,
)

#: A table with up to this many rows is written out in full; of a longer one, what is significant.
_FULL_ROWS = 10
#: The most comparisons that get a paragraph of their own.
_MOST_COMPARISONS = 10


def paragraphs(words: Words) -> list[Paragraph]:
    """Return the paragraphs of Results."""
    tables = words.found.tables
    texts = list(_compared(words) if "comparison" in tables else _described(words))
    texts.append(f"{robustness.sensitivity(words)} {robustness.left_out(words)}".strip())
    return [Paragraph(text) for text in texts if text]


def _described(words: Words) -> Iterator[str]:
    rows = rows_of(words.found.tables["scores"])
    total = int(words.found.tables["cells"]["n_analysed"].iloc[0])
    values = series(
        f"{words.outcome(row)} was {words.centre(row)}"
        + f" (n = {count(row['n_cells'])})" * (row["n_cells"] != total)
        for row in rows
    )
    yield (
        f"In the root (mean ± SD; n = {count(total, 'cell')}), {values}{words.cite('scores')}. "
        f"{committed(words)}"
    )


def _compared(words: Words) -> Iterator[str]:
    tables = words.found.tables
    limit = procedures.out_of_reach(tables["comparison"])
    yield limit
    openings = {
        "omnibus": "We first tested for any difference among the conditions",
        "comparison": "We compared {}",
        "contrasts": "We tested the planned contrast {}",
        "steering": "As a secondary analysis of fate steering, we compared {}",
        "pooled_scope": "As a secondary analysis on the pooled graph, we compared {}",
        "condition_scope": "As a secondary analysis on the graph cut by condition, we compared {}",
    }
    for name, opening in openings.items():
        if name not in tables:
            continue
        groups, secondary = list(grouped(tables[name])), opening.startswith("As a secondary")
        if len(groups) > (1 if secondary else _MOST_COMPARISONS):
            texts = [_counted(words, name, opening.format(f"{len(groups):,} pairs of conditions"))]
        else:
            # Where no test can be significant, the sizes are all there is to report.
            brief = secondary and not procedures.out_of_reach(tables[name])
            full = len(tables[name]) <= _FULL_ROWS and not brief
            texts = [_paragraph(words, name, opening, rows, full) for _, rows in groups]
        if (own := procedures.out_of_reach(tables[name])) not in ("", limit):
            texts[-1] += f" {own}"
        yield from texts


def _paragraph(words: Words, name: str, opening: str, rows: list[Row], full: bool) -> str:
    first, subject = rows[0], f"“{rows[0].get('contrast')}”"
    if "condition_a" in first:
        subject = f"{first['condition_b']} with {first['condition_a']}"
    figures = ("superplots", "forest") if name == "comparison" else ()
    start = (
        f"{opening.format(subject)} ({words.sample_size(rows)}; {words.cite(name, *figures)[2:]}."
    )
    return " ".join([start, *_sentences(words, rows, full)])


def _counted(words: Words, name: str, opening: str) -> str:
    table = words.found.tables[name]
    found = sum(map(significant, rows_of(table)))
    return (
        f"{opening}{words.cite(name)}. "
        f"Here {robustness.share(found, table['pvalue'].count(), 'test')} "
        f"{'was' if found < 2 else 'were'} significant (smallest {words.adjusted} = "
        f"{pvalue(table['pvalue_adj'].min())})."
    )


def _sentences(words: Words, rows: list[Row], full: bool) -> Iterator[str]:
    tested = [row for row in rows if pd.notna(row["pvalue"])]
    told = tested if full else words.beside([row for row in tested if significant(row)], tested)
    yield from (_sentence(words, row) for row in told)
    if rest := [row for row in tested if not any(row is other for other in told)]:
        yield (
            f"The {'test was' if len(rest) == 1 else 'tests were'} not significant for "
            f"{words.outcomes(rest)}, with {words.adjusted} = "
            f"{span((row['pvalue_adj'] for row in rest), pvalue)}."
        )
    if untested := [row for row in rows if pd.isna(row["pvalue"])]:
        yield f"{capital(words.outcomes(untested))} could not be tested."


def _sentence(words: Words, row: Row) -> str:
    outcome, evidence, found = words.outcome(row), words.evidence(row), significant(row)
    if "contrast" in row:
        verdict = ("positive" if row["effect"] > 0 else "negative") if found else "not significant"
        return f"For {outcome}, it was {verdict} ({words.estimate(row, 'estimate')}; {evidence})."
    if "range_of_means" in row:
        if not found:
            return f"For {outcome}, the test was not significant ({evidence})."
        ends = f"lowest in {row['lowest_condition']} and highest in {row['highest_condition']}"
        return f"{capital(outcome)} differed, and was {ends} ({evidence})."
    modelled = procedures.adjusted_for(words) or row["design"] == "partly paired"
    name = "adjusted difference" if modelled else "difference"
    figures = (
        f"({words.centre(row, '_b')} versus {words.centre(row, '_a')}; "
        f"{words.estimate(row, name)}; {evidence})"
    )
    if not found:
        return f"The difference in {outcome} was not significant {figures}."
    direction = "higher" if row["effect"] > 0 else "lower"
    return f"{capital(outcome)} was {direction} in {row['condition_b']} {figures}."
