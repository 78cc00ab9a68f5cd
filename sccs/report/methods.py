"""Methods, ready to paste. Every setting is read from the analysis."""

from collections.abc import Iterator, Mapping

import pandas as pd

from sccs._significance import ALPHA
from sccs.report import procedures
from sccs.report.document import Paragraph
from sccs.report.wording import (
    Words,
    count,
    exact,
    grouped,
    rows_of,
    series,
    span,
)

_LIBRARIES = {"numpy": "NumPy", "scipy": "SciPy", "numba": "Numba"}


def paragraphs(words: Words, versions: Mapping[str, str]) -> list[Paragraph]:
    """Return the paragraphs of Methods."""
    paragraphs = [Paragraph(" ".join(_scoring(words)), "Fate commitment scores.")]
    if words.found.experiment:
        paragraphs.append(Paragraph(" ".join(_statistics(words)), "Statistical analysis."))
    else:
        text = (
            "Scores are summarised over the root cells as mean ± SD. No hypothesis was tested, as "
            "cells are not independent replicates. All results are conditional on the transition "
            "graph, whose own uncertainty is not included."
        )
        paragraphs.append(Paragraph(text, "Statistical analysis."))
    if further := " ".join(_further(words)):
        paragraphs.append(Paragraph(further, "Further analyses."))
    return [*paragraphs, Paragraph(software(words, versions), "Software.")]


def software(words: Words, versions: Mapping[str, str]) -> str:
    """Name the software, its versions and the seed."""
    others = series(
        f"{_LIBRARIES.get(n, n)} {v}" for n, v in versions.items() if n not in ("sccs", "python")
    )
    settings = words.found.request.settings
    return (
        f"Analyses used sccs {versions['sccs']}, an independent implementation of the scoring "
        f"method published with scCS 0.8.0 (E. Kriukov), on Python {versions['python']} with "
        f"{others}.{f' The random seed was {settings.random_state}.' if settings else ''}"
    )


def graph(words: Words) -> str:
    """Describe the graph, the root and the fates."""
    parameters, cells = words.parameters, words.found.tables["cells"].iloc[0]
    kind = "a cell–cell transition graph"
    if parameters["graph_from_ordering"]:
        kind = "a transition graph derived from a neighbour graph, without velocities"
    elif parameters["graph"].startswith("scVelo"):
        kind = "the transition matrix of scVelo's RNA-velocity graph"
    elif parameters["graph"].startswith("CellRank"):
        kind = "CellRank's transition matrix"
    fates = series(
        fate if labels == [fate] else f"{fate} ({', '.join(labels)})"
        for fate, labels in parameters["branches"].items()
    )
    return (
        f"Fate commitment was scored on {kind} ({count(cells['n_graph'], 'cell')}, "
        f"{count(cells['n_edges'], 'edge')}). The root was {series(parameters['root'])}, and the "
        f"fates were {fates}. Cells were ordered by {parameters['ordering']}"
        f"{', reversed' * parameters['invert_ordering']}."
    )


def _scoring(words: Words) -> Iterator[str]:
    found, parameters = words.found, words.parameters
    yield graph(words)
    if words.scope != "pooled":
        yield f"Only the edges within each {words.scope} were kept, and rows were renormalised."
    if words.future:
        anchors = span(found.tables["anchors"]["n_anchors"])
        yield (
            f"Each fate's endpoints (anchors) were its cells at or above the "
            f"{parameters['anchor_quantile']:g} quantile of its ordering, with a minimum of "
            f"{parameters['min_anchor_cells']} ({anchors} cells a fate). For each cell we computed "
            "the probability that a random walk on the graph reaches each fate's anchors before "
            f"it stops, with an expected {parameters['effective_horizon']:g} steps before stopping "
            "(the horizon). Affinity and specificity were left undefined where the probability of "
            f"reaching any fate was at most {exact(parameters['min_reach'])}."
        )
        if competing := parameters["competing_outcomes"]:
            yield f"The walk also ended at {series(competing)}, as competing outcomes."
    else:
        yield (
            "Each cell's expected next step was compared with the ideal direction of each fate "
            "(instantaneous scoring; a step straight at a fate has an affinity of "
            f"{parameters['aligned_probability']:g}). These scores describe the local direction "
            "and are not long-term fate probabilities."
        )
    for declared in map(words.metric, found.metrics):
        short = f" ({declared.short})" * declared.short.isupper()
        meaning = declared.meaning.replace("this fate", "a given fate")
        yield f"{declared.label}{short} is {meaning[0].lower()}{meaning[1:]}"
        if declared.along_ordering and words.future and parameters["progression_scale"] != "none":
            scale = {"rank": "ranks", "minmax": "values"}[parameters["progression_scale"]]
            yield f"For this, the ordering's {scale} were scaled to run from 0 to 1."


def design(words: Words) -> str:
    """Describe the unit, the exact n and the cells that were compared."""
    parameters, tables = words.parameters, words.found.tables
    sizes = series(
        f"{count(row['n_replicates'])} in {row['condition']} "
        f"({count(row['n_tested_cells'], 'cell')})"
        for row in rows_of(tables["conditions"])
    )
    kinds = set(_column(words, "design"))
    pairing = "The design was partly paired: some were measured in more than one condition."
    if kinds == {"independent"}:
        pairing = "The groups were treated as independent."
    elif kinds == {"paired"}:
        pairing = "The design was paired: each was measured in every condition."
    population = parameters["population"]
    cells = (
        f"the cells labelled {series(population)}"
        if isinstance(population, list)
        else {"root": "the root cells", "chosen cells": "a chosen set of cells"}.get(
            population, "the cells of the root and the fates"
        )
    )
    if window := parameters["ordering_window"]:
        cells += f" with an ordering from {window[0]:g} to {window[1]:g}"
    return (
        f"The units of analysis were {words.unit}, with n = {sizes}. {pairing} Within each "
        f"replicate, scores were averaged over {cells}. Replicates weighed equally."
    )


def exclusions(words: Words) -> str:
    """Give the rule for leaving a replicate out, and those that it met."""
    rule = (
        "A replicate was left out of a score's tests if fewer than "
        f"{count(words.parameters['min_cells'], 'cell')} defined it"
    )
    total, names = len(words.found.selection.outcomes), []
    for record in words.found.tables["comparison"].attrs["exclusions"]:
        lacking = len(record["outcomes"])
        extent = "every score" if lacking == total else f"{lacking} of the {total} scores"
        names.append(
            f"{record['replicate']} in {record['condition']} ({record['reason']}; {extent})"
        )
    return f"{rule}. This excluded {series(names)}." if names else f"{rule}; none was."


def tests(words: Words) -> str:
    """Describe the primary tests."""
    tables, parameters = words.found.tables, words.parameters
    primary, reference = tables["comparison"], words.found.request.reference
    subject = "The conditions were compared"
    if len(tables["conditions"]) > 2:
        subject = "All pairs of conditions were compared"
        if reference is not None:
            subject = f"Each condition was compared with {primary['condition_a'].iloc[0]}"
    parts = [
        f"{subject} by a {procedures.test(primary)}, using {procedures.relabellings(primary)} of "
        "the replicates; cells were never permuted."
    ]
    if (kinds := set(_column(words, "design"))) != {"independent"}:
        unpaired = ", and permuted among the unpaired ones" * (kinds != {"paired"})
        parts.append(f"Labels were exchanged within each paired replicate{unpaired}.")
    if block := parameters["block_obs_key"]:
        parts.append(f"Relabelling kept to the levels of {block}.")
    if terms := procedures.adjusted_for(words):
        parts.append(f"Differences were adjusted for {series(terms)} in a linear model.")
    if words.scope == "condition":
        parts.append("The graph was cut and the model solved again for every relabelling.")
    if primary["permutation_method"].eq("monte_carlo").any():
        parts.append("With B random relabellings, b of them as extreme, p = (b + 1)/(B + 1).")
    for name, what in (
        ("omnibus", "Any difference among the conditions was"),
        ("contrasts", "Planned contrasts were"),
    ):
        if name in tables:
            table = tables[name]
            parts.append(
                f"{what} tested by a {procedures.test(table)} ({procedures.relabellings(table)})."
            )
    if _column(words, "test").str.endswith("sign flips").any():
        parts.append(
            "In a test of three or more conditions at once, the signs of each replicate's "
            "residuals were also flipped, as paired and unpaired replicates cannot be exchanged."
        )
    return " ".join(parts)


def _column(words: Words, name: str) -> pd.Series:
    """Return a column of all the primary tables of tests."""
    tables = words.found.tables
    primary = (tables[key] for key in ("comparison", "omnibus", "contrasts") if key in tables)
    return pd.Series([value for table in primary for value in table[name].dropna()])


def multiplicity(words: Words) -> str:
    """Describe the adjustment, its family and the level."""
    primary = words.found.tables["comparison"]
    if not (method := procedures.ADJUSTMENTS.get(primary["adjustment"].iloc[0])):
        return f"No adjustment was made for multiple testing; p ≤ {ALPHA} was called significant."
    rate = (
        "false discovery rate"
        if primary["adjustment"].iloc[0] == "bh"
        else "family-wise error rate"
    )
    pairs = len(list(grouped(primary)))
    return (
        f"The p-values were adjusted by {method}, to control the {rate}, over "
        f"{procedures.family(primary)} of the primary comparison (every score and fate"
        f"{f' in {pairs} pairs of conditions' * (pairs > 1)}). Each other table of tests was a "
        f"family of its own. An adjusted p ≤ {ALPHA} was called significant."
    )


def intervals(words: Words) -> str:
    """Describe the centre, the spread and the intervals."""
    primary = words.found.tables["comparison"]
    start = "Data are the mean ± SD of replicate means."
    if primary["ci_lower"].isna().all():
        reason = ", as the scores depend on the labels" * (words.scope == "condition")
        return f"{start} No confidence intervals are given{reason}."
    return (
        f"{start} Differences are given with {words.level} confidence intervals (CI) from "
        f"{procedures.interval(primary)}. The intervals are not adjusted for multiple testing, and "
        "one may exclude zero where the permutation test is not significant."
    )


def _statistics(words: Words) -> Iterator[str]:
    yield from (design(words), exclusions(words), tests(words), multiplicity(words))
    if limit := procedures.out_of_reach(words.found.tables["comparison"]):
        yield limit
    yield intervals(words)
    yield (
        "Inference is conditional on the transition graph, which was taken as given: "
        "uncertainty in the graph, the cell labels and the ordering is not included."
    )


def _further(words: Words) -> Iterator[str]:
    tables = words.found.tables
    if "steering" in tables:
        yield (
            "As a secondary analysis, we compared fate steering, a score of sccs for how much more "
            "a cell's own transitions point toward a fate than its neighbours' do, in local "
            "standard deviations."
        )
    if "pooled_scope" in tables:
        yield "The comparison was repeated on the pooled graph as a secondary analysis."
    if "condition_scope" in tables:
        yield (
            f"In a {'further ' * ('steering' in tables or 'pooled_scope' in tables)}secondary "
            "analysis, only the edges within each condition were kept. As that cut uses the "
            "labels, the graph was cut and the model solved again for each of "
            f"{procedures.relabellings(tables['condition_scope']).removeprefix('all ')}."
        )
    if "sensitivity" in tables:
        yield procedures.grid(words)
    if "leave_one_out" in tables:
        yield "The primary comparison was also repeated without each replicate in turn."
