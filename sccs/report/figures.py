"""Which figures a report has, and the legends of those that show its tables."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from sccs import plot
from sccs._significance import ALPHA
from sccs.analysis.experiment import Experiment
from sccs.plot.superplots import MAX_CELLS
from sccs.report import procedures
from sccs.report.cell_figures import plan_cell_figures
from sccs.report.plans import MOST_CONDITIONS, Plan, fits, sizes
from sccs.report.wording import Words, grouped

#: Beyond these, a figure would not be legible on a page. The tables still have everything.
_MOST_SCORES, _MOST_ROWS, _MOST_PAIRS = 30, 60, 15


def plan_figures(words: Words, adata: Any, basis: str | None, embedded: bool) -> Iterator[Plan]:
    """Yield the figures in the order of the report. One that cannot fit is noted as omitted."""
    found = words.found
    if found.experiment:
        yield from _superplots(words, found.experiment, adata)
        yield from _effects(words)
    if "sensitivity" in found.tables:
        yield from _sensitivity(words)
    yield from plan_cell_figures(words, adata, basis, embedded)


def _marks(words: Words, table: pd.DataFrame) -> str:
    """Explain the points, lines and p-values of effects."""
    lines = ""
    if "relabelled_effect_lower" in table:
        lines = f" Grey bands hold the central {words.level} of the differences under relabelling."
    elif table["ci_lower"].notna().any():
        lines = f" Lines are {words.level} confidence intervals."
    return (
        f"A filled point has an {words.adjusted} ≤ {ALPHA} ({procedures.test(table)}).{lines} "
        f"{sizes(words)}"
    )


def _superplots(words: Words, experiment: Experiment, adata: Any) -> Iterator[Plan]:
    found, conditions = words.found, len(experiment.design.conditions)
    comparison, outcomes = found.tables["comparison"], found.selection.outcomes
    if not (
        fits(words, "superplots", conditions, MOST_CONDITIONS, "condition")
        and fits(words, "superplots", len(outcomes), _MOST_SCORES, "score")
    ):
        return
    cells = experiment.cell_table(found.metrics, found.request.fate, words.scope)
    most = 12 if conditions == 2 else 9 if conditions <= 4 else 4
    places = list(range(len(outcomes)))
    pages = [places]
    if len(outcomes) > most:
        # Fates go apart from the other scores, which keeps a product beside its factors.
        kinds = ([i for i in places if bool(outcomes[i].fate) == own] for own in (True, False))
        pages = [kind[at : at + most] for kind in kinds for at in range(0, len(kind), most)]
    paired = experiment.design.kind != "independent"
    effect = (
        "The right-hand axis gives the difference, with its zero at the first condition's mean."
        if conditions == 2
        else "Beneath is each condition's difference from the condition of the point's colour."
    )
    for page, chosen in enumerate(pages, 1):
        rows = comparison[[row % len(outcomes) in chosen for row in range(len(comparison))]]
        dots = (
            f"Small dots are {words.cells} (at most {MAX_CELLS:,} of a condition, evenly spaced in "
            "rank), and large"
        )
        legend = (
            f"{dots if any(outcomes[i].per_cell for i in chosen) else 'Large'} dots are the "
            f"replicates' values, which are what was tested. Bars are their means. "
            f"{'Thin lines join the samples of one replicate. ' * paired}"
            f"{effect} {_marks(words, rows)}"
        )
        part = f" ({page} of {len(pages)})" * (len(pages) > 1)
        draw = partial(plot.superplot, cells, found.tables["replicates"], rows, adata=adata)
        yield Plan(
            "superplots" + f":{page}" * (page > 1),
            f"Scores by replicate and condition{part}.",
            legend,
            draw,
        )


def _effects(words: Words) -> Iterator[Plan]:
    found, tables = words.found, words.found.tables
    comparison, short = tables["comparison"], words.abbreviations(found.metrics)
    pairs, scores = len(list(grouped(comparison))), len(found.selection.outcomes)
    # A forest plot has up to four comparisons side by side.
    if fits(words, "forest", -(-pairs // 4) * scores, _MOST_SCORES, "row"):
        legend = f"Points are differences between conditions. {_marks(words, comparison)} {short}"
        yield Plan(
            "forest",
            "All effects of the primary comparison.",
            legend,
            partial(plot.forest, comparison),
        )
    if (
        pairs > 1
        and fits(words, "posthoc", pairs, _MOST_PAIRS, "pair")
        and fits(words, "posthoc", scores, _MOST_SCORES, "score")
    ):
        legend = (
            f"Numbers are differences, with the {words.adjusted}-value in brackets "
            f"({procedures.test(comparison)}). Colour is Hedges' g, the difference in SDs of the "
            f"replicates. {sizes(words)} {short}"
        )
        yield Plan(
            "posthoc", "Pairs of conditions.", legend, partial(plot.posthoc_heatmap, comparison)
        )
    if fits(words, "replicate_map", len(tables["samples"]), _MOST_ROWS, "sample") and fits(
        words, "replicate_map", scores, _MOST_SCORES, "score"
    ):
        colour = " Colour is the distance from the score's mean, in SDs of the replicates."
        colour *= len(found.metrics) > 1
        legend = f"Numbers are each replicate's value over its {words.cells}.{colour} {short}"
        yield Plan(
            "replicate_map",
            "Every replicate's scores.",
            legend,
            partial(plot.replicate_heatmap, tables["replicates"]),
            plot.DOUBLE_COLUMN if scores > 6 else None,
        )


def _sensitivity(words: Words) -> Iterator[Plan]:
    found = words.found
    table, findings = found.tables["sensitivity"], found.tables["sensitivity_summary"]
    if not fits(words, "sensitivity_map", len(findings), _MOST_ROWS, "row"):
        return
    legend = (
        "Numbers are means over the root cells, and colour is the rank correlation of the cells' "
        "scores with those at the primary setting, which is framed."
    )
    if found.experiment:
        legend = (
            "Colour is Hedges' g, the difference in SDs of the replicates, and numbers, where they "
            f"fit, are differences. A dot marks an {words.adjusted} ≤ {ALPHA}, and a frame the "
            f"primary setting. {sizes(words)}"
        )
    legend += f" {words.abbreviations(found.metrics)}"
    yield Plan(
        "sensitivity_map",
        "The findings at each horizon and anchor quantile.",
        legend,
        partial(plot.sensitivity_heatmap, table),
    )
