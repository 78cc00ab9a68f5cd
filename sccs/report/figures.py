"""Which figures a report has, and their legends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from sccs import plot
from sccs.analysis.digests import product_metrics
from sccs.analysis.experiment import Experiment
from sccs.analysis.sensitivity import ALPHA
from sccs.plot._scatter import MAX_POINTS
from sccs.plot.superplots import MAX_CELLS
from sccs.report import procedures
from sccs.report.wording import Words, count, grouped, rows_of

#: Beyond these, a figure would not be legible on a page. The tables still have everything.
_MOST_CONDITIONS, _MOST_FATES, _MOST_ROWS, _MOST_PAIRS = 8, 24, 60, 15
_CROWDED = (
    "A figure of {} would be too crowded for a page. Choose fewer with `metric`, `fate` or "
    "`reference`, or draw it with sccs.plot."
)


@dataclass(frozen=True)
class Plan:
    """A figure that is yet to be drawn: ``draw(ax=...)``."""

    name: str
    title: str
    legend: str
    draw: Callable[..., Any]


def plan_figures(words: Words, adata: Any, basis: str | None, embedded: bool) -> Iterator[Plan]:
    """Yield the figures in the order of the report. One that cannot fit is noted as omitted."""
    found = words.found
    if found.experiment:
        yield from _superplots(words, found.experiment, adata)
        yield from _effects(words)
    if "sensitivity" in found.tables:
        yield from _sensitivity(words)
    yield from _cells(words, adata, basis, embedded)


def _fits(words: Words, name: str, size: int, most: int, noun: str) -> bool:
    if size > most:
        words.found.omitted[name] = _CROWDED.format(count(size, noun))
    return size <= most


def _sizes(words: Words) -> str:
    """Give the n of every condition."""
    groups = list(grouped(words.found.tables["comparison"]))
    if len(groups) == 1:
        return f"{words.sample_size(groups[0][1])}."
    rows = rows_of(words.found.tables["conditions"])
    sizes = ", ".join(f"{count(row['n_replicates'])} in {row['condition']}" for row in rows)
    return f"The numbers of {words.unit} are n = {sizes}."


def _marks(words: Words, table: pd.DataFrame) -> str:
    """Explain the points, lines and p-values of effects."""
    lines = ""
    if "relabelled_effect_lower" in table:
        lines = f" Grey bands hold the central {words.level} of the differences under relabelling."
    elif table["ci_lower"].notna().any():
        lines = f" Lines are {words.level} confidence intervals."
    return (
        f"A filled point has an {words.adjusted} ≤ {ALPHA} ({procedures.test(table)}).{lines} "
        f"{_sizes(words)}"
    )


def _superplots(words: Words, experiment: Experiment, adata: Any) -> Iterator[Plan]:
    found, conditions = words.found, len(experiment.design.conditions)
    comparison, outcomes = found.tables["comparison"], found.selection.outcomes
    if not (
        _fits(words, "superplots", conditions, _MOST_CONDITIONS, "condition")
        and _fits(words, "superplots", len(outcomes), _MOST_FATES + 6, "score")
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
        dots = f"Small dots are {words.cells} (at most {MAX_CELLS:,} of a condition, evenly spaced in rank), and large"
        legend = (
            f"{dots if any(outcomes[i].per_cell for i in chosen) else 'Large'} dots are the "
            f"replicates' values, which are what was tested. Bars are their means. "
            f"{'Thin lines join the samples of one replicate. ' * paired}{effect} {_marks(words, rows)}"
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
    if _fits(words, "forest", -(-pairs // 4) * scores, _MOST_ROWS // 2, "row"):
        legend = f"Points are differences between conditions. {_marks(words, comparison)} {short}"
        yield Plan(
            "forest",
            "All effects of the primary comparison.",
            legend,
            partial(plot.forest, comparison),
        )
    if (
        pairs > 1
        and _fits(words, "posthoc", pairs, _MOST_PAIRS, "pair")
        and _fits(words, "posthoc", scores, _MOST_ROWS // 2, "score")
    ):
        legend = (
            f"Numbers are differences, with the {words.adjusted}-value in brackets "
            f"({procedures.test(comparison)}). Colour is Hedges' g, the difference in SDs of the "
            f"replicates. {_sizes(words)} {short}"
        )
        yield Plan(
            "posthoc", "Pairs of conditions.", legend, partial(plot.posthoc_heatmap, comparison)
        )
    if _fits(words, "replicate_map", len(tables["samples"]), _MOST_ROWS, "sample") and _fits(
        words, "replicate_map", scores, _MOST_ROWS // 2, "score"
    ):
        colour = " Colour is the distance from the score's mean, in SDs of the replicates."
        legend = f"Numbers are each replicate's value over its {words.cells}.{colour * (len(found.metrics) > 1)} {short}"
        yield Plan(
            "replicate_map",
            "Every replicate's scores.",
            legend,
            partial(plot.replicate_heatmap, tables["replicates"]),
        )


def _sensitivity(words: Words) -> Iterator[Plan]:
    found = words.found
    table, findings = found.tables["sensitivity"], found.tables["sensitivity_summary"]
    if not _fits(words, "sensitivity_map", len(findings), _MOST_ROWS, "row"):
        return
    legend = (
        "Numbers are means over the root cells, and colour is the rank correlation of the cells' "
        "scores with those at the primary setting, which is framed."
    )
    if found.experiment:
        legend = (
            "Numbers are differences, and colour is Hedges' g, the difference in SDs of the "
            f"replicates. A dot marks an {words.adjusted} ≤ {ALPHA}, and a frame the primary "
            f"setting. {_sizes(words)}"
        )
    legend += f" {words.abbreviations(found.metrics)}"
    yield Plan(
        "sensitivity_map",
        "The findings at each horizon and anchor quantile.",
        legend,
        partial(plot.sensitivity_heatmap, table),
    )


def _cells(words: Words, adata: Any, basis: str | None, embedded: bool) -> Iterator[Plan]:
    found, result = words.found, words.found.result
    experiment, cells = found.experiment, words.cells
    if not _fits(words, "star", len(result.fates), _MOST_FATES, "fate"):
        return
    condition = replicate = None
    if experiment and len(experiment.design.conditions) <= _MOST_CONDITIONS:
        condition, replicate = (_labels(words, experiment, n) for n in ("condition", "replicate"))
    population = experiment.tested if experiment else "root"
    each = ", in each condition" * (condition is not None)
    dominant = "Colour is the fate with the highest affinity."
    binned = " Cells are so many that they are drawn as bins." * (len(result.cells) > MAX_POINTS)
    legend = f"The root is the stem and each fate an arm, with cells in the order of the ordering. The spread across an arm is jitter. {dominant}{binned}"
    yield Plan(
        "star",
        f"The root and the fates{each}.",
        legend,
        partial(plot.star, result, "dominant_fate", adata, condition),
    )
    if embedded:
        legend = (
            f"{dominant} Other cells are pale. The embedding plays no part in the scores.{binned}"
        )
        yield Plan(
            "embedding",
            f"The scored cells on an embedding{each}.",
            legend,
            partial(plot.embedding, result, adata, basis, split_by=condition),
        )
    reach, specificity, _ = (
        words.metric(name).label for name in product_metrics(result.scoring_mode)
    )
    legend = f"Only the {cells} with a specificity are shown. Dashed lines are the thresholds for calling a cell committed. {dominant}{binned}"
    yield Plan(
        "reach",
        f"{specificity} against {reach.lower()}.",
        legend,
        partial(
            plot.reach_specificity, result, "dominant_fate", adata, condition, population=population
        ),
    )
    legend = (
        f"Left, the {cells} by status: committed cells meet both thresholds, ambiguous ones lack "
        f"specificity, and unresolved ones lack {'reach' if words.future else 'strength'}. Right, each fate's share of their "
        "summed contributions. Numbers of cells are in brackets. Bars pool cells and are not a test."
    )
    yield Plan(
        "composition",
        "Status and fate composition.",
        legend,
        partial(plot.composition, result, condition, adata, population=population),
    )
    legend = f"The {cells} are in bins of equal size. Points are means over cells."
    if condition is not None:
        legend = (
            f"The {cells} are in bins of equal size. Points are means of the replicates' means, "
            f"and bands their pointwise {words.level} t intervals, where at least three replicates have "
            f"{count(words.parameters['min_cells'], 'cell')} in the bin. {_sizes(words)}"
        )
    design = (
        {
            "min_cells": words.parameters["min_cells"],
            "confidence_level": found.request.settings.confidence_level,
        }
        if found.request.settings
        else {}
    )
    draw = partial(
        plot.along_ordering,
        result,
        "directional_affinity",
        found.request.fate,
        adata,
        condition=condition,
        replicate=replicate,
        population=population,
        **design,
    )
    yield Plan("ordering", "Affinity along the ordering.", legend, draw)
    if not words.future:
        legend = f"A petal's area is its share of the {cells} that have a direction. {dominant}"
        legend += " With more than three fates the angle is a projection." * (len(result.fates) > 3)
        yield Plan(
            "rose",
            f"Directions of the next step{each}.",
            legend,
            partial(plot.rose, result, adata, condition, population=population),
        )


def _labels(words: Words, experiment: Experiment, name: str) -> pd.Series:
    """Return each cell's condition or replicate as it was analysed, named after its column."""
    samples = experiment.design.samples[name]
    labels = pd.Categorical(samples, samples.unique(), ordered=True)
    per_cell = labels.take(experiment.design.cell_sample, allow_fill=True)
    return pd.Series(per_cell, name=words.parameters[f"{name}_obs_key"])
